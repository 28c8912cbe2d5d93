/* Starting, parking and stopping the workers. */
#include "pool/pool.h"

#include "base/backoff.h"
#include "base/clock.h"
#include "base/memory.h"
#include "pool/idle.h"
#include "pool/stack.h"

#include <sched.h>
#include <signal.h>
#include <string.h>

static _Thread_local tdw_worker *this_worker;

tdw_worker *tdw_pool_current_helper(tdw_pool *pool)
{
    return this_worker && this_worker->pool == pool ? this_worker : NULL;
}

bool tdw_pool_help(tdw_worker *worker)
{
    tdw_source *standing = atomic_load(&worker->pool->standing);
    return standing && standing->run(standing, worker, 0);
}

static bool find_work(tdw_worker *worker, int64_t idle_ns)
{
    tdw_source *graphs = atomic_load(&worker->pool->graphs);
    return (graphs && graphs->run(graphs, worker, idle_ns)) || tdw_pool_help(worker);
}

static bool work_is_available(tdw_worker *worker)
{
    tdw_source *graphs = atomic_load(&worker->pool->graphs);
    bool available = graphs && graphs->available(graphs);
    tdw_source *standing = atomic_load(&worker->pool->standing);
    return available || (standing && standing->available(standing)) ||
           atomic_load(&worker->pool->stopping);
}

/* Whoever changes the state from asleep owns the wake-up. */
static bool rouse(tdw_worker *worker)
{
    tdw_worker_state asleep = TDW_WORKER_ASLEEP;
    if (atomic_load(&worker->state) != asleep ||
        !atomic_compare_exchange_strong(&worker->state, &asleep, TDW_WORKER_IDLE))
        return false;
    atomic_fetch_sub(&worker->pool->sleepers, 1);
    return true;
}

bool tdw_worker_wake(tdw_worker *worker)
{
    if (!rouse(worker))
        return false;
    tdw_perturb();
    sem_post(&worker->alarm);
    return true;
}

void tdw_pool_wake_sleepers(tdw_worker *waker, int32_t count)
{
    tdw_pool *pool = waker->pool;
    for (int32_t k = 0; k < pool->workers - 1 && count > 0; k++)
        count -= tdw_worker_wake(&pool->worker[waker->neighbours[k]]);
}

static void sleep_until_woken(tdw_worker *worker)
{
    atomic_fetch_add(&worker->pool->sleepers, 1);
    tdw_perturb();
    atomic_store(&worker->state, TDW_WORKER_ASLEEP);
    tdw_perturb();
    if (work_is_available(worker) && rouse(worker))
        return;
    while (sem_wait(&worker->alarm) != 0)
        continue; /* interrupted by a signal */
}

static void *work_until_stopped(void *argument)
{
    tdw_worker *worker = this_worker = argument;
    tdw_pool *pool = worker->pool;
    tdw_idleness idle = {0};
    /* Relaxed: stopping carries no data, and work_is_available() reads it before a sleep. Runs in
     * flight are only a hint that more work is on its way. */
    while (!atomic_load_explicit(&pool->stopping, memory_order_relaxed)) {
        if (find_work(worker, tdw_idle_ns(&idle))) {
            tdw_idle_restart(&idle);
        } else if (!tdw_idle_pause(&idle, &pool->rivals_until, pool->crowded,
                                   atomic_load_explicit(&pool->has_runs, memory_order_relaxed))) {
            const int64_t since = tdw_now() - tdw_idle_ns(&idle);
            sleep_until_woken(worker);
            tdw_idle_learn(&idle, tdw_now() - since);
        }
    }
    return NULL;
}

static void stop_workers(tdw_pool *pool)
{
    atomic_store(&pool->stopping, true);
    for (int32_t k = 1; k < pool->workers; k++)
        tdw_worker_wake(&pool->worker[k]);
}

struct region {
    tdw_pool *pool;
    void (*lead)(void *);
    void *argument;
};

/* The thread is the host's, so it leaves as it came. */
static void join_region(void *argument)
{
    const struct region *region = argument;
    tdw_worker *worker = &region->pool->worker[region->pool->openmp->thread_number()];
    if (worker->index == 0) {
        region->lead(region->argument);
        stop_workers(region->pool);
        return;
    }
    tdw_worker *outer = this_worker;
    femode_t mode;
    fegetmode(&mode);
    worker->mode_version = UINT64_MAX;
    work_until_stopped(worker);
    fesetmode(&mode);
    this_worker = outer;
}

void tdw_pool_engage(tdw_pool *pool, void (*lead)(void *), void *argument)
{
    if (!tdw_pool_disengaged(pool)) {
        lead(argument);
        return;
    }
    pool->in_region = true;
    pool->openmp->parallel(join_region, &(struct region){pool, lead, argument},
                           (unsigned)pool->workers, 0);
    pool->in_region = false;
    atomic_store(&pool->stopping, false);
}

void tdw_pool_make_room(tdw_pool *pool)
{
    if (!pool->worker_on_core)
        return;
    int processor = sched_getcpu();
    if (processor == pool->callers_processor)
        return;
    pool->callers_processor = processor;
    int32_t core = tdw_placement_core_of(pool->placement, processor);
    int32_t displaced = core < 0 ? 0 : pool->worker_on_core[core];
    if (displaced == 0 || tdw_placement_bind(pool->placement, pool->worker[displaced].thread,
                                             pool->callers_core) != TDW_OK)
        return;
    pool->worker_on_core[pool->callers_core] = displaced;
    pool->worker_on_core[core] = 0;
    pool->callers_core = core;
}

void tdw_pool_prepare(tdw_pool *pool)
{
    femode_t mode;
    memset(&mode, 0, sizeof mode);
    fegetmode(&mode);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the type is opaque, and zeroed. */
    if (memcmp(&mode, &pool->mode, sizeof mode) != 0) {
        memcpy(&pool->mode, &mode, sizeof mode);
        pool->worker[0].mode_version = ++pool->mode_version;
    }
    tdw_pool_make_room(pool);
}

/* Workers take no signal meant for the process, only those that their own faults raise. */
static tdw_status start_thread(tdw_worker *worker)
{
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGTRAP};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t k = 0; k < TDW_COUNT(faults); k++)
        sigdelset(&blocked, faults[k]);
    size_t stack_bytes = tdw_stack_allocation(worker->pool->placement->stack_bytes);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    int error = pthread_create(&worker->thread, &attributes, work_until_stopped, worker);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    if (error)
        return tdw_fail(TDW_ERROR_SYSTEM,
                        "could not start worker %d with a stack of %zu KiB: %s. Ask for fewer "
                        "threads, or lower TIDEWAY_STACK_BYTES",
                        worker->index, stack_bytes >> 10, strerror(error));
    return TDW_OK;
}

static tdw_status describe_workers(tdw_pool *pool, int32_t workers)
{
    TRY(TDW_NEW(pool->worker, workers));
    pool->workers = workers;
    for (int32_t k = 0; k < workers; k++)
        sem_init(&pool->worker[k].alarm, 0, 0);
    for (int32_t k = 0; k < workers; k++) {
        tdw_worker *worker = &pool->worker[k];
        worker->pool = pool;
        worker->index = k;
        atomic_init(&worker->state, k == 0 ? TDW_WORKER_BUSY : TDW_WORKER_IDLE);
        TRY(TDW_NEW(worker->neighbours, workers - 1));
        tdw_placement_neighbours(pool->placement, k, workers, worker->neighbours);
    }
    pool->worker[0].thread = pthread_self();
    return TDW_OK;
}

static tdw_status start_workers(tdw_pool *pool)
{
    const tdw_placement *placement = pool->placement;
    if (placement->pinned && pool->workers > 1 && pool->workers <= placement->cores) {
        TRY(TDW_NEW(pool->worker_on_core, placement->cores));
        for (int32_t k = 0; k < pool->workers; k++)
            pool->worker_on_core[k] = k;
    }
    for (int32_t k = 1; k < pool->workers; k++) {
        TRY(start_thread(&pool->worker[k]));
        pool->started = k;
        TRY(tdw_placement_bind(placement, pool->worker[k].thread,
                               placement->pinned ? k % placement->cores : -1));
    }
    return TDW_OK;
}

tdw_status tdw_pool_create(const tdw_placement *placement, int32_t workers, bool crowded,
                           const tdw_openmp *openmp, tdw_pool **pool)
{
    TRY(TDW_NEW(*pool, 1));
    (*pool)->placement = placement;
    (*pool)->crowded = crowded;
    (*pool)->callers_processor = -1;
    TRY(describe_workers(*pool, workers));
    (*pool)->openmp = openmp;
    return openmp ? TDW_OK : start_workers(*pool);
}

void tdw_pool_destroy(tdw_pool *pool)
{
    if (!pool)
        return;
    stop_workers(pool);
    for (int32_t k = 1; k <= pool->started; k++)
        pthread_join(pool->worker[k].thread, NULL);
    for (int32_t k = 0; k < pool->workers; k++) {
        sem_destroy(&pool->worker[k].alarm);
        tdw_free(pool->worker[k].neighbours);
        tdw_free(pool->worker[k].workspace.memory);
    }
    tdw_source *standing = atomic_load(&pool->standing);
    if (standing)
        standing->destroy(standing);
    tdw_source *graphs = atomic_load(&pool->graphs);
    if (graphs)
        graphs->destroy(graphs);
    tdw_free(pool->worker_on_core);
    tdw_free(pool->worker);
    tdw_free(pool);
}
