/* What a user asks of a graph, or tells it, apart from runs. */
#include "graph/graph.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>

const int32_t *tdw_graph_slots(const tdw_graph *graph)
{
    const tdw_topology *topology = graph ? tdw_topology_of(graph) : NULL;
    return !graph ? NULL : topology->base ? topology->based_slots : topology->dag.slots;
}

const int32_t *tdw_graph_row_start(const tdw_graph *graph)
{
    const tdw_topology *topology = graph ? tdw_topology_of(graph) : NULL;
    return !graph ? NULL : topology->base ? topology->based_row_start : topology->dag.row_start;
}

const int32_t *tdw_graph_reversed_entries(const tdw_graph *graph)
{
    return graph ? tdw_topology_of(graph)->reversed_entries : NULL;
}

int32_t tdw_graph_slot_count(const tdw_graph *graph)
{
    return graph ? tdw_topology_of(graph)->dag.nodes + tdw_topology_imports(tdw_topology_of(graph))
                 : 0;
}

tdw_status tdw_graph_ids(const tdw_graph *graph, int64_t *ids)
{
    if (!graph || (!ids && tdw_graph_slot_count(graph) > 0))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: an argument is NULL", __func__);
    for (int32_t slot = 0, slots = tdw_graph_slot_count(graph); slot < slots; slot++)
        ids[slot] = tdw_topology_id(tdw_topology_of(graph), slot);
    return TDW_OK;
}

tdw_status tdw_graph_ports(const tdw_graph *graph, tdw_port *ports, int64_t length)
{
    if (!graph)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the graph is NULL", __func__);
    const tdw_topology *topology = tdw_topology_of(graph);
    int32_t imports = tdw_topology_imports(topology);
    int64_t needed = (int64_t)imports + topology->lagged_values;
    if (needed > 0 && (!ports || length < needed))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "%s: the array is NULL or too short: it needs %" PRId64 " elements",
                        __func__, needed);
    for (int32_t k = 0; k < imports; k++)
        ports[k] = tdw_topology_import_port(topology, k);
    for (int32_t k = 0; k < topology->lagged_values; k++)
        ports[imports + k] =
            tdw_topology_export_port(topology, tdw_topology_first_lagged_value(topology) + k, 0);
    return TDW_OK;
}

/* Its plan and what it has counted change behind a handle that the user holds as constant. */
static tdw_executable *locked(const tdw_graph *graph)
{
    tdw_executable *executable = (tdw_executable *)&graph->executable;
    tdw_executable_lock(executable);
    return executable;
}

tdw_status tdw_graph_describe(const tdw_graph *graph, tdw_graph_info *info)
{
    TRY(tdw_graph_check_creator(graph, __func__));
    if (!info)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the info is NULL", __func__);
    tdw_executable *executable = locked(graph);
    tdw_topology *topology = &executable->topology;
    const tdw_plan *plan = tdw_tuner_plan(&executable->tuner);
    tdw_status status = tdw_topology_count_levels(topology);
    int32_t served[TDW_TRANSPORT_MESSAGE + 1] = {0};
    for (int32_t k = 0; k < topology->neighbours; k++)
        served[executable->channel[k] ? executable->channel[k]->transport
                                      : TDW_TRANSPORT_DEFAULT]++;
    *info = (tdw_graph_info){.global_nodes = topology->global_nodes,
                             .global_edges = topology->global_edges,
                             .global_lagged_edges = topology->global_lagged_edges,
                             .levels = topology->levels,
                             .bytes = tdw_allocated(graph) + tdw_executable_bytes(executable),
                             .nodes = topology->dag.nodes,
                             .ghosts = topology->dag.ghosts,
                             .lagged_slots = topology->lagged_slots,
                             .shared_neighbours = served[TDW_TRANSPORT_SHARED],
                             .rma_neighbours = served[TDW_TRANSPORT_RMA],
                             .message_neighbours = served[TDW_TRANSPORT_MESSAGE],
                             .clusters = plan->tasks,
                             .settled = tdw_tuner_settled(&executable->tuner),
                             .parallelism = plan->parallelism,
                             .lagged_values = topology->lagged_values};
    tdw_executable_unlock(executable);
    return status;
}

tdw_status tdw_graph_carry_payload(tdw_graph *graph, const tdw_payload *payload)
{
    TRY(tdw_graph_check_creator(graph, __func__));
    graph->carried = (tdw_carried){.payload = payload ? *payload : (tdw_payload){0}};
    return TDW_OK;
}

/* The graph keeps what it carried if this fails. */
static tdw_status carry(tdw_graph *graph, const char *function, tdw_carried carried)
{
    int64_t size = carried.payload.size;
    if (size < 0 || size > TDW_MAX_PAYLOAD)
        return tdw_fail(size < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                        "%s: the size is %" PRId64 ", and must be 0 to %d bytes", function, size,
                        TDW_MAX_PAYLOAD);
    graph->carried = size > 0 ? carried : (tdw_carried){0};
    return TDW_OK;
}

tdw_status tdw_graph_carry(tdw_graph *graph, void *array, int64_t size)
{
    TRY(tdw_graph_check_creator(graph, __func__));
    int32_t slots = tdw_graph_slot_count(graph);
    if (!array && size > 0 && slots > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the array is NULL", __func__);
    return carry(graph, __func__,
                 (tdw_carried){.payload = {.size = size, .values = array, .length = slots}});
}

tdw_status tdw_graph_carry_packed(tdw_graph *graph, int64_t size, tdw_packer *pack,
                                  tdw_unpacker *unpack, void *context)
{
    TRY(tdw_graph_check_creator(graph, __func__));
    if ((!pack || !unpack) && size > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: a callback is NULL", __func__);
    return carry(graph, __func__, (tdw_carried){{.size = size, .context = context}, pack, unpack});
}

tdw_status tdw_graph_plan(tdw_graph *graph, double seconds_per_node)
{
    TRY(tdw_graph_check_creator(graph, __func__));
    if (!(seconds_per_node >= 0 && seconds_per_node < INFINITY))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %g is not a time per node", __func__,
                        seconds_per_node);
    if (graph->executable.latest_run)
        return tdw_fail(TDW_ERROR_USAGE, "%s: wait for the graph's runs first", __func__);
    if (graph->clustering == TDW_CLUSTERING_NONE || tdw_topology_of(graph)->dag.nodes == 0 ||
        !graph->has_rows)
        return TDW_OK;
    double node_ns = seconds_per_node > 0 ? fmin(fmax(seconds_per_node * 1e9, 0.1), 1e12) : 0;
    tdw_recorder *recorder = graph->runtime->pool->worker[0].recorder;
    int64_t start = tdw_record_start(recorder, TDW_ACTIVITY_PLAN);
    tdw_executable *executable = locked(graph);
    tdw_status status = tdw_tuner_fix(&executable->tuner, node_ns);
    tdw_executable_unlock(executable);
    tdw_record_end(recorder, TDW_ACTIVITY_PLAN, start, executable->topology.dag.nodes, 0);
    return status;
}

tdw_status tdw_graph_order(const tdw_graph *graph, int32_t *nodes)
{
    TRY(tdw_graph_check_creator(graph, __func__));
    const tdw_topology *topology = tdw_topology_of(graph);
    int32_t count = topology->dag.nodes;
    if (!nodes && count > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the array is NULL", __func__);
    tdw_executable *executable = locked(graph);
    tdw_status status = tdw_tuner_keep_order(&executable->tuner);
    const int32_t *order = tdw_tuner_plan(&executable->tuner)->nodes;
    for (int32_t k = 0; k < count; k++)
        nodes[k] = order[k] + topology->base;
    tdw_executable_unlock(executable);
    return status;
}

tdw_status tdw_graph_force_way(tdw_graph *graph, tdw_way way, bool interleaved, double node_ns)
{
    tdw_executable *executable = locked(graph);
    tdw_status status =
        graph->has_rows ? tdw_tuner_force(&executable->tuner, way, interleaved, node_ns) : TDW_OK;
    tdw_executable_unlock(executable);
    return status;
}

tdw_way tdw_graph_way(tdw_graph *graph, bool *interleaved)
{
    tdw_executable *executable = locked(graph);
    const tdw_plan *plan = tdw_tuner_plan(&executable->tuner);
    tdw_way way = plan->way;
    *interleaved = plan->original != NULL;
    tdw_executable_unlock(executable);
    return way;
}
