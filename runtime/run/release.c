/* Releasing what waits for a finished task or a ghost. None of this takes a lock. */
#include "run/run.h"

void tdw_run_note(tdw_run *run)
{
    tdw_engine *engine = run->set->engine;
    if (atomic_exchange(&run->noted, true))
        return;
    tdw_run *top = atomic_load(&engine->noted);
    do {
        run->next_noted = top;
        tdw_perturb();
    } while (!atomic_compare_exchange_weak(&engine->noted, &top, run));
}

/* The push and the bit are sequentially consistent: a worker that clears the bit looks again. */
void tdw_run_queue(tdw_run *run, const tdw_schedule *schedule, int32_t task, tdw_lane *lane)
{
    int32_t home = tdw_schedule_push(schedule, task);
    if (run->slot < 0) {
        if (!run->driven) /* so it has not opened, and this thread holds the lock */
            run->has_ready_task = true;
        return;
    }
    tdw_engine *engine = run->set->engine;
    tdw_lane *there = &engine->lane[home >= 0 ? home : run->opener];
    uint64_t bit = UINT64_C(1) << run->slot;
    tdw_perturb();
    if (!(atomic_load(&there->ready) & bit))
        atomic_fetch_or(&there->ready, bit);
    if (atomic_load(&engine->pool->sleepers) > 0 && !tdw_worker_wake(there->worker))
        tdw_pool_wake_sleepers(lane ? lane->worker : there->worker, 1);
}

/* Whether a worker may continue with a task that it made ready, rather than queue it. */
static inline bool may_keep(const tdw_run *run, const tdw_schedule *schedule, int32_t task,
                            const tdw_lane *lane)
{
    const tdw_plan *plan = schedule->plan;
    int32_t worker = lane->worker->index;
    if (schedule->spread && plan->home && plan->home[task] != worker)
        return false;
    if (lane->kept >= 0)
        return tdw_ranking_position(&plan->ranking, task) <
               tdw_ranking_position(&plan->ranking, lane->kept);
    /* A task that is queued already may have the higher priority. For single nodes, that matters
     * less than the cache, unless the user has asked for it. */
    return (!plan->home && !run->graph->keeps_order && schedule->spread) ||
           !tdw_queue_may_hold(tdw_schedule_queue(schedule, worker));
}

static inline void make_ready(tdw_run *run, const tdw_schedule *schedule, int32_t task,
                              tdw_lane *lane)
{
    if (lane && lane->takes_tasks &&
        atomic_load_explicit(&lane->visiting, memory_order_relaxed) == run && run->slot >= 0 &&
        may_keep(run, schedule, task, lane)) {
        int32_t beaten = lane->kept;
        lane->kept = task;
        task = beaten;
    }
    if (task >= 0)
        tdw_run_queue(run, schedule, task, lane);
}

/* Neighbouring ghosts mostly feed one cluster, which then counts them together. */
int32_t tdw_run_release(tdw_run *run, const tdw_schedule *schedule, int32_t first, int32_t count,
                        tdw_lane *lane, const int32_t **ranges)
{
    const tdw_successors *successors = &schedule->plan->successors;
    const int32_t *next = &successors->list[successors->start[first]];
    const int32_t *end = &successors->list[successors->start[first + count]];
    for (int32_t alike; next < end && *next >= 0; next += alike) {
        for (alike = 1; next + alike < end && next[alike] == *next;)
            alike++;
        if (tdw_schedule_arrive(schedule, *next, alike) &&
            !(run->done && !schedule->plan->first && run->done[*next]))
            make_ready(run, schedule, *next, lane);
    }
    *ranges = next;
    return (int32_t)(end - next);
}

void tdw_run_post(tdw_run *run, tdw_schedule *schedule, const int32_t *ranges, int32_t count)
{
    int32_t *next = schedule->next_range;
    for (int32_t k = 1; k < count; k++)
        next[~ranges[k]] = ~ranges[k - 1];
    int32_t top = atomic_load_explicit(&schedule->posted, memory_order_relaxed);
    /* Pairs with the exchange in queue_posted(), which then sees the links and the values. */
    do {
        next[~ranges[0]] = top;
        tdw_perturb();
    } while (!atomic_compare_exchange_weak(&schedule->posted, &top, ~ranges[count - 1]));
    tdw_run_note(run);
}

void tdw_run_count_sinks(tdw_run *run, tdw_schedule *schedule, int32_t sinks)
{
    /* Pairs with the load in tasks_are_done(), which then sees all that the tasks wrote. */
    if (sinks > 0 && atomic_fetch_sub(&schedule->sinks_left, sinks) == sinks)
        tdw_run_note(run);
}
