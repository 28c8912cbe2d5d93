/* The default ordering. */
#ifndef TDW_SPARSE_CHOICE_H
#define TDW_SPARSE_CHOICE_H

#include "sparse/structure.h"

/* Collective. Choose from the matrix, its numbering and its coupling, and say why. */
tdw_status tdw_sparse_choose_ordering(const struct matrix *matrix,
                                      const struct structure *structure, tdw_ordering *ordering,
                                      const char **reason);

#endif
