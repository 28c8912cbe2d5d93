/* Reductions in which a body accumulates, over a range or a box of indices. */
#include "loop/alone.h"
#include "loop/range.h"
#include "numeric/ranks.h"
#include "numeric/reduction.h"
#include "numeric/shortcut.h"
#include "numeric/slots.h"

/* The points of a box, numbered in the order of nested loops. A range is a box of one axis. */
typedef struct loop {
    int32_t axes;
    const tdw_range *ranges;
    tdw_loop_fold *span_body;
    tdw_tile_fold *tile_body;
    void *context;
    int32_t blocks; /* that the user asked for */

    uint64_t count[3];
    uint64_t inner[3]; /* the points in one step along each axis */
} loop;

static tdw_status cancelled(void)
{
    return tdw_fail(TDW_CANCELLED, "a body cancelled the reduction");
}

static tdw_status fold_spans(void *context, const tdw_scratch *scratch, int64_t first, int64_t end,
                             char *partial)
{
    const loop *points = context;
    const tdw_range range = points->ranges[0];
    const uint64_t longest = tdw_longest_span(range.stride);
    tdw_span span = {.stride = range.stride, .worker = scratch->worker, .depth = scratch->depth};
    for (; first < end; first += span.count) {
        span.first = tdw_index_at(range.start, range.stride, (uint64_t)first);
        span.count = (int64_t)TDW_MIN((uint64_t)(end - first), longest);
        if (points->span_body(points->context, &span, partial) != 0)
            return cancelled();
    }
    return TDW_OK;
}

/* The largest tile that starts at a point, and holds only it and some of the `left` - 1 after it.
 * Return its number of points. */
static uint64_t next_tile(const loop *points, uint64_t point, uint64_t left, tdw_tile *tile)
{
    uint64_t size = 1;
    bool whole = true; /* along every axis so far */
    for (int axis = points->axes - 1; axis >= 0; axis--) {
        const tdw_range range = points->ranges[axis];
        const uint64_t at = axis > 0 ? point % points->count[axis] : point;
        point = axis > 0 ? point / points->count[axis] : 0;
        const uint64_t most = TDW_MIN(points->count[axis] - at, tdw_longest_span(range.stride));
        const uint64_t count = whole ? TDW_MAX(TDW_MIN(most, left / size), 1) : 1;
        tile->axis[axis].first = tdw_index_at(range.start, range.stride, at);
        tile->axis[axis].stride = range.stride;
        tile->axis[axis].count = (int64_t)count;
        whole &= count == points->count[axis];
        size *= count;
    }
    return size;
}

static tdw_status fold_tiles(void *context, const tdw_scratch *scratch, int64_t first, int64_t end,
                             char *partial)
{
    const loop *points = context;
    const tdw_span lacking = {0, 1, 1, scratch->worker, scratch->depth};
    tdw_tile tile = {{lacking, lacking, lacking}};
    while (first < end) {
        first += (int64_t)next_tile(points, (uint64_t)first, (uint64_t)(end - first), &tile);
        if (points->tile_body(points->context, &tile, partial) != 0)
            return cancelled();
    }
    return TDW_OK;
}

static tdw_status count_points(loop *points, int64_t *total)
{
    TRY(tdw_check_ranges("a reduction", points->axes, points->ranges));
    bool overflows = false, empty = false;
    *total = 1;
    for (int axis = points->axes - 1; axis >= 0; axis--) {
        points->count[axis] = tdw_range_count(points->ranges[axis]);
        points->inner[axis] = (uint64_t)*total;
        overflows |= __builtin_mul_overflow(*total, points->count[axis], total);
        empty |= points->count[axis] == 0;
    }
    if (overflows && !empty)
        return tdw_fail(TDW_ERROR_LIMIT, "the range has 2^63 iterations or more");
    return TDW_OK;
}

/* Whole rows, or planes, where a block has room for them: each then takes one or two calls. */
static int64_t in_whole_steps(const loop *points, int64_t size)
{
    for (int axis = 0; axis < points->axes; axis++)
        if (points->inner[axis] <= (uint64_t)size && points->inner[axis] > 0)
            return size - size % (int64_t)points->inner[axis];
    return size;
}

/* Single iterations, as long as one shared loop can count them. */
static tdw_blocks blocks_in_any_order(int64_t iterations)
{
    return tdw_blocks_of(iterations, iterations / UINT32_MAX + 1);
}

static tdw_status reduce_points(tdw_job *job, void *arguments)
{
    loop *points = arguments;
    int64_t count = 0;
    if (!points->span_body && !points->tile_body)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the body is NULL");
    TRY(tdw_job_check_accumulation(job));
    TRY(count_points(points, &count));

    const bool order_free = tdw_algebra_has(&job->algebra, TDW_ALL_ORDER_FREE);
    tdw_blocks blocks = order_free ? blocks_in_any_order(count)
                                   : tdw_blocks_of_loop(job->algebra.size, count, points->blocks);
    if (points->axes > 1) {
        const int64_t size = order_free ? count / TDW_MOST_BLOCKS + 1 : blocks.size;
        blocks = tdw_blocks_of(count, in_whole_steps(points, size));
    }
    tdw_job_choose_manner(job, blocks.count > 1, true);
    job->site = tdw_loop_site(points->span_body ? (uintptr_t)points->span_body
                                                : (uintptr_t)points->tile_body,
                              (uint64_t)count);
    TRY(tdw_reduce_blocks(job, &blocks, order_free, points->span_body ? fold_spans : fold_tiles,
                          points));
    tdw_job_offer_totals(job, job->total, 1);
    return TDW_OK;
}

static tdw_status reduce_loop(const tdw_reduction_call *call, loop *points)
{
    points->blocks = call->monoid ? call->monoid->blocks : 0;
    return tdw_reduction_run(call, reduce_points, points);
}

/* left = left op right. A sum is by far the commonest, and is not worth a call. */
TDW_SHORTCUT void join_briefly(tdw_type type, const tdw_monoid *monoid, const tdw_kernels *kernels,
                               tdw_number *left, const tdw_number *right)
{
    if (type == TDW_TYPE_DOUBLE && monoid->operation == TDW_OP_SUM) {
        const tdw_type_facts *facts = &tdw_types[type];
        const double sum = tdw_real_part(facts, left->bytes) + tdw_real_part(facts, right->bytes);
        memcpy(left, &sum, sizeof sum);
    } else if ((type == TDW_TYPE_INT64 || type == TDW_TYPE_UINT64) &&
               monoid->operation == TDW_OP_SUM) {
        uint64_t terms[2];
        memcpy(&terms[0], left, sizeof *terms);
        memcpy(&terms[1], right, sizeof *terms);
        memcpy(left, &(uint64_t){terms[0] + terms[1]}, sizeof *terms);
    } else {
        kernels->fold(NULL, left, right, 1);
    }
}

/* A job's blocks, one after another. Say whether none cancelled. */
TDW_SHORTCUT bool fold_briefly(tdw_type type, const tdw_monoid *monoid, const tdw_kernels *kernels,
                               const loop *points, tdw_span span, int64_t size, tdw_number *total)
{
    for (int64_t left = span.count; left > 0; left -= size, span.first += span.count) {
        tdw_number partial;
        memcpy(&partial, kernels->identity, tdw_types[type].size);
        span.count = TDW_MIN(left, size);
        if (points->span_body(points->context, &span, &partial) != 0)
            return false;
        join_briefly(type, monoid, kernels, total, &partial);
    }
    return true;
}

/* The shortcut for a range of consecutive indices that is known to be brief, or has one worker. */
TDW_SHORTCUT bool reduce_briefly(tdw_type type, const tdw_monoid *monoid,
                                 const tdw_reduction_call *call, const loop *points,
                                 tdw_status *status)
{
    const size_t size = tdw_types[type].size;
    const tdw_range range = points->ranges[0];
    const tdw_kernels *kernels = tdw_shortcut_monoid(type, monoid);
    if (!kernels || !call->runtime || (unsigned)call->scope > TDW_SCOPE_SERIAL || !call->result ||
        !points->span_body || range.stride != 1 || tdw_range_count(range) >= UINT32_MAX)
        return false;
    tdw_worker *worker = tdw_pool_current(call->runtime->pool);
    if (!worker || worker->recorder || worker->depth >= TDW_MAX_DEPTH)
        return false;
    const int64_t count = (int64_t)tdw_range_count(range);
    const tdw_blocks blocks =
        tdw_types[type].real_size ? tdw_blocks_of_loop(size, count, 0) : tdw_blocks_of(count, 1);
    const tdw_loop shared = {.count = (uint64_t)blocks.count,
                             .joining_ns = TDW_JOINING_NS,
                             .site = tdw_loop_site((uintptr_t)points->span_body, (uint64_t)count)};
    tdw_alone alone;
    if (call->scope == TDW_SCOPE_SERIAL || worker->pool->workers == 1)
        tdw_alone_begin_anyway(&alone, worker);
    else if (!tdw_alone_begin(&alone, worker, &shared))
        return false;

    tdw_number total;
    memcpy(&total, call->initial ? call->initial : kernels->identity, size);
    const tdw_span span = {range.start, 1, count, worker->index, worker->depth++};
    const bool going = fold_briefly(type, monoid, kernels, points, span,
                                    tdw_types[type].real_size ? blocks.size : count, &total);
    worker->depth--;
    tdw_alone_end(&alone, worker);
    *status = going ? TDW_OK : cancelled();
    if (going)
        tdw_shortcut_deliver(type, monoid, kernels, NULL, &total, call->result);
    return true;
}

/* Not inlined, so that the shortcut need not build these structs. */
static __attribute__((noinline)) tdw_status
reduce_range(tdw_runtime *runtime, tdw_scope scope, const tdw_range *range, tdw_loop_fold *body,
             void *context, const tdw_monoid *monoid, const void *initial, void *result)
{
    return reduce_loop(
        &(tdw_reduction_call){"tdw_loop_reduce", runtime, scope, monoid, initial, result},
        &(loop){.axes = 1, .ranges = range, .span_body = body, .context = context});
}

tdw_status tdw_loop_reduce(tdw_runtime *runtime, tdw_scope scope, tdw_range range,
                           tdw_loop_fold *body, void *context, const tdw_monoid *monoid,
                           const void *initial, void *result)
{
    const tdw_reduction_call call = {__func__, runtime, scope, monoid, initial, result};
    const loop points = {.ranges = &range, .span_body = body, .context = context};
    tdw_status status = TDW_OK;
    if (TDW_TRY_SHORTCUT(reduce_briefly, monoid, &call, &points, &status))
        return status;
    return reduce_range(runtime, scope, &range, body, context, monoid, initial, result);
}

tdw_status tdw_loop_reduce_tiles(tdw_runtime *runtime, tdw_scope scope, int32_t axes,
                                 const tdw_range *ranges, tdw_tile_fold *body, void *context,
                                 const tdw_monoid *monoid, const void *initial, void *result)
{
    return reduce_loop(
        &(tdw_reduction_call){__func__, runtime, scope, monoid, initial, result},
        &(loop){.axes = axes, .ranges = ranges, .tile_body = body, .context = context});
}
