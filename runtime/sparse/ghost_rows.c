/* A record has a ghost and the next few of its columns, by id. Unused words are negative. */
#include "sparse/ghost_rows.h"

enum { RECORD_COLUMNS = 3 };

tdw_status tdw_sparse_send_ghost_rows(const struct structure *structure, int32_t kind,
                                      record_list *records)
{
    for (int64_t k = 0; k < structure->coupling.exports.count; k++) {
        struct exported_row exported = structure->coupling.exports.at[k];
        const struct shape *shape = structure->pattern.shape[exported.row];
        if (!(exported.sides >> LOWER & 1))
            continue;
        for (int32_t entry = 0; entry < shape->length[UPPER]; entry++) {
            if (entry % RECORD_COLUMNS == 0)
                TRY(LIST_ADD(*records,
                             (struct record){exported.rank, kind, {exported.ghost, -1, -1, -1}}));
            records->at[records->count - 1].word[1 + entry % RECORD_COLUMNS] =
                id_of(&structure->numbering, exported.row + offsets_of(shape, UPPER)[entry]);
        }
    }
    return TDW_OK;
}

tdw_status tdw_sparse_receive_ghost_rows(const struct numbering *numbering, int32_t kind,
                                         const record_list *records, struct ghost_rows *rows)
{
    TRY(TDW_NEW(rows->row, numbering->ghosts));
    for (int64_t k = 0; k < records->count; k++) {
        const int64_t *word = records->at[k].word;
        if (records->at[k].kind != kind)
            continue;
        struct ghost_row *row = &rows->row[word[0]];
        if (row->length == 0)
            row->first = rows->slots.count;
        for (int column = 1; column <= RECORD_COLUMNS && word[column] >= 0; column++) {
            int32_t slot = slot_of(numbering, word[column]), entry = row->length++;
            if (slot == NO_SLOT)
                continue;
            TRY(LIST_ADD(rows->slots, slot));
            TRY(LIST_ADD(rows->entries, entry));
            row->kept++;
        }
    }
    return TDW_OK;
}

void tdw_sparse_free_ghost_rows(struct ghost_rows *rows)
{
    tdw_free(rows->row);
    tdw_free(rows->slots.at);
    tdw_free(rows->entries.at);
}
