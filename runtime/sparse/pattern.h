/* The pattern of the factors: each row's entries, sorted, without repeats, and split at the
 * diagonal.
 *
 * An entry is kept as its slot minus its row, so the rows of a stencil have one shape, and share
 * it. The entries on each side go towards the diagonal in the order of elimination. That fixes the
 * order of every sum, and leaves the value that was computed last until last. */
#ifndef TDW_SPARSE_PATTERN_H
#define TDW_SPARSE_PATTERN_H

#include "sparse/ordering.h"

enum side { LOWER, UPPER, SIDES };

struct shape {
    int32_t length[SIDES];
    bool has_ghosts[SIDES];
    bool is_wide[SIDES]; /* an offset to another row needs more than 16 bits */
    int32_t offsets[];   /* the lower side's, and then the upper side's */
};

struct pattern {
    bool keeps[SIDES];
    const struct shape *
        *shape; /* per row. Two rows that share one have ghosts in the same places */
    int64_t entries[SIDES];
    int64_t shapes;    /* that are stored */
    int32_t bandwidth; /* the largest offset to another row, of either sign */
    int32_t workers;
    struct pattern_part *part; /* per worker: the shapes' memory */
};

/* Set `keeps` first. */
tdw_status tdw_sparse_find_pattern(tdw_runtime *runtime, const struct matrix *matrix,
                                   const struct numbering *numbering,
                                   const struct ordering *ordering, struct pattern *pattern);
void tdw_sparse_free_pattern(struct pattern *pattern);
int64_t tdw_sparse_pattern_bytes(const struct pattern *pattern);

static inline const int32_t *offsets_of(const struct shape *shape, enum side side)
{
    return shape->offsets + (side == UPPER ? shape->length[LOWER] : 0);
}

#endif
