#!/usr/bin/env bash
# The triangular-solve example of each language that is built gets the exact solution.
set -euo pipefail
# shellcheck source=tests/support/mpi.sh
source "$TOP_SRCDIR/tests/support/mpi.sh"

for language in c cpp fortran; do
    example=$TOP_BUILDDIR/apps/examples/trisolve_$language
    [[ -x $example || $language == c ]] || continue
    TIDEWAY_THREADS=2 run_ranks 3 "$example" |
        grep -x '90000 rows in 599 levels: the largest error is 0.0'
done
