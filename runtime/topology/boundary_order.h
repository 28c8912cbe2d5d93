/* Deadlines: how soon other ranks need each node. */
#ifndef TDW_TOPOLOGY_BOUNDARY_ORDER_H
#define TDW_TOPOLOGY_BOUNDARY_ORDER_H

#include "topology/topology.h"

/* Fill in `boundary`, given each node's level over all ranks, or NULL to keep to the order of the
 * rows. */
tdw_status tdw_boundary_choose_order(tdw_topology *topology, const uint32_t *level);

/* A node's deadline is the place of the first boundary node that needs it, or their count if none
 * does. Start them, and then pass them back through the order, from its last position to its first.
 */
void tdw_deadlines_start(const tdw_boundary *boundary, int32_t nodes, int32_t *deadline);
void tdw_deadlines_pass_back(const tdw_topology *topology, int32_t from, int32_t to,
                             int32_t *deadline);

/* What it costs to leave a run of consecutive nodes: a stream of data to start afresh. */
static inline double tdw_break_ns(const tdw_dag *dag)
{
    enum { CACHED_NODES = 30000 };
    return dag->nodes > CACHED_NODES ? 20 : 2;
}

#endif
