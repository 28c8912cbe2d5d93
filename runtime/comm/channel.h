/* Channels: an ordered byte stream each way between neighbouring ranks, over any transport.
 *
 * A sender writes into `out` and publishes. A receiver polls, reads from `in` and acknowledges.
 * One thread at a time uses a set of channels. */
#ifndef TDW_COMM_CHANNEL_H
#define TDW_COMM_CHANNEL_H

#include "comm/agreement.h"
#include "comm/ring.h"
#include "comm/window.h"

/* Where in a rank's window one neighbour writes. */
typedef struct tdw_address {
    uint64_t capacity;
    uint64_t ring, tail, credit; /* offsets */
    uint64_t nonce;
} tdw_address;

typedef struct tdw_channel {
    int rank, host_rank;
    tdw_transport transport;
    tdw_ring out, in;
    tdw_address here, there;
    _Atomic uint64_t *tail_here, *credit_here, *tail_there, *credit_there; /* shared only */
} tdw_channel;

typedef struct tdw_channels {
    tdw_comm *comm;
    tdw_channel *channel; /* by increasing rank */
    int32_t count;
    int32_t served[TDW_TRANSPORT_MESSAGE + 1]; /* channels by transport */
    MPI_Request *requests;                     /* two per channel */
    bool opened[TDW_TRANSPORT_MESSAGE + 1];    /* the same on every rank */

    MPI_Win shared;

    MPI_Win rma;
    MPI_Aint counters_at; /* in the window: each rma channel's tail and credit */
    uint64_t *counters;   /* as last read */
    char *rma_rings;      /* the outgoing ones */

    MPI_Comm messages;
    char *message_rings;
} tdw_channels;

/* Collective. Open a channel to each of `ranks`, which ascend and each list this rank in turn.
 * If `fall_back`, messages replace a window that fails. Close the set whatever this returns. */
tdw_status tdw_channels_open(tdw_channels *set, tdw_comm *comm, const int32_t *ranks, int32_t count,
                             tdw_transport on_host, tdw_transport between, bool fall_back);

/* Collective. Bytes that were never read are dropped. */
void tdw_channels_close(tdw_channels *set);

/* Whether using the set calls MPI, so that only some threads may. */
static inline bool tdw_channels_call_mpi(const tdw_channels *set)
{
    return set->served[TDW_TRANSPORT_SHARED] < set->count;
}

/* Whether a poll would find something to read. All the channels must be shared ones. */
static inline bool tdw_channels_have_news(const tdw_channels *set)
{
    for (const tdw_channel *channel = set->channel; channel < set->channel + set->count;
         channel++) {
        __builtin_prefetch(tdw_ring_at(&channel->in, channel->in.cursor));
        /* Relaxed: the poll that follows acquires. */
        if (atomic_load_explicit(channel->tail_here, memory_order_relaxed) != channel->in.cursor)
            return true;
    }
    return false;
}

/* Bring each channel's `in.tail` and `out.credit` up to date. */
tdw_status tdw_channels_poll(tdw_channels *set);

/* Send what has been written. */
tdw_status tdw_channel_publish(tdw_channels *set, tdw_channel *channel);

/* Return credit for what has been read. */
tdw_status tdw_channel_acknowledge(tdw_channels *set, tdw_channel *channel);

/* The rest is for the transports. */

typedef struct tdw_transport_methods {
    /* Collective. Give each of the transport's channels its rings, or leave no trace. */
    tdw_status (*open)(tdw_channels *set);
    void (*close)(tdw_channels *set);
    tdw_status (*poll)(tdw_channels *set);
    /* Move `out.tail` up to the cursor, or `in.credit` up to what is earned, and tell the peer. */
    tdw_status (*publish)(tdw_channels *set, tdw_channel *channel);
    tdw_status (*acknowledge)(tdw_channels *set, tdw_channel *channel);
} tdw_transport_methods;

extern const tdw_transport_methods tdw_shared_methods, tdw_rma_methods, tdw_message_methods;

/* Run the statement that follows for each channel of a transport. */
#define TDW_FOR_EACH_CHANNEL(each, set, kind)                                                      \
    for (tdw_channel * (each) = (set)->channel; (each) < (set)->channel + (set)->count; (each)++)  \
        if ((each)->transport == (kind))

/* Swap `here` for the neighbour's, as `there`, on each channel of a transport. */
tdw_status tdw_channels_greet(tdw_channels *set, tdw_transport transport);

#endif
