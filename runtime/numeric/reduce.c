/* Reductions of an input, or of one input for each component of the monoid. */
#include "base/memory.h"
#include "numeric/fold.h"
#include "numeric/ranks.h"
#include "numeric/reduction.h"
#include "numeric/segmented_reduce.h"
#include "numeric/shortcut.h"
#include "numeric/slots.h"

#include <inttypes.h>

enum { STREAMS_ON_STACK = 32 };

/* An input with no parts, and where it goes in the accumulator. */
typedef struct stream {
    tdw_input_view view;
    size_t offset;
} stream;

typedef struct reduction {
    const tdw_input *input;
    tdw_scope scope;
    stream *streams;
    int64_t stream_count;
    int tile_shift; /* the greatest */
} reduction;

/* The streams take turns, so an array that several of them read comes from memory once. */
static tdw_status fold_streams(void *context, const tdw_scratch *scratch, int64_t first,
                               int64_t end, char *partial)
{
    const reduction *reduce = context;
    const int64_t turn = reduce->stream_count == 1 ? INT64_MAX : INT64_C(1) << reduce->tile_shift;
    for (int64_t count = 0; first < end; first += count) {
        count = TDW_MIN(end - first, turn);
        for (const stream *each = reduce->streams; each < reduce->streams + reduce->stream_count;
             each++)
            TRY(tdw_fold_elements(&each->view, scratch, first, first + count,
                                  partial + each->offset));
    }
    return TDW_OK;
}

static tdw_status check_parts(const tdw_input *input, int64_t count)
{
    TRY(tdw_check_reserved(input->reserved, TDW_COUNT(input->reserved), "tdw_input"));
    if (input->count != count || count < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the input has a count of %" PRId64 " and a part has %" PRId64
                        ": they must be equal, and not negative",
                        count, input->count);
    if (input->segments ||
        (input->parts && (input->x || input->y || input->transform || input->source)))
        return tdw_fail(
            TDW_ERROR_ARGUMENT,
            "an input with parts has no arrays or callback of its own, and no segments");
    return TDW_OK;
}

static int64_t count_streams(const tdw_input *input, const tdw_algebra *algebra)
{
    if (!input || !input->parts || !tdw_algebra_is_compound(algebra))
        return 1;
    int64_t count = 0;
    for (int64_t k = 0; k < algebra->length; k++)
        count += count_streams(&input->parts[k], tdw_component_of(algebra, k).algebra);
    return count;
}

/* A monoid of one value counts as an array of one, as a length may well turn out to be 1. */
static tdw_status add_streams(reduction *reduce, const tdw_input *input, const tdw_algebra *algebra,
                              size_t offset)
{
    if (input && (input->parts || input != reduce->input))
        TRY(check_parts(input, reduce->input->count));
    if (input && input->parts && tdw_algebra_is_compound(algebra)) {
        int64_t k = 0;
        do { /* a compound has at least one component */
            const tdw_component part = tdw_component_of(algebra, k);
            TRY(add_streams(reduce, &input->parts[k], part.algebra, offset + part.offset));
        } while (++k < algebra->length);
        return TDW_OK;
    }
    if (input && input->parts) {
        input = input->parts;
        TRY(check_parts(input, reduce->input->count));
    }
    stream *added = &reduce->streams[reduce->stream_count++];
    added->offset = offset;
    TRY(tdw_view_init(&added->view, input, algebra, reduce->scope));
    reduce->tile_shift = TDW_MAX(reduce->tile_shift, added->view.tile_shift);
    return TDW_OK;
}

static void choose_manner(tdw_job *job, const reduction *reduce, int64_t blocks)
{
    bool cheap = true, calls_back = false;
    double bytes = 0;
    for (int64_t k = 0; k < reduce->stream_count; k++) {
        const tdw_input_view *view = &reduce->streams[k].view;
        cheap &= tdw_view_is_cheap(view);
        calls_back |= tdw_view_calls_back(view);
        bytes += (double)view->count * (double)view->algebra->result_size;
    }
    const bool uncached = tdw_job_choose_for_input(job, cheap, calls_back, bytes, blocks);
    for (int64_t k = 0; k < reduce->stream_count; k++)
        reduce->streams[k].view.uncached = uncached;
}

static tdw_status reduce_streams(tdw_job *job, reduction *reduce)
{
    const tdw_algebra *algebra = &job->algebra;
    TRY(add_streams(reduce, reduce->input, algebra, 0));
    tdw_input_view *view = &reduce->streams[0].view;
    if (job->across_ranks && tdw_algebra_has(algebra, TDW_ANY_LOCATED)) {
        job->elements = view->count;
        job->argument_hash = 1; /* a body's locations do not count on */
    }
    if (reduce->input->segments)
        return tdw_segmented_reduce(job, view);
    if (!job->result)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the result is NULL");

    /* Many streams make a block's work longer, but only up to a point can it have fewer tiles. */
    const int shorter = (reduce->stream_count >= 4) * 2;
    const tdw_blocks blocks =
        reduce->input->count == TDW_UNTIL_END
            ? tdw_blocks_of(view->count, view->count)
            : tdw_blocks_of_tiles(algebra, view->count, TDW_MAX(reduce->tile_shift - shorter, 0));
    choose_manner(job, reduce, blocks.count);
    TRY(tdw_reduce_blocks(job, &blocks,
                          tdw_algebra_has(algebra, TDW_ALL_ORDER_FREE) &&
                              !tdw_algebra_is_plain(algebra),
                          fold_streams, reduce));
    tdw_job_offer_totals(job, job->total, 1);
    return TDW_OK;
}

static tdw_status reduce_input(tdw_job *job, void *arguments)
{
    stream local[STREAMS_ON_STACK];
    reduction reduce = *(const reduction *)arguments;
    const int64_t streams = count_streams(reduce.input, &job->algebra);
    reduce.streams = local;
    if (streams > STREAMS_ON_STACK)
        TRY(TDW_NEW(reduce.streams, streams));
    tdw_status status = reduce_streams(job, &reduce);
    if (streams > STREAMS_ON_STACK)
        tdw_free(reduce.streams);
    return status;
}

/* Not inlined, so that the shortcut does not pay for this one's stack frame. */
static __attribute__((noinline)) tdw_status reduce_as_job(tdw_runtime *runtime, tdw_scope scope,
                                                          const tdw_input *input,
                                                          const tdw_monoid *monoid,
                                                          const void *initial, void *result)
{
    if (input && input->parts && scope <= TDW_SCOPE_SERIAL &&
        tdw_shortcut_reduce_parts(runtime, scope, input, monoid, initial, result))
        return TDW_OK;
    return tdw_reduction_run(
        &(tdw_reduction_call){"tdw_reduce", runtime, scope, monoid, initial, result}, reduce_input,
        &(reduction){.input = input, .scope = scope});
}

tdw_status tdw_reduce(tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                      const tdw_monoid *monoid, const void *initial, void *result)
{
    if (TDW_TRY_SHORTCUT(tdw_shortcut_reduce, monoid, runtime, scope, input, initial, result))
        return TDW_OK;
    return reduce_as_job(runtime, scope, input, monoid, initial, result);
}
