#!/usr/bin/env bash
# A PETSc program that knows nothing of Tideway gains the preconditioner from its command line.
# TEST_PETSC_RANKS lists the numbers of ranks on which iterations are counted.
set -euo pipefail
# shellcheck source=tests/support/mpi.sh
source "$TOP_SRCDIR/tests/support/mpi.sh"
export OMPI_MCA_mpi_yield_when_idle=1

grids=laplacian,27-point,convection,strong-x,strong-z
files=
for name in 494_bus bcsstk13 cryg2500 olm1000; do
    [[ ! -f ${TIDEWAY_TEST_DATA:-}/matrices/$name.mtx ]] || files+=,$TIDEWAY_TEST_DATA/matrices/$name.mtx
done
[[ -n $files ]] || echo "SKIP: the public matrices, as TIDEWAY_TEST_DATA does not hold them"

fail() {
    echo "FAIL: ${FUNCNAME[-2]}: $*" >&2
    exit 1
}

# solve RANKS OPTION...: set `output`.
solve() {
    output=$(run_ranks "$1" "$TOP_BUILDDIR/tests/petsc/solve" \
        -dll_append "$TOP_BUILDDIR/.libs/libtideway_petsc.so" "${@:2}") || fail "$*: $output"
    echo "$output"
}

says() {
    grep -qE -- "$1" <<<"$output" || fail "there is no '$1'"
}

# The columns are PETSc's serial ILU of the same numbering, natural order, the default and block
# Jacobi. Where the serial solve fails, natural order fails for the same reason.
iterations_match_serial_ilu_and_beat_block_jacobi() {
    local ranks layout
    for ranks in ${TEST_PETSC_RANKS:-1 2 4 16}; do
        for layout in "-side 16 -problems $grids$files" "-side $((ranks > 16 ? ranks : 16)) -slabs -problems $grids"; do
            [[ $ranks -gt 2 || $layout != *slabs* ]] || continue
            # shellcheck disable=SC2086 # It is several options.
            solve "$ranks" $layout -solvers s_,n_,d_,b_ -s_pc_type redundant -s_redundant_pc_type ilu \
                -n_pc_type tideway -n_pc_tideway_ordering natural -d_pc_type tideway -b_pc_type bjacobi
            awk '{ slack = /convection|cryg|olm/ ? 0.1 * $2 : 1 }
                 $2 > 0 ? $3 < $2 - slack || $3 > $2 + slack : $3 != $2 { bad = 1 }
                 !/mtx/ { grids++; fewer += $4 < $5; if ($2 < 1 || $4 < 1 || $4 > 1.1 * $5) bad = 1 }
                 END { exit bad || grids != 5 || (ranks > 1 && fewer < 3) }' ranks="$ranks" <<<"$output" ||
                fail "the counts on $ranks ranks are off"
        done
    done
}

the_default_ordering_follows_the_coupling_and_says_so() {
    local options=(-side 32 -slabs -solvers x_ -x_pc_type tideway -x_ksp_view)
    solve 4 "${options[@]}" -problems strong-z,strong-x
    [[ $(grep -o 'ordering: [a-z]*, as' <<<"$output" | paste -s) == *natural*interface* ]] ||
        fail "the orderings are wrong"
    says "entries in the factors: 223232, interface colours: 2"
}

it_serves_as_a_smoother_and_on_subdomains() {
    solve 3 -side 17 -problems laplacian -solvers mg_,ours_,own_ \
        -mg_pc_type gamg -mg_mg_levels_pc_type tideway -mg_mg_levels_pc_tideway_type ssor \
        -ours_pc_type bjacobi -ours_sub_pc_type tideway -own_pc_type bjacobi
    awk '{ exit !($2 > 0 && $2 < 12 && $3 == $4) }' <<<"$output" || fail "the counts are off"
}

its_options_are_listed_with_their_prefix() {
    solve 1 -side 3 -problems laplacian -solvers x_ -x_pc_type tideway -help >/dev/null
    says "-x_pc_tideway_type .*ilu ssor"
    says "-x_pc_tideway_ordering .*auto natural interface"
}

iterations_match_serial_ilu_and_beat_block_jacobi
the_default_ordering_follows_the_coupling_and_says_so
it_serves_as_a_smoother_and_on_subdomains
its_options_are_listed_with_their_prefix
