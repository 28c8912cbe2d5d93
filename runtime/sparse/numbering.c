/* Finding the ghosts, and the hash table from ids to slots. */
#include "sparse/numbering.h"

#include "base/sort.h"

#include <inttypes.h>
#include <tideway/graph.h>

/* Ids of one group lie side by side in the table, as neighbouring rows look up neighbouring ids. */
enum { GROUP = 8 };

struct id_slot {
    uint64_t key; /* the id plus one, or zero if this place is free */
    int32_t slot;
};

typedef LIST_OF(uint64_t) id_list;

/* The step is odd, so the search comes to every place. */
static struct id_slot *find(const struct numbering *numbering, int64_t id)
{
    uint64_t key = (uint64_t)id + 1, hash = tdw_mix(key / GROUP);
    for (uint64_t place = hash + key % GROUP;; place += hash >> 32 | 1) {
        struct id_slot *found = &numbering->table[place & numbering->table_mask];
        if (found->key == key || found->key == 0)
            return found;
    }
}

int32_t tdw_sparse_look_up(const struct numbering *numbering, int64_t id)
{
    const struct id_slot *found = find(numbering, id);
    return found->key ? found->slot : NO_SLOT;
}

/* Make the table anew, for the ids and ghosts that are known so far. */
static tdw_status fill_table(struct numbering *numbering)
{
    int32_t rows = numbering->ids ? numbering->rows : 0;
    uint64_t places = 2;
    while (places < 2 * ((uint64_t)rows + (uint64_t)numbering->ghosts))
        places *= 2;
    tdw_free(numbering->table);
    TRY(TDW_NEW(numbering->table, places));
    numbering->table_mask = places - 1;
    for (int32_t slot = -numbering->ghosts; slot < rows; slot++)
        *find(numbering, id_of(numbering, slot)) =
            (struct id_slot){(uint64_t)id_of(numbering, slot) + 1, slot};
    return TDW_OK;
}

/* Ids that turn out to be consecutive need no table. */
static tdw_status copy_ids(const struct matrix *matrix, struct numbering *numbering)
{
    bool consecutive = true;
    TRY(TDW_NEW(numbering->ids, matrix->rows));
    for (int32_t row = 0; row < matrix->rows; row++) {
        int64_t id = numbering->ids[row] =
            index_at(matrix->ids, matrix->id_type, row, matrix->base);
        if (id < 0 || id >= numbering->global_rows)
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "a row has the id %" PRId64 ", but ids go from %d to %" PRId64,
                            (int64_t)((uint64_t)id + (uint64_t)matrix->base), matrix->base,
                            numbering->global_rows - 1 + matrix->base);
        consecutive &= id == numbering->ids[0] + row;
    }
    if (consecutive) {
        numbering->first_id = numbering->ids[0];
        tdw_free(numbering->ids);
        numbering->ids = NULL;
    }
    return TDW_OK;
}

static tdw_status refuse_column(const struct numbering *numbering, int32_t row, int64_t column,
                                const char *where, int64_t columns)
{
    return tdw_fail(TDW_ERROR_ARGUMENT,
                    "row %" PRId64 " has column %" PRId64
                    ", but those of %s go from %d to %" PRId64,
                    id_of(numbering, row) + numbering->base,
                    (int64_t)((uint64_t)column + (uint64_t)numbering->base), where, numbering->base,
                    columns - 1 + numbering->base);
}

/* Check an entry that has no slot yet, and note it if it is a ghost's. */
static tdw_status note_ghost(const struct matrix *matrix, struct numbering *numbering,
                             int32_t block, int32_t row, int64_t entry, id_list *ids)
{
    int64_t column = column_at(matrix, block, entry), id = column_id(matrix, column);
    if (matrix->split && block == DIAGONAL_BLOCK)
        return refuse_column(numbering, row, column, "the diagonal block", matrix->rows);
    if (matrix->ghost_ids && (column < 0 || column >= matrix->ghosts))
        return refuse_column(numbering, row, column, "the off-diagonal block", matrix->ghosts);
    if (id < 0 || id >= numbering->global_rows)
        return refuse_column(numbering, row, id, "the matrix", numbering->global_rows);
    if (ids->count == TDW_MAX_GRAPH_SIZE - matrix->rows)
        return tdw_fail(TDW_ERROR_LIMIT,
                        "a rank has more than %d rows and entries in other ranks' columns. Use "
                        "more ranks",
                        TDW_MAX_GRAPH_SIZE);
    TRY(LIST_ADD(numbering->cut, (struct cut_entry){.row = row}));
    return LIST_ADD(*ids, (uint64_t)id);
}

static tdw_status find_cut(const struct matrix *matrix, struct numbering *numbering, int32_t *slots,
                           id_list *ids)
{
    for (int32_t row = 0; row < matrix->rows; row++)
        for (int32_t block = 0; block < matrix->blocks; block++) {
            int32_t count = tdw_sparse_read_slots(matrix, numbering, block, row, slots);
            for (int32_t k = 0; k < count; k++)
                if (slots[k] == NO_SLOT)
                    TRY(note_ghost(matrix, numbering, block, row, row_start(matrix, block, row) + k,
                                   ids));
        }
    return TDW_OK;
}

static tdw_status number_ghosts(struct numbering *numbering, const id_list *ids)
{
    int32_t *by_id;
    TRY(TDW_NEW(numbering->ghost_ids, ids->count));
    tdw_status status = tdw_sorted_indices(&by_id, ids->count, ids->at);
    for (int64_t k = 0; k < ids->count && status == TDW_OK; k++) {
        if (k == 0 || ids->at[by_id[k]] != ids->at[by_id[k - 1]])
            numbering->ghost_ids[numbering->ghosts++] = (int64_t)ids->at[by_id[k]];
        numbering->cut.at[by_id[k]].ghost = numbering->ghosts - 1;
    }
    tdw_free(by_id);
    TRY(status);
    return fill_table(numbering);
}

tdw_status tdw_sparse_number(const struct matrix *matrix, struct numbering *numbering)
{
    numbering->rows = matrix->rows;
    numbering->base = matrix->base;
    if (matrix->ids && matrix->rows > 0)
        TRY(copy_ids(matrix, numbering));
    TRY(fill_table(numbering));
    int32_t *slots;
    id_list ids = {0};
    TRY(TDW_NEW(slots, matrix->longest_row));
    tdw_status status = find_cut(matrix, numbering, slots, &ids);
    if (status == TDW_OK && ids.count > 0)
        status = number_ghosts(numbering, &ids);
    tdw_free(slots);
    tdw_free(ids.at);
    return status;
}

void tdw_sparse_free_numbering(struct numbering *numbering)
{
    tdw_free(numbering->ids);
    tdw_free(numbering->ghost_ids);
    tdw_free(numbering->table);
    tdw_free(numbering->cut.at);
}

int64_t tdw_sparse_numbering_bytes(const struct numbering *numbering)
{
    return tdw_allocated(numbering->ids) + tdw_allocated(numbering->ghost_ids) +
           tdw_allocated(numbering->table) + tdw_allocated(numbering->cut.at);
}

/* With a constant type, this is a tight loop for the columns that count this rank's rows. */
static inline void read_columns(const struct matrix *matrix, const struct numbering *numbering,
                                int32_t block, tdw_type type, int64_t start, int32_t count,
                                int32_t *restrict slots)
{
    const void *columns = matrix->block[block].columns;
    bool are_rows = matrix->split && block == DIAGONAL_BLOCK;
    uint64_t first = are_rows ? 0 : (uint64_t)numbering->first_id;
    uint64_t rows = are_rows || !(numbering->ids || matrix->ghost_ids) ? (uint64_t)matrix->rows : 0;
    for (int32_t k = 0; k < count; k++) {
        int64_t column = index_at(columns, type, start + k, matrix->base);
        if (__builtin_expect((uint64_t)column - first < rows, 1))
            slots[k] = (int32_t)((uint64_t)column - first);
        else
            slots[k] = are_rows ? NO_SLOT : slot_of(numbering, column_id(matrix, column));
    }
}

int32_t tdw_sparse_read_slots(const struct matrix *matrix, const struct numbering *numbering,
                              int32_t block, int32_t row, int32_t *slots)
{
    int64_t start = row_start(matrix, block, row);
    int32_t count = (int32_t)(row_start(matrix, block, row + 1) - start);
    tdw_type type = matrix->block[block].column_type;
    if (type == TDW_TYPE_INT32)
        read_columns(matrix, numbering, block, TDW_TYPE_INT32, start, count, slots);
    else if (type == TDW_TYPE_UINT32)
        read_columns(matrix, numbering, block, TDW_TYPE_UINT32, start, count, slots);
    else
        read_columns(matrix, numbering, block, TDW_TYPE_INT64, start, count, slots);
    return count;
}
