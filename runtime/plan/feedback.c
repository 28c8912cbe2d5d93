/* The greedy order of Eades, Lin and Smyth, and then a pass that gives back needless edges. */
#include "plan/feedback.h"

#include "base/memory.h"

enum { NONE = -1 };

/* Vertices are filed as sinks, as sources, or by how far their outgoing edges outnumber the rest.
 */
enum { SINKS, SOURCES, FIRST_BALANCE, WIDEST_BALANCE = 128 };

/* The second pass may look at this many times the graph's size. */
enum { EFFORT = 200 };

struct vertex {
    int32_t in, out; /* edges from and to other unplaced vertices */
    int32_t bucket, previous, next;
};

struct sorter {
    const tdw_dag *graph;
    int32_t *position, *at;
    struct vertex *vertex;
    int32_t head[FIRST_BALANCE + 2 * WIDEST_BALANCE + 1]; /* per bucket */
    int32_t highest;
    int32_t *seen, *stack; /* for searches */
    int32_t searches;
    int64_t effort;
};

static void file(struct sorter *sorter, int32_t node)
{
    struct vertex *vertex = &sorter->vertex[node];
    int32_t balance = TDW_MAX(TDW_MIN(vertex->out - vertex->in, WIDEST_BALANCE), -WIDEST_BALANCE);
    vertex->bucket = vertex->out == 0  ? SINKS
                     : vertex->in == 0 ? SOURCES
                                       : FIRST_BALANCE + WIDEST_BALANCE + balance;
    vertex->previous = NONE;
    vertex->next = sorter->head[vertex->bucket];
    if (vertex->next != NONE)
        sorter->vertex[vertex->next].previous = node;
    sorter->head[vertex->bucket] = node;
    sorter->highest = TDW_MAX(sorter->highest, vertex->bucket);
}

static void unfile(struct sorter *sorter, int32_t node)
{
    struct vertex *vertex = &sorter->vertex[node];
    if (vertex->next != NONE)
        sorter->vertex[vertex->next].previous = vertex->previous;
    if (vertex->previous != NONE)
        sorter->vertex[vertex->previous].next = vertex->next;
    else
        sorter->head[vertex->bucket] = vertex->next;
    vertex->bucket = NONE;
}

static void lose_edge(struct sorter *sorter, int32_t node, int32_t in, int32_t out)
{
    if (sorter->vertex[node].bucket == NONE)
        return;
    unfile(sorter, node);
    sorter->vertex[node].in -= in;
    sorter->vertex[node].out -= out;
    file(sorter, node);
}

static void put(struct sorter *sorter, int32_t node, int32_t position)
{
    sorter->position[node] = position;
    sorter->at[position] = node;
}

/* Sinks go to the back and sources to the front. Failing those, the best balance goes to the front.
 */
static void order_greedily(struct sorter *sorter)
{
    const tdw_dag *graph = sorter->graph;
    for (int32_t node = graph->nodes - 1; node >= 0; node--) {
        TDW_FOR_EACH_EDGE(edge, graph->row_start, node)
            sorter->vertex[node].in += graph->slots[edge] != node;
        TDW_FOR_EACH_EDGE(edge, graph->successor_start, node)
            sorter->vertex[node].out += graph->successors[edge] != node;
        file(sorter, node);
    }
    for (int32_t front = 0, back = graph->nodes; front < back;) {
        while (sorter->head[sorter->highest] == NONE)
            sorter->highest--;
        int32_t bucket = sorter->head[SINKS] != NONE     ? SINKS
                         : sorter->head[SOURCES] != NONE ? SOURCES
                                                         : sorter->highest;
        int32_t node = sorter->head[bucket];
        unfile(sorter, node);
        put(sorter, node, bucket == SINKS ? --back : front++);
        TDW_FOR_EACH_EDGE(edge, graph->row_start, node)
            lose_edge(sorter, graph->slots[edge], 0, 1);
        TDW_FOR_EACH_EDGE(edge, graph->successor_start, node)
            lose_edge(sorter, graph->successors[edge], 1, 0);
    }
}

/* Follow forward edges from `from`, as far as `goal`'s position, marking what they reach. */
static bool reaches(struct sorter *sorter, int32_t from, int32_t goal)
{
    const tdw_dag *graph = sorter->graph;
    const int32_t *position = sorter->position;
    int32_t stacked = 0, search = ++sorter->searches;
    sorter->seen[sorter->stack[stacked++] = from] = search;
    while (stacked > 0) {
        int32_t node = sorter->stack[--stacked];
        TDW_FOR_EACH_EDGE(edge, graph->successor_start, node) {
            int32_t next = graph->successors[edge];
            sorter->effort--;
            if (next == goal)
                return true;
            if (position[next] > position[node] && position[next] < position[goal] &&
                sorter->seen[next] != search)
                sorter->seen[sorter->stack[stacked++] = next] = search;
        }
    }
    return false;
}

/* Move what the last search reached to just after `goal`. No forward edge turns backward. */
static void move_behind(struct sorter *sorter, int32_t from, int32_t goal)
{
    int32_t first = sorter->position[from], last = sorter->position[goal], moved = 0;
    for (int32_t position = first; position <= last; position++) {
        int32_t node = sorter->at[position];
        if (sorter->seen[node] == sorter->searches)
            sorter->stack[moved++] = node;
        else
            put(sorter, node, position - moved);
    }
    for (int32_t k = 0; k < moved; k++)
        put(sorter, sorter->stack[k], last - moved + 1 + k);
    sorter->effort -= last - first;
}

static void give_back_edges(struct sorter *sorter)
{
    const tdw_dag *graph = sorter->graph;
    sorter->effort = EFFORT * ((int64_t)graph->nodes + tdw_dag_edges(graph));
    for (int32_t node = 0; node < graph->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, graph->row_start, node) {
            int32_t before = graph->slots[edge];
            if (sorter->effort > 0 && sorter->position[before] > sorter->position[node] &&
                !reaches(sorter, node, before))
                move_behind(sorter, node, before);
        }
}

static tdw_status sort(struct sorter *sorter)
{
    int32_t nodes = sorter->graph->nodes;
    TRY(TDW_NEW(sorter->at, nodes));
    TRY(TDW_NEW(sorter->vertex, nodes));
    TRY(TDW_NEW(sorter->seen, nodes));
    TRY(TDW_NEW(sorter->stack, nodes));
    for (size_t bucket = 0; bucket < TDW_COUNT(sorter->head); bucket++)
        sorter->head[bucket] = NONE;
    order_greedily(sorter);
    give_back_edges(sorter);
    return TDW_OK;
}

tdw_status tdw_feedback_order(const tdw_dag *graph, int32_t *position)
{
    struct sorter sorter = {.graph = graph, .position = position};
    tdw_status status = sort(&sorter);
    tdw_free(sorter.at);
    tdw_free(sorter.vertex);
    tdw_free(sorter.seen);
    tdw_free(sorter.stack);
    return status;
}
