/* Numbering exports, and the ghosts that match them, in the order in which their owner will finish
 * them. A cluster's values then travel as one run, and a reader knows which ghosts come first. */
#include "topology/draft.h"

#include "base/memory.h"
#include "base/sort.h"
#include "topology/boundary_order.h"
#include "topology/side_by_side.h"

/* A ghost's graph and its old number among its owner's, and when it is due. */
enum { MOVED_GHOST, MOVED_DUE, MOVE_WORDS };

struct sorter {
    int32_t *place; /* per boundary node */
    uint64_t *keys;
    int32_t *old, *waiting;
    tdw_export *exports;
};

static tdw_status sort_exports(tdw_topology *topology, int64_t graph, tdw_records *moves,
                               struct sorter *sorter)
{
    int32_t count = topology->export_count[TDW_DIRECT];
    TRY(TDW_NEW_RAW(sorter->place, topology->dag.nodes));
    TRY(TDW_NEW_RAW(sorter->keys, count));
    TRY(TDW_NEW_RAW(sorter->waiting, count));
    TRY(TDW_NEW_RAW(sorter->exports, count));
    for (int32_t place = 0; place < topology->boundary.count; place++)
        sorter->place[topology->boundary.nodes[place]] = place;
    for (int32_t k = 0; k < count; k++) {
        sorter->keys[k] = (uint64_t)tdw_topology_reader(topology, k) << 32 |
                          (uint64_t)sorter->place[topology->exports[k].node];
        sorter->exports[k] = topology->exports[k];
        sorter->waiting[k] = topology->waiting[k];
    }
    TRY(tdw_sorted_indices(&sorter->old, count, sorter->keys));
    for (int32_t k = 0; k < count; k++) {
        int32_t old = sorter->old[k], node = sorter->exports[old].node;
        const tdw_neighbour *reader = &topology->neighbour[sorter->keys[old] >> 32];
        topology->exports[k] = sorter->exports[old];
        topology->waiting[k] = sorter->waiting[old];
        int64_t *move = tdw_records_add(moves, reader->rank);
        move[MOVED_GHOST] = graph << 32 | (old - reader->first_export[TDW_DIRECT]);
        move[MOVED_DUE] = (int64_t)topology->stage[node] << 16 |
                          ((int64_t)sorter->place[node] << 16) / topology->boundary.count;
    }
    return TDW_OK;
}

enum { GRAPHS_PER_STAGE = 8 };

static bool takes_part(const tdw_draft *draft)
{
    return !draft->cyclic && !draft->keeps_levels && tdw_topology_is_connected(draft->topology);
}

struct batch {
    tdw_draft *drafts;
    int32_t count, ranks;
};

static tdw_status order_boundary(void *context, int32_t graph)
{
    const struct batch *batch = context;
    tdw_draft *draft = &batch->drafts[graph];
    if (draft->is_ordered || !takes_part(draft))
        return TDW_OK;
    /* Where other graphs' runs fill the pipeline, getting values out early gains nothing. */
    bool is_filled = batch->count / GRAPHS_PER_STAGE >=
                     TDW_MAX(TDW_MIN(draft->topology->stages, batch->ranks), 1);
    draft->is_ordered = true;
    return tdw_boundary_choose_order(draft->topology, is_filled ? NULL : draft->level);
}

static tdw_status order_boundaries(const tdw_builder *builder, tdw_draft *drafts, int32_t count)
{
    if (drafts->ordering == TDW_OK)
        drafts->ordering = tdw_side_by_side(builder->runtime, count, order_boundary,
                                            &(struct batch){drafts, count, builder->comm->ranks});
    return drafts->ordering;
}

/* With more graphs, the order depends on the stages, which are not known yet. */
void tdw_drafts_order_early(const tdw_builder *builder, tdw_draft *drafts, int32_t count)
{
    if (count < GRAPHS_PER_STAGE)
        (void)order_boundaries(builder, drafts, count);
}

static tdw_status list_moves(const tdw_builder *builder, tdw_draft *drafts, int32_t count,
                             tdw_records *moves)
{
    TRY(order_boundaries(builder, drafts, count));
    int64_t exports = 0;
    for (int32_t k = 0; k < count; k++)
        exports += drafts[k].topology->export_count[TDW_DIRECT];
    TRY(tdw_records_create(moves, exports, MOVE_WORDS));
    for (int32_t k = 0; k < count; k++) {
        if (!takes_part(&drafts[k]))
            continue;
        struct sorter sorter = {0};
        tdw_status status = sort_exports(drafts[k].topology, k, moves, &sorter);
        tdw_free(sorter.place);
        tdw_free(sorter.keys);
        tdw_free(sorter.old);
        tdw_free(sorter.waiting);
        tdw_free(sorter.exports);
        TRY(status);
    }
    return TDW_OK;
}

/* `listed` has the graph's moves, which are by owner and in the owner's new order. */
static tdw_status move_ghosts(tdw_draft *draft, const tdw_records *moves, const int32_t *listed,
                              int32_t *old, uint64_t *due)
{
    tdw_topology *topology = draft->topology;
    int32_t ghosts = topology->dag.ghosts;
    const tdw_neighbour *owner = topology->neighbour;
    for (int32_t ghost = 0; ghost < ghosts; ghost++) {
        const int64_t *move = tdw_record_at(moves, listed[ghost]);
        while (owner->rank != moves->rank[listed[ghost]])
            owner++;
        old[ghost] = owner->first_import[TDW_DIRECT] + (int32_t)(move[MOVED_GHOST] & INT32_MAX);
        due[ghost] = (uint64_t)move[MOVED_DUE];
    }
    TRY(tdw_draft_renumber_imports(draft, old, ghosts));
    TRY(TDW_NEW_RAW(topology->arrival, ghosts));
    for (int32_t ghost = 0; ghost < ghosts; ghost++)
        old[ghost] = ghost;
    TRY(tdw_sort_by_key(old, ghosts, due));
    for (int32_t place = 0; place < ghosts; place++)
        topology->arrival[old[place]] = place;
    return TDW_OK;
}

static tdw_status apply_moves(tdw_draft *drafts, int32_t count, const tdw_records *moves)
{
    uint64_t *keys;
    int32_t *by_graph = NULL, *old = NULL;
    TRY(TDW_NEW_RAW(keys, moves->count));
    for (int32_t k = 0; k < moves->count; k++)
        keys[k] = (uint64_t)tdw_record_at(moves, k)[MOVED_GHOST] >> 32;
    tdw_status status = tdw_sorted_indices(&by_graph, moves->count, keys);
    if (status == TDW_OK)
        status = TDW_NEW_RAW(old, moves->count);
    for (int32_t k = 0, first = 0; k < count && status == TDW_OK; k++)
        if (takes_part(&drafts[k])) {
            status = move_ghosts(&drafts[k], moves, by_graph + first, old, keys);
            first += drafts[k].topology->dag.ghosts;
        }
    tdw_free(keys);
    tdw_free(by_graph);
    tdw_free(old);
    return status;
}

tdw_status tdw_drafts_order_boundaries(const tdw_builder *builder, tdw_draft *drafts, int32_t count)
{
    if (builder->comm->ranks == 1)
        return TDW_OK;
    tdw_records moves = {0};
    tdw_status status =
        tdw_exchange(builder->comm, list_moves(builder, drafts, count, &moves), &moves);
    if (status == TDW_OK)
        status = tdw_comm_agree(builder->comm, apply_moves(drafts, count, &moves));
    tdw_records_free(&moves);
    return status;
}
