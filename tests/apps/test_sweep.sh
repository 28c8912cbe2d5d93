#!/usr/bin/env bash
# tideway-sweep on its built-in box. test_transport.c checks the physics more closely.
program=tideway-sweep
# shellcheck source=tests/apps/programs.sh
source "$TOP_SRCDIR/tests/apps/programs.sh"

test_the_flux_has_the_same_bits_on_any_layout() {
    local problem=(--box 4 --order 4 --source hat --reflect "xmin,xmax,zmax" --json) layout
    succeeds 1x1 "${problem[@]}" --output first.csv
    [[ $(head -1 first.csv) == cell,flux && $(wc -l <first.csv) == 385 ]] || fail "not a CSV file"
    for layout in 1x2 2x1/shared 3x2/rma 5x1/message; do
        succeeds "$layout" "${problem[@]}" --output x.csv
        same_files first.csv x.csv
        holds "$(field imbalance) ^ 2 < 1e-14 && $(field grind_ns) > 0"
    done
}

test_any_bound_on_open_directions_gives_the_same_bits_and_report() {
    local problem=(--box 3 --order 4 --reflect "xmin,xmax,ymax" --probe "50,50,50" --json) bound
    succeeds 1x1 "${problem[@]}" --plain-loop --output first.csv
    sed 's/.*"lagged_edges"//; s/"setup_seconds".*//' out >first
    for bound in 1 2 5; do
        succeeds 3x2 "${problem[@]}" --open-directions "$bound" --output x.csv
        same_files first.csv x.csv
        same_files first <(sed 's/.*"lagged_edges"//; s/"setup_seconds".*//' out)
    done
}

test_gmres_has_the_same_bits_on_any_layout_and_counts_every_sweep() {
    local problem=(--box 3 --order 4 --material "all:0.2,0.198,1" --reflect "xmin,xmax" --solver gmres)
    succeeds 1x1 "${problem[@]}" --output first.csv
    succeeds 3x2 "${problem[@]}" --output x.csv --json
    same_files first.csv x.csv
    holds "$(field iterations) == $(grep -c '^iteration' err) && $(field residual) <= 1e-8"
    holds "$(field imbalance) ^ 2 < 1e-12"
    is_refused "not converged after 5 iterations" 1x1 "${problem[@]}" --max-iterations 5
    succeeds 1x1 --box 1 --material all:1,0.5,0 --solver gmres --json
    holds "$(field iterations) == 1"
}

test_groups_priorities_and_the_plain_loop_change_no_bit() {
    local problem=(--box 3 --order 4 --reflect "ymax,zmin")
    succeeds 1x1 "${problem[@]}" --plain-loop --output first.csv
    succeeds 2x1 "${problem[@]}" --groups 11 --priority seek-ranks --output x.csv
    same_files first.csv x.csv
    succeeds 1x2 "${problem[@]}" --groups 2 --priority critical-path --output x.csv
    same_files first.csv x.csv
}

test_more_ranks_than_cells_find_the_infinite_medium() {
    succeeds 7x1 --box 1 --order 2 --material 1:2,1,3 --reflect xmin,xmax,ymin,ymax,zmin,zmax \
        --tolerance 1e-12 --probe 50,50,50 --json
    holds "($(field flux) - 3) ^ 2 < 1e-20 && $(field lagged_edges) > 0"
}

test_the_vtk_file_has_every_cell_and_the_same_flux() {
    succeeds 1x1 --box 2 --order 2 --output x.csv
    succeeds 1x1 --box 2 --order 2 --output x.vtu
    grep -q 'NumberOfPoints="27" NumberOfCells="48"' x.vtu || fail "wrong sizes"
    same_files <(sed '1d; s/.*,//' x.csv) <(grep -A48 'Name="flux"' x.vtu | sed 1d)
}

test_not_converging_is_reported_and_keeps_the_output() {
    echo old >x.csv
    is_refused "not converged after 2 iterations" 2x1 --box 2 --max-iterations 2 --output x.csv --json
    [[ $(field converged) == false && $(<x.csv) == old ]] || fail "the run counted as a success"
    [[ $(grep -c '^iteration' err) == 2 ]] || fail "the residuals are not there once each"
}

# two_cells DEPTH NODES: the second has these nodes, of which 6 to 8 are DEPTH below 1 to 3.
two_cells() {
    printf '%s\n' \$MeshFormat "2.2 0 8" \$EndMeshFormat \$Nodes 8 "1 0 0 0" "2 1 0 0" "3 0 1 0" \
        "4 0 0 1" "5 0 0 -1" "6 0 0 -$1" "7 1 0 -$1" "8 0 1 -$1" \$EndNodes \
        \$Elements 2 "1 4 0 1 2 3 4" "2 4 0 $2" \$EndElements >a.msh
}

test_volumes_must_be_joined_or_apart() {
    two_cells 0 "1 2 3 5"
    succeeds 1x1 a.msh --material all:1,0,1
    ! grep -q warning err || fail "one piece got a warning"
    two_cells 0 "6 2 3 5"
    is_refused "touch or overlap at 0.333333,0.333333," 2x1 a.msh --material all:1,0,1
    two_cells 0.1 "6 7 8 5"
    succeeds 1x1 a.msh --material all:1,0,1
    grep -q 'a.msh is in 2 pieces that lie apart' err || fail "there is no warning"
}

test_negative_cells_are_counted_and_the_worst_is_named() {
    succeeds 1x1 --box 2 --order 2 --json
    [[ $(field negative_cells) == 0 && $(field worst_negative) == null ]] || fail "there are none"
    succeeds 2x1 --box 4 --order 2 --source hat --material all:10,0,0 --output x.csv --json
    local count cell flux
    count=$(grep -c ,- x.csv)
    IFS=, read -r cell flux < <(sed 1d x.csv | sort -s -t, -k2,2g | sed -n 1p)
    holds "$(field negative_cells) == $count && $count > 0"
    holds "$(field cell) == $cell && ($(field mean_flux) / $flux - 1) ^ 2 < 1e-20"
}

test_bad_problems_name_the_option() {
    is_refused "--order '3': expected an even number" 1x1 --order 3
    is_refused "--material 'all:1,-1,0'" 1x1 --material all:1,-1,0
    is_refused "--material fuel" 2x1 --box 1 --material fuel:1,0,0
    is_refused "--reflect 'xmin,top'" 1x1 --reflect xmin,top
    is_refused "--probe 1,2,300 is outside" 1x1 --probe 1,2,300
    is_refused "--output 'x.txt'" 1x1 --output x.txt
    is_refused "--solver 'cg': expected source or gmres" 1x1 --solver cg
    is_refused "GB of memory" 1x1 --box 30 --groups 65536
    is_refused "the flux overflows" 1x1 --box 1 --material all:1e-9,0,1e308
}

run_tests
