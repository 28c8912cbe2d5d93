/* Scans: four ways to get each block its carry, which all give the same bits.
 *
 * - One thread goes through the blocks in order, once.
 * - Workers or ranks make two passes: an upsweep finds the blocks' totals, and a downsweep writes
 *   them once the carries are known.
 * - Workers on plain numbers in their caches stagger those passes, and need less of an upsweep.
 * - Workers on more than their caches hold pass the carry along a chain, so memory is read once. */
#include "base/backoff.h"
#include "numeric/prefixes.h"
#include "numeric/ranks.h"
#include "numeric/segmented_scan.h"
#include "numeric/shortcut.h"

enum {
    /* A worker in the chain holds two blocks in its L2 cache. */
    MOST_BLOCK_TILES = 16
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

static tdw_status upsweep_blocks(void *context, const tdw_scratch *scratch, int64_t block,
                                 int64_t end)
{
    const passes *all = context;
    for (; block < end; block++) {
        TRY(tdw_scan_upsweep(&all->scan, scratch, block, scratch->partials[0]));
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
    TRY(tdw_job_reserve(job, slots, job->algebra.partial_size));
    tdw_partial_fall_back(&job->algebra, job->total);
    return TDW_OK;
}

static tdw_status upsweep_all(passes *all)
{
    TRY(reserve(all->job, all->scan.blocks.count));
    return tdw_job_run(all->job, all->scan.blocks.count, upsweep_blocks, all);
}

/* Agree that all is well, and set the total to all that lower ranks' totals and slots hold. */
static tdw_status start_after_lower_ranks(tdw_job *job)
{
    const tdw_algebra *algebra = &job->algebra;
    char *mine = job->exchanged[0], *before = job->exchanged[1];
    if (!job->across_ranks)
        return TDW_OK;
    tdw_partial_copy(algebra, mine, job->total);
    tdw_partial_reset(algebra, before);
    for (int64_t slot = 0; slot < job->slot_count; slot++)
        tdw_partial_join(algebra, mine, tdw_job_slot(job, slot));
    tdw_job_offer_totals(job, mine, 1);
    TRY(tdw_job_combine_lower(job, before));
    if (job->runtime->comm.rank > 0)
        tdw_partial_copy(algebra, job->total, before);
    return TDW_OK;
}

/* `status` is this rank's, from its checks. No output is written before the ranks have agreed. */
static tdw_status scan_in_two_passes(passes *all, tdw_status status)
{
    tdw_job *job = all->job;
    if (status == TDW_OK)
        status = upsweep_all(all);
    if (status != TDW_OK)
        return tdw_job_agree(job, status);
    TRY(start_after_lower_ranks(job));
    turn_totals_into_carries(job, 0, job->slot_count);
    if (all->wants_total)
        TRY(tdw_job_take_last_total(job));
    status = tdw_job_run(job, all->scan.blocks.count, write_blocks, all);
    return tdw_view_calls_back(&all->scan.view) ? tdw_job_agree(job, status) : status;
}

/* Staggered passes: the blocks form a head and then a part for each worker. Neither the head nor
 * the last part needs an upsweep, so one worker writes those while the others make their passes. */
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

static tdw_status work_on_parts(void *context, const tdw_scratch *scratch, int64_t place,
                                int64_t end)
{
    const staggered *parts = context;
    passes *all = parts->all;
    if (place == 0)
        TRY(parts->second_pass
                ? write_in_order(all, scratch, part_start(parts, all->job->workers - 1),
                                 all->scan.blocks.count)
                : write_in_order(all, scratch, 0, parts->head));
    return (parts->second_pass ? write_blocks : upsweep_blocks)(
        all, scratch, part_start(parts, TDW_MAX(place - 1, 0)), part_start(parts, end - 1));
}

static tdw_status scan_staggered(passes *all)
{
    tdw_job *job = all->job;
    /* Writing a block takes about 5 halves of the time of its upsweep. */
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
    TRY(tdw_scan_upsweep(scan, scratch, block, total));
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
    if (job->manner == TDW_SHARED && !all->scan.view.uncached)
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
    TRY(tdw_view_init(&scan->view, input, &job->algebra, scope));
    if (job->starts)
        return tdw_fail(TDW_ERROR_ARGUMENT, "a scan cannot be started: use TDW_SCOPE_RANKS");
    if (tdw_algebra_has(&job->algebra, TDW_ANY_EXACT))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the reproducible sum has no scan: use TDW_OP_SUM");
    if (tdw_algebra_has(&job->algebra, TDW_ANY_LOCATED) && !job->algebra.locator)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "an array or a struct of locations has no scan: scan each on its own");
    if (scan->exclusive && !initial && !tdw_algebra_has(&job->algebra, TDW_ALL_HAVE_IDENTITY))
        return tdw_fail(TDW_ERROR_ARGUMENT, "an exclusive scan has no first prefix: give an "
                                            "initial value, or a monoid with an identity");
    if (input->count == TDW_UNTIL_END)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a scan needs its source's count, to check the output's length");
    TRY(tdw_scan_use_output(scan, output));
    job->argument_hash =
        (uint64_t)scan->exclusive << 2 | (uint64_t)all->wants_total << 1 | !input->transform;
    if (input->segments)
        return TDW_OK;

    const int tile = scan->view.tile_shift;
    const int64_t size = tdw_blocks_of_tiles(&job->algebra, input->count, tile).size;
    scan->blocks = tdw_blocks_of(input->count, TDW_MIN(size, (int64_t)MOST_BLOCK_TILES << tile));
    tdw_job_choose_for_view(job, &scan->view, scan->blocks.count);
    if (tdw_algebra_is_plain(&job->algebra) && scan->view.direct && !scan->view.uncached &&
        !input->y && tdw_strided_is_direct(&scan->output, &job->algebra))
        /* No buffer limits a tile, and the bits are the same. */
        scan->view.tile_shift = __builtin_ctzll((uint64_t)scan->blocks.size);
    return TDW_OK;
}

static __attribute__((noinline)) tdw_status
scan_as_job(const char *function, bool exclusive, tdw_runtime *runtime, tdw_scope scope,
            const tdw_input *input, const tdw_monoid *monoid, const void *initial,
            const tdw_output *output, void *total)
{
    tdw_stack_job local;
    tdw_job *job = &local.job;
    passes all;
    all.job = job;
    all.scan.exclusive = exclusive;
    all.wants_total = total != NULL;
    TRY(tdw_job_begin(&local, function, runtime, scope, TDW_CALL_SCAN));
    tdw_status status = plan(&all, scope, input, monoid, initial, output);
    if (status == TDW_OK && input->segments)
        return tdw_job_end(job, tdw_segmented_scan(job, &all.scan, total));
    if (status == TDW_OK)
        TRY(tdw_job_find_offset(job, input->count, &all.scan.offset));
    if (job->across_ranks)
        status = scan_in_two_passes(&all, status);
    else if (status == TDW_OK)
        status = scan_locally(&all);
    if (status == TDW_OK && total)
        status = tdw_partial_export(&job->algebra, job->total, total);
    return tdw_job_end(job, status);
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
