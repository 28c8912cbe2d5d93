/* Leaving a loop to its caller, because it has been too brief to share.
 *
 * That hides it from thieves, so it holds only for a steady loop that has run within about a tick
 * of the coarse clock, where 0.1 us matters. Timing every such run would cost as much as many take.
 * So some are sampled, as is the first of each tick, and the coarse clock catches any very long
 * one. */
#ifndef TDW_LOOP_ALONE_H
#define TDW_LOOP_ALONE_H

#include "base/clock.h"
#include "loop/frames.h"
#include "loop/share.h"

enum {
    TDW_RUNS_PER_SAMPLE = 17,
    TDW_OVER_A_TICK_NS = 11000000,
    TDW_WAKING_NS = 15000, /* for a worker to take its core from a rival, and give it back */
    TDW_REGION_NS = 600    /* to open and close an OpenMP region, for each share */
};

typedef struct tdw_alone {
    tdw_loop_history *history; /* or NULL */
    uint64_t site;
    int64_t began; /* or zero if the run is not timed */
} tdw_alone;

/* Nanoseconds, as of the kernel's last tick. */
static inline int64_t tdw_coarse_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* NULL for a loop that learns nothing. One with an iteration or so for each worker was cut up to be
 * shared. */
static inline tdw_loop_history *tdw_history_of(tdw_frames *all, const tdw_worker *worker,
                                               const tdw_loop *loop)
{
    return loop->site && loop->count > (uint64_t)all->workers
               ? &all->owner[worker->index].history[tdw_history_index(loop->site)]
               : NULL;
}

/* For a caller that has no choice. */
static inline void tdw_alone_begin_anyway(tdw_alone *alone, tdw_worker *worker)
{
    *alone = (tdw_alone){0};
    worker->owes_preparation |= worker->depth == 0;
}

/* Say whether the caller is to run the whole loop, and then call tdw_alone_end(). */
static inline __attribute__((always_inline)) bool
tdw_alone_begin(tdw_alone *alone, tdw_worker *worker, const tdw_loop *loop)
{
    /* Acquire: pairs with the exchange in tdw_frames_of(). */
    tdw_frames *all =
        (tdw_frames *)atomic_load_explicit(&worker->pool->standing, memory_order_acquire);
    tdw_loop_history *history = all ? tdw_history_of(all, worker, loop) : NULL;
    if (!history || !tdw_history_is_steady(history, loop->site) ||
        loop->split == TDW_SPLIT_DELEGATED)
        return false;
    const bool opens_region = worker->index == 0 && tdw_pool_disengaged(worker->pool);
    /* Relaxed: a hint. */
    const bool wakes =
        atomic_load_explicit(&worker->pool->rivals_until, memory_order_relaxed) > history->tick;
    const int64_t share_ns = TDW_SHARE_NS + loop->joining_ns + (opens_region ? TDW_REGION_NS : 0) +
                             (wakes ? TDW_WAKING_NS : 0);
    if (history->work_ns >= 2 * share_ns)
        return false;
    const int64_t tick = tdw_coarse_now();
    if (tick - history->tick > TDW_OVER_A_TICK_NS)
        return false;
    tdw_alone_begin_anyway(alone, worker);
    alone->history = history;
    alone->site = loop->site;
    if (--history->untimed < 0 || tick != history->tick) {
        history->tick = tick;
        history->untimed = TDW_RUNS_PER_SAMPLE - 1;
        alone->began = tdw_roughly_now();
    }
    return true;
}

static inline __attribute__((always_inline)) void tdw_alone_end(const tdw_alone *alone,
                                                                tdw_worker *worker)
{
    tdw_loop_history *history = alone->history;
    worker->owes_preparation &= worker->depth > 0;
    if (!history)
        return;
    if (alone->began) {
        tdw_history_note(history, alone->site, tdw_roughly_now() - alone->began,
                         TDW_RUNS_PER_SAMPLE);
        return;
    }
    const int64_t ticks_ns = tdw_coarse_now() - history->tick;
    if (ticks_ns > TDW_OVER_A_TICK_NS && history->site == alone->site)
        tdw_history_note(history, alone->site, ticks_ns, 1);
}

#endif
