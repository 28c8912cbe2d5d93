# shellcheck shell=bash
# tideway-bench on tiny inputs. It checks each contender's results itself, so these tests see that
# it ends well and leaves nothing out. They say nothing about speed.
set -euo pipefail
# shellcheck source=tests/support/hosts.sh
source "$TOP_SRCDIR/tests/support/hosts.sh"

bench=$TOP_BUILDDIR/tideway-bench
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export STARPU_HOME=$scratch
# Peers that spin take very long when other tests share the cores.
export GOMP_SPINCOUNT=0 KMP_LIBRARY=throughput KMP_USE_YIELD=1 KMP_BLOCKTIME=0
printf '%s\r\n' '%%MatrixMarket matrix coordinate pattern general' '4 4 3' '2 1' '3 2' '4 1' \
    >"$scratch/a \"b\".mtx"
smoke=(--smoke --json --matrix "$scratch/a \"b\".mtx")

fail() {
    echo "FAIL: ${FUNCNAME[-2]}: $*" >&2
    exit 1
}

# expect_cases TARGET COUNT: the JSON lines hold that many cases of it, and each line both costs.
expect_cases() {
    local number='[0-9][-+.e0-9]*' found
    local shape="^\{\"target\":\"[A-Z0-9]+\",\"case\":\".+\",\"peer\":\".+\",\"ours_[a-z]+\":$number,\"peer_[a-z]+\":$number\}$"
    ! grep -Ev "$shape" "$scratch/out" || fail "those lines are malformed"
    found=$(sed -n "s/^{\"target\":\"$1\",\"case\":\(.*\),\"peer\".*/\1/p" "$scratch/out" | sort -u | wc -l)
    ((found == $2)) || fail "$1 has $found cases, not $2"
}

# expect_refusal MESSAGE COMMAND...
expect_refusal() {
    ! "${@:2}" >"$scratch/out" 2>&1 || fail "${*:2} succeeded"
    [[ $(grep -cF -- "$1" "$scratch/out") == 1 ]] || fail "no single '$1' in: $(<"$scratch/out")"
}

one_process_measures_every_case_for_threads() {
    "$bench" "${smoke[@]}" >"$scratch/out"
    for expected in G1:10 G2:10 G3:10 G4:17 G5:30 M:20 L1:1 L2:5 W:38; do
        expect_cases "${expected%:*}" "${expected#*:}"
    done
    expect_cases B "$([[ $TEST_FC == no\ * ]] && echo 4 || echo 8)"
}

two_ranks_measure_every_case_for_ranks() {
    run_ranks 2 "$bench" "${smoke[@]}" >"$scratch/out"
    for expected in D1:1 D2:4 D3:1 W:15 G1:0 D4:0; do
        expect_cases "${expected%:*}" "${expected#*:}"
    done
    grep -qF '"case":"a \"b\".mtx"' "$scratch/out" || fail "the matrix's name was not kept"
}

two_hosts_measure_the_solves() {
    can_emulate_hosts || return 0
    run_on_hosts 2 1 "$bench" "${smoke[@]}" --target D4 >"$scratch/out"
    expect_cases D4 4
}

the_table_judges_only_what_the_filters_select() {
    "$bench" --smoke --target g3 --case chain,tree >"$scratch/out"
    grep -Eq '^G3 +2 +[0-9.]+ +0\.9 (met|MISSED) +[0-9.]+ +1\.3 (met|MISSED)$' "$scratch/out" ||
        fail "no summary of two cases in: $(<"$scratch/out")"
}

a_request_that_measures_nothing_is_refused() {
    expect_refusal "there is no target 'G9'" "$bench" --target G1,G9
    expect_refusal "D1 needs several ranks" "$bench" --target D1
    expect_refusal "--case matches no case" "$bench" --smoke --target G3 --case cube
    expect_refusal "$scratch/absent.mtx" run_ranks 2 "$bench" --matrix "$scratch/absent.mtx"
}

one_process_measures_every_case_for_threads
two_ranks_measure_every_case_for_ranks
two_hosts_measure_the_solves
the_table_judges_only_what_the_filters_select
a_request_that_measures_nothing_is_refused
