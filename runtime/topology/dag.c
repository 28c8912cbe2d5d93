/* Successor lists, orders and levels, from predecessor lists. */
#include "topology/dag.h"

#include "base/memory.h"

#include <inttypes.h>
#include <tideway/graph.h>

tdw_status tdw_dag_transpose(const tdw_dag *given, const tdw_export *exports, int32_t count,
                             tdw_successors *successors)
{
    const tdw_dag dag = *given;
    int32_t sources = dag.nodes + dag.ghosts, entries = tdw_dag_entries(&dag);
    if ((int64_t)entries + count > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT,
                        "%" PRId64 " edges enter or leave a rank's nodes, and the limit is %d",
                        (int64_t)entries + count, TDW_MAX_GRAPH_SIZE);
    TRY(TDW_NEW(successors->start, sources + 2));

    /* Counts sit two places up. Filling advances each to its row's end, which is the next start. */
    int32_t *restrict next = successors->start + 1, total = 0;
    for (int32_t edge = 0; edge < entries; edge++)
        if (tdw_dag_orders(&dag, dag.slots[edge]))
            next[dag.slots[edge] + 1]++;
    for (int32_t k = 0; k < count; k++)
        next[exports[k].node + 1]++;
    for (int32_t source = 0; source < sources; source++)
        next[source + 1] = total += next[source + 1];

    TRY(TDW_NEW_RAW(successors->list, total));
    int32_t *restrict list = successors->list;
    for (int32_t node = 0; node < dag.nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag.row_start, node)
            if (tdw_dag_orders(&dag, dag.slots[edge]))
                list[next[dag.slots[edge]]++] = node;
    for (int32_t k = 0; k < count; k++)
        list[next[exports[k].node]++] = ~k;
    return TDW_OK;
}

void tdw_successors_free(tdw_successors *successors)
{
    tdw_free(successors->start);
    tdw_free(successors->list);
    *successors = (tdw_successors){0};
}

/* A depth-first search through predecessors. Its stack grows down from the end of `order`. Each
 * node's `progress` is zero, then one more than the entries of its row seen so far, then PLACED. */
enum { PLACED = -1 };

static bool place_ancestors(const tdw_dag *dag, int32_t root, int32_t *progress, int32_t *order,
                            int32_t *placed)
{
    int32_t top = dag->nodes;
    progress[order[--top] = root] = 1;
    while (top < dag->nodes) {
        int32_t node = order[top], first = dag->row_start[node], end = dag->row_start[node + 1];
        int32_t edge = first + progress[node] - 1;
        while (edge < end &&
               (!tdw_dag_is_node(dag, dag->slots[edge]) || progress[dag->slots[edge]] == PLACED))
            edge++;
        if (edge == end) {
            top++;
            progress[order[(*placed)++] = node] = PLACED;
        } else if (progress[dag->slots[edge]] != 0) {
            return false;
        } else {
            progress[node] = edge - first + 2;
            progress[order[--top] = dag->slots[edge]] = 1;
        }
    }
    return true;
}

tdw_status tdw_dag_order(const tdw_dag *dag, bool ascending, int32_t *order, bool *cyclic)
{
    int32_t *progress, placed = 0;
    TRY(TDW_NEW(progress, dag->nodes));
    *cyclic = false;
    for (int32_t k = 0; k < dag->nodes && !*cyclic; k++) {
        int32_t root = ascending ? k : dag->nodes - 1 - k;
        *cyclic = progress[root] == 0 && !place_ancestors(dag, root, progress, order, &placed);
    }
    tdw_free(progress);
    return TDW_OK;
}

tdw_status tdw_dag_levels(const tdw_dag *given, const int32_t *order, int64_t *levels)
{
    const tdw_dag dag = *given;
    int32_t *level, deepest = 0;
    TRY(TDW_NEW_RAW(level, dag.nodes));
    for (int32_t k = 0; k < dag.nodes; k++) {
        int32_t below = 0;
        TDW_FOR_EACH_EDGE(edge, dag.row_start, order[k])
            if (tdw_dag_is_node(&dag, dag.slots[edge]))
                below = TDW_MAX(below, level[dag.slots[edge]]);
        level[order[k]] = below + 1;
        deepest = TDW_MAX(deepest, below + 1);
    }
    tdw_free(level);
    *levels = deepest;
    return TDW_OK;
}
