/* Channels by MPI_Put into the receiver's ring, in one window that stays locked.
 *
 * A frame is one put. Its bytes land in any order, so the receiver polls by plain loads and takes
 * it only once its check agrees with its position and all its contents. The sender flushes
 * once in each lap of the ring, and when it is idle.
 *
 * Puts are not ordered either, so each quantum of credit has its own word, in turn. A word is not
 * written again before the sender has seen it. */
#include "comm/channel.h"

/* Where MPI emulates puts, they land only while the target is inside MPI. */
enum { POLLS_PER_PROGRESS = 16 };

static tdw_status put(tdw_channels *set, tdw_channel *channel, const void *data, size_t bytes,
                      size_t offset)
{
    MPI_Win window = set->pool[TDW_TRANSPORT_RMA].window;
    channel->unflushed = true;
    TRY(TDW_MPI(MPI_Put(data, (int)bytes, MPI_BYTE, channel->rank,
                        channel->their_control_at + (MPI_Aint)offset, (int)bytes, MPI_BYTE,
                        window)));
    return TDW_MPI(MPI_Win_flush_local(channel->rank, window));
}

static size_t credit_word(const tdw_ring *ring, uint64_t credit)
{
    return credit / tdw_ring_quantum(ring) % TDW_RING_QUANTA;
}

static tdw_status flush(tdw_channels *set, tdw_channel *channel)
{
    channel->unflushed = false;
    channel->flushed = channel->out.cursor;
    return TDW_MPI(MPI_Win_flush(channel->rank, set->pool[TDW_TRANSPORT_RMA].window));
}

static tdw_status reserve_rma(tdw_channels *set, tdw_channel *channel, void **frame)
{
    tdw_ring *out = &channel->out;
    /* Acquire: nothing is put before the credit for it has been seen. */
    for (uint64_t next = out->credit + tdw_ring_quantum(out);
         !tdw_ring_has_room(out) &&
         atomic_load_explicit(&channel->control->credit[credit_word(out, next)],
                              memory_order_acquire) == next;
         next += tdw_ring_quantum(out))
        out->credit = next;
    *frame = tdw_ring_has_room(out) ? (tdw_frame_header *)set->scratch + 1 : NULL;
    return TDW_OK;
}

static tdw_status send_rma(tdw_channels *set, tdw_channel *channel, size_t bytes)
{
    tdw_ring *out = &channel->out;
    tdw_frame_header *header = (tdw_frame_header *)set->scratch;
    uint64_t stamp = tdw_frame_stamp(out->cursor, bytes), at = tdw_ring_offset(out, out->cursor);
    atomic_store_explicit(&header->stamp, stamp, memory_order_relaxed);
    header->check = tdw_frame_check(stamp, header + 1, bytes);
    /* A frame can pass its check before bytes that it leaves unchanged have landed. So credit does
     * not prove a put complete, and MPI orders two puts to one place only by a flush. */
    if (out->cursor + sizeof *header + bytes > channel->flushed + out->capacity)
        TRY(flush(set, channel));
    tdw_ring_advance(out, bytes);
    return put(set, channel, header, sizeof *header + bytes, sizeof(tdw_ring_control) + at);
}

static tdw_status return_credit(tdw_channels *set, tdw_channel *channel)
{
    tdw_ring *in = &channel->in;
    /* The ring is read before the credit lets the sender overwrite it. */
    TRY(TDW_MPI(MPI_Win_sync(set->pool[TDW_TRANSPORT_RMA].window)));
    in->credit += tdw_ring_quantum(in);
    return put(set, channel, &in->credit, sizeof in->credit,
               credit_word(in, in->credit) * sizeof in->credit);
}

/* The length of the frame at the cursor, or zero until all of it has landed. */
static size_t landed(const tdw_ring *in)
{
    tdw_frame_header *header = tdw_ring_frame(in, in->cursor);
    uint64_t stamp = atomic_load_explicit(&header->stamp, memory_order_acquire);
    size_t bytes = tdw_frame_length(in, stamp);
    if (bytes == 0 || header->check != tdw_frame_check(stamp, header + 1, bytes))
        return 0;
    /* Acquire: the reader's loads come after those that passed the check. */
    (void)atomic_load_explicit(&header->stamp, memory_order_acquire);
    return bytes;
}

static tdw_status receive_rma(tdw_channels *set, tdw_receiver *receiver)
{
    if (receiver->drains || ++set->polls % POLLS_PER_PROGRESS == 0) {
        int found;
        TRY(TDW_MPI(
            MPI_Iprobe(MPI_ANY_SOURCE, TDW_TAG_FRAME, set->comm->all, &found, MPI_STATUS_IGNORE)));
        TRY(TDW_MPI(MPI_Win_sync(set->pool[TDW_TRANSPORT_RMA].window)));
    }
    for (tdw_channel *channel = set->served[TDW_TRANSPORT_RMA]; channel; channel = channel->next)
        for (size_t bytes; (bytes = landed(&channel->in)) > 0;) {
            tdw_ring *in = &channel->in;
            receiver->read(receiver->context, channel, tdw_ring_frame(in, in->cursor) + 1, bytes);
            receiver->moved = true;
            tdw_ring_advance(in, bytes);
            if (tdw_ring_owes_credit(in))
                TRY(return_credit(set, channel));
            if (!receiver->drains)
                break;
        }
    return TDW_OK;
}

tdw_status tdw_channels_flush(tdw_channels *set)
{
    for (tdw_channel *channel = set->served[TDW_TRANSPORT_RMA]; channel; channel = channel->next)
        if (channel->unflushed)
            TRY(flush(set, channel));
    return TDW_OK;
}

const tdw_transport_methods tdw_rma_methods = {reserve_rma, send_rma, receive_rma};
