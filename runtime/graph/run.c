/* Starting a run, moving its notices, and agreeing on how it ended. */
#include "graph/graph.h"

#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Early votes are rare enough to cost nothing, and cancel a run in about this long. */
enum { IDLE_VOTE_NS = 1000000, BUSY_VOTE_NS = 20000000, REPORTED_WAITS = 4 };

void tdw_run_begin(tdw_graph *graph, tdw_status status, tdw_call call, uint64_t terms,
                   tdw_arrival *arrived)
{
    tdw_run *run = &graph->run;
    tdw_comm *comm = &graph->runtime->comm;
    run->graph = graph;
    run->schedule = NULL;
    run->anyone_may_talk = !run->driven && graph->runtime->pool->workers > 1 &&
                           (comm->thread_level == MPI_THREAD_MULTIPLE ||
                            !tdw_channels_call_mpi(&graph->notices.channels));
    graph->notices.has_one_thread = !run->driven && graph->runtime->pool->workers == 1;
    run->call = call;
    run->terms = tdw_mix(tdw_mix(terms + graph->serial) + graph->cargo.size);
    run->ballot.open = run->outvoted = false;
    run->voted_ns = 0;
    run->failure = TDW_OK;
    run->wait = (tdw_wait){0};
    /* Relaxed: whoever hands out the run's first work publishes these. */
    atomic_store_explicit(&run->stopped, false, memory_order_relaxed);
    atomic_store_explicit(&run->explained, false, memory_order_relaxed);
    atomic_store_explicit(&run->listening, run->anyone_may_talk && graph->notices.imports > 0,
                          memory_order_relaxed);
    atomic_store_explicit(&run->sinks_left, 0, memory_order_relaxed);
    /* Every run casts a ballot, so their count numbers the runs. */
    tdw_notices_begin(&graph->notices, comm->agreements, &graph->cargo, arrived, run);
    if (status != TDW_OK)
        tdw_run_stop(run, status);
}

void tdw_run_schedule(tdw_run *run, tdw_schedule *schedule, int32_t done)
{
    run->schedule = schedule;
    /* Relaxed: as in tdw_run_begin(). */
    atomic_store_explicit(&run->sinks_left, tdw_schedule_seed(schedule, run->graph->order, done),
                          memory_order_relaxed);
}

void tdw_run_stop(tdw_run *run, tdw_status status)
{
    /* Relaxed: the exchange only picks the writer. */
    if (atomic_exchange_explicit(&run->stopped, true, memory_order_relaxed))
        return;
    run->failure = status;
    snprintf(run->message, sizeof run->message, "%s", tdw_last_error());
    /* Release: pairs with the acquire in own_failure(). */
    atomic_store_explicit(&run->explained, true, memory_order_release);
}

bool tdw_run_talk(tdw_run *run, tdw_worker *worker, bool receive)
{
    tdw_notices *notices = &run->graph->notices;
    bool contended = run->anyone_may_talk;
    /* Acquire: pairs with the release below, so each talker sees the channels as the last left
     * them. */
    if (contended && (atomic_load_explicit(&run->talking, memory_order_relaxed) ||
                      atomic_exchange_explicit(&run->talking, true, memory_order_acquire)))
        return false;
    bool moved = false;
    /* After a failure the streams are not to be touched again in this run. */
    if (!tdw_run_stopped(run)) {
        run->talker = worker;
        notices->recorder = worker->recorder;
        tdw_status status = tdw_notices_send(notices, &moved);
        if (status == TDW_OK && receive)
            status = tdw_notices_receive(notices, &moved);
        /* Relaxed: a worker that sees this late only stays awake a little longer. */
        if (contended && moved && notices->received == notices->imports)
            atomic_store_explicit(&run->listening, false, memory_order_relaxed);
        if (status != TDW_OK)
            tdw_run_stop(run, status);
    }
    if (contended)
        atomic_store_explicit(&run->talking, false, memory_order_release);
    return moved;
}

void tdw_run_tend_vote(tdw_run *run, int64_t idle_ns)
{
    tdw_comm *comm = &run->graph->runtime->comm;
    tdw_status status = TDW_OK;
    if (comm->ranks == 1 || tdw_run_stopped(run))
        return;
    int64_t now = tdw_roughly_now();
    if (run->voted_ns == 0)
        run->voted_ns = now;
    if (run->ballot.open) {
        status = tdw_agreement_test(comm, &run->ballot);
        run->outvoted = !run->ballot.open && tdw_agreement_failed(&run->ballot);
    } else if (now - run->voted_ns > (idle_ns > IDLE_VOTE_NS / 2 ? IDLE_VOTE_NS : BUSY_VOTE_NS)) {
        run->voted_ns = now;
        status = tdw_agreement_start(comm, &run->ballot, TDW_OK, run->call, run->terms, true);
    }
    if (status != TDW_OK || run->outvoted)
        tdw_run_stop(run, status);
}

/* Describe one import of a neighbour that has not come, if there is one. */
static bool describe_wait(const tdw_graph *graph, int32_t number, char *text, size_t room)
{
    const tdw_notices *notices = &graph->notices;
    int32_t missing = 0, slot = 0;
    for (int32_t incoming = notices->neighbour[number + 1].first_import - 1;
         incoming >= notices->neighbour[number].first_import; incoming--)
        if (notices->import_run[incoming] != (uint8_t)notices->runs) {
            missing++;
            slot = notices->import_slot[incoming];
        }
    if (missing == 0)
        return false;
    char reader[64] = "a lagged edge";
    if (slot < notices->first_lagged_slot)
        snprintf(reader, sizeof reader, "node %" PRId64,
                 tdw_graph_id_of(graph, graph->dag.successors[graph->dag.successor_start[slot]]));
    snprintf(text, room, "%s waits for node %" PRId64 " of rank %d, which owes %d notices; ",
             reader, tdw_graph_id_of(graph, slot), notices->neighbour_rank[number], missing);
    return true;
}

void tdw_run_report_stall(tdw_run *run, const tdw_wait *wait)
{
    char detail[TDW_MESSAGE_BYTES] = "";
    while (atomic_exchange_explicit(&run->talking, true, memory_order_acquire))
        continue;
    const tdw_notices *notices = &run->graph->notices;
    for (int32_t number = 0, listed = 0; number < notices->neighbours && listed < REPORTED_WAITS;
         number++)
        listed += describe_wait(run->graph, number, detail + strlen(detail),
                                sizeof detail - strlen(detail));
    snprintf(detail + strlen(detail), sizeof detail - strlen(detail), "%s",
             !tdw_run_over(run)                 ? "its part of the graph run is unfinished"
             : notices->sent < notices->exports ? "it waits for room to send notices"
                                                : "it waits for other ranks to finish the run");
    atomic_store_explicit(&run->talking, false, memory_order_release);
    tdw_comm_report_stall(&run->graph->runtime->comm, wait, detail);
}

/* Those of other ranks have come as notices. */
static tdw_status collect_lagged(tdw_graph *graph)
{
    for (int32_t number = 0; number < graph->lagged_slots && graph->cargo.size > 0; number++) {
        tdw_origin origin = graph->origin[graph->dag.ghosts + number];
        if (origin.rank == graph->runtime->comm.rank)
            TRY(tdw_cargo_pack(&graph->cargo, &origin.node, 1,
                               tdw_cargo_lagged(&graph->cargo, number)));
    }
    return TDW_OK;
}

static void finish_notices(tdw_run *run, tdw_worker *creator)
{
    tdw_comm *comm = &run->graph->runtime->comm;
    for (tdw_wait wait = {0};
         !tdw_run_stopped(run) && !tdw_notices_finished(&run->graph->notices);) {
        if (tdw_run_talk(run, creator, true))
            wait = (tdw_wait){0};
        else if (tdw_comm_pause(comm, &wait))
            tdw_run_report_stall(run, &wait);
        tdw_run_tend_vote(run, wait.backoff.waited);
    }
}

/* A thread that cancels a driven run may still be writing why. */
static tdw_status own_failure(tdw_run *run)
{
    if (!tdw_run_stopped(run))
        return TDW_OK;
    for (tdw_backoff backoff = {0}; !atomic_load_explicit(&run->explained, memory_order_acquire);)
        tdw_backoff_pause(&backoff, true);
    return tdw_fail(run->failure, "%s", run->message);
}

/* Vote until a round finds a failure, or finds no rank busy. */
static tdw_status agree_on_outcome(tdw_run *run)
{
    tdw_comm *comm = &run->graph->runtime->comm;
    tdw_agreement *ballot = &run->ballot;
    tdw_status failure = own_failure(run);
    if (comm->ranks == 1)
        return failure;
    tdw_wait wait = {0};
    for (bool decided = run->outvoted; !decided;) {
        if (!ballot->open)
            TRY(tdw_agreement_start(comm, ballot, failure, run->call, run->terms, false));
        TRY(tdw_agreement_test(comm, ballot));
        decided = !ballot->open && (tdw_agreement_failed(ballot) || !tdw_agreement_busy(ballot));
        if (ballot->open && tdw_comm_pause(comm, &wait))
            tdw_run_report_stall(run, &wait);
    }
    return tdw_agreement_result(comm, ballot, "the graph, its direction or what it carries");
}

static void count_success(const tdw_run *run)
{
    const tdw_graph *graph = run->graph;
    tdw_observer *observer = &graph->runtime->observer;
    double parallelism;
    observer->runs++;
    observer->nodes += graph->dag.nodes;
    observer->clusters += tdw_graph_clusters(graph, run->schedule, &parallelism);
    observer->span += graph->dag.nodes / parallelism;
    observer->global_span += graph->levels;
    observer->notices += graph->notices.published;
    observer->bytes += graph->notices.exports * (int64_t)graph->cargo.size;
}

tdw_status tdw_run_end(tdw_run *run)
{
    tdw_graph *graph = run->graph;
    tdw_worker *creator = &graph->runtime->pool->worker[0];
    creator->depth++; /* pack and unpack are callbacks too */
    finish_notices(run, creator);
    tdw_status status = tdw_run_stopped(run) ? TDW_OK : collect_lagged(graph);
    if (status != TDW_OK)
        tdw_run_stop(run, status);
    if (tdw_run_stopped(run) && run->schedule)
        tdw_schedule_reset(run->schedule);

    status = agree_on_outcome(run);
    if (status == TDW_OK && graph->global_lagged_edges > 0 && graph->cargo.size > 0)
        status = tdw_comm_agree(&graph->runtime->comm,
                                tdw_cargo_unpack(&graph->cargo, graph->notices.first_lagged_slot,
                                                 graph->lagged_slots, graph->cargo.lagged));
    creator->depth--;
    if (status == TDW_OK && run->call != TDW_CALL_STEP) /* not the library's own, for priorities */
        count_success(run);
    return status;
}
