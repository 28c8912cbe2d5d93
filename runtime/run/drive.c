/* Runs that the caller's own threads drive, through the common ready queue. */
#include "run/engine.h"

#include "base/clock.h"

#include <sched.h>

/* The counter of a node between its pop and its completion. */
enum { TAKEN = -1 };

/* While it has nodes to run, the creating thread polls the channels once in this many pops. */
enum { POPS_PER_POLL = 16 };

/* The run, once it has opened. */
static tdw_run *open_run(const tdw_engine *engine)
{
    const tdw_run_set *set = engine->own_set;
    return set->count > 0 && tdw_run_state_of(set->runs[0]) >= TDW_RUN_OPEN ? set->runs[0] : NULL;
}

bool tdw_drive_is_over(const tdw_engine *engine)
{
    const tdw_run *run = open_run(engine);
    return tdw_set_stopped(engine->own_set) ||
           (run && atomic_load(&tdw_run_schedule(run)->sinks_left) == 0);
}

/* The creating thread's part: move the notices, and watch for a cancellation or a stall. */
static void serve_other_ranks(tdw_engine *engine)
{
    tdw_lane *lane = &engine->lane[0];
    tdw_wait *wait = &engine->waiting.wait;
    tdw_status status = tdw_runtime_check_mpi(engine->runtime, "tdw_graph_pop_ready");
    if (status != TDW_OK) {
        tdw_set_stop(engine->own_set, NULL, status);
        return;
    }
    const tdw_run *run = open_run(engine);
    bool has_work = run && tdw_queue_may_hold(&tdw_run_schedule(run)->common);
    bool polls = !has_work || --lane->countdown <= 0;
    bool moved = (polls || atomic_load(&engine->noted) || atomic_load(&engine->has_output)) &&
                 tdw_engine_progress(engine, lane, polls ? TDW_DRAIN : 0);
    if (has_work || moved)
        *wait = (tdw_wait){0};
    if (!polls)
        return;

    int64_t now = tdw_now();
    lane->countdown = POPS_PER_POLL;
    if (wait->backoff.since == 0)
        wait->backoff.since = now;
    wait->backoff.waited = now - wait->backoff.since;
    tdw_engine_tend_agreement(engine, wait->backoff.waited);
    tdw_engine_idle(engine, wait);
}

tdw_pop tdw_drive_pop(tdw_engine *engine, int32_t *task)
{
    const tdw_run_set *set = engine->own_set;
    if (tdw_set_stopped(set))
        return TDW_POP_DONE;
    bool serves =
        engine->router.channels && tdw_pool_current(engine->pool) == engine->lane[0].worker;
    if (serves)
        serve_other_ranks(engine);

    const tdw_run *run = open_run(engine);
    *task = run ? tdw_schedule_pop(tdw_run_schedule(run), 0) : TDW_NO_TASK;
    if (*task >= 0) {
        /* Relaxed, here and in tdw_drive_complete(): the caller orders a node's pop and completion.
         */
        atomic_store_explicit(tdw_schedule_counter(tdw_run_schedule(run), *task), TAKEN,
                              memory_order_relaxed);
        return TDW_POP_NODE;
    }
    /* The creating thread may block once it is done, so no rank must need it by then. */
    if (serves && tdw_set_over(set) && !tdw_set_stopped(set))
        tdw_engine_flush(engine);
    if (serves ? tdw_set_over(set) : tdw_drive_is_over(engine))
        return TDW_POP_DONE;
    /* The caller will spin, perhaps on the core that the awaited rank needs. */
    if (engine->pool->crowded)
        sched_yield();
    return TDW_POP_NOT_YET;
}

bool tdw_drive_complete(tdw_engine *engine, int32_t task)
{
    tdw_run *run = open_run(engine);
    tdw_schedule *schedule = run ? tdw_run_schedule(run) : NULL;
    int32_t taken = TAKEN;
    if (!schedule ||
        !atomic_compare_exchange_strong_explicit(tdw_schedule_counter(schedule, task), &taken, 0,
                                                 memory_order_relaxed, memory_order_relaxed))
        return false;
    const int32_t *ranges;
    int32_t count = tdw_run_release(run, schedule, task, 1, NULL, &ranges);
    if (count > 0)
        tdw_run_post(run, schedule, ranges, count);
    tdw_run_count_sinks(run, schedule, tdw_plan_is_sink(schedule->plan, task));
    return true;
}
