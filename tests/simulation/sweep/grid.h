/* The sweep of a grid that is cut into equal blocks. Each octant has a pattern. */
#ifndef SIMULATION_GRID_H
#define SIMULATION_GRID_H

#include "scaling/workload.h"
#include "simulation/sweep/sweep.h"

bool grid_make_rows(const struct workload *grid, struct sweep *sweep);

#endif
