#!/usr/bin/env bash
# tideway-trisolve on matrices of the SuiteSparse collection.
program=tideway-trisolve
# shellcheck source=tests/apps/programs.sh
source "$TOP_SRCDIR/tests/apps/programs.sh"

need_data matrices
matrices=$TIDEWAY_TEST_DATA/matrices
layouts=(1x2 2x1/shared 3x2/rma 5x1/message)

test_solutions_have_the_same_bits_on_any_layout() {
    local name layout
    for name in 494_bus bcsstk13 cryg2500 jagmesh7 young1c; do
        succeeds 1x1 "$matrices/$name.mtx" --output first.mtx --json
        holds "$(field backward_error) < 1e-15"
        for layout in "${layouts[@]}"; do
            succeeds "$layout" "$matrices/$name.mtx" --output x.mtx
            same_files first.mtx x.mtx
        done
    done
}

test_failures_are_the_same_on_any_layout() {
    local layout overflow
    is_refused overflows 1x1 "$matrices/olm1000.mtx"
    overflow=$(<err)
    is_refused "row 1 has no diagonal entry" 1x1 "$matrices/Ragusa16.mtx"
    for layout in "${layouts[@]}"; do
        is_refused "$overflow" "$layout" "$matrices/olm1000.mtx"
        is_refused "row 1 has no diagonal entry" "$layout" "$matrices/west0479.mtx"
    done
}

run_tests
