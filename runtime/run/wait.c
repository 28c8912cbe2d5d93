/* The creating thread's part in runs: working until a set is over, and agreeing on how it ended. */
#include "run/engine.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SERVING_NS = 200000, /* the most that worker 0 works for in a test or another call */
    QUESTION_NS =
        10000000, /* after which a rank that only tests asks whether its run is the others' */
    LONGEST_DRAIN_NS = 1000000000, /* that a stopped set waits for a rank outside the library */
    PLANNING_SHARE = 4             /* runs take this many times what worker 0 gives to planning */
};

static const char *const ARGUMENTS = "the graph, its direction, what it carries or what it reduces";

struct service {
    tdw_engine *engine;
    bool moved;
};

static void work_for_a_moment(void *argument)
{
    struct service *service = argument;
    tdw_engine *engine = service->engine;
    tdw_lane *lane = &engine->lane[0];
    lane->deadline_ns = tdw_roughly_now() + SERVING_NS;
    /* It counts as having waited, as nobody else may come for a task. */
    while (tdw_engine_work(&engine->source, lane->worker, TDW_TICK_NS / 8)) {
        service->moved = true;
        if (tdw_roughly_now() > lane->deadline_ns)
            break;
    }
    lane->deadline_ns = 0;
    tdw_worker_set_busy(lane->worker);
}

bool tdw_engine_serve(tdw_engine *engine)
{
    tdw_pool *pool = engine->pool;
    struct service service = {engine, false};
    if (engine->serving)
        return false;
    engine->serving = true;
    service.moved = tdw_engine_progress(engine, &engine->lane[0], TDW_DRAIN);
    if (pool->workers == 1 || (pool->openmp && tdw_engine_has_tasks(engine, &engine->lane[0])))
        tdw_pool_engage(pool, work_for_a_moment, &service);
    engine->serving = false;
    return service.moved;
}

/* The caller may be about to report a failure of its own, so its message is kept. */
bool tdw_engine_serve_in_other_call(void *argument)
{
    tdw_engine *engine = argument;
    char message[TDW_MESSAGE_BYTES];
    bool has_runs = atomic_load_explicit(&engine->pool->has_runs, memory_order_relaxed);
    if (!(has_runs || engine->has_abandoned) || engine->serving)
        return false;
    snprintf(message, sizeof message, "%s", tdw_last_error());
    bool moved = tdw_engine_serve(engine);
    if (!moved)
        tdw_engine_flush(engine);
    tdw_set_message("%s", message);
    return moved;
}

/* A neighbour that has finished, and blocks, may never make room for a stop that it does not need.
 */
static bool has_told_neighbours(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    if (!tdw_set_stopped(set) || !engine->router.channels)
        return true;
    tdw_engine_lock(engine, NULL);
    bool told = set->halted && !tdw_router_has_output(&engine->router);
    tdw_engine_unlock(engine);
    return told || (set->idle_since != 0 && tdw_now() - set->idle_since > LONGEST_DRAIN_NS);
}

bool tdw_set_test(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    if (tdw_engine_serve(engine)) {
        set->idle_since = 0;
    } else if (engine->router.channels) {
        int64_t now = tdw_now();
        set->idle_since = set->idle_since ? set->idle_since : now;
        if (now - set->idle_since > TDW_FLUSH_NS)
            tdw_engine_flush(engine);
        if (now - set->idle_since > QUESTION_NS)
            tdw_set_question(set);
        if (engine->pool->crowded)
            tdw_backoff_pause(&(tdw_backoff){0}, true);
    }
    if (!tdw_set_over(set))
        return false;
    /* The caller may now block, so no rank must need this one. */
    tdw_engine_progress(engine, &engine->lane[0], 0);
    bool done = has_told_neighbours(set);
    tdw_engine_flush(engine);
    return done;
}

void tdw_set_begin_wait(tdw_run_set *set, tdw_call call)
{
    tdw_engine *engine = set->engine;
    tdw_runtime *runtime = engine->runtime;
    if (runtime->run_agreement.open) /* that of a driven run which was abandoned */
        tdw_agreement_wait(&runtime->comm, &runtime->run_agreement);
    engine->waiting = (tdw_waiting){
        .set = set,
        .call = call,
        .argument_hash =
            set->argument_hash + (set->reductions ? tdw_run_reductions_hash(set->reductions) : 0)};
}

/* Do some work, or let a moment pass. A rank that has its cores to itself never naps. */
static void work_or_pause(tdw_engine *engine, tdw_wait *wait)
{
    tdw_worker *creator = engine->lane[0].worker;
    if (tdw_engine_work(&engine->source, creator, wait->backoff.waited) || tdw_pool_help(creator)) {
        *wait = (tdw_wait){0};
        return;
    }
    wait->backoff.stays_awake = !engine->pool->crowded;
    tdw_backoff_pause(&wait->backoff, engine->pool->crowded);
    tdw_engine_idle(engine, wait);
}

static void work_until_over(void *argument)
{
    tdw_run_set *set = argument;
    tdw_engine *engine = set->engine;
    for (tdw_wait wait = {0}; !tdw_set_over(set) || engine->lane[0].kept >= 0;) {
        work_or_pause(engine, &wait);
        if (wait.backoff.waited > TDW_TICK_NS)
            tdw_engine_tend_agreement(engine, wait.backoff.waited);
    }
}

static bool has_transfers(tdw_run_set *set)
{
    bool found = false;
    tdw_engine_lock(set->engine, NULL);
    for (int32_t k = 0; set->engine->router.transfers && k < set->count; k++)
        found |= set->runs[k]->halo.transfers > 0;
    tdw_engine_unlock(set->engine);
    return found;
}

/* Large messages use the user's memory, so those of stopped runs must complete. Every rank that is
 * still there takes them. */
static void drain_transfers(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    for (tdw_wait wait = {0}; has_transfers(set) && !engine->runtime->comm.departure;) {
        work_or_pause(engine, &wait);
        tdw_engine_tend_agreement(engine, wait.backoff.waited);
    }
}

static tdw_status await_agreement(tdw_engine *engine, tdw_agreement *agreement)
{
    for (tdw_wait wait = {0};; work_or_pause(engine, &wait)) {
        TRY(tdw_agreement_test(&engine->runtime->comm, agreement));
        if (!agreement->open)
            return TDW_OK;
        if (engine->router.channels && wait.backoff.waited > QUESTION_NS)
            tdw_engine_pass_unstarted(engine);
    }
}

/* Agree until a round finds a failure, or finds no rank busy. A rank that was stopped by another
 * counts as busy until that one says why. */
static tdw_status agree_on_outcome(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    tdw_waiting *waiting = &engine->waiting;
    tdw_comm *comm = &engine->runtime->comm;
    tdw_agreement *agreement = &engine->runtime->run_agreement;
    waiting->concluding = true;
    for (bool decided = waiting->has_failed; !decided; waiting->has_passed = false) {
        tdw_status failure = tdw_set_failure(set);
        bool starts = !agreement->open && !waiting->has_passed;
        if (starts && failure == TDW_OK && tdw_set_stopped(set))
            TRY(tdw_agreement_start(comm, agreement, TDW_OK, waiting->call, waiting->argument_hash,
                                    true));
        else if (starts)
            TRY(tdw_run_reductions_start_agreement(set->reductions, comm, agreement, failure,
                                                   waiting->call, waiting->argument_hash));
        TRY(await_agreement(engine, agreement));
        decided = tdw_agreement_failed(agreement) || !tdw_agreement_busy(agreement);
    }
    if (!tdw_agreement_failed(agreement))
        return TDW_OK;
    /* Other ranks may have large messages for this one to take while they agree once more. */
    engine->serving = false;
    tdw_set_failure(set);
    return tdw_agreement_result(comm, agreement, ARGUMENTS);
}

/* Collective. Give every rank the named node with the lowest id in the earliest run. */
static tdw_status share_cancellation(tdw_engine *engine, tdw_cancellation own)
{
    tdw_comm *comm = &engine->runtime->comm;
    const int64_t keys[] = {own.run, own.id, own.rank};
    bool in_race = own.named;
    int64_t least = 0;
    for (size_t k = 0; k < TDW_COUNT(keys); k++) {
        least = in_race ? keys[k] : INT64_MAX;
        TRY(tdw_comm_combine(comm, &least, 1, MPI_MIN));
        if (k == 0 && least == INT64_MAX)
            return TDW_CANCELLED;
        in_race &= least == keys[k];
    }
    TRY(tdw_comm_broadcast(comm, &own, sizeof own, (int)least));
    engine->cancellation = own;
    char place[32] = "";
    if (comm->ranks > 1)
        snprintf(place, sizeof place, " (found on rank %d)", own.rank);
    return tdw_fail(TDW_CANCELLED, "node %" PRId64 " cancelled the run%s%s%s", own.id,
                    *own.reason ? ": " : "", own.reason, place);
}

static tdw_status commit_lagged(tdw_run_set *set)
{
    tdw_worker *creator = set->engine->lane[0].worker;
    tdw_status status = TDW_OK;
    creator->depth++; /* unpackers are callbacks */
    for (int32_t k = 0; k < set->count && status == TDW_OK; k++)
        if (set->runs[k]->graph->topology.neighbours > 0)
            status = tdw_binding_commit_lagged(&set->runs[k]->halo.binding);
    creator->depth--;
    return set->commits_lagged ? tdw_comm_agree(&set->engine->runtime->comm, status) : status;
}

static void count_success(const tdw_run_set *set)
{
    tdw_observer *observer = &set->engine->runtime->observer;
    observer->waits++;
    observer->runs += set->count;
    for (int32_t k = 0; k < set->count; k++) {
        const tdw_run *run = set->runs[k];
        const tdw_topology *topology = &run->graph->topology;
        observer->nodes += topology->dag.nodes;
        observer->clusters += run->tasks;
        observer->span += topology->dag.nodes / run->parallelism;
        observer->global_span += topology->levels;
        run->graph->unspanned_runs += topology->levels == 0;
        observer->notices += run->halo.notices;
        observer->bytes += run->halo.bytes;
        observer->early_notices += run->halo.held_notices;
    }
}

/* The ranks have agreed on success, so the others can only be told in the next call. */
static tdw_status fail_after_agreeing(tdw_run_set *set)
{
    tdw_status status = tdw_set_failure(set);
    if (status == TDW_CANCELLED)
        status = tdw_fail(TDW_ERROR_USAGE, "a body cancelled a run of a set that never_cancels");
    return tdw_runtime_defer_error(set->engine->runtime, status, tdw_last_error());
}

static tdw_status conclude(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    const tdw_agreement *agreement = &engine->runtime->run_agreement;
    bool alone = engine->runtime->comm.ranks == 1;
    tdw_status status = alone ? tdw_set_failure(set) : agree_on_outcome(set);
    if (status == TDW_CANCELLED) {
        engine->cancellation = (tdw_cancellation){0};
        if (alone || agreement->all.least_call == agreement->all.greatest_call)
            return share_cancellation(engine, set->cancellation);
    }
    TRY(status);
    if (set->never_cancels && tdw_set_failure(set) != TDW_OK)
        return fail_after_agreeing(set);
    TRY(commit_lagged(set));
    if (set->reductions)
        TRY(tdw_run_reductions_deliver(set->reductions, alone ? NULL : agreement));
    count_success(set);
    return TDW_OK;
}

/* Planning that no idle worker has taken up gets a share of worker 0's time. */
static void plan_a_little(tdw_engine *engine, uint64_t steps_before, int64_t began)
{
    if (atomic_load_explicit(&engine->planner_steps, memory_order_relaxed) != steps_before)
        return;
    int64_t now = tdw_roughly_now();
    engine->planning_credit_ns =
        TDW_MIN(engine->planning_credit_ns, 0) + (now - began) / PLANNING_SHARE;
    while (engine->planning_credit_ns > 0 && tdw_engine_step_planner(engine, &engine->lane[0])) {
        int64_t later = tdw_roughly_now();
        engine->planning_credit_ns -= later - now;
        now = later;
    }
}

tdw_status tdw_set_wait(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    tdw_worker *creator = engine->lane[0].worker;
    bool plans = atomic_load_explicit(&engine->has_planner, memory_order_relaxed);
    int64_t began = plans ? tdw_roughly_now() : 0, nodes = 0;
    uint64_t steps = plans ? atomic_load_explicit(&engine->planner_steps, memory_order_relaxed) : 0;
    int64_t start = tdw_record_start(creator->recorder, TDW_ACTIVITY_RUN);
    engine->serving = true;
    tdw_worker_set_idle(creator);
    tdw_pool_engage(engine->pool, work_until_over, set);
    tdw_set_quiesce(set);
    if (tdw_set_stopped(set))
        drain_transfers(set);
    tdw_status status = conclude(set);
    tdw_worker_set_busy(creator);
    for (int32_t k = 0; creator->recorder && k < set->count; k++)
        nodes += set->runs[k]->graph->topology.dag.nodes;
    tdw_set_clear(set);
    engine->waiting.set = NULL;
    engine->serving = false;
    engine->has_abandoned &= status != TDW_OK;
    if (plans && status == TDW_OK)
        plan_a_little(engine, steps, began);
    tdw_record_end(creator->recorder, TDW_ACTIVITY_RUN, start, nodes, 0);
    return status;
}

void tdw_set_abandon(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    tdw_runtime *runtime = engine->runtime;
    bool may_call_mpi = tdw_pool_current(engine->pool) == engine->lane[0].worker &&
                        !tdw_comm_finalised(&runtime->comm);
    tdw_set_stop(set, NULL, TDW_OK);
    tdw_set_quiesce(set);
    engine->waiting.set = may_call_mpi ? set : NULL;
    engine->waiting.concluding = engine->has_abandoned = true;
    for (tdw_backoff backoff = {0}; may_call_mpi; tdw_backoff_pause(&backoff, true)) {
        tdw_engine_progress(engine, &engine->lane[0], TDW_DRAIN);
        if (!has_transfers(set) || backoff.waited > LONGEST_DRAIN_NS)
            break;
    }
    if (may_call_mpi)
        tdw_engine_flush(engine);
    tdw_set_clear(set);
    engine->waiting.set = NULL;
}

/* A driven run needs no stopping, as its notices move only in the creating thread's calls. */
void tdw_engine_abandon_runs(void *argument)
{
    tdw_engine *engine = argument;
    const tdw_worker *worker = tdw_pool_current(engine->pool);
    bool in_callback = worker && (worker->index != 0 || worker->depth > 0);
    while (engine->sets && !engine->driving && !in_callback)
        tdw_set_abandon(engine->sets);
}
