/* Choosing the edges to lag.
 *
 * Each strongly connected component is ordered by distance from one of its nodes, its root. The
 * edges that lead furthest back in that order are lagged: on a periodic grid, those that wrap
 * round. What still has cycles is cut again, ever less choosily.
 *
 * The root is the node with the weakest edges into it. Among equals it is the one that a wavefront
 * over the whole graph reaches first, so that the cuts of neighbouring components line up. Only
 * ids, weights and distances decide, so the choice is the same on any partition. */
#include "topology/draft.h"

#include "base/memory.h"
#include "topology/components.h"
#include "topology/restore.h"

#include <string.h>

enum { INFLOW, WAVEFRONT, ID };
enum { ENTERING };

struct cutter {
    tdw_network network;
    const float *weights;
    uint8_t *lagged;
    uint64_t *whole_colour;      /* per vertex, with no edge lagged */
    uint64_t *wavefront, *depth; /* per vertex: its distance from the sources, and from its root */
    bool has_wavefront;
    tdw_seed *seeds;
    tdw_summaries summaries;
};

static tdw_summary propose_root(const void *context, int32_t node)
{
    const struct cutter *cutter = context;
    const tdw_network *network = &cutter->network;
    tdw_summary summary = {
        .least = {[WAVEFRONT] = cutter->has_wavefront ? (int64_t)cutter->wavefront[node] : 0,
                  [ID] = tdw_topology_id(network->topology, node)}};
    double inflow = 0;
    TDW_FOR_EACH_EDGE(entry, network->dag.row_start, node) {
        if (tdw_network_joins(network, node, network->dag.slots[entry]))
            inflow += cutter->weights ? (double)cutter->weights[entry] : 1;
        else
            summary.total[ENTERING] += tdw_dag_orders(&network->dag, network->dag.slots[entry]);
    }
    memcpy(&summary.least[INFLOW], &inflow, sizeof inflow); /* which orders as the number does */
    return summary;
}

static bool is_root(const struct cutter *cutter, int32_t node)
{
    return cutter->network.colour[node] != 0 &&
           tdw_summary_of(&cutter->summaries, node)->least[ID] ==
               tdw_topology_id(cutter->network.topology, node);
}

/* It starts at the nodes that nothing leads to, and the roots of such components. */
static tdw_status find_wavefront(struct cutter *cutter)
{
    tdw_network *network = &cutter->network;
    int32_t seeds = 0;
    TRY(tdw_components_summarise(network, propose_root, cutter, &cutter->summaries));
    for (int32_t node = 0; node < network->dag.nodes; node++)
        if (network->colour[node] == 0
                ? propose_root(cutter, node).total[ENTERING] == 0
                : is_root(cutter, node) &&
                      !tdw_summary_of(&cutter->summaries, node)->total[ENTERING])
            cutter->seeds[seeds++] = (tdw_seed){0, node};
    for (int32_t vertex = 0; vertex < network->vertices; vertex++)
        network->colour[vertex] = 1;
    TRY(tdw_network_propagate(network, TDW_DOWNSTREAM, 1, cutter->seeds, seeds, cutter->wavefront));
    memcpy(network->colour, cutter->whole_colour, (size_t)network->vertices * sizeof(uint64_t));
    cutter->has_wavefront = true;
    return TDW_OK;
}

/* How far back an edge leads: 0 to an equal depth, and -1 if it leads on. */
static int64_t drop_of(const struct cutter *cutter, int32_t node, int32_t slot)
{
    return tdw_network_joins(&cutter->network, node, slot)
               ? (int64_t)(cutter->depth[slot] - cutter->depth[node])
               : -1;
}

static tdw_summary propose_longest_drop(const void *context, int32_t node)
{
    const struct cutter *cutter = context;
    tdw_summary summary = {0};
    TDW_FOR_EACH_EDGE(entry, cutter->network.dag.row_start, node) {
        int64_t drop = drop_of(cutter, node, cutter->network.dag.slots[entry]);
        summary.least[0] = TDW_MIN(summary.least[0], -drop);
    }
    return summary;
}

/* Once the threshold is zero, this leaves no cycle. */
static void lag_longest_drops(struct cutter *cutter, int round)
{
    tdw_network *network = &cutter->network;
    for (int32_t node = 0; node < network->dag.nodes; node++) {
        if (network->colour[node] == 0)
            continue;
        int64_t threshold = (1 - tdw_summary_of(&cutter->summaries, node)->least[0]) >> round;
        TDW_FOR_EACH_EDGE(entry, network->dag.row_start, node) {
            int32_t slot = network->dag.slots[entry];
            int64_t drop = drop_of(cutter, node, slot);
            if (drop < threshold || (drop == 0 && tdw_topology_id(network->topology, slot) <
                                                      tdw_topology_id(network->topology, node)))
                continue;
            cutter->lagged[entry] = 1;
            network->dag.slots[entry] = TDW_NO_SLOT;
        }
    }
}

static tdw_status cut(struct cutter *cutter, int round)
{
    tdw_network *network = &cutter->network;
    int32_t seeds = 0;
    TRY(tdw_components_summarise(network, propose_root, cutter, &cutter->summaries));
    for (int32_t node = 0; node < network->dag.nodes; node++)
        if (is_root(cutter, node))
            cutter->seeds[seeds++] = (tdw_seed){0, node};
    TRY(tdw_network_propagate(network, TDW_DOWNSTREAM, 1, cutter->seeds, seeds, cutter->depth));
    TRY(tdw_components_summarise(network, propose_longest_drop, cutter, &cutter->summaries));
    lag_longest_drops(cutter, round);
    return TDW_OK;
}

static tdw_status start(struct cutter *cutter, tdw_comm *comm, const tdw_topology *topology)
{
    TRY(tdw_network_create(&cutter->network, comm, topology));
    TRY(TDW_NEW_RAW(cutter->whole_colour, cutter->network.vertices));
    TRY(TDW_NEW_RAW(cutter->wavefront, cutter->network.vertices));
    TRY(TDW_NEW_RAW(cutter->depth, cutter->network.vertices));
    return TDW_NEW_RAW(cutter->seeds, topology->dag.nodes);
}

static tdw_status cut_all_cycles(struct cutter *cutter, tdw_status status)
{
    tdw_network *network = &cutter->network;
    size_t colour_bytes = (size_t)network->vertices * sizeof(uint64_t);
    int64_t edges;
    TRY(tdw_network_find_components(network, status, &edges));
    memcpy(cutter->whole_colour, network->colour, colour_bytes);
    TRY(find_wavefront(cutter));
    for (int round = 1; edges > 0; round++) {
        TRY(cut(cutter, round));
        TRY(tdw_network_find_components(network, tdw_network_list_successors(network), &edges));
    }
    memcpy(network->colour, cutter->whole_colour, colour_bytes);
    return tdw_restore_needless_edges(network, cutter->weights, cutter->lagged);
}

tdw_status tdw_draft_choose_lagged(tdw_comm *comm, const tdw_draft *draft, uint8_t *lagged)
{
    struct cutter cutter = {.weights = draft->edge_weights};
    cutter.lagged = lagged;
    tdw_status status = cut_all_cycles(&cutter, start(&cutter, comm, draft->topology));
    tdw_network_free(&cutter.network);
    tdw_free(cutter.whole_colour);
    tdw_free(cutter.wavefront);
    tdw_free(cutter.depth);
    tdw_free(cutter.seeds);
    tdw_summaries_free(&cutter.summaries);
    return status;
}
