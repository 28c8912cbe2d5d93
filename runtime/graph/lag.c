/* Choosing the edges to lag.
 *
 * Each strongly connected component goes to one rank, which sees it sorted by id. So the choice is
 * the same however the graph is partitioned. */
#include "graph/create.h"

#include "base/memory.h"
#include "plan/feedback.h"

#include <stdlib.h>

enum { EDGE_COLOUR, EDGE_NODE, EDGE_AFTER, EDGE_NUMBER, EDGE_RANK, EDGE_WORDS };

struct component {
    tdw_dag graph;
    int64_t *ids;
    int32_t *position;
};

static tdw_status list_cyclic_edges(const tdw_graph *graph, const uint64_t *colour,
                                    tdw_records *edges)
{
    const tdw_dag *dag = &graph->dag;
    const tdw_comm *comm = &graph->runtime->comm;
    int32_t count = 0;
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            count += tdw_same_component(dag, colour, node, dag->slots[edge]);
    TRY(tdw_records_create(edges, count, EDGE_WORDS));
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            if (!tdw_same_component(dag, colour, node, dag->slots[edge]))
                continue;
            int64_t *record =
                tdw_records_add(edges, (int32_t)(colour[node] / 2 % (uint64_t)comm->ranks));
            record[EDGE_COLOUR] = (int64_t)colour[node];
            record[EDGE_NODE] = tdw_graph_id_of(graph, node);
            record[EDGE_AFTER] = tdw_graph_id_of(graph, dag->slots[edge]);
            record[EDGE_NUMBER] = edge;
            record[EDGE_RANK] = comm->rank;
        }
    return TDW_OK;
}

static int by_id(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int by_ends(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    int word = EDGE_COLOUR;
    while (word < EDGE_AFTER && a[word] == b[word])
        word++;
    return by_id(&a[word], &b[word]);
}

/* Every node of a component has an edge into it, so the sorted edges are its rows. */
static tdw_status build_component(const tdw_records *edges, int32_t first, int32_t count,
                                  struct component *component)
{
    tdw_dag *graph = &component->graph;
    TRY(TDW_NEW(component->ids, count));
    TRY(TDW_NEW(graph->row_start, count + 1));
    TRY(TDW_NEW(graph->slots, count));
    for (int32_t edge = 0; edge < count; edge++) {
        int64_t id = tdw_record_at(edges, first + edge)[EDGE_NODE];
        if (edge == 0 || id != component->ids[graph->nodes - 1])
            component->ids[graph->nodes++] = id;
        graph->row_start[graph->nodes] = edge + 1;
    }
    for (int32_t edge = 0; edge < count; edge++) {
        const int64_t *id = bsearch(&tdw_record_at(edges, first + edge)[EDGE_AFTER], component->ids,
                                    (size_t)graph->nodes, sizeof *id, by_id);
        graph->slots[edge] = (int32_t)(id - component->ids);
    }
    TRY(tdw_dag_transpose(graph, NULL, 0));
    TRY(TDW_NEW(component->position, graph->nodes));
    return tdw_feedback_order(graph, component->position);
}

static tdw_status break_component(const tdw_records *edges, int32_t first, int32_t count,
                                  tdw_records *chosen)
{
    struct component component = {0};
    tdw_status status = build_component(edges, first, count, &component);
    const tdw_dag *graph = &component.graph;
    for (int32_t node = 0; node < graph->nodes && status == TDW_OK; node++)
        TDW_FOR_EACH_EDGE(edge, graph->row_start, node) {
            const int64_t *record = tdw_record_at(edges, first + edge);
            if (component.position[graph->slots[edge]] >= component.position[node])
                *tdw_records_add(chosen, (int32_t)record[EDGE_RANK]) = record[EDGE_NUMBER];
        }
    tdw_dag_free(&component.graph);
    tdw_free(component.ids);
    tdw_free(component.position);
    return status;
}

static tdw_status break_components(tdw_records *edges, tdw_records *chosen)
{
    qsort(edges->words, (size_t)edges->count, EDGE_WORDS * sizeof *edges->words, by_ends);
    TRY(tdw_records_create(chosen, edges->count, 1));
    for (int32_t first = 0, end = 0; first < edges->count; first = end) {
        while (end < edges->count &&
               tdw_record_at(edges, end)[EDGE_COLOUR] == tdw_record_at(edges, first)[EDGE_COLOUR])
            end++;
        TRY(break_component(edges, first, end - first, chosen));
    }
    return TDW_OK;
}

tdw_status tdw_graph_choose_lagged(tdw_graph *graph, const bool *blocked, uint8_t *lagged)
{
    tdw_comm *comm = &graph->runtime->comm;
    tdw_records edges = {0}, chosen = {0};
    uint64_t *colour;
    tdw_status status = tdw_comm_agree(comm, TDW_NEW(colour, graph->dag.nodes + graph->dag.ghosts));
    if (status == TDW_OK)
        status = tdw_graph_find_components(graph, blocked, colour);
    if (status == TDW_OK)
        status = tdw_exchange(comm, list_cyclic_edges(graph, colour, &edges), &edges);
    if (status == TDW_OK)
        status = tdw_exchange(comm, break_components(&edges, &chosen), &chosen);
    for (int32_t k = 0; k < chosen.count && status == TDW_OK; k++)
        lagged[*tdw_record_at(&chosen, k)] = 1;
    tdw_free(colour);
    tdw_records_free(&edges);
    tdw_records_free(&chosen);
    return status;
}
