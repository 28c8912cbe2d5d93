# shellcheck shell=bash
# A rank that is killed ends the job, on each transport, and no other rank lives on.
set -eu
# shellcheck source=tests/support/mpi.sh
source "$TOP_SRCDIR/tests/support/mpi.sh"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

for transport in shared rma message; do
    # Each rank holds a shared lock for as long as it lives.
    status=0
    TIDEWAY_TRANSPORT=$transport run_ranks 3 flock --shared --no-fork "$scratch/alive" \
        "$TOP_BUILDDIR/tests/faults/victim" >"$scratch/output" 2>&1 || status=$?
    echo "$transport: the launcher exited with $status"
    grep 'the last rank dies' "$scratch/output"
    ((status != 0 && status != 124))
    flock --exclusive --wait 30 "$scratch/alive" true
done
