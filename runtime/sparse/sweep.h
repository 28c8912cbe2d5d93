/* A triangle's graph. Its nodes solve a tile, fill a message, or empty one into the ghosts. */
#ifndef TDW_SPARSE_SWEEP_H
#define TDW_SPARSE_SWEEP_H

#include "sparse/messages.h"
#include "sparse/segment.h"

#include <tideway/run.h>

struct task {
    enum { SOLVE_TILE, SEND, RECEIVE } kind;
    int32_t number; /* of the tile or the message */
};

/* Where a run's messages lie. */
struct payloads {
    int64_t *offset; /* per slot of the graph, and one more: in elements */
    size_t element_bytes;
    char *buffer;
};

struct sweep {
    struct triangle triangle;
    struct messages sends, receives;
    LIST_OF(struct task) tasks; /* per node */
    tdw_graph *graph;
    struct payloads unknowns; /* an element has a row's value in every vector */
};

/* The elements that travel for a row or ghost. */
typedef int64_t payload_length(const void *context, int32_t slot);

/* Collective. Set the triangle's side and the messages first. */
tdw_status tdw_sparse_build_graph(const struct structure *structure, tdw_status status,
                                  const struct tiling *tiling, struct sweep *sweep);

/* Set the offsets. Without `length`, each row has one element. */
tdw_status tdw_sparse_place_payloads(const struct sweep *sweep, payload_length *length,
                                     const void *context, struct payloads *payloads);

/* Make the buffer, unless it is there for elements of this size. */
tdw_status tdw_sparse_size_payloads(const struct sweep *sweep, size_t element_bytes,
                                    struct payloads *payloads);
void tdw_sparse_free_payloads(struct payloads *payloads);

/* The message that a node sends or receives, and its payload. */
static inline const struct message *message_of(const struct sweep *sweep, struct task task,
                                               const int32_t **slots)
{
    const struct messages *messages = task.kind == SEND ? &sweep->sends : &sweep->receives;
    *slots = &messages->slots.at[messages->list.at[task.number].first];
    return &messages->list.at[task.number];
}

/* A node that receives has one predecessor: the node that sends. */
static inline int32_t payload_slot(const struct sweep *sweep, int32_t node)
{
    return sweep->tasks.at[node].kind == SEND
               ? node
               : tdw_graph_slots(sweep->graph)[tdw_graph_row_start(sweep->graph)[node]];
}

static inline void *payload_of(const struct sweep *sweep, const struct payloads *payloads,
                               int32_t node)
{
    return payloads->buffer +
           (size_t)payloads->offset[payload_slot(sweep, node)] * payloads->element_bytes;
}

struct sweep_run {
    const struct sweep *sweep;
    const struct payloads *payloads;
    tdw_graph_body *body;
    void *context;
};

/* Collective. Agree on `status`, and run `count` sweeps, one after the other on each rank. */
tdw_status tdw_sparse_run(tdw_runtime *runtime, tdw_run_set *set, tdw_status status,
                          const struct sweep_run *runs, int32_t count);

#endif
