/* Keeping the schedules that the tuner, or the user, asks for. */
#include "graph/graph.h"

#include "base/memory.h"

#include <math.h>

enum { ASSUMED_NODE_NS = 20 };

/* A notice through MPI costs more, and may wait until its target next polls. */
enum { SHARED_NOTICE_NS = 300, MPI_NOTICE_NS = 10000 };
enum { SHARED_POLLING_NS = 500000, MPI_POLLING_NS = 100000 };

void tdw_planning_start(tdw_graph *graph)
{
    tdw_tuner *tuner = &graph->tuner;
    *tuner = (tdw_tuner){.nodes = graph->dag.nodes,
                         .edges = tdw_dag_edges(&graph->dag),
                         .workers = graph->runtime->pool->workers,
                         .has_neighbours = graph->notices.neighbours > 0,
                         .prioritised = graph->prioritised};
    graph->in_order = true;
    for (int32_t node = 0; node < graph->dag.nodes; node++)
        graph->in_order &= graph->order[node] == node;
    graph->plan_is_fixed = graph->clustering == TDW_CLUSTERING_NONE || graph->dag.nodes == 0;
    if (graph->clustering == TDW_CLUSTERING_AUTO && tuner->workers == 1 && !tuner->has_neighbours)
        tuner->holder = TDW_STYLE_SERIAL;
    else if (graph->clustering == TDW_CLUSTERING_NONE || graph->prioritised)
        tuner->holder = TDW_STYLE_SINGLES;
    else
        tuner->holder = TDW_STYLE_STEALING;
    tdw_tuner_start(tuner);
}

static tdw_status discard_on_failure(tdw_status status, tdw_schedule **schedule)
{
    if (status != TDW_OK)
        tdw_schedule_destroy(schedule);
    return status;
}

tdw_status tdw_planning_singles(tdw_graph *graph, tdw_schedule **schedule)
{
    if (!graph->singles) {
        TRY(tdw_graph_rank_nodes(graph));
        TRY(discard_on_failure(tdw_schedule_nodes(&graph->dag, &graph->ranking, 1, &graph->singles),
                               &graph->singles));
    }
    *schedule = graph->singles;
    return TDW_OK;
}

static tdw_problem problem_of(const tdw_graph *graph, double node_ns)
{
    const tdw_notices *notices = &graph->notices;
    bool through_mpi = tdw_channels_call_mpi(&notices->channels);
    return (tdw_problem){
        .dag = &graph->dag,
        .order = graph->order,
        .workers = graph->runtime->pool->workers,
        .node_ns = node_ns,
        .stage = graph->stage,
        .ghost_turn = graph->ghost_turn,
        .exported = notices->export_node,
        .exports = notices->exports,
        .departures = graph->departures,
        .pipeline = TDW_MIN(graph->stages, graph->runtime->comm.ranks) - 1,
        .notice_ns = through_mpi ? MPI_NOTICE_NS : SHARED_NOTICE_NS,
        .polling_ns = through_mpi ? MPI_POLLING_NS : SHARED_POLLING_NS,
    };
}

/* Leave the schedule NULL if the style has no plan that is predicted to take under `limit_ns`. */
static tdw_status plan_clusters(tdw_graph *graph, tdw_style style, double node_ns, double limit_ns,
                                tdw_schedule **schedule)
{
    tdw_problem problem = problem_of(graph, node_ns);
    unsigned methods = style == TDW_STYLE_GROWN    ? TDW_METHOD_GROW
                       : style == TDW_STYLE_LEVELS ? TDW_METHOD_LEVELS
                       : problem.workers == 1
                           ? TDW_METHOD_GROUPS
                           : TDW_METHOD_GROUPS | TDW_METHOD_GROW | TDW_METHOD_LEVELS;
    tdw_recorder *recorder = graph->runtime->pool->worker[0].recorder;
    int64_t start = tdw_record_start(recorder, TDW_ACTIVITY_PLAN);
    tdw_plan plan;
    tdw_status status = tdw_plan_search(&problem, methods, &plan);
    if (status == TDW_OK && plan.nodes && plan.predicted_ns < limit_ns)
        status = tdw_schedule_plan(&plan, graph->prioritised ? &graph->ranking : NULL,
                                   problem.workers, schedule);
    tdw_plan_free(&plan);
    tdw_record_end(recorder, TDW_ACTIVITY_PLAN, start, graph->dag.nodes, 0);
    return discard_on_failure(status, schedule);
}

/* Give the schedule of a style, which `*own` keeps unless it is shared or there is none. */
static tdw_status schedule_for(tdw_graph *graph, tdw_style style, tdw_schedule **own,
                               tdw_schedule **schedule)
{
    if (style == TDW_STYLE_SINGLES)
        return tdw_planning_singles(graph, schedule);
    if (style == TDW_STYLE_STEALING && !*own)
        TRY(discard_on_failure(
            tdw_schedule_nodes(&graph->dag, NULL, graph->runtime->pool->workers, own), own));
    *schedule = *own;
    return TDW_OK;
}

static const int32_t *plain_order(const tdw_graph *graph)
{
    return graph->holder && graph->holder->plan.nodes ? graph->holder->plan.nodes : graph->order;
}

static bool weave_holder(tdw_graph *graph)
{
    const tdw_plan *plan = graph->holder ? &graph->holder->plan : NULL;
    const int32_t whole[] = {0, graph->dag.nodes};
    return graph->woven || (tdw_weave(&graph->dag, plain_order(graph), plan ? plan->first : whole,
                                      plan ? plan->dag.nodes : 1, &graph->woven) == TDW_OK &&
                            graph->woven);
}

/* A challenger that cannot be made, even for lack of memory, just leaves the holder in place. */
static bool make_challenger(tdw_graph *graph, tdw_style style)
{
    const tdw_tuner *tuner = &graph->tuner;
    tdw_schedule *schedule;
    if (style == TDW_STYLE_REWOVEN)
        return weave_holder(graph);
    if (!tdw_style_is_planned(style))
        return schedule_for(graph, style, &graph->challenger, &schedule) == TDW_OK;
    double limit_ns = tuner->has_neighbours ? INFINITY : 1.15 * tuner->holder_ns;
    return plan_clusters(graph, style, tuner->node_ns, limit_ns, &graph->challenger) == TDW_OK &&
           graph->challenger;
}

tdw_status tdw_planning_choose(tdw_graph *graph, tdw_schedule **schedule, const int32_t **woven)
{
    tdw_tuner *tuner = &graph->tuner;
    tdw_style style;
    while (!graph->plan_is_fixed && (style = tdw_tuner_propose(tuner)) != TDW_STYLE_NONE &&
           !make_challenger(graph, style))
        tdw_tuner_withdraw(tuner);

    bool on_trial = tdw_tuner_on_trial(tuner);
    if (on_trial && tuner->challenger != TDW_STYLE_REWOVEN)
        return schedule_for(graph, tuner->challenger, &graph->challenger, schedule);
    *woven = graph->holder_is_woven != on_trial ? graph->woven : NULL;
    return schedule_for(graph, tuner->holder, &graph->holder, schedule);
}

static void replace_holder(tdw_graph *graph, tdw_schedule **successor)
{
    tdw_schedule_destroy(&graph->holder);
    graph->holder = *successor;
    graph->holder_is_woven = false;
    *successor = NULL;
}

/* Free what lost. Singles are not kept for a caller who may never drive the graph. */
static void drop_losers(tdw_graph *graph)
{
    tdw_schedule_destroy(&graph->challenger);
    if (!graph->holder_is_woven) {
        tdw_free(graph->woven);
        graph->woven = NULL;
    }
    if (graph->tuner.holder == TDW_STYLE_SINGLES)
        return;
    tdw_schedule_destroy(&graph->singles);
    if (!graph->prioritised) {
        tdw_ranking_free(&graph->ranking);
        graph->ranked = false;
    }
}

void tdw_planning_go_serial(tdw_graph *graph)
{
    graph->tuner.holder = TDW_STYLE_SERIAL;
    tdw_schedule_destroy(&graph->holder);
}

void tdw_planning_record(tdw_graph *graph, double run_ns, double node_ns)
{
    bool rewoven = graph->tuner.challenger == TDW_STYLE_REWOVEN;
    /* A plan that is taken without a contest inherits the weaving, or the nodes' cost would seem to
     * shift again. */
    bool inherits = graph->tuner.challenger == TDW_STYLE_PREDICTED && graph->holder_is_woven;
    tdw_verdict verdict = tdw_tuner_record(&graph->tuner, run_ns, node_ns);
    if (verdict == TDW_VERDICT_NONE)
        return;
    if (verdict == TDW_VERDICT_PROMOTE && rewoven)
        graph->holder_is_woven = !graph->holder_is_woven;
    else if (verdict == TDW_VERDICT_PROMOTE)
        replace_holder(graph, &graph->challenger);
    drop_losers(graph);
    if (inherits && tdw_tuner_may_weave(&graph->tuner))
        graph->holder_is_woven = weave_holder(graph);
}

static int32_t single_nodes(const tdw_graph *graph, double *parallelism)
{
    *parallelism = fmax((double)graph->dag.nodes / (double)TDW_MAX(graph->local_levels, 1), 1);
    return graph->dag.nodes;
}

int32_t tdw_graph_clusters(const tdw_graph *graph, const tdw_schedule *schedule,
                           double *parallelism)
{
    if (schedule && !schedule->plan.nodes)
        return single_nodes(graph, parallelism);
    *parallelism = schedule ? schedule->plan.parallelism : 1;
    return schedule ? schedule->dag->nodes : graph->dag.nodes > 0;
}

int32_t tdw_planning_clusters(const tdw_graph *graph, double *parallelism)
{
    tdw_style style = graph->tuner.holder;
    if (style == TDW_STYLE_SINGLES || style == TDW_STYLE_STEALING)
        return single_nodes(graph, parallelism);
    return tdw_graph_clusters(graph, graph->holder, parallelism);
}

tdw_status tdw_graph_plan(tdw_graph *graph, double seconds_per_node)
{
    TRY(tdw_graph_check_idle(graph, __func__));
    if (!(seconds_per_node >= 0 && seconds_per_node < INFINITY))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %g is not a time per node", __func__,
                        seconds_per_node);
    if (graph->clustering == TDW_CLUSTERING_NONE || graph->dag.nodes == 0)
        return TDW_OK;
    tdw_tuner *tuner = &graph->tuner;
    double node_ns = seconds_per_node > 0 ? fmin(fmax(seconds_per_node * 1e9, 0.1), 1e12)
                     : tuner->node_ns > 0 ? tuner->node_ns
                                          : ASSUMED_NODE_NS;
    tdw_schedule *planned = NULL;
    TRY(plan_clusters(graph, TDW_STYLE_PREDICTED, node_ns, INFINITY, &planned));
    if (planned->dag->nodes == 1 && !tuner->has_neighbours)
        tdw_schedule_destroy(&planned);
    tuner->holder = planned ? TDW_STYLE_PREDICTED : TDW_STYLE_SERIAL;
    graph->plan_is_fixed = true;
    replace_holder(graph, &planned);
    tdw_tuner_withdraw(tuner);
    drop_losers(graph);
    return TDW_OK;
}

tdw_status tdw_graph_order(const tdw_graph *graph, int32_t *nodes)
{
    TRY(tdw_graph_check_idle(graph, __func__));
    if (!nodes && graph->dag.nodes > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the array is NULL", __func__);
    const int32_t *order = graph->holder_is_woven ? graph->woven : plain_order(graph);
    for (int32_t k = 0; k < graph->dag.nodes; k++)
        nodes[k] = order[k] + graph->base;
    return TDW_OK;
}
