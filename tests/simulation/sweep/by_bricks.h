/* A grid's sweep in hand-written MPI. A task is a brick of cells and a set of an octant's
 * directions, and sends each face that lies on the rank's as one message. The octant whose corner
 * is nearest goes first, which is the depth-of-graph order of Adams et al. */
#ifndef SIMULATION_BY_BRICKS_H
#define SIMULATION_BY_BRICKS_H

#include "simulation/sweep/grid.h"

/* Bricks along each axis, and then angle sets per octant. */
struct cuts {
    int32_t count[AXES + 1];
    bool by_rows; /* rather than by diagonals */
};

/* Collective. Its set-up is not timed. */
bool time_bricks(struct sweep *sweep, const struct workload *grid, struct cuts cuts,
                 struct timing *timing);

#endif
