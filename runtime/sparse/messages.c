/* Grouping exported rows into messages, and telling their readers. */
#include "sparse/messages.h"

#include "base/sort.h"

enum { RECORD_GHOST, RECORD_MESSAGE };

static tdw_status list_needs(const struct structure *structure, record_list *records)
{
    const struct numbering *numbering = &structure->numbering;
    const int32_t *place = structure->ordering.place;
    for (int32_t ghost = 0; ghost < numbering->ghosts; ghost++)
        TRY(LIST_ADD(*records, (struct record){.rank = structure->coupling.owner[ghost]}));
    for (int64_t k = 0; k < numbering->cut.count && records->at; k++) {
        struct cut_entry entry = numbering->cut.at[k];
        enum side side = place[entry.ghost - numbering->ghosts] < place[entry.row] ? LOWER : UPPER;
        records->at[entry.ghost].kind |= structure->pattern.keeps[side] << side;
    }
    return TDW_OK;
}

/* There is a record for every ghost, so they arrive in the order of the exports. */
tdw_status tdw_sparse_subscribe(struct structure *structure, tdw_status status)
{
    record_list records = {0};
    status = tdw_sparse_exchange(
        structure->runtime, status == TDW_OK ? list_needs(structure, &records) : status, &records);
    for (int64_t k = 0; k < records.count && status == TDW_OK; k++)
        structure->coupling.exports.at[k].sides = records.at[k].kind;
    tdw_free(records.at);
    return status;
}

static tdw_status add_slot(struct messages *messages, bool starts, int64_t source, int32_t slot)
{
    if (starts)
        TRY(LIST_ADD(messages->list, (struct message){(int32_t)messages->slots.count, 0, source}));
    messages->list.at[messages->list.count - 1].count++;
    return LIST_ADD(messages->slots, slot);
}

static bool has_interior_colour(const struct structure *structure, int32_t row)
{
    return structure->colouring.of_row && is_interior(structure->colouring.of_row[row]);
}

/* A key has the tile after which a row is sent, above its reader. Interior rows are read only once
 * the reader has done its own, so in series they all wait for the last and travel together. */
static void find_keys(const struct structure *structure, const struct tiling *tiling,
                      uint64_t *keys)
{
    const struct exported_row *exports = structure->coupling.exports.at;
    for (int64_t first = 0, end = 0; first < structure->coupling.exports.count; first = end) {
        int32_t last = 0;
        for (; end < structure->coupling.exports.count && exports[end].rank == exports[first].rank;
             end++)
            if (tiling->in_series && has_interior_colour(structure, exports[end].row))
                last = TDW_MAX(last, tiling->of_row[exports[end].row]);
        for (int64_t k = first; k < end; k++) {
            int32_t tile = tiling->of_row[exports[k].row];
            tile = has_interior_colour(structure, exports[k].row) ? TDW_MAX(tile, last) : tile;
            keys[k] = (uint64_t)tile << 32 | (uint32_t)exports[k].rank;
        }
    }
}

tdw_status tdw_sparse_list_sends(const struct structure *structure, const struct tiling *tiling,
                                 enum side side, struct messages *sends, record_list *records)
{
    int64_t count = structure->coupling.exports.count;
    uint64_t *keys, previous = UINT64_MAX;
    int32_t *order;
    TRY(TDW_NEW(keys, count));
    find_keys(structure, tiling, keys);
    tdw_status status = tdw_sorted_indices(&order, count, keys);
    for (int64_t k = 0; k < count && status == TDW_OK; k++) {
        struct exported_row exported = structure->coupling.exports.at[order[k]];
        uint64_t key = keys[order[k]];
        if (!(exported.sides >> side & 1))
            continue;
        status = add_slot(sends, key != previous, (int64_t)(key >> 32), exported.row);
        struct record record = {
            exported.rank, (int32_t)side, {exported.ghost, sends->list.count - 1}};
        if (status == TDW_OK)
            status = LIST_ADD(*records, record);
        previous = key;
    }
    tdw_free(keys);
    tdw_free(order);
    return status;
}

tdw_status tdw_sparse_list_receives(const record_list *records, enum side side, int32_t ghosts,
                                    struct messages *receives)
{
    int64_t previous = -1;
    for (int64_t k = 0; k < records->count; k++) {
        const struct record *record = &records->at[k];
        if (record->kind != (int32_t)side)
            continue;
        int64_t sender = node_id(record->rank, record->word[RECORD_MESSAGE]);
        TRY(add_slot(receives, sender != previous, sender,
                     (int32_t)record->word[RECORD_GHOST] - ghosts));
        previous = sender;
    }
    return TDW_OK;
}

void tdw_sparse_free_messages(struct messages *messages)
{
    tdw_free(messages->list.at);
    tdw_free(messages->slots.at);
}
