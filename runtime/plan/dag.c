/* Successor lists from predecessor lists. */
#include "plan/dag.h"

#include "base/memory.h"

#include <inttypes.h>
#include <tideway/graph.h>

tdw_status tdw_dag_transpose(tdw_dag *dag, const int32_t *exported, int32_t exports)
{
    int32_t sources = dag->nodes + dag->ghosts, edges = tdw_dag_edges(dag);
    if ((int64_t)edges + exports > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT,
                        "%" PRId64 " edges enter or leave a rank's nodes, and the limit is %d",
                        (int64_t)edges + exports, TDW_MAX_GRAPH_SIZE);
    TRY(TDW_NEW(dag->successor_start, sources + 2));
    TRY(TDW_NEW(dag->successors, edges + exports));

    /* Counts sit two places up. Filling advances each to its row's end, which is the next start. */
    int32_t *restrict next = dag->successor_start + 1, *restrict successors = dag->successors;
    const int32_t *restrict slots = dag->slots;
    for (int32_t edge = 0; edge < edges; edge++)
        if (slots[edge] < sources)
            next[slots[edge] + 1]++;
    for (int32_t outgoing = 0; outgoing < exports; outgoing++)
        next[exported[outgoing] + 1]++;
    for (int32_t source = 0, total = 0; source < sources; source++)
        next[source + 1] = total += next[source + 1];

    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            if (slots[edge] < sources)
                successors[next[slots[edge]]++] = node;
    for (int32_t outgoing = 0; outgoing < exports; outgoing++)
        successors[next[exported[outgoing]]++] = ~outgoing;
    return TDW_OK;
}

int64_t tdw_dag_bytes(const tdw_dag *dag)
{
    return tdw_allocated(dag->row_start) + tdw_allocated(dag->slots) +
           tdw_allocated(dag->successor_start) + tdw_allocated(dag->successors);
}

void tdw_dag_free(tdw_dag *dag)
{
    tdw_free(dag->row_start);
    tdw_free(dag->slots);
    tdw_free(dag->successor_start);
    tdw_free(dag->successors);
    *dag = (tdw_dag){0};
}
