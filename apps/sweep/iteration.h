/* Source iteration. Every layout stops at the same iteration. */
#ifndef SWEEP_ITERATION_H
#define SWEEP_ITERATION_H

#include "sweep/solver.h"

#include <stdio.h>

/* The caller sets the first three, and leaves the rest zero. */
struct convergence {
    double tolerance;
    int32_t most_iterations;
    FILE *progress; /* For each sweep's residual, or NULL. */

    int32_t iterations; /* Sweeps of any kind. */
    bool converged;
    double residual;      /* The largest cell_residual() of the last source iteration. */
    double sweep_seconds; /* All sweeps, each on its slowest rank. */
    double best_sweep_seconds;
};

static inline int32_t sweeps_left(const struct convergence *convergence)
{
    return convergence->converged ? 0 : convergence->most_iterations - convergence->iterations;
}

/* Collective. Replace the flux and the lagged values by those of one more sweep, and test every
 * cell. Overflow is a failure. */
bool iterate_once(struct solver *solver, struct convergence *convergence);

/* Collective. The linear part of that: a sweep without the fixed source, and no test. */
bool scatter_once(struct solver *solver, struct convergence *convergence);

/* Collective. Iterate until no sweeps are left. Reaching the limit is not a failure. */
bool iterate_sources(struct solver *solver, struct convergence *convergence);

void report_residual(const struct convergence *convergence, double residual);

#endif
