/* Topological order by Kahn's method, led by a cursor over the indices. */
#include "plan/walk.h"

#include "base/memory.h"

/* Edges between this rank's nodes: those that lead to a higher index, and the others. */
struct slope {
    int32_t rising, falling, loops;
};

static struct slope slope_of(const tdw_dag *dag)
{
    struct slope slope = {0};
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t slot = dag->slots[edge];
            slope.rising += slot < node;
            slope.falling += slot > node && slot < dag->nodes;
            slope.loops += slot == node;
        }
    return slope;
}

tdw_status tdw_walk_start(tdw_walk *walk, const tdw_dag *dag, bool with_ghosts)
{
    struct slope slope = slope_of(dag);
    bool rising = slope.rising >= slope.falling;
    *walk = (tdw_walk){.dag = dag, .cursor = rising ? -1 : dag->nodes, .step = rising ? 1 : -1};
    TRY(TDW_NEW(walk->waiting, dag->nodes));
    TRY(TDW_NEW(walk->order, dag->nodes));
    for (int32_t node = 0; node < dag->nodes; node++)
        walk->waiting[node] =
            tdw_dag_needs(dag, node, dag->nodes + (with_ghosts ? dag->ghosts : 0));
    return TDW_OK;
}

void tdw_walk_end(tdw_walk *walk)
{
    tdw_free(walk->waiting);
    tdw_free(walk->order);
}

void tdw_walk_release(tdw_walk *walk, int32_t slot)
{
    const tdw_dag *dag = walk->dag;
    TDW_FOR_EACH_EDGE(edge, dag->successor_start, slot) {
        int32_t node = dag->successors[edge];
        /* The cursor will find a node that is still ahead of it. */
        if (node >= 0 && --walk->waiting[node] == 0 && (walk->cursor - node) * walk->step >= 0)
            walk->order[dag->nodes - ++walk->stacked] = node;
    }
}

int32_t tdw_walk_next(tdw_walk *walk)
{
    int32_t nodes = walk->dag->nodes, node;
    if (walk->stacked > 0) {
        node = walk->order[nodes - walk->stacked--];
    } else {
        do {
            node = walk->cursor + walk->step;
            if (node < 0 || node >= nodes)
                return -1;
            walk->cursor = node;
        } while (walk->waiting[node] > 0);
    }
    walk->order[walk->visited++] = node;
    tdw_walk_release(walk, node);
    return node;
}

tdw_status tdw_dag_order(const tdw_dag *dag, int32_t **order)
{
    struct slope slope = slope_of(dag);
    if (slope.loops == 0 && (slope.falling == 0 || slope.rising == 0)) {
        TRY(TDW_NEW(*order, dag->nodes));
        for (int32_t k = 0, nodes = dag->nodes; k < nodes; k++)
            (*order)[k] = slope.falling == 0 ? k : nodes - 1 - k;
        return TDW_OK;
    }

    tdw_walk walk;
    tdw_status status = tdw_walk_start(&walk, dag, false);
    while (status == TDW_OK && tdw_walk_next(&walk) >= 0)
        continue;
    *order = NULL;
    if (walk.visited == dag->nodes) {
        *order = walk.order;
        walk.order = NULL;
    }
    tdw_walk_end(&walk);
    return status;
}

int32_t tdw_dag_set_levels(const tdw_dag *dag, const int32_t *order, int32_t *level)
{
    int32_t deepest = 0;
    for (int32_t k = 0; k < dag->nodes; k++) {
        int32_t below = 0;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, order[k])
            if (dag->slots[edge] < dag->nodes)
                below = TDW_MAX(below, level[dag->slots[edge]]);
        level[order[k]] = below + 1;
        deepest = TDW_MAX(deepest, below + 1);
    }
    return deepest;
}

tdw_status tdw_dag_levels(const tdw_dag *dag, const int32_t *order, int64_t *levels)
{
    int32_t *level;
    TRY(TDW_NEW(level, dag->nodes));
    *levels = tdw_dag_set_levels(dag, order, level);
    tdw_free(level);
    return TDW_OK;
}
