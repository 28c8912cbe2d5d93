/* The steps of a run from its start to its completion, under the engine's lock. */
#include "run/run.h"

#include "base/clock.h"
#include "base/memory.h"

#include <string.h>

static void set_state(tdw_run *run, tdw_run_state state)
{
    /* Release: pairs with tdw_run_state_of(), through which a driving thread sees the run open. */
    atomic_store_explicit(&run->state, state, memory_order_release);
}

void tdw_run_review(tdw_run *run)
{
    tdw_engine *engine = run->set->engine;
    if (run->in_worklist)
        return;
    run->in_worklist = true;
    run->next_in_worklist = engine->worklist;
    engine->worklist = run;
}

static void fail(tdw_run *run, tdw_status status)
{
    tdw_set_stop(run->set, run, status);
    tdw_halo_stop(&run->set->engine->router, &run->halo);
}

static bool check(tdw_run *run, tdw_status status)
{
    if (status != TDW_OK)
        fail(run, status);
    return status == TDW_OK;
}

static bool is_visited(const tdw_engine *engine, const tdw_run *run)
{
    for (int32_t k = 0; run && k < engine->pool->workers; k++)
        if (atomic_load(&engine->lane[k].visiting) == run)
            return true;
    return false;
}

static bool is_held(const tdw_tuner *tuner, const tdw_plan *plan)
{
    for (tdw_candidate each = 0; each < TDW_CANDIDATES; each++)
        if (tuner->held[each].plan == plan)
            return true;
    return false;
}

void tdw_executable_trim(tdw_executable *graph, bool all)
{
    for (tdw_schedule **link = &graph->idle, *idle; (idle = *link);)
        if ((all || !is_held(&graph->tuner, idle->plan)) &&
            !is_visited(graph->engine, idle->last_run)) {
            *link = idle->next;
            tdw_schedule_destroy(&idle);
        } else {
            link = &idle->next;
        }
}

/* A worker that still looks at an earlier run would take this one's tasks for that one's. */
static tdw_status take_schedule(tdw_executable *graph, tdw_plan *plan, tdw_schedule **schedule)
{
    tdw_schedule **link = &graph->idle;
    while (*link && ((*link)->plan != plan || is_visited(graph->engine, (*link)->last_run)))
        link = &(*link)->next;
    if ((*schedule = *link))
        *link = (*schedule)->next;
    else
        TRY(tdw_schedule_create(plan, graph->engine->pool->workers, schedule));
    tdw_schedule_start(*schedule);
    return TDW_OK;
}

static void return_schedule(tdw_run *run, tdw_schedule *schedule)
{
    TDW_ASSERT(tdw_schedule_is_idle(schedule));
    schedule->last_run = run;
    schedule->next = run->graph->idle;
    run->graph->idle = schedule;
}

void tdw_executable_list_planner(tdw_executable *graph)
{
    tdw_engine *engine = graph->engine;
    if (!graph->tuner.planner || graph->planning)
        return;
    graph->planning = true;
    graph->next_planning = engine->planning;
    engine->planning = graph;
    atomic_store(&engine->has_planner, true);
    tdw_pool_wake(engine->holder ? engine->holder->worker : engine->lane[0].worker, 1);
}

/* The runs that could keep workers busy beside a run of this set that is about to open. */
static int32_t runs_at_once(const tdw_run_set *set)
{
    return set->engine->open + TDW_MAX(TDW_MIN(set->waiting, set->most_open - set->open), 1);
}

static tdw_status choose_plan(tdw_run *run, int32_t runs)
{
    tdw_tuner *tuner = &run->graph->tuner;
    tdw_schedule *schedule;
    if (run->driven)
        TRY(tdw_tuner_singles(tuner, &run->choice.plan));
    else
        run->choice = tdw_tuner_choose(tuner, runs);
    TRY(take_schedule(run->graph, run->choice.plan, &schedule));
    run->halo.ranges = schedule->plan->ranges;
    run->halo.next_range = schedule->next_range;
    atomic_store_explicit(&run->schedule, schedule, memory_order_release);
    return run->halo.binding.concurrent ? tdw_schedule_list_reads(schedule) : TDW_OK;
}

/* A connected run needs its counters as soon as values come. Another can choose when it opens. */
static void accept(tdw_run *run)
{
    tdw_engine *engine = run->set->engine;
    const tdw_binding *binding = &run->halo.binding;
    bool connected = tdw_topology_is_connected(&run->graph->topology);
    if (connected && !check(run, choose_plan(run, 1)))
        return;
    set_state(run, TDW_RUN_ACCEPTING);
    run->has_ready_task = !connected || run->choice.plan->root_count > 0;
    if (run->graph->topology.neighbours == 0)
        return;
    if (binding->carried.payload.lagged_apart) {
        tdw_halo_queue_lagged(&engine->router, &run->halo);
        if (run->halo.self && !check(run, tdw_binding_load_lagged(binding, run->halo.self)))
            return;
    }
    tdw_halo_accept(&engine->router, &run->halo);
}

static void add_waiting(tdw_run *run)
{
    tdw_run_set *set = run->set;
    tdw_run *before = set->last_waiting;
    while (before && before->key > run->key)
        before = before->previous;
    run->previous = before;
    run->next = before ? before->next : set->first_waiting;
    *(before ? &before->next : &set->first_waiting) = run;
    *(run->next ? &run->next->previous : &set->last_waiting) = run;
    set->waiting++;
    set_state(run, TDW_RUN_WAITING);
}

static void remove_waiting(tdw_run *run)
{
    tdw_run_set *set = run->set;
    *(run->previous ? &run->previous->next : &set->first_waiting) = run->next;
    *(run->next ? &run->next->previous : &set->last_waiting) = run->previous;
    set->waiting--;
}

static tdw_run *oldest_of(const tdw_run_set *set)
{
    return set->oldest < set->count && !set->halted ? set->runs[set->oldest] : NULL;
}

static bool has_opened(const tdw_run *run)
{
    return tdw_run_state_of(run) >= TDW_RUN_OPEN;
}

/* The last buffer is kept for a set's oldest unfinished run, and the last slot for the oldest of
 * all. That run waits for nothing younger on any rank, so it always finishes. */
static tdw_run *best_openable(const tdw_engine *engine)
{
    tdw_run *best = NULL, *eldest = NULL;
    for (const tdw_run_set *set = engine->sets; set; set = set->next) {
        tdw_run *oldest = oldest_of(set);
        if (oldest && (!eldest || tdw_number_is_before(oldest->halo.number, eldest->halo.number)))
            eldest = oldest;
    }
    if (!eldest || engine->open == TDW_MAX_OPEN_RUNS)
        return NULL;
    if (engine->open == TDW_MAX_OPEN_RUNS - 1 && !has_opened(eldest))
        return tdw_run_state_of(eldest) == TDW_RUN_WAITING ? eldest : NULL;
    for (const tdw_run_set *set = engine->sets; set; set = set->next) {
        tdw_run *oldest = oldest_of(set), *first = set->first_waiting;
        if (!oldest || set->open == set->most_open)
            continue;
        if (set->open == set->most_open - 1 && !has_opened(oldest))
            first = tdw_run_state_of(oldest) == TDW_RUN_WAITING ? oldest : NULL;
        if (first && (!best || first->key < best->key))
            best = first;
    }
    return best;
}

static void publish_openable(tdw_engine *engine)
{
    const tdw_run *best = best_openable(engine);
    uint64_t key = best ? best->key : TDW_NO_KEY;
    if (atomic_load_explicit(&engine->openable, memory_order_relaxed) != key)
        atomic_store(&engine->openable, key);
}

static void seed(tdw_run *run, const tdw_schedule *schedule, tdw_lane *lane)
{
    const tdw_plan *plan = schedule->plan;
    for (int32_t k = 0; k < plan->root_count; k++) {
        int32_t root = plan->roots[k];
        /* The opener takes a lone task at once, where its caller's data is. */
        if (plan->tasks == 1 && lane)
            lane->kept = root;
        else if (plan->first || !run->done || !run->done[root])
            tdw_run_queue(run, schedule, root, lane);
    }
}

/* Tasks that became ready before the run opened have set no bit. */
static void announce_ready(tdw_engine *engine, tdw_run *run, const tdw_schedule *schedule,
                           tdw_lane *lane)
{
    int32_t first = schedule->spread ? 0 : run->opener;
    for (int32_t k = first; k < (schedule->spread ? schedule->homes : first + 1); k++)
        if (tdw_queue_may_hold(tdw_schedule_queue(schedule, k))) {
            atomic_fetch_or(&engine->lane[k].ready, UINT64_C(1) << run->slot);
            tdw_pool_wake(lane->worker, 1);
        }
}

static void count_stolen_at_once(tdw_engine *engine, const tdw_schedule *schedule, int32_t change)
{
    if (schedule->stolen_at_once)
        atomic_store_explicit(&engine->steals_at_once, (engine->stolen_at_once += change) > 0,
                              memory_order_relaxed);
}

void tdw_engine_open(tdw_engine *engine, tdw_lane *lane)
{
    tdw_run *run = best_openable(engine);
    if (!run)
        return;
    tdw_run_set *set = run->set;
    int32_t runs = runs_at_once(set);
    if (!tdw_run_schedule(run) && !check(run, choose_plan(run, runs)))
        return;
    tdw_schedule *schedule = tdw_run_schedule(run);
    remove_waiting(run);
    run->buffer = __builtin_ctzll(~set->buffers_taken);
    run->slot = __builtin_ctzll(~engine->slots_taken);
    run->opener = lane->worker->index;
    run->alone = engine->open == 0;
    run->opening = ++engine->openings;
    run->opened_ns = run->graph->tuner.fixed ? 0 : tdw_roughly_now();
    set->buffers_taken |= UINT64_C(1) << run->buffer;
    engine->slots_taken |= UINT64_C(1) << run->slot;
    set->open++;
    engine->open++;
    tdw_observer *observer = &engine->runtime->observer;
    observer->most_open = TDW_MAX(observer->most_open, engine->open);
    run->halo.binding.buffer = run->buffer;
    tdw_schedule_share(schedule, runs, run->graph->keeps_order);
    count_stolen_at_once(engine, schedule, 1);
    set_state(run, TDW_RUN_OPEN);

    atomic_store_explicit(&lane->visiting, run, memory_order_relaxed); /* the lock publishes it */
    atomic_store_explicit(&engine->slot_key[run->slot], run->key, memory_order_relaxed);
    /* Release: pairs with the load in visit(), and comes before any bit is set. */
    atomic_store_explicit(&engine->slot[run->slot], run, memory_order_release);
    if (schedule->plan->ghosts > 0)
        announce_ready(engine, run, schedule, lane);
    seed(run, schedule, lane);
    if (schedule->plan->tasks == 0)
        tdw_run_review(run);
    publish_openable(engine);
}

static void open_driven(tdw_run *run)
{
    if (!tdw_run_schedule(run) && !check(run, choose_plan(run, 1)))
        return;
    seed(run, tdw_run_schedule(run), NULL);
    set_state(run, TDW_RUN_OPEN);
}

/* Single nodes that have run are counted now. Clusters skip them as they come. */
bool tdw_run_change_plan(tdw_run *run, tdw_plan *plan, tdw_lane *lane)
{
    tdw_schedule *serial = tdw_run_schedule(run), *schedule;
    const int32_t *order = serial->plan->nodes, *ranges;
    if (TDW_NEW(run->done, run->graph->topology.dag.nodes) != TDW_OK)
        return false;
    if (take_schedule(run->graph, plan, &schedule) != TDW_OK) {
        tdw_free(run->done);
        run->done = NULL;
        return false;
    }
    for (int32_t k = 0; k < run->serial_done; k++)
        run->done[order[k]] = true;
    tdw_schedule_share(schedule, 1, run->graph->keeps_order);
    count_stolen_at_once(run->set->engine, schedule, 1);
    atomic_store(&run->set->engine->pool->has_runs, true);
    run->serial_schedule = serial;
    run->alone = false;
    atomic_store(&serial->sinks_left, 0);
    atomic_store(&run->schedule, schedule);
    int32_t sinks = 0;
    for (int32_t k = 0; k < run->serial_done && !plan->first; k++) {
        tdw_run_release(run, schedule, order[k], 1, NULL, &ranges);
        sinks += tdw_plan_is_sink(plan, order[k]);
    }
    seed(run, schedule, plan->tasks > 1 ? lane : NULL);
    tdw_run_count_sinks(run, schedule, sinks);
    return true;
}

/* The stack has the latest first. */
static void queue_posted(tdw_run *run, tdw_schedule *schedule)
{
    if (atomic_load(&schedule->posted) == TDW_NO_RANGE)
        return;
    int32_t *next = schedule->next_range, earliest = TDW_NO_RANGE;
    for (int32_t range = atomic_exchange(&schedule->posted, TDW_NO_RANGE), below;
         range != TDW_NO_RANGE; range = below) {
        below = next[range];
        next[range] = earliest;
        earliest = range;
    }
    for (int32_t range = earliest, later; range != TDW_NO_RANGE; range = later) {
        later = next[range];
        tdw_halo_queue_range(&run->set->engine->router, &run->halo, range);
    }
}

static void after_tasks(tdw_run *run)
{
    tdw_engine *engine = run->set->engine;
    const tdw_binding *binding = &run->halo.binding;
    run->alone &= engine->openings == run->opening && run->opened_ns != 0;
    run->run_ns = run->alone ? tdw_roughly_now() - run->opened_ns : 0;
    set_state(run, TDW_RUN_SENDING);
    if (run->graph->topology.lagged_values == 0)
        return;
    if (!binding->carried.payload.lagged_apart)
        tdw_halo_queue_lagged(&engine->router, &run->halo);
    check(run, tdw_binding_stage_lagged(binding, run->halo.self));
}

static void learn_from(tdw_run *run)
{
    int64_t nodes = atomic_load_explicit(&run->sampled_nodes, memory_order_relaxed);
    uint64_t longest = atomic_load_explicit(&run->longest, memory_order_relaxed);
    if (run->driven || nodes == 0)
        return;
    uint32_t bits[] = {(uint32_t)(longest >> 32), (uint32_t)longest};
    float ns_and_load[2];
    memcpy(ns_and_load, bits, sizeof bits);
    tdw_measurement measurement = {
        .run_ns = (double)run->run_ns,
        .node_ns =
            (double)atomic_load_explicit(&run->sampled_ns, memory_order_relaxed) / (double)nodes,
        .longest_ns = ns_and_load[0],
        .longest_load = ns_and_load[1]};
    tdw_tuner_record(&run->graph->tuner, &run->choice, &measurement);
    tdw_executable_list_planner(run->graph);
}

static void give_back_slot(tdw_run *run)
{
    tdw_engine *engine = run->set->engine;
    if (run->slot < 0 ||
        atomic_load_explicit(&engine->slot[run->slot], memory_order_relaxed) != run)
        return;
    /* Sequentially consistent: pairs with visit(), so either that sees no run, or is_visited() sees
     * it. */
    atomic_store(&engine->slot[run->slot], NULL);
    engine->slots_taken &= ~(UINT64_C(1) << run->slot);
    run->set->buffers_taken &= ~(UINT64_C(1) << run->buffer);
    run->set->open--;
    engine->open--;
    count_stolen_at_once(engine, tdw_run_schedule(run), -1);
}

void tdw_run_finish(tdw_run *run)
{
    tdw_run_set *set = run->set;
    tdw_schedule *schedule = tdw_run_schedule(run);
    give_back_slot(run);
    run->tasks = schedule->plan->tasks;
    run->parallelism = schedule->plan->parallelism;
    learn_from(run);
    return_schedule(run, schedule);
    if (run->serial_schedule)
        return_schedule(run, run->serial_schedule);
    set_state(run, TDW_RUN_FINISHED);
    while (set->oldest < set->count && tdw_run_state_of(set->runs[set->oldest]) >= TDW_RUN_FINISHED)
        set->oldest++;
    for (int32_t k = run->first_link; k != TDW_NO_LINK; k = set->links[k].next) {
        tdw_link link = set->links[k];
        link.run->follows_left -= link.to_start;
        link.run->finishes_later &= link.to_start;
        tdw_run_review(link.run);
    }
    tdw_run_review(run);
}

static void await_finisher(tdw_run *run)
{
    tdw_engine *engine = run->set->engine;
    set_state(run, TDW_RUN_FINISHING);
    run->next = NULL;
    *(engine->first_finishing ? &engine->last_finishing->next : &engine->first_finishing) = run;
    engine->last_finishing = run;
    atomic_store(&engine->has_finisher, true);
}

static bool awaits_lagged(const tdw_run *run)
{
    return run->halo.binding.carried.payload.lagged_apart && run->halo.unreceived[TDW_LAGGED] > 0;
}

static bool is_in(const tdw_run *run, tdw_run_state state)
{
    return tdw_run_state_of(run) == state && !run->halo.stopped;
}

static void advance(tdw_run *run)
{
    const tdw_halo *halo = &run->halo;
    if (is_in(run, TDW_RUN_BLOCKED) && run->follows_left == 0)
        accept(run);
    if (is_in(run, TDW_RUN_ACCEPTING) && !awaits_lagged(run) && run->driven)
        open_driven(run);
    if (is_in(run, TDW_RUN_ACCEPTING) && !awaits_lagged(run) && run->has_ready_task)
        add_waiting(run);
    if (is_in(run, TDW_RUN_OPEN)) {
        tdw_schedule *schedule = tdw_run_schedule(run);
        /* Each task posts its ranges before its sink is counted. */
        bool tasks_are_done = atomic_load(&schedule->sinks_left) == 0;
        queue_posted(run, schedule);
        if (tasks_are_done)
            after_tasks(run);
    }
    if (is_in(run, TDW_RUN_SENDING))
        queue_posted(run, tdw_run_schedule(run));
    if (is_in(run, TDW_RUN_SENDING) && halo->unsent == 0 && !run->finishes_later) {
        if (run->finish)
            await_finisher(run);
        else
            tdw_run_finish(run);
    }
    if (is_in(run, TDW_RUN_FINISHED) && halo->unreceived[TDW_LAGGED] == 0 && halo->transfers == 0) {
        set_state(run, TDW_RUN_COMPLETE);
        run->set->engine->connected -= run->graph->topology.neighbours > (halo->self != NULL);
        /* Release: pairs with tdw_set_over(). */
        atomic_fetch_sub_explicit(&run->set->incomplete, 1, memory_order_release);
    }
}

/* Workers may still be in its bodies, so its schedules and buffers stay until its wait. */
static void halt(tdw_run_set *set)
{
    tdw_engine *engine = set->engine;
    set->halted = true;
    set->first_waiting = set->last_waiting = NULL;
    set->waiting = 0;
    for (int32_t k = 0; k < set->count; k++) {
        give_back_slot(set->runs[k]);
        tdw_halo_stop(&engine->router, &set->runs[k]->halo);
    }
    engine->last_finishing = NULL;
    for (tdw_run **link = &engine->first_finishing; *link;)
        if ((*link)->set == set)
            *link = (*link)->next;
        else
            link = &(engine->last_finishing = *link)->next;
}

static void halt_stopped_sets(tdw_engine *engine)
{
    atomic_store(&engine->has_stop, false);
    for (tdw_run_set *set = engine->sets; set; set = set->next)
        if (!set->halted && atomic_load(&set->stopped))
            halt(set);
}

void tdw_engine_advance(tdw_engine *engine)
{
    if (atomic_load_explicit(&engine->noted, memory_order_relaxed))
        for (tdw_run *run = atomic_exchange(&engine->noted, NULL), *next; run; run = next) {
            next = run->next_noted;
            atomic_store(&run->noted, false);
            tdw_run_review(run);
        }
    bool has_stop = atomic_load_explicit(&engine->has_stop, memory_order_relaxed);
    if (!has_stop && !engine->worklist)
        return;
    if (has_stop)
        halt_stopped_sets(engine);
    for (tdw_run *run; (run = engine->worklist);) {
        engine->worklist = run->next_in_worklist;
        run->in_worklist = false;
        advance(run);
    }
    publish_openable(engine);
}

static tdw_run *run_of(tdw_halo *halo)
{
    return (tdw_run *)halo;
}

/* An idle worker goes straight on with what the ghosts make ready. */
static void ghosts_arrived(tdw_halo *halo, int32_t first, int32_t count)
{
    tdw_run *run = run_of(halo);
    tdw_lane *lane = run->set->engine->holder;
    const tdw_schedule *schedule = tdw_run_schedule(run);
    const int32_t *ranges;
    if (lane && lane->takes_tasks && run->slot >= 0 &&
        !atomic_load_explicit(&lane->visiting, memory_order_relaxed))
        atomic_store_explicit(&lane->visiting, run,
                              memory_order_relaxed); /* the lock publishes it */
    tdw_run_release(run, schedule, schedule->plan->tasks + first, count, lane, &ranges);
    if (run->has_ready_task && tdw_run_state_of(run) == TDW_RUN_ACCEPTING)
        tdw_run_review(run);
}

static void drained(tdw_halo *halo)
{
    tdw_run_review(run_of(halo));
}

static void failed(tdw_halo *halo, tdw_status status)
{
    fail(run_of(halo), status);
}

const tdw_halo_events tdw_run_events = {ghosts_arrived, drained, failed};
