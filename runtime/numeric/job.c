/* Setting a job up, and running its steps on the calling thread or on the workers. */
#include "numeric/job.h"

#include "base/memory.h"
#include "loop/share.h"

enum {
    LARGEST_ON_STACK = 1024, /* a partial, in scratch space */
    FEWEST_CHEAP_BLOCKS = 6, /* worth sharing */
    CACHE_BYTES = 2 << 20    /* that a worker has nearby */
};

tdw_status tdw_job_begin(tdw_stack_job *local, const char *function, tdw_runtime *runtime,
                         tdw_scope scope, tdw_call call)
{
    tdw_job *job = &local->job;
    const bool collective = scope >= TDW_SCOPE_RANKS;
    if ((unsigned)scope > TDW_SCOPE_RANKS_START)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: %d is not a scope", function, (int)scope);
    job->runtime = runtime;
    job->worker = NULL;
    if (runtime || scope != TDW_SCOPE_SERIAL)
        TRY(tdw_runtime_worker(runtime, function, &job->worker));
    if (scope == TDW_SCOPE_RANKS_START && call == TDW_CALL_REDUCE) {
        /* Its own agreement carries any deferred failure. */
        TRY(tdw_runtime_check_creator(runtime, function));
        TRY(tdw_runtime_check_mpi(runtime, function));
    } else if (collective) {
        TRY(tdw_runtime_check_collective(runtime, function));
    }
    job->workers = scope == TDW_SCOPE_SERIAL ? 1 : tdw_runtime_workers(runtime);
    job->site = 0;
    job->across_ranks = collective && tdw_runtime_ranks(runtime) > 1;
    job->starts = scope == TDW_SCOPE_RANKS_START;
    job->call = call;
    job->argument_hash = 0;
    job->totals = NULL;
    job->elements = -1;
    job->next = NULL;
    job->room = local->room;
    job->workspace = (tdw_workspace){0};
    job->segment_totals = NULL;
    return TDW_OK;
}

void tdw_job_move(tdw_job *to, const tdw_stack_job *from)
{
    memcpy(to, &from->job, offsetof(tdw_job, algebra));
    to->room = NULL;
}

tdw_status tdw_job_use_monoid(tdw_job *job, const tdw_monoid *monoid, const void *initial)
{
    job->initial = initial;
    return tdw_algebra_init(&job->algebra, &job->inner, monoid);
}

tdw_status tdw_job_check_accumulation(const tdw_job *job)
{
    if (!job->result)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the result is NULL");
    if (!tdw_algebra_has(&job->algebra, TDW_ALL_HAVE_IDENTITY))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the monoid has no identity, from which a body's accumulator could start");
    return TDW_OK;
}

static size_t line_of(const tdw_algebra *algebra)
{
    return TDW_MAX(algebra->alignment, TDW_LINE);
}

static size_t in_lines(const tdw_algebra *algebra, size_t bytes)
{
    return (bytes + line_of(algebra) - 1) & ~(line_of(algebra) - 1);
}

size_t tdw_job_padded_slot(const tdw_job *job)
{
    return in_lines(&job->algebra, job->algebra.partial_size);
}

static size_t buffer_bytes(const tdw_algebra *algebra)
{
    return in_lines(algebra, TDW_MAX(algebra->result_size, TDW_TILE_BYTES));
}

static size_t scratch_bytes(const tdw_algebra *algebra)
{
    return TDW_SCRATCH_BUFFERS * buffer_bytes(algebra) +
           in_lines(algebra, TDW_SCRATCH_PARTIALS * algebra->partial_size);
}

tdw_status tdw_job_reserve(tdw_job *job, int64_t slots, size_t stride)
{
    const tdw_algebra *algebra = &job->algebra;
    const size_t partial = algebra->partial_size;
    const bool large = partial > LARGEST_ON_STACK || algebra->alignment > TDW_LINE;
    const size_t pairs = job->site && !job->across_ranks ? 0 : 2;
    const size_t own = in_lines(algebra, (1 + 2 * pairs) * partial);
    const size_t scratches =
        large && !job->site ? (size_t)job->workers * scratch_bytes(algebra) : 0;
    const size_t bytes = own + scratches + (size_t)slots * stride;

    char *memory = job->room;
    if (!memory || algebra->alignment > TDW_LINE || bytes > sizeof((tdw_stack_job *)0)->room) {
        TRY(tdw_workspace_take(job->worker ? &job->worker->workspace : NULL,
                               bytes + line_of(algebra), &job->workspace));
        memory = job->workspace.memory;
        memory += -(uintptr_t)memory & (line_of(algebra) - 1);
    }
    job->total = memory;
    for (size_t k = 0; k < pairs; k++) {
        job->exchanged[k] = memory + (1 + k) * partial;
        job->spare[k] = memory + (3 + k) * partial;
    }
    job->scratches = scratches ? memory + own : NULL;
    job->slots = memory + own + scratches;
    job->slot_count = slots;
    job->slot_stride = stride;
    tdw_partial_import(algebra, job->total, tdw_job_is_first(job) ? job->initial : NULL);
    return TDW_OK;
}

/* Small inputs leave the pool alone. Cheap ones in the cache take microseconds, in which stealing
 * costs more than it evens out. */
bool tdw_job_choose_for_input(tdw_job *job, bool cheap, bool calls_back, double bytes,
                              int64_t blocks)
{
    const double fewest_bytes = (FEWEST_CHEAP_BLOCKS - 1) * 4.0 * TDW_TILE_BYTES;
    tdw_job_choose_manner(job, blocks >= 2 && (!cheap || bytes > fewest_bytes), calls_back);
    const bool uncached = bytes > (double)job->workers * CACHE_BYTES;
    job->evenly = cheap && !uncached;
    return uncached;
}

void tdw_job_choose_for_view(tdw_job *job, tdw_input_view *view, int64_t blocks)
{
    view->uncached =
        tdw_job_choose_for_input(job, tdw_view_is_cheap(view), tdw_view_calls_back(view),
                                 (double)view->count * (double)job->algebra.result_size, blocks);
}

typedef struct run {
    const tdw_job *job;
    tdw_step *step;
    void *context;
    int64_t parts, shares; /* a share is an iteration of the loop */
    tdw_status status;     /* of a run alone */
} run;

/* Not inlined, so that bodies, which may nest, do not run below its buffers. */
static __attribute__((noinline)) tdw_status
step_with_buffers(const run *steps, const tdw_span *span, int64_t first, int64_t end)
{
    alignas(TDW_LINE) char
        local[TDW_SCRATCH_BUFFERS * TDW_TILE_BYTES + TDW_SCRATCH_PARTIALS * LARGEST_ON_STACK];
    const tdw_job *job = steps->job;
    const tdw_algebra *algebra = &job->algebra;
    char *memory = local;
    size_t buffer = TDW_TILE_BYTES;
    if (job->scratches) {
        memory = job->scratches + (size_t)tdw_job_place(job, span->worker) * scratch_bytes(algebra);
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

static tdw_status take_step(const run *steps, const tdw_span *span, int64_t first, int64_t end)
{
    if (!steps->job->site)
        return step_with_buffers(steps, span, first, end);
    return steps->step(steps->context, &(tdw_scratch){.worker = span->worker, .depth = span->depth},
                       first, end);
}

static int64_t first_part(const run *steps, int64_t share)
{
    return steps->shares == steps->parts ? share : steps->parts * share / steps->shares;
}

static int run_shares(void *context, const tdw_span *span)
{
    const run *steps = context;
    return take_step(steps, span, first_part(steps, span->first),
                     first_part(steps, span->first + span->count)) != TDW_OK;
}

/* The loop is told of no failure, as it would replace the step's message with its own. */
static int run_all(void *context, const tdw_span *span)
{
    run *steps = context;
    steps->status = take_step(steps, span, 0, steps->parts);
    return 0;
}

tdw_status tdw_job_run(const tdw_job *job, int64_t parts, tdw_step *step, void *context)
{
    const bool shared = job->manner == TDW_SHARED;
    run steps = {job, step, context, parts, 1, TDW_OK};
    if (job->manner == TDW_ALONE || !job->worker)
        return take_step(&steps, &(tdw_span){0}, 0, parts);
    if (shared)
        steps.shares = job->evenly ? TDW_MIN(parts, job->workers) : parts;
    TRY(tdw_loop_share(job->worker,
                       &(tdw_loop){.stride = 1,
                                   .count = (uint64_t)steps.shares,
                                   .split = job->site ? TDW_SPLIT_ADAPTIVE : TDW_SPLIT_DELEGATED,
                                   .joining_ns = job->site ? TDW_JOINING_NS : 0,
                                   .site = job->site,
                                   .body = shared ? run_shares : run_all,
                                   .context = &steps}));
    return steps.status;
}

tdw_status tdw_job_end(tdw_job *job, tdw_status status)
{
    if (job->workspace.memory)
        tdw_workspace_return(job->worker ? &job->worker->workspace : NULL, job->workspace);
    if (job->segment_totals)
        tdw_free(job->segment_totals);
    return status;
}
