/* Finding the best settings of the hand-written sweeps, by running them. All is collective. */
#ifndef SIMULATION_SEARCH_H
#define SIMULATION_SEARCH_H

#include "simulation/sweep/by_bricks.h"
#include "simulation/sweep/by_priority.h"

bool find_best_cuts(struct sweep *sweep, const struct workload *grid, struct cuts *best);

bool find_best_pacing(struct sweep *sweep, const struct tetrahedra *mesh, struct pacing *best);

#endif
