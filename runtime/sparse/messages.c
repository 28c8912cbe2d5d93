/* Grouping exported rows into messages, and telling their readers. */
#include "sparse/messages.h"

#include "base/sort.h"

enum { RECORD_GHOST, RECORD_MESSAGE };

static tdw_status add_slot(struct messages *messages, bool starts, int64_t source, int32_t slot)
{
    if (starts)
        TRY(LIST_ADD(messages->list, (struct message){(int32_t)messages->slots.count, 0, source}));
    messages->list.at[messages->list.count - 1].count++;
    return LIST_ADD(messages->slots, slot);
}

tdw_status tdw_sparse_list_sends(const struct structure *structure, const struct tiling *tiling,
                                 int32_t kind, struct messages *sends, record_list *records)
{
    const struct exported_row *exports = structure->coupling.exports.at;
    int64_t count = structure->coupling.exports.count;
    uint64_t *keys;
    int32_t *order;
    TRY(TDW_NEW(keys, count));
    for (int64_t k = 0; k < count; k++)
        keys[k] = (uint64_t)tiling->of_row[exports[k].row] << 32 | (uint32_t)exports[k].rank;
    tdw_status status = tdw_sorted_indices(&order, count, keys);
    for (int64_t k = 0; k < count && status == TDW_OK; k++) {
        struct exported_row exported = exports[order[k]];
        status = add_slot(sends, k == 0 || keys[order[k]] != keys[order[k - 1]],
                          tiling->of_row[exported.row], exported.row);
        struct record record = {exported.rank, kind, {exported.ghost, sends->list.count - 1}};
        if (status == TDW_OK)
            status = LIST_ADD(*records, record);
    }
    tdw_free(keys);
    tdw_free(order);
    return status;
}

tdw_status tdw_sparse_list_receives(const record_list *records, int32_t kind, int32_t ghosts,
                                    struct messages *receives)
{
    int64_t previous = -1;
    for (int64_t k = 0; k < records->count; k++) {
        const struct record *record = &records->at[k];
        if (record->kind != kind)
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
