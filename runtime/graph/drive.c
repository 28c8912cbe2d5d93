/* Runs that the caller's own threads drive, through the ready queue. */
#include "graph/graph.h"

#include "base/clock.h"

#include <sched.h>

/* The counter of a node between its pop and its completion. */
enum { TAKEN = -1 };

/* While it has nodes to run, the creating thread polls the channels once in this many pops. */
enum { POPS_PER_POLL = 16 };

static void release(tdw_run *run, int32_t slot)
{
    const tdw_dag *dag = run->schedule->dag;
    TDW_FOR_EACH_EDGE(edge, dag->successor_start, slot) {
        if (dag->successors[edge] < 0) {
            tdw_notices_post(&run->graph->notices, &dag->successors[edge], edge_end - edge);
            break;
        }
        if (tdw_schedule_arrive(run->schedule, dag->successors[edge], 1))
            tdw_schedule_push(run->schedule, dag->successors[edge]);
    }
}

static void ghosts_arrived(void *run, int32_t first_slot, int32_t count)
{
    for (int32_t k = 0; k < count; k++)
        release(run, first_slot + k);
}

tdw_status tdw_graph_begin(tdw_graph *graph)
{
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_schedule *schedule = NULL;
    tdw_status status = tdw_planning_singles(graph, &schedule);
    tdw_pool_prepare(graph->runtime->pool);
    graph->run.driven = graph->runtime->run_begun = true;
    tdw_run_begin(graph, status, TDW_CALL_GRAPH_RUN, 0, ghosts_arrived);
    if (status == TDW_OK)
        tdw_run_schedule(&graph->run, schedule, 0);
    return TDW_OK;
}

static tdw_status check_driven(const tdw_graph *graph, const char *function)
{
    if (!graph)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the graph is NULL", function);
    if (!graph->run.driven)
        return tdw_fail(TDW_ERROR_USAGE, "%s was called without tdw_graph_begin", function);
    return TDW_OK;
}

/* The creating thread's part: move the notices, and watch for a cancellation or a stall. */
static void serve_other_ranks(tdw_run *run, tdw_worker *creator)
{
    tdw_comm *comm = &run->graph->runtime->comm;
    tdw_status status = tdw_runtime_check_mpi(run->graph->runtime, "tdw_graph_pop_ready");
    if (status != TDW_OK) {
        tdw_run_stop(run, status);
        return;
    }
    bool has_work = tdw_queue_may_hold(run->schedule->queue);
    bool polls = !has_work || --run->lane[0].countdown <= 0;
    creator->depth++; /* pack and unpack are callbacks */
    bool moved = tdw_run_talk(run, creator, polls);
    creator->depth--;
    if (has_work || moved)
        run->wait = (tdw_wait){0};
    if (!polls)
        return;

    tdw_backoff *idle = &run->wait.backoff;
    int64_t now = tdw_now();
    run->lane[0].countdown = POPS_PER_POLL;
    if (idle->since == 0)
        idle->since = now;
    idle->waited = now - idle->since;
    tdw_run_tend_vote(run, idle->waited);
    if (tdw_comm_stalled(comm, &run->wait))
        tdw_run_report_stall(run, &run->wait);
}

tdw_pop tdw_graph_pop_ready(tdw_graph *graph, int32_t *node)
{
    if (check_driven(graph, __func__) != TDW_OK || tdw_run_stopped(&graph->run))
        return TDW_POP_DONE;
    tdw_run *run = &graph->run;
    tdw_runtime *runtime = graph->runtime;
    if (!node) {
        tdw_run_stop(run, tdw_fail(TDW_ERROR_ARGUMENT, "%s: the node is NULL", __func__));
        return TDW_POP_DONE;
    }
    tdw_worker *worker = runtime->comm.ranks > 1 ? tdw_pool_current(runtime->pool) : NULL;
    bool serves = worker && worker->index == 0;
    if (serves)
        serve_other_ranks(run, worker);

    int32_t task = tdw_schedule_pop(run->schedule, 0);
    /* The creating thread may block once it is done, so no rank must need it by then. */
    if (task < 0 && tdw_run_over(run) && (!serves || tdw_notices_finished(&graph->notices)))
        return TDW_POP_DONE;
    if (task < 0) {
        /* The caller will spin, perhaps on the core that the awaited rank needs. */
        if (runtime->comm.crowded)
            sched_yield();
        return TDW_POP_NOT_YET;
    }
    /* Relaxed, here and in tdw_graph_complete(): the caller orders a node's pop and completion. */
    atomic_store_explicit(&tdw_schedule_counter(run->schedule, task)->arrived, TAKEN,
                          memory_order_relaxed);
    *node = task + graph->base;
    return TDW_POP_NODE;
}

tdw_status tdw_graph_complete(tdw_graph *graph, int32_t node)
{
    TRY(check_driven(graph, __func__));
    tdw_run *run = &graph->run;
    if (node < graph->base || node - graph->base >= graph->dag.nodes)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: this rank has no node %d", __func__, node);
    int32_t task = node - graph->base, taken = TAKEN;
    if (!run->schedule || !atomic_compare_exchange_strong_explicit(
                              &tdw_schedule_counter(run->schedule, task)->arrived, &taken, 0,
                              memory_order_relaxed, memory_order_relaxed))
        return tdw_fail(TDW_ERROR_USAGE, "%s: node %d was not popped, or is already complete",
                        __func__, node);
    release(run, task);
    tdw_run_count_sinks(run, tdw_dag_is_sink(&graph->dag, task));
    return TDW_OK;
}

tdw_status tdw_graph_cancel(tdw_graph *graph)
{
    TRY(check_driven(graph, __func__));
    tdw_run_stop(&graph->run, tdw_fail(TDW_CANCELLED, "tdw_graph_cancel cancelled the run"));
    return TDW_OK;
}

tdw_status tdw_graph_end(tdw_graph *graph)
{
    TRY(check_driven(graph, __func__));
    tdw_worker *worker;
    TRY(tdw_runtime_worker(graph->runtime, __func__, &worker));
    if (worker->index != 0 || worker->depth > 0)
        return tdw_fail(TDW_ERROR_USAGE, "%s was called from a callback", __func__);
    tdw_run *run = &graph->run;
    run->driven = graph->runtime->run_begun = false;
    TRY(tdw_runtime_check_mpi(graph->runtime, __func__));
    if (!tdw_run_over(run))
        tdw_run_stop(run, tdw_fail(TDW_ERROR_USAGE,
                                   "%s was called before every node was complete. Pop until "
                                   "TDW_POP_DONE, or call tdw_graph_cancel",
                                   __func__));
    return tdw_run_end(run);
}
