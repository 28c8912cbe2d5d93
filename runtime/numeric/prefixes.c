/* One block of a scan, tile by tile: by vector kernels for plain numbers, and otherwise by the
 * monoid's folds. */
#include "numeric/prefixes.h"

#include <inttypes.h>

/* An output this large would push itself and its input out of any last-level cache's share. */
enum { STREAM_BYTES = 24 << 20, STREAM_ALIGNMENT = 16 };

static uintptr_t lowest_byte(const tdw_strided *array, int64_t count)
{
    return (uintptr_t)tdw_strided_at(array, array->stride > 0 ? 0 : count - 1);
}

static uintptr_t past_highest_byte(const tdw_strided *array, int64_t count)
{
    return (uintptr_t)tdw_strided_at(array, array->stride > 0 ? count - 1 : 0) + array->size;
}

/* Whether writing one prefix could change another element of the input. */
static bool clobbers(const tdw_strided *output, const tdw_strided *input, int64_t count)
{
    if (!input->data || count < 2 ||
        lowest_byte(output, count) >= past_highest_byte(input, count) ||
        lowest_byte(input, count) >= past_highest_byte(output, count))
        return false;
    if (output->stride != input->stride)
        return true;
    /* They are fields of the same records, or lie between each other's elements. */
    ptrdiff_t record = TDW_MAX(input->stride, -input->stride);
    ptrdiff_t apart = (ptrdiff_t)((uintptr_t)output->data - (uintptr_t)input->data);
    ptrdiff_t within = (apart % record + record) % record;
    ptrdiff_t most = record - (ptrdiff_t)output->size, least = (ptrdiff_t)input->size;
    return !(apart >= least - record && apart <= most) && !(within >= least && within <= most);
}

tdw_status tdw_scan_use_output(tdw_scan *scan, const tdw_output *output)
{
    const tdw_input_view *view = &scan->view;
    const tdw_algebra *algebra = view->algebra;
    if (!output)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the output is NULL");
    TRY(tdw_check_reserved(output->reserved, TDW_COUNT(output->reserved), "tdw_output"));
    if (output->count < view->count)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the output has room for %" PRId64 " elements, but the input has %" PRId64,
                        output->count, view->count);
    if (!output->data && view->count > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the output's data is NULL");
    TRY(tdw_strided_init(&scan->output, output->data, output->stride, algebra->size, view->count,
                         "the output"));
    if (clobbers(&scan->output, &view->x, view->count) ||
        clobbers(&scan->output, &view->y, view->count))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the output overlaps the input. To scan in place, give "
                                            "both the same address and stride");
    scan->stream = (size_t)view->count * algebra->size >= STREAM_BYTES &&
                   tdw_algebra_is_plain(algebra) && tdw_strided_is_direct(&scan->output, algebra) &&
                   (uintptr_t)output->data % STREAM_ALIGNMENT == 0 &&
                   output->data != view->x.data && output->data != view->y.data;
    return TDW_OK;
}

static char *other_buffer(const tdw_scratch *scratch, const char *in_use)
{
    return scratch->buffers[in_use == scratch->buffers[0]];
}

tdw_status tdw_scan_read(const tdw_scan *scan, const tdw_scratch *scratch, tdw_values *values)
{
    const tdw_algebra *algebra = scan->view.algebra;
    TRY(tdw_view_read(&scan->view, scratch, values));
    if (!algebra->locator)
        return TDW_OK;
    tdw_located *located = (tdw_located *)other_buffer(scratch, values->data);
    for (int64_t k = 0; k < values->count; k++) {
        located[k] = (tdw_located){.value.as_uint64 = 0, scan->offset + values->first + k};
        tdw_copy(&located[k].value, values->data + (size_t)k * algebra->value_size,
                 algebra->value_size);
    }
    values->data = (const char *)located;
    return TDW_OK;
}

void tdw_scan_upsweep_values(const tdw_scan *scan, const tdw_values *values, char *total)
{
    const tdw_algebra *algebra = scan->view.algebra;
    if (tdw_algebra_is_plain(algebra))
        algebra->kernels->upsweep(total, values->data, values->count, tdw_view_is_far(&scan->view));
    else
        tdw_partial_fold(algebra, total, values->data, values->count);
}

static tdw_status upsweep_tile(const tdw_scan *scan, const tdw_scratch *scratch, tdw_values *values,
                               char *total)
{
    TRY(tdw_scan_read(scan, scratch, values));
    tdw_scan_upsweep_values(scan, values, total);
    return TDW_OK;
}

tdw_status tdw_scan_upsweep(const tdw_scan *scan, const tdw_scratch *scratch, int64_t block,
                            char *total)
{
    const int64_t end = tdw_block_start(&scan->blocks, block + 1);
    tdw_values values = {.first = tdw_block_start(&scan->blocks, block)};
    tdw_partial_reset(scan->view.algebra, total);
    while (tdw_view_advance(&scan->view, &values, end))
        TRY(upsweep_tile(scan, scratch, &values, total));
    return TDW_OK;
}

static void fold_inclusive(const tdw_algebra *algebra, char *running, const char *values,
                           int64_t count, char *prefixes)
{
    for (; count > 0; count--, values += algebra->size, prefixes += algebra->size) {
        if (algebra->fold_prefixes && tdw_partial_is_set(algebra, running)) {
            algebra->fold_prefixes(algebra->context, running, values, count, prefixes);
            return;
        }
        tdw_partial_fold(algebra, running, values, 1);
        tdw_copy(prefixes, running, algebra->size);
    }
}

static void fold_exclusive(const tdw_algebra *algebra, char *running, const char *values,
                           int64_t count, char *prefixes)
{
    tdw_copy(prefixes, running, algebra->size);
    fold_inclusive(algebra, running, values, count - 1, prefixes + algebra->size);
    tdw_partial_fold(algebra, running, values + (size_t)(count - 1) * algebra->size, 1);
}

/* The tile that is `distance` elements on, if there is a whole one, or else this one. */
static const char *tile_ahead(const tdw_input_view *view, const tdw_values *values,
                              int64_t distance)
{
    return view->direct && values->first + distance <= view->count - values->count
               ? tdw_strided_at(&view->x, values->first + distance)
               : values->data;
}

char *tdw_scan_place_prefixes(const tdw_scan *scan, const tdw_scratch *scratch,
                              const tdw_values *tile)
{
    const tdw_algebra *algebra = scan->view.algebra;
    char *output = tdw_strided_at(&scan->output, tile->first);
    const bool aligned = ((uintptr_t)output & (algebra->alignment - 1)) == 0;
    const bool direct = tdw_strided_is_direct(&scan->output, algebra) &&
                        (tdw_algebra_is_plain(algebra) || (aligned && output != tile->data));
    return direct ? output : other_buffer(scratch, tile->data);
}

void tdw_scan_deliver_prefixes(const tdw_scan *scan, const tdw_values *tile, char *prefixes,
                               bool may_be_uncanonical)
{
    const tdw_algebra *algebra = scan->view.algebra;
    char *output = tdw_strided_at(&scan->output, tile->first);
    if (may_be_uncanonical)
        tdw_export(algebra, prefixes, tile->count, prefixes);
    if (prefixes != output)
        tdw_copy_strided(output, scan->output.stride, prefixes, (ptrdiff_t)algebra->size,
                         algebra->size, tile->count);
}

void tdw_scan_values(const tdw_scan *scan, const tdw_values *values, const char *base,
                     char *running, char *prefixes, const char *ahead)
{
    const tdw_algebra *algebra = scan->view.algebra;
    if (tdw_algebra_is_plain(algebra))
        algebra->kernels->scan(&(tdw_scan_tile){.values = values->data,
                                                .prefixes = prefixes,
                                                .count = values->count,
                                                .base = base,
                                                .running = running,
                                                .ahead = ahead,
                                                .exclusive = scan->exclusive,
                                                .stream = scan->stream && ahead});
    else
        (scan->exclusive ? fold_exclusive : fold_inclusive)(algebra, running, values->data,
                                                            values->count, prefixes);
}

static void write_tile(const tdw_scan *scan, const tdw_scratch *scratch, const tdw_values *values,
                       const char *base, char *running, int64_t distance)
{
    const tdw_input_view *view = &scan->view;
    const tdw_algebra *algebra = view->algebra;
    char *prefixes = tdw_scan_place_prefixes(scan, scratch, values);
    tdw_scan_values(scan, values, base, running, prefixes,
                    view->uncached || scan->stream ? tile_ahead(view, values, distance) : NULL);
    tdw_scan_deliver_prefixes(
        scan, values, prefixes,
        tdw_algebra_is_compound(algebra) ||
            tdw_prefixes_may_be_uncanonical(algebra->operation, algebra->type, base, running));
}

tdw_status tdw_scan_write(const tdw_scan *scan, const tdw_scratch *scratch, int64_t block,
                          const char *base, int64_t swept, char *total)
{
    const tdw_input_view *view = &scan->view;
    const tdw_algebra *algebra = view->algebra;
    const tdw_blocks *blocks = &scan->blocks;
    const bool plain = tdw_algebra_is_plain(algebra), own_total = total && swept == block;
    tdw_values values = {.first = tdw_block_start(blocks, block)};
    tdw_values later = {.first = tdw_block_start(blocks, swept)};
    const int64_t distance = later.first - values.first + tdw_view_tile(view);

    /* Kernels keep the base apart, so what they run up is the block's total. Folds start from the
     * base, so their total is extra work. */
    char *running = plain && own_total ? total : scratch->partials[0];
    if (total)
        tdw_partial_reset(algebra, total);
    if (plain)
        tdw_partial_reset(algebra, running);
    else
        tdw_partial_copy(algebra, running, base);
    while (tdw_view_advance(view, &values, tdw_block_start(blocks, block + 1))) {
        TRY(tdw_scan_read(scan, scratch, &values));
        if (own_total && !plain)
            tdw_partial_fold(algebra, total, values.data, values.count);
        write_tile(scan, scratch, &values, base, running, distance);
        if (total && !own_total &&
            tdw_view_advance(view, &later, tdw_block_start(blocks, swept + 1)))
            TRY(upsweep_tile(scan, scratch, &later, total));
    }
    if (scan->stream)
        tdw_finish_streaming();
    return TDW_OK;
}
