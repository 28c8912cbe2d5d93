/* Scans: four ways to get each block its carry, which all give the same bits.
 *
 * - One thread goes through the blocks in order, once.
 * - Workers or ranks make two passes: they tally the blocks, and write them once the carries are
 *   known.
 * - Workers on plain numbers in their caches stagger those passes, and tally less.
 * - Workers on more than their caches hold pass the carry along a chain, so memory is read once. */
#include "base/backoff.h"
#include "numeric/prefixes.h"
#include "numeric/ranks.h"
#include "numeric/shortcut.h"

enum {
    /* A worker in the chain holds two blocks in its L2 cache. */
    LONGEST_BLOCK_TILES_SHIFT = 4
};

typedef struct passes {
    tdw_scan scan;
    tdw_job *job;
    bool wants_total;
} passes;

static tdw_status write_in_order(void *context, const tdw_scratch *scratch, int64_t block,
                                 int64_t end)
{
    const passes *all = context;
    const tdw_job *job = all->job;
    for (; block < end; block++) {
        char *total =
            block + 1 < all->scan.blocks.count || all->wants_total ? scratch->partials[1] : NULL;
        TRY(tdw_scan_write(&all->scan, scratch, block, job->total, block, total));
        if (total)
            tdw_partial_join(&job->algebra, job->total, total);
    }
    return TDW_OK;
}

static tdw_status tally_blocks(void *context, const tdw_scratch *scratch, int64_t block,
                               int64_t end)
{
    const passes *all = context;
    for (; block < end; block++) {
        TRY(tdw_scan_tally(&all->scan, scratch, block, scratch->partials[0]));
        tdw_partial_copy(&all->job->algebra, tdw_job_slot(all->job, block), scratch->partials[0]);
    }
    return TDW_OK;
}

static tdw_status write_blocks(void *context, const tdw_scratch *scratch, int64_t block,
                               int64_t end)
{
    const passes *all = context;
    for (; block < end; block++)
        TRY(tdw_scan_write(&all->scan, scratch, block, tdw_job_slot(all->job, block), block, NULL));
    return TDW_OK;
}

/* Replace each block's total by its carry, and leave the last carry in the job's total. */
static void turn_totals_into_carries(const tdw_job *job, int64_t block, int64_t end)
{
    const tdw_algebra *algebra = &job->algebra;
    for (; block < end; block++) {
        tdw_partial_copy(algebra, job->spare[0], tdw_job_slot(job, block));
        tdw_partial_copy(algebra, tdw_job_slot(job, block), job->total);
        tdw_partial_join(algebra, job->total, job->spare[0]);
    }
}

static tdw_status reserve(tdw_job *job, int64_t slots)
{
    TRY(tdw_job_reserve(job, TDW_SLOTS_BY_BLOCK, slots));
    tdw_partial_fall_back(&job->algebra, job->total);
    return TDW_OK;
}

static tdw_status tally_all(passes *all)
{
    TRY(reserve(all->job, all->scan.blocks.count));
    return tdw_job_run(all->job, all->scan.blocks.count, tally_blocks, all);
}

/* `status` is this rank's, from its checks. No output is written before the ranks have agreed. */
static tdw_status scan_in_two_passes(passes *all, tdw_status status)
{
    tdw_job *job = all->job;
    if (status == TDW_OK)
        status = tally_all(all);
    if (status != TDW_OK)
        return tdw_job_agree(job, status);
    TRY(tdw_job_start_after_lower_ranks(job));
    turn_totals_into_carries(job, 0, job->slot_count);
    if (all->wants_total)
        TRY(tdw_job_take_last_total(job));
    status = tdw_job_run(job, all->scan.blocks.count, write_blocks, all);
    return tdw_feed_calls_back(&all->scan.feed) ? tdw_job_agree(job, status) : status;
}

/* Staggered passes: the blocks form a head and then a part for each worker. Neither the head nor
 * the last part needs a tally, so one worker writes those while the others make their passes. */
typedef struct staggered {
    passes *all;
    int64_t head;
    bool second_pass;
} staggered;

static int64_t part_start(const staggered *parts, int64_t part)
{
    const passes *all = parts->all;
    return parts->head + (all->scan.blocks.count - parts->head) * part / all->job->workers;
}

static tdw_status work_on_parts(void *context, const tdw_scratch *scratch, int64_t seat,
                                int64_t end)
{
    const staggered *parts = context;
    passes *all = parts->all;
    if (seat == 0)
        TRY(parts->second_pass
                ? write_in_order(all, scratch, part_start(parts, all->job->workers - 1),
                                 all->scan.blocks.count)
                : write_in_order(all, scratch, 0, parts->head));
    return (parts->second_pass ? write_blocks : tally_blocks)(
        all, scratch, part_start(parts, TDW_MAX(seat - 1, 0)), part_start(parts, end - 1));
}

static tdw_status scan_staggered(passes *all)
{
    tdw_job *job = all->job;
    /* Writing a block takes about 5 halves of the time of tallying it. */
    staggered parts = {all, 2 * all->scan.blocks.count / (5 * job->workers + 2), false};
    TRY(reserve(job, all->scan.blocks.count));
    TRY(tdw_job_run(job, job->workers, work_on_parts, &parts));
    turn_totals_into_carries(job, parts.head, part_start(&parts, job->workers - 1));
    parts.second_pass = true;
    return tdw_job_run(job, job->workers, work_on_parts, &parts);
}

/* Workers take blocks in order, so whoever waits for a carry waits for a thread that is running:
 * the chain needs no worker to show up. The job's total is the carry. */
typedef struct chain {
    const passes *all;
    alignas(TDW_LINE) _Atomic int64_t taken;
    alignas(TDW_LINE) _Atomic int64_t carried; /* blocks in the carry */
    _Atomic bool broken;
} chain;

/* Relaxed: the counter only divides the blocks. */
static int64_t take_block(chain *links)
{
    return atomic_fetch_add_explicit(&links->taken, 1, memory_order_relaxed);
}

/* Copy the block's carry to `base`, and pass the next one on. */
static tdw_status pass_carry(chain *links, int64_t block, const char *total, char *base)
{
    const tdw_job *job = links->all->job;
    /* Acquire: pairs with the release below, so the carry is the previous block's. */
    for (tdw_backoff backoff = {0};
         atomic_load_explicit(&links->carried, memory_order_acquire) != block;) {
        if (atomic_load_explicit(&links->broken, memory_order_relaxed))
            return TDW_CANCELLED;
        tdw_backoff_pause(&backoff, job->runtime->pool->crowded);
    }
    tdw_partial_copy(&job->algebra, base, job->total);
    tdw_partial_join(&job->algebra, job->total, total);
    tdw_perturb();
    atomic_store_explicit(&links->carried, block + 1, memory_order_release);
    return TDW_OK;
}

static tdw_status work_on_chain(chain *links, const tdw_scratch *scratch)
{
    const tdw_scan *scan = &links->all->scan;
    char *total = scratch->partials[1], *base = scratch->partials[2];
    int64_t block = take_block(links);
    TRY(tdw_scan_tally(scan, scratch, block, total));
    while (block < scan->blocks.count) {
        TRY(pass_carry(links, block, total, base));
        const int64_t next = take_block(links);
        TRY(tdw_scan_write(scan, scratch, block, base, next, total));
        block = next;
    }
    return TDW_OK;
}

static tdw_status join_chain(void *context, const tdw_scratch *scratch, int64_t first, int64_t end)
{
    (void)first, (void)end;
    chain *links = context;
    tdw_status status = work_on_chain(links, scratch);
    if (status != TDW_OK) /* Relaxed: the flag carries no data. */
        atomic_store_explicit(&links->broken, true, memory_order_relaxed);
    return status;
}

static tdw_status scan_locally(passes *all)
{
    tdw_job *job = all->job;
    if (job->manner == TDW_SHARED && !all->scan.feed.uncached)
        return job->evenly ? scan_staggered(all) : scan_in_two_passes(all, TDW_OK);
    TRY(reserve(job, 0));
    if (job->manner != TDW_SHARED)
        return tdw_job_run(job, all->scan.blocks.count, write_in_order, all);
    return tdw_job_run(job, job->workers, join_chain, &(chain){.all = all});
}

static tdw_status plan(passes *all, tdw_scope scope, const tdw_input *input,
                       const tdw_monoid *monoid, const void *initial, const tdw_output *output)
{
    tdw_job *job = all->job;
    tdw_scan *scan = &all->scan;
    TRY(tdw_job_use_monoid(job, monoid, initial));
    TRY(tdw_feed_init(&scan->feed, input, &job->algebra, scope));
    if (tdw_algebra_is_exact(&job->algebra))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the reproducible sum has no scan: use TDW_OP_SUM");
    if (scan->exclusive && !initial && !job->algebra.identity)
        return tdw_fail(TDW_ERROR_ARGUMENT, "an exclusive scan has no first prefix: give an "
                                            "initial value, or a monoid with an identity");
    if (input->count == TDW_UNTIL_END)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a scan needs its source's count, to check the output's length");
    TRY(tdw_scan_use_output(scan, output));

    const int tile = scan->feed.tile_shift;
    int shift = tdw_blocks_few(&job->algebra, input->count, tile + TDW_BLOCK_TILES_SHIFT).shift;
    scan->blocks = tdw_blocks_of(input->count, TDW_MIN(shift, tile + LONGEST_BLOCK_TILES_SHIFT));
    tdw_job_choose_for_feed(job, &scan->feed, scan->blocks.count);
    if (tdw_algebra_is_plain(&job->algebra) && scan->feed.direct && !scan->feed.uncached &&
        !input->y && tdw_strided_is_direct(&scan->output, &job->algebra))
        scan->feed.tile_shift =
            scan->blocks.shift; /* no buffer limits it, and the bits are the same */
    job->terms =
        (uint64_t)scan->exclusive << 2 | (uint64_t)all->wants_total << 1 | !input->transform;
    return TDW_OK;
}

static __attribute__((noinline)) tdw_status
scan_as_job(const char *function, bool exclusive, tdw_runtime *runtime, tdw_scope scope,
            const tdw_input *input, const tdw_monoid *monoid, const void *initial,
            const tdw_output *output, void *total)
{
    tdw_job job;
    passes all;
    all.job = &job;
    all.scan.exclusive = exclusive;
    all.wants_total = total != NULL;
    TRY(tdw_job_begin(&job, function, runtime, scope, TDW_CALL_SCAN));
    tdw_status status = plan(&all, scope, input, monoid, initial, output);
    if (status == TDW_OK)
        TRY(tdw_job_find_offset(&job, input->count, &all.scan.offset));
    if (job.across_ranks)
        status = scan_in_two_passes(&all, status);
    else if (status == TDW_OK)
        status = scan_locally(&all);
    if (status == TDW_OK && total)
        status = tdw_partial_export(&job.algebra, job.total, total);
    return tdw_job_end(&job, status);
}

static tdw_status scan(const char *function, bool exclusive, tdw_runtime *runtime, tdw_scope scope,
                       const tdw_input *input, const tdw_monoid *monoid, const void *initial,
                       const tdw_output *output, void *total)
{
    if (TDW_TRY_SHORTCUT(tdw_shortcut_scan, monoid, exclusive, runtime, scope, input, initial,
                         output, total))
        return TDW_OK;
    return scan_as_job(function, exclusive, runtime, scope, input, monoid, initial, output, total);
}

tdw_status tdw_inclusive_scan(tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                              const tdw_monoid *monoid, const void *initial,
                              const tdw_output *output, void *total)
{
    return scan(__func__, false, runtime, scope, input, monoid, initial, output, total);
}

tdw_status tdw_exclusive_scan(tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                              const tdw_monoid *monoid, const void *initial,
                              const tdw_output *output, void *total)
{
    return scan(__func__, true, runtime, scope, input, monoid, initial, output, total);
}
