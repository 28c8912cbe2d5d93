#!/usr/bin/env bash
# The Poisson example converges to the known peak, with the same bits on any ranks and threads.
set -euo pipefail
# shellcheck source=tests/support/mpi.sh
source "$TOP_SRCDIR/tests/support/mpi.sh"

# solve RANKS THREADS INSTRUCTION_SET SIDE
solve() {
    TIDEWAY_THREADS=$2 TIDEWAY_ISA=$3 run_ranks "$1" "$TOP_BUILDDIR/apps/examples/poisson_cg" "$4"
}

expected=$(solve 1 1 baseline 47)
# The continuous problem's peak is 0.073671. Without the preconditioner it takes twice as long.
awk '/^iteration/ { steps = $2; residual = $4 } /^peak/ { peak = $2 }
     END { exit !(steps > 20 && steps < 70 && residual <= 1e-10 && peak > 0.0736 && peak < 0.0737) }' \
    <<<"$expected"
diff <(echo "$expected") <(solve 1 3 avx512 47)
diff <(echo "$expected") <(solve 2 2 avx2 47)
diff <(echo "$expected") <(solve 5 1 avx512 47)

# More ranks than points.
solve 3 1 avx512 1 | grep -x 'peak 6.2500000000000000e-02'
