/* Clusters that are even cuts of a level. They suit wide, shallow graphs without locality. */
#include "plan/passes.h"

#include "base/memory.h"

#include <math.h>

struct level {
    double load, placed;
    int32_t group;
    int32_t first_cluster, clusters, latest; /* the last that has a node, from the first */
};

struct leveller {
    struct level *levels;
    int64_t capacity;
    int32_t count, lowest; /* so far, and of the group in hand */
};

static void free_leveller(void *state)
{
    tdw_free(((struct leveller *)state)->levels);
    tdw_free(state);
}

/* Number levels group after group. Until there are clusters, their array holds each node's. */
static tdw_status find_levels(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_dag dag = work->dag;
    const tdw_groups *groups = &work->groups;
    int32_t *restrict level_of = work->clusters.of_node;
    struct leveller *leveller;
    TDW_START_STATE(leveller, work, from, free_leveller);
    for (int32_t k = from, group = tdw_group_at(groups, from); k < to; k++) {
        group += k == groups->first[group + 1];
        if (k == groups->first[group])
            leveller->lowest = leveller->count;
        int32_t node = groups->order[k], level = leveller->lowest;
        TDW_FOR_EACH_EDGE(edge, dag.row_start, node)
            if (tdw_dag_is_node(&dag, dag.slots[edge]))
                level = TDW_MAX(level, level_of[dag.slots[edge]] + 1);
        if (level == leveller->count) {
            if ((work->clusters.abandoned = level > work->clusters.capacity)) /* nearly a chain */
                break;
            TRY(TDW_GROW(leveller->levels, leveller->capacity, level + 1));
            leveller->levels[leveller->count++] = (struct level){.group = group};
        }
        level_of[node] = level;
        leveller->levels[level].load += tdw_weight_of(work, node);
    }
    return TDW_OK;
}

static int32_t pieces(const tdw_planning *work, double load)
{
    double workers = work->problem.workers, each = ceil(load / (work->largest * workers));
    return (int32_t)fmax(fmin(each * workers, load / work->smallest), 1);
}

/* Consecutive levels of a group that are too narrow to cut share a cluster. */
static bool cut_levels(tdw_planning *work, struct leveller *leveller)
{
    tdw_clusters *clusters = &work->clusters;
    int32_t round = 0;
    double narrow = INFINITY;
    for (struct level *level = leveller->levels; level < leveller->levels + leveller->count;
         level++) {
        level->clusters = pieces(work, level->load);
        if (level->clusters == 1 && narrow < work->largest && level->group == level[-1].group) {
            level->first_cluster = clusters->count - 1;
            narrow += level->load;
            continue;
        }
        if (level->clusters > clusters->capacity - clusters->count)
            return false;
        narrow = level->clusters == 1 ? level->load : INFINITY;
        level->first_cluster = clusters->count;
        for (int32_t k = 0; k < level->clusters; k++)
            clusters->round[clusters->count++] = round;
        round++;
    }
    return true;
}

/* A heavy node may leave the next cluster empty, which assembling drops. */
static tdw_status deal_nodes(tdw_planning *work, int32_t from, int32_t to)
{
    struct leveller *leveller = work->state;
    if (from == 0 && (work->clusters.abandoned = !cut_levels(work, leveller)))
        return TDW_OK;
    for (int32_t node = from, *of_node = work->clusters.of_node; node < to; node++) {
        struct level *level = &leveller->levels[of_node[node]];
        while (level->latest + 1 < level->clusters &&
               level->placed * level->clusters >= (level->latest + 1) * level->load)
            level->latest++;
        level->placed += tdw_weight_of(work, node);
        of_node[node] = level->first_cluster + level->latest;
    }
    return TDW_OK;
}

tdw_pass *const tdw_levelling_passes[] = {find_levels, deal_nodes, NULL};
