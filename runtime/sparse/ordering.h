/* This rank's rows and ghosts in the order of elimination, on which all ranks agree. */
#ifndef TDW_SPARSE_ORDERING_H
#define TDW_SPARSE_ORDERING_H

#include "sparse/colouring.h"

struct ordering {
    int32_t *rows;    /* the first to be eliminated first. Only the analysis keeps them. */
    int32_t *place;   /* per slot, negative ones too: rises in the order of elimination */
    int32_t *storage; /* of place */
};

tdw_status tdw_sparse_order(const struct numbering *numbering, const struct colouring *colouring,
                            struct ordering *ordering);
void tdw_sparse_free_ordering(struct ordering *ordering);

#endif
