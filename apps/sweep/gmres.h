/* Restarted GMRES on the scalar flux and the lagged values. */
#ifndef SWEEP_GMRES_H
#define SWEEP_GMRES_H

#include "sweep/iteration.h"

/* Collective. Like iterate_sources(), and it too ends with a source iteration that passes the test
 * in every cell. */
bool iterate_gmres(struct solver *solver, struct convergence *convergence);

#endif
