/* The ghosts' rows of U, with which ILU eliminates this rank's entries in their columns. */
#ifndef TDW_SPARSE_GHOST_ROWS_H
#define TDW_SPARSE_GHOST_ROWS_H

#include "sparse/exchange.h"
#include "sparse/structure.h"

/* Of its owner's entries, a ghost's row keeps those in columns that have a slot here. */
struct ghost_row {
    int64_t first;
    int32_t kept, length;
};

struct ghost_rows {
    struct ghost_row *row; /* per ghost */
    LIST_OF(int32_t) slots;
    LIST_OF(int32_t) entries; /* beside each slot: its place in the owner's row */
};

/* Add records of this `kind` that give the exported rows' columns to their readers. */
tdw_status tdw_sparse_send_ghost_rows(const struct structure *structure, int32_t kind,
                                      record_list *records);
tdw_status tdw_sparse_receive_ghost_rows(const struct numbering *numbering, int32_t kind,
                                         const record_list *records, struct ghost_rows *rows);
void tdw_sparse_free_ghost_rows(struct ghost_rows *rows);

#endif
