/* The steps of building topologies, in their order. */
#include "topology/build.h"

#include "base/memory.h"
#include "topology/priority.h"
#include "topology/reverse.h"
#include "topology/side_by_side.h"

#include <inttypes.h>
#include <string.h>

static tdw_status keep_ids(tdw_builder *builder, const tdw_graph_spec *spec,
                           const tdw_topology *like)
{
    if (spec->nodes < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec has %" PRId64 " nodes", spec->nodes);
    TRY(tdw_check_graph_size(spec->nodes, "nodes"));
    builder->nodes = (int32_t)spec->nodes;
    builder->base = spec->base;
    if (like)
        builder->ids = like->ids;
    else
        TRY(TDW_NEW(builder->ids, 1));
    builder->ids->users++;
    if (like || !spec->ids || spec->nodes == 0)
        return TDW_OK;
    builder->ids->lent = spec->rows == TDW_ROWS_LEND;
    int64_t *copy = NULL;
    if (!builder->ids->lent) {
        TRY(TDW_NEW_RAW(copy, spec->nodes));
        tdw_prefault(copy, (size_t)spec->nodes * sizeof *copy);
        memcpy(copy, spec->ids, (size_t)spec->nodes * sizeof *copy);
    }
    builder->ids->of_node = copy ? copy : spec->ids;
    return TDW_OK;
}

tdw_status tdw_builder_open(tdw_builder *builder, tdw_runtime *runtime, tdw_status status,
                            const tdw_graph_spec *spec, const tdw_topology *like)
{
    tdw_comm *comm = &runtime->comm;
    *builder = (tdw_builder){.runtime = runtime, .comm = comm};
    TRY(tdw_comm_agree(comm, status == TDW_OK ? keep_ids(builder, spec, like) : status));

    enum { NODES, WITH_IDS, TOTALS };
    const int64_t *ids = builder->ids->of_node;
    int64_t total[TOTALS] = {[NODES] = builder->nodes, [WITH_IDS] = ids ? builder->nodes : 0};
    TRY(tdw_comm_combine(comm, total, TOTALS, MPI_SUM));
    builder->global_nodes = total[NODES];
    builder->own_ids = total[WITH_IDS] > 0;
    if (builder->own_ids && total[WITH_IDS] < total[NODES])
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "some ranks give ids for their nodes and others do not");
    if (!like && !builder->own_ids) {
        TRY(tdw_comm_sum_before(comm, builder->nodes, &builder->ids->first));
        builder->ids->first += spec->base;
    }
    if (builder->own_ids)
        status = tdw_id_map_create(&builder->id_map, ids, builder->nodes, builder->base);
    return tdw_directory_open(builder, status);
}

void tdw_builder_close(tdw_builder *builder)
{
    tdw_ids_release(builder->ids);
    tdw_id_map_free(&builder->id_map);
    tdw_directory_close(&builder->directory);
}

tdw_status tdw_draft_start(const tdw_builder *builder, const tdw_graph_spec *spec,
                           tdw_topology *topology, tdw_draft *draft)
{
    *draft = (tdw_draft){.topology = topology};
    TRY(tdw_rows_read(builder, spec, draft));
    topology->rule = spec->priority;
    topology->prioritised = spec->priorities || spec->priority != TDW_PRIORITY_WAITING;
    return spec->priorities ? tdw_rank_by_numbers(topology, spec->priorities, &topology->ranking)
                            : TDW_OK;
}

void tdw_draft_free(tdw_draft *draft)
{
    tdw_free(draft->foreign_entry);
    tdw_free(draft->import_waiting);
    tdw_free(draft->level);
    tdw_free(draft->ports);
    tdw_free(draft->edge_weights);
    *draft = (tdw_draft){0};
}

static tdw_status copy_weights(const tdw_topology *original, tdw_topology *topology)
{
    if (!original->weights)
        return TDW_OK;
    TRY(TDW_NEW_RAW(topology->weights, original->dag.nodes));
    memcpy(topology->weights, original->weights, (size_t)original->dag.nodes * sizeof(float));
    return TDW_OK;
}

tdw_status tdw_draft_start_reversed(const tdw_builder *builder, const tdw_topology *original,
                                    tdw_priority rule, tdw_topology *topology, tdw_draft *draft)
{
    tdw_reversed_rows rows;
    tdw_status status = tdw_reversed_rows_create(builder->comm, original, &rows);
    tdw_graph_spec spec = {.nodes = original->dag.nodes,
                           .row_start_32 = rows.start,
                           .after = rows.after,
                           .lagged = original->global_lagged_edges > 0 ? rows.lagged : NULL,
                           .priority = rule,
                           .base = original->base};
    if (status == TDW_OK)
        status = tdw_draft_start(builder, &spec, topology, draft);
    topology->reversed_entries = rows.entries;
    rows.entries = NULL;
    tdw_reversed_rows_free(&rows);
    return status == TDW_OK ? copy_weights(original, topology) : status;
}

static tdw_status order_nodes(void *drafts, int32_t graph)
{
    return tdw_draft_order_nodes(&((tdw_draft *)drafts)[graph]);
}

/* Build as far as knowing whether there are cycles. */
static tdw_status link_and_walk(const tdw_builder *builder, tdw_status status, tdw_draft *drafts,
                                int32_t count)
{
    if (status == TDW_OK)
        status = tdw_side_by_side(builder->runtime, count, order_nodes, drafts);
    bool has_imports = builder->comm->ranks > 1;
    for (int32_t k = 0; k < count && status == TDW_OK; k++)
        has_imports |= tdw_topology_imports(drafts[k].topology) > 0;
    if (has_imports || status != TDW_OK) {
        TRY(tdw_directory_locate(builder, status, drafts, count));
        TRY(tdw_drafts_link(builder, drafts, count));
    }
    TRY(tdw_drafts_walk(builder, drafts, count));
    return tdw_drafts_order_boundaries(builder, drafts, count);
}

/* The rows of a draft, as its user could have given them. */
struct spelled_rows {
    int32_t *start, *ports;
    int64_t *after;
    uint8_t *lagged;
};

static tdw_status read_again(const tdw_builder *builder, tdw_draft *draft,
                             struct spelled_rows *rows)
{
    tdw_topology *topology = draft->topology;
    const tdw_dag *dag = &topology->dag;
    int32_t base = topology->base, entries = tdw_dag_entries(dag);
    TRY(TDW_NEW_RAW(rows->start, dag->nodes + 1));
    TRY(TDW_NEW(rows->after, entries));
    TRY(TDW_NEW_RAW(rows->ports, entries));
    for (int32_t node = 0; node <= dag->nodes; node++)
        rows->start[node] = dag->row_start[node] + base;
    for (int32_t entry = 0; entry < entries; entry++) {
        int32_t slot = dag->slots[entry];
        rows->ports[entry] = slot == TDW_NO_SLOT ? base - 1
                             : draft->ports      ? draft->ports[entry]
                                                 : base;
        rows->lagged[entry] |= slot >= dag->nodes + dag->ghosts;
        if (slot != TDW_NO_SLOT)
            rows->after[entry] = tdw_topology_id(topology, slot);
    }

    tdw_topology kept = {.weights = topology->weights,
                         .rule = topology->rule,
                         .prioritised = topology->prioritised,
                         .ranking = topology->ranking};
    topology->weights = NULL;
    topology->ranking = (tdw_ranking){0};
    tdw_topology_free(topology);
    tdw_draft_free(draft);
    *topology = kept;
    draft->topology = topology;
    return tdw_rows_read(builder,
                         &(tdw_graph_spec){.nodes = builder->nodes,
                                           .row_start_32 = rows->start,
                                           .after = rows->after,
                                           .ports = rows->ports,
                                           .lagged = rows->lagged,
                                           .base = base},
                         draft);
}

static tdw_status rebuild_with_lag(const tdw_builder *builder, tdw_draft *draft)
{
    struct spelled_rows rows = {0};
    tdw_status status =
        tdw_comm_agree(builder->comm, TDW_NEW(rows.lagged, tdw_dag_entries(&draft->topology->dag)));
    if (status == TDW_OK)
        status = tdw_draft_choose_lagged(builder->comm, draft, rows.lagged);
    bool agreed = status != TDW_OK;
    if (!agreed)
        status = read_again(builder, draft, &rows);
    tdw_free(rows.start);
    tdw_free(rows.after);
    tdw_free(rows.ports);
    tdw_free(rows.lagged);
    return agreed ? status : link_and_walk(builder, status, draft, 1);
}

/* The rules look downstream, so they take a walk of the reversed graph. */
static tdw_status rank_by_rule(const tdw_builder *builder, tdw_topology *topology)
{
    tdw_topology reversed = {0};
    tdw_draft draft = {0};
    tdw_status status =
        tdw_draft_start_reversed(builder, topology, TDW_PRIORITY_WAITING, &reversed, &draft);
    draft.keeps_levels = true;
    status = link_and_walk(builder, status, &draft, 1);
    if (status == TDW_OK)
        status = tdw_comm_agree(builder->comm, tdw_rank_by_rule(topology->rule, &reversed,
                                                                draft.level, &topology->ranking));
    tdw_draft_free(&draft);
    tdw_topology_free(&reversed);
    return status;
}

static tdw_status copy_from_one(int32_t **copy, const int32_t *values, int32_t count)
{
    TRY(TDW_NEW_RAW(*copy, count));
    tdw_prefault(*copy, (size_t)count * sizeof **copy);
    tdw_add_one(values, count, *copy);
    return TDW_OK;
}

static tdw_status count_from_base(tdw_draft *drafts, int32_t count)
{
    for (int32_t k = 0; k < count; k++) {
        tdw_topology *topology = drafts[k].topology;
        const tdw_dag *dag = &topology->dag;
        TDW_ASSERT(tdw_topology_is_valid(topology));
        if (topology->base == 0)
            continue;
        TRY(copy_from_one(&topology->based_row_start, dag->row_start, dag->nodes + 1));
        TRY(copy_from_one(&topology->based_slots, dag->slots, tdw_dag_entries(dag)));
    }
    return TDW_OK;
}

tdw_status tdw_drafts_complete(const tdw_builder *builder, tdw_status status, tdw_cycles cycles,
                               tdw_draft *drafts, int32_t count)
{
    TRY(link_and_walk(builder, status, drafts, count));
    for (tdw_draft *draft = drafts; draft < drafts + count; draft++) {
        if (draft->cyclic && cycles == TDW_CYCLES_LAG)
            TRY(rebuild_with_lag(builder, draft));
        if (draft->cyclic)
            return tdw_draft_report_cycle(builder->comm, draft);
        if (draft->topology->rule != TDW_PRIORITY_WAITING)
            TRY(rank_by_rule(builder, draft->topology));
    }
    return tdw_comm_agree(builder->comm, count_from_base(drafts, count));
}
