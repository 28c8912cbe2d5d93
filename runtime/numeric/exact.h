/* The exact sum of doubles. */
#ifndef TDW_NUMERIC_EXACT_H
#define TDW_NUMERIC_EXACT_H

#include "numeric/kernels.h"

/* Adding consecutive tiles. */
typedef struct tdw_exact_tiles {
    const tdw_kernel_set *set;
    const char *ahead[2]; /* as many bytes as the next tile has, to prefetch meanwhile */
    int guess; /* a bound on its exponents, which saves a pass if it holds; zero for none */
} tdw_exact_tiles;

/* Memory would be idle while a tile is sliced, so the one this many on is fetched meanwhile. */
enum { TDW_EXACT_TILES_AHEAD = 2 };

/* Add at most a tile of doubles, or their products with `factors`. Neither needs alignment. */
void tdw_exact_add_tile(tdw_exact_sum *sum, tdw_exact_tiles *tiles, const char *values,
                        const char *factors, int64_t count);

/* Fold sums into a sum. */
tdw_fold tdw_exact_fold;

/* Pass carries on. The words of up to 2^31 such sums can then be added as plain integers. */
void tdw_exact_carry(tdw_exact_sum *sum);

#endif
