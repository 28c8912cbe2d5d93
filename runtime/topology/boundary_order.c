/* The order in which a rank finishes the nodes that other ranks wait for, so that those can start
 * early. Earlier stages go first. Within a stage it is usually the order of the rows, which suits
 * the cache. But that may leave the start of the boundary until last, as where a rank ends in the
 * middle of a grid's plane. The wavefront's order is then taken, if it gets values out sooner. */
#include "topology/boundary_order.h"

#include "base/memory.h"
#include "base/sort.h"

#include <string.h>

/* What orders are compared for, before anything is known of the body. */
enum { TYPICAL_CHUNKS = 8, TYPICAL_NODE_NS = 5 };

/* The wavefront's order wins a tie, as one late value can hold up a whole rank. */
static const double TIE = 1.02;

struct chooser {
    tdw_topology *topology;
    int32_t *deadline; /* per node */
    uint64_t *keys;    /* per boundary node */
    int32_t *in_rows, *sorted;
    int32_t *done; /* per deadline: the nodes that have run by then */
    tdw_boundary by_wavefront;
};

void tdw_deadlines_start(const tdw_boundary *boundary, int32_t nodes, int32_t *deadline)
{
    for (int32_t node = 0, none = boundary->count; node < nodes; node++)
        deadline[node] = none;
    for (int32_t place = 0; place < boundary->count; place++)
        deadline[boundary->nodes[place]] = place;
}

void tdw_deadlines_pass_back(const tdw_topology *topology, int32_t from, int32_t to,
                             int32_t *restrict deadline)
{
    const tdw_dag dag = topology->dag;
    for (int32_t k = to - 1; k >= from; k--) {
        int32_t node = topology->order[k], own = deadline[node];
        TDW_FOR_EACH_EDGE(edge, dag.row_start, node) {
            int32_t slot = dag.slots[edge];
            if (tdw_dag_is_node(&dag, slot))
                deadline[slot] = TDW_MIN(deadline[slot], own);
        }
    }
}

static tdw_status list_in_order(struct chooser *chooser)
{
    tdw_topology *topology = chooser->topology;
    uint8_t *exported;
    int32_t count = 0;
    TRY(TDW_NEW(exported, topology->dag.nodes));
    for (int32_t k = 0; k < topology->export_count[TDW_DIRECT]; k++) {
        count += !exported[topology->exports[k].node];
        exported[topology->exports[k].node] = true;
    }
    tdw_status status = TDW_NEW_RAW(chooser->in_rows, count);
    for (int32_t k = 0, listed = 0; listed < count && status == TDW_OK; k++)
        if (exported[topology->order[k]])
            chooser->in_rows[listed++] = topology->order[k];
    tdw_free(exported);
    topology->boundary.count = chooser->by_wavefront.count = count;
    return status;
}

static bool runs_after(const tdw_dag *dag, int32_t node, int32_t other)
{
    TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
        if (dag->slots[edge] == other)
            return true;
    return false;
}

/* Sort by stage, and then by level if that is given. A chain of nodes, such as a grid's row, has
 * the level of its first, so that it stays in one piece. A lone node goes before a chain. */
static tdw_status sort_boundary(struct chooser *chooser, const uint32_t *level,
                                tdw_boundary *boundary)
{
    const tdw_topology *topology = chooser->topology;
    const int32_t *nodes = chooser->in_rows;
    uint64_t chain_key = 0;
    bool continues = false;
    for (int32_t k = 0; k < boundary->count; k++) {
        bool starts = !continues;
        continues =
            level && k + 1 < boundary->count && runs_after(&topology->dag, nodes[k + 1], nodes[k]);
        if (level && starts)
            chain_key = (uint64_t)level[nodes[k]] << 1 | continues;
        chooser->keys[k] = (uint64_t)topology->stage[nodes[k]] << 33 | chain_key;
        chooser->sorted[k] = k;
    }
    TRY(tdw_sort_by_key(chooser->sorted, boundary->count, chooser->keys));
    TRY(TDW_NEW_RAW(boundary->nodes, boundary->count));
    for (int32_t k = 0; k < boundary->count; k++)
        boundary->nodes[k] = nodes[chooser->sorted[k]];
    return TDW_OK;
}

/* The work that is done before the average boundary node, with what its order costs in locality. */
static double delay_of(struct chooser *chooser, const tdw_boundary *boundary)
{
    const tdw_topology *topology = chooser->topology;
    int32_t nodes = topology->dag.nodes, *deadline = chooser->deadline, *done = chooser->done;
    tdw_deadlines_start(boundary, nodes, deadline);
    tdw_deadlines_pass_back(topology, 0, nodes, deadline);
    memset(done, 0, (size_t)(boundary->count + 1) * sizeof *done);
    for (int32_t node = 0; node < nodes; node++)
        done[deadline[node]]++;
    for (int32_t place = 1; place <= boundary->count; place++)
        done[place] += done[place - 1];

    double work = 0;
    for (int32_t k = 0; k < boundary->count; k++)
        work += done[deadline[boundary->nodes[k]]];
    for (int32_t place = 0, chunk = nodes / TYPICAL_CHUNKS + 1; place <= boundary->count; place++)
        done[place] /= chunk;
    int32_t breaks = 0;
    for (int32_t node = 1; node < nodes; node++)
        breaks += done[deadline[node]] != done[deadline[node - 1]];
    return work / boundary->count + breaks * tdw_break_ns(&topology->dag) / TYPICAL_NODE_NS;
}

static tdw_status choose(struct chooser *chooser, const uint32_t *level)
{
    tdw_boundary *boundary = &chooser->topology->boundary, *rival = &chooser->by_wavefront;
    TRY(list_in_order(chooser));
    TRY(TDW_NEW_RAW(chooser->keys, boundary->count));
    TRY(TDW_NEW_RAW(chooser->sorted, boundary->count));
    TRY(sort_boundary(chooser, NULL, boundary));
    TRY(sort_boundary(chooser, level, rival));
    if (memcmp(boundary->nodes, rival->nodes, (size_t)boundary->count * sizeof(int32_t)) == 0)
        return TDW_OK;
    TRY(TDW_NEW_RAW(chooser->deadline, chooser->topology->dag.nodes));
    TRY(TDW_NEW_RAW(chooser->done, boundary->count + 1));
    if (delay_of(chooser, rival) <= TIE * delay_of(chooser, boundary)) {
        tdw_boundary beaten = *boundary;
        *boundary = *rival;
        *rival = beaten;
    }
    return TDW_OK;
}

tdw_status tdw_boundary_choose_order(tdw_topology *topology, const uint32_t *level)
{
    struct chooser chooser = {.topology = topology};
    tdw_status status = choose(&chooser, level);
    int32_t first_stage = INT32_MAX;
    for (int32_t node = 0; node < topology->dag.nodes && first_stage > 0; node++)
        first_stage = TDW_MIN(first_stage, topology->stage[node]);
    topology->first_stage = first_stage;
    tdw_free(chooser.deadline);
    tdw_free(chooser.keys);
    tdw_free(chooser.in_rows);
    tdw_free(chooser.sorted);
    tdw_free(chooser.done);
    tdw_free(chooser.by_wavefront.nodes);
    return status;
}
