/* What a user asks of a graph, or tells it, between runs. */
#include "graph/graph.h"

#include "base/memory.h"

#include <inttypes.h>

tdw_status tdw_graph_check_idle(const tdw_graph *graph, const char *function)
{
    if (!graph)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the graph is NULL", function);
    return tdw_runtime_check_creator(graph->runtime, function);
}

tdw_status tdw_graph_check_collective(const tdw_graph *graph, const char *function)
{
    TRY(tdw_graph_check_idle(graph, function));
    return tdw_runtime_check_collective(graph->runtime, function);
}

const int32_t *tdw_graph_slots(const tdw_graph *graph)
{
    return !graph ? NULL : graph->base ? graph->based_slots : graph->dag.slots;
}

const int32_t *tdw_graph_row_start(const tdw_graph *graph)
{
    return !graph ? NULL : graph->base ? graph->based_row_start : graph->dag.row_start;
}

int32_t tdw_graph_slot_count(const tdw_graph *graph)
{
    return graph ? graph->dag.nodes + graph->dag.ghosts + graph->lagged_slots : 0;
}

tdw_status tdw_graph_ids(const tdw_graph *graph, int64_t *ids)
{
    if (!graph || (!ids && tdw_graph_slot_count(graph) > 0))
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: an argument is NULL", __func__);
    for (int32_t slot = 0; slot < tdw_graph_slot_count(graph); slot++)
        ids[slot] = tdw_graph_id_of(graph, slot);
    return TDW_OK;
}

static int64_t bytes_held(const tdw_graph *graph)
{
    const tdw_notices *notices = &graph->notices;
    const void *const arrays[] = {graph,
                                  graph->ids,
                                  graph->origin,
                                  graph->based_row_start,
                                  graph->based_slots,
                                  graph->order,
                                  graph->woven,
                                  graph->stage,
                                  graph->ghost_turn,
                                  graph->departures.nodes,
                                  graph->ranking.position,
                                  graph->ranking.task,
                                  graph->run.lane,
                                  graph->cargo.lagged,
                                  graph->cargo.spare,
                                  notices->neighbour,
                                  notices->export_node,
                                  notices->export_neighbour,
                                  notices->export_waiting,
                                  notices->import_slot,
                                  notices->import_run,
                                  notices->next_export,
                                  notices->outbox};
    int64_t bytes = tdw_dag_bytes(&graph->dag) + tdw_schedule_bytes(graph->holder) +
                    tdw_schedule_bytes(graph->challenger) + tdw_schedule_bytes(graph->singles);
    for (size_t k = 0; k < TDW_COUNT(arrays); k++)
        bytes += tdw_allocated(arrays[k]);
    return bytes;
}

tdw_status tdw_graph_describe(const tdw_graph *graph, tdw_graph_info *info)
{
    TRY(tdw_graph_check_idle(graph, __func__));
    if (!info)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the info is NULL", __func__);
    const int32_t *served = graph->notices.channels.served;
    *info = (tdw_graph_info){.global_nodes = graph->global_nodes,
                             .global_edges = graph->global_edges,
                             .global_lagged_edges = graph->global_lagged_edges,
                             .levels = graph->levels,
                             .bytes = bytes_held(graph),
                             .nodes = graph->dag.nodes,
                             .ghosts = graph->dag.ghosts,
                             .lagged_slots = graph->lagged_slots,
                             .shared_neighbours = served[TDW_TRANSPORT_SHARED],
                             .rma_neighbours = served[TDW_TRANSPORT_RMA],
                             .message_neighbours = served[TDW_TRANSPORT_MESSAGE]};
    info->clusters = tdw_planning_clusters(graph, &info->parallelism);
    info->settled = graph->plan_is_fixed || tdw_tuner_settled(&graph->tuner);
    return TDW_OK;
}

/* The graph keeps its old cargo if this fails. */
static tdw_status load(tdw_graph *graph, const char *function, int64_t size, tdw_cargo cargo)
{
    if (size < 0 || size > TDW_MAX_PAYLOAD)
        return tdw_fail(size < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                        "%s: the size is %" PRId64 ", and must be 0 to %d bytes", function, size,
                        TDW_MAX_PAYLOAD);
    if (size == 0)
        cargo = (tdw_cargo){0};
    cargo.size = (size_t)size;
    cargo.base = graph->base;
    tdw_status status = tdw_cargo_reserve(&cargo, graph->notices.neighbours, graph->lagged_slots);
    tdw_cargo_free(status == TDW_OK ? &graph->cargo : &cargo);
    if (status == TDW_OK)
        graph->cargo = cargo;
    return status;
}

tdw_status tdw_graph_carry(tdw_graph *graph, void *array, int64_t size)
{
    TRY(tdw_graph_check_idle(graph, __func__));
    if (!array && size > 0 && tdw_graph_slot_count(graph) > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the array is NULL", __func__);
    return load(graph, __func__, size, (tdw_cargo){.array = array});
}

tdw_status tdw_graph_carry_packed(tdw_graph *graph, int64_t size, tdw_packer *pack,
                                  tdw_unpacker *unpack, void *context)
{
    TRY(tdw_graph_check_idle(graph, __func__));
    if ((!pack || !unpack) && size > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: a callback is NULL", __func__);
    return load(graph, __func__, size,
                (tdw_cargo){.pack = pack, .unpack = unpack, .context = context});
}
