#!/usr/bin/env bash
# tideway-sweep against reference answers on public meshes.
program=tideway-sweep
# shellcheck source=tests/apps/programs.sh
source "$TOP_SRCDIR/tests/apps/programs.sh"

need_data meshes
need_data reference

# matches REFERENCE MESH ARGUMENT...: on each of $layouts, to 1e-8 of the largest value, and bit
# for bit with the reference's first run unless edges are lagged.
matches() {
    local layout
    for layout in $layouts; do
        succeeds "$layout" "$TIDEWAY_TEST_DATA/meshes/$2.msh" "${@:3}" --tolerance 1e-12 \
            --output x.csv --json
        paste -d, x.csv "$TIDEWAY_TEST_DATA/reference/$1.csv" | awk -F, '
            $1 != $3 { other_cell = 1 }
            NR > 1 && ($2 - $4) ^ 2 > error { error = ($2 - $4) ^ 2 }
            NR > 1 && $4 ^ 2 > largest { largest = $4 ^ 2 }
            END { exit other_cell || error > 1e-16 * largest }' || fail "$2 on $layout is off"
        [[ -f $2.csv ]] || cp x.csv "$2.csv"
        [[ $(field lagged_edges) != 0 ]] || same_files "$2.csv" x.csv
    done
}

layouts="1x1 1x2 2x1/shared 3x2/rma"

test_the_hat_source_matches_tycho2() {
    matches cube-208 cube-208 --order 8 --material all:10,5,0 --source hat
}

test_two_materials_match_in_each_file_format() {
    local problem=(--order 2 --material "1:1,0.5,0" --material "2:10,2,1")
    matches inclusions inclusions_gmsh_v4_binary "${problem[@]}"
    layouts=1x2 matches inclusions inclusions_gmsh_v4 "${problem[@]}"
    layouts=1x2 matches inclusions inclusions_gmsh_v2 "${problem[@]}"
}

test_a_mesh_with_cycles_matches() {
    layouts+=" 2x1/message" matches twisted twisted --order 8 --material all:0.05,0.025,1
    holds "$(field lagged_edges) > 0"
    layouts="1x2 3x1" matches twisted twisted --order 8 --material all:0.05,0.025,1 --solver gmres
}

test_the_kobayashi_problem_matches() {
    matches kobayashi-s8 kobayashi_dog_leg --order 8 --reflect xmin,ymin,zmin \
        --material source:0.1,0.05,1 --material duct:1e-4,0.5e-4,0 --material shield:0.1,0.05,0
}

test_graphs_hold_under_8_bytes_for_each_cell_and_direction() {
    local layout
    for layout in 1x1 1x3 2x2; do
        succeeds "$layout" "$TIDEWAY_TEST_DATA/meshes/cube-10717.msh" --material all:1,0,1 --order 4 --json
        holds "$(field graph_bytes) * ${layout%x*} < 8 * $(field cells) * $(field graphs)"
    done
}

run_tests
