/* Channels by MPI_Put into the receiver's ring, in one window that stays locked.
 *
 * MPI orders neither the bytes of one put nor a put and an accumulate, so a flush separates the
 * data from the tail. Counters are read and written only by accumulates, which are atomic. */
#include "comm/channel.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/host_lock.h"

#include <string.h>
#include <unistd.h>

static tdw_status write_counter(tdw_channels *set, int rank, uint64_t at, uint64_t value)
{
    TRY(TDW_MPI(MPI_Accumulate(&value, 1, MPI_UINT64_T, rank, (MPI_Aint)at, 1, MPI_UINT64_T,
                               MPI_REPLACE, set->rma)));
    return TDW_MPI(MPI_Win_flush(rank, set->rma));
}

static tdw_status poll_rma(tdw_channels *set)
{
    int found, rank = set->comm->rank, count = 2 * set->served[TDW_TRANSPORT_RMA];
    /* Where puts are emulated, they land only while the target is inside MPI. */
    TRY(TDW_MPI(
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, set->comm->all, &found, MPI_STATUS_IGNORE)));
    TRY(TDW_MPI(MPI_Get_accumulate(NULL, 0, MPI_UINT64_T, set->counters, count, MPI_UINT64_T, rank,
                                   set->counters_at, count, MPI_UINT64_T, MPI_NO_OP, set->rma)));
    TRY(TDW_MPI(MPI_Win_flush(rank, set->rma)));
    const uint64_t *counter = set->counters;
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_RMA) {
        channel->in.tail = *counter++;
        channel->out.credit = *counter++;
    }
    return TDW_MPI(MPI_Win_sync(set->rma));
}

static tdw_status put(tdw_channels *set, tdw_channel *channel, uint64_t position, size_t bytes)
{
    MPI_Aint at = (MPI_Aint)(channel->there.ring + tdw_ring_offset(&channel->out, position));
    return TDW_MPI(MPI_Put(tdw_ring_at(&channel->out, position), (int)bytes, MPI_BYTE,
                           channel->rank, at, (int)bytes, MPI_BYTE, set->rma));
}

static tdw_status publish_rma(tdw_channels *set, tdw_channel *channel)
{
    tdw_ring *out = &channel->out;
    while (out->tail < out->cursor) {
        size_t bytes = tdw_ring_run(out, out->tail, out->cursor);
        TRY(put(set, channel, out->tail, bytes));
        out->tail += bytes;
    }
    TRY(TDW_MPI(MPI_Win_flush(channel->rank, set->rma)));
    return write_counter(set, channel->rank, channel->there.tail, out->tail);
}

static tdw_status acknowledge_rma(tdw_channels *set, tdw_channel *channel)
{
    channel->in.credit = tdw_ring_earned(&channel->in);
    /* The ring's bytes are read before the credit lets the sender overwrite them. */
    TRY(TDW_MPI(MPI_Win_sync(set->rma)));
    return write_counter(set, channel->rank, channel->there.credit, channel->in.credit);
}

static void close_rma(tdw_channels *set)
{
    tdw_window_close(&set->rma);
}

static tdw_status allocate_window(tdw_channels *set, size_t bytes, char **base)
{
    tdw_host_lock turn;
    TRY(tdw_host_lock_acquire(set->comm, &turn));
    tdw_status status = TDW_MPI(
        MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, set->comm->all, base, &set->rma));
    status = tdw_comm_agree(set->comm, status == TDW_OK ? TDW_OK : TDW_ERROR_UNSUPPORTED);
    tdw_host_lock_release(&turn);
    return status;
}

/* The window holds the counters, then the incoming rings. */
static tdw_status create_window(tdw_channels *set)
{
    size_t counters = 2 * sizeof(uint64_t) * (size_t)set->served[TDW_TRANSPORT_RMA];
    size_t bytes = tdw_round_up(counters, TDW_LINE) + TDW_LINE;
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_RMA)
        bytes += channel->in.capacity;
    char *base;
    TRY(allocate_window(set, tdw_round_up(bytes, TDW_LINE), &base));

    uint64_t counter = tdw_round_up((uintptr_t)base, TDW_LINE) - (uintptr_t)base;
    uint64_t ring = counter + tdw_round_up(counters, TDW_LINE);
    set->counters_at = (MPI_Aint)counter;
    memset(base + counter, 0, counters);
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_RMA) {
        channel->here.tail = counter;
        channel->here.credit = counter + sizeof(uint64_t);
        channel->here.ring = ring;
        channel->here.nonce = tdw_mix((uint64_t)tdw_now() ^ (uint64_t)getpid() << 40) + ring;
        channel->in.bytes = base + ring;
        counter += 2 * sizeof(uint64_t);
        ring += channel->in.capacity;
    }
    return TDW_OK;
}

static tdw_status put_nonces(tdw_channels *set)
{
    size_t bytes = 0;
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_RMA)
        bytes += channel->out.capacity;
    TRY(TDW_NEW(set->rma_rings, bytes));
    char *ring = set->rma_rings;
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_RMA) {
        channel->out.bytes = ring;
        ring += channel->out.capacity;
        memcpy(channel->out.bytes, &channel->there.nonce, sizeof channel->there.nonce);
        TRY(put(set, channel, 0, sizeof channel->there.nonce));
    }
    return TDW_MPI(MPI_Win_flush_all(set->rma));
}

static tdw_status check_nonces(tdw_channels *set)
{
    TRY(TDW_MPI(MPI_Win_sync(set->rma)));
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_RMA)
        if (memcmp(channel->in.bytes, &channel->here.nonce, sizeof channel->here.nonce) != 0)
            return tdw_fail(TDW_ERROR_UNSUPPORTED, "a new MPI window lost a test put from rank %d",
                            channel->rank);
    return TDW_OK;
}

/* A window can open and still lose what is put there, so it is tried before use. */
static tdw_status prove_window(tdw_channels *set)
{
    TRY(tdw_comm_agree(set->comm, tdw_window_lock(set->rma)));
    TRY(tdw_channels_greet(set, TDW_TRANSPORT_RMA));
    TRY(tdw_comm_agree(set->comm, put_nonces(set)));
    return tdw_comm_agree(set->comm, check_nonces(set));
}

static tdw_status open_rma(tdw_channels *set)
{
    TRY(create_window(set));
    tdw_status status = prove_window(set);
    if (status != TDW_OK)
        close_rma(set);
    return status;
}

const tdw_transport_methods tdw_rma_methods = {open_rma, close_rma, poll_rma, publish_rma,
                                               acknowledge_rma};
