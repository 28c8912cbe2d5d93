/* Each small component goes to one rank, which sees its edges sorted by id. So the result is the
 * same however the graph is partitioned. */
#include "topology/restore.h"

#include "base/memory.h"
#include "topology/components.h"

#include <stdlib.h>

/* Each lagged edge costs one search of its component. */
enum { MOST_EDGES = 8192, MOST_LAGGED = 256 };
enum { TOTAL_EDGES, TOTAL_LAGGED };

struct edge {
    int64_t colour, node, after; /* the ends by id, and later by number */
    int64_t entry, rank;
    float weight;
    int32_t lagged;
};

struct restorer {
    const tdw_network *network;
    const float *weights;
    uint8_t *lagged;
    tdw_summaries sizes;
    tdw_records edges, restored;
    int32_t *sorted;

    /* One component. */
    struct edge *edge, **candidate;
    int64_t *id;
    int32_t *row_start, *seen, *stack;
};

static tdw_summary count_edges(const void *context, int32_t node)
{
    const struct restorer *restorer = context;
    const tdw_dag *dag = &restorer->network->topology->dag;
    tdw_summary summary = {0};
    TDW_FOR_EACH_EDGE(entry, dag->row_start, node)
        if (tdw_network_joins(restorer->network, node, dag->slots[entry])) {
            summary.total[TOTAL_EDGES]++;
            summary.total[TOTAL_LAGGED] += restorer->lagged[entry];
        }
    return summary;
}

static bool is_gathered(const struct restorer *restorer, int32_t node)
{
    if (restorer->network->colour[node] == 0)
        return false;
    const int64_t *total = tdw_summary_of(&restorer->sizes, node)->total;
    return total[TOTAL_EDGES] <= MOST_EDGES && total[TOTAL_LAGGED] > 1 &&
           total[TOTAL_LAGGED] <= MOST_LAGGED;
}

static tdw_status list_edges(struct restorer *restorer)
{
    const tdw_network *network = restorer->network;
    const tdw_topology *topology = network->topology;
    const tdw_dag *dag = &topology->dag;
    int64_t count = 0;
    for (int32_t node = 0; node < dag->nodes; node++)
        count += is_gathered(restorer, node) ? count_edges(restorer, node).total[TOTAL_EDGES] : 0;
    TRY(tdw_records_create(&restorer->edges, count, sizeof(struct edge) / sizeof(int64_t)));
    for (int32_t node = 0; node < dag->nodes && count > 0; node++)
        TDW_FOR_EACH_EDGE(entry, dag->row_start, node)
            if (is_gathered(restorer, node) && tdw_network_joins(network, node, dag->slots[entry]))
                *(struct edge *)tdw_records_add(
                    &restorer->edges, tdw_component_keeper(network->comm, network->colour[node])) =
                    (struct edge){(int64_t)network->colour[node],
                                  tdw_topology_id(topology, node),
                                  tdw_topology_id(topology, dag->slots[entry]),
                                  entry,
                                  network->comm->rank,
                                  restorer->weights ? restorer->weights[entry] : 1,
                                  restorer->lagged[entry]};
    return TDW_OK;
}

static int by_id(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int by_place_in_rows(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->node != b->node ? by_id(&a->node, &b->node) : by_id(&a->entry, &b->entry);
}

static int strongest_first(const void *left, const void *right)
{
    const struct edge *a = *(struct edge *const *)left, *b = *(struct edge *const *)right;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight)
                                  : (a > b) - (a < b);
}

/* Every node of a component has an edge into it, so the sorted edges are its rows. */
static void number_nodes(struct restorer *restorer, int32_t count)
{
    struct edge *edge = restorer->edge;
    size_t nodes = 0;
    qsort(edge, (size_t)count, sizeof *edge, by_place_in_rows);
    for (int32_t k = 0; k < count; k++) {
        if (k == 0 || edge[k].node != restorer->id[nodes - 1]) {
            restorer->seen[nodes] = -1;
            restorer->id[nodes++] = edge[k].node;
        }
        restorer->row_start[nodes] = k + 1;
        edge[k].node = (int64_t)nodes - 1;
    }
    for (int32_t k = 0; k < count; k++)
        edge[k].after = (const int64_t *)bsearch(&edge[k].after, restorer->id, nodes,
                                                 sizeof *restorer->id, by_id) -
                        restorer->id;
}

/* Whether the edge's predecessor runs after its node already. */
static bool closes_cycle(struct restorer *restorer, const struct edge *lagged, int32_t search)
{
    int32_t count = 0;
    restorer->seen[restorer->stack[count++] = (int32_t)lagged->after] = search;
    while (count > 0) {
        int32_t node = restorer->stack[--count];
        if (node == lagged->node)
            return true;
        TDW_FOR_EACH_EDGE(k, restorer->row_start, node) {
            const struct edge *edge = &restorer->edge[k];
            if (!edge->lagged && restorer->seen[edge->after] != search)
                restorer->seen[restorer->stack[count++] = (int32_t)edge->after] = search;
        }
    }
    return false;
}

static void restore_component(struct restorer *restorer, int32_t count)
{
    int32_t candidates = 0;
    number_nodes(restorer, count);
    for (int32_t k = 0; k < count; k++)
        if (restorer->edge[k].lagged)
            restorer->candidate[candidates++] = &restorer->edge[k];
    qsort(restorer->candidate, (size_t)candidates, sizeof(struct edge *), strongest_first);
    for (int32_t k = 0; k < candidates; k++) {
        struct edge *edge = restorer->candidate[k];
        edge->lagged = closes_cycle(restorer, edge, k);
        if (!edge->lagged)
            *tdw_records_add(&restorer->restored, (int32_t)edge->rank) = edge->entry;
    }
}

static tdw_status restore_components(struct restorer *restorer)
{
    const struct edge *edges = (const struct edge *)restorer->edges.words;
    int32_t all = restorer->edges.count, most = TDW_MIN(all, MOST_EDGES);
    TRY(tdw_records_create(&restorer->restored, all, 1));
    TRY(tdw_records_sort(&restorer->edges, 0, &restorer->sorted));
    TRY(TDW_NEW_RAW(restorer->edge, most));
    TRY(TDW_NEW_RAW(restorer->id, most));
    TRY(TDW_NEW(restorer->row_start, most + 1));
    TRY(TDW_NEW_RAW(restorer->seen, most));
    TRY(TDW_NEW_RAW(restorer->stack, most));
    struct edge *candidate[MOST_LAGGED];
    restorer->candidate = candidate;
    for (int32_t k = 0, count = 0; k < all; k++) {
        restorer->edge[count++] = edges[restorer->sorted[k]];
        if (k + 1 == all || edges[restorer->sorted[k + 1]].colour != restorer->edge->colour) {
            restore_component(restorer, count);
            count = 0;
        }
    }
    restorer->candidate = NULL;
    return TDW_OK;
}

static tdw_status restore(struct restorer *restorer)
{
    tdw_comm *comm = restorer->network->comm;
    TRY(tdw_components_summarise(restorer->network, count_edges, restorer, &restorer->sizes));
    TRY(tdw_exchange(comm, list_edges(restorer), &restorer->edges));
    TRY(tdw_exchange(comm, restore_components(restorer), &restorer->restored));
    for (int32_t k = 0; k < restorer->restored.count; k++)
        restorer->lagged[*tdw_record_at(&restorer->restored, k)] = 0;
    return TDW_OK;
}

tdw_status tdw_restore_needless_edges(const tdw_network *network, const float *weights,
                                      uint8_t *lagged)
{
    struct restorer restorer = {.network = network, .weights = weights};
    restorer.lagged = lagged;
    tdw_status status = restore(&restorer);
    tdw_summaries_free(&restorer.sizes);
    tdw_records_free(&restorer.edges);
    tdw_records_free(&restorer.restored);
    tdw_free(restorer.sorted);
    tdw_free(restorer.edge);
    tdw_free(restorer.id);
    tdw_free(restorer.row_start);
    tdw_free(restorer.seen);
    tdw_free(restorer.stack);
    return status;
}
