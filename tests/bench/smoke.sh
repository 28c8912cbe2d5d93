# shellcheck shell=bash
# tideway-bench on tiny inputs. It checks each contender's results itself, so these tests see that
# it ends well and leaves no target out. They say nothing about speed.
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

# measure LAUNCH...: each JSON line has both costs. Add the targets that have any to the measured ones.
measure() {
    "$@" >"$scratch/out"
    local number='[0-9][-+.e0-9]*'
    local shape="^\{\"target\":\"[A-Z0-9]+\",\"case\":\".+\",\"peer\":\".+\",\"ours_[a-z]+\":$number,\"peer_[a-z]+\":$number(,\"serial_ns\":$number)?\}$"
    ! grep -Ev "$shape" "$scratch/out" || fail "those lines are malformed"
    cut -d '"' -f 4 "$scratch/out" >>"$scratch/measured"
}

# expect_refusal MESSAGE COMMAND...
expect_refusal() {
    ! "${@:2}" >"$scratch/out" 2>&1 || fail "${*:2} succeeded"
    [[ $(grep -cF -- "$1" "$scratch/out") == 1 ]] || fail "no single '$1' in: $(<"$scratch/out")"
}

every_target_is_measured_by_some_launch() {
    local targets target
    targets=$("$bench" --help | sed -n '/^Targets:/,$s/^  \([A-Z][A-Z0-9]*\) .*/\1/p')
    [[ -n $targets ]] || fail "--help lists no targets"
    measure "$bench" "${smoke[@]}"
    measure run_ranks 2 "$bench" "${smoke[@]}"
    grep -qF '"case":"a \"b\".mtx"' "$scratch/out" || fail "the matrix's name was not kept"
    measure run_ranks 2 env TIDEWAY_THREADS=2 "$bench" "${smoke[@]}" --target G7
    grep -q '/neighbours.*"serial_ns"' "$scratch/out" || fail "G7 has no neighbours, or no serial loop"
    for target in $targets; do
        ! grep -qx "$target" "$scratch/measured" || continue
        expect_refusal "$target needs ranks on two hosts" "$bench" --smoke --target "$target"
        can_emulate_hosts || continue
        measure run_on_hosts 2 1 "$bench" "${smoke[@]}" --target "$target"
        grep -qx "$target" "$scratch/measured" || fail "$target has no case"
    done
}

the_table_judges_only_what_the_filters_select() {
    "$bench" --smoke --target g3 --case chain,tree >"$scratch/out"
    grep -Eq '^G3 +2 +[0-9.]+ +[0-9.]+ (met|MISSED) +[0-9.]+ +[0-9.]+ (met|MISSED)$' "$scratch/out" ||
        fail "no summary of two cases in: $(<"$scratch/out")"
}

# M's bound depends only on the graph, so it tells graphs apart.
a_seed_draws_other_graphs_and_the_same_ones_again() {
    local seed bounds=()
    for seed in 0 7 7; do
        bounds+=("$("$bench" --smoke --json --target M --case grid3d/held --seed $seed | grep -o '"peer_bytes.*')")
    done
    [[ ${bounds[0]} != "${bounds[1]}" && ${bounds[1]} == "${bounds[2]}" ]] || fail "${bounds[*]}"
    measure "$bench" "${smoke[@]}" --seed 7 --target 'F[123],G[67]'
    measure run_ranks 3 "$bench" "${smoke[@]}" --seed 7 --target 'F4,D[25]'
}

a_request_that_measures_nothing_is_refused() {
    expect_refusal "there is no target 'G0'" "$bench" --target G1,G0
    expect_refusal "D1 needs several ranks" "$bench" --target D1
    expect_refusal "--case matches no case" "$bench" --smoke --target G3 --case cube
    expect_refusal "$scratch/absent.mtx" run_ranks 2 "$bench" --matrix "$scratch/absent.mtx"
}

every_target_is_measured_by_some_launch
the_table_judges_only_what_the_filters_select
a_seed_draws_other_graphs_and_the_same_ones_again
a_request_that_measures_nothing_is_refused
