/* The factors of M's transpose, which get a layout and graphs of their own. */
#ifndef TDW_SPARSE_TRANSPOSE_H
#define TDW_SPARSE_TRANSPOSE_H

#include "sparse/factors.h"

/* Collective. Make `transposed`, which is zero at first, or renew its values. */
tdw_status tdw_sparse_transpose(const struct factors *factors, struct factors *transposed);

#endif
