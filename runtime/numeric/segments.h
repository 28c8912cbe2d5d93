/* An input's checked segments, cut into blocks of equal work.
 *
 * Elements and segments' ends are merged into one sequence, and that is cut evenly. So neither one
 * long segment nor many empty ones hold a worker up. */
#ifndef TDW_NUMERIC_SEGMENTS_H
#define TDW_NUMERIC_SEGMENTS_H

#include "numeric/job.h"

typedef struct tdw_segmentation {
    const char *offsets;
    bool wide;
    int64_t base, count;
    tdw_blocks blocks;
    int64_t ended[TDW_MOST_BLOCKS + 1]; /* segments before each block, once that has been cut */
} tdw_segmentation;

/* One block: the segments [segment, open) end in it, and it has the elements [first, end). The last
 * of those may belong to segment `open`. */
typedef struct tdw_segment_block {
    int64_t segment, open, first, end;
} tdw_segment_block;

/* Check the view's segments, choose the job's manner, and reserve two slots for each block. Empty
 * segments are refused if each `needs_value` and there is none to give it. Tiles grow if
 * neither the view nor the output needs a buffer. */
tdw_status tdw_segments_prepare(tdw_segmentation *segments, tdw_job *job, tdw_input_view *view,
                                bool needs_value, bool direct_output);

/* Find a block's bounds, and note them in `ended`. `cut` comes with those of the block before, or
 * with an `open` of -1. */
void tdw_segments_cut(tdw_segmentation *segments, int64_t block, tdw_segment_block *cut);

static inline int64_t tdw_segment_start(const tdw_segmentation *segments, int64_t segment)
{
    return tdw_offset_at(segments->offsets, segments->wide, segment) - segments->base;
}

/* Move on to the block's next tile. Start with a count of -1: even a block of no elements has one.
 * Tiles end at multiples of their size, wherever the reading starts. */
static inline bool tdw_segments_advance(const tdw_input_view *view, tdw_values *tile, int64_t end)
{
    const bool starts = tile->count < 0;
    tile->first += starts ? 0 : tile->count;
    tile->count = TDW_MIN(end, (tile->first | (tdw_view_tile(view) - 1)) + 1) - tile->first;
    return starts || tile->count > 0;
}

/* The elements [first, end) of a tile whose values have `size` bytes. */
static inline tdw_values tdw_piece_of(const tdw_values *tile, size_t size, int64_t first,
                                      int64_t end)
{
    return (tdw_values){end > first ? tile->data + (size_t)(first - tile->first) * size : NULL,
                        first, end - first};
}

/* For a kernel: those of the segments [segment, open) that end in a tile, where the first starts.
 */
tdw_segment_tile tdw_segments_in(const tdw_segmentation *segments, const tdw_values *tile,
                                 int64_t segment, int64_t open);

#endif
