/* Three ways to bring the ranks' records together: shared memory, messages between a few ranks, and
 * MPI_Iallreduce. In the first two, each rank reads every record. */
#include "comm/agreement_record.h"

#include <string.h>

/* With at most k open, a rank starts agreement n only after it has closed n - k. Every rank had
 * then started n - k, and so closed n - 2k, whose place is therefore free. */
enum { RING = 2 * TDW_MOST_OPEN_AGREEMENTS };

enum { HEADER_BYTES = offsetof(tdw_agreement_record, enclosed) };

/* One rank's. */
struct tdw_shared_records {
    struct place {
        alignas(TDW_LINE) _Atomic uint64_t number;
        tdw_agreement_record record;
    } place[RING];
};

size_t tdw_agreement_shared_bytes(const tdw_comm *comm)
{
    return (size_t)comm->ranks * sizeof(struct tdw_shared_records);
}

void tdw_shared_records_clear(const tdw_comm *comm, void *memory)
{
    struct tdw_shared_records *records = memory;
    memset(&records[comm->rank], 0, sizeof *records);
}

static void join_headers(const tdw_agreement_record *other, tdw_agreement_record *all)
{
    if (other->status > all->status ||
        (other->status == all->status && other->failed_rank < all->failed_rank)) {
        all->status = other->status;
        all->failed_rank = other->failed_rank;
        if (other->status != TDW_OK)
            memcpy(all->enclosed, other->enclosed, sizeof all->enclosed);
    }
    all->least_call = TDW_MIN(all->least_call, other->least_call);
    all->greatest_call = TDW_MAX(all->greatest_call, other->greatest_call);
    all->hashes_differ |= other->hashes_differ || other->argument_hash != all->argument_hash;
    all->busy |= other->busy;
}

/* MPI may have any rank join the records of any others, so the key covers what they are for. */
static uint64_t key_of(const tdw_agreement_record *record)
{
    return record->argument_hash + ((uint64_t)record->number << 8 | record->least_call);
}

static void join_records(void *earlier, void *later, int *count, MPI_Datatype *datatype)
{
    for (int k = 0; k < *count; k++) {
        const tdw_agreement_record *other = (const tdw_agreement_record *)earlier + k;
        tdw_agreement_record *all = (tdw_agreement_record *)later + k;
        join_headers(other, all);
        const tdw_user_op *op =
            tdw_agreement_record_has_value(all) ? tdw_user_op_find(*datatype, key_of(all)) : NULL;
        if (op)
            op->join(op->context, other->enclosed, all->enclosed, 1);
    }
}

static tdw_status post_to_allreduce(tdw_comm *comm, tdw_agreement *agreement)
{
    const tdw_enclosure *enclosure = &agreement->enclosure;
    if (!comm->has_record_op)
        TRY(tdw_user_op_create(sizeof agreement->all, join_records, false, &comm->record_type,
                               &comm->record_op));
    comm->has_record_op = true;
    agreement->op = (tdw_user_op){enclosure->join, enclosure->context, comm->record_type,
                                  key_of(&agreement->mine), NULL};
    if (enclosure->bytes > 0)
        tdw_user_op_list(&agreement->op);
    tdw_status status =
        TDW_MPI(MPI_Iallreduce(&agreement->mine, &agreement->all, 1, comm->record_type,
                               comm->record_op, comm->all, agreement->requests));
    if (status != TDW_OK && enclosure->bytes > 0)
        tdw_user_op_unlist(&agreement->op);
    return status;
}

static tdw_status test_allreduce(tdw_agreement *agreement, bool *closed)
{
    int done = 0;
    const tdw_status status = TDW_MPI(MPI_Test(agreement->requests, &done, MPI_STATUS_IGNORE));
    *closed = done != 0;
    if ((*closed || status != TDW_OK) && agreement->enclosure.bytes > 0)
        tdw_user_op_unlist(&agreement->op);
    return status;
}

static size_t bytes_in_use(const tdw_agreement *agreement)
{
    return agreement->mine.status == TDW_OK ? HEADER_BYTES + agreement->enclosure.bytes
                                            : sizeof agreement->mine;
}

/* Messages between two ranks keep their order, and so meet the right agreement. */
static tdw_status post_to_each_rank(const tdw_comm *comm, tdw_agreement *agreement)
{
    MPI_Request *request = agreement->requests;
    for (int rank = 0; rank < comm->ranks; rank++) {
        if (rank == comm->rank)
            continue;
        TRY(TDW_MPI(MPI_Isend(&agreement->mine, (int)bytes_in_use(agreement), MPI_BYTE, rank,
                              TDW_TAG_AGREEMENT, comm->started, request++)));
        TRY(TDW_MPI(MPI_Irecv(&agreement->received[rank], sizeof agreement->mine, MPI_BYTE, rank,
                              TDW_TAG_AGREEMENT, comm->started, request++)));
    }
    return TDW_OK;
}

static struct place *place_of(const tdw_comm *comm, const tdw_agreement *agreement, int rank)
{
    return &comm->shared_records[rank].place[agreement->number % RING];
}

tdw_status tdw_agreement_record_post(tdw_comm *comm, tdw_agreement *agreement)
{
    if (!tdw_agreements_show_each_rank(comm))
        return post_to_allreduce(comm, agreement);
    if (comm->shared_records) {
        struct place *place = place_of(comm, agreement, comm->rank);
        memcpy(&place->record, &agreement->mine, bytes_in_use(agreement));
        /* Release: pairs with the acquire in has_arrived(), so the record is visible first. */
        atomic_store_explicit(&place->number, agreement->number, memory_order_release);
    } else {
        TRY(post_to_each_rank(comm, agreement));
    }
    agreement->all = agreement->mine;
    agreement->counted = 0;
    return TDW_OK;
}

static bool has_arrived(const tdw_comm *comm, const tdw_agreement *agreement, int rank)
{
    const uint64_t number =
        atomic_load_explicit(&place_of(comm, agreement, rank)->number, memory_order_acquire);
    TDW_ASSERT(number <= agreement->number);
    return number == agreement->number;
}

static const tdw_agreement_record *record_of(const tdw_comm *comm, const tdw_agreement *agreement,
                                             int rank)
{
    return rank == comm->rank     ? &agreement->mine
           : comm->shared_records ? &place_of(comm, agreement, rank)->record
                                  : &agreement->received[rank];
}

/* Combine the values of the ranks below `end`. */
static void join_values(const tdw_comm *comm, const tdw_agreement *agreement, int end, void *result)
{
    const tdw_enclosure *enclosure = &agreement->enclosure;
    if (end > 0)
        memcpy(result, record_of(comm, agreement, end - 1)->enclosed, enclosure->bytes);
    for (int rank = end - 2; rank >= 0; rank--)
        enclosure->join(enclosure->context, record_of(comm, agreement, rank)->enclosed, result, 1);
}

tdw_status tdw_agreement_record_test(const tdw_comm *comm, tdw_agreement *agreement, bool *closed)
{
    if (!tdw_agreements_show_each_rank(comm))
        return test_allreduce(agreement, closed);
    int received = 1;
    *closed = false;
    if (!comm->shared_records)
        TRY(TDW_MPI(MPI_Testall(2 * (comm->ranks - 1), agreement->requests, &received,
                                MPI_STATUSES_IGNORE)));
    for (; received && agreement->counted < comm->ranks; agreement->counted++) {
        if (agreement->counted == comm->rank)
            continue;
        if (comm->shared_records && !has_arrived(comm, agreement, agreement->counted))
            return TDW_OK;
        join_headers(record_of(comm, agreement, agreement->counted), &agreement->all);
    }
    *closed = received != 0;
    if (!*closed || agreement->enclosure.bytes == 0 ||
        !tdw_agreement_record_has_value(&agreement->all))
        return TDW_OK;
    join_values(comm, agreement, comm->ranks, agreement->all.enclosed);
    if (agreement->enclosure.lower)
        join_values(comm, agreement, comm->rank, agreement->enclosure.lower);
    return TDW_OK;
}
