/* Channels: frames, in order, each way between a rank and a neighbour, over any transport.
 *
 * A runtime has one channel for each rank that any of its graphs has needed. One-sided channels
 * take their rings from a bounded pool, and further neighbours are served by messages. One thread
 * at a time sends and receives. */
#ifndef TDW_COMM_CHANNEL_H
#define TDW_COMM_CHANNEL_H

#include "comm/agreement.h"
#include "comm/ring.h"

enum { TDW_TAG_FRAME = TDW_TAG_PLAIN + 1, TDW_TAG_BULK, TDW_TAG_WALK, TDW_TAG_DIFFUSION };

enum { TDW_NO_RING = -1, TDW_PENDING_SENDS = 32 };

/* A rank that has waited this long flushes its puts. */
enum { TDW_FLUSH_NS = 10000 };

/* What precedes each ring in a window. The neighbour writes it. */
typedef struct tdw_ring_control {
    alignas(TDW_LINE) _Atomic uint64_t credit[TDW_RING_QUANTA]; /* for this rank's frames */
    uint64_t nonce;
} tdw_ring_control;

typedef struct tdw_channel {
    int rank;
    int32_t index; /* in the order of connection */
    tdw_transport transport;
    tdw_ring out, in;
    tdw_ring_control *control;

    tdw_ring_control *their_control; /* shared */

    MPI_Aint their_control_at; /* rma: in the neighbour's window */
    bool unflushed;
    uint64_t flushed; /* its frames before this position are complete there */

    /* Message: the frames in `out` whose sends have not completed, oldest first. */
    int32_t first_send, sends;
    MPI_Request request[TDW_PENDING_SENDS];
    uint64_t end[TDW_PENDING_SENDS];

    struct tdw_channel *next; /* of the same transport */
} tdw_channel;

/* A window, cut into rings. */
typedef struct tdw_ring_pool {
    MPI_Win window;
    char *base, *first; /* the window's, and its first ring's control. NULL if it is not open. */
    int32_t rings, taken;
    size_t stride;
} tdw_ring_pool;

typedef struct tdw_channels {
    tdw_comm *comm;
    tdw_transport on_host, between;
    uint64_t capacity;  /* of every ring, on every rank */
    size_t frame_bytes; /* the most in a usual frame, after its header */

    tdw_channel **by_rank; /* ascending */
    int32_t count;
    tdw_channel *served[TDW_TRANSPORT_MESSAGE + 1]; /* a list for each transport */
    tdw_ring_pool pool[TDW_TRANSPORT_RMA + 1];

    char *scratch;     /* a frame on its way into a put, or out of a message */
    int64_t in_flight; /* messages that this rank has sent, less those it has received */
    uint32_t polls;
} tdw_channels;

/* Take a frame, or return false to be offered it again. Only the shared transport allows that. */
typedef bool tdw_frame_reader(void *context, tdw_channel *channel, const void *frame, size_t bytes);

typedef struct tdw_receiver {
    tdw_frame_reader *read;
    void *context;
    bool drains; /* it takes all that has come. Otherwise one frame is enough, and it will soon ask
                    again. */
    bool moved;  /* set if a frame was taken */
} tdw_receiver;

typedef struct tdw_transport_methods {
    /* Point `frame` at room for `frame_bytes`, or at NULL if the channel is full. */
    tdw_status (*reserve)(tdw_channels *set, tdw_channel *channel, void **frame);
    /* Send what was written there: a whole number of words, and at least one. */
    tdw_status (*send)(tdw_channels *set, tdw_channel *channel, size_t bytes);
    /* Offer what has come on all the transport's channels. */
    tdw_status (*receive)(tdw_channels *set, tdw_receiver *receiver);
} tdw_transport_methods;

extern const tdw_transport_methods tdw_shared_methods, tdw_rma_methods, tdw_message_methods;

static inline const tdw_transport_methods *tdw_methods_of(tdw_transport transport)
{
    return transport == TDW_TRANSPORT_SHARED ? &tdw_shared_methods
           : transport == TDW_TRANSPORT_RMA  ? &tdw_rma_methods
                                             : &tdw_message_methods;
}

/* Offer what has come, on the shared channels alone unless this thread `may_call_mpi`. */
static inline tdw_status tdw_channels_receive(tdw_channels *set, bool may_call_mpi,
                                              tdw_receiver *receiver)
{
    tdw_transport last = may_call_mpi ? TDW_TRANSPORT_MESSAGE : TDW_TRANSPORT_SHARED;
    for (tdw_transport kind = TDW_TRANSPORT_SHARED; kind <= last; kind++)
        if (set->served[kind])
            TRY(tdw_methods_of(kind)->receive(set, receiver));
    return TDW_OK;
}

/* Whether a shared channel has room now for a frame of `bytes`, which may be more than usual, and
 * would still have room after it. */
bool tdw_shared_channel_has_spare_room(tdw_channel *channel, size_t bytes);

/* Whether a shared channel has a frame to read. */
static inline bool tdw_channel_has_frame(const tdw_channel *channel)
{
    const tdw_ring *in = &channel->in;
    /* Relaxed: the receive that follows acquires. */
    return tdw_frame_length(in, atomic_load_explicit(&tdw_ring_frame(in, in->cursor)->stamp,
                                                     memory_order_relaxed)) != 0;
}

/* MPI need not move a put before a flush. */
tdw_status tdw_channels_flush(tdw_channels *set);

/* Collective. Receive and drop what is still on its way, so that every send completes. */
tdw_status tdw_channels_drain(tdw_channels *set);

static inline tdw_channel *tdw_channels_find(const tdw_channels *set, int rank)
{
    int32_t k = 0;
    for (int32_t span = set->count; span > 1; span -= span / 2)
        k += set->by_rank[k + span / 2]->rank <= rank ? span / 2 : 0;
    return set->count > 0 && set->by_rank[k]->rank == rank ? set->by_rank[k] : NULL;
}

#endif
