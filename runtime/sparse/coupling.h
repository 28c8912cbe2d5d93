/* Which rank owns each ghost, and which ranks read each row. */
#ifndef TDW_SPARSE_COUPLING_H
#define TDW_SPARSE_COUPLING_H

#include "sparse/numbering.h"

/* A row that is a ghost on another rank. */
struct exported_row {
    int32_t row, rank, ghost;
    int32_t sides; /* a bit for each sweep that reads it there, once the ordering is known */
};

struct coupling {
    int32_t *owner;                       /* per ghost */
    LIST_OF(struct exported_row) exports; /* by rank, and then by id */
};

/* Collective. It also checks that no two rows have one id. */
tdw_status tdw_sparse_couple(tdw_runtime *runtime, tdw_status status,
                             const struct numbering *numbering, struct coupling *coupling);
void tdw_sparse_free_coupling(struct coupling *coupling);

#endif
