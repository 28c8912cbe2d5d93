/* Channels by two-sided messages, which copy the sender's ring into the receiver's.
 *
 * Sends are never waited for. The credit that comes back proves that a message was received, and
 * only then are its bytes reused. An empty message is one quantum of credit. */
#include "comm/channel.h"

#include "base/memory.h"

#include <stdlib.h>

/* Under the eager limit of TCP transports, so that receiving does not wait for the sender. */
enum { LONGEST_MESSAGE = 1 << 15 };

static tdw_status send(tdw_channels *set, int rank, const char *bytes, size_t count)
{
    MPI_Request request;
    TRY(TDW_MPI(MPI_Isend(bytes, (int)count, MPI_BYTE, rank, 0, set->messages, &request)));
    return TDW_MPI(MPI_Request_free(&request));
}

static tdw_status publish_message(tdw_channels *set, tdw_channel *channel)
{
    tdw_ring *out = &channel->out;
    while (out->tail < out->cursor) {
        size_t bytes = TDW_MIN(tdw_ring_run(out, out->tail, out->cursor), LONGEST_MESSAGE);
        TRY(send(set, channel->rank, tdw_ring_at(out, out->tail), bytes));
        out->tail += bytes;
    }
    return TDW_OK;
}

static tdw_status acknowledge_message(tdw_channels *set, tdw_channel *channel)
{
    tdw_ring *in = &channel->in;
    for (; in->credit < tdw_ring_earned(in); in->credit += tdw_ring_quantum(in))
        TRY(send(set, channel->rank, NULL, 0));
    return TDW_OK;
}

static int by_rank(const void *rank, const void *channel)
{
    return *(const int *)rank - ((const tdw_channel *)channel)->rank;
}

static tdw_status poll_messages(tdw_channels *set)
{
    for (;;) {
        int found, bytes;
        MPI_Message message;
        MPI_Status from;
        TRY(TDW_MPI(MPI_Improbe(MPI_ANY_SOURCE, 0, set->messages, &found, &message, &from)));
        if (!found)
            return TDW_OK;
        tdw_channel *channel = bsearch(&from.MPI_SOURCE, set->channel, (size_t)set->count,
                                       sizeof *set->channel, by_rank);
        MPI_Get_count(&from, MPI_BYTE, &bytes);
        TRY(TDW_MPI(MPI_Mrecv(tdw_ring_at(&channel->in, channel->in.tail), bytes, MPI_BYTE,
                              &message, MPI_STATUS_IGNORE)));
        channel->in.tail += (uint64_t)bytes;
        if (bytes == 0)
            channel->out.credit += tdw_ring_quantum(&channel->out);
    }
}

static tdw_status allocate_rings(tdw_channels *set)
{
    size_t bytes = 0;
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_MESSAGE)
        bytes += channel->in.capacity + channel->out.capacity;
    TRY(TDW_NEW(set->message_rings, bytes));
    char *ring = set->message_rings;
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_MESSAGE) {
        channel->in.bytes = ring;
        channel->out.bytes = ring + channel->in.capacity;
        ring += channel->in.capacity + channel->out.capacity;
    }
    return TDW_OK;
}

static tdw_status open_messages(tdw_channels *set)
{
    TRY(tdw_channels_greet(set, TDW_TRANSPORT_MESSAGE));
    TRY(tdw_comm_agree(set->comm, allocate_rings(set)));
    return tdw_comm_agree(set->comm, TDW_MPI(MPI_Comm_dup(set->comm->all, &set->messages)));
}

/* Receive what a stopped run left in flight, and the last credits. */
static tdw_status drain(tdw_channels *set)
{
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_MESSAGE) {
        channel->here.tail = channel->out.tail;
        channel->here.credit = channel->in.credit;
    }
    TRY(tdw_channels_greet(set, TDW_TRANSPORT_MESSAGE));
    tdw_wait wait = {0};
    TDW_FOR_EACH_CHANNEL(channel, set, TDW_TRANSPORT_MESSAGE)
        while (channel->in.tail < channel->there.tail ||
               channel->out.credit < channel->there.credit) {
            TRY(poll_messages(set));
            tdw_comm_pause(set->comm, &wait);
        }
    return TDW_OK;
}

static void close_messages(tdw_channels *set)
{
    /* Once all have drained, no send reads from this rank's rings. */
    tdw_comm_agree(set->comm, drain(set));
    MPI_Comm_free(&set->messages);
}

const tdw_transport_methods tdw_message_methods = {open_messages, close_messages, poll_messages,
                                                   publish_message, acknowledge_message};
