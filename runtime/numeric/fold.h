/* Folding an input's values into an accumulator, on one thread. */
#ifndef TDW_NUMERIC_FOLD_H
#define TDW_NUMERIC_FOLD_H

#include "numeric/view.h"

/* Fold values that the view has read: a tile, or some of one. Their locations are their indices.
 * The accumulator is a partial if the monoid has no identity. */
void tdw_fold_values(const tdw_input_view *view, const tdw_scratch *scratch,
                     const tdw_values *values, char *accumulator);

/* Read and fold the elements [first, end). */
tdw_status tdw_fold_elements(const tdw_input_view *view, const tdw_scratch *scratch, int64_t first,
                             int64_t end, char *accumulator);

#endif
