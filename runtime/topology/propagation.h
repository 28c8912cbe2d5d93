/* Spreading least values along a graph's edges, across ranks, as cycle finding needs. */
#ifndef TDW_TOPOLOGY_PROPAGATION_H
#define TDW_TOPOLOGY_PROPAGATION_H

#include "comm/exchange.h"
#include "topology/border.h"

/* A linked graph from which edges can be taken out. */
typedef struct tdw_network {
    tdw_comm *comm;
    const tdw_topology *topology;
    tdw_dag dag; /* with slots of its own */
    tdw_successors successors;
    int32_t vertices;
    uint64_t *colour; /* per vertex. Values spread only within a colour other than zero. */
    int32_t *changed; /* scratch space, per vertex */
    tdw_border border;
} tdw_network;

/* The vertices at the other ends of a vertex's edges, among which are some that are none. */
typedef struct tdw_adjacent {
    const int32_t *next, *end;
} tdw_adjacent;

static inline tdw_adjacent tdw_network_adjacent(const tdw_network *network, int32_t vertex,
                                                tdw_direction direction)
{
    const int32_t *start =
        direction == TDW_DOWNSTREAM ? network->successors.start : network->dag.row_start;
    const int32_t *list =
        direction == TDW_DOWNSTREAM ? network->successors.list : network->dag.slots;
    if (direction == TDW_UPSTREAM && vertex >= network->dag.nodes)
        return (tdw_adjacent){list, list};
    return (tdw_adjacent){&list[start[vertex]], &list[start[vertex + 1]]};
}

static inline bool tdw_network_joins(const tdw_network *network, int32_t vertex, int32_t other)
{
    return tdw_dag_orders(&network->dag, other) && network->colour[vertex] != 0 &&
           network->colour[other] == network->colour[vertex];
}

/* Give every vertex one colour. Free the network whatever this returns. */
tdw_status tdw_network_create(tdw_network *network, tdw_comm *comm, const tdw_topology *topology);
void tdw_network_free(tdw_network *network);

/* Call this after taking edges out. */
tdw_status tdw_network_list_successors(tdw_network *network);

/* Collective. Agree on `status`, and give each ghost its owner's value. */
tdw_status tdw_network_share(tdw_network *network, tdw_status status, uint64_t *values);

/* Collective. Give each vertex the least value that reaches it from a seed, growing
 * by `step`, 0 or 1, at each edge. Others get UINT64_MAX. The seeds ascend. */
tdw_status tdw_network_propagate(tdw_network *network, tdw_direction direction, uint64_t step,
                                 const tdw_seed *seeds, int32_t count, uint64_t *values);

#endif
