/* Setting a job up, and running its steps on the calling thread or on the workers. */
#include "numeric/job.h"

#include "base/memory.h"
#include "loop/share.h"

enum {
    OWN_PARTIALS = 5,
    LARGEST_ON_STACK = 1024, /* a partial, in scratch space */
    MOST_BLOCKS = 1024,      /* enough to balance 64 workers */
    FEWEST_BLOCKS = 64,      /* to which large monoids are cut down */
    SLOT_BUDGET = 1 << 20,
    FEWEST_CHEAP_BLOCKS = 6, /* worth sharing */
    JOINING_NS = 1200,       /* for a worker to fetch the job, and send its partials back */
    CACHE_BYTES = 2 << 20    /* that a worker has nearby */
};

tdw_status tdw_job_begin(tdw_job *job, const char *function, tdw_runtime *runtime, tdw_scope scope,
                         tdw_call call)
{
    if ((unsigned)scope > TDW_SCOPE_RANKS)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %d is not a scope", function, (int)scope);
    job->runtime = runtime;
    job->worker = NULL;
    if (runtime || scope != TDW_SCOPE_SERIAL)
        TRY(tdw_runtime_worker(runtime, function, &job->worker));
    if (scope == TDW_SCOPE_RANKS)
        TRY(tdw_runtime_check_collective(runtime, function));
    job->workers = scope == TDW_SCOPE_SERIAL ? 1 : tdw_runtime_workers(runtime);
    job->across_ranks = scope == TDW_SCOPE_RANKS && tdw_runtime_ranks(runtime) > 1;
    job->call = call;
    job->terms = 0;
    job->heap = NULL;
    job->combining = false;
    return TDW_OK;
}

tdw_status tdw_job_use_monoid(tdw_job *job, const tdw_monoid *monoid, const void *initial)
{
    job->initial = initial;
    return tdw_algebra_init(&job->algebra, monoid);
}

static size_t line_of(const tdw_algebra *algebra)
{
    return TDW_MAX(algebra->alignment, TDW_LINE);
}

static size_t in_lines(const tdw_algebra *algebra, size_t bytes)
{
    return (bytes + line_of(algebra) - 1) & ~(line_of(algebra) - 1);
}

static size_t buffer_bytes(const tdw_algebra *algebra)
{
    return in_lines(algebra, TDW_MAX(algebra->size, TDW_TILE_BYTES));
}

static size_t scratch_bytes(const tdw_algebra *algebra)
{
    return TDW_SCRATCH_BUFFERS * buffer_bytes(algebra) +
           in_lines(algebra, TDW_SCRATCH_PARTIALS * algebra->partial_size);
}

tdw_status tdw_job_reserve(tdw_job *job, tdw_slots kind, int64_t slots)
{
    const tdw_algebra *algebra = &job->algebra;
    const size_t partial = algebra->partial_size;
    bool large = partial > LARGEST_ON_STACK || algebra->alignment > TDW_LINE;
    job->slot_count = slots;
    job->slot_stride = kind == TDW_SLOTS_BY_WORKER ? in_lines(algebra, partial) : partial;
    size_t own = in_lines(algebra, OWN_PARTIALS * partial);
    size_t scratches = large ? (size_t)job->workers * scratch_bytes(algebra) : 0;
    size_t bytes = own + scratches + (size_t)slots * job->slot_stride;

    char *memory = job->local;
    if (large || bytes > sizeof job->local) {
        /* Aligned by hand, which leaves the zeroing to untouched pages. */
        if (!(job->heap = tdw_allocate(1, bytes + line_of(algebra), 1)))
            return TDW_ERROR_MEMORY;
        memory = (char *)job->heap + (-(uintptr_t)job->heap & (line_of(algebra) - 1));
    }
    job->total = memory;
    for (size_t k = 0; k < 2; k++) {
        job->exchanged[k] = memory + (1 + k) * partial;
        job->spare[k] = memory + (3 + k) * partial;
    }
    job->scratches = large ? memory + own : NULL;
    job->slots = memory + own + scratches;

    bool first = !job->across_ranks || job->runtime->comm.rank == 0;
    tdw_partial_import(algebra, job->total, first ? job->initial : NULL);
    for (int64_t slot = 0; kind == TDW_SLOTS_BY_WORKER && slot < slots; slot++)
        tdw_partial_reset(algebra, tdw_job_slot(job, slot));
    return TDW_OK;
}

/* Small inputs leave the pool alone. Cheap ones in the cache take microseconds, in which stealing
 * costs more than it evens out. */
void tdw_job_choose_for_feed(tdw_job *job, tdw_feed *feed, int64_t blocks)
{
    bool cheap = feed->direct && tdw_algebra_is_plain(&job->algebra);
    tdw_job_choose_manner(job, blocks >= (cheap ? FEWEST_CHEAP_BLOCKS : 2),
                          tdw_feed_calls_back(feed));
    feed->uncached =
        feed->count > (int64_t)((size_t)job->workers * CACHE_BYTES / job->algebra.result_size);
    job->evenly = cheap && !feed->uncached;
}

typedef struct run {
    const tdw_job *job;
    tdw_step *step;
    void *context;
    int64_t parts, shares; /* a share is an iteration of the loop */
    tdw_status status;     /* of a run alone */
} run;

static inline tdw_status step_with_scratch(const run *steps, const tdw_span *span, int64_t first,
                                           int64_t end)
{
    alignas(TDW_LINE) char
        local[TDW_SCRATCH_BUFFERS * TDW_TILE_BYTES + TDW_SCRATCH_PARTIALS * LARGEST_ON_STACK];
    const tdw_job *job = steps->job;
    const tdw_algebra *algebra = &job->algebra;
    char *memory = local;
    size_t buffer = TDW_TILE_BYTES;
    if (job->scratches) {
        memory = job->scratches + (size_t)tdw_job_seat(job, span->worker) * scratch_bytes(algebra);
        buffer = buffer_bytes(algebra);
    }
    char *partials = memory + TDW_SCRATCH_BUFFERS * buffer;
    tdw_scratch scratch = {.buffers = {memory, memory + buffer},
                           .partials = {partials, partials + algebra->partial_size,
                                        partials + 2 * algebra->partial_size},
                           .worker = span->worker,
                           .depth = span->depth};
    return steps->step(steps->context, &scratch, first, end);
}

static int64_t first_part(const run *steps, int64_t share)
{
    return steps->shares == steps->parts ? share : steps->parts * share / steps->shares;
}

static int run_shares(void *context, const tdw_span *span)
{
    const run *steps = context;
    return step_with_scratch(steps, span, first_part(steps, span->first),
                             first_part(steps, span->first + span->count)) != TDW_OK;
}

/* The loop is told of no failure, as it would replace the step's message with its own. */
static int run_all(void *context, const tdw_span *span)
{
    run *steps = context;
    steps->status = step_with_scratch(steps, span, 0, steps->parts);
    return 0;
}

tdw_status tdw_job_run(const tdw_job *job, int64_t parts, tdw_step *step, void *context)
{
    const bool shared = job->manner == TDW_SHARED;
    run steps = {job, step, context, parts, 1, TDW_OK};
    if (job->manner == TDW_ALONE || !job->worker)
        return step_with_scratch(&steps, &(tdw_span){0}, 0, parts);
    if (shared)
        steps.shares = job->evenly ? TDW_MIN(parts, job->workers) : parts;
    TRY(tdw_loop_share(job->worker,
                       &(tdw_loop){.stride = 1,
                                   .count = (uint64_t)steps.shares,
                                   .split = job->lazily ? TDW_SPLIT_ADAPTIVE : TDW_SPLIT_DELEGATED,
                                   .joining_ns = job->lazily ? JOINING_NS : 0,
                                   .body = shared ? run_shares : run_all,
                                   .context = &steps}));
    return steps.status;
}

tdw_status tdw_job_end(tdw_job *job, tdw_status status)
{
    if (job->combining)
        tdw_partials_close(&job->combination);
    if (job->heap)
        tdw_free(job->heap);
    return status;
}

tdw_blocks tdw_blocks_few(const tdw_algebra *algebra, int64_t elements, int least_shift)
{
    tdw_blocks blocks = tdw_blocks_of(elements, least_shift);
    while (blocks.count > MOST_BLOCKS ||
           (blocks.count > FEWEST_BLOCKS && (size_t)blocks.count * algebra->size > SLOT_BUDGET))
        blocks = tdw_blocks_of(elements, blocks.shift + 1);
    return blocks;
}
