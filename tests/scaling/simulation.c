/* Running the library's own schedules in modelled time, by the rules of its executor (see
 * run/execute.c). There is no bound on the runs that are open. */
#include "scaling/simulation.h"

#include "base/memory.h"
#include "base/sort.h"
#include "comm/ring.h"
#include "run/run.h"
#include "scaling/agenda.h"

#include <math.h>

enum { NONE = INT32_MAX };

struct readiness {
    double time;
    int32_t worker; /* that made the task ready, or NONE for a root */
};

struct run {
    int32_t number; /* in the order of starting */
    const struct part *part;
    tdw_schedule *schedule;
    struct readiness *ready; /* per task */
    int32_t tasks_left, opener;
    bool is_waiting;
    int32_t unsent[FACES]; /* stacks of ranges, linked through the schedule */
};

struct worker {
    tdw_queue runs; /* that may have a task for it */
    int32_t run;    /* that it is in */
    double idle_since, ticked_at;
    bool is_idle, has_polled;
};

struct rank {
    struct run *runs;  /* by priority, which is how all but notices refer to them */
    int32_t *position; /* per run, in the order of starting */
    tdw_queue waiting, sending;
    int32_t waiting_count, open, stolen_at_once, ready_tasks;
    struct worker *workers;
    struct agenda inbox; /* notices that have landed since the last poll */
    double link_free_at;
    double helper_at; /* when one is next called. Later calls are void. */
};

struct machine {
    const struct job *job;
    int32_t workers;
    struct rank *ranks;
    struct agenda agenda;
    struct outcome *outcome;
    int64_t tasks_run;
};

static tdw_status schedule_event(struct machine *machine, struct event event, enum event_kind kind,
                                 double time)
{
    event.kind = kind;
    event.time = time;
    return agenda_add(&machine->agenda, event);
}

static tdw_queue *runs_for(const struct machine *machine, const struct rank *rank, int32_t worker)
{
    return &rank->workers[machine->job->by_hand ? 0 : worker].runs;
}

static bool takes_tasks(const struct machine *machine, int32_t worker)
{
    return worker > 0 || !machine->job->reserves_first_worker;
}

static double may_steal_at(const struct machine *machine, const struct rank *rank,
                           const struct worker *worker)
{
    bool at_once = machine->job->by_hand || rank->stolen_at_once > 0;
    return worker->idle_since + (at_once ? 0 : TDW_PATIENCE_NS);
}

/* Have the worker that has been idle longest look for a task, if there is one to find. */
static tdw_status call_helper(struct machine *machine, struct event at)
{
    struct rank *rank = &machine->ranks[at.rank];
    const struct worker *longest = NULL;
    for (int32_t k = 0; k < machine->workers && rank->ready_tasks > 0; k++)
        if (rank->workers[k].is_idle && takes_tasks(machine, k) &&
            (!longest || rank->workers[k].idle_since < longest->idle_since))
            longest = &rank->workers[at.actor = k];
    if (!longest)
        return TDW_OK;
    double time =
        rank->waiting_count > 0 ? at.time : fmax(at.time, may_steal_at(machine, rank, longest));
    if (time >= rank->helper_at)
        return TDW_OK;
    rank->helper_at = time;
    return schedule_event(machine, at, HELPER_LOOKS, time);
}

static tdw_status tell_home(struct machine *machine, struct event at, int32_t position,
                            int32_t home)
{
    const struct rank *rank = &machine->ranks[at.rank];
    tdw_queue_push(runs_for(machine, rank, home), position);
    at.actor = home;
    return rank->workers[home].is_idle ? schedule_event(machine, at, IDLE_WORKER_LOOKS, at.time)
                                       : TDW_OK;
}

static tdw_status make_ready(struct machine *machine, struct event at, int32_t position,
                             int32_t task)
{
    struct rank *rank = &machine->ranks[at.rank];
    struct run *run = &rank->runs[position];
    int32_t home = tdw_schedule_push(run->schedule, task);
    run->ready[task] = (struct readiness){at.time, at.actor};
    rank->ready_tasks++;
    if (run->opener != NONE)
        return tell_home(machine, at, position, home >= 0 ? home : run->opener);
    rank->waiting_count += !run->is_waiting;
    run->is_waiting = true;
    tdw_queue_push(&rank->waiting, position);
    return TDW_OK;
}

/* Count an edge into each successor of a task or ghost, and queue the task's exports. */
static tdw_status release(struct machine *machine, struct event at, int32_t position,
                          int32_t source, bool *exports)
{
    struct rank *rank = &machine->ranks[at.rank];
    struct run *run = &rank->runs[position];
    const tdw_plan *plan = run->part->plan;
    TDW_FOR_EACH_EDGE(edge, plan->successors.start, source) {
        int32_t successor = plan->successors.list[edge];
        if (successor < 0) {
            int32_t *top = &run->unsent[plan->ranges[~successor].neighbour];
            run->schedule->next_range[~successor] = *top;
            *top = ~successor;
            tdw_queue_push(&rank->sending, position);
            *exports = true;
        } else if (tdw_schedule_arrive(run->schedule, successor, 1)) {
            TRY(make_ready(machine, at, position, successor));
        }
    }
    return TDW_OK;
}

/* All that a run has for one neighbour goes in one notice, which joins the frame of the one before
 * while that is at most half full. */
static tdw_status send_notice(struct machine *machine, struct event *at, struct run *run,
                              int32_t face, double *frame_bytes)
{
    struct rank *rank = &machine->ranks[at->rank];
    double edges = 0;
    for (int32_t k = run->unsent[face]; k != TDW_NO_RANGE; k = run->schedule->next_range[k])
        edges += run->part->edges[k] * machine->job->runs[run->number].directions;
    bool shares_frame = *frame_bytes > 0 && *frame_bytes <= TDW_USUAL_FRAME / 2.0 &&
                        *frame_bytes + edges * EDGE_BYTES <= TDW_USUAL_FRAME;
    *frame_bytes = (shares_frame ? *frame_bytes : 0) + edges * EDGE_BYTES;
    at->time += shares_frame ? 0 : OVERHEAD_NS;
    rank->link_free_at = fmax(rank->link_free_at, at->time) + edges * EDGE_NS;
    struct event notice = {.rank = step_to(machine->job->workload->ranks, at->rank, face),
                           .actor = at->rank,
                           .run = run->number,
                           .item = run->unsent[face],
                           .shares_frame = shares_frame};
    run->unsent[face] = TDW_NO_RANGE;
    machine->outcome->notices += !shares_frame;
    return schedule_event(machine, notice, NOTICE_LANDS, rank->link_free_at + LATENCY_NS);
}

static tdw_status send_notices(struct machine *machine, struct event *at)
{
    struct rank *rank = &machine->ranks[at->rank];
    double frame_bytes[FACES] = {0};
    for (int32_t position; (position = tdw_queue_pop(&rank->sending)) >= 0;)
        for (int32_t face = FACES - 1; face >= 0; face--)
            if (rank->runs[position].unsent[face] != TDW_NO_RANGE)
                TRY(send_notice(machine, at, &rank->runs[position], face, &frame_bytes[face]));
    return TDW_OK;
}

static tdw_status read_notice(struct machine *machine, struct event at, struct event notice)
{
    const struct rank *rank = &machine->ranks[at.rank], *sender = &machine->ranks[notice.actor];
    const struct run *sent = &sender->runs[sender->position[notice.run]];
    int32_t position = rank->position[notice.run];
    const struct part *part = rank->runs[position].part;
    bool exports = false;
    for (int32_t k = notice.item; k != TDW_NO_RANGE; k = sent->schedule->next_range[k]) {
        tdw_export_range range = sent->part->plan->ranges[k];
        const tdw_neighbour *owner = &part->block.topology.neighbour[range.neighbour ^ 1];
        int32_t first = part->plan->tasks + owner->first_import[TDW_DIRECT];
        for (int32_t export = range.first; export < range.first + range.count; export ++)
            TRY(release(machine, at, position, first + sent->part->block.ghost[export], &exports));
    }
    return call_helper(machine, at);
}

static tdw_status poll_network(struct machine *machine, struct event at)
{
    struct rank *rank = &machine->ranks[at.rank];
    TRY(send_notices(machine, &at));
    while (rank->inbox.count > 0) {
        struct event notice = agenda_take(&rank->inbox);
        at.time += notice.shares_frame ? 0 : OVERHEAD_NS;
        TRY(read_notice(machine, at, notice));
    }
    return schedule_event(machine, at, WORKER_IS_FREE, at.time);
}

/* Popping tells for certain, which tdw_queue_may_hold() does not. */
static bool has_task(const struct rank *rank, int32_t position, int32_t home)
{
    if (position == NONE)
        return false;
    const tdw_queue *queue = tdw_schedule_queue(rank->runs[position].schedule, home);
    int32_t first = tdw_queue_pop(queue);
    if (first >= 0)
        tdw_queue_push(queue, first);
    return first >= 0;
}

/* The first of these runs that has a task at a home. Those before it are dropped. */
static int32_t first_with_task(const struct rank *rank, const tdw_queue *runs, int32_t home)
{
    for (int32_t position; (position = tdw_queue_pop(runs)) >= 0;)
        if (has_task(rank, position, home)) {
            tdw_queue_push(runs, position);
            return position;
        }
    return NONE;
}

static tdw_status open_run(struct machine *machine, struct event at)
{
    struct rank *rank = &machine->ranks[at.rank];
    int32_t position = tdw_queue_pop(&rank->waiting);
    struct run *run = &rank->runs[position];
    run->opener = at.actor;
    if (!machine->job->by_hand)
        tdw_schedule_share(run->schedule, rank->open + rank->waiting_count, false);
    rank->stolen_at_once += run->schedule->stolen_at_once;
    rank->waiting_count--;
    rank->open++;
    for (int32_t home = 0; home < machine->workers; home++)
        if (run->schedule->spread ? has_task(rank, position, home) : home == at.actor)
            TRY(tell_home(machine, at, position, home));
    return TDW_OK;
}

static tdw_status begin_task(struct machine *machine, struct event at, int32_t position,
                             int32_t home)
{
    struct rank *rank = &machine->ranks[at.rank];
    const struct run *run = &rank->runs[position];
    struct worker *worker = &rank->workers[at.actor];
    at.item = tdw_schedule_pop(run->schedule, home);
    worker->run = position;
    worker->has_polled = false;
    rank->ready_tasks--;
    struct readiness ready = run->ready[at.item];
    double seen_at =
        ready.time + (ready.worker == at.actor || ready.worker == NONE ? 0 : HAND_OFF_NS);
    double start = fmax(at.time, seen_at) + (home == at.actor ? 0 : HAND_OFF_NS);
    double body_ns = run->part->body_ns[at.item] * machine->job->runs[run->number].directions;
    TRY(schedule_event(machine, at, TASK_ENDS, start + TASK_NS + body_ns));
    return call_helper(machine, at);
}

/* The next other worker that has a task of a run before `bound`, or NONE. */
static int32_t find_victim(const struct machine *machine, struct event at, int32_t bound,
                           int32_t *position)
{
    const struct rank *rank = &machine->ranks[at.rank];
    for (int32_t k = 1; k < machine->workers && !machine->job->by_hand && rank->ready_tasks > 0;
         k++) {
        int32_t home = (at.actor + k) % machine->workers;
        if ((*position = first_with_task(rank, &rank->workers[home].runs, home)) < bound)
            return home;
    }
    return NONE;
}

static tdw_status steal_or_idle(struct machine *machine, struct event at)
{
    const struct rank *rank = &machine->ranks[at.rank];
    struct worker *worker = &rank->workers[at.actor];
    int32_t position, home;
    if (at.time >= may_steal_at(machine, rank, worker) &&
        (home = find_victim(machine, at, NONE, &position)) != NONE)
        return begin_task(machine, at, position, home);
    worker->is_idle = true;
    worker->run = NONE;
    return call_helper(machine, at);
}

/* A worker stays in its run while that has tasks for it. Now and then it polls, if it is the first,
 * and looks for a run with a higher priority, as it does after each cluster that has a home. */
static tdw_status find_work(struct machine *machine, struct event at)
{
    struct rank *rank = &machine->ranks[at.rank];
    struct worker *worker = &rank->workers[at.actor];
    const tdw_queue *own = runs_for(machine, rank, at.actor);
    bool works = takes_tasks(machine, at.actor), stays = has_task(rank, worker->run, at.actor);
    bool ticks = machine->job->by_hand || at.time >= worker->ticked_at + TDW_TICK_NS / 2.0;
    int32_t best = works ? first_with_task(rank, own, at.actor) : NONE;
    int32_t waiting = works ? first_with_task(rank, &rank->waiting, 0) : NONE;
    bool is_unoccupied = !stays && best == NONE && waiting == NONE;
    worker->is_idle = false;
    if (at.actor == 0 && (rank->inbox.count > 0 || tdw_queue_may_hold(&rank->sending)) &&
        (is_unoccupied || (!worker->has_polled && (ticks || (!stays && waiting < best))))) {
        worker->has_polled = true;
        return poll_network(machine, at);
    }
    worker->ticked_at = ticks ? at.time : worker->ticked_at;
    const tdw_schedule *schedule = stays ? rank->runs[worker->run].schedule : NULL;
    bool looks = ticks || (stays && schedule->spread && schedule->plan->home);
    if (stays && (!looks || worker->run <= TDW_MIN(best, waiting)))
        return begin_task(machine, at, worker->run, at.actor);
    if (waiting < best) {
        int32_t position, home;
        if (volume(machine->job->workload->ranks) > 1 &&
            (home = find_victim(machine, at, waiting, &position)) != NONE)
            return begin_task(machine, at, position, home);
        TRY(open_run(machine, at));
        best = first_with_task(rank, own, at.actor);
    }
    return best != NONE ? begin_task(machine, at, best, at.actor) : steal_or_idle(machine, at);
}

static tdw_status end_task(struct machine *machine, struct event at)
{
    struct rank *rank = &machine->ranks[at.rank];
    struct worker *worker = &rank->workers[at.actor];
    bool exports = false;
    machine->outcome->run_ns = at.time;
    machine->tasks_run++;
    struct run *run = &rank->runs[worker->run];
    if (--run->tasks_left == 0) {
        rank->open--;
        rank->stolen_at_once -= run->schedule->stolen_at_once;
    }
    TRY(release(machine, at, worker->run, at.item, &exports));
    worker->idle_since = at.time;
    if (exports && at.actor == 0) {
        TRY(call_helper(machine, at));
        TRY(send_notices(machine, &at));
        return schedule_event(machine, at, WORKER_IS_FREE, at.time);
    }
    if (exports)
        TRY(schedule_event(machine, (struct event){.rank = at.rank}, IDLE_WORKER_LOOKS,
                           at.time + HAND_OFF_NS));
    return find_work(machine, at);
}

static tdw_status handle(struct machine *machine, struct event event)
{
    struct rank *rank = &machine->ranks[event.rank];
    switch (event.kind) {
    case TASK_ENDS:
        return end_task(machine, event);
    case WORKER_IS_FREE:
        return find_work(machine, event);
    case NOTICE_LANDS:
        TRY(agenda_add(&rank->inbox, event));
        event.actor = 0;
        return rank->workers[0].is_idle ? find_work(machine, event) : TDW_OK;
    case HELPER_LOOKS:
        if (event.time != rank->helper_at)
            return TDW_OK;
        rank->helper_at = INFINITY;
        __attribute__((fallthrough));
    default:
        return rank->workers[event.actor].is_idle ? find_work(machine, event)
                                                  : call_helper(machine, event);
    }
}

static tdw_status start_run(struct machine *machine, int32_t rank, int32_t position, int32_t number)
{
    struct run *run = &machine->ranks[rank].runs[position];
    const struct part *part = job_part(machine->job, rank, machine->job->runs[number].graph);
    tdw_plan *plan = part->plan;
    machine->ranks[rank].position[number] = position;
    *run = (struct run){.number = number, .part = part, .tasks_left = plan->tasks, .opener = NONE};
    for (int32_t face = 0; face < FACES; face++)
        run->unsent[face] = TDW_NO_RANGE;
    TRY(TDW_NEW_RAW(run->ready, plan->tasks));
    TRY(tdw_schedule_create(plan, machine->workers, &run->schedule));
    tdw_schedule_start(run->schedule);
    machine->outcome->tasks += plan->tasks;
    for (int32_t k = 0; k < plan->root_count; k++)
        TRY(make_ready(machine, (struct event){.rank = rank, .actor = NONE}, position,
                       plan->roots[k]));
    return TDW_OK;
}

static tdw_status start_runs(struct machine *machine, int32_t rank)
{
    const struct job *job = machine->job;
    int32_t *sorted = NULL;
    uint64_t *keys;
    TRY(TDW_NEW(keys, job->run_count));
    for (int32_t k = 0; k < job->run_count; k++)
        keys[k] = tdw_run_key(place_of_octant(job->workload, job->lag, rank, job->runs[k].graph),
                              (uint64_t)k);
    tdw_status status = tdw_sorted_indices(&sorted, job->run_count, keys);
    for (int32_t position = 0; position < job->run_count && status == TDW_OK; position++)
        status = start_run(machine, rank, position, sorted[position]);
    tdw_free(keys);
    tdw_free(sorted);
    return status;
}

static tdw_status start_rank(struct machine *machine, int32_t number)
{
    struct rank *rank = &machine->ranks[number];
    int32_t runs = machine->job->run_count;
    rank->helper_at = INFINITY;
    TRY(TDW_NEW(rank->runs, runs));
    TRY(TDW_NEW(rank->position, runs));
    TRY(TDW_NEW(rank->workers, machine->workers));
    TRY(tdw_queue_create(&rank->waiting, runs));
    TRY(tdw_queue_create(&rank->sending, runs));
    for (int32_t k = 0; k < machine->workers; k++) {
        rank->workers[k].run = NONE;
        rank->workers[k].is_idle = true;
        TRY(tdw_queue_create(&rank->workers[k].runs, runs));
    }
    TRY(start_runs(machine, number));
    return call_helper(machine, (struct event){.rank = number});
}

static void free_rank(const struct machine *machine, struct rank *rank)
{
    for (int32_t k = 0; rank->runs && k < machine->job->run_count; k++) {
        tdw_schedule_destroy(&rank->runs[k].schedule);
        tdw_free(rank->runs[k].ready);
    }
    for (int32_t k = 0; rank->workers && k < machine->workers; k++)
        tdw_queue_free(&rank->workers[k].runs);
    tdw_queue_free(&rank->waiting);
    tdw_queue_free(&rank->sending);
    tdw_free(rank->runs);
    tdw_free(rank->position);
    tdw_free(rank->workers);
    tdw_free(rank->inbox.events);
}

tdw_status simulate(const struct job *job, struct outcome *outcome)
{
    int32_t ranks = volume(job->workload->ranks);
    *outcome = (struct outcome){.planning_ns = job->planning_ns};
    struct machine machine = {.job = job, .workers = job->workload->workers, .outcome = outcome};
    TRY(TDW_NEW(machine.ranks, ranks));
    tdw_status status = TDW_OK;
    for (int32_t rank = 0; rank < ranks && status == TDW_OK; rank++)
        status = start_rank(&machine, rank);
    while (machine.agenda.count > 0 && status == TDW_OK)
        status = handle(&machine, agenda_take(&machine.agenda));
    if (status == TDW_OK && machine.tasks_run != outcome->tasks)
        status = tdw_fail(TDW_ERROR_CYCLE, "the plans deadlock");
    /* The ranks agree on a status by recursive doubling. */
    outcome->run_ns += ceil(log2(ranks)) * (LATENCY_NS + 2 * OVERHEAD_NS);

    for (int32_t rank = 0; rank < ranks; rank++)
        free_rank(&machine, &machine.ranks[rank]);
    tdw_free(machine.ranks);
    tdw_free(machine.agenda.events);
    return status;
}
