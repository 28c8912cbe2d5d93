# shellcheck shell=bash
# Two emulated hosts with two ranks each: auto needs no flags, one job mixes transports, and rma
# carries notices between the hosts.
set -euo pipefail
# shellcheck source=tests/support/hosts.sh
source "$TOP_SRCDIR/tests/support/hosts.sh"
can_emulate_hosts || exit 77

# passes_on_hosts 'TEST...' ARGUMENT_OF_ENV...: none of the tests may fail, and these may not skip.
passes_on_hosts() {
    local output name
    output=$(run_on_hosts 2 2 env "${@:2}" CMOCKA_TEST_ABORT=1 \
        "$TOP_BUILDDIR/tests/faults/test_transports_mpi" | tee -a /dev/stderr)
    for name in $1; do
        grep -q "OK \] $name" <<<"$output"
    done
}

passes_on_hosts "auto_mixes_transports_in_one_job hosts_set_their_clocks" -u OMPI_MCA_pml

# Debian's Open MPI 4 opens windows over TCP only on request. The others do by default.
windows=()
[[ $("${MPIRUN:-mpirun}" --version) != *") 4."* ]] || windows=("OMPI_MCA_osc=sm,pt2pt")
passes_on_hosts "rma_carries_notices_by_puts_alone auto_takes_rma_between_hosts" \
    "${windows[@]}" TEST_THREAD_LEVEL=funneled
