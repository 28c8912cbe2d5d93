/* A checked input, which gives its values a tile at a time: straight from the array where it can,
 * and otherwise gathered, widened, multiplied or transformed into a buffer. */
#ifndef TDW_NUMERIC_VIEW_H
#define TDW_NUMERIC_VIEW_H

#include "numeric/partial.h"

#include <tideway/numeric.h>

typedef struct tdw_strided {
    char *data; /* or NULL */
    ptrdiff_t stride;
    size_t size; /* of an element */
} tdw_strided;

typedef struct tdw_input_view {
    const tdw_input *input;
    const tdw_algebra *algebra;
    int64_t count;  /* INT64_MAX for a source that is read until it ends */
    int tile_shift; /* a whole tile has 2^tile_shift values, so tiles keep the array's alignment */
    tdw_strided x, y;
    int64_t numbers;  /* in a value, if that is made of one type */
    tdw_widen *widen; /* or NULL */
    bool direct;      /* the arrays hold values just as a fold takes them */
    bool uncached;    /* there are more than the workers' own caches hold */
} tdw_input_view;

/* What one thread needs while it works on tiles. Each buffer holds a tile of results. */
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

/* The input's segments are left to the caller, and it has no parts. */
tdw_status tdw_view_init(tdw_input_view *view, const tdw_input *input, const tdw_algebra *algebra,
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
           (tdw_algebra_is_numbers(algebra) ||
            ((uintptr_t)array->data & (algebra->value_alignment - 1)) == 0);
}

void tdw_copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                      size_t size, int64_t count);

static inline int64_t tdw_view_tile(const tdw_input_view *view)
{
    return INT64_C(1) << view->tile_shift;
}

/* Whether the values that kernels get come straight from memory. */
static inline bool tdw_view_is_far(const tdw_input_view *view)
{
    return view->uncached && view->direct;
}

/* Whether its values take so little time that sharing them evenly beats stealing. */
static inline bool tdw_view_is_cheap(const tdw_input_view *view)
{
    return view->direct && tdw_algebra_is_numbers(view->algebra);
}

static inline bool tdw_view_calls_back(const tdw_input_view *view)
{
    return view->input->transform || view->input->source;
}

/* Move on to the next tile before `end`, if there is one. Start with a count of zero. */
static inline bool tdw_view_advance(const tdw_input_view *view, tdw_values *values, int64_t end)
{
    values->first += values->count;
    values->count = TDW_MIN(end - values->first, tdw_view_tile(view));
    return values->count > 0;
}

tdw_status tdw_view_stage(const tdw_input_view *view, const tdw_scratch *scratch,
                          tdw_values *values);

/* Point values->data at the tile's values. A source that has ended lowers values->count. */
static inline tdw_status tdw_view_read(const tdw_input_view *view, const tdw_scratch *scratch,
                                       tdw_values *values)
{
    if (!view->direct || view->y.data)
        return tdw_view_stage(view, scratch, values);
    values->data = tdw_strided_at(&view->x, values->first);
    return TDW_OK;
}

#endif
