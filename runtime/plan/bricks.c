/* Clusters that are bricks: even cuts along each of a graph's axes. */
#include "plan/passes.h"

#include "base/memory.h"

struct cutter {
    int32_t bricks;              /* of one box or group */
    int32_t *term[TDW_ROOT + 1]; /* per value of a coordinate: its part of the cluster's number */
};

static void free_cutter(void *state)
{
    struct cutter *cutter = state;
    for (int axis = 0; axis <= TDW_ROOT; axis++)
        tdw_free(cutter->term[axis]);
    tdw_free(cutter);
}

/* Ranks that own boxes are mostly numbered like a grid too, so the neighbours' numbers give its
 * shape. Where that disagrees with the job's stages, those are shared evenly among the axes. */
static void count_hops(const tdw_planning *work, double hops[TDW_AXES])
{
    const tdw_problem *problem = &work->problem;
    const int32_t *stride = work->axes.rank_stride;
    int32_t crossed = 0, total = 0;
    for (int axis = 0; axis < TDW_AXES; axis++) {
        int32_t next = problem->ranks;
        for (int other = 0; other < TDW_AXES; other++)
            next = stride[other] > stride[axis] ? TDW_MIN(next, stride[other]) : next;
        int32_t count = stride[axis] > 0 ? next / stride[axis] - 1 : 0;
        hops[axis] = count;
        total += count;
        crossed += stride[axis] > 0;
    }
    int32_t known = TDW_MIN(problem->topology->stages, problem->ranks) - 1;
    for (int axis = 0; axis < TDW_AXES && total != known; axis++)
        hops[axis] = stride[axis] > 0 ? (double)known / crossed : 0;
}

static tdw_box box_of(const tdw_planning *work)
{
    const tdw_axes *axes = &work->axes;
    int32_t blocks = work->groups.independent ? work->groups.count : 1;
    tdw_box box = {.copies = axes->are_boxes ? axes->roots : blocks};
    for (int axis = 0; axis < TDW_AXES; axis++)
        box.extent[axis] = axes->last[axis] + 1;
    if (axes->are_boxes)
        count_hops(work, box.hops);
    return box;
}

static tdw_status list_terms(const tdw_axes *axes, const tdw_layout *layout, struct cutter *cutter)
{
    cutter->bricks = 1;
    for (int role = 0; role < TDW_AXES; role++) {
        int32_t axis = layout->axis[role], extent = axes->last[axis] + 1;
        TRY(TDW_NEW_RAW(cutter->term[axis], extent));
        for (int32_t at = 0; at < extent; at++)
            cutter->term[axis][at] = at * layout->cuts[role] / extent * cutter->bricks;
        cutter->bricks *= layout->cuts[role];
    }
    /* Boxes go in the order that runs would: first those that the wavefront reaches earliest. */
    const int32_t *stage = axes->root_stage;
    TRY(TDW_NEW(cutter->term[TDW_ROOT], axes->roots));
    for (int32_t root = 0; root < axes->roots && axes->are_boxes; root++)
        for (int32_t other = 0; other < axes->roots; other++)
            if (stage[other] < stage[root] + (other < root))
                cutter->term[TDW_ROOT][root] += cutter->bricks;
    return TDW_OK;
}

static tdw_status start(tdw_planning *work, struct cutter *cutter)
{
    tdw_clusters *clusters = &work->clusters;
    tdw_box box = box_of(work);
    int32_t parts = work->axes.are_boxes ? box.copies : work->groups.count;
    tdw_layout layout = tdw_layout_choose(&work->problem, &box, clusters->capacity / parts);
    TRY(list_terms(&work->axes, &layout, cutter));
    clusters->count = parts * cutter->bricks;
    clusters->abandoned =
        clusters->count == 1 && !tdw_topology_is_connected(work->problem.topology);
    TRY(TDW_NEW_RAW(clusters->home, clusters->count));
    for (int32_t cluster = 0; cluster < clusters->count; cluster++) {
        int32_t line = cluster % (box.copies * cutter->bricks) / layout.cuts[TDW_ALONG_LINE];
        clusters->round[cluster] = cluster;
        clusters->home[cluster] = (int16_t)tdw_layout_home(&layout, work->problem.workers, line);
    }
    return TDW_OK;
}

static tdw_status cut_bricks(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_groups *groups = &work->groups;
    struct cutter *cutter;
    TDW_START_STATE(cutter, work, from, free_cutter);
    if (from == 0)
        TRY(start(work, cutter));
    const struct cutter own = *cutter;
    int32_t *restrict of_node = work->clusters.of_node;
    for (int32_t k = from, group = tdw_group_at(groups, from); k < to; k++) {
        group += k == groups->first[group + 1];
        int32_t node = groups->order[k];
        tdw_point point = work->axes.point[node];
        of_node[node] = group * own.bricks + own.term[0][point[0]] + own.term[1][point[1]] +
                        own.term[2][point[2]] + own.term[TDW_ROOT][point[TDW_ROOT]];
    }
    return TDW_OK;
}

tdw_pass *const tdw_brick_passes[] = {cut_bricks, NULL};
