/* Checking segments, and finding where blocks cut them. */
#include "numeric/segments.h"

#include <inttypes.h>

enum { OFFSETS_PER_PART = 8192, ENOUGH_BLOCKS = 64, LONG_BLOCK_TILES = 32, UNBUFFERED_SHIFT = 4 };

static tdw_status check_fields(const tdw_segments *given, const tdw_input_view *view)
{
    TRY(tdw_check_reserved(given->reserved, TDW_COUNT(given->reserved), "tdw_segments"));
    if (view->input->count == TDW_UNTIL_END)
        return tdw_fail(TDW_ERROR_ARGUMENT, "a source with segments needs its count");
    if (given->type != TDW_TYPE_DEFAULT && given->type != TDW_TYPE_INT32 &&
        given->type != TDW_TYPE_INT64)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the segments' offsets must be contiguous, and of TDW_TYPE_INT32 or "
                        "TDW_TYPE_INT64");
    if (given->count < 0 || (!given->offsets && (given->count > 0 || view->count > 0)))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the segments need a count that is not negative, and one offset more");
    if (given->base != 0 && given->base != 1)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the segments' base is %d, but must be 0 or 1",
                        given->base);
    if (given->count > INT64_MAX / 16 || view->count > INT64_MAX / 2)
        return tdw_fail(TDW_ERROR_LIMIT, "there are too many segments or elements");
    return TDW_OK;
}

static tdw_status check_ends(const tdw_segmentation *segments, int64_t elements)
{
    if (!segments->offsets)
        return TDW_OK;
    const int64_t first = tdw_offset_at(segments->offsets, segments->wide, 0);
    const int64_t last = tdw_offset_at(segments->offsets, segments->wide, segments->count);
    if (first != segments->base || last != segments->base + elements)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the segments' offsets run from %" PRId64 " to %" PRId64
                        ", but must run from their base, %" PRId64 ", to that plus the input's "
                        "count, %" PRId64,
                        first, last, segments->base, elements);
    return TDW_OK;
}

typedef struct order_check {
    const tdw_segmentation *segments;
    const tdw_kernel_set *set;
    bool strictly;
} order_check;

static tdw_status check_parts(void *context, const tdw_scratch *scratch, int64_t part, int64_t end)
{
    (void)scratch;
    const order_check *check = context;
    const tdw_segmentation *segments = check->segments;
    const int64_t first = part * OFFSETS_PER_PART;
    const int64_t count = TDW_MIN(end * OFFSETS_PER_PART, segments->count) - first;
    return count > 0 && check->set->offsets_decrease(segments->offsets +
                                                         first * (segments->wide ? 8 : 4),
                                                     segments->wide, count, check->strictly)
               ? TDW_CANCELLED
               : TDW_OK;
}

/* This is a pass of its own, so that a refusal has written nothing. */
static tdw_status check_order(const tdw_segmentation *segments, const tdw_job *job, bool strictly)
{
    order_check check = {segments, job->algebra.set, strictly};
    const int64_t parts = tdw_blocks_of(segments->count, OFFSETS_PER_PART).count;
    const tdw_status status = parts > 2 ? tdw_job_run(job, parts, check_parts, &check)
                                        : check_parts(&check, NULL, 0, parts);
    for (int64_t segment = 0; status == TDW_CANCELLED && segment < segments->count; segment++) {
        const int64_t start = tdw_offset_at(segments->offsets, segments->wide, segment);
        const int64_t end = tdw_offset_at(segments->offsets, segments->wide, segment + 1);
        if (end < start)
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "segment %" PRId64 " starts at offset %" PRId64 " but ends at %" PRId64
                            ": offsets must not decrease",
                            segment + segments->base, start, end);
        if (strictly && end == start)
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "segment %" PRId64 " is empty and the monoid has no identity: give an "
                            "initial value",
                            segment + segments->base);
    }
    return status;
}

tdw_status tdw_segments_prepare(tdw_segmentation *segments, tdw_job *job, tdw_input_view *view,
                                bool needs_value, bool direct_output)
{
    const tdw_algebra *algebra = &job->algebra;
    const tdw_segments *given = view->input->segments;
    const bool unbuffered =
        tdw_algebra_is_plain(algebra) && view->direct && !view->y.data && direct_output;
    TRY(check_fields(given, view));
    segments->offsets = given->offsets;
    segments->wide = given->type != TDW_TYPE_INT32;
    segments->base = given->base;
    segments->count = given->count;
    TRY(check_ends(segments, view->count));
    job->argument_hash += tdw_mix((uint64_t)segments->count + 1);

    const int64_t length = view->count + segments->count;
    segments->blocks = tdw_blocks_of_tiles(algebra, length, view->tile_shift);
    /* Finding a block's bounds takes a few cache misses. */
    while (segments->blocks.count > ENOUGH_BLOCKS &&
           segments->blocks.size < LONG_BLOCK_TILES * tdw_view_tile(view))
        segments->blocks = tdw_blocks_of(length, 2 * segments->blocks.size);
    segments->ended[segments->blocks.count] = segments->count;
    /* An element costs more than in a whole array, and how much depends on its segment. */
    view->uncached = tdw_job_choose_for_input(job, false, tdw_view_calls_back(view),
                                              (double)length * (double)algebra->result_size,
                                              segments->blocks.count);
    TRY(tdw_job_reserve(job, 2 * segments->blocks.count, algebra->partial_size));
    tdw_partial_fall_back(algebra, job->total);
    if (tdw_algebra_is_plain(algebra)) /* then no total is -0, in default arithmetic */
        tdw_canonicalise(algebra->operation, algebra->type, job->total);
    if (unbuffered) /* fewer segments then cross the end of a tile */
        view->tile_shift += UNBUFFERED_SHIFT;
    return check_order(segments, job, needs_value && !tdw_partial_is_set(algebra, job->total));
}

/* The segments that end before a place, which are from `low` to `high`. In the merged sequence each
 * segment has a `weight` of 1, and among the elements alone it has none. */
static int64_t ended_before(const tdw_segmentation *segments, int64_t place, int64_t weight,
                            int64_t low, int64_t high)
{
    for (int64_t range = high - low; range > 0; range /= 2) {
        const int64_t middle = low + range / 2;
        const int64_t end = tdw_segment_start(segments, middle + 1) + weight * middle;
        low = end < place ? middle + range % 2 : low;
    }
    return low;
}

tdw_segment_tile tdw_segments_in(const tdw_segmentation *segments, const tdw_values *tile,
                                 int64_t segment, int64_t open)
{
    const int64_t end = tile->first + tile->count, stride = segments->wide ? 8 : 4;
    const int64_t low_word = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? stride - 4 : 0;
    if (tdw_segment_start(segments, open) > end)
        open = ended_before(segments, end + 1, 0, segment, open);
    return (tdw_segment_tile){.values = tile->data,
                              .segments = open - segment,
                              .low_words = segments->offsets + segment * stride + low_word,
                              .word_stride = stride,
                              .origin = (uint32_t)(segments->base + tile->first)};
}

void tdw_segments_cut(tdw_segmentation *segments, int64_t block, tdw_segment_block *cut)
{
    const int64_t from = tdw_block_start(&segments->blocks, block);
    const int64_t to = tdw_block_start(&segments->blocks, block + 1);
    const int64_t segment =
        cut->open >= 0 ? cut->open
                       : ended_before(segments, from, 1, 0, TDW_MIN(segments->count, from));
    const int64_t open =
        ended_before(segments, to, 1, segment, TDW_MIN(segments->count, segment + to - from));
    segments->ended[block] = segment;
    TDW_ASSERT(tdw_segment_start(segments, segment) <= from - segment);
    TDW_ASSERT(tdw_segment_start(segments, open) <= to - open);
    *cut = (tdw_segment_block){segment, open, from - segment, to - open};
}
