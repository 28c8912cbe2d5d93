/* Departures: the nodes that other ranks wait for, in the order in which to finish them. */
#ifndef TDW_PLAN_DEPARTURES_H
#define TDW_PLAN_DEPARTURES_H

#include "plan/dag.h"

typedef struct tdw_departures {
    int32_t count;
    int32_t *nodes; /* in a topological order */
} tdw_departures;

/* Who reads each export. */
typedef struct tdw_readers {
    int32_t neighbours;
    const int32_t *neighbour; /* per export */
    const int32_t *waiting;   /* per export: the nodes that wait for it there */
} tdw_readers;

/* `order` is topological. Free the nodes whatever this returns. */
tdw_status tdw_departures_list(const tdw_dag *dag, const int32_t *order, tdw_readers readers,
                               tdw_departures *departures);

/* Give each node the turn of the first departure that needs it, or their count if none does. */
void tdw_departures_set_deadlines(const tdw_departures *departures, const tdw_dag *dag,
                                  const int32_t *order, int32_t *deadline);

#endif
