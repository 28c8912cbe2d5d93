/* The pool's frames: opening one for a loop, joining those of others, and waiting for the end. */
#include "loop/share.h"

#include "base/backoff.h"
#include "base/memory.h"
#include "loop/frame.h"
#include "loop/range.h"

/* What it costs, roughly, to bring a second worker into a loop. */
enum { COURTESY_NS = 700 };

/* The frames that one worker owns, by depth. */
struct stack {
    alignas(TDW_LINE) _Atomic uint32_t open; /* a bit for each nested frame that is in use */
    frame *frame[TDW_MAX_DEPTH];
};

typedef struct loops {
    tdw_source source;
    int32_t workers;
    frame *outermost;
    struct stack stack[];
} loops;

/* Whether a worker that waits for `awaited` may work on `loop`. Anything else could re-enter its
 * scratch space, or keep it long after its own loop has ended.
 *
 * Relaxed: the answer is a hint until the caller holds iterations, whose exchange orders it. */
static bool descends_from(const frame *loop, const frame *awaited)
{
    while (awaited && loop && loop->depth > awaited->depth)
        loop = atomic_load_explicit(&loop->parent, memory_order_relaxed);
    return !awaited || loop == awaited;
}

static bool is_finished(frame *loop, int32_t workers)
{
    uint64_t done = 0;
    for (int32_t k = 0; k < workers; k++)
        done += atomic_load_explicit(&loop->seat[k].done, memory_order_acquire);
    return done == loop->started;
}

static bool take_part(frame *loop, tdw_worker *worker, const frame *awaited)
{
    if (!descends_from(loop, awaited))
        return false;
    struct seat *own = &loop->seat[worker->index], *source = own;
    int32_t workers = worker->pool->workers;
    piece mine;
    bool handed = false;
    if (!tdw_cut(loop, &own->unclaimed, 0, workers, &mine) &&
        !(handed = tdw_cut(loop, &own->handed, 0, workers, &mine)) &&
        !(source = tdw_steal(loop, worker, &mine)))
        return false;
    if (!descends_from(loop, awaited)) {
        /* The frame had moved on to an unrelated loop. Leave the piece for those who may run it. */
        atomic_store(&own->unclaimed, pack(mine));
        tdw_pool_wake(worker, 1);
        return false;
    }

    tdw_worker_set_busy(worker);
    int32_t wake = handed ? tdw_delegate(loop, worker, &mine) : 2;
    uint64_t done = tdw_run_piece(loop, worker, mine, wake);
    if (!awaited)
        tdw_worker_set_idle(worker);
    tdw_perturb();
    /* Release: pairs with the acquire in is_finished(), so the owner sees what the bodies wrote.
     * The count goes to the line that this worker took last, and that the owner reads anyway. */
    atomic_fetch_add_explicit(&source->done, done, memory_order_release);
    return true;
}

/* Work on one of the loops that run inside callbacks, outer ones first. */
static bool help_nested(loops *all, tdw_worker *worker, const frame *awaited)
{
    for (int32_t k = 0; k < all->workers - 1; k++) {
        struct stack *stack = &all->stack[worker->neighbours[k]];
        for (uint32_t open = atomic_load(&stack->open); open; open &= open - 1)
            if (take_part(stack->frame[__builtin_ctz(open)], worker, awaited))
                return true;
    }
    return false;
}

static bool run_any(tdw_source *source, tdw_worker *worker, int64_t idle_ns)
{
    (void)idle_ns;
    loops *all = (loops *)source;
    return take_part(all->outermost, worker, NULL) || help_nested(all, worker, NULL);
}

static bool has_iterations(frame *loop, int32_t workers)
{
    for (int32_t k = 0; k < workers; k++)
        if (length(atomic_load(&loop->seat[k].unclaimed)) > 0 ||
            length(atomic_load(&loop->seat[k].handed)) > 0)
            return true;
    return false;
}

static bool any_available(tdw_source *source)
{
    loops *all = (loops *)source;
    for (int32_t k = 0; k < all->workers; k++)
        for (uint32_t open = atomic_load(&all->stack[k].open); open; open &= open - 1)
            if (has_iterations(all->stack[k].frame[__builtin_ctz(open)], all->workers))
                return true;
    return has_iterations(all->outermost, all->workers);
}

static void destroy_loops(tdw_source *source)
{
    loops *all = (loops *)source;
    for (int32_t k = 0; k < all->workers; k++)
        for (int depth = 0; depth < TDW_MAX_DEPTH; depth++)
            tdw_free(all->stack[k].frame[depth]);
    tdw_free(all);
}

static frame *frame_for(loops *all, int32_t owner, int32_t depth)
{
    frame **place = &all->stack[owner].frame[depth];
    size_t bytes = sizeof(frame) + (size_t)all->workers * sizeof(struct seat);
    if (!*place && (*place = tdw_allocate(1, bytes, TDW_LINE))) {
        (*place)->owner = owner;
        (*place)->depth = depth;
    }
    return *place;
}

/* The pool's loops, made on first use. Workers in graph nodes may race to be first. */
static loops *loops_of(tdw_pool *pool)
{
    tdw_source *standing = atomic_load(&pool->standing);
    if (standing)
        return (loops *)standing;
    size_t bytes = sizeof(loops) + (size_t)pool->workers * sizeof(struct stack);
    loops *all = tdw_allocate(1, bytes, TDW_LINE);
    if (!all)
        return NULL;
    all->source = (tdw_source){run_any, any_available, destroy_loops};
    all->workers = pool->workers;
    if ((all->outermost = frame_for(all, 0, 0)) &&
        atomic_compare_exchange_strong(&pool->standing, &standing, &all->source))
        return all;
    destroy_loops(&all->source);
    return (loops *)standing;
}

/* A loop that repeats the last one writes nothing, so the thieves' copies stay in their caches.
 *
 * Relaxed: tdw_run_piece() and hand_over() publish these. */
static void describe(frame *shared, const frame *parent, const tdw_loop *loop, int64_t start,
                     uint32_t count)
{
    if (shared->body == loop->body && context_of(shared) == loop->context &&
        shared->start == start && shared->stride == loop->stride &&
        rule_of(shared) == loop->split &&
        atomic_load_explicit(&shared->count, memory_order_relaxed) == count &&
        atomic_load_explicit(&shared->parent, memory_order_relaxed) == parent)
        return;
    shared->body = loop->body;
    shared->start = start;
    shared->stride = loop->stride;
    atomic_store_explicit(&shared->context, loop->context, memory_order_relaxed);
    atomic_store_explicit(&shared->parent, parent, memory_order_relaxed);
    atomic_store_explicit(&shared->count, count, memory_order_relaxed);
    atomic_store_explicit(&shared->split, loop->split, memory_order_relaxed);
}

/* A loop with an iteration or so for each worker was cut up to be shared, so it gets no courtesy.
 *
 * Relaxed: these are hints, and only this worker writes them. */
static void ask_for_courtesy(struct seat *own, const tdw_loop *loop, int32_t workers)
{
    uint32_t ns = loop->count > (uint64_t)workers ? COURTESY_NS + loop->joining_ns : 0;
    atomic_store_explicit(&own->courtesy_ns, ns, memory_order_relaxed);
    atomic_store_explicit(&own->loops, atomic_load_explicit(&own->loops, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

/* Run `count` iterations from `start` in a frame, and say whether none cancelled. */
static bool run_shared(loops *all, frame *shared, tdw_worker *worker, const tdw_loop *loop,
                       int64_t start, uint32_t count)
{
    describe(shared, worker->frame, loop, start, count);
    ask_for_courtesy(&shared->seat[worker->index], loop, all->workers);
    _Atomic uint32_t *open = &all->stack[worker->index].open;
    uint32_t enclosing = atomic_load_explicit(open, memory_order_relaxed);
    if (worker->depth > 0)
        atomic_store(open, enclosing | 1U << worker->depth);

    piece mine = {0, count};
    int32_t wake = loop->split == TDW_SPLIT_DELEGATED ? tdw_delegate(shared, worker, &mine) : 2;
    /* The owner's own iterations need no report, so they are left out of the count. */
    shared->started += count - tdw_run_piece(shared, worker, mine, wake);
    for (tdw_backoff backoff = {0}; !is_finished(shared, all->workers);)
        if (take_part(shared, worker, shared) || help_nested(all, worker, shared))
            backoff = (tdw_backoff){0};
        else
            tdw_backoff_pause(&backoff, worker->pool->crowded);

    /* Release: pairs with the load in help_nested(), which then sees the enclosing frames. */
    if (worker->depth > 0)
        atomic_store_explicit(open, enclosing, memory_order_release);
    if (!atomic_load_explicit(&shared->cancelled, memory_order_relaxed))
        return true;
    atomic_store_explicit(&shared->cancelled, false, memory_order_relaxed);
    return false;
}

tdw_status tdw_loop_share(tdw_worker *worker, const tdw_loop *loop)
{
    if (worker->depth >= TDW_MAX_DEPTH)
        return tdw_fail(TDW_ERROR_LIMIT, "loops nest more than %d deep", TDW_MAX_DEPTH);

    if (worker->depth == 0 && worker->pool->workers > 1)
        tdw_pool_prepare(worker->pool);

    /* With no memory for a frame, the loop is still right on one worker. */
    loops *all = worker->pool->workers > 1 && loop->count > 1 ? loops_of(worker->pool) : NULL;
    frame *shared = all ? frame_for(all, worker->index, worker->depth) : NULL;

    /* A seat counts in 32 bits, so a longer loop runs as several. */
    int64_t began = tdw_record_start(worker->recorder, TDW_ACTIVITY_LOOP);
    uint64_t done = 0;
    bool going = true;
    while (going && done < loop->count) {
        uint32_t count = (uint32_t)TDW_MIN(loop->count - done, UINT32_MAX);
        int64_t start = tdw_index_at(loop->start, loop->stride, done);
        going = shared
                    ? run_shared(all, shared, worker, loop, start, count)
                    : tdw_call_span(loop->body, loop->context, worker, start, loop->stride, count);
        done += count;
    }
    tdw_record_end(worker->recorder, TDW_ACTIVITY_LOOP, began, (int64_t)done, 0);
    return going ? TDW_OK : tdw_fail(TDW_CANCELLED, "a body cancelled the loop");
}
