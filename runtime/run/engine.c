/* Making a runtime's engine, and keeping its graphs. */
#include "run/engine.h"

#include "base/memory.h"
#include "comm/connection.h"

#include <stdlib.h>

/* The workers have stopped. */
static void destroy_engine(tdw_source *source)
{
    tdw_engine *engine = (tdw_engine *)source;
    engine->runtime->comm.progress = NULL;
    engine->router.may_call_mpi = false;
    tdw_router_free(&engine->router);
    tdw_set_free(engine->own_set);
    tdw_free(engine->lane);
    tdw_free(engine);
}

static void count_span(tdw_executable *graph, bool may_count_levels)
{
    tdw_observer *observer = &graph->engine->runtime->observer;
    if (graph->unspanned_runs == 0)
        return;
    if (may_count_levels && tdw_topology_count_levels(&graph->topology) == TDW_OK)
        observer->global_span += graph->unspanned_runs * graph->topology.levels;
    else
        observer->unspanned_nodes += graph->unspanned_runs * graph->topology.dag.nodes;
    graph->unspanned_runs = 0;
}

/* Planners record their time, so each waits until its graph next runs. */
static tdw_status prepare_statistics(tdw_runtime *runtime)
{
    tdw_engine *engine = (tdw_engine *)atomic_load(&runtime->pool->graphs);
    if (atomic_load(&engine->pool->has_runs))
        return tdw_fail(TDW_ERROR_USAGE,
                        "statistics were asked for with runs in flight: wait first");
    tdw_engine_lock(engine, NULL);
    for (tdw_executable *graph = engine->graphs; graph; graph = graph->next) {
        graph->withheld = true;
        count_span(graph, true);
    }
    for (bool stepping = true; stepping;) {
        stepping = false;
        for (const tdw_executable *graph = engine->planning; graph; graph = graph->next_planning)
            stepping |= graph->stepping;
        tdw_engine_unlock(engine);
        if (stepping) {
            tdw_backoff_pause(&(tdw_backoff){0}, true);
            tdw_engine_lock(engine, NULL);
        }
    }
    return TDW_OK;
}

static tdw_status make_parts(tdw_engine *engine)
{
    TRY(TDW_NEW(engine->lane, engine->pool->workers));
    for (int32_t k = 0; k < engine->pool->workers; k++) {
        engine->lane[k].worker = &engine->pool->worker[k];
        engine->lane[k].kept = TDW_NO_TASK;
    }
    return tdw_set_create(engine, 1, &engine->own_set);
}

tdw_status tdw_engine_of(tdw_runtime *runtime, tdw_engine **engine)
{
    if ((*engine = (tdw_engine *)atomic_load(&runtime->pool->graphs)))
        return TDW_OK;
    tdw_engine *made;
    TRY(TDW_NEW(made, 1));
    made->source = (tdw_source){tdw_engine_work, tdw_engine_has_work, destroy_engine};
    made->runtime = runtime;
    made->pool = runtime->pool;
    made->mpi_on_any_thread = runtime->comm.thread_level == MPI_THREAD_MULTIPLE;
    made->router = (tdw_router){.channels = runtime->comm.channels, .events = &tdw_run_events};
    atomic_init(&made->openable, TDW_NO_KEY);
    tdw_status status = make_parts(made);
    if (status != TDW_OK) {
        destroy_engine(&made->source);
        return status;
    }
    runtime->comm.progress = tdw_engine_serve_in_other_call;
    runtime->comm.abandon_runs = tdw_engine_abandon_runs;
    runtime->comm.progress_context = made;
    runtime->observer.prepare = prepare_statistics;
    atomic_store(&runtime->pool->graphs, &made->source);
    *engine = made;
    return TDW_OK;
}

static int by_value(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* List the other ranks that are neighbours in any of the graphs. */
static tdw_status list_neighbours(tdw_engine *engine, tdw_executable *const *graphs, int32_t count,
                                  int32_t **ranks, int32_t *distinct)
{
    size_t listed = 0;
    for (int32_t k = 0; k < count; k++) {
        listed += (size_t)graphs[k]->topology.neighbours;
        graphs[k]->channel =
            tdw_allocate((size_t)graphs[k]->topology.neighbours, sizeof(tdw_channel *), 1);
        if (!graphs[k]->channel)
            return TDW_ERROR_MEMORY;
    }
    TRY(TDW_NEW_RAW(*ranks, listed));
    listed = 0;
    for (int32_t k = 0; k < count; k++)
        for (int32_t each = 0; each < graphs[k]->topology.neighbours; each++)
            (*ranks)[listed++] = graphs[k]->topology.neighbour[each].rank;
    qsort(*ranks, listed, sizeof **ranks, by_value);
    for (size_t k = 0; k < listed; k++)
        if ((*ranks)[k] != engine->runtime->comm.rank &&
            (*distinct == 0 || (*ranks)[k] != (*ranks)[*distinct - 1]))
            (*ranks)[(*distinct)++] = (*ranks)[k];
    if (!engine->router.channels)
        return TDW_OK;
    tdw_engine_lock(engine, NULL);
    tdw_status status =
        tdw_router_reserve_peers(&engine->router, engine->router.channels->count + *distinct);
    tdw_engine_unlock(engine);
    return status;
}

tdw_status tdw_engine_connect(tdw_engine *engine, tdw_executable *const *graphs, int32_t count)
{
    tdw_channels *channels = engine->router.channels;
    int32_t *ranks = NULL, distinct = 0;
    tdw_connections connections;
    tdw_status status = list_neighbours(engine, graphs, count, &ranks, &distinct);
    if (channels)
        status = tdw_channels_connect(channels, status, ranks, distinct, &connections);
    tdw_free(ranks);
    if (status != TDW_OK || !channels)
        return status;
    tdw_engine_lock(engine, NULL);
    tdw_channels_adopt(channels, &connections);
    tdw_engine_unlock(engine);
    for (int32_t k = 0; k < count; k++) {
        tdw_executable *graph = graphs[k];
        graph->all_shared = true;
        for (int32_t each = 0; each < graph->topology.neighbours; each++) {
            const tdw_channel *channel = graph->channel[each] =
                tdw_channels_find(channels, graph->topology.neighbour[each].rank);
            graph->all_shared &= !channel || channel->transport == TDW_TRANSPORT_SHARED;
        }
    }
    return TDW_OK;
}

tdw_status tdw_executable_start(tdw_executable *graph, const tdw_graph_spec *spec, int32_t graphs)
{
    tdw_topology *topology = &graph->topology;
    const tdw_runtime *runtime = graph->engine->runtime;
    graph->keeps_order = topology->prioritised || spec->clustering == TDW_CLUSTERING_NONE;
    tdw_problem problem = tdw_problem_for(topology, runtime->pool->workers, runtime->comm.rank,
                                          runtime->comm.ranks, graphs, graph->all_shared);
    TRY(tdw_tuner_start(&graph->tuner, &problem, spec, graphs));
    if (spec->rows != TDW_ROWS_DISCARD)
        return TDW_OK;
    TRY(tdw_topology_count_levels(topology));
    tdw_plan_detach(graph->tuner.held[graph->tuner.current].plan, topology);
    tdw_topology_discard_rows(topology);
    return TDW_OK;
}

void tdw_executable_list(tdw_executable *graph)
{
    tdw_engine *engine = graph->engine;
    tdw_engine_lock(engine, NULL);
    graph->next = engine->graphs;
    if (graph->next)
        graph->next->previous = graph;
    engine->graphs = graph;
    tdw_engine_unlock(engine);
}

void tdw_executable_lock(tdw_executable *graph)
{
    tdw_engine_lock(graph->engine, NULL);
    graph->withheld = true;
    for (tdw_backoff backoff = {0}; graph->stepping;) {
        tdw_engine_unlock(graph->engine);
        tdw_backoff_pause(&backoff, graph->engine->pool->crowded);
        tdw_engine_lock(graph->engine, NULL);
    }
}

void tdw_executable_unlock(tdw_executable *graph)
{
    graph->withheld = false;
    if (graph->planning)
        atomic_store(&graph->engine->has_planner, true);
    tdw_executable_trim(graph, false);
    tdw_engine_unlock(graph->engine);
}

void tdw_executable_free(tdw_executable *graph)
{
    tdw_engine *engine = graph->engine;
    tdw_executable_lock(graph);
    count_span(graph, engine->runtime->observer.recorders != NULL);
    if (graph->previous || engine->graphs == graph)
        *(graph->previous ? &graph->previous->next : &engine->graphs) = graph->next;
    if (graph->next)
        graph->next->previous = graph->previous;
    for (tdw_executable **link = &engine->planning; graph->planning; link = &(*link)->next_planning)
        if (*link == graph) {
            *link = graph->next_planning;
            break;
        }
    for (tdw_schedule *idle; (idle = graph->idle);) {
        graph->idle = idle->next;
        tdw_schedule_destroy(&idle);
    }
    /* The ids may be shared with graphs that other threads abandon. */
    tdw_ids_release(graph->topology.ids);
    graph->topology.ids = NULL;
    tdw_engine_unlock(engine);
    tdw_tuner_free(&graph->tuner);
    tdw_topology_free(&graph->topology);
    tdw_free(graph->channel);
}

int64_t tdw_executable_bytes(const tdw_executable *graph)
{
    int64_t bytes = tdw_topology_bytes(&graph->topology) + tdw_tuner_bytes(&graph->tuner) +
                    tdw_allocated(graph->channel);
    for (const tdw_schedule *idle = graph->idle; idle; idle = idle->next)
        bytes += tdw_schedule_bytes(idle);
    return bytes;
}
