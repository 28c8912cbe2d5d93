# shellcheck shell=bash
# Run the tests on three MPIs, three compilers and four thread levels: [MPIS [COMPILERS [LEVELS]]].
# shellcheck source=scripts/lib/mpis.sh
source scripts/lib/mpis.sh

for mpi in ${1:-openmpi4 openmpi5 mpich}; do
    for compiler in ${2:-gcc clang intel}; do
        (
            use_mpi "$mpi" "$compiler"
            for level in ${3:-funneled single serialized multiple}; do
                echo "== $mpi, $compiler, $level"
                export TEST_THREAD_LEVEL=$level
                # The other tests start no MPI, or choose their own level.
                if [[ $level == funneled ]]; then
                    check_in "$folder"
                else
                    check_programs "$folder" %_mpi
                fi
            done
        )
    done
done
