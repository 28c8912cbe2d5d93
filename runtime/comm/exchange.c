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
struct message {
    int32_t rank, count;
};

struct messages {
    struct message *message;
    int32_t count, capacity;
};

struct exchange {
    tdw_records sorted, received;
    struct messages outgoing, incoming;
    MPI_Request *requests;
    int pending;
};

tdw_status tdw_records_create(tdw_records *records, int64_t capacity, int32_t width)
{
    *records = (tdw_records){.width = width};
    if (capacity > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT,
                        "a rank would hold %" PRId64 " records while linking the graph, and the "
                        "limit is %d. Use more ranks",
                        capacity, TDW_MAX_GRAPH_SIZE);
    TRY(TDW_NEW_RAW(records->rank, capacity));
    return TDW_NEW_RAW(records->words, capacity * width);
}

void tdw_records_free(tdw_records *records)
{
    tdw_free(records->rank);
    tdw_free(records->words);
    *records = (tdw_records){0};
}

static tdw_status append(struct messages *list, struct message message)
{
    if (list->count == list->capacity) {
        struct message *larger;
        TRY(TDW_NEW(larger, 2 * list->capacity + 8));
        for (int32_t k = 0; k < list->count; k++)
            larger[k] = list->message[k];
        tdw_free(list->message);
        *list = (struct messages){larger, list->count, 2 * list->capacity + 8};
    }
    list->message[list->count++] = message;
    return TDW_OK;
}

static tdw_status list_messages(struct exchange *exchange)
{
    const tdw_records *sorted = &exchange->sorted;
    for (int32_t first = 0, end = 0; first < sorted->count; first = end) {
        while (end < sorted->count && sorted->rank[end] == sorted->rank[first])
            end++;
        TRY(append(&exchange->outgoing, (struct message){sorted->rank[first], end - first}));
    }
    return TDW_NEW(exchange->requests, exchange->outgoing.count);
}

tdw_status tdw_records_sort(const tdw_records *records, int32_t word, int32_t **order)
{
    uint64_t *keys;
    TRY(TDW_NEW_RAW(keys, records->count));
    for (int32_t k = 0; k < records->count; k++)
        keys[k] = tdw_signed_key(word == TDW_BY_RANK ? records->rank[k]
                                                     : tdw_record_at(records, k)[word]);
    tdw_status status = tdw_sorted_indices(order, records->count, keys);
    tdw_free(keys);
    return status;
}

/* Most callers list their records by rank already. */
static tdw_status sort_by_destination(tdw_records *records, tdw_records *sorted)
{
    bool in_order = true;
    for (int32_t k = 1; k < records->count; k++)
        in_order &= records->rank[k - 1] <= records->rank[k];
    if (in_order) {
        *sorted = *records;
        *records = (tdw_records){0};
        return TDW_OK;
    }
    int32_t *order = NULL;
    tdw_status status = tdw_records_sort(records, TDW_BY_RANK, &order);
    if (status == TDW_OK)
        status = tdw_records_create(sorted, records->count, records->width);
    for (int32_t k = 0; k < records->count && status == TDW_OK; k++)
        memcpy(tdw_records_add(sorted, records->rank[order[k]]), tdw_record_at(records, order[k]),
               (size_t)records->width * sizeof *records->words);
    tdw_free(order);
    return status;
}

/* A synchronous send completes once it is received. So when every rank has finished its sends and
 * entered the barrier, no announcement is in flight. A rank that has failed still listens. */
static tdw_status announce(tdw_comm *comm, struct exchange *exchange, tdw_status *status)
{
    int sends = *status == TDW_OK ? exchange->outgoing.count : 0;
    for (int k = 0; k < sends; k++) {
        const struct message *message = &exchange->outgoing.message[k];
        TRY(TDW_MPI(MPI_Issend(&message->count, 1, MPI_INT32_T, message->rank, TDW_TAG_ANNOUNCE,
                               comm->all, &exchange->requests[k])));
    }
    MPI_Request barrier = MPI_REQUEST_NULL;
    tdw_wait wait = {0};
    for (int sent = 0, finished = 0; !finished;) {
        int found, done = 0;
        MPI_Status from;
        TRY(TDW_MPI(MPI_Iprobe(MPI_ANY_SOURCE, TDW_TAG_ANNOUNCE, comm->all, &found, &from)));
        if (found) {
            struct message message = {.rank = from.MPI_SOURCE};
            TRY(TDW_MPI(MPI_Recv(&message.count, 1, MPI_INT32_T, message.rank, TDW_TAG_ANNOUNCE,
                                 comm->all, MPI_STATUS_IGNORE)));
            if (*status == TDW_OK)
                *status = append(&exchange->incoming, message);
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
    return ((const struct message *)left)->rank - ((const struct message *)right)->rank;
}

static tdw_status make_room(struct exchange *exchange)
{
    struct messages *incoming = &exchange->incoming;
    int32_t width = exchange->sorted.width;
    int64_t total = 0;
    if (incoming->count > 0)
        qsort(incoming->message, (size_t)incoming->count, sizeof *incoming->message, by_rank);
    for (int32_t k = 0; k < incoming->count; k++)
        total += incoming->message[k].count;
    TRY(tdw_records_create(&exchange->received, total, width));
    int32_t *rank = exchange->received.rank;
    for (int32_t k = 0; k < incoming->count; k++)
        for (struct message message = incoming->message[k]; message.count > 0; message.count--)
            *rank++ = message.rank;
    exchange->received.count = (int32_t)total;
    tdw_free(exchange->requests);
    return TDW_NEW(exchange->requests, incoming->count + exchange->outgoing.count +
                                           (total + exchange->sorted.count) * width / PIECE_WORDS);
}

static tdw_status post(tdw_comm *comm, struct exchange *exchange, bool send)
{
    const struct messages *list = send ? &exchange->outgoing : &exchange->incoming;
    int64_t *words = send ? exchange->sorted.words : exchange->received.words;
    for (int32_t k = 0; k < list->count; k++) {
        int rank = list->message[k].rank;
        for (int64_t left = (int64_t)list->message[k].count * exchange->sorted.width; left > 0;) {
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

tdw_status tdw_records_exchange(tdw_comm *comm, tdw_status status, tdw_records *records)
{
    struct exchange exchange = {0};
    if (status == TDW_OK)
        status = sort_by_destination(records, &exchange.sorted);
    if (status == TDW_OK)
        status = list_messages(&exchange);
    tdw_records_free(records);
    status = deliver(comm, &exchange, status);
    *records = exchange.received;
    tdw_records_free(&exchange.sorted);
    tdw_free(exchange.outgoing.message);
    tdw_free(exchange.incoming.message);
    tdw_free(exchange.requests);
    return status;
}
