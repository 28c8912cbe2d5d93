/* A checked input, which gives its values a tile at a time: straight from the array where it can,
 * and otherwise gathered, widened, multiplied or transformed into a buffer. */
#ifndef TDW_NUMERIC_FEED_H
#define TDW_NUMERIC_FEED_H

#include "numeric/algebra.h"

#include <tideway/numeric.h>

typedef struct tdw_strided {
    char *data; /* or NULL */
    ptrdiff_t stride;
    size_t size; /* of an element */
} tdw_strided;

typedef struct tdw_feed {
    const tdw_input *input;
    const tdw_algebra *algebra;
    int64_t count;  /* INT64_MAX for a source that is read until it ends */
    int tile_shift; /* a whole tile has 2^tile_shift values, so tiles keep the array's alignment */
    tdw_strided x, y;
    tdw_widen *widen; /* or NULL */
    bool direct;      /* the arrays hold values just as a fold takes them */
    bool uncached;    /* there are more than the workers' own caches hold */
} tdw_feed;

/* What one thread needs while it works on tiles. Each buffer holds a tile of accumulators. */
enum { TDW_SCRATCH_BUFFERS = 2, TDW_SCRATCH_PARTIALS = 3 };
typedef struct tdw_scratch {
    char *buffers[TDW_SCRATCH_BUFFERS];
    char *partials[TDW_SCRATCH_PARTIALS];
    int32_t worker, depth;
} tdw_scratch;

/* Up to a tile of values. */
typedef struct tdw_values {
    const char *data; /* the array or buffers[0] */
    int64_t first, count;
} tdw_values;

tdw_status tdw_feed_init(tdw_feed *feed, const tdw_input *input, const tdw_algebra *algebra,
                         tdw_scope scope);

/* Describe `count` elements at `data`, refusing a stride that no array could have. */
tdw_status tdw_strided_init(tdw_strided *array, const void *data, int64_t stride, size_t size,
                            int64_t count, const char *name);

static inline char *tdw_strided_at(const tdw_strided *array, int64_t index)
{
    return array->data ? array->data + index * array->stride : NULL;
}

/* Whether folds can work on the array where it is. Kernels need no alignment, but callbacks do. */
static inline bool tdw_strided_is_direct(const tdw_strided *array, const tdw_algebra *algebra)
{
    return array->stride == (ptrdiff_t)array->size &&
           (tdw_algebra_is_plain(algebra) ||
            ((uintptr_t)array->data & (algebra->alignment - 1)) == 0);
}

void tdw_copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                      size_t size, int64_t count);

static inline int64_t tdw_feed_tile(const tdw_feed *feed)
{
    return INT64_C(1) << feed->tile_shift;
}

/* Whether the values that kernels get come straight from memory. */
static inline bool tdw_feed_is_far(const tdw_feed *feed)
{
    return feed->uncached && feed->direct;
}

static inline bool tdw_feed_calls_back(const tdw_feed *feed)
{
    return feed->input->transform || feed->input->source;
}

/* Move on to the next tile before `end`, if there is one. Start with a count of zero. */
static inline bool tdw_feed_advance(const tdw_feed *feed, tdw_values *values, int64_t end)
{
    values->first += values->count;
    values->count = TDW_MIN(end - values->first, tdw_feed_tile(feed));
    return values->count > 0;
}

tdw_status tdw_feed_stage(const tdw_feed *feed, const tdw_scratch *scratch, tdw_values *values);

/* Point values->data at the tile's values. A source that has ended lowers values->count. */
static inline tdw_status tdw_feed_read(const tdw_feed *feed, const tdw_scratch *scratch,
                                       tdw_values *values)
{
    if (!feed->direct || feed->y.data)
        return tdw_feed_stage(feed, scratch, values);
    values->data = tdw_strided_at(&feed->x, values->first);
    return TDW_OK;
}

#endif
