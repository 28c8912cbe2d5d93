/* Growing clusters in rounds, in one pass over the nodes.
 *
 * A node joins its predecessors' cluster if, of their latest round, they are all in that one and it
 * has room. Otherwise it joins the cluster that is being filled in the first later round with room.
 * Runs of consecutive nodes thus stay together, and a round's clusters are independent. */
#include "plan/passes.h"

#include "base/memory.h"

#include <math.h>

/* Loads are counted in whole parts of a node. */
enum { PARTS_PER_NODE = 256 };

struct round {
    int32_t filling;  /* its newest cluster */
    int32_t clusters; /* so far */
    int32_t skip;     /* if it is full: a later round to try */
};

struct grower {
    int64_t *room; /* per cluster */
    struct round *round;
    int32_t rounds, first_round; /* so far, and of the group in hand */
};

static void free_grower(void *state)
{
    struct grower *grower = state;
    tdw_free(grower->room);
    tdw_free(grower->round);
    tdw_free(grower);
}

/* The cluster for a node whose predecessors are all in rounds before `earliest`, or -1. */
static int32_t cluster_with_room(tdw_planning *work, int32_t earliest, int64_t load)
{
    struct grower *grower = work->state;
    tdw_clusters *clusters = &work->clusters;
    for (int32_t number = earliest;;) {
        struct round *round = &grower->round[number];
        if (number == grower->rounds) {
            *round = (struct round){0};
            grower->rounds++;
        }
        if (round->skip) {
            number = round->skip;
            if (number < grower->rounds && grower->round[number].skip)
                round->skip = grower->round[number].skip;
        } else if (round->clusters > 0 && grower->room[round->filling] >= load) {
            return round->filling;
        } else if (round->clusters == work->problem.workers) {
            round->skip = number + 1;
        } else if (clusters->count == clusters->capacity) {
            return -1;
        } else {
            round->clusters++;
            clusters->round[clusters->count] = number;
            grower->room[clusters->count] = llrintf(work->largest * PARTS_PER_NODE);
            return round->filling = clusters->count++;
        }
    }
}

/* Clusters compare by their rounds, and then by their numbers. */
static inline int64_t key_of(const int32_t *round_of, int32_t cluster)
{
    return (int64_t)((uint64_t)(uint32_t)round_of[cluster] << 32 | (uint32_t)cluster);
}

/* Most nodes join the cluster of the one before, so that is tried first, in registers. */
static bool grow_within_group(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_dag dag = work->dag;
    struct grower *grower = work->state;
    int32_t *restrict of_node = work->clusters.of_node;
    const int32_t *round_of = work->clusters.round, *order = work->groups.order;
    const float *weights = work->problem.weights;
    int32_t open = -1;
    int64_t room = 0, open_key = -1;
    for (int32_t k = from; k < to; k++) {
        int32_t node = order[k];
        int64_t load = weights ? (int64_t)(weights[node] * PARTS_PER_NODE) + 1 : PARTS_PER_NODE;
        /* Among the predecessors of the latest round: the last cluster, and the first. */
        int64_t last = -1, first = -1;
        TDW_FOR_EACH_EDGE(edge, dag.row_start, node)
            if (tdw_dag_is_node(&dag, dag.slots[edge])) {
                int64_t key = key_of(round_of, of_node[dag.slots[edge]]);
                last = TDW_MAX(last, key);
                first = TDW_MAX(first, key ^ INT32_MAX);
            }
        if (last == open_key && first == (open_key ^ INT32_MAX) && room >= load) {
            of_node[node] = open;
            room -= load;
            continue;
        }

        if (open >= 0)
            grower->room[open] = room;
        int32_t latest = TDW_MAX((int32_t)(last >> 32), grower->first_round - 1);
        int32_t cluster =
            last >> 32 >= grower->first_round && last == (first ^ INT32_MAX) ? (int32_t)last : -1;
        if (cluster < 0 || grower->room[cluster] < load)
            cluster = cluster_with_room(work, latest + 1, load);
        if (cluster < 0)
            return false;
        of_node[node] = open = cluster;
        open_key = key_of(round_of, open);
        room = grower->room[open] - load;
    }
    if (open >= 0)
        grower->room[open] = room;
    return true;
}

static tdw_status grow(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_groups *groups = &work->groups;
    struct grower *grower;
    TDW_START_STATE(grower, work, from, free_grower);
    if (from == 0) {
        TRY(TDW_NEW_RAW(grower->room, work->clusters.capacity));
        TRY(TDW_NEW_RAW(grower->round, work->clusters.capacity + 1));
    }
    for (int32_t group = tdw_group_at(groups, from); from < to && !work->clusters.abandoned;
         from = groups->first[++group]) {
        if (from == groups->first[group])
            grower->first_round = grower->rounds;
        work->clusters.abandoned =
            !grow_within_group(work, from, TDW_MIN(to, groups->first[group + 1]));
    }
    return TDW_OK;
}

tdw_pass *const tdw_growing_passes[] = {grow, NULL};
