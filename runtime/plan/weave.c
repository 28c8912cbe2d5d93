/* Weaving: reordering a batch so that neighbouring nodes do not depend on each other.
 *
 * A row of a triangular solve that needs the row before it waits out that row's division. With a
 * few independent rows side by side the processor overlaps them. Only short windows are sorted by
 * level, so the data is still read as a few streams. */
#include "plan/plan.h"

#include "base/memory.h"

#include <string.h>

enum { STRANDS = 6, LONGEST_WINDOW = 1 << 13 };

struct loom {
    const tdw_dag *dag;
    int32_t *level; /* per node; those of earlier windows are at most the floor */
    int32_t floor;
    int32_t *start; /* per level of a window */
};

/* Take nodes until they are wide enough, and return how many that is. */
static int32_t fill_window(struct loom *loom, const int32_t *nodes, int32_t most, int32_t *depth)
{
    const tdw_dag *dag = loom->dag;
    int32_t count = 0;
    for (*depth = 1; count < most && count < STRANDS * *depth; count++) {
        int32_t below = loom->floor;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, nodes[count])
            if (dag->slots[edge] < dag->nodes)
                below = TDW_MAX(below, loom->level[dag->slots[edge]]);
        loom->level[nodes[count]] = below + 1;
        *depth = TDW_MAX(*depth, below + 1 - loom->floor);
    }
    return count;
}

static void weave_batch(struct loom *loom, const int32_t *nodes, int32_t count, int32_t *woven)
{
    for (int32_t window, depth; count > 0; nodes += window, woven += window, count -= window) {
        window = fill_window(loom, nodes, TDW_MIN(count, LONGEST_WINDOW), &depth);
        memset(loom->start, 0, (size_t)(depth + 1) * sizeof *loom->start);
        for (int32_t k = 0; k < window; k++)
            loom->start[loom->level[nodes[k]] - loom->floor]++;
        for (int32_t level = 1; level < depth; level++)
            loom->start[level] += loom->start[level - 1];
        for (int32_t k = 0; k < window; k++)
            woven[loom->start[loom->level[nodes[k]] - loom->floor - 1]++] = nodes[k];
        loom->floor += depth;
    }
}

static tdw_status weave_batches(struct loom *loom, const int32_t *nodes, const int32_t *first,
                                int32_t batches, int32_t **woven)
{
    TRY(TDW_NEW(loom->level, loom->dag->nodes));
    TRY(TDW_NEW(loom->start, TDW_MIN(loom->dag->nodes, LONGEST_WINDOW) + 1));
    TRY(TDW_NEW(*woven, loom->dag->nodes));
    for (int32_t k = 0; k < batches; k++)
        weave_batch(loom, nodes + first[k], first[k + 1] - first[k], *woven + first[k]);
    return TDW_OK;
}

tdw_status tdw_weave(const tdw_dag *dag, const int32_t *nodes, const int32_t *first,
                     int32_t batches, int32_t **woven)
{
    struct loom loom = {.dag = dag};
    *woven = NULL;
    tdw_status status = weave_batches(&loom, nodes, first, batches, woven);
    tdw_free(loom.level);
    tdw_free(loom.start);
    int32_t moved = 0;
    for (int32_t k = 0; k < dag->nodes && *woven; k++)
        moved += (*woven)[k] != nodes[k];
    if (moved <= dag->nodes / 4) {
        tdw_free(*woven);
        *woven = NULL;
    }
    return status;
}
