/* The executor: the pool's workers run a schedule's tasks, whether clusters or single nodes. */
#include "graph/graph.h"

#include "base/clock.h"

enum {
    TICK_NS = 20000,
    LONGEST_INTERVAL = 256,
    LONGEST_INTERVAL_WITH_RANKS = 16, /* light tasks may give way to long ones, while others wait */
    PATIENCE_NS = 1500, /* before a cluster is taken from its home, where its data is */
    EAGER_POLLS = 1000
};

static bool may_talk(const tdw_run *run, const tdw_worker *worker)
{
    return run->graph->notices.neighbours > 0 && (worker->index == 0 || run->anyone_may_talk);
}

/* Run a task under the clock. The sample stands for the tasks since the last one. */
static bool run_timed(tdw_run *run, tdw_worker *worker, int32_t task)
{
    tdw_lane *lane = &run->lane[worker->index];
    int64_t before = tdw_roughly_now(), start = tdw_roughly_now();
    bool going = tdw_run_task(run, worker, task);
    int64_t end = tdw_roughly_now();
    lane->sampled_ns += TDW_MAX(end - start - (start - before), 0) * lane->interval;
    lane->sampled_nodes += (int64_t)tdw_schedule_task_size(run->schedule, task) * lane->interval;

    int32_t longest =
        run->graph->runtime->comm.ranks > 1 ? LONGEST_INTERVAL_WITH_RANKS : LONGEST_INTERVAL;
    int64_t fitting = (int64_t)lane->interval * TICK_NS / TDW_MAX(end - lane->last_ns, 1);
    lane->interval = (int32_t)TDW_MAX(TDW_MIN(TDW_MIN(fitting, 4L * lane->interval), longest), 1);
    lane->countdown = lane->interval;
    lane->last_ns = end;
    return going;
}

static void queue_at_home(tdw_run *run, tdw_worker *worker, int32_t task)
{
    tdw_pool *pool = worker->pool;
    int32_t home = tdw_schedule_push(run->schedule, task);
    if (atomic_load(&pool->sleepers) > 0 && !tdw_worker_wake(&pool->worker[home]))
        tdw_pool_wake_sleepers(worker, 1);
}

static void keep_for_later(tdw_run *run, tdw_worker *worker, int32_t task)
{
    if (run->schedule->uses_deques && tdw_deque_push(&worker->deque, task))
        tdw_pool_wake(worker, 1);
    else
        queue_at_home(run, worker, task);
}

static int32_t home_of(const tdw_schedule *schedule, const tdw_worker *worker)
{
    return schedule->homes > 1 ? worker->index : 0;
}

/* Of two tasks that a worker could continue with, whether `task` goes before `rival`. From deques
 * the later one does, as release() comes to the nearest successor last. */
static bool goes_first(const tdw_schedule *schedule, int32_t task, int32_t rival)
{
    return schedule->uses_deques || tdw_ranking_position(schedule->ranking, task) <
                                        tdw_ranking_position(schedule->ranking, rival);
}

/* Keep the best of the tasks that a worker makes ready, to continue with in place. */
static void make_ready(tdw_run *run, tdw_worker *worker, int32_t task)
{
    const tdw_schedule *schedule = run->schedule;
    int32_t *next = &run->lane[worker->index].next, home = home_of(schedule, worker);
    /* A task that is already queued may have the higher priority. */
    bool keeps = *next >= 0 ? goes_first(schedule, task, *next)
                            : schedule->uses_deques || !tdw_queue_may_hold(&schedule->queue[home]);
    if (keeps && (schedule->uses_deques || tdw_schedule_home(schedule, task) == home)) {
        int32_t beaten = *next;
        *next = task;
        task = beaten;
    }
    if (task >= 0)
        keep_for_later(run, worker, task);
}

/* Release a finished task's successors, and say whether any is on another rank. */
static bool release(tdw_run *run, tdw_worker *worker, int32_t task)
{
    const tdw_dag *dag = run->schedule->dag;
    const int32_t *successors = &dag->successors[dag->successor_start[task]];
    int32_t all = dag->successor_start[task + 1] - dag->successor_start[task], local = all;
    while (local > 0 && successors[local - 1] < 0)
        local--;
    if (local < all)
        tdw_notices_post(&run->graph->notices, successors + local, all - local);
    /* Farthest first, so that a deque gives nodes back in the order of their data. */
    bool rising = local > 0 && successors[local - 1] > task;
    for (int32_t k = 0; k < local; k++) {
        int32_t successor = successors[rising ? local - 1 - k : k];
        if (tdw_schedule_arrive(run->schedule, successor, 1))
            make_ready(run, worker, successor);
    }
    return local < all;
}

/* Neighbouring ghosts mostly feed one cluster, which then counts them together. */
static void ghosts_arrived(void *listener, int32_t first_slot, int32_t count)
{
    tdw_run *run = listener;
    const tdw_dag *dag = run->schedule->dag;
    const int32_t *start = &dag->successor_start[first_slot - run->graph->dag.nodes + dag->nodes];
    for (int32_t edge = start[0], alike; edge < start[count]; edge += alike) {
        int32_t task = dag->successors[edge];
        for (alike = 1; edge + alike < start[count] && dag->successors[edge + alike] == task;)
            alike++;
        if (tdw_schedule_arrive(run->schedule, task, alike))
            make_ready(run, run->talker, task);
    }
}

static int32_t take_own(tdw_run *run, tdw_worker *worker)
{
    const tdw_schedule *schedule = run->schedule;
    int32_t task = run->lane[worker->index].next;
    run->lane[worker->index].next = TDW_NO_TASK;
    if (task < 0 && schedule->uses_deques)
        task = tdw_deque_pop(&worker->deque);
    return task >= 0 ? task : tdw_schedule_pop(schedule, home_of(schedule, worker));
}

static int32_t steal(const tdw_schedule *schedule, tdw_worker *thief)
{
    for (int32_t k = 0; k < schedule->homes - 1; k++) {
        tdw_worker *victim = &thief->pool->worker[thief->neighbours[k]];
        int32_t task = schedule->uses_deques ? tdw_deque_steal(&victim->deque) : TDW_NO_TASK;
        if (task >= 0 || (task = tdw_schedule_pop(schedule, victim->index)) >= 0) {
            thief->steals++;
            return task;
        }
    }
    return TDW_NO_TASK;
}

/* A worker that has just told another rank, and has nothing else to do, will most likely hear back
 * soon. Where polling is a load, it watches for that in the tightest loop. */
static int32_t await_reply(tdw_run *run, tdw_worker *worker)
{
    const tdw_notices *notices = &run->graph->notices;
    if (worker->pool->workers > 1 || worker->pool->crowded ||
        tdw_channels_call_mpi(&notices->channels) || notices->received == notices->imports)
        return TDW_NO_TASK;
    for (int polls = 0; polls < EAGER_POLLS; polls += notices->neighbours)
        if (tdw_channels_have_news(&notices->channels))
            return tdw_run_talk(run, worker, true) ? take_own(run, worker) : TDW_NO_TASK;
    return TDW_NO_TASK;
}

/* Run `task`, and then this worker's own until it has none. */
static void run_tasks(tdw_run *run, tdw_worker *worker, int32_t task)
{
    const tdw_schedule *schedule = run->schedule;
    const tdw_plan *plan = &schedule->plan;
    tdw_lane *lane = &run->lane[worker->index];
    /* Single nodes share a notice where sending one costs a call to MPI. */
    bool sends_at_once = plan->nodes || !tdw_channels_call_mpi(&run->graph->notices.channels);
    int32_t sinks = 0;
    while (task >= 0 && !tdw_run_stopped(run)) {
        bool tick = --lane->countdown <= 0;
        if (!(tick ? run_timed(run, worker, task) : tdw_run_task(run, worker, task)))
            break;
        sinks += tdw_dag_is_sink(schedule->dag, task);
        bool posted = release(run, worker, task);
        if ((tick || (posted && sends_at_once)) && may_talk(run, worker))
            tdw_run_talk(run, worker, tick);
        if (tick && worker->index == 0) {
            tdw_run_tend_vote(run, 0);
            tdw_pool_make_room(worker->pool);
        }
        task = take_own(run, worker);
        if (task < 0 && posted)
            task = await_reply(run, worker);
    }
    tdw_run_count_sinks(run, sinks);
}

static bool work(tdw_source *source, tdw_worker *worker, int64_t idle_ns)
{
    tdw_run *run = (tdw_run *)source;
    const tdw_schedule *schedule = run->schedule;
    if (tdw_run_stopped(run))
        return false;
    worker->depth = 1;
    int32_t task = take_own(run, worker);
    bool moved = task < 0 && may_talk(run, worker) && tdw_run_talk(run, worker, true);
    if (moved)
        task = take_own(run, worker);
    if (task < 0 && (schedule->uses_deques || idle_ns > PATIENCE_NS))
        task = steal(schedule, worker);
    if (task >= 0) {
        tdw_worker_set_busy(worker);
        if (atomic_load(&worker->pool->sleepers) > 0 && source->available(source))
            tdw_pool_wake_sleepers(worker, 2);
        int64_t start = tdw_record_start(worker->recorder, TDW_ACTIVITY_WORK);
        run_tasks(run, worker, task);
        tdw_record_end(worker->recorder, TDW_ACTIVITY_WORK, start, 0, 0);
        tdw_worker_set_idle(worker);
    }
    worker->depth = 0;
    return moved || task >= 0;
}

static bool tasks_available(tdw_source *source)
{
    tdw_run *run = (tdw_run *)source;
    tdw_pool *pool = run->graph->runtime->pool;
    /* No notice wakes a sleeper, and the workers that are awake may all be in long bodies. */
    if (atomic_load(&run->listening) && !tdw_run_stopped(run))
        return true;
    for (int32_t home = 0; home < run->schedule->homes && !tdw_run_stopped(run); home++)
        if (tdw_queue_may_hold(&run->schedule->queue[home]) ||
            (run->schedule->uses_deques && !tdw_deque_empty(&pool->worker[home].deque)))
            return true;
    return false;
}

static void work_until_over(tdw_run *run, tdw_worker *creator)
{
    tdw_comm *comm = &run->graph->runtime->comm;
    for (tdw_wait wait = {0}; !tdw_run_over(run);) {
        if (work(&run->source, creator, wait.backoff.waited) || tdw_pool_help(creator)) {
            wait = (tdw_wait){0};
            continue;
        }
        if (tdw_comm_pause(comm, &wait))
            tdw_run_report_stall(run, &wait);
        if (wait.backoff.waited > TICK_NS)
            tdw_run_tend_vote(run, wait.backoff.waited);
    }
}

/* Run the schedule on the pool, and return the mean time of a node. */
static double run_on_pool(tdw_run *run, tdw_pool *pool)
{
    tdw_worker *creator = &pool->worker[0];
    run->source = (tdw_source){.run = work, .available = tasks_available};
    tdw_worker_set_idle(creator);
    tdw_pool_offer(pool, &run->source);
    work_until_over(run, creator);
    tdw_pool_withdraw(pool);
    tdw_worker_set_busy(creator);

    int64_t ns = 0, nodes = 0;
    for (int32_t k = 0; k < pool->workers; k++) {
        while (tdw_run_stopped(run) && tdw_deque_steal(&pool->worker[k].deque) >= 0)
            continue;
        ns += run->lane[k].sampled_ns;
        nodes += run->lane[k].sampled_nodes;
    }
    return (double)ns / (double)TDW_MAX(nodes, 1);
}

/* Run the start of the serial order or all of it, and return how many nodes that was. */
static int32_t run_alone(tdw_run *run, tdw_pool *pool, bool scouts)
{
    tdw_worker *creator = &pool->worker[0];
    int32_t done = run->graph->dag.nodes;
    tdw_pool_prepare(pool);
    int64_t start = tdw_record_start(creator->recorder, TDW_ACTIVITY_WORK);
    creator->depth = 1;
    if (scouts)
        done = tdw_scout(run, creator);
    else if (done > 0)
        tdw_run_in_order(run, creator, 0, done);
    creator->depth = 0;
    tdw_record_end(creator->recorder, TDW_ACTIVITY_WORK, start, 0, 0);
    return done;
}

static void run_here(tdw_graph *graph, double *run_ns, double *node_ns)
{
    tdw_run *run = &graph->run;
    tdw_pool *pool = graph->runtime->pool;
    int64_t scouting_ns = 0;
    int32_t done = 0;
    if (tdw_scout_applies(graph)) {
        scouting_ns = -tdw_roughly_now();
        done = run_alone(run, pool, true);
        scouting_ns += tdw_roughly_now();
    }
    if (done > 0 && done == graph->dag.nodes) {
        tdw_planning_go_serial(graph);
        *node_ns = (*run_ns = (double)scouting_ns) / done;
        return;
    }

    tdw_schedule *schedule = NULL;
    tdw_status status = tdw_planning_choose(graph, &schedule, &run->woven);
    if (status != TDW_OK)
        tdw_run_stop(run, status);
    if (tdw_run_stopped(run))
        return;
    int64_t start = tdw_roughly_now();
    if (schedule) {
        for (int32_t k = 0; k < pool->workers; k++)
            run->lane[k] = (tdw_lane){.interval = 1, .next = TDW_NO_TASK, .last_ns = start};
        tdw_run_schedule(run, schedule, done);
        *node_ns = run_on_pool(run, pool);
    } else {
        run_alone(run, pool, false);
    }
    *run_ns = (double)(tdw_roughly_now() - start + scouting_ns);
    if (!schedule)
        *node_ns = *run_ns / TDW_MAX(graph->dag.nodes, 1);
}

tdw_status tdw_graph_execute(tdw_graph *graph, tdw_status status, tdw_call call, uint64_t terms,
                             tdw_graph_body *body, void *context)
{
    tdw_run *run = &graph->run;
    tdw_recorder *recorder = graph->runtime->pool->worker[0].recorder;
    int64_t began = tdw_record_start(recorder, TDW_ACTIVITY_RUN);
    run->woven = NULL;
    run->body = body;
    run->context = context;
    tdw_run_begin(graph, status, call, terms, ghosts_arrived);
    double run_ns = 0, node_ns = 0;
    if (status == TDW_OK)
        run_here(graph, &run_ns, &node_ns);
    status = tdw_run_end(run);
    tdw_record_end(recorder, TDW_ACTIVITY_RUN, began, graph->dag.nodes, 0);
    if (status == TDW_OK && graph->dag.nodes > 0)
        tdw_planning_record(graph, run_ns, node_ns);
    return status;
}

tdw_status tdw_graph_run(tdw_graph *graph, tdw_graph_body *body, void *context)
{
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_status status = TDW_OK;
    if (!body)
        status = tdw_fail(TDW_ERROR_ARGUMENT, "%s: the body is NULL", __func__);
    return tdw_graph_execute(graph, status, TDW_CALL_GRAPH_RUN, 0, body, context);
}
