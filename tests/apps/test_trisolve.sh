#!/usr/bin/env bash
# tideway-trisolve on systems that this test makes.
program=tideway-trisolve
# shellcheck source=tests/apps/programs.sh
source "$TOP_SRCDIR/tests/apps/programs.sh"

# matrix FILE KIND LINE...
matrix() {
    printf '%s\n' "%%MatrixMarket matrix $2" "${@:3}" >"$1"
}

# solution_is VALUE...: the numbers of x.mtx.
solution_is() {
    local found
    found=$(awk 'NR > 2 { for (k = 1; k <= NF; k++) printf "%s ", $k + 0 }' x.mtx)
    [[ $found == "$* " ]] || fail "x is $found"
}

write_laplacian() {
    awk -v n="$1" 'BEGIN {
        print "%%MatrixMarket matrix coordinate integer symmetric"
        print n ^ 3, n ^ 3, n ^ 3 + 3 * n * n * (n - 1)
        for (row = n ^ 3; row > 0; row--) {
            print row, row, 6
            for (step = 1; step < n ^ 3; step *= n)
                if (int((row - 1) / step) % n) print row, row - step, -1
        }
    }' >laplacian.mtx
}

test_more_ranks_than_rows_solve_a_known_system() {
    matrix a.mtx "coordinate real general" "3 3 6" "1 1 2" "2 1 1" "2 2 4" "3 2 -2" "3 3 1" "1 3 8"
    succeeds 5x1 a.mtx --output x.mtx --json
    solution_is 0.5 0.125 1.25
    holds "$(field rows) == 3 && $(field entries) == 5 && $(field levels) == 3"
    succeeds 1x1 a.mtx --upper --output x.mtx
    solution_is -3.5 0.25 1
    succeeds 1x1 a.mtx --unit-diagonal --output x.mtx
    solution_is 1 0 1
}

test_unsigned_integers_are_solved() {
    matrix a.mtx "coordinate unsigned-integer general" "2 2 3" "1 1 2" "2 1 1" "2 2 4"
    succeeds 1x1 a.mtx --output x.mtx
    solution_is 0.5 0.125
    matrix a.mtx "coordinate unsigned-integer general" "1 1 1" "1 1 -2"
    is_refused "line 3: the banner says unsigned" 1x1 a.mtx
}

test_a_complex_right_hand_side_makes_the_system_complex() {
    matrix a.mtx "coordinate real general" "2 2 3" "1 1 2" "1 2 1" "2 2 4"
    matrix b.mtx "array complex general" "2 1" "3 0" "4 8"
    succeeds 2x1 a.mtx --upper --rhs b.mtx --output x.mtx
    solution_is 1 -1 1 2
    is_refused "b.mtx: line 2: the right-hand side is 2 x 1" 2x1 --grid 2 --rhs b.mtx
}

test_grid_and_file_give_the_same_bits_on_any_layout_and_transport() {
    local options=(--upper --rhs b.mtx --json) layout
    write_laplacian 12
    matrix b.mtx "array real general" "1728 1" $(seq 1728)
    succeeds 1x1 laplacian.mtx "${options[@]}" --output first.mtx
    for layout in 1x2 2x1/shared 3x2/rma 4x1/message; do
        succeeds "$layout" --grid 12 "${options[@]}" --repeat 20 --output x.mtx
        same_files first.mtx x.mtx
        holds "$(field levels) == 34 && $(field backward_error) < 1e-15"
        [[ $layout != */* || $(field transport) == "\"${layout#*/}\"" ]] || fail "not $layout"
    done
}

test_failures_name_their_cause_and_keep_the_output() {
    echo old >x.mtx
    matrix a.mtx "coordinate real general" "3 3 4" "1 1 1" "2 1 1e300" "2 2 1e-300" "3 3 1"
    is_refused "overflows at row 2" 3x1 a.mtx --output x.mtx
    matrix a.mtx "coordinate real general" "2 2 2" "1 1 1e-310" "2 2 1"
    is_refused "row 1 is too small to invert" 1x1 a.mtx --upper --output x.mtx
    matrix a.mtx "coordinate real general" "3 3 2" "1 1 1" "3 3 2,5"
    is_refused "a.mtx: line 4" 1x1 a.mtx --output x.mtx
    is_refused "cannot open absent.mtx" 1x1 absent.mtx --output x.mtx
    is_refused "either a matrix file or --grid" 1x1
    [[ $(<x.mtx) == old ]] || fail "the output changed"
}

test_a_name_that_is_not_text_still_gives_json() {
    matrix $'a"\xff.mtx' "coordinate real general" "0 0 0"
    succeeds 1x1 $'a"\xff.mtx' --json
    [[ $(field matrix) == '"a\"?.mtx"' ]] || fail "the name is wrong"
}

run_tests
