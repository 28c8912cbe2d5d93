/* Solving with a distributed triangle. All of these are collective. */
#ifndef TRISOLVE_SOLVER_H
#define TRISOLVE_SOLVER_H

#include "trisolve/triangle.h"

#include <tideway.h>

struct solver {
    const struct triangle *triangle;
    tdw_sparse *sparse;
    double *x;
};

/* The solver needs solver_destroy() even if this fails. */
bool solver_create(tdw_runtime *runtime, const struct triangle *triangle, struct solver *solver);

void solver_destroy(struct solver *solver);

bool solver_solve(struct solver *solver);

/* Fail, naming the first row in the order of solving, if x is not finite. */
bool solver_check_finite(const struct solver *solver, const char *name);

#endif
