/* Finding owners through a directory, of which each rank keeps an equal range of ids. So no rank
 * holds a table of all ranks. */
#include "sparse/coupling.h"

#include "base/sort.h"
#include "sparse/agreement.h"
#include "sparse/exchange.h"

#include <inttypes.h>
#include <stdlib.h>

/* The records, with their words. */
enum {
    OWNED,   /* to the directory: the first of some consecutive ids, and their number */
    WANTED,  /* to the directory: an id, and its ghost */
    READ_BY, /* to an owner: an id, its ghost, and the rank that has that */
    OWNED_BY /* to a reader: an id, its ghost, and the rank that owns it */
};

static tdw_status write_to_directory(const struct numbering *numbering, int32_t ranks,
                                     record_list *records)
{
    int64_t share = (numbering->global_rows + ranks - 1) / ranks;
    for (int32_t row = 0, count; row < numbering->rows; row += count) {
        int64_t id = id_of(numbering, row);
        int32_t most = (int32_t)TDW_MIN(numbering->rows - row, share - id % share);
        for (count = numbering->ids ? 1 : most;
             count < most && id_of(numbering, row + count) == id + count;)
            count++;
        TRY(LIST_ADD(*records, (struct record){(int32_t)(id / share), OWNED, {id, count}}));
    }
    for (int32_t ghost = 0; ghost < numbering->ghosts; ghost++) {
        int64_t id = numbering->ghost_ids[ghost];
        TRY(LIST_ADD(*records, (struct record){(int32_t)(id / share), WANTED, {id, ghost}}));
    }
    return TDW_OK;
}

/* Sorted by id, each question comes after the range that answers it. */
static tdw_status sort_directory(const record_list *records, int32_t **order)
{
    uint64_t *keys;
    TRY(TDW_NEW(keys, records->count));
    for (int64_t k = 0; k < records->count; k++)
        keys[k] = (uint64_t)records->at[k].word[0] * 2 + (records->at[k].kind == WANTED);
    tdw_status status = tdw_sorted_indices(order, records->count, keys);
    tdw_free(keys);
    return status;
}

/* There are as many rows as ids. So if an id has no owner, some rank finds one that has two. */
static tdw_status answer(const record_list *records, const int32_t *order, int32_t base,
                         record_list *answers)
{
    int64_t end = 0;
    int32_t owner = 0;
    for (int64_t k = 0; k < records->count; k++) {
        const struct record *record = &records->at[order[k]];
        int64_t id = record->word[0], ghost = record->word[1];
        if (record->kind == WANTED) {
            TRY(LIST_ADD(*answers, (struct record){owner, READ_BY, {id, ghost, record->rank}}));
            TRY(LIST_ADD(*answers, (struct record){record->rank, OWNED_BY, {id, ghost, owner}}));
        } else if (id < end) {
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "two rows have the id %" PRId64 ", on ranks %d and %d", id + base,
                            owner, record->rank);
        } else {
            end = id + record->word[1];
            owner = record->rank;
        }
    }
    return TDW_OK;
}

static int by_reader(const void *left, const void *right)
{
    const struct exported_row *a = left, *b = right;
    return a->rank != b->rank ? a->rank - b->rank : a->ghost - b->ghost;
}

static tdw_status read_answers(const record_list *answers, const struct numbering *numbering,
                               struct coupling *coupling)
{
    TRY(TDW_NEW(coupling->owner, numbering->ghosts));
    for (int64_t k = 0; k < answers->count; k++) {
        const int64_t *word = answers->at[k].word;
        if (answers->at[k].kind == OWNED_BY)
            coupling->owner[word[1]] = (int32_t)word[2];
        else
            TRY(LIST_ADD(coupling->exports,
                         (struct exported_row){slot_of(numbering, word[0]), (int32_t)word[2],
                                               (int32_t)word[1], 0}));
    }
    if (coupling->exports.count > 0)
        qsort(coupling->exports.at, (size_t)coupling->exports.count, sizeof(struct exported_row),
              by_reader);
    return TDW_OK;
}

tdw_status tdw_sparse_couple(tdw_runtime *runtime, tdw_status status,
                             const struct numbering *numbering, struct coupling *coupling)
{
    record_list records = {0}, answers = {0};
    int32_t *order = NULL;
    if (status == TDW_OK)
        status = write_to_directory(numbering, tdw_runtime_ranks(runtime), &records);
    status = tdw_sparse_exchange(runtime, status, &records);
    if (status == TDW_OK) {
        status = sort_directory(&records, &order);
        if (status == TDW_OK)
            status = answer(&records, order, numbering->base, &answers);
        status = tdw_sparse_exchange(runtime, status, &answers);
    }
    if (status == TDW_OK)
        status = tdw_sparse_agree(runtime, read_answers(&answers, numbering, coupling), NULL);
    tdw_free(records.at);
    tdw_free(answers.at);
    tdw_free(order);
    return status;
}

void tdw_sparse_free_coupling(struct coupling *coupling)
{
    tdw_free(coupling->owner);
    tdw_free(coupling->exports.at);
}
