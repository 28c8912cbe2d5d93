/* Checking an input, and reading its values. */
#include "numeric/view.h"

#include <inttypes.h>

enum { LOST_COMPONENT = -2 }; /* a type that the Fortran module gives */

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

static tdw_status check_fields(const tdw_input *input, const tdw_algebra *algebra, tdw_scope scope)
{
    if (input->parts)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "an input with parts is for tdw_reduce, with no segments");
    if (input->count < 0 && !(input->source && input->count == TDW_UNTIL_END))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the input's count, %" PRId64 ", is negative",
                        input->count);
    if ((int)input->type == LOST_COMPONENT)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "this Fortran compiler loses the address of a component: give its first "
                        "element too, as in tdw_array(p%%x, p(1)%%x)");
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

static tdw_status choose_widening(tdw_input_view *view)
{
    const tdw_algebra *algebra = view->algebra;
    tdw_type type = view->input->type;
    view->widen = NULL;
    if (type == TDW_TYPE_DEFAULT || type == algebra->type || view->input->transform)
        return TDW_OK;
    if (algebra->kind == TDW_KIND_STRUCT)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "elements of %s are not the monoid's structs: give the input parts, or a "
                        "transform",
                        tdw_types[type].name);
    if (algebra->operation == TDW_OP_CUSTOM)
        return tdw_types[type].size * (size_t)view->numbers == algebra->size
                   ? TDW_OK
                   : tdw_fail(
                         TDW_ERROR_ARGUMENT,
                         "elements of %s are not the monoid's %zu-byte values: add a transform",
                         tdw_types[type].name, algebra->size);
    if (view->input->source || !widens_to(type, algebra->type))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "elements of %s cannot be accumulated as %s: convert them in a callback",
                        tdw_types[type].name, tdw_types[algebra->type].name);
    view->widen = algebra->set->widen[type];
    return TDW_OK;
}

/* A transform alone knows how large its elements are, unless the input gives a type or no stride.
 */
static tdw_status describe_array(const tdw_input_view *view, tdw_strided *array, const void *data,
                                 int64_t stride, const char *name)
{
    const tdw_input *input = view->input;
    const size_t numbers = input->transform ? 1 : (size_t)view->numbers;
    size_t size = input->type != TDW_TYPE_DEFAULT ? tdw_types[input->type].size * numbers
                  : input->transform && stride    ? 1
                                                  : view->algebra->value_size;
    return tdw_strided_init(array, data, stride, size, view->count, name);
}

tdw_status tdw_view_init(tdw_input_view *view, const tdw_input *input, const tdw_algebra *algebra,
                         tdw_scope scope)
{
    if (!input)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the input is NULL");
    TRY(tdw_check_reserved(input->reserved, TDW_COUNT(input->reserved), "tdw_input"));
    TRY(check_fields(input, algebra, scope));
    view->input = input;
    view->algebra = algebra;
    view->count = input->count == TDW_UNTIL_END ? INT64_MAX : input->count;
    view->numbers = algebra->kind == TDW_KIND_ARRAY ? algebra->length : 1;
    view->uncached = false;
    TRY(choose_widening(view));
    TRY(describe_array(view, &view->x, input->x, input->x_stride, "x"));
    TRY(describe_array(view, &view->y, input->y, input->y_stride, "y"));

    int size_shift = 63 - __builtin_clzll(2 * algebra->result_size - 1); /* rounded up */
    view->tile_shift = TDW_MAX(__builtin_ctz(TDW_TILE_BYTES) - size_shift, 0);
    view->direct = !tdw_view_calls_back(view) && !view->widen &&
                   tdw_strided_is_direct(&view->x, algebra) &&
                   tdw_strided_is_direct(&view->y, algebra);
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
static const char *gather(const tdw_input_view *view, const tdw_strided *array,
                          const tdw_values *values, char *buffer)
{
    const char *first = tdw_strided_at(array, values->first);
    if (view->widen && view->numbers == 1)
        view->widen(buffer, first, array->stride, values->count);
    else if (view->widen)
        for (int64_t k = 0; k < values->count; k++)
            view->widen(buffer + (size_t)k * view->algebra->value_size, first + k * array->stride,
                        (ptrdiff_t)array->size / view->numbers, view->numbers);
    else if (tdw_strided_is_direct(array, view->algebra))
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

static void read_arrays(const tdw_input_view *view, const tdw_scratch *scratch, tdw_values *values)
{
    const tdw_algebra *algebra = view->algebra;
    const char *x = gather(view, &view->x, values, scratch->buffers[0]);
    if (!view->y.data) {
        values->data = x;
        return;
    }
    const int64_t numbers = values->count * view->numbers;
    if (view->input->conjugate)
        x = conjugate(algebra->type, x, numbers, scratch->buffers[0]);
    algebra->set->kernels[TDW_OP_PRODUCT][algebra->type]->combine(
        scratch->buffers[0], x, gather(view, &view->y, values, scratch->buffers[1]), numbers);
}

static tdw_status read_transform(const tdw_input_view *view, const tdw_scratch *scratch,
                                 tdw_values *values)
{
    const tdw_input *input = view->input;
    tdw_span span = {values->first, 1, values->count, scratch->worker, scratch->depth};
    if (input->transform(input->context, &span, tdw_strided_at(&view->x, span.first),
                         tdw_strided_at(&view->y, span.first), scratch->buffers[0]) != 0)
        return tdw_fail(TDW_CANCELLED, "a transform returned non-zero");
    return TDW_OK;
}

/* Fill the whole tile, so that results do not depend on how much the source gives at a time. */
static tdw_status read_source(const tdw_input_view *view, const tdw_scratch *scratch,
                              tdw_values *values)
{
    const tdw_input *input = view->input;
    int64_t filled = 0;
    for (int64_t given = 1; given > 0 && filled < values->count; filled += given) {
        int64_t room = given = values->count - filled;
        char *next = scratch->buffers[0] + (size_t)filled * view->algebra->value_size;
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

tdw_status tdw_view_stage(const tdw_input_view *view, const tdw_scratch *scratch,
                          tdw_values *values)
{
    values->data = scratch->buffers[0];
    if (view->input->source)
        return read_source(view, scratch, values);
    if (view->input->transform)
        return read_transform(view, scratch, values);
    read_arrays(view, scratch, values);
    return TDW_OK;
}
