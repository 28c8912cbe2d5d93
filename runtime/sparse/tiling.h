/* Grouping a triangle's rows into tiles, which are the nodes of its graph.
 *
 * The order of solving is cut into windows, and each window into bands of levels. No edge leads to
 * an earlier window or a lower level, so tiles form no cycle, and those on an antidiagonal of this
 * table are independent. On a grid, a window is a few planes and a band is some of their lines. */
#ifndef TDW_SPARSE_TILING_H
#define TDW_SPARSE_TILING_H

#include "sparse/structure.h"

/* Work is counted in entries, and a row's vectors and diagonal count as this many more. */
enum { ROW_WORK = 3 };

/* Rows gain nothing by being sorted within a tile if their mean length is more than this. */
enum { LONGEST_MEAN_SORTED = 12 };

struct tiling {
    bool in_series;    /* nothing would run beside a tile, so each is a whole window */
    bool is_pipelined; /* other ranks wait for this one, or it for them, for much of the solve */
    LIST_OF(int32_t) level; /* per tile: that of its first row */
    LIST_OF(int32_t) first; /* per tile, and one more: its offset into rows */
    int32_t *rows;          /* tile by tile, in the order of solving */
    int32_t *of_row;
};

/* Free the tiling whatever this returns. */
tdw_status tdw_sparse_tile(const struct structure *structure, enum side side,
                           struct tiling *tiling);
void tdw_sparse_free_tiling(struct tiling *tiling);

/* A stable counting sort of `count` items by `keys[item] >> shift`, whose values are from `lowest`
 * to below `lowest + bins`. It leaves each bin's end in `ends`. */
static inline void sort_into_bins(const int32_t *items, int32_t count, const int32_t *keys,
                                  int32_t shift, int32_t lowest, int32_t bins, int32_t *ends,
                                  int32_t *sorted)
{
    memset(ends, 0, (size_t)bins * sizeof *ends);
    for (int32_t k = 0; k < count; k++)
        ends[(keys[items[k]] >> shift) - lowest]++;
    for (int32_t bin = 0, start = 0; bin < bins; bin++) {
        int32_t size = ends[bin];
        ends[bin] = start;
        start += size;
    }
    for (int32_t k = 0; k < count; k++)
        sorted[ends[(keys[items[k]] >> shift) - lowest]++] = items[k];
}

#endif
