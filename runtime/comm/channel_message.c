/* Channels by two-sided messages, one for each frame. The sender's ring holds a frame until its
 * send completes, and MPI keeps the order. */
#include "comm/channel.h"

static tdw_status complete_sends(tdw_channel *channel)
{
    for (int done = 1; done && channel->sends > 0;) {
        TRY(TDW_MPI(MPI_Test(&channel->request[channel->first_send], &done, MPI_STATUS_IGNORE)));
        if (done) {
            channel->out.credit = channel->end[channel->first_send];
            channel->first_send = (channel->first_send + 1) % TDW_PENDING_SENDS;
            channel->sends--;
        }
    }
    if (channel->sends == 0) /* the start of the ring is still in the cache */
        channel->out.cursor = channel->out.credit = 0;
    return TDW_OK;
}

static tdw_status reserve_message(tdw_channels *set, tdw_channel *channel, void **frame)
{
    (void)set;
    tdw_ring *out = &channel->out;
    TRY(complete_sends(channel));
    bool has_room = tdw_ring_has_room(out) && channel->sends < TDW_PENDING_SENDS;
    *frame = has_room ? tdw_ring_frame(out, out->cursor) : NULL;
    return TDW_OK;
}

static tdw_status send_message(tdw_channels *set, tdw_channel *channel, size_t bytes)
{
    tdw_ring *out = &channel->out;
    int32_t send = (channel->first_send + channel->sends) % TDW_PENDING_SENDS;
    TRY(TDW_MPI(MPI_Isend(tdw_ring_frame(out, out->cursor), (int)bytes, MPI_BYTE, channel->rank,
                          TDW_TAG_FRAME, set->comm->all, &channel->request[send])));
    tdw_ring_advance(out, bytes);
    channel->end[send] = out->cursor;
    channel->sends++;
    set->in_flight++;
    return TDW_OK;
}

/* A reader sends nothing, so the scratch frame is free. */
static tdw_status receive_messages(tdw_channels *set, tdw_receiver *receiver)
{
    do {
        int found, bytes;
        MPI_Message message;
        MPI_Status from;
        TRY(TDW_MPI(
            MPI_Improbe(MPI_ANY_SOURCE, TDW_TAG_FRAME, set->comm->all, &found, &message, &from)));
        if (!found)
            break;
        MPI_Get_count(&from, MPI_BYTE, &bytes);
        TRY(TDW_MPI(MPI_Mrecv(set->scratch, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE)));
        set->in_flight--;
        receiver->moved = true;
        if (receiver->read)
            receiver->read(receiver->context, tdw_channels_find(set, from.MPI_SOURCE), set->scratch,
                           (size_t)bytes);
    } while (receiver->drains);
    return TDW_OK;
}

tdw_status tdw_channels_drain(tdw_channels *set)
{
    for (int64_t unfinished[2] = {1, 1}; unfinished[0] != 0 || unfinished[1] != 0;) {
        TRY(receive_messages(set, &(tdw_receiver){.drains = true}));
        unfinished[0] = set->in_flight;
        unfinished[1] = 0;
        for (tdw_channel *each = set->served[TDW_TRANSPORT_MESSAGE]; each; each = each->next) {
            TRY(complete_sends(each));
            unfinished[1] += each->sends;
        }
        TRY(tdw_comm_combine(set->comm, unfinished, 2, MPI_SUM));
    }
    return TDW_OK;
}

const tdw_transport_methods tdw_message_methods = {reserve_message, send_message, receive_messages};
