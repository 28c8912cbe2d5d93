/* Running the library's own schedules in modelled time, by the rules of its executor. */
#include "scaling/simulation.h"

#include "base/memory.h"
#include "scaling/agenda.h"

#include <math.h>

/* As in the executor: how often a busy rank polls, and how long a worker idles before it steals. */
enum { TICK_NS = 20000, PATIENCE_NS = 1500 };

struct rank {
    struct part part;
    struct agenda inbox; /* notices that have landed since the last poll */
    double polled_at;
    double *idle_since; /* per worker: infinite while it is busy */
    double *path_ns;    /* per cluster: the longest path to its start, and once begun to its end */
};

struct machine {
    const struct workload *workload;
    struct rank *ranks;
    struct agenda agenda;
    struct outcome *outcome;
};

static tdw_status follow_with(struct machine *machine, struct event event, enum event_kind kind,
                              double delay)
{
    event.kind = kind;
    event.time += delay;
    return agenda_add(&machine->agenda, event);
}

/* The worker `at.actor` counts an edge into each successor of a cluster or ghost. */
static tdw_status release(struct machine *machine, struct event at, int32_t source, double path_ns)
{
    struct rank *rank = &machine->ranks[at.rank];
    const tdw_schedule *schedule = rank->part.schedule;
    TDW_FOR_EACH_EDGE(edge, schedule->dag->successor_start, source) {
        at.cluster = schedule->dag->successors[edge];
        if (at.cluster < 0)
            break;
        rank->path_ns[at.cluster] = fmax(rank->path_ns[at.cluster], path_ns);
        if (!tdw_schedule_arrive(schedule, at.cluster, 1))
            continue;
        if (tdw_schedule_home(schedule, at.cluster) == at.actor)
            tdw_schedule_push(schedule, at.cluster);
        else
            TRY(follow_with(machine, at, CLUSTER_IS_HANDED_OVER, HAND_OFF_NS));
    }
    return TDW_OK;
}

static tdw_status read_notices(struct machine *machine, struct event *at)
{
    struct rank *rank = &machine->ranks[at->rank];
    rank->polled_at = at->time;
    while (rank->inbox.count > 0) {
        struct event notice = agenda_take(&rank->inbox);
        const struct rank *sender = &machine->ranks[notice.actor];
        const tdw_dag *dag = sender->part.schedule->dag;
        at->time += OVERHEAD_NS;
        TDW_FOR_EACH_EDGE(edge, dag->successor_start, notice.cluster) {
            if (dag->successors[edge] >= 0)
                continue;
            struct destination to = sender->part.destination[~dag->successors[edge]];
            if (to.rank == at->rank)
                TRY(release(machine, *at, rank->part.schedule->dag->nodes + to.ghost,
                            sender->path_ns[notice.cluster] + LATENCY_NS));
        }
    }
    return TDW_OK;
}

/* A cluster that has ended sends one notice to each rank that reads any of its nodes. */
static tdw_status send_notices(struct machine *machine, struct event *at)
{
    const struct part *part = &machine->ranks[at->rank].part;
    const tdw_dag *dag = part->schedule->dag;
    int32_t told[2 * AXES], count = 0;
    TDW_FOR_EACH_EDGE(edge, dag->successor_start, at->cluster) {
        if (dag->successors[edge] >= 0)
            continue;
        int32_t reader = part->destination[~dag->successors[edge]].rank, k = 0;
        while (k < count && told[k] != reader)
            k++;
        if (k < count)
            continue;
        told[count++] = reader;
        at->time += OVERHEAD_NS;
        struct event notice = {at->time, NOTICE_LANDS, reader, at->cluster, at->rank};
        TRY(follow_with(machine, notice, NOTICE_LANDS, LATENCY_NS));
    }
    machine->outcome->notices += count;
    return TDW_OK;
}

static tdw_status begin_cluster(struct machine *machine, struct event at)
{
    struct rank *rank = &machine->ranks[at.rank];
    const tdw_plan *plan = &rank->part.schedule->plan;
    double ns = CLUSTER_NS + rank->part.body_ns[at.cluster];
    machine->outcome->nodes_run += plan->first[at.cluster + 1] - plan->first[at.cluster];
    rank->idle_since[at.actor] = INFINITY;
    rank->path_ns[at.cluster] += ns;
    machine->outcome->plan_span_ns =
        fmax(machine->outcome->plan_span_ns, rank->path_ns[at.cluster]);
    return follow_with(machine, at, CLUSTER_ENDS, ns);
}

static tdw_status find_work(struct machine *machine, struct event at)
{
    struct rank *rank = &machine->ranks[at.rank];
    const tdw_schedule *schedule = rank->part.schedule;
    rank->idle_since[at.actor] = INFINITY;
    if (rank->inbox.count > 0 &&
        (at.time >= rank->polled_at + TICK_NS || !tdw_queue_may_hold(&schedule->queue[at.actor]))) {
        TRY(read_notices(machine, &at));
        return follow_with(machine, at, WORKER_IS_FREE, 0);
    }
    at.cluster = tdw_schedule_pop(schedule, at.actor);
    if (at.cluster >= 0)
        return begin_cluster(machine, at);
    rank->idle_since[at.actor] = at.time;
    return schedule->homes > 1 ? follow_with(machine, at, THIEF_LOOKS, PATIENCE_NS) : TDW_OK;
}

static int32_t longest_idle(const struct rank *rank)
{
    int32_t longest = 0;
    for (int32_t worker = 1; worker < rank->part.schedule->homes; worker++)
        if (rank->idle_since[worker] < rank->idle_since[longest])
            longest = worker;
    return longest;
}

/* Workers that have run out of patience each take a cluster from the nearest queue with one. */
static tdw_status steal(struct machine *machine, struct event at)
{
    const struct rank *rank = &machine->ranks[at.rank];
    const tdw_schedule *schedule = rank->part.schedule;
    for (;;) {
        struct event theft = {at.time + HAND_OFF_NS, THIEF_LOOKS, at.rank, -1, longest_idle(rank)};
        if (rank->idle_since[theft.actor] + PATIENCE_NS > at.time)
            return TDW_OK;
        for (int32_t k = 1; k < schedule->homes && theft.cluster < 0; k++)
            theft.cluster = tdw_schedule_pop(schedule, (theft.actor + k) % schedule->homes);
        if (theft.cluster < 0)
            return TDW_OK;
        TRY(begin_cluster(machine, theft));
    }
}

static tdw_status handle(struct machine *machine, struct event event)
{
    struct rank *rank = &machine->ranks[event.rank];
    switch (event.kind) {
    case CLUSTER_ENDS:
        machine->outcome->run_ns = event.time;
        TRY(release(machine, event, event.cluster, rank->path_ns[event.cluster]));
        TRY(send_notices(machine, &event));
        return follow_with(machine, event, WORKER_IS_FREE, 0);
    case WORKER_IS_FREE:
        return find_work(machine, event);
    case CLUSTER_IS_HANDED_OVER:
        event.actor = tdw_schedule_push(rank->part.schedule, event.cluster);
        return isinf(rank->idle_since[event.actor]) ? steal(machine, event)
                                                    : find_work(machine, event);
    case NOTICE_LANDS:
        TRY(agenda_add(&rank->inbox, event));
        event.actor = longest_idle(rank);
        return isinf(rank->idle_since[event.actor]) ? TDW_OK : find_work(machine, event);
    default:
        return steal(machine, event);
    }
}

static tdw_status start_rank(struct machine *machine, int32_t number)
{
    struct rank *rank = &machine->ranks[number];
    struct outcome *outcome = machine->outcome;
    TRY(part_plan(machine->workload, number, &rank->part));
    const tdw_schedule *schedule = rank->part.schedule;
    outcome->clusters += schedule->dag->nodes;
    outcome->neighbours = TDW_MAX(outcome->neighbours, rank->part.neighbours);
    outcome->planning_ns = fmax(outcome->planning_ns, rank->part.planning_ns);

    TRY(TDW_NEW(rank->path_ns, schedule->dag->nodes));
    TRY(TDW_NEW(rank->idle_since, schedule->homes));
    tdw_schedule_seed(schedule, NULL, 0);
    for (int32_t worker = 0; worker < schedule->homes; worker++) {
        rank->idle_since[worker] = INFINITY;
        TRY(agenda_add(&machine->agenda, (struct event){0, WORKER_IS_FREE, number, -1, worker}));
    }
    return TDW_OK;
}

tdw_status simulate(const struct workload *workload, struct outcome *outcome)
{
    int32_t ranks = cube(workload->cuts);
    *outcome = (struct outcome){.nodes = (int64_t)cube(workload->side) * workload->directions};
    outcome->work_ns = (double)outcome->nodes * workload->node_ns;
    outcome->graph_span_ns = (AXES * (workload->side - 1) + 1) * workload->node_ns +
                             AXES * (workload->cuts - 1) * (double)LATENCY_NS;

    struct machine machine = {.workload = workload, .outcome = outcome};
    TRY(TDW_NEW(machine.ranks, ranks));
    tdw_status status = TDW_OK;
    for (int32_t rank = 0; rank < ranks && status == TDW_OK; rank++)
        status = start_rank(&machine, rank);
    while (machine.agenda.count > 0 && status == TDW_OK)
        status = handle(&machine, agenda_take(&machine.agenda));

    for (struct rank *rank = machine.ranks; rank < machine.ranks + ranks; rank++) {
        part_free(&rank->part);
        tdw_free(rank->inbox.events);
        tdw_free(rank->idle_since);
        tdw_free(rank->path_ns);
    }
    tdw_free(machine.ranks);
    tdw_free(machine.agenda.events);
    return status;
}
