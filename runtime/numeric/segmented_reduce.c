/* Each block writes the results of the segments that lie inside it. Its first segment and its open
 * one go to its two slots, and one thread then joins those across the blocks. */
#include "numeric/segmented_reduce.h"

#include "numeric/fold.h"
#include "numeric/ranks.h"

typedef struct reduction {
    const tdw_job *job;
    const tdw_input_view *view;
    tdw_segmentation *segments;
    char *results; /* or totals for other ranks, unless they are `final` */
    size_t stride;
    bool final;
} reduction;

/* `partial` covers the whole segment. */
static void finish_segment(const reduction *reduce, int64_t segment, const char *partial,
                           char *spare)
{
    const tdw_algebra *algebra = &reduce->job->algebra;
    char *result = reduce->results + (size_t)segment * reduce->stride;
    tdw_partial_copy(algebra, spare, reduce->job->total);
    tdw_partial_join(algebra, spare, partial);
    if (reduce->final)
        tdw_export(algebra, spare, 1, result);
    else
        memcpy(result, spare, TDW_MIN(reduce->stride, algebra->size + 1));
}

static int64_t reduce_inner_segments(const reduction *reduce, const tdw_values *tile,
                                     int64_t segment, int64_t open)
{
    const tdw_algebra *algebra = &reduce->job->algebra;
    tdw_number all;
    tdw_segment_tile inner = tdw_segments_in(reduce->segments, tile, segment, open);
    inner.initial = reduce->job->total;
    inner.totals = reduce->results + (size_t)segment * reduce->stride;
    inner.all = all.bytes;
    algebra->kernels->reduce_segments(&inner);
    if (reduce->final &&
        tdw_prefixes_may_be_uncanonical(algebra->operation, algebra->type, all.bytes, all.bytes))
        tdw_export(algebra, inner.totals, inner.segments, inner.totals);
    return inner.segments;
}

static tdw_status reduce_block(const reduction *reduce, const tdw_scratch *scratch, int64_t number,
                               tdw_segment_block block)
{
    const tdw_job *job = reduce->job;
    const tdw_input_view *view = reduce->view;
    const tdw_algebra *algebra = &job->algebra;
    const tdw_segmentation *segments = reduce->segments;
    char *running = scratch->partials[0];
    int64_t segment = block.segment;
    tdw_partial_reset(algebra, running);
    for (tdw_values tile = {NULL, block.first, -1}; tdw_segments_advance(view, &tile, block.end);) {
        if (tile.count > 0)
            TRY(tdw_view_read(view, scratch, &tile));
        const int64_t tile_end = tile.first + tile.count;
        for (;;) {
            const int64_t first = TDW_MAX(tdw_segment_start(segments, segment), tile.first);
            const int64_t end =
                segment < block.open ? tdw_segment_start(segments, segment + 1) : INT64_MAX;
            const tdw_values piece =
                tdw_piece_of(&tile, algebra->value_size, first, TDW_MIN(end, tile_end));
            tdw_fold_values(view, scratch, &piece, running);
            if (end > tile_end)
                break;
            if (segment == block.segment)
                tdw_partial_copy(algebra, tdw_job_slot(job, 2 * number), running);
            else
                finish_segment(reduce, segment, running, scratch->partials[1]);
            tdw_partial_reset(algebra, running);
            segment++;
            if (tdw_algebra_is_plain(algebra) && tile.count > 0)
                segment += reduce_inner_segments(reduce, &tile, segment, block.open);
        }
    }
    TDW_ASSERT(segment == block.open);
    tdw_partial_copy(algebra, tdw_job_slot(job, 2 * number + 1), running);
    return TDW_OK;
}

static tdw_status reduce_blocks(void *context, const tdw_scratch *scratch, int64_t block,
                                int64_t end)
{
    const reduction *reduce = context;
    for (tdw_segment_block cut = {.open = -1}; block < end; block++) {
        tdw_segments_cut(reduce->segments, block, &cut);
        TRY(reduce_block(reduce, scratch, block, cut));
    }
    return TDW_OK;
}

static tdw_status reduce_segments(reduction *reduce)
{
    const tdw_job *job = reduce->job;
    const tdw_algebra *algebra = &job->algebra;
    const int64_t *ended = reduce->segments->ended, blocks = reduce->segments->blocks.count;
    TRY(tdw_job_run(job, blocks, reduce_blocks, reduce));
    char *carry = job->spare[0];
    tdw_partial_reset(algebra, carry);
    for (int64_t block = 0; block < blocks; block++) {
        if (ended[block + 1] > ended[block]) {
            tdw_partial_join(algebra, carry, tdw_job_slot(job, 2 * block));
            finish_segment(reduce, ended[block], carry, job->spare[1]);
            tdw_partial_reset(algebra, carry);
        }
        tdw_partial_join(algebra, carry, tdw_job_slot(job, 2 * block + 1));
    }
    return TDW_OK;
}

tdw_status tdw_find_segment_totals(tdw_job *job, const tdw_input_view *view,
                                   tdw_segmentation *segments, size_t arrays)
{
    const size_t stride = tdw_job_total_stride(job);
    if ((size_t)segments->count > TDW_MAX_VALUE_SIZE / stride)
        return tdw_fail(TDW_ERROR_LIMIT,
                        "over ranks, the segments' accumulators may have at most %d bytes in all",
                        TDW_MAX_VALUE_SIZE);
    job->segment_totals =
        tdw_allocate(arrays * (size_t)segments->count, stride, job->algebra.alignment);
    if (!job->segment_totals)
        return TDW_ERROR_MEMORY;
    return reduce_segments(&(reduction){job, view, segments, job->segment_totals, stride, false});
}

tdw_status tdw_segmented_reduce(tdw_job *job, tdw_input_view *view)
{
    tdw_segmentation segments;
    TRY(tdw_segments_prepare(&segments, job, view, !job->across_ranks, true));
    if (!job->result && segments.count > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the result is NULL");
    if (!job->across_ranks && !job->starts)
        return reduce_segments(
            &(reduction){job, view, &segments, job->result, job->algebra.result_size, true});
    TRY(tdw_find_segment_totals(job, view, &segments, 1));
    tdw_job_offer_totals(job, job->segment_totals, segments.count);
    return TDW_OK;
}
