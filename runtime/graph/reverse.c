/* The graph with every edge reversed: its rows are made here, and built like any others. */
#include "graph/create.h"

#include "base/memory.h"

#include <stdlib.h>

enum { EDGE_NODE, EDGE_READER, EDGE_LAGGED, EDGE_WORDS };

struct entry {
    int64_t id;
    bool lagged;
};

struct rows {
    tdw_records foreign; /* edges from this rank's nodes that end at a ghost or lagged slot */
    int64_t *start, *after;
    struct entry *entries;
    uint8_t *lagged;
};

static tdw_status list_foreign_edges(const tdw_graph *graph, tdw_records *mail)
{
    const tdw_dag *dag = &graph->dag;
    int32_t count = 0;
    for (int32_t edge = 0; edge < tdw_dag_edges(dag); edge++)
        count += dag->slots[edge] >= dag->nodes;
    TRY(tdw_records_create(mail, count, EDGE_WORDS));
    for (int32_t node = 0; node < dag->nodes && count > 0; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t foreigner = dag->slots[edge] - dag->nodes;
            if (foreigner < 0)
                continue;
            int64_t *record = tdw_records_add(mail, graph->origin[foreigner].rank);
            record[EDGE_NODE] = graph->origin[foreigner].node;
            record[EDGE_READER] = tdw_graph_id_of(graph, node);
            record[EDGE_LAGGED] = foreigner >= dag->ghosts;
        }
    return TDW_OK;
}

static tdw_status gather_entries(const tdw_graph *graph, struct rows *rows)
{
    const tdw_dag *dag = &graph->dag;
    TRY(TDW_NEW(rows->start, dag->nodes + 2));
    int64_t *next = rows->start + 1;
    for (int32_t k = 0; k < rows->foreign.count; k++)
        next[tdw_record_at(&rows->foreign, k)[EDGE_NODE] + 1]++;
    for (int32_t node = 0; node < dag->nodes; node++) {
        TDW_FOR_EACH_EDGE(edge, dag->successor_start, node)
            next[node + 1] += dag->successors[edge] >= 0;
        next[node + 1] += next[node];
    }
    if (next[dag->nodes] > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT, "reversed, a rank has more than %d edges. Use more ranks",
                        TDW_MAX_GRAPH_SIZE);

    TRY(TDW_NEW(rows->after, next[dag->nodes]));
    TRY(TDW_NEW(rows->lagged, next[dag->nodes]));
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->successor_start, node)
            if (dag->successors[edge] >= 0)
                rows->after[next[node]++] = tdw_graph_id_of(graph, dag->successors[edge]);
    for (int32_t k = 0; k < rows->foreign.count; k++) {
        const int64_t *record = tdw_record_at(&rows->foreign, k);
        rows->lagged[next[record[EDGE_NODE]]] = (uint8_t)record[EDGE_LAGGED];
        rows->after[next[record[EDGE_NODE]]++] = record[EDGE_READER];
    }
    return TDW_OK;
}

static int by_id(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : a->lagged - b->lagged;
}

/* Sort each row and drop its repeats, so that it is the same however the graph is partitioned. */
static tdw_status tidy_rows(struct rows *rows, int32_t nodes, int32_t base)
{
    int64_t longest = 0, kept = 0, from = 0;
    for (int32_t node = 0; node < nodes; node++)
        longest = TDW_MAX(longest, rows->start[node + 1] - rows->start[node]);
    TRY(TDW_NEW(rows->entries, longest));
    struct entry *row = rows->entries;
    rows->start[0] = base;
    for (int32_t node = 0; node < nodes; node++) {
        size_t length = 0;
        bool sorted = true;
        for (; from < rows->start[node + 1]; from++, length++) {
            row[length] = (struct entry){rows->after[from], rows->lagged[from]};
            sorted &= length == 0 || by_id(&row[length - 1], &row[length]) <= 0;
        }
        if (!sorted)
            qsort(row, length, sizeof *row, by_id);
        for (size_t k = 0; k < length; k++)
            if (k == 0 || by_id(&row[k - 1], &row[k]) != 0) {
                rows->after[kept] = row[k].id;
                rows->lagged[kept++] = row[k].lagged;
            }
        rows->start[node + 1] = kept + base;
    }
    return TDW_OK;
}

tdw_status tdw_graph_build_reversed(const tdw_graph *graph, tdw_priority rule, tdw_graph **reversed)
{
    tdw_runtime *runtime = graph->runtime;
    struct rows rows = {0};
    tdw_status status =
        tdw_exchange(&runtime->comm, list_foreign_edges(graph, &rows.foreign), &rows.foreign);
    if (status == TDW_OK) {
        status = gather_entries(graph, &rows);
        if (status == TDW_OK)
            status = tidy_rows(&rows, graph->dag.nodes, graph->base);
        tdw_graph_spec spec = {.nodes = graph->dag.nodes,
                               .row_start = rows.start,
                               .after = rows.after,
                               .ids = graph->ids,
                               .lagged = graph->global_lagged_edges > 0 ? rows.lagged : NULL,
                               .priority = rule,
                               .clustering = graph->clustering,
                               .base = graph->base};
        status = tdw_graph_build(runtime, status, &spec, reversed);
    }
    tdw_records_free(&rows.foreign);
    tdw_free(rows.start);
    tdw_free(rows.after);
    tdw_free(rows.entries);
    tdw_free(rows.lagged);
    return status;
}

tdw_status tdw_graph_reverse(const tdw_graph *graph, tdw_graph **reversed)
{
    if (reversed)
        *reversed = NULL;
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_status status =
        reversed ? TDW_OK : tdw_fail(TDW_ERROR_ARGUMENT, "%s: the handle is NULL", __func__);
    TRY(tdw_comm_agree_on(&graph->runtime->comm, status, TDW_CALL_GRAPH_REVERSE, graph->serial,
                          "the graph"));
    TRY(tdw_graph_build_reversed(graph, graph->rule, reversed));
    graph->runtime->graphs_alive++;
    return TDW_OK;
}
