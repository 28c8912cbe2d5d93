/* Checking an input, and reading its values. */
#include "numeric/feed.h"

#include <inttypes.h>

tdw_status tdw_strided_init(tdw_strided *array, const void *data, int64_t stride, size_t size,
                            int64_t count, const char *name)
{
    *array = (tdw_strided){(char *)data, stride ? stride : (ptrdiff_t)size, size};
    ptrdiff_t extent = 0;
    if (!data)
        return TDW_OK;
    if (array->stride > -(ptrdiff_t)size && array->stride < (ptrdiff_t)size)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the stride of %s is %" PRId64
                        ", but strides count bytes and its elements have %zu",
                        name, stride, size);
    if (__builtin_mul_overflow(array->stride, count, &extent))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "%s cannot have %" PRId64 " elements %td bytes apart: check both numbers",
                        name, count, array->stride);
    return TDW_OK;
}

static tdw_status check_source(const tdw_input *input, tdw_scope scope)
{
    if (scope != TDW_SCOPE_SERIAL)
        return tdw_fail(TDW_ERROR_ARGUMENT, "a source is read in order: use TDW_SCOPE_SERIAL");
    if (input->x || input->y || input->transform)
        return tdw_fail(TDW_ERROR_ARGUMENT, "an input with a source takes no arrays or transform");
    return TDW_OK;
}

static tdw_status check_parts(const tdw_input *input, const tdw_algebra *algebra, tdw_scope scope)
{
    if (input->count < 0 && !(input->source && input->count == TDW_UNTIL_END))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the input's count, %" PRId64 ", is negative",
                        input->count);
    if ((unsigned)input->type >= TDW_TYPES)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the input's type, %d, is not a tdw_type",
                        (int)input->type);
    if (input->conjugate && input->count > 0 && (!input->y || input->transform))
        return tdw_fail(TDW_ERROR_ARGUMENT, "conjugate needs a y, and no transform");
    if (input->source)
        return check_source(input, scope);
    if (input->transform)
        return TDW_OK;
    if (!input->x && input->count > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the input has %" PRId64 " elements, but x is NULL",
                        input->count);
    if (input->y && algebra->operation == TDW_OP_CUSTOM)
        return tdw_fail(TDW_ERROR_ARGUMENT, "with a custom monoid, two arrays need a transform");
    return TDW_OK;
}

static bool widens_to(tdw_type narrow, tdw_type wide)
{
    return (narrow == TDW_TYPE_INT32 && wide == TDW_TYPE_INT64) ||
           (narrow == TDW_TYPE_UINT32 && (wide == TDW_TYPE_UINT64 || wide == TDW_TYPE_INT64)) ||
           (narrow == TDW_TYPE_FLOAT && wide == TDW_TYPE_DOUBLE) ||
           (narrow == TDW_TYPE_FLOAT_COMPLEX && wide == TDW_TYPE_DOUBLE_COMPLEX);
}

static tdw_status choose_widening(tdw_feed *feed)
{
    const tdw_algebra *algebra = feed->algebra;
    tdw_type type = feed->input->type;
    feed->widen = NULL;
    if (type == TDW_TYPE_DEFAULT || type == algebra->type || feed->input->transform)
        return TDW_OK;
    if (algebra->operation == TDW_OP_CUSTOM)
        return tdw_types[type].size == algebra->size
                   ? TDW_OK
                   : tdw_fail(
                         TDW_ERROR_ARGUMENT,
                         "elements of %s are not the monoid's %zu-byte values: add a transform",
                         tdw_types[type].name, algebra->size);
    if (feed->input->source || !widens_to(type, algebra->type))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "elements of %s cannot be accumulated as %s: convert them in a callback",
                        tdw_types[type].name, tdw_types[algebra->type].name);
    feed->widen = algebra->set->widen[type];
    return TDW_OK;
}

/* A transform alone knows how large its elements are, unless the input gives a type or no stride.
 */
static tdw_status describe_array(const tdw_feed *feed, tdw_strided *array, const void *data,
                                 int64_t stride, const char *name)
{
    const tdw_input *input = feed->input;
    size_t size = input->type != TDW_TYPE_DEFAULT ? tdw_types[input->type].size
                  : input->transform && stride    ? 1
                                                  : feed->algebra->value_size;
    return tdw_strided_init(array, data, stride, size, feed->count, name);
}

tdw_status tdw_feed_init(tdw_feed *feed, const tdw_input *input, const tdw_algebra *algebra,
                         tdw_scope scope)
{
    if (!input)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the input is NULL");
    TRY(tdw_check_reserved(input->reserved, TDW_COUNT(input->reserved), "tdw_input"));
    TRY(check_parts(input, algebra, scope));
    feed->input = input;
    feed->algebra = algebra;
    feed->count = input->count == TDW_UNTIL_END ? INT64_MAX : input->count;
    TRY(choose_widening(feed));
    TRY(describe_array(feed, &feed->x, input->x, input->x_stride, "x"));
    TRY(describe_array(feed, &feed->y, input->y, input->y_stride, "y"));

    int size_shift = 63 - __builtin_clzll(2 * algebra->result_size - 1); /* rounded up */
    feed->tile_shift = TDW_MAX(__builtin_ctz(TDW_TILE_BYTES) - size_shift, 0);
    feed->direct = !tdw_feed_calls_back(feed) && !feed->widen &&
                   tdw_strided_is_direct(&feed->x, algebra) &&
                   tdw_strided_is_direct(&feed->y, algebra);
    return TDW_OK;
}

static inline void copy_each(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                             size_t size, int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        memcpy(to + k * to_stride, from + k * from_stride, size);
}

void tdw_copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                      size_t size, int64_t count)
{
    if (to_stride == (ptrdiff_t)size && from_stride == to_stride)
        memcpy(to, from, size * (size_t)count);
    else if (size == 4) /* constant sizes make each copy one instruction */
        copy_each(to, to_stride, from, from_stride, 4, count);
    else if (size == 8)
        copy_each(to, to_stride, from, from_stride, 8, count);
    else if (size == 16)
        copy_each(to, to_stride, from, from_stride, 16, count);
    else
        copy_each(to, to_stride, from, from_stride, size, count);
}

/* Make an array's elements contiguous values, in `buffer` if they are not that already. */
static const char *gather(const tdw_feed *feed, const tdw_strided *array, const tdw_values *values,
                          char *buffer)
{
    const char *first = tdw_strided_at(array, values->first);
    if (feed->widen)
        feed->widen(buffer, first, array->stride, values->count);
    else if (tdw_strided_is_direct(array, feed->algebra))
        return first;
    else
        tdw_copy_strided(buffer, (ptrdiff_t)array->size, first, array->stride, array->size,
                         values->count);
    return buffer;
}

static const char *conjugate(tdw_type type, const char *values, int64_t count, char *buffer)
{
    if (tdw_types[type].size != 2 * tdw_types[type].real_size)
        return values;
    memmove(buffer, values, (size_t)count * tdw_types[type].size);
    for (int64_t k = 1; k < 2 * count; k += 2) {
        if (type == TDW_TYPE_FLOAT_COMPLEX)
            ((float *)buffer)[k] = -((float *)buffer)[k];
        else
            ((double *)buffer)[k] = -((double *)buffer)[k];
    }
    return buffer;
}

static void read_arrays(const tdw_feed *feed, const tdw_scratch *scratch, tdw_values *values)
{
    const tdw_algebra *algebra = feed->algebra;
    const char *x = gather(feed, &feed->x, values, scratch->buffers[0]);
    if (!feed->y.data) {
        values->data = x;
        return;
    }
    if (feed->input->conjugate)
        x = conjugate(algebra->type, x, values->count, scratch->buffers[0]);
    algebra->set->kernels[TDW_OP_PRODUCT][algebra->type]->multiply(
        scratch->buffers[0], x, gather(feed, &feed->y, values, scratch->buffers[1]), values->count);
}

static tdw_status read_transform(const tdw_feed *feed, const tdw_scratch *scratch,
                                 tdw_values *values)
{
    const tdw_input *input = feed->input;
    tdw_span span = {values->first, 1, values->count, scratch->worker, scratch->depth};
    if (input->transform(input->context, &span, tdw_strided_at(&feed->x, span.first),
                         tdw_strided_at(&feed->y, span.first), scratch->buffers[0]) != 0)
        return tdw_fail(TDW_CANCELLED, "a transform returned non-zero");
    return TDW_OK;
}

/* Fill the whole tile, so that results do not depend on how much the source gives at a time. */
static tdw_status read_source(const tdw_feed *feed, const tdw_scratch *scratch, tdw_values *values)
{
    const tdw_input *input = feed->input;
    int64_t filled = 0;
    for (int64_t given = 1; given > 0 && filled < values->count; filled += given) {
        int64_t room = given = values->count - filled;
        char *next = scratch->buffers[0] + (size_t)filled * feed->algebra->value_size;
        if (input->source(input->context, next, &given) != 0)
            return tdw_fail(TDW_CANCELLED, "a source returned non-zero");
        if (given < 0 || given > room)
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "a source gave a count of %" PRId64 " with room for %" PRId64, given,
                            room);
    }
    if (filled < values->count && input->count != TDW_UNTIL_END)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the source ended after %" PRId64 " of the input's %" PRId64 " elements",
                        values->first + filled, input->count);
    values->count = filled;
    return TDW_OK;
}

tdw_status tdw_feed_stage(const tdw_feed *feed, const tdw_scratch *scratch, tdw_values *values)
{
    values->data = scratch->buffers[0];
    if (feed->input->source)
        return read_source(feed, scratch, values);
    if (feed->input->transform)
        return read_transform(feed, scratch, values);
    read_arrays(feed, scratch, values);
    return TDW_OK;
}
