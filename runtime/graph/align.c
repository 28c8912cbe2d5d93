/* Numbering ghosts and exports by stage, once stages are known.
 *
 * A cluster's exports are then consecutive, so they travel under one word and land in one copy.
 * Both ends of a channel sort the same stages stably, and so keep the same order. */
#include "graph/create.h"

#include "base/memory.h"
#include "base/sort.h"

#include <string.h>

struct sorter {
    uint64_t *keys;
    int32_t *ghosts, *exports; /* old numbers, in the new order */
    void *scratch;
};

static void permute(void *array, size_t size, const int32_t *old, int32_t count, char *scratch)
{
    for (int32_t k = 0; k < count; k++)
        memcpy(scratch + (size_t)k * size, (char *)array + (size_t)old[k] * size, size);
    memcpy(array, scratch, (size_t)count * size);
}

static bool is_identity(const int32_t *numbers, int32_t count)
{
    int32_t k = 0;
    while (k < count && numbers[k] == k)
        k++;
    return k == count;
}

static void renumber_ghosts(tdw_graph *graph, struct sorter *sorter)
{
    tdw_dag *dag = &graph->dag;
    permute(graph->origin, sizeof *graph->origin, sorter->ghosts, dag->ghosts, sorter->scratch);
    permute(graph->ghost_turn, sizeof(int32_t), sorter->ghosts, dag->ghosts, sorter->scratch);
    permute(graph->stage + dag->nodes, sizeof(int32_t), sorter->ghosts, dag->ghosts,
            sorter->scratch);
    int32_t *new_ghost = sorter->scratch;
    for (int32_t k = 0; k < dag->ghosts; k++)
        new_ghost[sorter->ghosts[k]] = k;
    for (int32_t edge = 0; edge < tdw_dag_edges(dag); edge++) {
        int32_t ghost = dag->slots[edge] - dag->nodes;
        if (ghost >= 0 && ghost < dag->ghosts)
            dag->slots[edge] = dag->nodes + new_ghost[ghost];
    }
}

static tdw_status align(tdw_graph *graph, struct sorter *sorter)
{
    tdw_notices *notices = &graph->notices;
    tdw_dag *dag = &graph->dag;
    int32_t most = TDW_MAX(dag->ghosts, notices->exports);
    TRY(TDW_NEW(sorter->keys, most));
    for (int32_t ghost = 0; ghost < dag->ghosts; ghost++)
        sorter->keys[ghost] =
            (uint64_t)graph->origin[ghost].rank << 32 | (uint64_t)graph->stage[dag->nodes + ghost];
    TRY(tdw_sorted_indices(&sorter->ghosts, dag->ghosts, sorter->keys));
    for (int32_t k = 0; k < notices->exports; k++) /* lagged ones stay at the end */
        sorter->keys[k] =
            (uint64_t)notices->export_neighbour[k] << 32 |
            (notices->export_waiting[k] > 0 ? (uint64_t)graph->stage[notices->export_node[k]]
                                            : UINT32_MAX);
    TRY(tdw_sorted_indices(&sorter->exports, notices->exports, sorter->keys));
    if (is_identity(sorter->ghosts, dag->ghosts) && is_identity(sorter->exports, notices->exports))
        return TDW_OK;

    if (!(sorter->scratch = tdw_allocate((size_t)most, sizeof(tdw_origin), alignof(tdw_origin))))
        return TDW_ERROR_MEMORY;
    renumber_ghosts(graph, sorter);
    permute(notices->export_node, sizeof(int32_t), sorter->exports, notices->exports,
            sorter->scratch);
    permute(notices->export_waiting, sizeof(int32_t), sorter->exports, notices->exports,
            sorter->scratch);
    tdw_free(dag->successor_start);
    tdw_free(dag->successors);
    dag->successor_start = dag->successors = NULL;
    return tdw_dag_transpose(dag, notices->export_node, notices->exports);
}

tdw_status tdw_graph_align_notices(tdw_graph *graph)
{
    struct sorter sorter = {0};
    tdw_status status = align(graph, &sorter);
    tdw_free(sorter.keys);
    tdw_free(sorter.ghosts);
    tdw_free(sorter.exports);
    tdw_free(sorter.scratch);
    return status;
}
