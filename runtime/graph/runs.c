/* The calls that run graphs: alone, in sets, or driven by the caller's threads. */
#include "graph/graph.h"

/* Start a run in the engine's own set. */
static tdw_run_set *start_alone(tdw_graph *graph, const tdw_run_spec *spec, tdw_status status,
                                tdw_call call)
{
    tdw_run_set *set = graph->executable.engine->own_set;
    bool driven = !spec->body && !spec->fold && status == TDW_OK;
    if (driven)
        status = tdw_graph_check_rows(graph, "tdw_graph_begin");
    tdw_set_start(set,
                  &(tdw_start){&graph->executable, spec, &graph->carried, status, driven, !driven});
    tdw_set_begin_wait(set, call);
    return set;
}

static tdw_status check_body(bool given, const char *function)
{
    return given ? TDW_OK : tdw_fail(TDW_ERROR_ARGUMENT, "%s: the body is NULL", function);
}

tdw_status tdw_graph_run(tdw_graph *graph, tdw_graph_body *body, void *context)
{
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_run_spec spec = {.body = body, .context = context};
    return tdw_set_wait(start_alone(graph, &spec, check_body(body, __func__), TDW_CALL_GRAPH_RUN));
}

tdw_status tdw_graph_reduce(tdw_graph *graph, tdw_graph_fold *body, void *context,
                            const tdw_monoid *monoid, const void *initial, void *result)
{
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_run_spec spec = {
        .fold = body, .context = context, .monoid = monoid, .initial = initial, .result = result};
    return tdw_set_wait(
        start_alone(graph, &spec, check_body(body, __func__), TDW_CALL_GRAPH_REDUCE));
}

static tdw_status check_options(const tdw_run_set_options *options, tdw_run_set *const *set)
{
    if (!set)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_run_set_create: the handle is NULL");
    if (!options)
        return TDW_OK;
    if (options->most_open < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "most_open is %d: give 1 or more, or 0 for the default",
                        options->most_open);
    TRY(tdw_check_reserved(&(int64_t){options->reserved_word}, 1, "tdw_run_set_options"));
    return tdw_check_reserved(options->reserved, TDW_COUNT(options->reserved),
                              "tdw_run_set_options");
}

tdw_status tdw_run_set_create(tdw_runtime *runtime, const tdw_run_set_options *options,
                              tdw_run_set **set)
{
    if (set)
        *set = NULL;
    TRY(tdw_runtime_check_collective(runtime, __func__));
    tdw_engine *engine = NULL;
    tdw_run_set *made = NULL;
    int32_t most_open = options && options->most_open ? options->most_open : TDW_MAX_OPEN_RUNS;
    tdw_status status = check_options(options, set);
    if (status == TDW_OK)
        status = tdw_engine_of(runtime, &engine);
    if (status == TDW_OK)
        status = tdw_set_create(engine, TDW_MIN(most_open, TDW_MAX_OPEN_RUNS), &made);
    status = tdw_comm_agree_on(&runtime->comm, status, TDW_CALL_RUN_SET_CREATE, 0, "");
    if (status != TDW_OK) {
        tdw_set_free(made);
        return status;
    }
    made->concurrent_finishers = options && options->concurrent_finishers;
    made->never_cancels = options && options->never_cancels;
    runtime->run_sets_alive++;
    *set = made;
    return TDW_OK;
}

static tdw_status check_set(const tdw_run_set *set, const char *function)
{
    if (!set)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the set is NULL", function);
    TRY(tdw_runtime_check_creator(set->engine->runtime, function));
    return tdw_runtime_check_mpi(set->engine->runtime, function);
}

tdw_status tdw_run_set_destroy(tdw_run_set **set)
{
    if (!set || !*set)
        return TDW_OK;
    tdw_runtime *runtime = (*set)->engine->runtime;
    if (tdw_runtime_is_inherited(runtime)) {
        *set = NULL;
        return TDW_OK;
    }
    const tdw_worker *worker = tdw_pool_current(runtime->pool);
    if (worker && (worker->index != 0 || worker->depth > 0))
        return tdw_fail(TDW_ERROR_USAGE, "%s was called from a callback", __func__);
    if ((*set)->starts > 0) {
        tdw_set_abandon(*set);
        if (runtime->comm.ranks > 1)
            tdw_runtime_keep_error(runtime, TDW_ERROR_USAGE,
                                   "a run set was destroyed with runs that were not waited for");
    }
    tdw_set_free(*set);
    runtime->run_sets_alive--;
    *set = NULL;
    return TDW_OK;
}

tdw_status tdw_graph_start(tdw_graph *graph, tdw_run_set *set, const tdw_run_spec *spec,
                           int32_t *number)
{
    TRY(check_set(set, __func__));
    tdw_carried given;
    tdw_start start = {
        .spec = spec, .carried = &given, .status = tdw_runtime_take_deferred(set->engine->runtime)};
    if (start.status == TDW_OK && (!graph || !spec))
        start.status = tdw_fail(TDW_ERROR_ARGUMENT, "%s: the graph or the spec is NULL", __func__);
    else if (start.status == TDW_OK && graph->runtime != set->engine->runtime)
        start.status = tdw_fail(TDW_ERROR_ARGUMENT,
                                "%s: the graph and the set have different runtimes", __func__);
    else if (start.status == TDW_OK) {
        start.graph = &graph->executable;
        given = spec->payload ? (tdw_carried){.payload = *spec->payload} : graph->carried;
    }
    tdw_set_start(set, &start);
    if (number)
        *number = set->starts;
    return TDW_OK;
}

tdw_status tdw_run_set_test(tdw_run_set *set, int32_t *done)
{
    TRY(check_set(set, __func__));
    if (!done)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: done is NULL", __func__);
    *done = tdw_set_test(set);
    return TDW_OK;
}

/* Where the other ranks are out of reach, the set is emptied without them. */
static tdw_status wait_if_possible(tdw_run_set *set, const char *function)
{
    tdw_runtime *runtime = set->engine->runtime;
    if (tdw_runtime_check_mpi(runtime, function) == TDW_OK)
        return tdw_set_wait(set);
    tdw_set_abandon(set);
    return tdw_runtime_check_mpi(runtime, function);
}

tdw_status tdw_run_set_wait(tdw_run_set *set)
{
    if (!set)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the set is NULL", __func__);
    TRY(tdw_runtime_check_creator(set->engine->runtime, __func__));
    tdw_status deferred = tdw_runtime_take_deferred(set->engine->runtime);
    if (deferred != TDW_OK)
        tdw_set_start(set, &(tdw_start){.status = deferred});
    tdw_set_begin_wait(set, TDW_CALL_GRAPH_RUN);
    return wait_if_possible(set, __func__);
}

tdw_status tdw_runtime_cancellation(tdw_runtime *runtime, tdw_cancellation *cancellation)
{
    TRY(tdw_runtime_check_creator(runtime, __func__));
    if (!cancellation)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the cancellation is NULL", __func__);
    const tdw_engine *engine = (const tdw_engine *)atomic_load(&runtime->pool->graphs);
    *cancellation = engine ? engine->cancellation : (tdw_cancellation){0};
    return TDW_OK;
}

tdw_status tdw_graph_begin(tdw_graph *graph)
{
    TRY(tdw_graph_check_collective(graph, __func__));
    if (atomic_load(&graph->executable.engine->pool->has_runs))
        return tdw_fail(TDW_ERROR_USAGE, "%s was called with runs in flight: wait for them first",
                        __func__);
    start_alone(graph, &(tdw_run_spec){0}, TDW_OK, TDW_CALL_GRAPH_RUN);
    graph->driven = graph->runtime->run_begun = true;
    return TDW_OK;
}

static tdw_status check_driven(const tdw_graph *graph, const char *function)
{
    if (!graph)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the graph is NULL", function);
    if (!graph->driven)
        return tdw_fail(TDW_ERROR_USAGE, "%s was called without tdw_graph_begin", function);
    return TDW_OK;
}

static void stop_driven(const tdw_graph *graph, tdw_status status)
{
    tdw_run_set *set = graph->executable.engine->own_set;
    tdw_set_stop(set, set->count > 0 ? set->runs[0] : NULL, status);
}

tdw_pop tdw_graph_pop_ready(tdw_graph *graph, int32_t *node)
{
    if (check_driven(graph, __func__) != TDW_OK)
        return TDW_POP_DONE;
    if (!node) {
        stop_driven(graph, tdw_fail(TDW_ERROR_ARGUMENT, "%s: the node is NULL", __func__));
        return TDW_POP_DONE;
    }
    int32_t task;
    tdw_pop found = tdw_drive_pop(graph->executable.engine, &task);
    if (found == TDW_POP_NODE)
        *node = task + tdw_topology_of(graph)->base;
    return found;
}

tdw_status tdw_graph_complete(tdw_graph *graph, int32_t node)
{
    TRY(check_driven(graph, __func__));
    const tdw_topology *topology = tdw_topology_of(graph);
    if (node < topology->base || node - topology->base >= topology->dag.nodes)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: this rank has no node %d", __func__, node);
    if (!tdw_drive_complete(graph->executable.engine, node - topology->base))
        return tdw_fail(TDW_ERROR_USAGE, "%s: node %d was not popped, or is already complete",
                        __func__, node);
    return TDW_OK;
}

tdw_status tdw_graph_cancel(tdw_graph *graph)
{
    TRY(check_driven(graph, __func__));
    stop_driven(graph, tdw_fail(TDW_CANCELLED, "tdw_graph_cancel cancelled the run"));
    return TDW_OK;
}

tdw_status tdw_graph_end(tdw_graph *graph)
{
    TRY(check_driven(graph, __func__));
    tdw_worker *worker;
    TRY(tdw_runtime_worker(graph->runtime, __func__, &worker));
    if (worker->index != 0 || worker->depth > 0)
        return tdw_fail(TDW_ERROR_USAGE, "%s was called from a callback", __func__);
    graph->driven = graph->runtime->run_begun = false;
    if (!tdw_drive_is_over(graph->executable.engine))
        stop_driven(graph, tdw_fail(TDW_ERROR_USAGE,
                                    "%s was called before every node was complete. Pop until "
                                    "TDW_POP_DONE, or call tdw_graph_cancel",
                                    __func__));
    return wait_if_possible(graph->executable.engine->own_set, __func__);
}
