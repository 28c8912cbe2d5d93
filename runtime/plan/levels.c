/* Clusters that are even cuts of a level. They suit wide, shallow graphs without locality. */
#include "plan/plan.h"

#include "base/memory.h"

struct level {
    int32_t nodes, placed;
    int32_t first_cluster, clusters;
};

/* Number levels group after group, keep each node's in `level_of`, and return how many there are.
 */
static int32_t find_levels(const tdw_dag *dag, const tdw_groups *groups, int32_t *level_of)
{
    int32_t levels = 0;
    for (int32_t group = 0; group < groups->count; group++) {
        int32_t lowest = levels;
        TDW_FOR_EACH_EDGE(k, groups->first, group) {
            int32_t node = groups->order[k], level = lowest;
            TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
                if (dag->slots[edge] < dag->nodes)
                    level = TDW_MAX(level, level_of[dag->slots[edge]] + 1);
            level_of[node] = level;
            levels = TDW_MAX(levels, level + 1);
        }
    }
    return levels;
}

static int32_t pieces(int32_t nodes, int32_t smallest, int32_t largest, int32_t workers)
{
    int64_t per_worker = (nodes - 1) / ((int64_t)largest * workers) + 1;
    return (int32_t)TDW_MAX(TDW_MIN(per_worker * workers, nodes / smallest), 1);
}

/* Consecutive levels of a group that are too narrow to cut share a cluster. */
static bool cut_levels(const tdw_problem *problem, const tdw_groups *groups, struct level *levels,
                       int32_t count, int32_t smallest, int32_t largest, tdw_clusters *clusters)
{
    int32_t round = 0, narrow = 0, before = 0, group = 0;
    for (struct level *level = levels; level < levels + count; before += level++->nodes) {
        if (before == groups->first[group]) {
            group++;
            narrow = 0;
        }
        level->clusters = pieces(level->nodes, smallest, largest, problem->workers);
        if (level->clusters == 1 && narrow > 0 && narrow < largest) {
            level->first_cluster = clusters->count - 1;
            narrow += level->nodes;
            continue;
        }
        if (level->clusters > clusters->capacity - clusters->count)
            return false;
        narrow = level->clusters == 1 ? level->nodes : 0;
        level->first_cluster = clusters->count;
        for (int32_t k = 0; k < level->clusters; k++)
            clusters->round[clusters->count++] = round;
        round++;
    }
    return true;
}

tdw_status tdw_cluster_by_levels(const tdw_problem *problem, const tdw_groups *groups,
                                 int32_t smallest, int32_t largest, tdw_clusters *clusters)
{
    const tdw_dag *dag = problem->dag;
    int32_t *of_node = clusters->of_node, count = find_levels(dag, groups, of_node);
    clusters->count = 0;
    if (count > dag->nodes / 2)
        return TDW_OK; /* nearly a chain */
    struct level *levels;
    TRY(TDW_NEW(levels, count));
    for (int32_t node = 0; node < dag->nodes; node++)
        levels[of_node[node]].nodes++;
    if (cut_levels(problem, groups, levels, count, smallest, largest, clusters))
        for (int32_t node = 0; node < dag->nodes; node++) {
            struct level *level = &levels[of_node[node]];
            of_node[node] = level->first_cluster +
                            (int32_t)((int64_t)level->placed++ * level->clusters / level->nodes);
        }
    else
        clusters->count = 0;
    tdw_free(levels);
    return TDW_OK;
}
