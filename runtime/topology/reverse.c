/* Transposing a graph's rows, across ranks. */
#include "topology/reverse.h"

#include "base/memory.h"
#include "comm/exchange.h"

#include <stdlib.h>

/* An edge that ends at an import, as its owner sees it. */
struct foreign_edge {
    int64_t reader;
    int32_t value; /* among what the reader imports of this kind from the owner. Then the node. */
    int32_t entry;
    int64_t kind;
};

struct successor {
    int64_t id;
    int32_t entry;
    bool lagged;
};

static tdw_status list_foreign_edges(const tdw_topology *topology, tdw_records *edges)
{
    const tdw_dag *dag = &topology->dag;
    int32_t count = 0;
    for (int32_t edge = 0; topology->neighbours > 0 && edge < tdw_dag_entries(dag); edge++)
        count += dag->slots[edge] >= dag->nodes;
    TRY(tdw_records_create(edges, count, sizeof(struct foreign_edge) / sizeof(int64_t)));
    for (int32_t node = 0; node < dag->nodes && count > 0; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t import = dag->slots[edge] - dag->nodes;
            if (import < 0)
                continue;
            tdw_edge_kind kind = import < dag->ghosts ? TDW_DIRECT : TDW_LAGGED;
            const tdw_neighbour *owner = &topology->neighbour[tdw_topology_find_neighbour(
                topology, topology->imports[import].owner)];
            *(struct foreign_edge *)tdw_records_add(edges, owner->rank) = (struct foreign_edge){
                tdw_topology_id(topology, node), import - owner->first_import[kind],
                edge - dag->row_start[node], kind};
        }
    return TDW_OK;
}

static tdw_status count_rows(const tdw_topology *topology, const tdw_records *records,
                             tdw_reversed_rows *rows)
{
    const tdw_dag *dag = &topology->dag;
    struct foreign_edge *foreign = (struct foreign_edge *)records->words;
    const tdw_neighbour *reader = topology->neighbour;
    if ((int64_t)topology->edges + records->count > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT, "reversed, a rank has more than %d edges. Use more ranks",
                        TDW_MAX_GRAPH_SIZE);
    TRY(TDW_NEW(rows->start, dag->nodes + 2));
    int32_t *count = rows->start + 2; /* as in tdw_dag_transpose() */
    for (int32_t k = 0; k < records->count; k++) {
        while (reader->rank != records->rank[k])
            reader++;
        foreign[k].value =
            topology->exports[reader->first_export[foreign[k].kind] + foreign[k].value].node;
        count[foreign[k].value]++;
    }
    for (int32_t edge = 0; edge < tdw_dag_entries(dag); edge++)
        if (tdw_dag_is_node(dag, dag->slots[edge]))
            count[dag->slots[edge]]++;
    for (int32_t node = 0; node < dag->nodes; node++)
        count[node] += count[node - 1];
    return TDW_OK;
}

static void put(tdw_reversed_rows *rows, int32_t at, struct successor successor)
{
    rows->after[at] = successor.id;
    rows->entries[at] = successor.entry;
    rows->lagged[at] = successor.lagged;
}

static struct successor get(const tdw_reversed_rows *rows, int32_t at)
{
    return (struct successor){rows->after[at], rows->entries[at], rows->lagged[at]};
}

static tdw_status fill_rows(const tdw_topology *topology, const tdw_records *records,
                            tdw_reversed_rows *rows)
{
    const tdw_dag *dag = &topology->dag;
    const struct foreign_edge *foreign = (const struct foreign_edge *)records->words;
    int32_t *next = rows->start + 1, base = topology->base;
    TRY(TDW_NEW_RAW(rows->after, next[dag->nodes]));
    TRY(TDW_NEW_RAW(rows->entries, next[dag->nodes]));
    TRY(TDW_NEW_RAW(rows->lagged, next[dag->nodes]));
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            if (tdw_dag_is_node(dag, dag->slots[edge]))
                put(rows, next[dag->slots[edge]]++,
                    (struct successor){tdw_topology_id(topology, node),
                                       edge - dag->row_start[node] + base, false});
    for (int32_t k = 0; k < records->count; k++)
        put(rows, next[foreign[k].value]++,
            (struct successor){foreign[k].reader, foreign[k].entry + base, foreign[k].kind != 0});
    return TDW_OK;
}

static int by_id(const void *left, const void *right)
{
    const struct successor *a = left, *b = right;
    return a->id != b->id           ? (a->id > b->id) - (a->id < b->id)
           : a->lagged != b->lagged ? a->lagged - b->lagged
                                    : a->entry - b->entry;
}

/* Sort a row into the place that starts at `kept`, without its repeats. Return where that ends. */
static int32_t tidy_row(tdw_reversed_rows *rows, int32_t from, int32_t end, int32_t kept,
                        struct successor *row)
{
    size_t length = 0;
    for (; from < end; from++)
        row[length++] = get(rows, from);
    qsort(row, length, sizeof *row, by_id);
    for (size_t k = 0; k < length; k++)
        if (k == 0 || row[k].id != row[k - 1].id || row[k].lagged != row[k - 1].lagged)
            put(rows, kept++, row[k]);
    return kept;
}

static tdw_status tidy_rows(tdw_reversed_rows *rows, int32_t nodes, int32_t base)
{
    int32_t longest = 0, kept = 0;
    struct successor *row;
    for (int32_t node = 0; node < nodes; node++)
        longest = TDW_MAX(longest, rows->start[node + 1] - rows->start[node]);
    TRY(TDW_NEW_RAW(row, longest));
    rows->start[0] = base;
    for (int32_t node = 0, from = 0; node < nodes; node++) {
        int32_t end = rows->start[node + 1];
        bool sorted = true;
        for (int32_t at = from + 1; at < end; at++)
            sorted &= rows->after[at - 1] < rows->after[at];
        if (!sorted)
            kept = tidy_row(rows, from, end, kept, row);
        else if (kept == from)
            kept = end;
        else
            for (int32_t at = from; at < end; at++)
                put(rows, kept++, get(rows, at));
        rows->start[node + 1] = kept + base;
        from = end;
    }
    tdw_free(row);
    return TDW_OK;
}

static tdw_status transpose(const tdw_topology *topology, const tdw_records *foreign,
                            tdw_reversed_rows *rows)
{
    TRY(count_rows(topology, foreign, rows));
    TRY(fill_rows(topology, foreign, rows));
    return tidy_rows(rows, topology->dag.nodes, topology->base);
}

tdw_status tdw_reversed_rows_create(tdw_comm *comm, const tdw_topology *topology,
                                    tdw_reversed_rows *rows)
{
    tdw_records foreign = {0};
    *rows = (tdw_reversed_rows){0};
    tdw_status status = tdw_exchange(comm, list_foreign_edges(topology, &foreign), &foreign);
    if (status == TDW_OK)
        status = tdw_comm_agree(comm, transpose(topology, &foreign, rows));
    tdw_records_free(&foreign);
    return status;
}

void tdw_reversed_rows_free(tdw_reversed_rows *rows)
{
    tdw_free(rows->start);
    tdw_free(rows->after);
    tdw_free(rows->lagged);
    tdw_free(rows->entries);
}
