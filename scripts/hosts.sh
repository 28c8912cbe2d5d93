# shellcheck shell=bash
# Run the MPI tests on 2 to 4 emulated hosts: [openmpi4|openmpi5|mpich [HOSTSxRANKS...]].
# shellcheck source=scripts/lib/mpis.sh
source scripts/lib/mpis.sh

mpi=${1:-openmpi4} layouts=${*:2}
use_mpi "$mpi" gcc
export TEST_RANKS=${layouts:-2x1 2x2 3x1 4x2} TEST_SMALL=1 TEST_TIMEOUT=${TEST_TIMEOUT:-600}
check_programs "$folder" %_mpi
if [[ $mpi == openmpi4 ]]; then
    echo "== again, with the windows over TCP that Debian turns off"
    OMPI_MCA_osc=sm,pt2pt check_programs "$folder" %_mpi
fi
