/* Creating and destroying graphs. */
#include "graph/graph.h"

#include "base/memory.h"
#include "topology/build.h"
#include "topology/side_by_side.h"

#include <inttypes.h>

/* Graphs that discard their rows are built in at most this many batches, so that few hold rows at
 * once, unless a batch would have fewer nodes on a rank than this. */
enum { MOST_BATCHES = 32, SMALLEST_BATCH = 1 << 17 };

struct creation {
    tdw_runtime *runtime;
    tdw_engine *engine;
    const tdw_graph_spec *spec;
    int32_t count;
    tdw_row_source *source; /* NULL if the spec has the rows, */
    void *context;
    const tdw_graph *original; /* or if they are this one's, reversed */
    tdw_graph **graphs;

    tdw_builder builder;
    tdw_draft *drafts; /* of one batch */
    tdw_executable **batch;
};

static tdw_status check_choices(const tdw_graph_spec *spec)
{
    if ((unsigned)spec->priority > TDW_PRIORITY_SEEK_RANKS ||
        (unsigned)spec->clustering > TDW_CLUSTERING_NONE ||
        (unsigned)spec->cycles > TDW_CYCLES_LAG || (unsigned)spec->triangle > TDW_TRIANGLE_UPPER ||
        (unsigned)spec->rows > TDW_ROWS_DISCARD)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the spec's priority, clustering, cycles, triangle or rows "
                        "is not one of its enumerators");
    if (spec->base != 0 && spec->base != 1)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec's base is %d: give 0 or 1", spec->base);
    if (spec->priorities && spec->priority != TDW_PRIORITY_WAITING)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec has both priorities and a rule: give one");
    if (spec->expected_runs < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec expects %" PRId64 " runs",
                        spec->expected_runs);
    return tdw_check_reserved(spec->reserved, TDW_COUNT(spec->reserved), "tdw_graph_spec");
}

static tdw_status ask_source(const struct creation *creation, int32_t index, tdw_graph_spec *spec)
{
    const tdw_graph_spec *shared = creation->spec;
    tdw_worker *creator = &creation->runtime->pool->worker[0];
    creator->depth++;
    creation->runtime->in_row_source = true;
    int cancels = creation->source(creation->context, index, spec);
    creation->runtime->in_row_source = false;
    creator->depth--;
    TRY(tdw_runtime_take_deferred(creation->runtime));
    if (cancels)
        return tdw_fail(TDW_CANCELLED, "the row source cancelled the creation at graph %d", index);
    if (spec->nodes != shared->nodes || spec->ids != shared->ids || spec->base != shared->base ||
        spec->priority != shared->priority || spec->clustering != shared->clustering ||
        spec->cycles != shared->cycles || spec->rows != shared->rows)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the row source changed the nodes, the ids or a choice of graph %d", index);
    return check_choices(spec);
}

static tdw_status allocate_graphs(struct creation *creation, int32_t batch)
{
    const tdw_graph_spec *spec = creation->spec;
    TRY(TDW_NEW(creation->drafts, batch));
    if (!(creation->batch = tdw_allocate((size_t)batch, sizeof(tdw_executable *), 1)))
        return TDW_ERROR_MEMORY;
    for (int32_t k = 0; k < creation->count; k++) {
        TRY(TDW_NEW(creation->graphs[k], 1));
        tdw_graph *graph = creation->graphs[k];
        graph->runtime = creation->runtime;
        graph->has_rows = spec->rows != TDW_ROWS_DISCARD;
        graph->clustering = spec->clustering;
        graph->expected_runs = spec->expected_runs;
        graph->executable.engine = creation->engine;
    }
    return TDW_OK;
}

static tdw_status start_draft(const struct creation *creation, int32_t index, tdw_draft *draft)
{
    tdw_graph_spec spec = *creation->spec;
    tdw_topology *topology = &creation->graphs[index]->executable.topology;
    if (creation->original)
        return tdw_draft_start_reversed(&creation->builder, tdw_topology_of(creation->original),
                                        spec.priority, topology, draft);
    if (creation->source)
        TRY(ask_source(creation, index, &spec));
    return tdw_draft_start(&creation->builder, &spec, topology, draft);
}

static tdw_status plan_graph(void *context, int32_t graph)
{
    const struct creation *creation = context;
    return tdw_executable_start(creation->batch[graph], creation->spec, creation->count);
}

static tdw_status build_batch(struct creation *creation, int32_t first, int32_t count)
{
    tdw_status status = TDW_OK;
    for (int32_t k = 0; k < count; k++) {
        creation->batch[k] = &creation->graphs[first + k]->executable;
        if (status == TDW_OK)
            status = start_draft(creation, first + k, &creation->drafts[k]);
    }
    status = tdw_drafts_complete(&creation->builder, status, creation->spec->cycles,
                                 creation->drafts, count);
    for (int32_t k = 0; k < count; k++)
        tdw_draft_free(&creation->drafts[k]);
    TRY(status);
    TRY(tdw_engine_connect(creation->engine, creation->batch, count));
    return tdw_comm_agree(&creation->runtime->comm,
                          tdw_side_by_side(creation->runtime, count, plan_graph, creation));
}

static int32_t batch_size(const struct creation *creation)
{
    int64_t mean_nodes = creation->builder.global_nodes / creation->runtime->comm.ranks + 1;
    int64_t size = TDW_MAX((creation->count - 1) / MOST_BATCHES + 1, SMALLEST_BATCH / mean_nodes);
    return creation->spec->rows == TDW_ROWS_DISCARD ? (int32_t)TDW_MIN(size, creation->count)
                                                    : creation->count;
}

static tdw_status build(struct creation *creation)
{
    tdw_runtime *runtime = creation->runtime;
    TRY(tdw_builder_open(&creation->builder, runtime, tdw_engine_of(runtime, &creation->engine),
                         creation->spec,
                         creation->original ? tdw_topology_of(creation->original) : NULL));
    int32_t size = batch_size(creation);
    TRY(tdw_comm_agree(&runtime->comm, allocate_graphs(creation, size)));
    for (int32_t first = 0; first < creation->count; first += size)
        TRY(build_batch(creation, first, TDW_MIN(size, creation->count - first)));
    return TDW_OK;
}

static void free_graph(tdw_graph **graph)
{
    if (*graph)
        tdw_executable_free(&(*graph)->executable);
    tdw_free(*graph);
    *graph = NULL;
}

/* Collective, once the ranks have agreed on the call. The handles are NULL. */
static tdw_status create(struct creation *creation)
{
    tdw_status status = build(creation);
    tdw_builder_close(&creation->builder);
    tdw_free(creation->drafts);
    tdw_free(creation->batch);
    for (int32_t k = 0; k < creation->count; k++) {
        if (status != TDW_OK) {
            free_graph(&creation->graphs[k]);
            continue;
        }
        creation->graphs[k]->executable.serial = ++creation->runtime->graphs_created;
        creation->runtime->graphs_alive++;
        tdw_executable_list(&creation->graphs[k]->executable);
    }
    return status;
}

static tdw_status agree_and_create(struct creation *creation, tdw_status status)
{
    const tdw_graph_spec *spec = creation->spec;
    uint64_t hash = 0;
    if (status == TDW_OK && (status = check_choices(spec)) == TDW_OK)
        hash = (uint64_t)creation->count << 8 | (uint64_t)spec->priority << 3 |
               (uint64_t)(spec->rows == TDW_ROWS_DISCARD) << 2 | (uint64_t)spec->cycles << 1 |
               (uint64_t)spec->base;
    TRY(tdw_comm_agree_on(
        &creation->runtime->comm, status, TDW_CALL_GRAPH_CREATE, hash,
        "the number of graphs, or the spec's priority, cycles, base or discarding"));
    return creation->count > 0 ? create(creation) : TDW_OK;
}

tdw_status tdw_graph_create(tdw_runtime *runtime, const tdw_graph_spec *spec, tdw_graph **graph)
{
    if (graph)
        *graph = NULL;
    TRY(tdw_runtime_check_collective(runtime, __func__));
    return agree_and_create(
        &(struct creation){.runtime = runtime, .spec = spec, .count = 1, .graphs = graph},
        spec && graph
            ? TDW_OK
            : tdw_fail(TDW_ERROR_ARGUMENT, "%s: the spec or the handle is NULL", __func__));
}

tdw_status tdw_graph_create_many(tdw_runtime *runtime, const tdw_graph_spec *shared, int32_t count,
                                 tdw_row_source *source, void *context, tdw_graph **graphs)
{
    for (int32_t k = 0; graphs && k < count; k++)
        graphs[k] = NULL;
    TRY(tdw_runtime_check_collective(runtime, __func__));
    tdw_status status = TDW_OK;
    if (!shared || !source || (!graphs && count > 0))
        status = tdw_fail(TDW_ERROR_ARGUMENT, "%s: the spec, the source or the handles are NULL",
                          __func__);
    else if (count < 0)
        status = tdw_fail(TDW_ERROR_ARGUMENT, "%s: the count is %d", __func__, count);
    return agree_and_create(&(struct creation){.runtime = runtime,
                                               .spec = shared,
                                               .count = count,
                                               .source = source,
                                               .context = context,
                                               .graphs = graphs},
                            status);
}

tdw_status tdw_graph_reverse(const tdw_graph *graph, tdw_graph **reversed)
{
    if (reversed)
        *reversed = NULL;
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_status status = reversed ? tdw_graph_check_rows(graph, __func__)
                                 : tdw_fail(TDW_ERROR_ARGUMENT, "%s: the handle is NULL", __func__);
    TRY(tdw_comm_agree_on(&graph->runtime->comm, status, TDW_CALL_GRAPH_REVERSE,
                          graph->executable.serial, "the graph"));
    const tdw_topology *topology = tdw_topology_of(graph);
    tdw_graph_spec spec = {.nodes = topology->dag.nodes,
                           .priority = topology->rule,
                           .clustering = graph->clustering,
                           .base = topology->base,
                           .expected_runs = graph->expected_runs};
    return create(&(struct creation){.runtime = graph->runtime,
                                     .spec = &spec,
                                     .count = 1,
                                     .original = graph,
                                     .graphs = reversed});
}

static tdw_status check_not_running(const tdw_graph *graph, const char *function)
{
    if (!graph->executable.latest_run)
        return TDW_OK;
    return tdw_fail(TDW_ERROR_USAGE, "%s: wait for the graph's runs first", function);
}

tdw_status tdw_graph_destroy(tdw_graph **graph)
{
    if (!graph || !*graph)
        return TDW_OK;
    TRY(tdw_graph_check_creator(*graph, __func__));
    tdw_runtime *runtime = (*graph)->runtime;
    tdw_comm *comm = &runtime->comm;
    tdw_status status =
        tdw_comm_finalised(comm)
            ? tdw_runtime_check_mpi(runtime, __func__)
            : tdw_comm_agree_on(comm, check_not_running(*graph, __func__), TDW_CALL_GRAPH_DESTROY,
                                (*graph)->executable.serial, "the graph");
    if (status == TDW_OK || tdw_comm_finalised(comm) || comm->departure)
        TRY(tdw_graph_abandon(graph));
    return status;
}

tdw_status tdw_graph_abandon(tdw_graph **graph)
{
    if (!graph || !*graph)
        return TDW_OK;
    tdw_runtime *runtime = (*graph)->runtime;
    if (tdw_runtime_is_inherited(runtime)) {
        *graph = NULL;
        return TDW_OK;
    }
    const tdw_worker *worker = tdw_pool_current(runtime->pool);
    if (worker && (worker->index != 0 || worker->depth > 0))
        return tdw_fail(TDW_ERROR_USAGE, "%s was called from a callback", __func__);
    if ((*graph)->driven) {
        runtime->run_begun = false;
        tdw_set_abandon((*graph)->executable.engine->own_set);
    }
    TRY(check_not_running(*graph, __func__));
    free_graph(graph);
    runtime->graphs_alive--;
    return TDW_OK;
}
