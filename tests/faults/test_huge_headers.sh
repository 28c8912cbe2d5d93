# shellcheck shell=bash
# A short file whose header claims a huge size is refused for what it lacks, under a memory cap.
program=tideway-trisolve
# shellcheck source=tests/apps/programs.sh
source "$TOP_SRCDIR/tests/apps/programs.sh"

# Sanitizers reserve far more than the cap.
[[ -z ${TEST_SMALL:-} ]] || exit 77
ulimit -d 500000

test_matrix_is_refused() {
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' \
        '2000000000 2000000000 4000000000000' '1 1 1' >huge.mtx
    is_refused "ends after 1 of 4000000000000 entries" 2x1 huge.mtx
}

# shellcheck disable=SC2016 # The dollar signs are Gmsh's.
test_mesh_is_refused() {
    local program=tideway-sweep executable=$TOP_BUILDDIR/tideway-sweep
    [[ -x $executable ]] || return 0
    printf '%s\n' '$MeshFormat' '2.2 0 8' '$EndMeshFormat' '$Nodes' 400000000 '1 0 0 0' >huge.msh
    is_refused "huge.msh: line" 2x1 huge.msh
}

run_tests
