/* Opening and closing agreements in order, and turning what they found into a status. */
#include "comm/agreement.h"

#include <stdio.h>
#include <string.h>

/* The status of a rank that leaves, which is graver than any error. */
#define NOTICE ((tdw_status)(TDW_ERROR_PIVOT + 1))

tdw_status tdw_agreement_use_shared_memory(tdw_comm *comm, void *memory)
{
    tdw_shared_records_clear(comm, memory);
    TRY(tdw_comm_agree(comm, TDW_MPI(MPI_Win_sync(comm->shared_window))));
    MPI_Win_sync(comm->shared_window);
    comm->shared_records = memory;
    return TDW_OK;
}

static tdw_status post(tdw_comm *comm, tdw_agreement *agreement)
{
    tdw_agreement *oldest = comm->oldest_open;
    agreement->open = false;
    if (oldest && comm->agreements - oldest->number + 1 >= TDW_MOST_OPEN_AGREEMENTS)
        TRY(tdw_agreement_wait(comm, oldest));
    if (agreement->mine.least_call < TDW_CALL_FINALIZE)
        TRY(tdw_comm_check_departure(comm));
    agreement->number = ++comm->agreements;
    agreement->mine.number = (uint32_t)agreement->number;
    if (comm->ranks == 1) {
        agreement->all = agreement->mine;
        return TDW_OK;
    }
    TRY(tdw_agreement_record_post(comm, agreement));
    agreement->open = true;
    agreement->next = NULL;
    *(comm->oldest_open ? &comm->newest_open->next : &comm->oldest_open) = agreement;
    comm->newest_open = agreement;
    return TDW_OK;
}

static void describe(tdw_agreement_record *record, int rank, tdw_status status, tdw_call call,
                     uint64_t argument_hash)
{
    memset(record, 0, sizeof *record);
    record->argument_hash = argument_hash;
    record->failed_rank = rank;
    record->status = (uint8_t)status;
    record->least_call = record->greatest_call = (uint8_t)call;
    if (status != TDW_OK)
        memcpy(record->enclosed, tdw_last_error(),
               strnlen(tdw_last_error(), sizeof record->enclosed - 1));
}

tdw_status tdw_agreement_start(tdw_comm *comm, tdw_agreement *agreement, tdw_status status,
                               tdw_call call, uint64_t argument_hash, bool busy)
{
    describe(&agreement->mine, comm->rank, status, call, argument_hash);
    agreement->mine.busy = busy;
    agreement->enclosure = (tdw_enclosure){0};
    return post(comm, agreement);
}

tdw_status tdw_agreement_start_with(tdw_comm *comm, tdw_agreement *agreement, tdw_status status,
                                    tdw_call call, uint64_t argument_hash,
                                    const tdw_enclosure *enclosure)
{
    TDW_ASSERT(enclosure->bytes <= TDW_ENCLOSURE_BYTES);
    describe(&agreement->mine, comm->rank, status, call, argument_hash);
    if (enclosure->bytes > 0 && status == TDW_OK)
        memcpy(agreement->mine.enclosed, enclosure->value, enclosure->bytes);
    agreement->enclosure = *enclosure;
    return post(comm, agreement);
}

/* Other ranks may have started as many agreements as can be open, from the `first` notice on. MPI
 * cannot cancel those, so every rank goes that far. */
static tdw_status post_notices(tdw_comm *comm, uint64_t first, tdw_call call)
{
    while (comm->agreements + 1 - first < TDW_MOST_OPEN_AGREEMENTS)
        TRY(tdw_agreement_start(comm, &comm->notices[comm->agreements + 1 - first], NOTICE, call, 0,
                                false));
    return TDW_OK;
}

tdw_status tdw_agreement_depart(tdw_comm *comm, tdw_call call)
{
    return post_notices(comm, comm->agreements + 1, call);
}

static tdw_status heed_departure(tdw_comm *comm, const tdw_agreement *agreement)
{
    const tdw_agreement_record *all = &agreement->all;
    bool all_finalise =
        all->least_call == TDW_CALL_FINALIZE && all->greatest_call == TDW_CALL_FINALIZE;
    if (all->status != NOTICE || all_finalise || comm->departure)
        return TDW_OK;
    comm->departure = agreement->number;
    comm->departed_rank = all->failed_rank;
    return post_notices(comm, agreement->number, TDW_CALL_ABANDON);
}

/* Where MPI fails, the agreement closes as a failure, so that no later one waits behind it. */
static tdw_status test_oldest(tdw_comm *comm)
{
    tdw_agreement *agreement = comm->oldest_open;
    const tdw_enclosure *enclosure = &agreement->enclosure;
    bool closed = false;
    tdw_status status = tdw_agreement_record_test(comm, agreement, &closed);
    if (status != TDW_OK)
        describe(&agreement->all, comm->rank, status, agreement->mine.least_call, 0);
    else if (!closed)
        return TDW_OK;

    agreement->open = false;
    comm->oldest_open = agreement->next;
    if (enclosure->agreed && tdw_agreement_record_has_value(&agreement->all))
        enclosure->agreed(enclosure->context);
    TRY(status);
    return heed_departure(comm, agreement);
}

tdw_status tdw_agreement_test(tdw_comm *comm, tdw_agreement *agreement)
{
    while (comm->oldest_open && (!agreement || agreement->open)) {
        const tdw_agreement *oldest = comm->oldest_open;
        TRY(test_oldest(comm));
        if (comm->oldest_open == oldest)
            break;
    }
    return TDW_OK;
}

static const char *call_name(uint8_t call)
{
    static const char *const names[] = {
        [TDW_CALL_REDUCE_START] = "the start of a reduce",
        [TDW_CALL_RUNTIME_CREATE] = "tdw_runtime_create",
        [TDW_CALL_RUNTIME_DESTROY] = "tdw_runtime_destroy",
        [TDW_CALL_GRAPH_CREATE] = "tdw_graph_create",
        [TDW_CALL_MATCH_FACES] = "tdw_match_faces",
        [TDW_CALL_GRAPH_REVERSE] = "tdw_graph_reverse",
        [TDW_CALL_GRAPH_DESTROY] = "tdw_graph_destroy",
        [TDW_CALL_GRAPH_RUN] = "a graph run",
        [TDW_CALL_GRAPH_REDUCE] = "a graph reduce",
        [TDW_CALL_REDUCE] = "a reduce",
        [TDW_CALL_SCAN] = "a scan",
        [TDW_CALL_STATISTICS] = "tdw_runtime_statistics",
        [TDW_CALL_GRAPH_WRITE] = "tdw_graph_write_dot",
        [TDW_CALL_RUN_SET_CREATE] = "tdw_run_set_create",
        [TDW_CALL_STEP] = "a collective call",
        [TDW_CALL_DEFERRED] = "a collective call",
        [TDW_CALL_FINALIZE] = "MPI_Finalize",
        [TDW_CALL_ABANDON] = "tdw_runtime_abandon",
    };
    return names[call];
}

static void report_absent(tdw_comm *comm, const tdw_wait *wait, const tdw_agreement *agreement)
{
    char detail[128];
    const char *call = call_name(agreement->mine.least_call);
    if (comm->shared_records)
        snprintf(detail, sizeof detail, "it waits for rank %d to join %s", agreement->counted,
                 call);
    else
        snprintf(detail, sizeof detail, "it waits for other ranks to join %s", call);
    tdw_comm_report_stall(comm, wait, detail);
}

tdw_status tdw_agreement_wait(tdw_comm *comm, tdw_agreement *agreement)
{
    tdw_status failure = TDW_OK;
    for (tdw_wait wait = {0};;) {
        tdw_status status = tdw_agreement_test(comm, agreement);
        if (status != TDW_OK)
            failure = status;
        if (!agreement->open)
            return failure;
        if (tdw_comm_pause(comm, &wait) && comm->oldest_open)
            report_absent(comm, &wait, comm->oldest_open);
    }
}

bool tdw_agreement_failed(const tdw_agreement *agreement)
{
    return tdw_agreement_record_failed(&agreement->all);
}

bool tdw_agreement_busy(const tdw_agreement *agreement)
{
    return agreement->all.busy;
}

/* A rank that has only started a reduction has moved on, so it could not join a broadcast. All then
 * make do with the part of the message that is in the record. */
static tdw_status share_failure(tdw_comm *comm, const tdw_agreement_record *all)
{
    char message[TDW_MESSAGE_BYTES] = "";
    const bool broadcasts = all->least_call != TDW_CALL_REDUCE_START;
    snprintf(message, sizeof message, "%s", broadcasts ? tdw_last_error() : all->enclosed);
    if (broadcasts)
        TRY(tdw_comm_broadcast(comm, message, sizeof message, all->failed_rank));
    return comm->ranks > 1
               ? tdw_fail(all->status, "%s (found on rank %d)", message, all->failed_rank)
               : tdw_fail(all->status, "%s", message);
}

tdw_status tdw_agreement_result(tdw_comm *comm, const tdw_agreement *agreement, const char *what)
{
    const tdw_agreement_record *all = &agreement->all;
    TDW_ASSERT(!agreement->open);
    if (agreement->number >= comm->departure)
        TRY(tdw_comm_check_departure(comm));
    /* A rank that was busy must have stopped before any other moves on, and sends it more. It waits
     * for that in the next agreement, which this rank may have started already. */
    if (tdw_agreement_record_failed(all) && all->busy && comm->agreements == agreement->number)
        TRY(tdw_agreement_reach(comm, TDW_OK, TDW_CALL_STEP, 0, ""));
    if (all->least_call != all->greatest_call && all->greatest_call != TDW_CALL_DEFERRED)
        return tdw_fail(TDW_ERROR_USAGE,
                        "some ranks are in %s and others in %s. Every rank must make the same "
                        "collective calls in the same order",
                        call_name(all->least_call), call_name(all->greatest_call));
    if (all->status != TDW_OK)
        return share_failure(comm, all);
    if (all->hashes_differ)
        return tdw_fail(TDW_ERROR_ARGUMENT, "in %s, the ranks disagree on %s",
                        call_name(all->least_call), what);
    return TDW_OK;
}

tdw_status tdw_agreement_reach(tdw_comm *comm, tdw_status status, tdw_call call,
                               uint64_t argument_hash, const char *what)
{
    tdw_agreement agreement;
    TRY(tdw_agreement_start(comm, &agreement, status, call, argument_hash, false));
    TRY(tdw_agreement_wait(comm, &agreement));
    return tdw_agreement_result(comm, &agreement, what);
}
