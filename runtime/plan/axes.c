/* Finding the axes of a graph that is numbered like a grid, and each node's place along them.
 *
 * An edge belongs to an axis by how far apart its nodes are numbered. A node's coordinate is the
 * most edges of that axis on any path to it. So it never falls along an edge of any graph, and
 * clusters of nodes with like coordinates are acyclic. A 7-point stencil gets its cells'
 * coordinates, from whichever corner it starts, and a wider one gets skewed ones. */
#include "plan/passes.h"

#include "base/memory.h"

#include <stdlib.h>

enum { REACH_SAMPLES = 256, MOST_ROOTS = 1024, LAST_COORDINATE = INT16_MAX - 1 };

/* Smaller boxes do better to share clusters. */
enum { SHORTEST_BOX_NS = 4000 };

/* Skewed axes span more points than there are nodes. With far more, they are no axes. */
enum { MOST_POINTS_PER_NODE = 32 };

int32_t tdw_typical_reach(const tdw_dag *dag, int32_t limit)
{
    /* The majority's, if there is one, by the vote of Boyer and Moore. */
    int32_t leader = 0, lead = 0;
    for (uint64_t sample = 0; sample < REACH_SAMPLES; sample++) {
        int32_t node = (int32_t)((tdw_mix(sample) >> 32) * (uint64_t)dag->nodes >> 32), reach = 0;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            if (tdw_dag_is_node(dag, dag->slots[edge]) && abs(node - dag->slots[edge]) <= limit)
                reach = TDW_MAX(reach, abs(node - dag->slots[edge]));
        leader = lead == 0 ? reach : leader;
        lead += reach == 0 ? 0 : reach == leader ? 1 : -1;
    }
    return lead > REACH_SAMPLES / 8 ? leader : 0;
}

void tdw_axes_free(tdw_axes *axes)
{
    tdw_free(axes->point);
    tdw_free(axes->root_stage);
    *axes = (tdw_axes){0};
}

/* One worker needs bricks only for a pipeline, and they make a good one only in boxes. */
static bool could_serve(const tdw_planning *work)
{
    return work->axes.are_boxes || work->problem.workers > 1;
}

/* Leave the axes with no points if the samples rule them out. */
static tdw_status start(tdw_planning *work)
{
    tdw_axes *axes = &work->axes;
    int32_t *stride = axes->stride;
    stride[2] = tdw_typical_reach(&work->dag, INT32_MAX);
    for (int axis = 1; axis >= 0 && stride[axis + 1] > 1; axis--)
        stride[axis] = tdw_typical_reach(&work->dag, stride[axis + 1] / 2);
    if (stride[1] == 0)
        return TDW_OK;
    axes->are_boxes = (stride[0] == 1 || stride[1] == 1) && work->dag.nodes % stride[2] == 0 &&
                      work->problem.topology->edges <= TDW_AXES * (int64_t)work->dag.nodes &&
                      !work->problem.weights;
    if (!could_serve(work))
        return TDW_OK;
    TRY(TDW_NEW_RAW(axes->root_stage, MOST_ROOTS));
    return TDW_NEW_RAW(axes->point, work->dag.nodes);
}

static inline tdw_point highest(tdw_point one, tdw_point other)
{
    tdw_point is_higher = one > other;
    return (one & is_higher) | (other & ~is_higher);
}

/* False if there are too many roots. */
static bool place_nodes(const tdw_planning *work, tdw_axes *axes, int32_t from, int32_t to)
{
    static const tdw_point step[TDW_AXES] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    const tdw_dag dag = work->dag;
    const int32_t *order = work->problem.topology->order, *stage = work->problem.topology->stage;
    int32_t short_reach = axes->stride[1] / 2, medium_reach = axes->stride[2] / 2;
    tdw_point *restrict point = axes->point, last = axes->last;
    for (int32_t k = from; k < to; k++) {
        int32_t node = order[k];
        tdw_point own = {0, 0, 0, -1};
        TDW_FOR_EACH_EDGE(edge, dag.row_start, node) {
            int32_t slot = dag.slots[edge];
            if (!tdw_dag_is_node(&dag, slot))
                continue;
            int32_t reach = abs(node - slot);
            own = highest(own, point[slot] + step[(reach > short_reach) + (reach > medium_reach)]);
        }
        if (own[TDW_ROOT] < 0) {
            if (axes->roots == MOST_ROOTS)
                return false;
            axes->root_stage[axes->roots] = stage ? stage[node] : 0;
            own = (tdw_point){0, 0, 0, (int16_t)axes->roots++};
        }
        if (stage && stage[node] != axes->root_stage[own[TDW_ROOT]])
            axes->are_boxes = false;
        point[node] = own += own > LAST_COORDINATE; /* a true comparison gives -1 */
        last = highest(last, own);
    }
    axes->last = last;
    return true;
}

/* Note the axis at whose ends a neighbour's values all enter and leave. False if there is none. */
static bool find_face(const tdw_problem *problem, const tdw_neighbour *own, tdw_axes *axes)
{
    const tdw_topology *topology = problem->topology;
    int32_t exports = own->first_export[TDW_DIRECT], imports = own->first_import[TDW_DIRECT];
    if (exports == own[1].first_export[TDW_DIRECT] && imports == own[1].first_import[TDW_DIRECT])
        return true;
    tdw_point off_face = {0};
    for (; exports < own[1].first_export[TDW_DIRECT]; exports++)
        off_face |= axes->last - axes->point[topology->exports[exports].node];
    for (; imports < own[1].first_import[TDW_DIRECT]; imports++)
        off_face |= axes->point[topology->imports[imports].reader];
    for (int axis = TDW_AXES - 1; axis >= 0; axis--)
        if (off_face[axis] == 0) {
            axes->rank_stride[axis] = abs(own->rank - problem->rank);
            return true;
        }
    return false;
}

/* Whether the nodes that have been placed, which may be `all`, still have axes that are of use. */
static bool check_axes(tdw_planning *work, bool all)
{
    const tdw_problem *problem = &work->problem;
    tdw_axes *axes = &work->axes;
    double nodes = work->dag.nodes, points = 1;
    for (int axis = 0; axis < TDW_AXES; axis++)
        points *= axes->last[axis] + 1;
    axes->are_boxes &= points * axes->roots <= nodes;
    if (all) {
        axes->are_boxes &= points * axes->roots == nodes &&
                           (axes->roots == 1 || points * problem->node_ns > SHORTEST_BOX_NS);
        for (int32_t k = 0; k < problem->topology->neighbours && axes->are_boxes; k++)
            axes->are_boxes = find_face(problem, &problem->topology->neighbour[k], axes);
    }
    return could_serve(work) && points <= MOST_POINTS_PER_NODE * nodes;
}

static tdw_status find_axes(tdw_planning *work, int32_t from, int32_t to)
{
    tdw_axes *axes = &work->axes;
    if (from == 0)
        TRY(start(work));
    work->clusters.abandoned = !axes->point || !place_nodes(work, axes, from, to) ||
                               !check_axes(work, to == work->dag.nodes);
    if (work->clusters.abandoned)
        tdw_axes_free(axes);
    return TDW_OK;
}

tdw_pass *const tdw_locating_passes[] = {find_axes, NULL};
