/* Agreements through shared memory or MPI_Iallreduce. */
#include "comm/agreement.h"

#include <stdio.h>
#include <string.h>

/* A rank alternates between two records: no rank can start agreement n + 2 before every rank has
 * closed agreement n. */
struct tdw_shared_records {
    struct record {
        alignas(TDW_LINE) _Atomic uint64_t number;
        int64_t word[TDW_AGREEMENT_WORDS];
        char enclosure[TDW_ENCLOSURE_BYTES];
    } record[2];
};

size_t tdw_agreement_shared_bytes(const tdw_comm *comm)
{
    return (size_t)comm->ranks * sizeof(struct tdw_shared_records);
}

tdw_status tdw_agreement_use_shared_memory(tdw_comm *comm, void *memory)
{
    struct tdw_shared_records *records = memory;
    memset(&records[comm->rank], 0, sizeof *records);
    TRY(tdw_comm_agree(comm, TDW_MPI(MPI_Win_sync(comm->shared_window))));
    MPI_Win_sync(comm->shared_window);
    comm->shared_records = records;
    return TDW_OK;
}

void *tdw_agreement_enclosure(tdw_comm *comm)
{
    return comm->shared_records[comm->rank].record[(comm->agreements + 1) % 2].enclosure;
}

const void *tdw_agreement_enclosed(const tdw_comm *comm, int rank)
{
    return comm->shared_records[rank].record[comm->agreements % 2].enclosure;
}

tdw_status tdw_agreement_post(tdw_comm *comm, tdw_agreement *agreement)
{
    comm->agreements++;
    agreement->open = comm->ranks > 1;
    agreement->counted = 0;
    if (comm->shared_records) {
        struct record *record = &comm->shared_records[comm->rank].record[comm->agreements % 2];
        memcpy(record->word, agreement->word, sizeof record->word);
        /* Release: pairs with the acquire in combine_records(), so the words are visible first. */
        atomic_store_explicit(&record->number, comm->agreements, memory_order_release);
    } else if (agreement->open) {
        TRY(TDW_MPI(MPI_Iallreduce(MPI_IN_PLACE, agreement->word, TDW_AGREEMENT_WORDS, MPI_INT64_T,
                                   agreement->sum ? MPI_SUM : MPI_MAX, comm->all,
                                   &agreement->request)));
    }
    return TDW_OK;
}

static bool combine_records(tdw_comm *comm, tdw_agreement *agreement)
{
    for (; agreement->counted < comm->ranks; agreement->counted++) {
        if (agreement->counted == comm->rank)
            continue;
        struct record *record =
            &comm->shared_records[agreement->counted].record[comm->agreements % 2];
        if (atomic_load_explicit(&record->number, memory_order_acquire) != comm->agreements)
            return false;
        for (int k = 0; k < TDW_AGREEMENT_WORDS; k++)
            agreement->word[k] = agreement->sum ? agreement->word[k] + record->word[k]
                                                : TDW_MAX(agreement->word[k], record->word[k]);
    }
    return true;
}

tdw_status tdw_agreement_test(tdw_comm *comm, tdw_agreement *agreement)
{
    int closed = 1;
    if (agreement->open && comm->shared_records)
        closed = combine_records(comm, agreement);
    else if (agreement->open)
        TRY(TDW_MPI(MPI_Test(&agreement->request, &closed, MPI_STATUS_IGNORE)));
    agreement->open = !closed;
    return TDW_OK;
}

/* A value and its complement give its greatest and least over the ranks. */
enum { FAILURE, CALL, NOT_CALL, HASH, NOT_HASH, BUSY };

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
        [TDW_CALL_DEFERRED] = "a collective call",
    };
    return names[call];
}

tdw_status tdw_agreement_start(tdw_comm *comm, tdw_agreement *agreement, tdw_status status,
                               tdw_call call, uint64_t argument_hash, bool busy)
{
    /* The gravest status wins, and the lowest rank among those that have it. */
    *agreement =
        (tdw_agreement){.word = {[FAILURE] = (int64_t)status << 32 | (INT32_MAX - comm->rank),
                                 [CALL] = call,
                                 [NOT_CALL] = ~(int64_t)call,
                                 [HASH] = (int64_t)argument_hash,
                                 [NOT_HASH] = ~(int64_t)argument_hash,
                                 [BUSY] = busy}};
    return tdw_agreement_post(comm, agreement);
}

static tdw_status share_failure(tdw_comm *comm, tdw_status status, int rank)
{
    char message[TDW_MESSAGE_BYTES] = "";
    snprintf(message, sizeof message, "%s", tdw_last_error());
    TRY(tdw_comm_broadcast(comm, message, sizeof message, rank));
    return comm->ranks > 1 ? tdw_fail(status, "%s (found on rank %d)", message, rank) : status;
}

bool tdw_agreement_failed(const tdw_agreement *agreement)
{
    const int64_t *word = agreement->word;
    return word[FAILURE] >> 32 != TDW_OK || word[CALL] != ~word[NOT_CALL] ||
           word[HASH] != ~word[NOT_HASH];
}

bool tdw_agreement_busy(const tdw_agreement *agreement)
{
    return agreement->word[BUSY] != 0;
}

tdw_status tdw_agreement_result(tdw_comm *comm, const tdw_agreement *agreement, const char *what)
{
    const int64_t *word = agreement->word;
    /* A rank that was busy must have stopped before any other moves on, and sends it more. */
    if (tdw_agreement_failed(agreement) && tdw_agreement_busy(agreement))
        TRY(tdw_agreement_reach(comm, TDW_OK, TDW_CALL_STEP, 0, ""));
    if (word[CALL] != ~word[NOT_CALL] && word[CALL] != TDW_CALL_DEFERRED)
        return tdw_fail(TDW_ERROR_USAGE,
                        "some ranks are in %s and others in %s. Every rank must make the same "
                        "collective calls in the same order",
                        call_name(~word[NOT_CALL]), call_name(word[CALL]));
    if (word[FAILURE] >> 32 != TDW_OK)
        return share_failure(comm, (tdw_status)(word[FAILURE] >> 32),
                             INT32_MAX - (int32_t)(word[FAILURE] & INT32_MAX));
    if (word[HASH] != ~word[NOT_HASH])
        return tdw_fail(TDW_ERROR_ARGUMENT, "in %s, the ranks disagree on %s",
                        call_name(word[CALL]), what);
    return TDW_OK;
}

static void report_absent(tdw_comm *comm, const tdw_wait *wait, const tdw_agreement *agreement,
                          tdw_call call)
{
    char detail[128];
    if (comm->shared_records)
        snprintf(detail, sizeof detail, "it waits for rank %d to join %s", agreement->counted,
                 call_name(call));
    else
        snprintf(detail, sizeof detail, "it waits for other ranks to join %s", call_name(call));
    tdw_comm_report_stall(comm, wait, detail);
}

tdw_status tdw_agreement_reach(tdw_comm *comm, tdw_status status, tdw_call call,
                               uint64_t argument_hash, const char *what)
{
    tdw_agreement agreement;
    TRY(tdw_agreement_start(comm, &agreement, status, call, argument_hash, false));
    for (tdw_wait wait = {0};;) {
        TRY(tdw_agreement_test(comm, &agreement));
        if (!agreement.open)
            break;
        if (tdw_comm_pause(comm, &wait))
            report_absent(comm, &wait, &agreement, call);
    }
    return tdw_agreement_result(comm, &agreement, what);
}
