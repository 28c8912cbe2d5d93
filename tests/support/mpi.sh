# shellcheck shell=bash
# Starting ranks from tests and scripts. Source this file.

# Let Open MPI 4 and 5 start as root, with more ranks than cores, and leave ranks unbound.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export PRTE_MCA_hwloc_default_binding_policy=none
# Return at once when a rank exits non-zero, and skip the search for network hardware.
export OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_pml=${OMPI_MCA_pml:-ob1}

# run_ranks COUNT COMMAND...: run under the launcher, for at most TEST_TIMEOUT seconds.
run_ranks() {
    timeout --kill-after=10 "${TEST_TIMEOUT:-120}" "${MPIRUN:-mpirun}" -np "$@" </dev/null
}
