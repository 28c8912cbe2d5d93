/* Running a sweep as a user of Tideway would: a graph for each pattern, a run for each direction.
 */
#ifndef SIMULATION_BY_LIBRARY_H
#define SIMULATION_BY_LIBRARY_H

#include "simulation/sweep/sweep.h"

struct library_sweep {
    struct sweep *sweep;
    tdw_runtime *runtime;
    bool plans;
    tdw_graph_spec choices;

    tdw_graph *graphs[MOST_DIRECTIONS];
    tdw_run_set *set;
    struct direction_run {
        struct sweep *sweep;
        int32_t direction;
        uint64_t *values;
    } runs[MOST_DIRECTIONS];
};

/* Steps on a struct library_sweep. */
timed_step library_set_up, library_run;

void library_free(struct library_sweep *library);

#endif
