/* Creating and destroying a graph. */
#include "graph/create.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static tdw_status check_choices(const tdw_graph_spec *spec)
{
    if ((unsigned)spec->priority > TDW_PRIORITY_SEEK_RANKS ||
        (unsigned)spec->clustering > TDW_CLUSTERING_NONE || (unsigned)spec->cycles > TDW_CYCLES_LAG)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the spec's priority, clustering or cycles is not one of its enumerators");
    if (spec->base != 0 && spec->base != 1)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec's base is %d: give 0 or 1", spec->base);
    if (spec->priorities && spec->priority != TDW_PRIORITY_WAITING)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec has both priorities and a rule: give one");
    return tdw_check_reserved(spec->reserved, TDW_COUNT(spec->reserved), "tdw_graph_spec");
}

static tdw_status check_size(int64_t count, const char *what)
{
    if (count <= TDW_MAX_GRAPH_SIZE)
        return TDW_OK;
    return tdw_fail(TDW_ERROR_LIMIT,
                    "a rank has %" PRId64 " %s, and the limit is %d. Use more ranks", count, what,
                    TDW_MAX_GRAPH_SIZE);
}

static tdw_status check_rows(const tdw_graph_spec *spec)
{
    const int64_t *start = spec->row_start;
    if (spec->nodes < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec has %" PRId64 " nodes", spec->nodes);
    TRY(check_size(spec->nodes, "nodes"));
    if (spec->nodes == 0)
        return TDW_OK;
    if (!start)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec's row_start is NULL");
    if (start[0] != spec->base)
        return tdw_fail(TDW_ERROR_ARGUMENT, "row_start begins with %" PRId64 ", and must with %d",
                        start[0], spec->base);
    for (int64_t row = 0; row < spec->nodes; row++) {
        if (start[row + 1] < start[row])
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "row_start falls from %" PRId64 " to %" PRId64 " at row %" PRId64,
                            start[row], start[row + 1], row + spec->base);
        if (spec->priorities && isnan(spec->priorities[row]))
            return tdw_fail(TDW_ERROR_ARGUMENT, "the priority of row %" PRId64 " is NaN",
                            row + spec->base);
    }
    TRY(check_size(start[spec->nodes] - spec->base, "edges"));
    if (!spec->after && start[spec->nodes] > spec->base)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec's after is NULL, but its rows have entries");
    return TDW_OK;
}

static tdw_status copy_rows(tdw_graph *graph, const tdw_graph_spec *spec)
{
    tdw_dag *dag = &graph->dag;
    dag->nodes = (int32_t)spec->nodes;
    TRY(TDW_NEW(dag->row_start, dag->nodes + 1));
    for (int32_t row = 1; row <= spec->nodes; row++)
        dag->row_start[row] = (int32_t)(spec->row_start[row] - spec->base);
    TRY(TDW_NEW(dag->slots, tdw_dag_edges(dag)));
    if (spec->ids && dag->nodes > 0) {
        TRY(TDW_NEW(graph->ids, dag->nodes));
        memcpy(graph->ids, spec->ids, (size_t)dag->nodes * sizeof *graph->ids);
    }
    return TDW_NEW(graph->run.lane, graph->runtime->pool->workers);
}

static tdw_status allocate(tdw_runtime *runtime, const tdw_graph_spec *spec, tdw_graph **graph)
{
    TRY(TDW_NEW(*graph, 1));
    (*graph)->runtime = runtime;
    (*graph)->base = spec->base;
    (*graph)->rule = spec->priority;
    (*graph)->clustering = spec->clustering;
    return copy_rows(*graph, spec);
}

static tdw_status count_globally(tdw_graph *graph, const tdw_graph_spec *spec, bool *own_ids)
{
    enum { NODES, EDGES, LAGGED, WITH_IDS, TOTALS };
    tdw_comm *comm = &graph->runtime->comm;
    int64_t total[TOTALS] = {[NODES] = spec->nodes,
                             [EDGES] = tdw_dag_edges(&graph->dag),
                             [WITH_IDS] = graph->ids ? spec->nodes : 0};
    for (int64_t edge = 0; spec->lagged && edge < total[EDGES]; edge++)
        total[LAGGED] += spec->lagged[edge] != 0;
    TRY(tdw_comm_combine(comm, total, TOTALS, MPI_SUM));
    graph->global_nodes = total[NODES];
    graph->global_edges = total[EDGES];
    graph->global_lagged_edges = total[LAGGED];
    *own_ids = total[WITH_IDS] > 0;
    if (*own_ids && total[WITH_IDS] < total[NODES])
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "some ranks give ids for their nodes and others do not");
    TRY(tdw_comm_sum_before(comm, spec->nodes, &graph->first_id));
    graph->first_id += spec->base;
    return TDW_OK;
}

static tdw_status open_channels(tdw_graph *graph)
{
    tdw_comm *comm = &graph->runtime->comm;
    tdw_notices *notices = &graph->notices;
    return tdw_channels_open(&notices->channels, comm, notices->neighbour_rank, notices->neighbours,
                             comm->on_host, comm->between, comm->requested == TDW_TRANSPORT_AUTO);
}

/* Build as far as knowing whether there is a cycle. */
static tdw_status assemble(tdw_runtime *runtime, tdw_status status, const tdw_graph_spec *spec,
                           tdw_graph **graph, bool **blocked)
{
    bool own_ids;
    TRY(tdw_comm_agree(&runtime->comm, status == TDW_OK ? allocate(runtime, spec, graph) : status));
    TRY(count_globally(*graph, spec, &own_ids));
    TRY(tdw_graph_link(*graph, spec, own_ids));
    TRY(open_channels(*graph));
    return tdw_graph_find_stages(*graph, blocked);
}

static tdw_status copy_from_one(int32_t **copy, const int32_t *values, int32_t count)
{
    TRY(TDW_NEW(*copy, count));
    for (int32_t k = 0; k < count; k++)
        (*copy)[k] = values[k] + 1;
    return TDW_OK;
}

static tdw_status count_from_base(tdw_graph *graph)
{
    if (graph->base == 0)
        return TDW_OK;
    TRY(copy_from_one(&graph->based_row_start, graph->dag.row_start, graph->dag.nodes + 1));
    return copy_from_one(&graph->based_slots, graph->dag.slots, tdw_dag_edges(&graph->dag));
}

static tdw_status complete(tdw_graph *graph, const tdw_graph_spec *spec)
{
    TRY(tdw_graph_prioritise(graph, spec->priorities));
    TRY(tdw_comm_agree(&graph->runtime->comm, count_from_base(graph)));
    graph->serial = ++graph->runtime->graphs_created;
    tdw_planning_start(graph);
    return TDW_OK;
}

/* Replace the graph with one whose cycles are broken. */
static tdw_status rebuild_with_lag(const tdw_graph_spec *spec, const bool *blocked,
                                   tdw_graph **graph)
{
    tdw_runtime *runtime = (*graph)->runtime;
    int32_t edges = tdw_dag_edges(&(*graph)->dag);
    uint8_t *lagged;
    tdw_status status = tdw_comm_agree(&runtime->comm, TDW_NEW(lagged, edges));
    if (status == TDW_OK) {
        if (spec->lagged)
            memcpy(lagged, spec->lagged, (size_t)edges);
        status = tdw_graph_choose_lagged(*graph, blocked, lagged);
    }
    tdw_graph_release(*graph);
    *graph = NULL;
    tdw_graph_spec acyclic = *spec;
    acyclic.lagged = lagged;
    acyclic.cycles = TDW_CYCLES_REJECT;
    if (status == TDW_OK)
        status = tdw_graph_build(runtime, TDW_OK, &acyclic, graph);
    tdw_free(lagged);
    return status;
}

tdw_status tdw_graph_build(tdw_runtime *runtime, tdw_status status, const tdw_graph_spec *spec,
                           tdw_graph **graph)
{
    bool *blocked = NULL;
    *graph = NULL;
    status = assemble(runtime, status, spec, graph, &blocked);
    if (status == TDW_OK)
        status = !blocked                         ? complete(*graph, spec)
                 : spec->cycles == TDW_CYCLES_LAG ? rebuild_with_lag(spec, blocked, graph)
                                                  : tdw_graph_report_cycle(*graph, blocked);
    tdw_free(blocked);
    if (status != TDW_OK) {
        tdw_graph_release(*graph);
        *graph = NULL;
    }
    return status;
}

static tdw_status check_arguments(const tdw_graph_spec *spec, tdw_graph *const *graph)
{
    if (!spec || !graph)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_graph_create: the spec or the handle is NULL");
    TRY(check_choices(spec));
    return check_rows(spec);
}

tdw_status tdw_graph_create(tdw_runtime *runtime, const tdw_graph_spec *spec, tdw_graph **graph)
{
    if (graph)
        *graph = NULL;
    TRY(tdw_runtime_check_collective(runtime, __func__));
    tdw_status status = check_arguments(spec, graph);
    uint64_t terms =
        status == TDW_OK ? spec->priority * 4 + spec->cycles * 2 + (unsigned)spec->base : 0;
    TRY(tdw_comm_agree_on(&runtime->comm, status, TDW_CALL_GRAPH_CREATE, terms,
                          "the spec's priority, cycles or base"));
    TRY(tdw_graph_build(runtime, TDW_OK, spec, graph));
    runtime->graphs_alive++;
    return TDW_OK;
}

void tdw_graph_release(tdw_graph *graph)
{
    if (!graph)
        return;
    tdw_notices_free(&graph->notices);
    tdw_cargo_free(&graph->cargo);
    tdw_schedule_destroy(&graph->holder);
    tdw_schedule_destroy(&graph->challenger);
    tdw_schedule_destroy(&graph->singles);
    tdw_ranking_free(&graph->ranking);
    tdw_dag_free(&graph->dag);
    tdw_free(graph->ids);
    tdw_free(graph->origin);
    tdw_free(graph->based_row_start);
    tdw_free(graph->based_slots);
    tdw_free(graph->order);
    tdw_free(graph->woven);
    tdw_free(graph->stage);
    tdw_free(graph->ghost_turn);
    tdw_free(graph->departures.nodes);
    tdw_free(graph->run.lane);
    tdw_free(graph);
}

tdw_status tdw_graph_destroy(tdw_graph **graph)
{
    if (!graph || !*graph)
        return TDW_OK;
    TRY(tdw_graph_check_idle(*graph, __func__));
    tdw_runtime *runtime = (*graph)->runtime;
    tdw_comm *comm = &runtime->comm;
    tdw_status status = tdw_comm_finalised(comm)
                            ? tdw_runtime_check_mpi(runtime, __func__)
                            : tdw_comm_agree_on(comm, TDW_OK, TDW_CALL_GRAPH_DESTROY,
                                                (*graph)->serial, "the graph");
    if (tdw_comm_finalised(comm) || comm->departure) {
        tdw_graph_abandon(graph);
        return status;
    }
    TRY(status);
    tdw_graph_release(*graph);
    *graph = NULL;
    runtime->graphs_alive--;
    return TDW_OK;
}

tdw_status tdw_graph_abandon(tdw_graph **graph)
{
    if (!graph || !*graph)
        return TDW_OK;
    tdw_runtime *runtime = (*graph)->runtime;
    if (!tdw_runtime_is_inherited(runtime)) {
        if ((*graph)->run.driven)
            runtime->run_begun = false;
        /* Closing the channels would take the other ranks. */
        memset((*graph)->notices.channels.opened, 0, sizeof(*graph)->notices.channels.opened);
        /* MPI may yet write to an open agreement. */
        if (!(*graph)->run.ballot.open)
            tdw_graph_release(*graph);
        runtime->graphs_alive--;
    }
    *graph = NULL;
    return TDW_OK;
}
