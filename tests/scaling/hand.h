/* Schedules that are written by hand, for a grid that they know: bricks and angle sets. */
#ifndef TESTS_SCALING_HAND_H
#define TESTS_SCALING_HAND_H

#include "scaling/simulation.h"

/* A task is one brick for one angle set. A rank takes first the angle set that reaches it earliest.
 */
struct hand_schedule {
    int32_t bricks[AXES]; /* per rank */
    int32_t sets;         /* per octant */
    bool by_rows;         /* bricks go in the order of their cells, and not by diagonals */
    bool by_lags;         /* it judges that by the bricks along each axis, and not by ranks alone */
    bool breaks_ties; /* otherwise: by one axis after another, and not by the octants' numbers */
    bool reserves_first_worker;
};

tdw_status simulate_by_hand(const struct workload *workload, const struct hand_schedule *schedule,
                            struct outcome *outcome);

/* Search for the fastest. */
tdw_status find_hand_schedule(const struct workload *workload, struct hand_schedule *best,
                              struct outcome *outcome);

#endif
