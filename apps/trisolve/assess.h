/* Judging a solution. */
#ifndef TRISOLVE_ASSESS_H
#define TRISOLVE_ASSESS_H

#include "trisolve/triangle.h"

#include <tideway.h>

struct assessment {
    int64_t entries, levels;
    double backward_error; /* |b - Tx| / (|T| |x| + |b|), in the infinity norm. */
    double serial_seconds; /* Of a plain loop over all rows on one thread, at its best. */
};

/* Collective. The loop is timed `repeats` times. */
bool assess(tdw_runtime *runtime, const struct triangle *triangle, const double *x, int32_t repeats,
            struct assessment *assessment);

#endif
