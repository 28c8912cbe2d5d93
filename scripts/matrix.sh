# shellcheck shell=bash
# Run the tests on three MPIs and UCX, three compilers and four thread levels: [MPIS [COMPILERS [LEVELS]]].
# shellcheck source=scripts/lib/mpis.sh
source scripts/lib/mpis.sh

# Open MPI 4 with UCX for messages and windows, as on most clusters.
use_ucx() {
    export UCX_TLS=sm,self,tcp UCX_NET_DEVICES=lo OMPI_MCA_pml=ucx OMPI_MCA_osc=ucx,sm
    export OMPI_MCA_opal_common_ucx_tls=any OMPI_MCA_opal_common_ucx_devices=any
}

for mpi in ${1:-openmpi4 ucx openmpi5 mpich}; do
    for compiler in ${2:-gcc clang intel}; do
        (
            use_mpi "${mpi/#ucx/openmpi4}" "$compiler"
            [[ $mpi != ucx ]] || use_ucx
            for level in ${3:-funneled single serialized multiple}; do
                echo "== $mpi, $compiler, $level"
                export TEST_THREAD_LEVEL=$level
                # The other tests start no MPI, or choose their own level.
                if [[ $level == funneled && $mpi != ucx ]]; then
                    check_in "$folder"
                else
                    check_programs "$folder" %_mpi
                fi
            done
        )
    done
done
