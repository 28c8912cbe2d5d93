/* From the global ids of rows and columns to this rank's slots.
 *
 * A row's slot is its number on this rank, so that the caller's vectors are used as they are. A
 * ghost is a column that another rank owns. Ghosts have the slots from -ghosts to -1, by id. */
#ifndef TDW_SPARSE_NUMBERING_H
#define TDW_SPARSE_NUMBERING_H

#include "sparse/list.h"
#include "sparse/matrix.h"

#define NO_SLOT INT32_MIN

/* An entry in a ghost's column. */
struct cut_entry {
    int32_t row, ghost;
};

struct numbering {
    int32_t rows, ghosts, base;
    int64_t global_rows;
    int64_t first_id;   /* if ids are consecutive */
    int64_t *ids;       /* per row, if they are not */
    int64_t *ghost_ids; /* increasing */
    struct id_slot *table;
    uint64_t table_mask;
    LIST_OF(struct cut_entry) cut; /* by row */
};

/* Check the ids and columns, and find the ghosts. Set `global_rows` and `first_id` first. */
tdw_status tdw_sparse_number(const struct matrix *matrix, struct numbering *numbering);
void tdw_sparse_free_numbering(struct numbering *numbering);
int64_t tdw_sparse_numbering_bytes(const struct numbering *numbering);

/* The slot of a ghost, or of a row whose id was given, or else NO_SLOT. */
int32_t tdw_sparse_look_up(const struct numbering *numbering, int64_t id);

/* Write the slot of each entry of one block's row, and return how many there are. */
int32_t tdw_sparse_read_slots(const struct matrix *matrix, const struct numbering *numbering,
                              int32_t block, int32_t row, int32_t *slots);

static inline int32_t slot_of(const struct numbering *numbering, int64_t id)
{
    uint64_t row = (uint64_t)id - (uint64_t)numbering->first_id;
    return !numbering->ids && row < (uint64_t)numbering->rows ? (int32_t)row
                                                              : tdw_sparse_look_up(numbering, id);
}

static inline int64_t id_of(const struct numbering *numbering, int32_t slot)
{
    if (slot < 0)
        return numbering->ghost_ids[slot + numbering->ghosts];
    return numbering->ids ? numbering->ids[slot] : numbering->first_id + slot;
}

#endif
