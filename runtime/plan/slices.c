/* Clusters that are slices of each group's order. They give no parallelism within a group. */
#include "plan/passes.h"

#include "base/memory.h"

static void free_load(void *load)
{
    tdw_free(load);
}

static tdw_status slice_groups(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_groups *groups = &work->groups;
    tdw_clusters *clusters = &work->clusters;
    double *open_load;
    TDW_START_STATE(open_load, work, from, free_load);
    double load = *open_load;
    int32_t group = tdw_group_at(groups, from), count = clusters->count;
    for (int32_t k = from; k < to; k++) {
        int32_t node = groups->order[k];
        group += k == groups->first[group + 1];
        load += tdw_weight_of(work, node);
        if (k == groups->first[group] || load > work->largest) {
            if (count == clusters->capacity) {
                clusters->abandoned = true;
                break;
            }
            clusters->round[count] = count;
            count++;
            load = tdw_weight_of(work, node);
        }
        clusters->of_node[node] = count - 1;
    }
    clusters->count = count;
    *open_load = load;
    return TDW_OK;
}

tdw_pass *const tdw_slicing_passes[] = {slice_groups, NULL};
