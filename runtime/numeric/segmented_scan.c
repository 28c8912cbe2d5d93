/* A block needs a carry only for its first segment, so the upsweep covers only each block's open
 * segment. Its first slot holds its carry, and its second the total of that open piece.
 *
 * Over ranks, a segmented reduction first gives each segment the total of lower ranks. */
#include "numeric/segmented_scan.h"

#include "numeric/ranks.h"
#include "numeric/segmented_reduce.h"

typedef struct passes {
    const tdw_job *job;
    const tdw_scan *scan;
    const char *initial; /* of the first segment, as a total */
    size_t initial_stride;
    char *totals; /* or NULL */
    tdw_segmentation segments;
} passes;

static void load_initial(const passes *all, int64_t segment, char *partial)
{
    const tdw_algebra *algebra = &all->job->algebra;
    const char *initial = all->initial + (size_t)segment * all->initial_stride;
    const bool holds = segment < all->segments.count && (all->initial_stride == algebra->size ||
                                                         tdw_partial_is_set(algebra, initial));
    tdw_partial_set(algebra, partial, holds ? initial : NULL);
}

/* Advance `carry` over a block. */
static void pass_carry(const passes *all, int64_t block, int64_t segment, int64_t open, char *carry)
{
    if (open > segment)
        load_initial(all, open, carry);
    tdw_partial_join(&all->job->algebra, carry, tdw_job_slot(all->job, 2 * block + 1));
}

static tdw_status upsweep_blocks(void *context, const tdw_scratch *scratch, int64_t number,
                                 int64_t end)
{
    passes *all = context;
    const tdw_scan *scan = all->scan;
    const tdw_algebra *algebra = &all->job->algebra;
    char *total = scratch->partials[0];
    for (tdw_segment_block block = {.open = -1}; number < end; number++) {
        tdw_segments_cut(&all->segments, number, &block);
        tdw_values tile = {NULL,
                           TDW_MAX(tdw_segment_start(&all->segments, block.open), block.first), 0};
        tdw_partial_reset(algebra, total);
        while (tdw_segments_advance(&scan->view, &tile, block.end)) {
            TRY(tdw_scan_read(scan, scratch, &tile));
            tdw_scan_upsweep_values(scan, &tile, total);
        }
        tdw_partial_copy(algebra, tdw_job_slot(all->job, 2 * number + 1), total);
    }
    return TDW_OK;
}

/* Where a block has got to. */
typedef struct cursor {
    tdw_segment_block block;
    int64_t segment;
    char *base, *running; /* of that segment, as in tdw_scan_values() */
    char *open_total;     /* if the block makes its own upsweep */
    bool uncanonical;     /* some of the tile's prefixes may be */
} cursor;

static void check_canonical(const tdw_algebra *algebra, cursor *at, const char *base,
                            const char *running)
{
    at->uncanonical =
        at->uncanonical || !tdw_algebra_is_plain(algebra) ||
        tdw_prefixes_may_be_uncanonical(algebra->operation, algebra->type, base, running);
}

static void start_segment(const tdw_algebra *algebra, const cursor *at)
{
    if (tdw_algebra_is_plain(algebra))
        tdw_partial_reset(algebra, at->running);
    else
        tdw_partial_copy(algebra, at->running, at->base);
}

static void finish_segment(const passes *all, const cursor *at)
{
    const tdw_algebra *algebra = &all->job->algebra;
    const bool plain = tdw_algebra_is_plain(algebra);
    if (plain)
        tdw_partial_join(algebra, at->base, at->running);
    tdw_export(algebra, plain ? at->base : at->running, 1,
               all->totals + (size_t)at->segment * algebra->size);
}

static int64_t scan_inner_segments(const passes *all, cursor *at, const tdw_values *tile,
                                   char *prefixes)
{
    const tdw_algebra *algebra = &all->job->algebra;
    tdw_number combined;
    tdw_segment_tile inner = tdw_segments_in(&all->segments, tile, at->segment, at->block.open);
    inner.initial = all->initial + (size_t)at->segment * all->initial_stride;
    inner.initial_stride = (ptrdiff_t)all->initial_stride;
    inner.totals = all->totals ? all->totals + (size_t)at->segment * algebra->size : NULL;
    inner.prefixes = prefixes;
    inner.exclusive = all->scan->exclusive;
    inner.all = combined.bytes;
    algebra->kernels->scan_segments(&inner);
    check_canonical(algebra, at, combined.bytes, combined.bytes);
    if (all->totals && at->uncanonical)
        tdw_export(algebra, inner.totals, inner.segments, inner.totals);
    return inner.segments;
}

static void scan_tile(const passes *all, cursor *at, const tdw_values *tile, char *prefixes)
{
    const tdw_algebra *algebra = &all->job->algebra;
    const int64_t tile_end = tile->first + tile->count;
    for (;;) {
        const bool open = at->segment == at->block.open;
        const int64_t first = TDW_MAX(tdw_segment_start(&all->segments, at->segment), tile->first);
        const int64_t end = open ? INT64_MAX : tdw_segment_start(&all->segments, at->segment + 1);
        const tdw_values piece = tdw_piece_of(tile, algebra->size, first, TDW_MIN(end, tile_end));
        if (piece.count > 0 && open && at->open_total)
            tdw_scan_upsweep_values(all->scan, &piece, at->open_total);
        if (piece.count > 0)
            tdw_scan_values(all->scan, &piece, at->base, at->running,
                            prefixes + (size_t)(first - tile->first) * algebra->size, NULL);
        check_canonical(algebra, at, at->base, at->running);
        if (end > tile_end)
            return;
        if (all->totals)
            finish_segment(all, at);
        at->segment++;
        if (tdw_algebra_is_plain(algebra) && tile->count > 0)
            at->segment += scan_inner_segments(all, at, tile, prefixes);
        load_initial(all, at->segment, at->base);
        start_segment(algebra, at);
    }
}

static tdw_status write_block(const passes *all, const tdw_scratch *scratch,
                              tdw_segment_block block, const char *carry, char *open_total)
{
    const tdw_scan *scan = all->scan;
    const tdw_algebra *algebra = &all->job->algebra;
    cursor at = {block,      block.segment, scratch->partials[0], scratch->partials[1],
                 open_total, false};
    tdw_partial_copy(algebra, at.base, carry);
    start_segment(algebra, &at);
    for (tdw_values tile = {NULL, block.first, -1};
         tdw_segments_advance(&scan->view, &tile, block.end);) {
        if (tile.count == 0) {
            scan_tile(all, &at, &tile, NULL);
            continue;
        }
        TRY(tdw_scan_read(scan, scratch, &tile));
        char *prefixes = tdw_scan_place_prefixes(scan, scratch, &tile);
        scan_tile(all, &at, &tile, prefixes);
        tdw_scan_deliver_prefixes(scan, &tile, prefixes, at.uncanonical);
        at.uncanonical = false;
    }
    TDW_ASSERT(at.segment == block.open);
    return TDW_OK;
}

static tdw_status write_blocks(void *context, const tdw_scratch *scratch, int64_t number,
                               int64_t end)
{
    const passes *all = context;
    const tdw_blocks *blocks = &all->segments.blocks;
    for (; number < end; number++) {
        const int64_t segment = all->segments.ended[number], open = all->segments.ended[number + 1];
        TRY(write_block(all, scratch,
                        (tdw_segment_block){segment, open,
                                            tdw_block_start(blocks, number) - segment,
                                            tdw_block_start(blocks, number + 1) - open},
                        tdw_job_slot(all->job, 2 * number), NULL));
    }
    return TDW_OK;
}

static tdw_status write_in_order(void *context, const tdw_scratch *scratch, int64_t number,
                                 int64_t end)
{
    passes *all = context;
    const tdw_job *job = all->job;
    for (tdw_segment_block block = {.open = -1}; number < end; number++) {
        tdw_segments_cut(&all->segments, number, &block);
        char *open_total = tdw_job_slot(job, 2 * number + 1);
        tdw_partial_reset(&job->algebra, open_total);
        TRY(write_block(all, scratch, block, job->spare[0], open_total));
        pass_carry(all, number, block.segment, block.open, job->spare[0]);
    }
    return TDW_OK;
}

static tdw_status scan_locally(passes *all)
{
    const tdw_job *job = all->job;
    const int64_t *ended = all->segments.ended, blocks = all->segments.blocks.count;
    char *carry = job->spare[0];
    load_initial(all, 0, carry);
    if (job->manner != TDW_SHARED)
        return tdw_job_run(job, blocks, write_in_order, all);
    TRY(tdw_job_run(job, blocks, upsweep_blocks, all));
    for (int64_t block = 0; block < blocks; block++) {
        tdw_partial_copy(&job->algebra, tdw_job_slot(job, 2 * block), carry);
        pass_carry(all, block, ended[block], ended[block + 1], carry);
    }
    return tdw_job_run(job, blocks, write_blocks, all);
}

static tdw_status scan_over_ranks(passes *all, tdw_job *job, tdw_scan *scan, void *totals)
{
    const size_t stride = tdw_job_total_stride(job), bytes = (size_t)all->segments.count * stride;
    TRY(tdw_job_find_offset(job, scan->view.count, &scan->offset));
    const tdw_status status = tdw_find_segment_totals(job, &scan->view, &all->segments, 2);
    if (status != TDW_OK)
        return tdw_job_agree(job, status);
    char *mine = job->segment_totals, *lower = mine + bytes;
    for (size_t at = 0; scan->offset > 0 && at < bytes; at += stride)
        tdw_shift_locations(&job->algebra, mine + at, scan->offset);
    tdw_job_offer_totals(job, mine, all->segments.count);
    TRY(tdw_job_combine_lower(job, lower));
    if (totals) {
        job->result = totals;
        TRY(tdw_job_combine(job, TDW_OK));
        TRY(tdw_job_export(job));
    }
    if (!tdw_job_is_first(job)) {
        all->initial = lower;
        all->initial_stride = stride;
    }
    return tdw_view_calls_back(&scan->view) ? tdw_job_agree(job, scan_locally(all))
                                            : scan_locally(all);
}

tdw_status tdw_segmented_scan(tdw_job *job, tdw_scan *scan, void *totals)
{
    passes all;
    all.job = job;
    all.scan = scan;
    all.totals = job->across_ranks ? NULL : totals;
    scan->offset = 0;
    const tdw_status status =
        tdw_segments_prepare(&all.segments, job, &scan->view, all.totals,
                             tdw_strided_is_direct(&scan->output, &job->algebra));
    if (status != TDW_OK)
        return tdw_job_agree(job, status);
    all.initial = job->total;
    all.initial_stride = 0;
    return job->across_ranks ? scan_over_ranks(&all, job, scan, totals) : scan_locally(&all);
}
