/* Making frames, and joining the loops in them. */
#include "loop/frames.h"

#include "base/backoff.h"
#include "base/memory.h"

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
        done += atomic_load_explicit(&loop->range[k].done, memory_order_acquire);
    TDW_ASSERT(done <= loop->started);
    return done == loop->started;
}

static bool take_part(frame *loop, tdw_worker *worker, const frame *awaited)
{
    if (!descends_from(loop, awaited))
        return false;
    struct worker_range *own = &loop->range[worker->index], *source = own;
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
static bool help_nested(tdw_frames *all, tdw_worker *worker, const frame *awaited)
{
    for (int32_t k = 0; k < all->workers - 1; k++) {
        tdw_loop_owner *owner = &all->owner[worker->neighbours[k]];
        for (uint32_t open = atomic_load(&owner->open); open; open &= open - 1)
            if (take_part(owner->frame[__builtin_ctz(open)], worker, awaited))
                return true;
    }
    return false;
}

static bool run_any(tdw_source *source, tdw_worker *worker, int64_t idle_ns)
{
    (void)idle_ns;
    tdw_frames *all = (tdw_frames *)source;
    return take_part(all->outermost, worker, NULL) || help_nested(all, worker, NULL);
}

static bool has_iterations(frame *loop, int32_t workers)
{
    for (int32_t k = 0; k < workers; k++)
        if (length(atomic_load(&loop->range[k].unclaimed)) > 0 ||
            length(atomic_load(&loop->range[k].handed)) > 0)
            return true;
    return false;
}

static bool any_available(tdw_source *source)
{
    tdw_frames *all = (tdw_frames *)source;
    for (int32_t k = 0; k < all->workers; k++)
        for (uint32_t open = atomic_load(&all->owner[k].open); open; open &= open - 1)
            if (has_iterations(all->owner[k].frame[__builtin_ctz(open)], all->workers))
                return true;
    return has_iterations(all->outermost, all->workers);
}

static void destroy_frames(tdw_source *source)
{
    tdw_frames *all = (tdw_frames *)source;
    for (int32_t k = 0; k < all->workers; k++)
        for (int depth = 0; depth < TDW_MAX_DEPTH; depth++)
            tdw_free(all->owner[k].frame[depth]);
    tdw_free(all);
}

frame *tdw_frame_for(tdw_frames *all, int32_t owner, int32_t depth)
{
    frame **place = &all->owner[owner].frame[depth];
    size_t bytes = sizeof(frame) + (size_t)all->workers * sizeof(struct worker_range);
    if (!*place && (*place = tdw_allocate(1, bytes, TDW_LINE))) {
        (*place)->owner = owner;
        (*place)->depth = depth;
    }
    return *place;
}

/* Workers in graph nodes may race to be first. */
tdw_frames *tdw_frames_of(tdw_pool *pool)
{
    tdw_source *standing = atomic_load(&pool->standing);
    if (standing)
        return (tdw_frames *)standing;
    size_t bytes = sizeof(tdw_frames) + (size_t)pool->workers * sizeof(tdw_loop_owner);
    tdw_frames *all = tdw_allocate(1, bytes, TDW_LINE);
    if (!all)
        return NULL;
    all->source = (tdw_source){run_any, any_available, destroy_frames};
    all->workers = pool->workers;
    if ((all->outermost = tdw_frame_for(all, 0, 0)) &&
        atomic_compare_exchange_strong(&pool->standing, &standing, &all->source))
        return all;
    destroy_frames(&all->source);
    return (tdw_frames *)standing;
}

void tdw_frame_await(tdw_frames *all, frame *loop, tdw_worker *owner)
{
    for (tdw_backoff backoff = {0}; !is_finished(loop, all->workers);)
        if (take_part(loop, owner, loop) || help_nested(all, owner, loop))
            backoff = (tdw_backoff){0};
        else
            tdw_backoff_pause(&backoff, owner->pool->crowded);
    TDW_ASSERT(!has_iterations(loop, all->workers));
}
