/* Sending records to ranks that do not know who will write to them, during set-up. */
#ifndef TDW_SPARSE_EXCHANGE_H
#define TDW_SPARSE_EXCHANGE_H

#include "sparse/list.h"

#include <tideway/runtime.h>

struct record {
    int32_t rank; /* its destination or, once it has arrived, its sender */
    int32_t kind;
    int64_t word[4];
};

typedef LIST_OF(struct record) record_list;

tdw_status tdw_sparse_deliver(tdw_runtime *runtime, tdw_status status, record_list *records);

/* Collective. Agree on `status`, and replace the records with those that were sent here: by sender,
 * and from each in the order that it gave. */
static inline tdw_status tdw_sparse_exchange(tdw_runtime *runtime, tdw_status status,
                                             record_list *records)
{
    tdw_status agreed =
        tdw_runtime_ranks(runtime) > 1 ? tdw_sparse_deliver(runtime, status, records) : status;
    return agreed == TDW_OK ? status : agreed; /* as in tdw_sparse_agree() */
}

/* An id for a graph's node that needs no communication to work out. */
static inline int64_t node_id(int32_t rank, int64_t number)
{
    return (int64_t)rank << 32 | number;
}

#endif
