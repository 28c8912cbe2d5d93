/* Ranking nodes by priority. */
#include "graph/create.h"

#include "base/memory.h"
#include "base/sort.h"

#include <string.h>

/* Keys ascend, so the highest priority needs the lowest. */
static uint64_t key_of_count(int64_t priority)
{
    return ~tdw_signed_key(priority);
}

static uint64_t key_of_number(double priority)
{
    int64_t bits;
    priority = priority == 0 ? 0 : priority; /* one zero, not two */
    memcpy(&bits, &priority, sizeof bits);
    return key_of_count(bits < 0 ? bits ^ INT64_MAX : bits);
}

static int64_t nodes_waiting(const tdw_graph *graph, int32_t node)
{
    const tdw_dag *dag = &graph->dag;
    int64_t waiting = 0;
    int32_t previous = -1;
    TDW_FOR_EACH_EDGE(edge, dag->successor_start, node) {
        int32_t successor = dag->successors[edge];
        waiting +=
            successor < 0 ? graph->notices.export_waiting[~successor] : successor != previous;
        previous = successor;
    }
    return waiting;
}

/* By the user's `priorities`, or else by computed `counts`, or else by the nodes that wait. */
static tdw_status rank(tdw_graph *graph, const double *priorities, const int64_t *counts)
{
    uint64_t *keys;
    TRY(TDW_NEW(keys, graph->dag.nodes));
    for (int32_t node = 0; node < graph->dag.nodes; node++)
        keys[node] = priorities ? key_of_number(priorities[node])
                                : key_of_count(counts ? counts[node] : nodes_waiting(graph, node));
    tdw_status status = tdw_ranking_create(&graph->ranking, keys, graph->dag.nodes);
    tdw_free(keys);
    graph->ranked = status == TDW_OK;
    if (!graph->ranked)
        tdw_ranking_free(&graph->ranking);
    return status;
}

tdw_status tdw_graph_rank_nodes(tdw_graph *graph)
{
    return graph->ranked ? TDW_OK : rank(graph, NULL, NULL);
}

/* The rules look downstream, so they are computed by running the reversed graph. */
struct heights {
    tdw_graph *reversed;
    int64_t *b_level; /* per slot: the nodes on the longest path from it */
    int64_t *seeking; /* per node */
};

/* Pautz's depth-first descendant seeking. A node that feeds another rank gets the b-level of its
 * deepest successor there, plus more than any b-level. A node further back gets one less than its
 * best successor, and one that leads to no other rank gets zero. */
static int find_heights(void *context, const tdw_batch *batch)
{
    const struct heights *heights = context;
    const tdw_graph *reversed = heights->reversed;
    const tdw_dag *dag = &reversed->dag;
    TDW_FOR_EACH_NODE(based, batch) {
        int32_t node = based - reversed->base;
        int64_t below = 0, seeking = 0;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t slot = dag->slots[edge];
            if (slot >= dag->nodes + dag->ghosts)
                continue;
            int64_t through = slot < dag->nodes ? heights->seeking[slot] - 1
                                                : heights->b_level[slot] + reversed->levels;
            below = TDW_MAX(below, heights->b_level[slot]);
            seeking = TDW_MAX(seeking, through);
        }
        heights->b_level[node] = below + 1;
        heights->seeking[node] = seeking;
    }
    return 0;
}

static tdw_status prepare_heights(struct heights *heights)
{
    TRY(TDW_NEW(heights->b_level, tdw_graph_slot_count(heights->reversed)));
    TRY(TDW_NEW(heights->seeking, heights->reversed->dag.nodes));
    return tdw_graph_carry(heights->reversed, heights->b_level, sizeof *heights->b_level);
}

static tdw_status rank_by_heights(tdw_graph *graph)
{
    struct heights heights = {0};
    TRY(tdw_graph_build_reversed(graph, TDW_PRIORITY_WAITING, &heights.reversed));
    tdw_status status = tdw_graph_execute(heights.reversed, prepare_heights(&heights),
                                          TDW_CALL_STEP, 0, find_heights, &heights);
    tdw_graph_release(heights.reversed);
    if (status == TDW_OK)
        status = tdw_comm_agree(
            &graph->runtime->comm,
            rank(graph, NULL,
                 graph->rule == TDW_PRIORITY_CRITICAL_PATH ? heights.b_level : heights.seeking));
    tdw_free(heights.b_level);
    tdw_free(heights.seeking);
    return status;
}

tdw_status tdw_graph_prioritise(tdw_graph *graph, const double *priorities)
{
    graph->prioritised = priorities || graph->rule != TDW_PRIORITY_WAITING;
    if (graph->rule != TDW_PRIORITY_WAITING)
        return rank_by_heights(graph);
    return tdw_comm_agree(&graph->runtime->comm,
                          priorities ? rank(graph, priorities, NULL) : TDW_OK);
}
