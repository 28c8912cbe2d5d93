/* Between index values and counts of iterations. Unsigned arithmetic wraps, so any range works. */
#ifndef TDW_LOOP_RANGE_H
#define TDW_LOOP_RANGE_H

#include "base/common.h"

#include <tideway/loop.h>

static inline uint64_t tdw_stride_length(int64_t stride)
{
    return stride < 0 ? 0 - (uint64_t)stride : (uint64_t)stride;
}

/* The stride is not zero. */
static inline uint64_t tdw_range_count(tdw_range range)
{
    int64_t low = range.stride > 0 ? range.start : range.stop;
    int64_t high = range.stride > 0 ? range.stop : range.start;
    if (low >= high)
        return 0;
    if (range.stride == 1) /* a division takes as long as the rest of a brief loop's start */
        return (uint64_t)high - (uint64_t)low;
    return ((uint64_t)high - (uint64_t)low - 1) / tdw_stride_length(range.stride) + 1;
}

static inline int64_t tdw_index_at(int64_t start, int64_t stride, uint64_t iteration)
{
    return (int64_t)((uint64_t)start + iteration * (uint64_t)stride);
}

/* The most iterations in a span, so that a body's `k * stride` cannot overflow. */
static inline uint64_t tdw_longest_span(int64_t stride)
{
    return stride == 1 ? INT64_MAX : (INT64_MAX - 1) / tdw_stride_length(stride) + 1;
}

#endif
