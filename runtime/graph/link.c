/* Linking a rank's rows to the rest of the graph: slots for its edges, and who reads whose nodes.
 */
#include "graph/create.h"

#include "base/sort.h"
#include "graph/id_map.h"

#include <inttypes.h>

enum { UNRESOLVED = -1 };
enum { SUBSCRIBED_NODE, SUBSCRIBED_WAITING, SUBSCRIPTION_WORDS };

/* A predecessor that needs a slot of its own is *foreign*: it is on another rank, or lagged. */
struct linker {
    tdw_graph *graph;
    const tdw_graph_spec *spec;
    int32_t foreigners;
    int64_t *foreign_id; /* ghosts first, each kind as first seen */
    tdw_origin *origin;  /* likewise */
    int32_t *sorted;     /* per slot past the nodes: its foreigner */
    uint64_t *key;
    tdw_records subscriptions;
};

static bool is_lagged(const tdw_graph_spec *spec, int32_t edge)
{
    return spec->lagged && spec->lagged[edge];
}

static tdw_status index_own_ids(const tdw_graph *graph, tdw_id_map *own)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (int32_t node = 0; node < graph->dag.nodes; node++) {
        least = TDW_MIN(least, graph->ids[node]);
        greatest = TDW_MAX(greatest, graph->ids[node]);
    }
    TRY(tdw_id_map_create(own, graph->ids, graph->dag.nodes, (uint64_t)greatest - (uint64_t)least));
    for (int32_t node = 0; node < graph->dag.nodes; node++) {
        int32_t *cell = tdw_id_map_cell(own, graph->ids[node]);
        if (*cell != 0)
            return tdw_fail(TDW_ERROR_ARGUMENT, "id %" PRId64 " is owned twice: by rows %d and %d",
                            graph->ids[node], *cell - 1 + graph->base, node + graph->base);
        *cell = node + 1;
    }
    return TDW_OK;
}

/* Give slots to the edges from this rank's own nodes, and count the others. */
static tdw_status resolve_own(struct linker *linker, int32_t *unresolved)
{
    tdw_graph *graph = linker->graph;
    const int64_t *after = linker->spec->after;
    int32_t *slots = graph->dag.slots, edges = tdw_dag_edges(&graph->dag), others = 0;
    uint64_t first_id = (uint64_t)graph->first_id, nodes = (uint64_t)graph->dag.nodes;
    tdw_id_map own = {0};
    tdw_status status = graph->ids ? index_own_ids(graph, &own) : TDW_OK;
    for (int32_t edge = 0; edge < edges && status == TDW_OK; edge++) {
        uint64_t node = own.cells ? (uint64_t)tdw_id_map_find(&own, after[edge])
                                  : (uint64_t)after[edge] - first_id;
        bool foreign = node >= nodes || is_lagged(linker->spec, edge);
        slots[edge] = foreign ? UNRESOLVED : (int32_t)node;
        others += foreign;
    }
    tdw_free(own.cells);
    *unresolved = others;
    return status;
}

/* Give provisional slots to the unresolved edges that are lagged, or to those that are not. */
static tdw_status list_foreigners(struct linker *linker, int32_t unresolved, bool lagged)
{
    tdw_dag *dag = &linker->graph->dag;
    tdw_id_map seen;
    TRY(tdw_id_map_create(&seen, linker->foreign_id, unresolved, UINT64_MAX));
    for (int32_t edge = 0; edge < tdw_dag_edges(dag); edge++) {
        if (dag->slots[edge] != UNRESOLVED || is_lagged(linker->spec, edge) != lagged)
            continue;
        int32_t *cell = tdw_id_map_cell(&seen, linker->spec->after[edge]);
        if (*cell == 0) {
            linker->foreign_id[linker->foreigners] = linker->spec->after[edge];
            *cell = ++linker->foreigners;
        }
        dag->slots[edge] = -1 - *cell;
    }
    tdw_free(seen.cells);
    return TDW_OK;
}

static int32_t foreigner_of(int32_t provisional_slot)
{
    return -2 - provisional_slot;
}

static tdw_status find_foreigners(struct linker *linker)
{
    tdw_graph *graph = linker->graph;
    int32_t unresolved;
    TRY(resolve_own(linker, &unresolved));
    if (unresolved == 0)
        return TDW_OK;
    TRY(TDW_NEW(linker->foreign_id, unresolved));
    TRY(list_foreigners(linker, unresolved, false));
    graph->dag.ghosts = linker->foreigners;
    if (linker->spec->lagged)
        TRY(list_foreigners(linker, unresolved, true));
    graph->lagged_slots = linker->foreigners - graph->dag.ghosts;
    if (linker->foreigners > TDW_MAX_GRAPH_SIZE - graph->dag.nodes)
        return tdw_fail(TDW_ERROR_LIMIT, "a rank needs more than %d slots. Use more ranks",
                        TDW_MAX_GRAPH_SIZE);
    TRY(TDW_NEW(linker->origin, linker->foreigners));
    for (int32_t k = 0; k < linker->foreigners; k++)
        linker->origin[k].id = linker->foreign_id[k];
    return TDW_OK;
}

/* Number the foreigners by kind, owner and the owner's order, which is how their notices come. */
static tdw_status assign_slots(struct linker *linker)
{
    tdw_graph *graph = linker->graph;
    tdw_dag *dag = &graph->dag;
    TRY(TDW_NEW(linker->key, linker->foreigners));
    TRY(TDW_NEW(graph->origin, linker->foreigners));
    for (int32_t k = 0; k < linker->foreigners; k++)
        linker->key[k] = (uint64_t)(k >= dag->ghosts) << 63 |
                         (uint64_t)(linker->origin[k].rank + 1) << 31 |
                         (uint64_t)linker->origin[k].node;
    TRY(tdw_sorted_indices(&linker->sorted, linker->foreigners, linker->key));
    uint64_t *place = linker->key;
    for (int32_t k = 0; k < linker->foreigners; k++) {
        graph->origin[k] = linker->origin[linker->sorted[k]];
        place[linker->sorted[k]] = (uint64_t)k;
    }

    for (int32_t node = 0; node < dag->nodes && linker->foreigners > 0; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            if (dag->slots[edge] >= 0)
                continue;
            int32_t foreigner = foreigner_of(dag->slots[edge]);
            if (linker->origin[foreigner].rank < 0)
                return tdw_fail(TDW_ERROR_ARGUMENT,
                                "node %" PRId64 " runs after %" PRId64 ", which no rank owns",
                                tdw_graph_id_of(graph, node), linker->origin[foreigner].id);
            dag->slots[edge] = dag->nodes + (int32_t)place[foreigner];
        }
    return TDW_OK;
}

/* Ask each owner for its nodes, and say how many nodes wait for each here. */
static tdw_status subscribe(struct linker *linker)
{
    tdw_graph *graph = linker->graph;
    const tdw_dag *dag = &graph->dag;
    tdw_notices *notices = &graph->notices;
    TRY(assign_slots(linker));
    TRY(tdw_records_create(&linker->subscriptions, linker->foreigners, SUBSCRIPTION_WORDS));
    TRY(TDW_NEW(notices->import_slot, linker->foreigners));
    TRY(TDW_NEW(notices->import_run, linker->foreigners));
    for (int32_t k = 0; k < linker->foreigners; k++) {
        tdw_origin origin = graph->origin[k];
        linker->key[k] = (uint64_t)origin.rank;
        linker->sorted[k] = -1;
        if (origin.rank == graph->runtime->comm.rank)
            continue;
        tdw_records_add(&linker->subscriptions, origin.rank)[SUBSCRIBED_NODE] = origin.node;
        notices->import_slot[notices->imports++] = k;
    }

    int32_t *last_reader = linker->sorted;
    for (int32_t node = 0; node < dag->nodes && dag->ghosts > 0; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t ghost = dag->slots[edge] - dag->nodes;
            if (ghost >= 0 && ghost < dag->ghosts && last_reader[ghost] != node) {
                last_reader[ghost] = node;
                tdw_record_at(&linker->subscriptions, ghost)[SUBSCRIBED_WAITING]++;
            }
        }

    TRY(tdw_sort_by_key(notices->import_slot, notices->imports, linker->key));
    for (int32_t incoming = 0; incoming < notices->imports; incoming++)
        notices->import_slot[incoming] += dag->nodes;
    notices->first_lagged_slot = dag->nodes + dag->ghosts;
    return TDW_OK;
}

/* Merge the ranks that this one reads with those that read it. Once there is room, list them. */
static int32_t merge_neighbours(tdw_graph *graph, const tdw_records *readers)
{
    tdw_notices *notices = &graph->notices;
    int32_t count = 0, previous = -1;
    for (int32_t incoming = 0, outgoing = 0;
         incoming < notices->imports || outgoing < readers->count;) {
        int32_t owner = incoming < notices->imports
                            ? graph->origin[notices->import_slot[incoming] - graph->dag.nodes].rank
                            : INT32_MAX;
        int32_t reader = outgoing < readers->count ? readers->rank[outgoing] : INT32_MAX;
        int32_t rank = TDW_MIN(owner, reader);
        if (rank != previous && notices->neighbour) {
            notices->neighbour_rank[count] = rank;
            notices->neighbour[count] =
                (tdw_neighbour){.first_export = outgoing, .first_import = incoming};
        }
        count += rank != previous;
        previous = rank;
        if (reader == rank)
            notices->export_neighbour[outgoing++] = count - 1;
        else
            incoming++;
    }
    return count;
}

static tdw_status list_exports(tdw_graph *graph, const tdw_records *readers)
{
    tdw_notices *notices = &graph->notices;
    notices->exports = readers->count;
    TRY(TDW_NEW(notices->export_node, notices->exports));
    TRY(TDW_NEW(notices->export_neighbour, notices->exports));
    TRY(TDW_NEW(notices->export_waiting, notices->exports));
    TRY(TDW_NEW(notices->next_export, notices->exports));
    TRY(TDW_NEW(notices->outbox, notices->exports));
    for (int32_t outgoing = 0; outgoing < notices->exports; outgoing++) {
        const int64_t *subscription = tdw_record_at(readers, outgoing);
        notices->export_node[outgoing] = (int32_t)subscription[SUBSCRIBED_NODE];
        notices->export_waiting[outgoing] = (int32_t)subscription[SUBSCRIBED_WAITING];
    }

    int32_t count = merge_neighbours(graph, readers);
    TRY(TDW_NEW(notices->neighbour_rank, count));
    TRY(TDW_NEW(notices->neighbour, count + 1));
    notices->neighbours = merge_neighbours(graph, readers);
    notices->neighbour[count].first_export = notices->exports;
    notices->neighbour[count].first_import = notices->imports;
    return tdw_dag_transpose(&graph->dag, notices->export_node, notices->exports);
}

static tdw_status link_ranks(struct linker *linker, bool own_ids)
{
    tdw_graph *graph = linker->graph;
    tdw_comm *comm = &graph->runtime->comm;
    TRY(tdw_comm_agree(comm, find_foreigners(linker)));
    TRY(tdw_graph_locate(graph, own_ids, linker->origin, linker->foreigners));
    TRY(tdw_exchange(comm, subscribe(linker), &linker->subscriptions));
    return tdw_comm_agree(comm, list_exports(graph, &linker->subscriptions));
}

tdw_status tdw_graph_link(tdw_graph *graph, const tdw_graph_spec *spec, bool own_ids)
{
    struct linker linker = {.graph = graph, .spec = spec};
    tdw_status status = link_ranks(&linker, own_ids);
    tdw_free(linker.foreign_id);
    tdw_free(linker.origin);
    tdw_free(linker.sorted);
    tdw_free(linker.key);
    tdw_records_free(&linker.subscriptions);
    return status;
}
