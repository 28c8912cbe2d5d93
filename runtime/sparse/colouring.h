/* The colours of the interface ordering.
 *
 * A row is on an interface if it is coupled, in either direction, to a row of a higher rank. So of
 * two coupled rows on different ranks, at least one is. The rest are interior and come first, on
 * all ranks at once. Interface rows follow by colour, and by id within a colour. */
#ifndef TDW_SPARSE_COLOURING_H
#define TDW_SPARSE_COLOURING_H

#include "sparse/coupling.h"

/* Interior rows go by falling id if they are REVERSED. Interface rows have colours from 1 on. */
enum { REVERSED = -1, INTERIOR = 0 };

struct colouring {
    int8_t *of_row, *of_ghost; /* both NULL for the natural ordering */
    int32_t colours;           /* the highest on any rank */
};

/* Collective. */
tdw_status tdw_sparse_colour(tdw_runtime *runtime, const struct numbering *numbering,
                             const struct coupling *coupling, struct colouring *colouring);

/* Collective. Take the colours of another pattern on the same rows. */
tdw_status tdw_sparse_copy_colours(tdw_runtime *runtime, const struct numbering *numbering,
                                   const struct coupling *coupling, const struct colouring *given,
                                   struct colouring *colouring);

void tdw_sparse_free_colouring(struct colouring *colouring);

#endif
