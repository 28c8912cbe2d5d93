/* The colours of the interface ordering, in which rows go by colour and then by id.
 *
 * An interface row is coupled, in either direction, to another rank's. Two that are so coupled
 * differ in colour, so all ranks work on one colour at once. Most have the first or the last.
 * Interior rows have the odd colours in between, so that a rank has work while each colour's values
 * are on their way. */
#ifndef TDW_SPARSE_COLOURING_H
#define TDW_SPARSE_COLOURING_H

#include "sparse/coupling.h"

/* REVERSED rows go by falling id. */
enum { REVERSED = -1, FIRST_COLOUR = 0, INTERIOR = 1, LAST_COLOUR = 126 };

struct colouring {
    int8_t *of_row, *of_ghost; /* both NULL for the natural ordering */
    int32_t colours;           /* of interface rows, over all ranks */
};

static inline bool is_interior(int32_t colour)
{
    return colour % 2 != 0;
}

/* Collective. `given`, unless NULL, has the colours of another pattern on the same rows, to keep.
 */
tdw_status tdw_sparse_colour(tdw_runtime *runtime, const struct numbering *numbering,
                             const struct coupling *coupling, const struct colouring *given,
                             struct colouring *colouring);

void tdw_sparse_free_colouring(struct colouring *colouring);

#endif
