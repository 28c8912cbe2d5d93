/* A mesh's sweep in hand-written MPI, after Pautz. A rank takes the ready node of highest priority,
 * in any direction. After each step of so many nodes, or when none is ready, it sends each
 * neighbour one message with all that it has for it, and receives. */
#ifndef SIMULATION_BY_PRIORITY_H
#define SIMULATION_BY_PRIORITY_H

#include "simulation/sweep/tetrahedra.h"

struct pacing {
    enum rule rule;
    int32_t step; /* in nodes */
};

/* Collective. Its set-up is not timed. */
bool time_by_priority(struct sweep *sweep, const struct tetrahedra *mesh, struct pacing pacing,
                      struct timing *timing);

#endif
