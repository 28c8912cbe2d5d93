/* What travels in a sweep. A message follows a tile, with rows that one other rank reads. */
#ifndef TDW_SPARSE_MESSAGES_H
#define TDW_SPARSE_MESSAGES_H

#include "sparse/exchange.h"
#include "sparse/tiling.h"

struct message {
    int32_t first, count; /* in the list of slots */
    int64_t source;       /* its tile or, for a receiver, the id of the node that sends it */
};

struct messages {
    LIST_OF(struct message) list;
    LIST_OF(int32_t) slots; /* the rows that are sent, or the ghosts that are received */
};

/* Collective. Agree on `status`, and learn from its reader which sweeps need each exported row. */
tdw_status tdw_sparse_subscribe(struct structure *structure, tdw_status status);

/* List the messages by tile, and add records that tell their readers, with `side` as their kind.
 * The node that sends message k must have node_id(rank, k). */
tdw_status tdw_sparse_list_sends(const struct structure *structure, const struct tiling *tiling,
                                 enum side side, struct messages *sends, record_list *records);

/* List the messages that the records of this `side` tell of. */
tdw_status tdw_sparse_list_receives(const record_list *records, enum side side, int32_t ghosts,
                                    struct messages *receives);

void tdw_sparse_free_messages(struct messages *messages);

#endif
