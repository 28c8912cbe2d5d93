/* Channels between ranks of one host: the sender writes straight into the receiver's ring, in a
 * shared window, and C11 atomics carry the tail and the credit. */
#include "comm/channel.h"

_Static_assert(ATOMIC_LONG_LOCK_FREE == 2, "only lock-free atomics work between processes");

static _Atomic uint64_t *counter_at(char *base, uint64_t offset)
{
    return (_Atomic uint64_t *)(base + offset);
}

static tdw_status open_shared(tdw_channels *set)
{
    uint64_t bytes = 0;
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_SHARED) {
        channel->here.tail = bytes;
        channel->here.credit = channel->here.tail + TDW_LINE;
        channel->here.ring = channel->here.credit + TDW_LINE;
        bytes = tdw_round_up(channel->here.ring + channel->in.capacity, TDW_LINE);
    }
    TRY(tdw_shared_window_open(set->comm, bytes, &set->shared));

    char *base = tdw_shared_window_at(set->shared, set->comm->host_rank);
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_SHARED) {
        channel->in.bytes = base + channel->here.ring;
        channel->tail_here = counter_at(base, channel->here.tail);
        channel->credit_here = counter_at(base, channel->here.credit);
        atomic_store(channel->tail_here, 0);
        atomic_store(channel->credit_here, 0);
    }
    /* MPI orders stores to a window around a message only with a sync on each side. */
    MPI_Win_sync(set->shared);
    TRY(tdw_channels_greet(set, TDW_TRANSPORT_SHARED));
    MPI_Win_sync(set->shared);
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_SHARED) {
        base = tdw_shared_window_at(set->shared, channel->host_rank);
        channel->out.bytes = base + channel->there.ring;
        channel->tail_there = counter_at(base, channel->there.tail);
        channel->credit_there = counter_at(base, channel->there.credit);
    }
    return TDW_OK;
}

static void close_shared(tdw_channels *set)
{
    tdw_window_close(&set->shared);
}

static tdw_status poll_shared(tdw_channels *set)
{
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_SHARED) {
        /* The next notice's line then travels beside the tail's, not after it. */
        __builtin_prefetch(tdw_ring_at(&channel->in, channel->in.cursor));
        /* Acquire: these pair with the releases in publish_shared() and acknowledge_shared(). */
        channel->in.tail = atomic_load_explicit(channel->tail_here, memory_order_acquire);
        channel->out.credit = atomic_load_explicit(channel->credit_here, memory_order_acquire);
    }
    return TDW_OK;
}

static tdw_status publish_shared(tdw_channels *set, tdw_channel *channel)
{
    (void)set;
    channel->out.tail = channel->out.cursor;
    tdw_perturb();
    /* Release: pairs with the acquire in poll_shared(), so the bytes are visible first. */
    atomic_store_explicit(channel->tail_there, channel->out.tail, memory_order_release);
    return TDW_OK;
}

static tdw_status acknowledge_shared(tdw_channels *set, tdw_channel *channel)
{
    (void)set;
    channel->in.credit = tdw_ring_earned(&channel->in);
    tdw_perturb();
    /* Release: pairs with the acquire in poll_shared(), so the bytes are read before reuse. */
    atomic_store_explicit(channel->credit_there, channel->in.credit, memory_order_release);
    return TDW_OK;
}

const tdw_transport_methods tdw_shared_methods = {open_shared, close_shared, poll_shared,
                                                  publish_shared, acknowledge_shared};
