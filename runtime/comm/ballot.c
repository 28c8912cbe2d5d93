/* Ballots through shared memory or MPI_Iallreduce, and votes on a status. */
#include "comm/ballot.h"

#include "comm/channel.h"

#include <stdio.h>
#include <string.h>

/* A rank's place on the board. It alternates between two papers: no rank can cast ballot n + 2
 * before every rank has counted ballot n. */
struct tdw_desk {
    struct paper {
        alignas(TDW_LINE) _Atomic uint64_t number;
        int64_t word[TDW_BALLOT_WORDS];
        char enclosure[TDW_ENCLOSURE_BYTES];
    } paper[2];
};

tdw_status tdw_ballot_use_board(tdw_comm *comm)
{
    size_t bytes = comm->rank == 0 ? (size_t)comm->ranks * sizeof(struct tdw_desk) : 0;
    TRY(tdw_shared_window_open(comm, bytes, &comm->board_window));
    struct tdw_desk *board = (struct tdw_desk *)tdw_shared_window_at(comm->board_window, 0);
    memset(&board[comm->rank], 0, sizeof *board);
    TRY(tdw_comm_agree(comm, TDW_MPI(MPI_Win_sync(comm->board_window))));
    MPI_Win_sync(comm->board_window);
    comm->board = board;
    return TDW_OK;
}

void *tdw_ballot_enclosure(tdw_comm *comm)
{
    return comm->board[comm->rank].paper[(comm->ballots + 1) % 2].enclosure;
}

const void *tdw_ballot_enclosed(const tdw_comm *comm, int rank)
{
    return comm->board[rank].paper[comm->ballots % 2].enclosure;
}

tdw_status tdw_ballot_cast(tdw_comm *comm, tdw_ballot *ballot)
{
    comm->ballots++;
    ballot->open = comm->ranks > 1;
    ballot->counted = 0;
    if (comm->board) {
        struct paper *paper = &comm->board[comm->rank].paper[comm->ballots % 2];
        memcpy(paper->word, ballot->word, sizeof paper->word);
        /* Release: pairs with the acquire in count_papers(), so the words are visible first. */
        atomic_store_explicit(&paper->number, comm->ballots, memory_order_release);
    } else if (ballot->open) {
        TRY(TDW_MPI(MPI_Iallreduce(MPI_IN_PLACE, ballot->word, TDW_BALLOT_WORDS, MPI_INT64_T,
                                   ballot->sum ? MPI_SUM : MPI_MAX, comm->all, &ballot->request)));
    }
    return TDW_OK;
}

static bool count_papers(tdw_comm *comm, tdw_ballot *ballot)
{
    for (; ballot->counted < comm->ranks; ballot->counted++) {
        if (ballot->counted == comm->rank)
            continue;
        struct paper *paper = &comm->board[ballot->counted].paper[comm->ballots % 2];
        if (atomic_load_explicit(&paper->number, memory_order_acquire) != comm->ballots)
            return false;
        for (int k = 0; k < TDW_BALLOT_WORDS; k++)
            ballot->word[k] = ballot->sum ? ballot->word[k] + paper->word[k]
                                          : TDW_MAX(ballot->word[k], paper->word[k]);
    }
    return true;
}

tdw_status tdw_ballot_poll(tdw_comm *comm, tdw_ballot *ballot)
{
    int closed = 1;
    if (ballot->open && comm->board)
        closed = count_papers(comm, ballot);
    else if (ballot->open)
        TRY(TDW_MPI(MPI_Test(&ballot->request, &closed, MPI_STATUS_IGNORE)));
    ballot->open = !closed;
    return TDW_OK;
}

/* A value and its complement give its greatest and least over the ranks. */
enum { FAILURE, CALL, NOT_CALL, TERMS, NOT_TERMS, BUSY };

static const char *call_name(int64_t call)
{
    static const char *const names[] = {
        [TDW_CALL_RUNTIME_CREATE] = "tdw_runtime_create",
        [TDW_CALL_RUNTIME_DESTROY] = "tdw_runtime_destroy",
        [TDW_CALL_GRAPH_CREATE] = "tdw_graph_create",
        [TDW_CALL_GRAPH_REVERSE] = "tdw_graph_reverse",
        [TDW_CALL_GRAPH_DESTROY] = "tdw_graph_destroy",
        [TDW_CALL_GRAPH_RUN] = "a graph run",
        [TDW_CALL_GRAPH_REDUCE] = "a graph reduce",
        [TDW_CALL_REDUCE] = "a reduce",
        [TDW_CALL_SCAN] = "a scan",
        [TDW_CALL_STATISTICS] = "tdw_runtime_statistics",
        [TDW_CALL_GRAPH_WRITE] = "tdw_graph_write_dot",
        [TDW_CALL_STEP] = "a collective call",
    };
    return names[call];
}

tdw_status tdw_vote_cast(tdw_comm *comm, tdw_ballot *ballot, tdw_status status, tdw_call call,
                         uint64_t terms, bool busy)
{
    /* The gravest status wins, and the lowest rank among those that have it. */
    *ballot = (tdw_ballot){.word = {[FAILURE] = (int64_t)status << 32 | (INT32_MAX - comm->rank),
                                    [CALL] = call,
                                    [NOT_CALL] = ~(int64_t)call,
                                    [TERMS] = (int64_t)terms,
                                    [NOT_TERMS] = ~(int64_t)terms,
                                    [BUSY] = busy}};
    return tdw_ballot_cast(comm, ballot);
}

static tdw_status share_failure(tdw_comm *comm, tdw_status status, int rank)
{
    char message[TDW_MESSAGE_BYTES] = "";
    snprintf(message, sizeof message, "%s", tdw_last_error());
    TRY(tdw_comm_broadcast(comm, message, sizeof message, rank));
    return comm->ranks > 1 ? tdw_fail(status, "%s (found on rank %d)", message, rank) : status;
}

bool tdw_vote_failed(const tdw_ballot *ballot)
{
    const int64_t *word = ballot->word;
    return word[FAILURE] >> 32 != TDW_OK || word[CALL] != ~word[NOT_CALL] ||
           word[TERMS] != ~word[NOT_TERMS];
}

bool tdw_vote_busy(const tdw_ballot *ballot)
{
    return ballot->word[BUSY] != 0;
}

tdw_status tdw_vote_result(tdw_comm *comm, const tdw_ballot *ballot, const char *what)
{
    const int64_t *word = ballot->word;
    /* A rank that was busy must have stopped before any other moves on, and sends it more. */
    if (tdw_vote_failed(ballot) && tdw_vote_busy(ballot))
        TRY(tdw_comm_vote(comm, TDW_OK, TDW_CALL_STEP, 0, ""));
    if (word[CALL] != ~word[NOT_CALL])
        return tdw_fail(TDW_ERROR_USAGE,
                        "some ranks are in %s and others in %s. Every rank must make the same "
                        "collective calls in the same order",
                        call_name(~word[NOT_CALL]), call_name(word[CALL]));
    if (word[FAILURE] >> 32 != TDW_OK)
        return share_failure(comm, (tdw_status)(word[FAILURE] >> 32),
                             INT32_MAX - (int32_t)(word[FAILURE] & INT32_MAX));
    if (word[TERMS] != ~word[NOT_TERMS])
        return tdw_fail(TDW_ERROR_ARGUMENT, "in %s, the ranks disagree on %s",
                        call_name(word[CALL]), what);
    return TDW_OK;
}

static void report_absent(tdw_comm *comm, const tdw_wait *wait, const tdw_ballot *ballot,
                          tdw_call call)
{
    char detail[128];
    if (comm->board)
        snprintf(detail, sizeof detail, "it waits for rank %d to join %s", ballot->counted,
                 call_name(call));
    else
        snprintf(detail, sizeof detail, "it waits for other ranks to join %s", call_name(call));
    tdw_comm_report_stall(comm, wait, detail);
}

tdw_status tdw_comm_vote(tdw_comm *comm, tdw_status status, tdw_call call, uint64_t terms,
                         const char *what)
{
    tdw_ballot ballot;
    TRY(tdw_vote_cast(comm, &ballot, status, call, terms, false));
    for (tdw_wait wait = {0};;) {
        TRY(tdw_ballot_poll(comm, &ballot));
        if (!ballot.open)
            break;
        if (tdw_comm_pause(comm, &wait))
            report_absent(comm, &wait, &ballot, call);
    }
    return tdw_vote_result(comm, &ballot, what);
}
