/* The order in which a rank finishes the nodes that other ranks wait for, so that those can start
 * early. Earlier stages go first. Within a stage it is usually the order of the rows, which suits
 * the cache. Two others are taken where they get values out sooner:
 * - The wavefront's, where the rows leave the start of the boundary until last, as when a rank ends
 *   in the middle of a grid's plane.
 * - Slabs across a seam, where the rows leave a whole neighbour until last, as when ranks own
 *   columns along a grid's fastest axis. */
#include "topology/boundary_order.h"

#include "base/memory.h"
#include "base/sort.h"
#include "topology/seam.h"

#include <math.h>
#include <string.h>

/* What orders are compared for, before anything is known of the body. */
enum { TYPICAL_CHUNKS = 8, TYPICAL_NODE_NS = 5 };

/* The rows' order loses a tie, as one late value can hold up a whole rank. */
static const double TIE = 1.02;

struct chooser {
    tdw_topology *topology;
    int32_t *deadline; /* per node */
    uint64_t *keys;    /* per boundary node, in the rows' order: within its stage */
    tdw_boundary in_rows, rival;
    int32_t *sorted;
    int32_t *done; /* per deadline: the nodes that have run by then */
    tdw_seam seam;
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
    tdw_status status = TDW_NEW_RAW(chooser->in_rows.nodes, count);
    for (int32_t k = 0, listed = 0; listed < count && status == TDW_OK; k++)
        if (exported[topology->order[k]])
            chooser->in_rows.nodes[listed++] = topology->order[k];
    tdw_free(exported);
    topology->boundary.count = chooser->in_rows.count = chooser->rival.count = count;
    return status;
}

/* Sort by stage, and then by key. */
static tdw_status sort_boundary(struct chooser *chooser, tdw_boundary *boundary)
{
    const int32_t *nodes = chooser->in_rows.nodes;
    for (int32_t k = 0; k < boundary->count; k++) {
        chooser->keys[k] |= (uint64_t)chooser->topology->stage[nodes[k]] << 33;
        chooser->sorted[k] = k;
    }
    TRY(tdw_sort_by_key(chooser->sorted, boundary->count, chooser->keys));
    if (!boundary->nodes)
        TRY(TDW_NEW_RAW(boundary->nodes, boundary->count));
    for (int32_t k = 0; k < boundary->count; k++)
        boundary->nodes[k] = nodes[chooser->sorted[k]];
    return TDW_OK;
}

static void find_deadlines(struct chooser *chooser, const tdw_boundary *boundary)
{
    int32_t nodes = chooser->topology->dag.nodes;
    tdw_deadlines_start(boundary, nodes, chooser->deadline);
    tdw_deadlines_pass_back(chooser->topology, 0, nodes, chooser->deadline);
}

/* Whether some neighbour's lowest level is not that of its first node, in the rows' order. */
static bool wraps_round(struct chooser *chooser, const uint32_t *level)
{
    const tdw_topology *topology = chooser->topology;
    int32_t *place = chooser->deadline;
    for (int32_t k = 0; k < chooser->in_rows.count; k++)
        place[chooser->in_rows.nodes[k]] = k;
    for (int32_t k = 0; k < topology->neighbours; k++) {
        int32_t from = topology->neighbour[k].first_export[TDW_DIRECT], first = -1;
        int32_t to = topology->neighbour[k + 1].first_export[TDW_DIRECT];
        for (int32_t at = from; at < to; at++)
            if (first < 0 || place[topology->exports[at].node] < place[first])
                first = topology->exports[at].node;
        for (int32_t at = from; at < to; at++)
            if (topology->exports[at].node != first &&
                level[topology->exports[at].node] <= level[first])
                return true;
    }
    return false;
}

/* A chain of nodes, such as a grid's row, has the level of its first, so that it stays in one
 * piece. A lone node goes before a chain. */
static void key_by_wavefront(struct chooser *chooser, const uint32_t *level)
{
    const int32_t *nodes = chooser->in_rows.nodes;
    bool continues = false;
    for (int32_t k = 0, count = chooser->in_rows.count; k < count; k++) {
        bool starts = !continues;
        continues =
            k + 1 < count && tdw_dag_has_edge(&chooser->topology->dag, nodes[k], nodes[k + 1]);
        chooser->keys[k] =
            starts ? (uint64_t)level[nodes[k]] << 1 | continues : chooser->keys[k - 1];
    }
}

/* Give each node the place of the last node of a chain that it needs, or -1. */
static void pass_forward(const tdw_topology *topology, const tdw_boundary *chain, int32_t *label)
{
    const tdw_dag dag = topology->dag;
    memset(label, -1, (size_t)dag.nodes * sizeof *label);
    for (int32_t place = 0; place < chain->count; place++)
        label[chain->nodes[place]] = place;
    for (int32_t k = 0; k < dag.nodes; k++) {
        int32_t node = topology->order[k];
        TDW_FOR_EACH_EDGE(edge, dag.row_start, node)
            if (tdw_dag_is_node(&dag, dag.slots[edge]))
                label[node] = TDW_MAX(label[node], label[dag.slots[edge]]);
    }
}

/* A slab is what one node of the seam adds to those before it. Other nodes join the last. */
static void key_by_slab(struct chooser *chooser)
{
    if (chooser->seam.imports)
        pass_forward(chooser->topology, &chooser->seam.chain, chooser->deadline);
    else
        find_deadlines(chooser, &chooser->seam.chain);
    for (int32_t k = 0; k < chooser->in_rows.count; k++)
        chooser->keys[k] = TDW_MIN((uint32_t)chooser->deadline[chooser->in_rows.nodes[k]],
                                   (uint32_t)chooser->seam.chain.count - 1);
}

/* A measure of an order whose deadlines have been found, in nodes of work. */
typedef double delay_measure(const struct chooser *chooser);

static double work_before(const struct chooser *chooser, int32_t node)
{
    return chooser->done[chooser->deadline[node]];
}

static double mean_delay(const struct chooser *chooser)
{
    double work = 0;
    for (int32_t k = 0; k < chooser->in_rows.count; k++)
        work += work_before(chooser, chooser->in_rows.nodes[k]);
    return work / chooser->in_rows.count;
}

/* How far one neighbour's exports lag behind an even flow, or its ghosts are needed ahead of one.
 * A small side counts for less, as a job has few ranks along the length of its blocks. This depends
 * little on which sides a rank has, so neighbours mostly come to the same choice. */
static double worst_side_delay(const struct chooser *chooser)
{
    const tdw_topology *topology = chooser->topology;
    double half = topology->dag.nodes / 2.0, worst = 0;
    int32_t largest = 1;
    for (int32_t k = 0; k < topology->neighbours; k++) {
        const tdw_neighbour *own = &topology->neighbour[k], *next = own + 1;
        double late = 0, early = 0;
        for (int32_t at = own->first_export[TDW_DIRECT]; at < next->first_export[TDW_DIRECT]; at++)
            late += work_before(chooser, topology->exports[at].node) - half;
        for (int32_t at = own->first_import[TDW_DIRECT]; at < next->first_import[TDW_DIRECT]; at++)
            early += half - work_before(chooser, topology->imports[at].reader);
        worst = fmax(worst, fmax(late, early));
        largest = TDW_MAX(largest, next->first_export[TDW_DIRECT] - own->first_export[TDW_DIRECT]);
        largest = TDW_MAX(largest, next->first_import[TDW_DIRECT] - own->first_import[TDW_DIRECT]);
    }
    return worst / largest;
}

/* An order's delay, with what it costs in locality. */
static double cost_of(struct chooser *chooser, const tdw_boundary *boundary, delay_measure *measure)
{
    const tdw_dag *dag = &chooser->topology->dag;
    int32_t nodes = dag->nodes, *deadline = chooser->deadline, *done = chooser->done;
    find_deadlines(chooser, boundary);
    memset(done, 0, (size_t)(boundary->count + 1) * sizeof *done);
    for (int32_t node = 0; node < nodes; node++)
        done[deadline[node]]++;
    for (int32_t place = 1; place <= boundary->count; place++)
        done[place] += done[place - 1];

    double delay = measure(chooser);
    for (int32_t place = 0, chunk = nodes / TYPICAL_CHUNKS + 1; place <= boundary->count; place++)
        done[place] /= chunk;
    int32_t breaks = 0;
    for (int32_t node = 1; node < nodes; node++)
        breaks += done[deadline[node]] != done[deadline[node - 1]];
    return delay + breaks * tdw_break_ns(dag) / TYPICAL_NODE_NS;
}

/* Take the order of the keys unless it is worse than the present one. */
static tdw_status challenge(struct chooser *chooser, delay_measure *measure, bool *taken)
{
    tdw_boundary *boundary = &chooser->topology->boundary, *rival = &chooser->rival;
    TRY(sort_boundary(chooser, rival));
    *taken =
        memcmp(boundary->nodes, rival->nodes, (size_t)boundary->count * sizeof(int32_t)) == 0 ||
        cost_of(chooser, rival, measure) <= TIE * cost_of(chooser, boundary, measure);
    if (*taken) {
        tdw_boundary beaten = *boundary;
        *boundary = *rival;
        *rival = beaten;
    }
    return TDW_OK;
}

static tdw_status try_slabs(struct chooser *chooser)
{
    tdw_boundary *boundary = &chooser->topology->boundary;
    bool taken = false;
    TRY(tdw_seam_find(chooser->topology, &chooser->in_rows, &chooser->seam));
    if (chooser->seam.chain.count > 0) {
        key_by_slab(chooser);
        TRY(challenge(chooser, worst_side_delay, &taken));
    }
    if (!taken)
        return TDW_OK;
    TRY(TDW_NEW(boundary->starts_slab, boundary->count + 1));
    for (int32_t k = 1; k < boundary->count; k++)
        boundary->starts_slab[k] =
            chooser->keys[chooser->sorted[k]] != chooser->keys[chooser->sorted[k - 1]];
    return TDW_OK;
}

static tdw_status choose(struct chooser *chooser, const uint32_t *level)
{
    tdw_topology *topology = chooser->topology;
    TRY(list_in_order(chooser));
    TRY(TDW_NEW(chooser->keys, topology->boundary.count));
    TRY(TDW_NEW_RAW(chooser->sorted, topology->boundary.count));
    TRY(sort_boundary(chooser, &topology->boundary));
    if (!level)
        return TDW_OK;
    TRY(TDW_NEW_RAW(chooser->deadline, topology->dag.nodes));
    TRY(TDW_NEW_RAW(chooser->done, topology->boundary.count + 1));
    if (wraps_round(chooser, level)) {
        bool taken;
        key_by_wavefront(chooser, level);
        TRY(challenge(chooser, mean_delay, &taken));
    }
    return try_slabs(chooser);
}

tdw_status tdw_boundary_choose_order(tdw_topology *topology, const uint32_t *level)
{
    struct chooser chooser = {.topology = topology};
    tdw_status status = choose(&chooser, level);
    tdw_free(chooser.deadline);
    tdw_free(chooser.keys);
    tdw_free(chooser.in_rows.nodes);
    tdw_free(chooser.sorted);
    tdw_free(chooser.done);
    tdw_free(chooser.rival.nodes);
    tdw_free(chooser.seam.chain.nodes);
    return status;
}
