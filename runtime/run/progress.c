/* What workers do under the engine's lock, between their tasks. */
#include "run/run.h"

#include "base/clock.h"
#include "run/stall.h"

/* Early agreements are rare enough to cost nothing, and cancel a run in about this long. */
enum { IDLE_AGREEMENT_NS = 1000000, BUSY_AGREEMENT_NS = 20000000 };

/* One that stays open this long may lack a rank that only tests, and that waits for this one. */
enum { UNANSWERED_NS = 500000000 };

/* About a message's latency: an allreduce takes one step for each time that it is tested. */
enum { AGREEMENT_STEP_NS = 2000 };

static void enter(tdw_engine *engine, tdw_lane *lane)
{
    engine->holder = lane;
    engine->router.may_call_mpi = lane && (lane->worker->index == 0 || engine->mpi_on_any_thread);
    engine->router.recorder = lane ? lane->worker->recorder : NULL;
}

void tdw_engine_lock(tdw_engine *engine, tdw_lane *lane)
{
    for (tdw_backoff backoff = {0}; !tdw_engine_try_lock(engine);)
        tdw_backoff_pause(&backoff, engine->pool->crowded);
    enter(engine, lane);
}

/* Workers read these hints all the time, so they are written only when they change. */
static void set_hint(_Atomic bool *hint, bool value)
{
    if (atomic_load_explicit(hint, memory_order_relaxed) != value)
        atomic_store(hint, value);
}

void tdw_engine_unlock(tdw_engine *engine)
{
    const tdw_router *router = &engine->router;
    bool any_may_poll = engine->mpi_on_any_thread ||
                        (router->channels && router->channels->served[TDW_TRANSPORT_SHARED]);
    set_hint(&engine->listening, engine->connected > 0 && any_may_poll && !engine->driving);
    set_hint(&engine->has_output, tdw_router_has_output(router));
    if (engine->pool->workers > 1)
        atomic_store(&engine->locked, false);
    else
        atomic_store_explicit(&engine->locked, false, memory_order_release);
    /* This thread may be about to leave the library, or to start a long body. */
    if (atomic_load(&engine->pool->sleepers) > 0 &&
        (atomic_load(&engine->openable) != TDW_NO_KEY || atomic_load(&engine->has_finisher)))
        tdw_pool_wake_sleepers(engine->lane[0].worker, 1);
}

/* After a failure inside MPI, no run can be trusted to get its values. */
static void stop_all_sets(tdw_engine *engine)
{
    for (tdw_run_set *set = engine->sets; set; set = set->next)
        tdw_set_stop(set, NULL, engine->router.lost);
    engine->router.lost = TDW_OK;
}

static bool has_news(const tdw_engine *engine)
{
    return atomic_load(&engine->noted) || atomic_load(&engine->has_stop);
}

static bool take_steps(tdw_engine *engine, tdw_lane *lane, unsigned steps)
{
    tdw_router *router = &engine->router;
    /* A worker that comes after the last wait leaves the channels alone, as MPI may have ended. */
    if (!engine->sets && lane->worker->index > 0) {
        tdw_engine_advance(engine);
        return false;
    }
    bool moved = has_news(engine);
    if (moved)
        tdw_engine_advance(engine);
    const bool sends = !(steps & TDW_HOLD);
    if (sends && tdw_router_has_output(router))
        moved |= tdw_router_send(router);
    if ((steps & (TDW_POLL | TDW_DRAIN)) && router->channels)
        moved |= tdw_router_receive(router, steps & TDW_DRAIN);
    if (router->lost != TDW_OK)
        stop_all_sets(engine);
    if (engine->worklist)
        tdw_engine_advance(engine);
    if ((steps & TDW_OPEN) && lane->kept < 0 &&
        atomic_load_explicit(&engine->openable, memory_order_relaxed) != TDW_NO_KEY) {
        tdw_engine_open(engine, lane);
        moved = true;
    }
    /* Advancing may have queued more, and a run that has sent all may then finish. */
    while (engine->worklist ||
           (moved && sends && tdw_router_has_output(router) && tdw_router_send(router)))
        tdw_engine_advance(engine);
    return moved;
}

/* What another thread notes while the lock is held is seen here afterwards. */
static bool progress_locked(tdw_engine *engine, tdw_lane *lane, unsigned steps)
{
    bool moved = false;
    lane->worker->depth++; /* packers are callbacks */
    do {
        enter(engine, lane);
        moved |= take_steps(engine, lane, steps);
        steps = 0;
        tdw_engine_unlock(engine);
    } while (has_news(engine) && tdw_engine_try_lock(engine));
    lane->worker->depth--;
    return moved;
}

bool tdw_engine_progress(tdw_engine *engine, tdw_lane *lane, unsigned steps)
{
    return tdw_engine_try_lock(engine) && progress_locked(engine, lane, steps);
}

void tdw_engine_send(tdw_run *run, tdw_schedule *schedule, tdw_lane *lane, const int32_t *ranges,
                     int32_t count, bool at_once)
{
    tdw_engine *engine = run->set->engine;
    if (!at_once || !tdw_engine_try_lock(engine)) {
        tdw_run_post(run, schedule, ranges, count);
        if (at_once)
            tdw_engine_progress(engine, lane, 0);
        return;
    }
    for (int32_t k = 0; k < count && !run->halo.stopped; k++)
        tdw_halo_queue_range(&engine->router, &run->halo, ~ranges[k]);
    progress_locked(engine, lane, 0);
}

void tdw_engine_pass_unstarted(tdw_engine *engine)
{
    tdw_engine_lock(engine, &engine->lane[0]);
    tdw_router_pass(&engine->router, engine->runtime->comm.agreements << TDW_ORDINAL_BITS);
    tdw_engine_unlock(engine);
}

void tdw_set_question(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    tdw_engine_lock(engine, &engine->lane[0]);
    int32_t oldest = set->oldest < set->count ? set->oldest : 0;
    while (oldest < set->count && tdw_run_state_of(set->runs[oldest]) == TDW_RUN_COMPLETE)
        oldest++;
    if (oldest < set->count)
        tdw_halo_question(&engine->router, &set->runs[oldest]->halo);
    tdw_engine_unlock(engine);
}

/* An agreement that finds a rank busy decides nothing, so this one must give its status again. */
static tdw_status test_early_agreement(tdw_engine *engine)
{
    const tdw_agreement *agreement = &engine->runtime->run_agreement;
    bool was_open = agreement->open;
    tdw_status status = tdw_agreement_test(&engine->runtime->comm, NULL);
    if (was_open && !agreement->open) {
        engine->waiting.has_failed = tdw_agreement_failed(agreement);
        engine->waiting.has_passed &= !tdw_agreement_busy(agreement);
    }
    return status;
}

/* A rank that has waited a while, or been busy for long, contributes without waiting for the
 * result. That is how it learns of a failure or a mismatch that no notice would ever tell it. */
void tdw_engine_tend_agreement(tdw_engine *engine, int64_t idle_ns)
{
    tdw_waiting *waiting = &engine->waiting;
    tdw_comm *comm = &engine->runtime->comm;
    tdw_agreement *agreement = &engine->runtime->run_agreement;
    if (comm->ranks == 1 || !waiting->set || waiting->has_failed || waiting->concluding)
        return;
    bool was_open = agreement->open;
    tdw_status status = test_early_agreement(engine);
    int64_t now = tdw_roughly_now();
    if (waiting->agreed_ns == 0)
        waiting->agreed_ns = now;
    bool is_due = now - waiting->agreed_ns >
                  (idle_ns > IDLE_AGREEMENT_NS / 2 ? IDLE_AGREEMENT_NS : BUSY_AGREEMENT_NS);
    if (status == TDW_OK && !was_open && !waiting->has_passed && is_due) {
        waiting->agreed_ns = now;
        status = tdw_agreement_start(comm, agreement, TDW_OK, waiting->call, waiting->argument_hash,
                                     true);
        tdw_engine_pass_unstarted(engine);
    }
    if (agreement->open && !waiting->has_passed && now - waiting->agreed_ns > UNANSWERED_NS)
        tdw_set_question(waiting->set);
    if (status != TDW_OK || waiting->has_failed)
        tdw_set_stop(waiting->set, NULL, status);
}

/* An open run needs no more memory, so only its messages and its other callbacks can still fail. */
static bool cannot_fail(const tdw_run *run)
{
    const tdw_halo *halo = &run->halo;
    bool has_callbacks =
        run->finish || halo->binding.concurrent ||
        (run->graph->topology.lagged_values > 0 && !tdw_binding_is_uniform(&halo->binding));
    return tdw_run_state_of(run) >= (has_callbacks ? TDW_RUN_FINISHED : TDW_RUN_OPEN) &&
           halo->unsent == 0 && halo->transfers == 0 && halo->unreceived[TDW_DIRECT] == 0 &&
           halo->unreceived[TDW_LAGGED] == 0;
}

/* If no run can fail, make sure that no neighbour stops one either. */
static bool detach_from_neighbours(tdw_run_set *set, tdw_lane *lane)
{
    tdw_engine *engine = set->engine;
    tdw_engine_progress(engine, lane, TDW_DRAIN);
    tdw_engine_lock(engine, lane);
    bool is_safe = !tdw_set_stopped(set) && !tdw_router_has_output(&engine->router);
    for (int32_t k = set->count - 1; k >= 0 && is_safe; k--)
        is_safe = cannot_fail(set->runs[k]);
    for (int32_t k = 0; k < set->count && is_safe; k++)
        set->runs[k]->halo.ignores_stops = true;
    tdw_engine_unlock(engine);
    return is_safe;
}

void tdw_set_agree_ahead(tdw_run_set *set, tdw_lane *lane)
{
    tdw_engine *engine = set->engine;
    tdw_waiting *waiting = &engine->waiting;
    tdw_comm *comm = &engine->runtime->comm;
    tdw_agreement *agreement = &engine->runtime->run_agreement;
    /* Before it has passed, an open agreement is one in which this rank is busy. */
    if (comm->ranks == 1 || waiting->set != set || set->reductions || set->commits_lagged ||
        waiting->has_failed || agreement->open != waiting->has_passed ||
        tdw_run_state_of(set->runs[set->count - 1]) < TDW_RUN_OPEN)
        return;
    int64_t now = tdw_roughly_now();
    if (now - waiting->tested_ns < AGREEMENT_STEP_NS)
        return;
    waiting->tested_ns = now;
    lane->takes_tasks = false;
    tdw_status status = TDW_OK;
    if (waiting->has_passed) {
        status = test_early_agreement(engine);
    } else if (detach_from_neighbours(set, lane)) {
        waiting->agreed_ns = now;
        status = tdw_agreement_start(comm, agreement, TDW_OK, waiting->call, waiting->argument_hash,
                                     false);
        waiting->has_passed = status == TDW_OK;
    }
    lane->takes_tasks = true;
    if (status != TDW_OK || waiting->has_failed)
        tdw_set_stop(set, NULL, status);
}

void tdw_engine_tick(tdw_engine *engine, tdw_lane *lane)
{
    bool polls = lane->worker->index == 0
                     ? engine->router.channels != NULL
                     : atomic_load_explicit(&engine->listening, memory_order_relaxed);
    if (polls || has_news(engine))
        tdw_engine_progress(engine, lane, polls ? TDW_DRAIN : 0);
    if (lane->worker->index == 0) {
        tdw_engine_tend_agreement(engine, 0);
        tdw_pool_make_room(engine->pool);
    }
}

void tdw_engine_flush(tdw_engine *engine)
{
    tdw_channels *channels = engine->router.channels;
    if (!channels || !channels->served[TDW_TRANSPORT_RMA])
        return;
    tdw_engine_lock(engine, &engine->lane[0]);
    if ((engine->router.lost = tdw_channels_flush(channels)) != TDW_OK)
        stop_all_sets(engine);
    tdw_engine_unlock(engine);
}

void tdw_engine_idle(tdw_engine *engine, tdw_wait *wait)
{
    tdw_comm *comm = &engine->runtime->comm;
    if (wait->backoff.waited < TDW_FLUSH_NS || comm->ranks == 1)
        return;
    tdw_engine_flush(engine);
    if (tdw_comm_stalled(comm, wait) && engine->waiting.set) {
        tdw_engine_lock(engine, &engine->lane[0]);
        tdw_set_report_stall(engine->waiting.set, wait);
        tdw_engine_unlock(engine);
    }
}

/* Take the first finishing run whose set allows it off the list. */
static tdw_run *claim_finisher(tdw_engine *engine)
{
    tdw_run **link = &engine->first_finishing, *before = NULL;
    while (*link && (*link)->set->in_finisher)
        link = &(before = *link)->next;
    tdw_run *run = *link;
    atomic_store(&engine->has_finisher, run && run->next);
    if (!run)
        return NULL;
    if (!(*link = run->next))
        engine->last_finishing = before;
    run->set->in_finisher = !run->set->concurrent_finishers;
    return run;
}

bool tdw_engine_run_finisher(tdw_engine *engine, tdw_lane *lane)
{
    if (!atomic_load_explicit(&engine->has_finisher, memory_order_relaxed) ||
        !tdw_engine_try_lock(engine))
        return false;
    tdw_run *run = claim_finisher(engine);
    if (run) /* Relaxed: the lock publishes it. */
        atomic_store_explicit(&lane->visiting, run, memory_order_relaxed);
    tdw_engine_unlock(engine);
    if (!run)
        return false;

    tdw_worker *worker = lane->worker;
    tdw_worker_set_busy(worker);
    worker->depth++;
    int64_t start = tdw_record_start(worker->recorder, TDW_ACTIVITY_BATCH);
    if (!tdw_set_stopped(run->set) && run->finish(run->context, run->buffer) != 0)
        tdw_set_stop(run->set, run, tdw_fail(TDW_CANCELLED, "a finisher cancelled the run"));
    tdw_record_end(worker->recorder, TDW_ACTIVITY_BATCH, start, 0, 0);
    worker->depth--;
    tdw_worker_set_idle(worker);

    tdw_engine_lock(engine, lane);
    run->set->in_finisher = false;
    if (engine->first_finishing)
        atomic_store(&engine->has_finisher, true);
    if (!tdw_set_stopped(run->set))
        tdw_run_finish(run);
    atomic_store_explicit(&lane->visiting, NULL, memory_order_release);
    progress_locked(engine, lane, 0);
    return true;
}

static bool may_step(const tdw_executable *graph, const tdw_lane *lane)
{
    return graph->tuner.planner && !graph->stepping && !graph->withheld &&
           (lane->worker->index > 0 || tdw_tuner_can_afford_planning(&graph->tuner));
}

/* Take finished planners off the list on the way. */
static tdw_executable *claim_planner(tdw_engine *engine, const tdw_lane *lane)
{
    tdw_executable *claimed = NULL;
    bool others_may = false;
    for (tdw_executable **link = &engine->planning, *graph; (graph = *link);) {
        if (!graph->tuner.planner) {
            graph->planning = false;
            *link = graph->next_planning;
            continue;
        }
        if (!claimed && may_step(graph, lane))
            (claimed = graph)->stepping = true;
        others_may |= !graph->stepping && !graph->withheld;
        link = &graph->next_planning;
    }
    set_hint(&engine->has_planner, others_may);
    return claimed;
}

bool tdw_engine_step_planner(tdw_engine *engine, tdw_lane *lane)
{
    if (!atomic_load_explicit(&engine->has_planner, memory_order_relaxed) ||
        !tdw_engine_try_lock(engine))
        return false;
    enter(engine, lane);
    tdw_executable *graph = claim_planner(engine, lane);
    tdw_engine_unlock(engine);
    if (!graph)
        return false;

    /* A step that fails, even for lack of memory, just leaves the present plan in place. */
    tdw_plan *plan;
    bool finished;
    tdw_recorder *recorder = lane->worker->recorder;
    int64_t start = tdw_record_start(recorder, TDW_ACTIVITY_PLAN);
    (void)tdw_planner_step(graph->tuner.planner, &plan, &finished);
    tdw_record_end(recorder, TDW_ACTIVITY_PLAN, start, plan ? graph->topology.dag.nodes : 0, 0);

    tdw_engine_lock(engine, lane);
    tdw_tuner_collect(&graph->tuner, plan, finished);
    graph->stepping = false;
    engine->planner_steps++;
    set_hint(&engine->has_planner, true);
    tdw_engine_unlock(engine);
    return true;
}
