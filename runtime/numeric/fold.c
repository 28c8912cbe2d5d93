/* Choosing the kernel or callback that folds a tile. */
#include "numeric/fold.h"

#include "numeric/exact.h"

enum { SHORT_ROW_BYTES = 256, ROWS_AS_ONE = 16 };

static void fold_single(const tdw_algebra *algebra, const tdw_values *values, bool far,
                        char *accumulator)
{
    if (algebra->kind == TDW_KIND_NUMBER) {
        algebra->kernels->reduce(accumulator, values->data, values->count, far);
    } else if (algebra->kind == TDW_KIND_LOCATED) {
        tdw_located extreme = algebra->locator->identity;
        algebra->kernels->reduce(&extreme.value, values->data, values->count, far);
        algebra->locator->find((tdw_located *)accumulator, &extreme.value, values->data,
                               values->first);
    } else if (algebra->kind == TDW_KIND_EXACT) {
        tdw_exact_tiles tiles = {.set = algebra->set, .ahead = {values->data, values->data}};
        tdw_exact_add_tile((tdw_exact_sum *)accumulator, &tiles, values->data, NULL, values->count);
    } else if (algebra->identity) {
        algebra->fold(algebra->context, accumulator, values->data, values->count);
    } else {
        tdw_partial_fold(algebra, accumulator, values->data, values->count);
    }
}

/* Short rows would not fill a vector, so several are folded as one, into the buffer. */
static void fold_rows(const tdw_algebra *array, const char *rows, int64_t count, char *buffer,
                      char *accumulator)
{
    const tdw_kernels *kernels = array->inner->kernels;
    const size_t row = array->size, group = ROWS_AS_ONE * row;
    const int64_t groups = row < SHORT_ROW_BYTES ? count / ROWS_AS_ONE : 0;
    if (groups > 1) {
        memmove(buffer, rows, group);
        kernels->fold_rows(buffer, rows + group, group, ROWS_AS_ONE * array->length, groups - 1);
        kernels->fold_rows(accumulator, buffer, row, array->length, ROWS_AS_ONE);
        rows += (size_t)groups * group;
        count -= groups * ROWS_AS_ONE;
    }
    kernels->fold_rows(accumulator, rows, row, array->length, count);
}

static void fold_strided(const tdw_algebra *algebra, tdw_values values, size_t stride, char *buffer,
                         char *accumulator)
{
    if (tdw_algebra_is_compound(algebra) && !tdw_algebra_is_numbers(algebra)) {
        for (int64_t k = 0; k < algebra->length; k++) {
            const tdw_component part = tdw_component_of(algebra, k);
            fold_strided(part.algebra,
                         (tdw_values){values.data + part.value_offset, values.first, values.count},
                         stride, buffer, accumulator + part.offset);
        }
        return;
    }
    if (stride != algebra->value_size && values.count > 1) {
        tdw_copy_strided(buffer, (ptrdiff_t)algebra->value_size, values.data, (ptrdiff_t)stride,
                         algebra->value_size, values.count);
        values.data = buffer;
    }
    if (algebra->kind == TDW_KIND_ARRAY)
        fold_rows(algebra, values.data, values.count, buffer, accumulator);
    else
        fold_single(algebra, &values, false, accumulator);
}

void tdw_fold_values(const tdw_input_view *view, const tdw_scratch *scratch,
                     const tdw_values *values, char *accumulator)
{
    const tdw_algebra *algebra = view->algebra;
    if (values->count == 0)
        return;
    if (tdw_algebra_is_compound(algebra))
        fold_strided(algebra, *values, algebra->value_size, scratch->buffers[1], accumulator);
    else
        fold_single(algebra, values, tdw_view_is_far(view), accumulator);
}

static void add_exactly(const tdw_input_view *view, const tdw_values *values, const char *factors,
                        tdw_exact_tiles *tiles, char *accumulator)
{
    const int64_t ahead = values->first + TDW_EXACT_TILES_AHEAD * values->count;
    const bool fetches = view->direct && ahead <= view->count - values->count;
    tiles->ahead[0] = fetches ? tdw_strided_at(&view->x, ahead) : values->data;
    tiles->ahead[1] = fetches && factors ? tdw_strided_at(&view->y, ahead) : values->data;
    tdw_exact_add_tile((tdw_exact_sum *)accumulator, tiles, values->data, factors, values->count);
}

tdw_status tdw_fold_elements(const tdw_input_view *view, const tdw_scratch *scratch, int64_t first,
                             int64_t end, char *accumulator)
{
    const tdw_algebra *algebra = view->algebra;
    tdw_exact_tiles tiles = {.set = algebra->set};
    const bool exact = algebra->kind == TDW_KIND_EXACT;
    const tdw_kernels *kernels = algebra->kernels;
    const bool fused = view->direct && view->y.data && (exact || (kernels && kernels->dot));
    for (tdw_values values = {.first = first}; tdw_view_advance(view, &values, end);) {
        const char *factors = fused ? tdw_strided_at(&view->y, values.first) : NULL;
        const int64_t asked = values.count;
        if (fused)
            values.data = tdw_strided_at(&view->x, values.first);
        else
            TRY(tdw_view_read(view, scratch, &values));
        if (values.count < asked) /* the source has ended, in its first and only block */
            end = values.first + values.count;

        if (exact)
            add_exactly(view, &values, factors, &tiles, accumulator);
        else if (fused)
            kernels->dot(accumulator, values.data, factors, values.count, tdw_view_is_far(view));
        else
            tdw_fold_values(view, scratch, &values, accumulator);
    }
    return TDW_OK;
}
