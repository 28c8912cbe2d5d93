/* Solving with a distributed triangle, and judging the answer. All of these are collective. */
#ifndef TRISOLVE_SOLVER_H
#define TRISOLVE_SOLVER_H

#include "trisolve/triangle.h"

#include <tideway.h>

struct solver {
    const struct triangle *triangle;
    tdw_graph *graph;
    const int32_t *row_start, *slot;
    double *x; /* A value per slot: this rank's rows, then the ghosts. */
};

/* The graph takes the place of the triangle's columns, which this frees. The solver needs
 * solver_destroy() even if this fails. */
bool solver_create(tdw_runtime *runtime, struct triangle *triangle, struct solver *solver);

void solver_destroy(struct solver *solver);

bool solver_solve(struct solver *solver);

/* Fail, naming the first row in the order of solving, if x is not finite. */
bool solver_check_finite(const struct solver *solver, const char *name);

/* |b - Tx| / (|T| |x| + |b|), in the infinity norm. */
double solver_backward_error(const struct solver *solver);

/* The time of a plain loop over all rows on one thread, at its best of `repeats`. No rank holds
 * all rows, so they take turns, with the ghosts of the last solve. */
double solver_time_serial(struct solver *solver, int32_t repeats);

#endif
