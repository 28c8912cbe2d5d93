/* Sending records to ranks that do not know who will write to them. Time and memory follow the
 * records and their destinations, not the number of ranks. */
#ifndef TDW_COMM_EXCHANGE_H
#define TDW_COMM_EXCHANGE_H

#include "comm/agreement.h"

/* Records of `width` words, each with the rank that it goes to or came from. */
typedef struct tdw_records {
    int32_t count, width;
    int32_t *rank;
    int64_t *words;
} tdw_records;

/* Make room for `capacity` records. Free them whatever this returns. */
tdw_status tdw_records_create(tdw_records *records, int64_t capacity, int32_t width);
void tdw_records_free(tdw_records *records);

static inline int64_t *tdw_record_at(const tdw_records *records, int32_t record)
{
    return &records->words[(size_t)record * (size_t)records->width];
}

/* Append a record, and return its words to fill in. */
static inline int64_t *tdw_records_add(tdw_records *records, int32_t rank)
{
    records->rank[records->count] = rank;
    return tdw_record_at(records, records->count++);
}

enum { TDW_BY_RANK = -1 };

/* Point `order` at the records' numbers, sorted stably by one of their words or by their rank. */
tdw_status tdw_records_sort(const tdw_records *records, int32_t word, int32_t **order);

tdw_status tdw_records_exchange(tdw_comm *comm, tdw_status status, tdw_records *records);

/* Collective. Agree on `status`, and replace the records with what was sent here: by sender, and
 * from each in the order that it gave. Free the records whatever this returns. */
static inline tdw_status tdw_exchange(tdw_comm *comm, tdw_status status, tdw_records *records)
{
    tdw_status agreed = comm->ranks > 1 ? tdw_records_exchange(comm, status, records) : status;
    return agreed == TDW_OK ? status : agreed; /* as in tdw_comm_agree_on() */
}

#endif
