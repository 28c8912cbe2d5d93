/* Loops over one strided range, and blocks of a range. */
#include "loop/range.h"
#include "loop/share.h"

static tdw_status check_stride(const char *function, tdw_range range)
{
    if (range.stride == 0)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "%s: the stride is zero. Give 1 for consecutive indices", function);
    return TDW_OK;
}

tdw_status tdw_check_ranges(const char *function, int32_t axes, const tdw_range *ranges)
{
    if (axes < 1 || axes > 3 || !ranges)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: give 1, 2 or 3 ranges", function);
    for (int32_t axis = 0; axis < axes; axis++)
        TRY(check_stride(function, ranges[axis]));
    return TDW_OK;
}

tdw_status tdw_loop_check(tdw_runtime *runtime, const char *function, int32_t axes,
                          const tdw_range *ranges, const tdw_loop_options *options, bool has_body,
                          tdw_worker **worker)
{
    TRY(tdw_runtime_worker(runtime, function, worker));
    if (!has_body)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the body is NULL", function);
    TRY(tdw_check_ranges(function, axes, ranges));
    if (!options)
        return TDW_OK;
    if ((unsigned)options->split > TDW_SPLIT_DELEGATED)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %d is not a split rule", function,
                        (int)options->split);
    if (options->tile[0] < 0 || options->tile[1] < 0 || options->tile[2] < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: a tile size is negative", function);
    return tdw_check_reserved(options->reserved, TDW_COUNT(options->reserved), "tdw_loop_options");
}

tdw_status tdw_loop_run(tdw_runtime *runtime, tdw_range range, const tdw_loop_options *options,
                        tdw_loop_body *body, void *context)
{
    tdw_worker *worker;
    TRY(tdw_loop_check(runtime, __func__, 1, &range, options, body != NULL, &worker));
    const uint64_t count = tdw_range_count(range);
    return tdw_loop_share(worker, &(tdw_loop){.start = range.start,
                                              .stride = range.stride,
                                              .count = count,
                                              .site = tdw_loop_site((uintptr_t)body, count),
                                              .split = options ? options->split : 0,
                                              .body = body,
                                              .context = context});
}

/* Where a block starts. One past the last index may not fit, but the range's stop does. */
static int64_t block_start(tdw_range range, uint64_t part, uint64_t parts)
{
    uint64_t count = tdw_range_count(range);
    uint64_t before = count / parts * part + TDW_MIN(count % parts, part);
    return before < count ? tdw_index_at(range.start, range.stride, before) : range.stop;
}

tdw_status tdw_range_block(tdw_range range, int32_t part, int32_t parts, tdw_range *block)
{
    TRY(check_stride(__func__, range));
    if (!block)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the block is NULL", __func__);
    if (part < 0 || part >= parts)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: there is no part %d of %d", __func__, part, parts);
    *block = (tdw_range){block_start(range, (uint64_t)part, (uint64_t)parts),
                         block_start(range, (uint64_t)part + 1, (uint64_t)parts), range.stride};
    return TDW_OK;
}
