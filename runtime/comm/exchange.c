/* Sparse exchange. Senders announce their counts by the non-blocking consensus of Hoefler, Siebert
 * and Lumsdaine. The records follow once every rank has found room for them. */
#include "comm/exchange.h"

#include "base/memory.h"
#include "base/sort.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tideway/graph.h>

/* MPI 3 counts in int. */
enum { PIECE_WORDS = 1 << 26 };

/* The records for one rank, or from one. */
struct parcel {
    int32_t rank, count;
};

struct parcels {
    struct parcel *parcel;
    int32_t count, capacity;
};

struct exchange {
    tdw_mail sorted, received;
    struct parcels outgoing, incoming;
    MPI_Request *requests;
    int pending;
};

tdw_status tdw_mail_create(tdw_mail *mail, int64_t capacity, int32_t width)
{
    *mail = (tdw_mail){.width = width};
    if (capacity > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT,
                        "a rank would hold %" PRId64 " records while linking the graph, and the "
                        "limit is %d. Use more ranks",
                        capacity, TDW_MAX_GRAPH_SIZE);
    TRY(TDW_NEW(mail->rank, capacity));
    return TDW_NEW(mail->words, capacity * width);
}

void tdw_mail_free(tdw_mail *mail)
{
    tdw_free(mail->rank);
    tdw_free(mail->words);
    *mail = (tdw_mail){0};
}

static tdw_status append(struct parcels *list, struct parcel parcel)
{
    if (list->count == list->capacity) {
        struct parcel *larger;
        TRY(TDW_NEW(larger, 2 * list->capacity + 8));
        for (int32_t k = 0; k < list->count; k++)
            larger[k] = list->parcel[k];
        tdw_free(list->parcel);
        *list = (struct parcels){larger, list->count, 2 * list->capacity + 8};
    }
    list->parcel[list->count++] = parcel;
    return TDW_OK;
}

static tdw_status copy_in_order(struct exchange *exchange, const tdw_mail *mail,
                                const int32_t *order)
{
    struct parcels *outgoing = &exchange->outgoing;
    TRY(tdw_mail_create(&exchange->sorted, mail->count, mail->width));
    for (int32_t k = 0; k < mail->count; k++) {
        int32_t rank = mail->rank[order[k]];
        memcpy(tdw_mail_add(&exchange->sorted, rank), tdw_mail_record(mail, order[k]),
               (size_t)mail->width * sizeof *mail->words);
        if (outgoing->count == 0 || outgoing->parcel[outgoing->count - 1].rank != rank)
            TRY(append(outgoing, (struct parcel){rank, 0}));
        outgoing->parcel[outgoing->count - 1].count++;
    }
    return TDW_NEW(exchange->requests, outgoing->count);
}

tdw_status tdw_mail_sort(const tdw_mail *mail, int32_t word, int32_t **order)
{
    uint64_t *keys;
    TRY(TDW_NEW(keys, mail->count));
    for (int32_t k = 0; k < mail->count; k++)
        keys[k] =
            tdw_signed_key(word == TDW_MAIL_RANK ? mail->rank[k] : tdw_mail_record(mail, k)[word]);
    tdw_status status = tdw_sorted_indices(order, mail->count, keys);
    tdw_free(keys);
    return status;
}

static tdw_status sort_by_destination(struct exchange *exchange, const tdw_mail *mail)
{
    int32_t *order = NULL;
    tdw_status status = tdw_mail_sort(mail, TDW_MAIL_RANK, &order);
    if (status == TDW_OK)
        status = copy_in_order(exchange, mail, order);
    tdw_free(order);
    return status;
}

/* A synchronous send completes once it is received. So when every rank has finished its sends and
 * entered the barrier, no announcement is in flight. A rank that has failed still listens. */
static tdw_status announce(tdw_comm *comm, struct exchange *exchange, tdw_status *status)
{
    int sends = *status == TDW_OK ? exchange->outgoing.count : 0;
    for (int k = 0; k < sends; k++) {
        const struct parcel *parcel = &exchange->outgoing.parcel[k];
        TRY(TDW_MPI(MPI_Issend(&parcel->count, 1, MPI_INT32_T, parcel->rank, TDW_TAG_ANNOUNCE,
                               comm->all, &exchange->requests[k])));
    }
    MPI_Request barrier = MPI_REQUEST_NULL;
    tdw_wait wait = {0};
    for (int sent = 0, finished = 0; !finished;) {
        int found, done = 0;
        MPI_Status from;
        TRY(TDW_MPI(MPI_Iprobe(MPI_ANY_SOURCE, TDW_TAG_ANNOUNCE, comm->all, &found, &from)));
        if (found) {
            struct parcel parcel = {.rank = from.MPI_SOURCE};
            TRY(TDW_MPI(MPI_Recv(&parcel.count, 1, MPI_INT32_T, parcel.rank, TDW_TAG_ANNOUNCE,
                                 comm->all, MPI_STATUS_IGNORE)));
            if (*status == TDW_OK)
                *status = append(&exchange->incoming, parcel);
        } else if (sent < sends) {
            TRY(TDW_MPI(MPI_Test(&exchange->requests[sent], &done, MPI_STATUS_IGNORE)));
            sent += done;
        } else if (barrier == MPI_REQUEST_NULL) {
            TRY(TDW_MPI(MPI_Ibarrier(comm->all, &barrier)));
        } else {
            TRY(TDW_MPI(MPI_Test(&barrier, &finished, MPI_STATUS_IGNORE)));
        }
        if (!found && !done && tdw_comm_pause(comm, &wait))
            tdw_comm_report_stall(comm, &wait, "it waits for other ranks to link a graph");
    }
    return TDW_OK;
}

static int by_rank(const void *left, const void *right)
{
    return ((const struct parcel *)left)->rank - ((const struct parcel *)right)->rank;
}

static tdw_status make_room(struct exchange *exchange)
{
    struct parcels *incoming = &exchange->incoming;
    int32_t width = exchange->sorted.width;
    int64_t records = 0;
    if (incoming->count > 0)
        qsort(incoming->parcel, (size_t)incoming->count, sizeof *incoming->parcel, by_rank);
    for (int32_t k = 0; k < incoming->count; k++)
        records += incoming->parcel[k].count;
    TRY(tdw_mail_create(&exchange->received, records, width));
    for (int32_t k = 0; k < incoming->count; k++)
        for (int32_t record = 0; record < incoming->parcel[k].count; record++)
            tdw_mail_add(&exchange->received, incoming->parcel[k].rank);
    tdw_free(exchange->requests);
    return TDW_NEW(exchange->requests,
                   incoming->count + exchange->outgoing.count +
                       (records + exchange->sorted.count) * width / PIECE_WORDS);
}

static tdw_status post(tdw_comm *comm, struct exchange *exchange, bool send)
{
    const struct parcels *list = send ? &exchange->outgoing : &exchange->incoming;
    int64_t *words = send ? exchange->sorted.words : exchange->received.words;
    for (int32_t k = 0; k < list->count; k++) {
        int rank = list->parcel[k].rank;
        for (int64_t left = (int64_t)list->parcel[k].count * exchange->sorted.width; left > 0;) {
            int count = (int)TDW_MIN(left, PIECE_WORDS);
            MPI_Request *request = &exchange->requests[exchange->pending++];
            TRY(send ? TDW_MPI(MPI_Isend(words, count, MPI_INT64_T, rank, TDW_TAG_RECORDS,
                                         comm->all, request))
                     : TDW_MPI(MPI_Irecv(words, count, MPI_INT64_T, rank, TDW_TAG_RECORDS,
                                         comm->all, request)));
            words += count;
            left -= count;
        }
    }
    return TDW_OK;
}

static tdw_status deliver(tdw_comm *comm, struct exchange *exchange, tdw_status status)
{
    TRY(announce(comm, exchange, &status));
    TRY(tdw_comm_agree(comm, status == TDW_OK ? make_room(exchange) : status));
    TRY(post(comm, exchange, false));
    TRY(post(comm, exchange, true));
    return tdw_comm_wait(comm, exchange->pending, exchange->requests);
}

tdw_status tdw_mail_swap(tdw_comm *comm, tdw_status status, tdw_mail *mail)
{
    struct exchange exchange = {0};
    if (status == TDW_OK)
        status = sort_by_destination(&exchange, mail);
    tdw_mail_free(mail);
    status = deliver(comm, &exchange, status);
    *mail = exchange.received;
    tdw_mail_free(&exchange.sorted);
    tdw_free(exchange.outgoing.parcel);
    tdw_free(exchange.incoming.parcel);
    tdw_free(exchange.requests);
    return status;
}
