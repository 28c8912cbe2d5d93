/* The executor: what a worker does when the pool offers it the engine. */
#include "run/run.h"

#include "base/clock.h"

enum {
    LONGEST_INTERVAL = 256,
    LONGEST_INTERVAL_WITH_RANKS = 16, /* light tasks may give way to long ones, while others wait */
    PLANNING_DELAY_NS = 4000, /* of idleness, so that planning does not get between two tasks */
    FIRST_PIECE = 32,
    EAGER_POLLS = 32,
    NO_LISTENER = 0
};

static void leave_run(tdw_lane *lane)
{
    /* Release: pairs with the loads that wait for a run to have no visitors. */
    if (atomic_load_explicit(&lane->visiting, memory_order_relaxed))
        atomic_store_explicit(&lane->visiting, NULL, memory_order_release);
}

/* The run in a slot, which stays in memory until this worker leaves it, or NULL. */
static tdw_run *visit(tdw_engine *engine, tdw_lane *lane, int slot)
{
    tdw_run *run = atomic_load(&engine->slot[slot]);
    if (!run || engine->pool->workers == 1) {
        atomic_store_explicit(&lane->visiting, run, memory_order_release);
        return run;
    }
    /* Sequentially consistent: pairs with give_back_slot(). */
    atomic_store(&lane->visiting, run);
    tdw_perturb();
    return atomic_load(&engine->slot[slot]) == run ? run : NULL;
}

static int best_slot(const tdw_engine *engine, uint64_t slots)
{
    int best = __builtin_ctzll(slots);
    while ((slots &= slots - 1) != 0)
        if (atomic_load_explicit(&engine->slot_key[__builtin_ctzll(slots)], memory_order_relaxed) <
            atomic_load_explicit(&engine->slot_key[best], memory_order_relaxed))
            best = __builtin_ctzll(slots);
    return best;
}

static bool may_hold(tdw_engine *engine, tdw_lane *lane, int slot, int32_t home)
{
    const tdw_run *run = visit(engine, lane, slot);
    return run && tdw_queue_may_hold(tdw_schedule_queue(tdw_run_schedule(run), home));
}

/* A push may race with this, so the queue is looked at again. Say whether the bit has stayed. */
static bool clear_ready(tdw_engine *engine, tdw_lane *lane, int slot, int32_t home)
{
    _Atomic uint64_t *ready = &engine->lane[home].ready;
    atomic_fetch_and(ready, ~(UINT64_C(1) << slot));
    tdw_perturb();
    if (!may_hold(engine, lane, slot, home))
        return false;
    atomic_fetch_or(ready, UINT64_C(1) << slot);
    return true;
}

/* A task, and the schedule that it came from. The worker is visiting its run. */
struct task {
    tdw_schedule *schedule;
    int32_t number;
};

static const struct task NO_TASK = {NULL, TDW_NO_TASK};

/* Which tasks a worker may take. */
enum eligible { ANY_TASK, URGENT_TASKS };

/* Urgent tasks are those of a run across ranks that goes before any that could be opened. */
static bool is_urgent(const tdw_engine *engine, const tdw_run *run, const tdw_plan *plan)
{
    return (plan->ghosts > 0 || plan->range_count > 0) &&
           run->key < atomic_load_explicit(&engine->openable, memory_order_relaxed);
}

/* The first task at a home, of the best run that has one. A lone bit is left set, so that a worker
 * which waits for its next task watches only the queue. */
static struct task take_from(tdw_engine *engine, tdw_lane *lane, int32_t home,
                             enum eligible eligible)
{
    uint64_t all = atomic_load(&engine->lane[home].ready);
    for (uint64_t slots = all; slots != 0;) {
        int slot = best_slot(engine, slots);
        slots &= ~(UINT64_C(1) << slot);
        const tdw_run *run = visit(engine, lane, slot);
        tdw_schedule *schedule = run ? tdw_run_schedule(run) : NULL;
        if (schedule && eligible == URGENT_TASKS && !is_urgent(engine, run, schedule->plan))
            continue;
        int32_t number = schedule ? tdw_schedule_pop(schedule, home) : TDW_NO_TASK;
        if (number >= 0)
            return (struct task){schedule, number};
        if (all & (all - 1))
            clear_ready(engine, lane, slot, home);
    }
    leave_run(lane);
    return NO_TASK;
}

static struct task steal(tdw_engine *engine, tdw_lane *lane, enum eligible eligible)
{
    tdw_worker *thief = lane->worker;
    for (int32_t k = 0; k < engine->pool->workers - 1; k++) {
        struct task task = take_from(engine, lane, thief->neighbours[k], eligible);
        if (task.number >= 0) {
            thief->steals++;
            return task;
        }
    }
    return NO_TASK;
}

static struct task take_kept(tdw_lane *lane)
{
    if (lane->kept < 0)
        return NO_TASK;
    tdw_run *run = atomic_load_explicit(&lane->visiting, memory_order_relaxed);
    struct task task = {tdw_run_schedule(run), lane->kept};
    lane->kept = TDW_NO_TASK;
    return task;
}

static void start_pace(const tdw_run *run, tdw_lane *lane)
{
    double expected_ns = run->choice.node_ns;
    int32_t few = TDW_MIN(run->graph->topology.dag.nodes / 64 + 1, FIRST_PIECE);
    lane->paced_run = run->opening;
    lane->countdown = lane->interval = 1;
    lane->piece =
        expected_ns > 0 && expected_ns * few < TDW_TICK_NS && !run->choice.profile ? few : 1;
    lane->tick_ns = 0;
}

/* Clusters of a few nodes are too short to time one by one. */
static bool times_every_task(const tdw_run *run, const tdw_plan *plan)
{
    const tdw_choice *choice = &run->choice;
    return choice->profile || (choice->measured && plan->stretches) ||
           (choice->measured && plan->first &&
            choice->node_ns * run->graph->topology.dag.nodes > 1000.0 * plan->tasks);
}

static void set_interval(const tdw_engine *engine, tdw_lane *lane, bool times_all, int64_t now)
{
    int64_t longest = times_all                         ? 1
                      : engine->runtime->comm.ranks > 1 ? LONGEST_INTERVAL_WITH_RANKS
                                                        : LONGEST_INTERVAL;
    int64_t fitting = (int64_t)lane->interval * TDW_TICK_NS / TDW_MAX(now - lane->tick_ns, 1);
    lane->interval = (int32_t)TDW_MAX(TDW_MIN(TDW_MIN(fitting, 4L * lane->interval), longest), 1);
    lane->countdown = lane->interval;
    lane->tick_ns = now;
}

static void report_samples(tdw_run *run, tdw_lane *lane)
{
    if (lane->sampled_nodes == 0)
        return;
    /* Relaxed: a sample that the run's end misses is only lost. */
    atomic_fetch_add_explicit(&run->sampled_ns, lane->sampled_ns, memory_order_relaxed);
    atomic_fetch_add_explicit(&run->sampled_nodes, lane->sampled_nodes, memory_order_relaxed);
    if (lane->longest > atomic_load_explicit(&run->longest, memory_order_relaxed))
        atomic_store_explicit(&run->longest, lane->longest, memory_order_relaxed);
    lane->sampled_ns = lane->sampled_nodes = 0;
    lane->longest = 0;
}

static bool has_more_urgent_run(const tdw_engine *engine, const tdw_run *run, const tdw_lane *lane)
{
    uint64_t others =
        atomic_load_explicit(&lane->ready, memory_order_relaxed) & ~(UINT64_C(1) << run->slot);
    return atomic_load_explicit(&engine->openable, memory_order_relaxed) < run->key ||
           (others && atomic_load_explicit(&engine->slot_key[best_slot(engine, others)],
                                           memory_order_relaxed) < run->key);
}

/* Whether a worker should look beyond the run that it is in. */
static bool has_better_to_do(const tdw_engine *engine, const tdw_run *run, const tdw_lane *lane,
                             int64_t now)
{
    return (lane->deadline_ns != 0 && now > lane->deadline_ns) ||
           atomic_load_explicit(&engine->pool->stopping, memory_order_relaxed) ||
           atomic_load_explicit(&engine->has_finisher, memory_order_relaxed) ||
           has_more_urgent_run(engine, run, lane);
}

/* A worker that has just told another rank, and has nothing else to do, will most likely hear back
 * soon. It watches for that alone, with pauses that let the sender keep the line that it writes. */
static void await_reply(tdw_engine *engine, const tdw_run *run, tdw_lane *lane)
{
    const tdw_halo *halo = &run->halo;
    int32_t neighbours = run->graph->topology.neighbours;
    if (engine->pool->workers > 1 || engine->pool->crowded || engine->open > 1 ||
        run->set->waiting > 0 || halo->unreceived[TDW_DIRECT] == 0 ||
        tdw_router_has_output(&engine->router))
        return;
    for (int polls = 0; polls < EAGER_POLLS && lane->kept < 0; polls++) {
        bool has_frame = !run->graph->all_shared;
        for (int32_t k = 0; k < neighbours && !has_frame; k++)
            has_frame = halo->channel[k] && tdw_channel_has_frame(halo->channel[k]);
        if (has_frame && tdw_engine_progress(engine, lane, TDW_POLL))
            return;
        tdw_relax();
    }
}

/* Single nodes share a notice where sending one costs a call to MPI, unless the next may be long.
 */
static bool shares_notices(const tdw_run *run, const tdw_plan *plan)
{
    return !plan->first && !run->graph->all_shared && !run->graph->topology.weights;
}

/* Run a task, and then this worker's own in that run until it has none. */
static void run_tasks(tdw_engine *engine, tdw_lane *lane, struct task first)
{
    tdw_run *run = atomic_load_explicit(&lane->visiting, memory_order_relaxed);
    tdw_schedule *schedule = first.schedule;
    const tdw_plan *plan = schedule->plan;
    int32_t sinks = 0, task = first.number, worker = lane->worker->index;
    bool packs = run->halo.binding.concurrent;
    lane->holds_values = false;
    if (lane->paced_run != run->opening)
        start_pace(run, lane);
    while (task >= 0 && !tdw_set_stopped(run->set)) {
        bool tick = --lane->countdown <= 0;
        if ((packs && !tdw_run_unpack_for(run, schedule, task)) ||
            !tdw_run_task(run, schedule, task, lane, tick) ||
            (packs && !tdw_run_pack_for(run, plan, task)))
            break;
        /* Once the task is released, others may finish the run and change its choice. */
        bool times_all = tick && times_every_task(run, plan);
        sinks += tdw_plan_is_sink(plan, task);
        const int32_t *ranges;
        int32_t count = tdw_run_release(run, schedule, task, 1, lane, &ranges);
        task = lane->kept >= 0 ? lane->kept : tdw_schedule_pop(schedule, worker);
        lane->kept = TDW_NO_TASK;
        if (count > 0)
            tdw_engine_send(run, schedule, lane, ranges, count,
                            task < 0 || tick || !shares_notices(run, plan));
        /* The other workers of a more urgent run may be waiting for this one's clusters. */
        bool leaves =
            task >= 0 && schedule->spread && plan->home && has_more_urgent_run(engine, run, lane);
        if (tick) {
            int64_t now = tdw_roughly_now();
            set_interval(engine, lane, times_all, now);
            if (task >= 0 && now - lane->served_ns > TDW_TICK_NS / 2) {
                lane->served_ns = now;
                lane->takes_tasks = false;
                tdw_engine_tick(engine, lane);
                lane->takes_tasks = true;
                leaves = has_better_to_do(engine, run, lane, now);
            }
        }
        if (leaves) {
            tdw_run_queue(run, schedule, task, lane);
            break;
        }
        if (run->set->never_cancels && worker == 0 && task >= 0)
            tdw_set_agree_ahead(run->set, lane);
        if (task < 0 && count > 0) {
            await_reply(engine, run, lane);
            task = take_kept(lane).number;
        }
    }
    if (lane->kept >= 0)
        tdw_run_queue(run, tdw_run_schedule(run), take_kept(lane).number, lane);
    report_samples(run, lane);
    tdw_run_count_sinks(run, schedule, sinks);
}

/* The same for a run whose nodes are gathered. Its values are few for each neighbour, so they wait
 * for those of other runs until this worker is idle, or next sees to the channels. */
static void run_gathered(tdw_engine *engine, tdw_lane *lane, struct task first)
{
    tdw_run *run = atomic_load_explicit(&lane->visiting, memory_order_relaxed);
    const int64_t holding_ns = tdw_run_holding_ns(run);
    lane->interval = 1;
    lane->takes_tasks = false;
    lane->holds_values = true;
    if (!tdw_set_stopped(run->set)) {
        int32_t sinks = tdw_run_gathered(run, first.schedule, first.number,
                                         TDW_MIN(holding_ns / 2, TDW_TICK_NS), lane);
        report_samples(run, lane);
        tdw_run_count_sinks(run, first.schedule, sinks);
    }
    int64_t now = tdw_roughly_now();
    if (now - lane->served_ns > holding_ns) {
        tdw_engine_tick(engine, lane);
        lane->served_ns = tdw_roughly_now();
    }
}

/* One idle worker polls at a time, so that the rest leave the lock alone. Worker 0 always does. */
static bool listens(tdw_engine *engine, int32_t worker)
{
    if (worker == 0)
        return engine->router.channels != NULL;
    int32_t listener = atomic_load(&engine->listener);
    return atomic_load_explicit(&engine->listening, memory_order_relaxed) &&
           (listener == worker ||
            (listener == NO_LISTENER &&
             atomic_compare_exchange_strong(&engine->listener, &listener, worker)));
}

static void stop_listening(tdw_engine *engine, tdw_worker *worker)
{
    if (worker->index > 0 &&
        atomic_load_explicit(&engine->listener, memory_order_relaxed) == worker->index)
        atomic_store(&engine->listener, NO_LISTENER);
}

static bool needs_progress(const tdw_engine *engine, const tdw_lane *lane)
{
    return atomic_load(&engine->noted) || atomic_load(&engine->has_stop) ||
           atomic_load(&engine->openable) != TDW_NO_KEY ||
           (lane && lane->worker->index == 0 && atomic_load(&engine->has_output));
}

static bool should_open_first(const tdw_engine *engine, const tdw_lane *lane)
{
    uint64_t key = atomic_load_explicit(&engine->openable, memory_order_relaxed);
    uint64_t slots =
        key == TDW_NO_KEY ? 0 : atomic_load_explicit(&lane->ready, memory_order_relaxed);
    return slots && key < atomic_load_explicit(&engine->slot_key[best_slot(engine, slots)],
                                               memory_order_relaxed);
}

/* While what has come gives it work, a worker lets more values join those that it holds. */
static struct task take_before_sending(tdw_engine *engine, tdw_lane *lane)
{
    lane->holds_values = false;
    tdw_engine_progress(engine, lane, TDW_DRAIN | TDW_OPEN | TDW_HOLD);
    struct task task =
        lane->kept >= 0 ? take_kept(lane) : take_from(engine, lane, lane->worker->index, ANY_TASK);
    if (task.number < 0)
        lane->served_ns = tdw_roughly_now();
    return task;
}

static struct task find_task(tdw_engine *engine, tdw_lane *lane, int64_t idle_ns, bool *moved)
{
    int32_t worker = lane->worker->index;
    struct task task = take_kept(lane);
    if (task.number < 0 && !should_open_first(engine, lane))
        task = take_from(engine, lane, worker, ANY_TASK);
    if (task.number >= 0)
        return task;
    if (lane->holds_values && (task = take_before_sending(engine, lane)).number >= 0)
        return task;
    unsigned steps = listens(engine, worker) ? TDW_POLL : 0;
    /* Another run would only delay the ranks that wait for the open ones. */
    if (engine->pool->workers > 1 &&
        atomic_load_explicit(&engine->openable, memory_order_relaxed) != TDW_NO_KEY) {
        *moved = steps && tdw_engine_progress(engine, lane, steps);
        task = lane->kept >= 0 ? take_kept(lane) : steal(engine, lane, URGENT_TASKS);
        if (task.number >= 0)
            return task;
    }
    if ((steps || needs_progress(engine, lane)) &&
        tdw_engine_progress(engine, lane, steps | TDW_OPEN)) {
        *moved = true;
        task = take_kept(lane);
        return task.number >= 0 ? task : take_from(engine, lane, worker, ANY_TASK);
    }
    bool steals = idle_ns >= TDW_PATIENCE_NS ||
                  atomic_load_explicit(&engine->steals_at_once, memory_order_relaxed);
    return steals ? steal(engine, lane, ANY_TASK) : NO_TASK;
}

static bool run_available(tdw_engine *engine, tdw_lane *lane, int64_t idle_ns)
{
    tdw_worker *worker = lane->worker;
    bool moved = false;
    if (lane->kept < 0 && tdw_engine_run_finisher(engine, lane))
        return true;
    lane->takes_tasks = true;
    struct task task = find_task(engine, lane, idle_ns, &moved);
    bool gathers = task.number >= 0 &&
                   atomic_load_explicit(&lane->visiting, memory_order_relaxed)->choice.gathers;
    if (task.number >= 0) {
        tdw_worker_set_busy(worker);
        stop_listening(engine, worker);
        if (atomic_load(&engine->pool->sleepers) > 0 && task.schedule->plan->tasks > 1)
            tdw_pool_wake_sleepers(worker, 2);
        worker->depth++;
        int64_t start = tdw_record_start(worker->recorder, TDW_ACTIVITY_WORK);
        if (gathers)
            run_gathered(engine, lane, task);
        else
            run_tasks(engine, lane, task);
        tdw_record_end(worker->recorder, TDW_ACTIVITY_WORK, start, 0, 0);
        worker->depth--;
        tdw_worker_set_idle(worker);
    }
    lane->takes_tasks = false;
    leave_run(lane);
    if (task.number >= 0 &&
        ((!gathers && atomic_load(&engine->noted)) || atomic_load(&engine->has_stop)))
        tdw_engine_progress(engine, lane, 0);
    return moved || task.number >= 0;
}

bool tdw_engine_work(tdw_source *source, tdw_worker *worker, int64_t idle_ns)
{
    tdw_engine *engine = (tdw_engine *)source;
    tdw_lane *lane = &engine->lane[worker->index];
    bool worked = (worker->index == 0 ||
                   atomic_load_explicit(&engine->pool->has_runs, memory_order_relaxed)) &&
                  run_available(engine, lane, idle_ns);
    bool plans = !worked &&
                 (idle_ns > PLANNING_DELAY_NS || (lane->was_planning && worker->index > 0)) &&
                 tdw_engine_step_planner(engine, lane);
    if (plans != lane->was_planning)
        lane->was_planning = plans;
    if (plans)
        stop_listening(engine, worker);
    return worked || plans;
}

bool tdw_engine_has_tasks(tdw_engine *engine, tdw_lane *lane)
{
    bool found = needs_progress(engine, NULL) || atomic_load(&engine->has_finisher);
    for (int32_t home = 0; home < engine->pool->workers && !found; home++)
        for (uint64_t slots = atomic_load(&engine->lane[home].ready); slots && !found;
             slots &= slots - 1)
            found = may_hold(engine, lane, __builtin_ctzll(slots), home);
    leave_run(lane);
    return found;
}

bool tdw_engine_has_work(tdw_source *source)
{
    tdw_engine *engine = (tdw_engine *)source;
    tdw_worker *worker = tdw_pool_current(engine->pool);
    /* No notice wakes a sleeper, and the workers that are awake may all be in long bodies. */
    bool found = atomic_load(&engine->has_planner) ||
                 (atomic_load(&engine->pool->has_runs) &&
                  (listens(engine, worker->index) ||
                   tdw_engine_has_tasks(engine, &engine->lane[worker->index])));
    if (!found)
        stop_listening(engine, worker);
    return found;
}
