#!/usr/bin/env bash
# The examples of sweeps agree with plain serial loops over the whole grid, which know nothing of
# blocks, ports or buffers, and give the same bits on any layout.
set -euo pipefail
# shellcheck source=tests/support/mpi.sh
source "$TOP_SRCDIR/tests/support/mpi.sh"

serial_block_sweep() {
    awk 'function place(step, back) { return back % 2 ? n - 1 - step : step }
    BEGIN {
        n = 24
        for (d = 0; d < 24; d++) {
            c[0] = c[1] = c[2] = 0.35
            c[d % 3] = 0.869
            for (k = 0; k < n; k++) for (j = 0; j < n; j++) for (i = 0; i < n; i++) {
                x = place(i, int(d / 3)); y = place(j, int(d / 6)); z = place(k, int(d / 12))
                at = i + n * (j + n * k)
                psi[at] = 1 + (int(x / 6) + 4 * int(y / 6) + 16 * int(z / 6)) % 5
                if (i) psi[at] += c[0] * psi[at - 1]
                if (j) psi[at] += c[1] * psi[at - n]
                if (k) psi[at] += c[2] * psi[at - n * n]
                psi[at] /= 0.1 + c[0] + c[1] + c[2]
                phi[x + n * (y + n * z)] += psi[at] / 24
            }
        }
        for (at in phi) sum += phi[at] ^ 2
        printf "%.17g\n", sum
    }'
}

serial_face_sweep() {
    awk 'function place(step, back) { return back % 2 ? n - 1 - step : step }
    BEGIN {
        n = 40
        for (d = 0; d < 8; d++) for (group = 1; group <= 3; group++) {
            a = 2 * (d % 2 ? 0.35 : 0.869); b = 2 * (d % 2 ? 0.869 : 0.35)
            for (j = 0; j < n; j++) for (i = 0; i < n; i++) {
                if (!i) along = 0
                if (!j) up[i] = 0
                source = 1 + (place(i, int(d / 2)) + n * place(j, int(d / 4))) % 7
                psi = (source + a * along + b * up[i]) / (0.1 * group + a + b)
                along = 2 * psi - along; up[i] = 2 * psi - up[i]
                sum += psi / 8
            }
        }
        printf "%.17g\n", sum
    }'
}

for example in block_sweep face_sweep; do
    expected=$("serial_$example") first=
    for layout in 1x2/auto 2x1/shared 3x2/rma 5x1/message; do
        sizes=${layout%/*}
        printed=$(TIDEWAY_THREADS=${sizes#*x} TIDEWAY_TRANSPORT=${layout#*/} \
            run_ranks "${sizes%x*}" "$TOP_BUILDDIR/apps/examples/$example")
        echo "$example on $layout: $printed, and in a serial loop $expected"
        awk "BEGIN { exit !((${printed##* } / $expected - 1) ^ 2 < 1e-24) }"
        [[ $printed == "${first:=$printed}" ]]
    done
done
