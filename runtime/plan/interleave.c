/* Interleaving: reordering a task so that neighbouring nodes do not depend on each other.
 *
 * A row of a triangular solve that needs the row before it waits out that row's division. With a
 * few independent rows side by side the processor overlaps them. Only short windows are sorted by
 * level, so the data is still read as a few streams. */
#include "plan/passes.h"

#include "base/memory.h"

#include <string.h>

/* Each stream reads several arrays, and the processor prefetches from memory for only so many. */
enum { STREAMS = 6, UNCACHED_STREAMS = 3, LONGEST_WINDOW = 1 << 13 };

struct interleaver {
    int32_t *level; /* per node; those of earlier windows are at most the floor */
    int32_t floor, streams;
    int32_t *start; /* per level of a window */
    int32_t *nodes;
    int32_t done, task, moved;
};

static void free_interleaver(void *state)
{
    struct interleaver *interleaver = state;
    tdw_free(interleaver->level);
    tdw_free(interleaver->start);
    tdw_free(interleaver->nodes);
    tdw_free(interleaver);
}

/* Take nodes until they are wide enough, and return how many that is. */
static int32_t fill_window(const tdw_dag dag, struct interleaver *interleaver, const int32_t *nodes,
                           int32_t most, int32_t *depth)
{
    int32_t *restrict level = interleaver->level, floor = interleaver->floor, count = 0,
                      deepest = 1;
    for (; count < most && count < interleaver->streams * deepest; count++) {
        int32_t below = floor;
        TDW_FOR_EACH_EDGE(edge, dag.row_start, nodes[count])
            if (tdw_dag_is_node(&dag, dag.slots[edge]))
                below = TDW_MAX(below, level[dag.slots[edge]]);
        level[nodes[count]] = below + 1;
        deepest = TDW_MAX(deepest, below + 1 - floor);
    }
    *depth = deepest;
    return count;
}

static void sort_window(const tdw_planning *work, struct interleaver *interleaver, int32_t most)
{
    const int32_t *nodes = work->original->nodes + interleaver->done, *level = interleaver->level;
    int32_t *sorted = interleaver->nodes + interleaver->done, *start = interleaver->start, depth;
    int32_t window = fill_window(work->dag, interleaver, nodes, most, &depth);
    memset(start, 0, (size_t)(depth + 1) * sizeof *start);
    for (int32_t k = 0; k < window; k++)
        start[level[nodes[k]] - interleaver->floor]++;
    for (int32_t at = 1; at < depth; at++)
        start[at] += start[at - 1];
    for (int32_t k = 0; k < window; k++) {
        int32_t place = start[level[nodes[k]] - interleaver->floor - 1]++;
        sorted[place] = nodes[k];
        interleaver->moved += place != k;
    }
    interleaver->floor += depth;
    interleaver->done += window;
}

static tdw_status make_plan(tdw_planning *work, struct interleaver *interleaver)
{
    const tdw_plan *original = work->original;
    TRY(TDW_NEW(work->plan, 1));
    /* Other threads count the original's users meanwhile. */
    memcpy(&work->plan->way, &original->way, sizeof *original - offsetof(tdw_plan, way));
    work->plan->users = 1;
    work->plan->original = work->original;
    work->plan->nodes = interleaver->nodes;
    work->plan->owns_nodes = true;
    work->plan->consecutive = false;
    work->plan->stretches = NULL;
    interleaver->nodes = NULL;
    return TDW_OK;
}

/* Where more than a fifth of the nodes do not need the one before, as on a mesh, the processor
 * overlaps them as they are. */
bool tdw_has_long_chains(const tdw_dag *dag, const int32_t *order)
{
    enum { SAMPLES = 256 };
    int32_t breaks = 0;
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        int32_t k = (int32_t)(tdw_mix(sample) % (uint64_t)dag->nodes);
        breaks += k == 0 || !tdw_dag_has_edge(dag, order[k - 1], order[k]);
    }
    return breaks <= SAMPLES / 5;
}

static tdw_status interleave(tdw_planning *work, int32_t from, int32_t to)
{
    const int32_t *first = work->original->first;
    int32_t nodes = work->dag.nodes;
    struct interleaver *interleaver;
    TDW_START_STATE(interleaver, work, from, free_interleaver);
    if (from == 0) {
        bool is_cached = nodes / TDW_MAX(work->original->workers, 1) < TDW_UNCACHED_NODES;
        interleaver->streams = is_cached ? STREAMS : UNCACHED_STREAMS;
        TRY(TDW_NEW(interleaver->level, nodes));
        TRY(TDW_NEW_RAW(interleaver->start, TDW_MIN(nodes, LONGEST_WINDOW) + 1));
        TRY(TDW_NEW_RAW(interleaver->nodes, nodes));
    }
    while (interleaver->done < to) {
        interleaver->task += first && interleaver->done == first[interleaver->task + 1];
        int32_t end = first ? first[interleaver->task + 1] : nodes;
        sort_window(work, interleaver, TDW_MIN(end - interleaver->done, LONGEST_WINDOW));
    }
    return to == nodes && interleaver->moved > nodes / 4 ? make_plan(work, interleaver) : TDW_OK;
}

tdw_pass *const tdw_interleaving_passes[] = {interleave, NULL};
