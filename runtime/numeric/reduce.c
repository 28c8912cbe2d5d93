/* Reductions over an input or a range of indices, block by block. */
#include "numeric/reduce.h"
#include "loop/range.h"
#include "numeric/exact.h"
#include "numeric/ranks.h"
#include "numeric/shortcut.h"

/* This many iterations are worth sharing whatever they do. */
enum { LONG_RANGE = 1 << 15 };

typedef struct reduction reduction;

struct reduction {
    tdw_job *job;
    tdw_blocks blocks;
    /* Fold the elements [first, end) into a partial. */
    tdw_status (*fold_block)(reduction *, const tdw_scratch *, int64_t first, int64_t end,
                             char *partial);

    /* Over an input. */
    tdw_feed feed;
    int64_t offset; /* the location of this rank's first element */

    /* Over a range. */
    tdw_range range;
    tdw_loop_fold *body;
    void *context;
};

static void add_exactly(const tdw_feed *feed, const tdw_values *values, const char *factors,
                        tdw_exact_tiles *tiles, char *partial)
{
    const int64_t ahead = values->first + TDW_EXACT_TILES_AHEAD * values->count;
    const bool fetches = feed->direct && ahead <= feed->count - values->count;
    tiles->ahead[0] = fetches ? tdw_strided_at(&feed->x, ahead) : values->data;
    tiles->ahead[1] = fetches && factors ? tdw_strided_at(&feed->y, ahead) : values->data;
    tdw_exact_add_tile((tdw_exact_sum *)partial, tiles, values->data, factors, values->count);
}

static void locate(const tdw_algebra *algebra, const tdw_values *values, int64_t offset, bool far,
                   char *partial)
{
    tdw_located extreme = algebra->locator->identity;
    algebra->kernels->reduce(&extreme.value, values->data, values->count, far);
    algebra->locator->find((tdw_located *)partial, &extreme.value, values->data,
                           offset + values->first);
}

static tdw_status fold_input(reduction *reduce, const tdw_scratch *scratch, int64_t first,
                             int64_t end, char *partial)
{
    const tdw_feed *feed = &reduce->feed;
    const tdw_algebra *algebra = feed->algebra;
    tdw_exact_tiles tiles = {.set = algebra->set};
    const bool far = tdw_feed_is_far(feed);
    const bool exact = tdw_algebra_is_exact(algebra);
    const tdw_kernels *kernels = algebra->kernels;
    const bool fused = feed->direct && feed->y.data && (exact || (kernels && kernels->dot));
    for (tdw_values values = {.first = first}; tdw_feed_advance(feed, &values, end);) {
        const char *factors = fused ? tdw_strided_at(&feed->y, values.first) : NULL;
        const int64_t asked = values.count;
        if (fused)
            values.data = tdw_strided_at(&feed->x, values.first);
        else
            TRY(tdw_feed_read(feed, scratch, &values));
        if (values.count < asked) /* the source has ended, in its first and only block */
            end = values.first + values.count;

        if (exact)
            add_exactly(feed, &values, factors, &tiles, partial);
        else if (!kernels)
            tdw_partial_fold(algebra, partial, values.data, values.count);
        else if (fused)
            kernels->dot(partial, values.data, factors, values.count, far);
        else if (!algebra->locator)
            kernels->reduce(partial, values.data, values.count, far);
        else if (values.count > 0)
            locate(algebra, &values, reduce->offset, far, partial);
    }
    return TDW_OK;
}

static tdw_status fold_range(reduction *reduce, const tdw_scratch *scratch, int64_t first,
                             int64_t end, char *partial)
{
    const tdw_range range = reduce->range;
    const uint64_t longest = tdw_longest_span(range.stride);
    tdw_span span = {.stride = range.stride, .worker = scratch->worker, .depth = scratch->depth};
    for (; first < end; first += span.count) {
        span.first = tdw_index_at(range.start, range.stride, (uint64_t)first);
        span.count = (int64_t)TDW_MIN((uint64_t)(end - first), longest);
        if (reduce->body(reduce->context, &span, partial) != 0)
            return tdw_fail(TDW_CANCELLED, "a body cancelled the reduction");
    }
    return TDW_OK;
}

static tdw_status fold_blocks(void *context, const tdw_scratch *scratch, int64_t block, int64_t end)
{
    reduction *reduce = context;
    const tdw_job *job = reduce->job;
    const tdw_algebra *algebra = &job->algebra;
    const tdw_blocks *blocks = &reduce->blocks;
    if (tdw_algebra_is_exact(algebra)) /* in any grouping */
        return reduce->fold_block(reduce, scratch, tdw_block_start(blocks, block),
                                  tdw_block_start(blocks, end),
                                  tdw_job_slot(job, tdw_job_seat(job, scratch->worker)));

    for (char *partial = scratch->partials[0]; block < end; block++) {
        tdw_partial_reset(algebra, partial);
        TRY(reduce->fold_block(reduce, scratch, tdw_block_start(blocks, block),
                               tdw_block_start(blocks, block + 1), partial));
        if (job->manner == TDW_SHARED)
            tdw_partial_copy(algebra, tdw_job_slot(job, block), partial);
        else
            tdw_partial_join(algebra, job->total, partial);
    }
    return TDW_OK;
}

static tdw_status fold_locally(reduction *reduce)
{
    tdw_job *job = reduce->job;
    TRY(tdw_algebra_is_exact(&job->algebra)
            ? tdw_job_reserve(job, TDW_SLOTS_BY_WORKER, job->workers)
            : tdw_job_reserve(job, TDW_SLOTS_BY_BLOCK,
                              job->manner == TDW_SHARED ? reduce->blocks.count : 0));
    TRY(tdw_job_run(job, reduce->blocks.count, fold_blocks, reduce));
    tdw_job_join_slots(job, job->total);
    return TDW_OK;
}

/* `status` is this rank's, from its checks. */
static tdw_status fold_and_deliver(reduction *reduce, tdw_status status, void *result)
{
    tdw_job *job = reduce->job;
    if (status == TDW_OK)
        status = fold_locally(reduce);
    TRY(tdw_job_agree_to_combine(job, status, status == TDW_OK ? job->total : NULL));
    return tdw_job_deliver(job, result);
}

static tdw_status check_result(const void *result)
{
    return result ? TDW_OK : tdw_fail(TDW_ERROR_ARGUMENT, "the result is NULL");
}

static tdw_status plan_input(reduction *reduce, tdw_scope scope, const tdw_input *input,
                             const tdw_monoid *monoid, const void *initial, const void *result)
{
    tdw_job *job = reduce->job;
    tdw_feed *feed = &reduce->feed;
    TRY(check_result(result));
    TRY(tdw_job_use_monoid(job, monoid, initial));
    TRY(tdw_feed_init(feed, input, &job->algebra, scope));
    reduce->blocks =
        input->count == TDW_UNTIL_END
            ? (tdw_blocks){.elements = feed->count, .count = 1}
            : tdw_blocks_few(&job->algebra, feed->count, feed->tile_shift + TDW_BLOCK_TILES_SHIFT);
    tdw_job_choose_for_feed(job, feed, reduce->blocks.count);
    reduce->fold_block = fold_input;
    return TDW_OK;
}

/* Not inlined, so that the shortcut does not pay for this one's stack frame. */
static __attribute__((noinline)) tdw_status reduce_as_job(tdw_runtime *runtime, tdw_scope scope,
                                                          const tdw_input *input,
                                                          const tdw_monoid *monoid,
                                                          const void *initial, void *result)
{
    tdw_job job;
    reduction reduce;
    reduce.job = &job;
    TRY(tdw_job_begin(&job, "tdw_reduce", runtime, scope, TDW_CALL_REDUCE));
    tdw_status status = plan_input(&reduce, scope, input, monoid, initial, result);
    if (status == TDW_OK)
        TRY(tdw_job_find_offset(&job, reduce.feed.count, &reduce.offset));
    return tdw_job_end(&job, fold_and_deliver(&reduce, status, result));
}

tdw_status tdw_reduce(tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                      const tdw_monoid *monoid, const void *initial, void *result)
{
    if (TDW_TRY_SHORTCUT(tdw_shortcut_reduce, monoid, runtime, scope, input, initial, result))
        return TDW_OK;
    return reduce_as_job(runtime, scope, input, monoid, initial, result);
}

tdw_status tdw_job_use_body(tdw_job *job, bool has_body, const tdw_monoid *monoid,
                            const void *initial, const void *result)
{
    TRY(check_result(result));
    if (!has_body)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the body is NULL");
    TRY(tdw_job_use_monoid(job, monoid, initial));
    if (!job->algebra.identity)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the monoid has no identity, from which a body's accumulator could start");
    /* Only an input's locations are counted over the ranks, in a step that bodies do not take. */
    job->terms = job->algebra.locator != NULL;
    return TDW_OK;
}

/* Nothing is known of an iteration's cost. Blocks of about a quarter of the square root of the
 * length let workers share a few slow iterations, and add little to many quick ones. */
static tdw_status plan_range(reduction *reduce)
{
    if (reduce->range.stride == 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the stride is zero. Give 1 for consecutive indices");
    uint64_t count = tdw_range_count(reduce->range);
    if (count > INT64_MAX)
        return tdw_fail(TDW_ERROR_LIMIT, "the range has 2^63 iterations or more");
    int shift = (64 - __builtin_clzll(count | 1)) / 2 - 2;
    reduce->blocks = tdw_blocks_few(&reduce->job->algebra, (int64_t)count, TDW_MAX(shift, 0));
    tdw_job_choose_manner(reduce->job, reduce->blocks.count > 1, true);
    reduce->job->lazily = count < LONG_RANGE;
    reduce->fold_block = fold_range;
    return TDW_OK;
}

tdw_status tdw_loop_reduce(tdw_runtime *runtime, tdw_scope scope, tdw_range range,
                           tdw_loop_fold *body, void *context, const tdw_monoid *monoid,
                           const void *initial, void *result)
{
    tdw_job job;
    reduction reduce = {.job = &job, .range = range, .body = body, .context = context};
    TRY(tdw_job_begin(&job, __func__, runtime, scope, TDW_CALL_REDUCE));
    tdw_status status = tdw_job_use_body(&job, body != NULL, monoid, initial, result);
    if (status == TDW_OK)
        status = plan_range(&reduce);
    return tdw_job_end(&job, fold_and_deliver(&reduce, status, result));
}
