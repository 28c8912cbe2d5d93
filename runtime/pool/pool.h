/* A rank's workers: the one scheduler under graphs, loops, reduce and scan.
 *
 * Worker 0 is the creating thread. The others look for work in two sources, spin briefly when there
 * is none, and then sleep. No wake-up is lost, because both sides are sequentially consistent: a
 * producer publishes work and then looks for sleepers, while a worker declares itself asleep and
 * then looks for work.
 *
 * The workers may instead be the host program's OpenMP team. They then exist only inside
 * tdw_pool_engage(), and some may never come, so no work may be left to one particular worker. */
#ifndef TDW_POOL_POOL_H
#define TDW_POOL_POOL_H

#include "base/recorder.h"
#include "pool/openmp.h"
#include "pool/placement.h"
#include "pool/workspace.h"

#include <fenv.h>
#include <pthread.h>
#include <semaphore.h>

typedef struct tdw_pool tdw_pool;
typedef struct tdw_worker tdw_worker;

typedef struct tdw_source tdw_source;
struct tdw_source {
    /* Do some work, and say whether there was any. The worker has been idle for `idle_ns`. */
    bool (*run)(tdw_source *source, tdw_worker *worker, int64_t idle_ns);
    /* Whether run() might find work. Its loads are sequentially consistent. */
    bool (*available)(tdw_source *source);
    void (*destroy)(tdw_source *source);
};

typedef enum tdw_worker_state {
    TDW_WORKER_BUSY,
    TDW_WORKER_IDLE,
    TDW_WORKER_ASLEEP
} tdw_worker_state;

struct tdw_worker {
    /* Fixed at start. */
    alignas(TDW_LINE) tdw_pool *pool;
    int32_t index;
    int16_t *neighbours; /* the other workers, nearest first */
    pthread_t thread;
    tdw_recorder *recorder; /* read only by a worker that holds work */

    /* The worker's own. */
    alignas(TDW_LINE) int32_t depth; /* callbacks that are running on this thread */
    const struct tdw_frame *frame;   /* the innermost shared loop among them */
    uintptr_t loop_met;              /* stands for the last one that it came to as a thief */
    bool owes_preparation;           /* the outermost callback started without tdw_pool_prepare() */
    uint64_t mode_version;
    int64_t steals, hand_offs;
    tdw_workspace workspace;

    alignas(TDW_LINE) _Atomic tdw_worker_state state;
    sem_t alarm;
};

struct tdw_pool {
    /* Rarely written. */
    alignas(TDW_LINE) tdw_worker *worker;
    int32_t workers, started;
    bool crowded;
    _Atomic bool stopping;
    _Atomic(tdw_source *) standing; /* loops: it stays until the pool is destroyed */
    _Atomic(tdw_source *) graphs;   /* likewise */
    femode_t mode;                  /* the caller's floating-point mode */
    uint64_t mode_version;
    _Atomic int64_t rivals_until; /* other threads spin on the workers' cores: see idle.h */

    alignas(TDW_LINE) _Atomic int32_t sleepers;
    alignas(TDW_LINE) _Atomic bool has_runs; /* in flight, that any worker may take part in */

    /* Worker 0's own. */
    alignas(TDW_LINE) const tdw_placement *placement;
    int32_t *worker_on_core; /* if each core has one pinned worker */
    int32_t callers_core;
    int callers_processor;
    const tdw_openmp *openmp; /* NULL if the pool has threads of its own */
    bool in_region;
};

/* The calling thread becomes worker 0. Destroy the pool whatever this returns. */
tdw_status tdw_pool_create(const tdw_placement *placement, int32_t workers, bool crowded,
                           const tdw_openmp *openmp, tdw_pool **pool);
void tdw_pool_destroy(tdw_pool *pool);

/* On worker 0: whether the other workers are away until tdw_pool_engage() is called. */
static inline bool tdw_pool_disengaged(const tdw_pool *pool)
{
    return pool->openmp && !pool->in_region && pool->workers > 1;
}

/* On worker 0: call `lead` while the other workers look for work. */
void tdw_pool_engage(tdw_pool *pool, void (*lead)(void *), void *argument);

tdw_worker *tdw_pool_current_helper(tdw_pool *pool);

/* The calling thread's worker, or NULL if it is not one of this pool's. */
static inline __attribute__((always_inline)) tdw_worker *tdw_pool_current(tdw_pool *pool)
{
    return pthread_equal(pthread_self(), pool->worker[0].thread) ? &pool->worker[0]
                                                                 : tdw_pool_current_helper(pool);
}

/* Worker 0 calls this outside any callback, before it shares work. */
void tdw_pool_prepare(tdw_pool *pool);

/* On worker 0, which is not pinned and so may turn up on another worker's core: give that worker
 * the core that it left. */
void tdw_pool_make_room(tdw_pool *pool);

/* Work on the standing source, as a worker does while it waits outside any callback. */
bool tdw_pool_help(tdw_worker *worker);

/* Wake one worker, and say whether it was asleep. */
bool tdw_worker_wake(tdw_worker *worker);

void tdw_pool_wake_sleepers(tdw_worker *waker, int32_t count);

/* Wake up to `count` workers near `waker`, after a sequentially consistent write of new work. */
static inline void tdw_pool_wake(tdw_worker *waker, int32_t count)
{
    if (atomic_load(&waker->pool->sleepers) > 0)
        tdw_pool_wake_sleepers(waker, count);
}

/* Relaxed, here and below: whether a worker is busy is only a hint for sharing out work. */
static inline bool tdw_worker_wants_work(const tdw_worker *worker)
{
    return atomic_load_explicit(&worker->state, memory_order_relaxed) != TDW_WORKER_BUSY;
}

static inline void tdw_worker_set_idle(tdw_worker *worker)
{
    atomic_store_explicit(&worker->state, TDW_WORKER_IDLE, memory_order_relaxed);
}

/* Call this after acquiring work, which orders it after tdw_pool_prepare(). */
static inline void tdw_worker_set_busy(tdw_worker *worker)
{
    atomic_store_explicit(&worker->state, TDW_WORKER_BUSY, memory_order_relaxed);
    if (worker->mode_version != worker->pool->mode_version) {
        fesetmode(&worker->pool->mode);
        worker->mode_version = worker->pool->mode_version;
    }
}

#endif
