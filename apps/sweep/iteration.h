/* Source iteration, and what is read off its result. Every layout stops at the same iteration, and
 * gives the same sums over cells. */
#ifndef SWEEP_ITERATION_H
#define SWEEP_ITERATION_H

#include "sweep/solver.h"

#include <stdio.h>

struct convergence {
    int32_t iterations;
    bool converged;
    double residual;      /* The largest cell_residual() of the last iteration. */
    double sweep_seconds; /* All sweeps, each on its slowest rank. */
    double best_sweep_seconds;
    double seconds; /* The same with the scattering source and the test of convergence. */
};

/* The first group's particles per second. */
struct balance {
    double source, absorption, leakage;
    double imbalance; /* What is unaccounted for, over the source. */
};

/* Collective. Iterate from zero flux, and print each residual to `progress` unless it is NULL.
 * Reaching the limit is not a failure, but overflow is. */
bool iterate(struct solver *solver, double tolerance, int32_t most_iterations, FILE *progress,
             struct convergence *convergence);

/* Collective. */
bool measure_balance(struct solver *solver, struct balance *balance);

/* Collective. Give rank 0 the first group's scalar flux at the four points of each element. The
 * caller frees it. */
bool gather_flux(const struct solver *solver, double **flux);

#endif
