/* The exact sum of doubles. */
#ifndef TDW_NUMERIC_EXACT_H
#define TDW_NUMERIC_EXACT_H

#include "numeric/kernels.h"

/* Add at most a tile of doubles, which need no alignment. Meanwhile prefetch as many bytes from
 * both of `ahead`. */
void tdw_exact_add_tile(tdw_exact_sum *sum, const tdw_kernel_set *set, const char *values,
                        int64_t count, const char *const ahead[2]);

/* Fold sums into a sum. */
tdw_fold tdw_exact_fold;

/* Pass carries on. The words of up to 2^31 such sums can then be added as plain integers. */
void tdw_exact_carry(tdw_exact_sum *sum);

#endif
