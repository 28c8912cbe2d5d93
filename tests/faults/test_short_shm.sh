# shellcheck shell=bash
# With a /dev/shm of its own that is nearly full, a job falls back to a transport that works.
set -euo pipefail
# shellcheck source=tests/support/hosts.sh
source "$TOP_SRCDIR/tests/support/hosts.sh"
can_emulate_hosts || exit 77
if [[ $("${MPIRUN:-mpirun}" --version) == *HYDRA* ]]; then
    echo "MPICH itself needs room in /dev/shm" >&2
    exit 77
fi

# Open MPI's own queues go elsewhere.
export OMPI_MCA_btl_vader_backing_directory=/run OMPI_MCA_btl_sm_backing_directory=/run
export TEST_OWN_SHM=1 TEST_ONLY='*shared_memory_is_short' CMOCKA_TEST_ABORT=1
# shellcheck disable=SC2016 # The inner shell expands this.
output=$(in_private_namespaces eval 'make_hosts 1; mount -o remount,size=8m /dev/shm
    run_ranks 3 "$TOP_BUILDDIR/tests/faults/test_transports_mpi"' | tee -a /dev/stderr)
grep -q "OK \] auto_works_where" <<<"$output"
