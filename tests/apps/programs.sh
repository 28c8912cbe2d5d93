# shellcheck shell=bash
# What the tests of the programs share. A test sets $program, sources this, defines functions named
# test_*, and calls run_tests. It works in a scratch folder, where the latest run left out and err.
set -euo pipefail
# shellcheck source=tests/support/mpi.sh
source "$TOP_SRCDIR/tests/support/mpi.sh"

executable=$TOP_BUILDDIR/${program:?}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch" "$scratch.mpi"' EXIT
cd "$scratch"

# One rank needs no launcher, and without Open MPI's daemon it starts much sooner. All such jobs have
# the same id, so they would remove each other's session folder unless each test has its own.
alone=(env OMPI_MCA_ess_singleton_isolated=1 "OMPI_MCA_orte_top_session_dir=$scratch.mpi")

fail() {
    echo "FAILED: $*"
    tail -n 30 out err
    exit 1
}

# launch LAYOUT ARGUMENT...: LAYOUT is RANKSxTHREADS, perhaps with /TRANSPORT after it.
launch() {
    local layout=${1%/*} transport=auto
    [[ $1 != */* ]] || transport=${1#*/}
    local command=("$executable" --threads "${layout#*x}" "${@:2}")
    if [[ $layout == 1x* ]]; then
        "${alone[@]}" timeout "${TEST_TIMEOUT:-120}" "${command[@]}" >out 2>err
    else
        TIDEWAY_TRANSPORT=$transport run_ranks "${layout%x*}" "${command[@]}" >out 2>err
    fi
}

succeeds() {
    launch "$@" || fail "$* gave status $?"
}

# is_refused TEXT LAYOUT ARGUMENT...: status 1, and a single message, which contains TEXT.
is_refused() {
    local status=0
    launch "${@:2}" || status=$?
    ((status == 1)) || fail "${*:2} gave status $status"
    [[ $(grep -c "^$program: " err) == 1 ]] || fail "${*:2} did not give one message"
    grep -qF -- "$1" err || fail "${*:2} did not say: $1"
}

# field NAME: its value in the latest JSON report.
field() {
    [[ $(wc -l <out) == 1 ]] || fail "the report is not one line"
    grep -oP "\"$1\":\K[^,}]*" out
}

# holds CONDITION: one that awk can judge.
holds() {
    awk "BEGIN { exit !($1) }" || fail "$1 is false"
}

same_files() {
    cmp "$1" "$2" || fail "$1 and $2 differ"
}

# need_data FOLDER: skip the test without the public files.
need_data() {
    [[ -d ${TIDEWAY_TEST_DATA:-}/$1 ]] && return
    echo "Skipped: set TIDEWAY_TEST_DATA to a folder that has $1/"
    exit 77
}

run_tests() {
    local name
    for name in $(compgen -A function test_); do
        echo "== $name"
        "$name"
    done
}
