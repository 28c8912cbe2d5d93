/* Channels between ranks of one host. The sender writes a frame straight into the receiver's ring,
 * its stamp last, so a short notice crosses as one cache line. Before it returns credit, the
 * receiver clears any word that could pass for a later stamp. It leaves the other lines alone, as a
 * store would have to take each from the sender's cache. */
#include "comm/channel.h"

_Static_assert(ATOMIC_LONG_LOCK_FREE == 2, "only lock-free atomics work between processes");

static bool has_room(tdw_channel *channel, uint64_t bytes)
{
    tdw_ring *out = &channel->out;
    /* Acquire: pairs with the release in return_credit(). */
    if (tdw_ring_room(out) < bytes)
        out->credit = atomic_load_explicit(&channel->control->credit[0], memory_order_acquire);
    return tdw_ring_room(out) >= bytes;
}

bool tdw_shared_channel_has_spare_room(tdw_channel *channel, size_t bytes)
{
    uint64_t capacity = channel->out.capacity, frame = sizeof(tdw_frame_header) + bytes;
    return frame <= tdw_ring_longest_frame(capacity) &&
           has_room(channel, frame + tdw_ring_usual_frame(capacity) * 9 / 8);
}

static tdw_status reserve_shared(tdw_channels *set, tdw_channel *channel, void **frame)
{
    tdw_ring *out = &channel->out;
    *frame = has_room(channel, tdw_ring_usual_frame(set->capacity))
                 ? tdw_ring_frame(out, out->cursor) + 1
                 : NULL;
    return TDW_OK;
}

static tdw_status send_shared(tdw_channels *set, tdw_channel *channel, size_t bytes)
{
    (void)set;
    tdw_ring *out = &channel->out;
    tdw_perturb();
    /* Release: pairs with the acquire in receive_shared(), so the frame is visible first. */
    atomic_store_explicit(&tdw_ring_frame(out, out->cursor)->stamp,
                          tdw_frame_stamp(out->cursor, bytes), memory_order_release);
    tdw_ring_advance(out, bytes);
    return TDW_OK;
}

static void return_credit(tdw_channel *channel)
{
    tdw_ring *in = &channel->in;
    const uint64_t later_stamps = tdw_frame_stamp(in->cursor, 0);
    for (; in->credit < in->cursor; in->credit += TDW_FRAME_ALIGNMENT) {
        _Atomic uint64_t *word = &tdw_ring_frame(in, in->credit)->stamp;
        if (atomic_load_explicit(word, memory_order_relaxed) > later_stamps)
            atomic_store_explicit(word, 0, memory_order_relaxed);
    }
    tdw_perturb();
    /* Release: pairs with the acquire in has_room(), so the ring is read and cleared first.
     */
    atomic_store_explicit(&channel->their_control->credit[0], in->credit, memory_order_release);
}

static tdw_status receive_shared(tdw_channels *set, tdw_receiver *receiver)
{
    for (tdw_channel *channel = set->served[TDW_TRANSPORT_SHARED]; channel; channel = channel->next)
        for (tdw_ring *in = &channel->in;;) {
            tdw_frame_header *header = tdw_ring_frame(in, in->cursor);
            size_t bytes =
                tdw_frame_length(in, atomic_load_explicit(&header->stamp, memory_order_acquire));
            if (bytes == 0 || !receiver->read(receiver->context, channel, header + 1, bytes))
                break;
            receiver->moved = true;
            tdw_ring_advance(in, bytes);
            if (tdw_ring_owes_credit(in))
                return_credit(channel);
            if (!receiver->drains)
                break;
        }
    return TDW_OK;
}

const tdw_transport_methods tdw_shared_methods = {reserve_shared, send_shared, receive_shared};
