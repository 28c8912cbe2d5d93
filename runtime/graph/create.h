/* The steps that build a graph. Each collective one returns the same status on every rank. */
#ifndef TDW_GRAPH_CREATE_H
#define TDW_GRAPH_CREATE_H

#include "comm/exchange.h"
#include "graph/graph.h"

/* Collective, once the ranks have agreed on the call. Build a graph, unless `status` is a failure
 * on some rank. The spec's rows have been checked. */
tdw_status tdw_graph_build(tdw_runtime *runtime, tdw_status status, const tdw_graph_spec *spec,
                           tdw_graph **graph);

/* Collective. */
void tdw_graph_release(tdw_graph *graph);

/* Collective. Turn ids into slots, and list the exports and imports. */
tdw_status tdw_graph_link(tdw_graph *graph, const tdw_graph_spec *spec, bool own_ids);

/* Collective. Fill in the rank and node of each origin, or a rank of -1 if nobody owns its id.
 * Fails if two ranks own an id. */
tdw_status tdw_graph_locate(tdw_graph *graph, bool own_ids, tdw_origin *origins, int32_t count);

/* Collective. Order the nodes and find their stages. If some lie on or after a cycle, point
 * `blocked` at a flag for each node and ghost; otherwise leave it NULL, on every rank. */
tdw_status tdw_graph_find_stages(tdw_graph *graph, bool **blocked);

/* Renumber the ghosts and exports by the stages of the nodes and ghosts. */
tdw_status tdw_graph_align_notices(tdw_graph *graph);

/* Collective. Fail with a message that lists a cycle among the blocked nodes. */
tdw_status tdw_graph_report_cycle(tdw_graph *graph, const bool *blocked);

/* Collective. Colour each node and ghost, so that an edge lies on a cycle if and only if its ends
 * have the same colour, other than zero. */
tdw_status tdw_graph_find_components(tdw_graph *graph, const bool *blocked, uint64_t *colour);

static inline bool tdw_same_component(const tdw_dag *dag, const uint64_t *colour, int32_t node,
                                      int32_t slot)
{
    return slot >= 0 && slot < dag->nodes + dag->ghosts && colour[node] != 0 &&
           colour[slot] == colour[node];
}

/* Collective. Flag edges that lie on cycles, so that lagging them leaves none. */
tdw_status tdw_graph_choose_lagged(tdw_graph *graph, const bool *blocked, uint8_t *lagged);

/* Collective. Rank the nodes by the user's `priorities`, if not NULL, or by the graph's rule. */
tdw_status tdw_graph_prioritise(tdw_graph *graph, const double *priorities);

/* Collective, once the ranks have agreed on the call. */
tdw_status tdw_graph_build_reversed(const tdw_graph *graph, tdw_priority rule,
                                    tdw_graph **reversed);

#endif
