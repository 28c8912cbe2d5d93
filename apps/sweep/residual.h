/* How far one cell is from convergence. An iteration ends when no cell's residual is above the
 * tolerance, so a cell deep in a shield is as accurate as the brightest. */
#ifndef SWEEP_RESIDUAL_H
#define SWEEP_RESIDUAL_H

#include <stdint.h>

/* fmax() for numbers, without the call. */
static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

/* How one cell and group's flux has been moving. It starts as zeros. */
struct cell_history {
    uint64_t rises; /* A bit for each of the latest changes, set if it went up. */
};

/* One cell and group's flux at the four vertices, before and after an iteration. */
struct cell_step {
    double before[4], after[4];
};

/* The largest change over the largest magnitude, or 0 if the change is rounding noise. `peak` is
 * the largest term that went into any cell's flux. */
double cell_residual(struct cell_history *history, const struct cell_step *step, double peak);

#endif
