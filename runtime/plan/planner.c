/* Trying a few ways to cluster, a slice at a time, and keeping the least predicted time. */
#include "plan/passes.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* A shorter cluster drowns in its own cost. A longer one gains nothing, and leaves less to steal.
 */
enum { SHORTEST_NS = 300, LONGEST_NS = 100000, CLUSTERS_PER_WORKER = 4 };

/* A notice through MPI costs more, and may wait until its target next polls. Its cost is
 * between that of a fast network, 1 us, and of TCP, 10 us. */
enum { SHARED_NOTICE_NS = 300, MPI_NOTICE_NS = 3000 };
enum { SHARED_POLLING_NS = 500000, MPI_POLLING_NS = 100000 };

enum { SLICE_ITEMS = 1 << 15 };

/* A plan that takes this much longer than a perfect one ends the search, or a hasty one. One that
 * is not this much faster than the serial loop, or than the last, is not worth a trial. */
static const double GOOD_ENOUGH = 1.1, FAIR = 1.35, CLEARLY_FASTER = 1.1;

/* In the order that they are tried. */
enum method { NO_METHOD, SIDE_BY_SIDE, BRICKS, GROWN, LEVELS, GROWN_FINER, SLICES, INTERLEAVED };

struct tdw_planner {
    tdw_planning work;
    tdw_pass *const *part, *const *pass; /* NULL once it has finished */
    int32_t from, slice;

    enum method method;
    float smallest, largest, unbroken, grown; /* loads, the last of the latest grown clusters */
    double least_grown_ns;
    int32_t failed_halvings;
    double best_ns; /* to beat */
    bool found;
};

tdw_problem tdw_problem_for(const tdw_topology *topology, int32_t workers, int32_t rank,
                            int32_t ranks, int32_t graphs, bool all_shared)
{
    return (tdw_problem){.topology = topology,
                         .workers = workers,
                         .rank = rank,
                         .ranks = ranks,
                         .graphs = graphs,
                         .pipeline = (double)(TDW_MIN(topology->stages, ranks) - 1) / graphs,
                         .notice_ns = all_shared ? SHARED_NOTICE_NS : MPI_NOTICE_NS,
                         .polling_ns = all_shared ? SHARED_POLLING_NS : MPI_POLLING_NS};
}

static float load_in(const tdw_problem *problem, double ns)
{
    return (float)fmin(ns / problem->node_ns, problem->topology->dag.nodes);
}

/* The workers that one run has to keep busy. About half of the graphs have work at any time. */
static int32_t share_of(const tdw_problem *problem)
{
    int32_t share = (2 * problem->workers - 1) / problem->graphs + 1;
    return TDW_MIN(TDW_MAX(share, 2), problem->workers);
}

static double serial_ns(const tdw_problem *problem)
{
    return problem->topology->dag.nodes * problem->node_ns;
}

static void end_part(tdw_planning *work)
{
    if (work->state)
        work->free_state(work->state);
    work->state = NULL;
}

static void start_part(tdw_planner *planner, tdw_pass *const *part)
{
    end_part(&planner->work);
    planner->part = planner->pass = part;
}

static tdw_status create(const tdw_problem *problem, tdw_planner **planner)
{
    const tdw_dag *dag = &problem->topology->dag;
    TDW_ASSERT(dag->nodes > 0);
    TRY(TDW_NEW(*planner, 1));
    (*planner)->work = (tdw_planning){.problem = *problem, .dag = *dag};
    (*planner)->slice = TDW_MAX(SLICE_ITEMS / (2 + tdw_dag_entries(dag) / dag->nodes), 1);
    return TDW_OK;
}

tdw_status tdw_planner_for_clusters(const tdw_problem *problem, tdw_planner **planner)
{
    bool connected = tdw_topology_is_connected(problem->topology);
    float nodes = (float)problem->topology->dag.nodes;
    TRY(create(problem, planner));
    tdw_planner *made = *planner;
    made->unbroken = connected ? load_in(problem, problem->polling_ns) : nodes;
    made->smallest = load_in(problem, SHORTEST_NS);
    made->largest = fminf(fminf(load_in(problem, LONGEST_NS), made->unbroken),
                          ceilf(nodes / (float)(CLUSTERS_PER_WORKER * share_of(problem))));
    if (!problem->weights)
        made->smallest = fmaxf(made->smallest, 1);
    made->largest = fmaxf(made->largest, made->smallest);
    made->least_grown_ns = INFINITY;
    made->best_ns = connected ? INFINITY : serial_ns(problem);
    start_part(made, tdw_locating_passes);
    return TDW_OK;
}

tdw_status tdw_planner_for_interleaving(const tdw_topology *topology, tdw_plan *plan,
                                        tdw_planner **planner)
{
    TRY(create(&(tdw_problem){.topology = topology}, planner));
    (*planner)->work.original = plan;
    (*planner)->method = INTERLEAVED;
    start_part(*planner, tdw_interleaving_passes);
    return TDW_OK;
}

/* Clusters that divide the reach evenly line up, so that a worker keeps to its own part of the
 * band.
 */
static float first_grown_load(const tdw_planner *planner)
{
    const tdw_planning *work = &planner->work;
    int32_t workers = share_of(&work->problem);
    /* Independent groups share the workers, so each needs only enough parts for its own. */
    if (work->groups.independent && workers > 2)
        workers = TDW_MAX((workers - 1) / work->groups.count + 1, 2);
    float load = ceilf((float)tdw_typical_reach(&work->dag, INT32_MAX) / (float)workers);
    while (load > planner->largest && load > 1)
        load = ceilf(load / 2);
    return load >= planner->smallest && load <= planner->largest ? load : planner->largest;
}

static bool is_within(const tdw_planner *planner, double factor)
{
    const tdw_problem *problem = &planner->work.problem;
    return planner->found && planner->best_ns * share_of(problem) < factor * serial_ns(problem);
}

/* Set the loads for a method, and return its passes, or NULL if it is not worth trying. */
static tdw_pass *const *prepare_method(tdw_planner *planner)
{
    tdw_planning *work = &planner->work;
    bool searches =
        work->problem.workers > 1 && !work->axes.are_boxes && !is_within(planner, GOOD_ENOUGH);
    work->smallest = planner->smallest;
    work->largest = planner->largest;
    switch (planner->method) {
    case SIDE_BY_SIDE: /* whole groups need no hand-offs, and pieces of them can still be stolen */
        return searches && work->groups.count >= work->problem.workers ? tdw_slicing_passes : NULL;
    case BRICKS:
        return work->axes.are_boxes || (searches && work->axes.point) ? tdw_brick_passes : NULL;
    case GROWN:
        work->largest = planner->grown = first_grown_load(planner);
        return searches ? tdw_growing_passes : NULL;
    case LEVELS:
        return searches ? tdw_levelling_passes : NULL;
    case GROWN_FINER:
        work->largest = planner->grown = planner->grown >= 2 ? floorf(planner->grown / 2) : 0;
        return searches && planner->grown >= planner->smallest && planner->failed_halvings < 2
                   ? tdw_growing_passes
                   : NULL;
    default:
        work->largest = planner->unbroken;
        return !planner->found && isinf(planner->best_ns) ? tdw_slicing_passes : NULL;
    }
}

static tdw_status start_next_method(tdw_planner *planner)
{
    tdw_clusters *clusters = &planner->work.clusters;
    int32_t nodes = planner->work.dag.nodes;
    tdw_pass *const *passes = planner->method == GROWN_FINER ? prepare_method(planner) : NULL;
    while (!passes && planner->method < SLICES) {
        planner->method++;
        passes = prepare_method(planner);
    }
    start_part(planner, passes);
    if (!passes)
        return TDW_OK;
    /* Where clusters would hold under four nodes each, the nodes themselves serve as well. */
    int32_t capacity =
        (int32_t)TDW_MIN((int64_t)planner->work.groups.count + nodes / 4 + 1024, nodes);
    clusters->capacity = planner->method == SLICES ? nodes : capacity;
    clusters->count = 0;
    clusters->abandoned = false;
    tdw_free(clusters->round);
    tdw_free(clusters->home);
    clusters->home = NULL;
    return TDW_NEW_RAW(clusters->round, clusters->capacity);
}

/* Methods number rounds on from group to group, but independent groups can all start at once. */
static void overlap_rounds(tdw_planning *work)
{
    tdw_clusters *clusters = &work->clusters;
    const tdw_groups *groups = &work->groups;
    for (int32_t group = groups->count - 1, end = clusters->count; group > 0; group--) {
        /* A group's clusters are consecutive, and its first node is in the first round. */
        int32_t offset = clusters->round[clusters->of_node[groups->order[groups->first[group]]]];
        for (; end > 0 && clusters->round[end - 1] >= offset; end--)
            clusters->round[end - 1] -= offset;
    }
}

static bool is_nearly_serial(const tdw_clusters *clusters)
{
    int32_t last_round = 0;
    for (int32_t cluster = 0; cluster < clusters->count; cluster++)
        last_round = TDW_MAX(last_round, clusters->round[cluster]);
    return clusters->count < CLEARLY_FASTER * (last_round + 1);
}

/* Halve the load until that has stopped helping a plan that already runs in parallel. */
static void note_grown(tdw_planner *planner, double ns)
{
    if (planner->method != GROWN && planner->method != GROWN_FINER)
        return;
    bool failed = ns > planner->least_grown_ns &&
                  FAIR * planner->least_grown_ns < serial_ns(&planner->work.problem);
    planner->failed_halvings = failed ? planner->failed_halvings + 1 : 0;
    planner->least_grown_ns = fmin(planner->least_grown_ns, ns);
    if (planner->work.clusters.abandoned)
        planner->grown = 0;
}

/* Clusters that are meant to run in parallel, and plainly will not, are not assembled. */
static tdw_status after_clustering(tdw_planner *planner)
{
    tdw_planning *work = &planner->work;
    bool has_rounds = !work->clusters.abandoned && !work->clusters.home;
    if (has_rounds && work->groups.independent)
        overlap_rounds(work);
    if (planner->method == BRICKS) {
        tdw_free(work->axes.point);
        work->axes.point = NULL;
    }
    if (work->clusters.abandoned ||
        (has_rounds && planner->method != SLICES && planner->method != SIDE_BY_SIDE &&
         is_nearly_serial(&work->clusters))) {
        note_grown(planner, INFINITY);
        return start_next_method(planner);
    }
    start_part(planner, tdw_assembling_passes);
    return TDW_OK;
}

/* Runs that share the workers gain nothing from being shorter than their part of the work. */
static double score_of(const tdw_problem *problem, const tdw_plan *plan)
{
    if (share_of(problem) == problem->workers)
        return plan->predicted_ns;
    return fmax(plan->predicted_ns,
                (serial_ns(problem) + (double)plan->tasks * SHORTEST_NS) / share_of(problem));
}

static tdw_status after_assembling(tdw_planner *planner, tdw_plan **plan)
{
    tdw_planning *work = &planner->work;
    TDW_ASSERT(tdw_plan_is_valid(work->plan, work->problem.topology));
    double ns = score_of(&work->problem, work->plan);
    note_grown(planner, ns);
    if (CLEARLY_FASTER * ns < planner->best_ns) {
        planner->best_ns = ns;
        planner->found = true;
        *plan = work->plan;
        work->plan = NULL;
    }
    tdw_plan_release(&work->plan);
    return start_next_method(planner);
}

/* Boxes need no groups, as their bricks keep to one stage and make a pipeline. */
static tdw_status after_locating(tdw_planner *planner)
{
    tdw_planning *work = &planner->work;
    work->clusters.abandoned = false;
    work->groups =
        (tdw_groups){.count = 1, .independent = true, .order = work->problem.topology->order};
    TRY(TDW_NEW(work->groups.first, TDW_MOST_BLOCKS + 1));
    work->groups.first[1] = work->dag.nodes;
    if (work->axes.are_boxes)
        return start_next_method(planner);
    start_part(planner, tdw_blocking_passes);
    return TDW_OK;
}

static tdw_status after_part(tdw_planner *planner, tdw_plan **plan)
{
    tdw_planning *work = &planner->work;
    if (planner->method == INTERLEAVED) {
        TDW_ASSERT(!work->plan || tdw_plan_is_valid(work->plan, work->problem.topology));
        *plan = work->plan;
        work->plan = NULL;
        start_part(planner, NULL);
        return TDW_OK;
    }
    if (planner->part == tdw_locating_passes)
        return after_locating(planner);
    if (planner->part == tdw_blocking_passes && tdw_topology_is_connected(work->problem.topology)) {
        start_part(planner, tdw_grouping_passes);
        return TDW_OK;
    }
    if (planner->method == NO_METHOD)
        return start_next_method(planner);
    return planner->part == tdw_assembling_passes ? after_assembling(planner, plan)
                                                  : after_clustering(planner);
}

tdw_status tdw_planner_step(tdw_planner *planner, tdw_plan **plan, bool *finished)
{
    tdw_planning *work = &planner->work;
    int32_t nodes = work->dag.nodes, from = planner->from;
    int32_t to = nodes - from > planner->slice ? from + planner->slice : nodes;
    *plan = NULL;
    *finished = true;
    if (!work->clusters.of_node && planner->method != INTERLEAVED)
        TRY(TDW_NEW_RAW(work->clusters.of_node, nodes));
    TRY((*planner->pass)(work, from, to));
    planner->from = to < nodes && !work->clusters.abandoned ? to : 0;
    if (planner->from == 0 && (!*++planner->pass || work->clusters.abandoned))
        TRY(after_part(planner, plan));
    *finished = !planner->pass;
    return TDW_OK;
}

void tdw_planner_destroy(tdw_planner **planner)
{
    if (!*planner)
        return;
    tdw_planning *work = &(*planner)->work;
    end_part(work);
    tdw_plan_release(&work->plan);
    if (work->groups.order != work->problem.topology->order)
        tdw_free(work->groups.order);
    tdw_free(work->groups.first);
    tdw_free(work->clusters.of_node);
    tdw_free(work->clusters.round);
    tdw_free(work->clusters.home);
    tdw_axes_free(&work->axes);
    tdw_free(*planner);
    *planner = NULL;
}

tdw_status tdw_planner_finish(tdw_planner **planner, bool hasty, tdw_plan **plan)
{
    tdw_status status = TDW_OK;
    *plan = NULL;
    for (bool finished = false; !finished && !(hasty && is_within(*planner, FAIR));) {
        tdw_plan *better;
        status = tdw_planner_step(*planner, &better, &finished);
        if (better) {
            tdw_plan_release(plan);
            *plan = better;
        }
    }
    if (*plan && (*plan)->original)
        tdw_plan_retain((*plan)->original);
    if (status != TDW_OK)
        tdw_plan_release(plan);
    tdw_planner_destroy(planner);
    return status;
}
