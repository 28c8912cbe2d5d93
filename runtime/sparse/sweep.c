/* Building and running a triangle's graph. */
#include "sparse/sweep.h"

#include "sparse/agreement.h"

struct rows {
    const struct structure *structure;
    const struct tiling *tiling;
    struct sweep *sweep;
    int32_t rank;
    LIST_OF(int64_t) start, after, ids;
    LIST_OF(double) weights, priorities;
    /* A source is a tile or, after those, a received message. */
    int32_t *source_of_ghost;
    int32_t *last_reader;     /* per source: a tile plus one, or zero for none yet */
    LIST_OF(int64_t) sources; /* of the tile in hand, by id */
};

static int64_t id_of_source(const struct rows *rows, int32_t source)
{
    return node_id(rows->rank, rows->sweep->sends.list.count + source);
}

static double weight_of(const struct sweep *sweep, struct task task)
{
    const int32_t *slots;
    return task.kind == SOLVE_TILE ? (double)sweep->triangle.tile[task.number].work
                                   : message_of(sweep, task, &slots)->count;
}

static tdw_status add_node(struct rows *rows, struct task task, int64_t id, const int64_t *after,
                           int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        TRY(LIST_ADD(rows->after, after[k]));
    TRY(LIST_ADD(rows->start, rows->after.count));
    TRY(LIST_ADD(rows->ids, id));
    TRY(LIST_ADD(rows->weights, weight_of(rows->sweep, task)));
    /* Messages go first. Tiles go band by band, so that the next rank can start early. */
    TRY(LIST_ADD(rows->priorities,
                 task.kind == SOLVE_TILE ? -rows->tiling->level.at[task.number] : 1));
    return LIST_ADD(rows->sweep->tasks, task);
}

/* A message gets its node just before the first tile that reads it. */
static tdw_status add_source(struct rows *rows, int32_t tile, int32_t source)
{
    int32_t message = source - rows->sweep->triangle.tiles;
    if (message >= 0 && rows->last_reader[source] == 0)
        TRY(add_node(rows, (struct task){RECEIVE, message}, id_of_source(rows, source),
                     &rows->sweep->receives.list.at[message].source, 1));
    rows->last_reader[source] = tile + 1;
    return LIST_ADD(rows->sources, id_of_source(rows, source));
}

static tdw_status find_sources(struct rows *rows, int32_t tile)
{
    const struct tiling *tiling = rows->tiling;
    enum side side = rows->sweep->triangle.side;
    int32_t ghosts = rows->structure->numbering.ghosts;
    rows->sources.count = 0;
    rows->last_reader[tile] = tile + 1;
    if (tiling->in_series && tile > 0)
        TRY(add_source(rows, tile, tile - 1));
    for (int32_t k = tiling->first.at[tile]; k < tiling->first.at[tile + 1]; k++) {
        const struct shape *shape = rows->structure->pattern.shape[tiling->rows[k]];
        if (tiling->in_series && !shape->has_ghosts[side])
            continue;
        const int32_t *offsets = offsets_of(shape, side);
        for (int32_t entry = 0; entry < shape->length[side]; entry++) {
            int32_t slot = tiling->rows[k] + offsets[entry];
            int32_t source = slot < 0 ? rows->source_of_ghost[slot + ghosts] : tiling->of_row[slot];
            if (rows->last_reader[source] != tile + 1)
                TRY(add_source(rows, tile, source));
        }
    }
    return TDW_OK;
}

/* Nodes come in a topological order, with each message next to its tile. */
static tdw_status list_nodes(struct rows *rows)
{
    const struct messages *sends = &rows->sweep->sends, *receives = &rows->sweep->receives;
    int32_t tiles = rows->sweep->triangle.tiles, ghosts = rows->structure->numbering.ghosts;
    TRY(TDW_NEW(rows->source_of_ghost, ghosts));
    TRY(TDW_NEW(rows->last_reader, tiles + receives->list.count));
    for (int32_t message = 0; message < receives->list.count; message++)
        for (int32_t k = 0; k < receives->list.at[message].count; k++)
            rows->source_of_ghost[receives->slots.at[receives->list.at[message].first + k] +
                                  ghosts] = tiles + message;
    TRY(LIST_ADD(rows->start, 0));
    for (int32_t tile = 0, send = 0; tile < tiles; tile++) {
        int64_t id = id_of_source(rows, tile);
        TRY(find_sources(rows, tile));
        TRY(add_node(rows, (struct task){SOLVE_TILE, tile}, id, rows->sources.at,
                     rows->sources.count));
        for (; send < sends->list.count && sends->list.at[send].source == tile; send++)
            TRY(add_node(rows, (struct task){SEND, send}, node_id(rows->rank, send), &id, 1));
    }
    return TDW_OK;
}

tdw_status tdw_sparse_build_graph(const struct structure *structure, tdw_status status,
                                  const struct tiling *tiling, struct sweep *sweep)
{
    struct rows rows = {.structure = structure,
                        .tiling = tiling,
                        .sweep = sweep,
                        .rank = tdw_runtime_rank(structure->runtime)};
    tdw_sparse_defer(structure->runtime, status == TDW_OK ? list_nodes(&rows) : status);
    /* A cluster could hold a message back until the long tiles after it were done. */
    bool singly = tiling->in_series && sweep->sends.list.count > 0;
    tdw_graph_spec spec = {.nodes = rows.ids.count,
                           .row_start = rows.start.at,
                           .after = rows.after.at,
                           .ids = rows.ids.at,
                           .weights = rows.weights.at,
                           .priorities = tiling->is_pipelined || singly ? rows.priorities.at : NULL,
                           .clustering = singly ? TDW_CLUSTERING_NONE : TDW_CLUSTERING_AUTO};
    status = tdw_graph_create(structure->runtime, &spec, &sweep->graph);
    tdw_free(rows.start.at);
    tdw_free(rows.after.at);
    tdw_free(rows.ids.at);
    tdw_free(rows.weights.at);
    tdw_free(rows.priorities.at);
    tdw_free(rows.source_of_ghost);
    tdw_free(rows.last_reader);
    tdw_free(rows.sources.at);
    return status;
}

tdw_status tdw_sparse_place_payloads(const struct sweep *sweep, payload_length *length,
                                     const void *context, struct payloads *payloads)
{
    int32_t graph_slots = tdw_graph_slot_count(sweep->graph);
    TRY(TDW_NEW(payloads->offset, graph_slots + 1));
    for (int32_t node = 0; node < sweep->tasks.count; node++) {
        const int32_t *slots;
        struct task task = sweep->tasks.at[node];
        if (task.kind == SOLVE_TILE)
            continue;
        for (int32_t k = message_of(sweep, task, &slots)->count - 1; k >= 0; k--)
            payloads->offset[payload_slot(sweep, node) + 1] +=
                length ? length(context, slots[k]) : 1;
    }
    for (int32_t slot = 0; slot < graph_slots; slot++)
        payloads->offset[slot + 1] += payloads->offset[slot];
    return TDW_OK;
}

tdw_status tdw_sparse_size_payloads(const struct sweep *sweep, size_t element_bytes,
                                    struct payloads *payloads)
{
    if (payloads->element_bytes == element_bytes)
        return TDW_OK;
    size_t elements = (size_t)payloads->offset[tdw_graph_slot_count(sweep->graph)];
    tdw_free(payloads->buffer);
    payloads->buffer = tdw_allocate(elements, element_bytes, alignof(max_align_t));
    payloads->element_bytes = payloads->buffer ? element_bytes : 0;
    return payloads->buffer ? TDW_OK : TDW_ERROR_MEMORY;
}

void tdw_sparse_free_payloads(struct payloads *payloads)
{
    tdw_free(payloads->offset);
    tdw_free(payloads->buffer);
}

static void *locate_payload(void *context, const tdw_port *port, int64_t *length)
{
    const struct payloads *payloads = context;
    const int64_t *offset = &payloads->offset[port->slot];
    *length = offset[1] - offset[0];
    return payloads->buffer + (size_t)offset[0] * payloads->element_bytes;
}

tdw_status tdw_sparse_run(tdw_runtime *runtime, tdw_run_set *set, tdw_status status,
                          const struct sweep_run *runs, int32_t count)
{
    tdw_sparse_defer(runtime, status);
    for (int32_t k = 0, before = 0; k < count; k++) {
        const struct payloads *payloads = runs[k].payloads;
        int32_t follows = before;
        tdw_payload payload = {.size = (int64_t)payloads->element_bytes,
                               .locate = locate_payload,
                               .context = (void *)payloads};
        tdw_run_spec spec = {.body = runs[k].body,
                             .context = runs[k].context,
                             .payload = &payload,
                             .follows = &follows,
                             .follows_count = k > 0};
        TRY(tdw_graph_start(runs[k].sweep->graph, set, &spec, &before));
    }
    return tdw_run_set_wait(set);
}
