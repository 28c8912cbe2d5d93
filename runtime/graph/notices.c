/* Writing notices into the channels and reading them out.
 *
 * A stream is made of 8-byte words. Each run's part starts with a preamble of two: the run's number
 * and its payload size. Each notice is then a word that names consecutive imports, and their
 * payloads. A payload may be any number of rings long. */
#include "graph/notices.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

enum { WORD = sizeof(uint64_t), COUNT_SHIFT = 31, KIND_SHIFT = 62, PREAMBLE_WORDS = 2 };
enum word_kind { WORD_NOTICE, WORD_RUN, WORD_SIZE };

void tdw_notices_begin(tdw_notices *notices, uint64_t run, const tdw_cargo *cargo,
                       tdw_arrival *arrived, void *listener)
{
    notices->cargo = cargo;
    notices->run = run;
    notices->runs++;
    notices->published = notices->sent = notices->received = 0;
    notices->arrived = arrived;
    notices->listener = listener;
    /* Relaxed: whoever hands out the run's first work publishes this. */
    atomic_store_explicit(&notices->posted, TDW_NO_EXPORT, memory_order_relaxed);
    for (int32_t k = 0; k < notices->neighbours; k++) {
        tdw_neighbour *neighbour = &notices->neighbour[k];
        neighbour->queued = neighbour->written = neighbour->first_export;
        neighbour->preamble = 0;
        neighbour->sending.data = neighbour->receiving.data = NULL;
    }
}

static void queue(tdw_notices *notices, int32_t outgoing)
{
    notices->outbox[notices->neighbour[notices->export_neighbour[outgoing]].queued++] = outgoing;
}

void tdw_notices_post(tdw_notices *notices, const int32_t *complements, int32_t count)
{
    if (notices->has_one_thread) {
        for (int32_t k = 0; k < count; k++)
            queue(notices, ~complements[k]);
        return;
    }

    int32_t *next = notices->next_export;
    for (int32_t k = 1; k < count; k++)
        next[~complements[k - 1]] = ~complements[k];
    int32_t newest = atomic_load_explicit(&notices->posted, memory_order_relaxed);
    /* Release: pairs with the acquire in queue_posted(), which then sees the links and payloads. */
    do {
        next[~complements[count - 1]] = newest;
        tdw_perturb();
    } while (!atomic_compare_exchange_weak_explicit(&notices->posted, &newest, ~complements[0],
                                                    memory_order_release, memory_order_relaxed));
}

static void queue_posted(tdw_notices *notices)
{
    if (atomic_load_explicit(&notices->posted, memory_order_relaxed) == TDW_NO_EXPORT)
        return;
    int32_t outgoing =
        atomic_exchange_explicit(&notices->posted, TDW_NO_EXPORT, memory_order_acquire);
    for (; outgoing != TDW_NO_EXPORT; outgoing = notices->next_export[outgoing])
        queue(notices, outgoing);
}

/* Copy the next piece of a payload between its place and the ring. True if that completes it. */
static bool continue_transfer(tdw_transfer *transfer, tdw_ring *ring, size_t available, bool inward)
{
    size_t bytes = TDW_MIN(transfer->left, available), real = TDW_MIN(bytes, transfer->wanted);
    char *in_ring = tdw_ring_at(ring, ring->cursor);
    if (transfer->data) {
        memcpy(inward ? transfer->data : in_ring, inward ? in_ring : transfer->data, real);
        transfer->data += real;
    }
    transfer->wanted -= real;
    transfer->left -= bytes;
    ring->cursor += bytes;
    return transfer->left == 0 && transfer->data;
}

static void write_word(tdw_ring *ring, enum word_kind kind, uint64_t value)
{
    uint64_t word = (uint64_t)kind << KIND_SHIFT | value;
    memcpy(tdw_ring_at(ring, ring->cursor), &word, WORD);
    ring->cursor += WORD;
}

/* How many of `count` payloads fit whole into `bytes`. */
static int32_t fitting(int32_t count, size_t stride, size_t bytes)
{
    return (size_t)count * stride <= bytes ? count : (int32_t)(bytes / stride);
}

static tdw_status write_notice(tdw_notices *notices, int32_t number, tdw_ring *ring, size_t room)
{
    const tdw_cargo *cargo = notices->cargo;
    tdw_neighbour *neighbour = &notices->neighbour[number];
    const int32_t *queued = &notices->outbox[neighbour->written],
                  *nodes = &notices->export_node[*queued];
    size_t stride = tdw_cargo_stride(cargo);
    int32_t most = fitting(neighbour->queued - neighbour->written, stride, room - WORD), count = 1;
    while (count < most && queued[count] == *queued + count)
        count++;
    neighbour->written += count;
    write_word(ring, WORD_NOTICE,
               (uint64_t)count << COUNT_SHIFT | (uint64_t)(*queued - neighbour->first_export));
    if (most > 0) {
        char *payloads = tdw_ring_at(ring, ring->cursor);
        ring->cursor += (size_t)count * stride;
        notices->sent += count;
        return tdw_cargo_pack(cargo, nodes, count, payloads);
    }
    char *data =
        cargo->array ? tdw_cargo_element(cargo, *nodes) : tdw_cargo_spare(cargo, number, false);
    neighbour->sending = (tdw_transfer){data, stride, cargo->size};
    return cargo->array ? TDW_OK : tdw_cargo_pack(cargo, nodes, 1, data);
}

static tdw_status write_stream(tdw_notices *notices, int32_t number, tdw_ring *ring)
{
    tdw_neighbour *neighbour = &notices->neighbour[number];
    for (size_t room; (room = tdw_ring_room(ring)) > 0;)
        if (neighbour->sending.left > 0)
            notices->sent += continue_transfer(&neighbour->sending, ring, room, false);
        else if (neighbour->written == neighbour->queued)
            break;
        else if (neighbour->preamble == PREAMBLE_WORDS)
            TRY(write_notice(notices, number, ring, room));
        else if (neighbour->preamble++ == 0)
            write_word(ring, WORD_RUN, notices->run);
        else
            write_word(ring, WORD_SIZE, notices->cargo->size);
    return TDW_OK;
}

/* Record the bytes that a ring's cursor has passed. Sender and receiver name the same arrow when
 * the receiver has read all that was published. */
static void record(const tdw_notices *notices, tdw_activity activity, int64_t start,
                   const tdw_channel *channel, uint64_t bytes)
{
    if (!notices->recorder)
        return;
    bool sends = activity == TDW_ACTIVITY_SEND;
    uint64_t here = (uint64_t)notices->channels.comm->rank, there = (uint64_t)channel->rank;
    uint64_t stream =
        tdw_mix(tdw_mix(notices->run) + (sends ? here << 32 | there : there << 32 | here));
    tdw_record_end(notices->recorder, activity, start, (int64_t)bytes,
                   stream + (sends ? channel->out.cursor : channel->in.cursor));
}

static tdw_status send_to(tdw_notices *notices, int32_t number, tdw_channel *channel)
{
    uint64_t before = channel->out.tail;
    int64_t start = tdw_record_start(notices->recorder, TDW_ACTIVITY_SEND);
    /* A payload that a callback failed to pack goes out only in a later run, which drops it. */
    tdw_status status = write_stream(notices, number, &channel->out);
    if (status == TDW_OK)
        status = tdw_channel_publish(&notices->channels, channel);
    record(notices, TDW_ACTIVITY_SEND, start, channel, channel->out.tail - before);
    notices->published++;
    return status;
}

tdw_status tdw_notices_send(tdw_notices *notices, bool *moved)
{
    queue_posted(notices);
    for (int32_t number = 0; number < notices->neighbours; number++) {
        tdw_channel *channel = &notices->channels.channel[number];
        const tdw_neighbour *neighbour = &notices->neighbour[number];
        if (neighbour->written == neighbour->queued && neighbour->sending.left == 0)
            continue;
        /* A stopped run may have filled the ring without publishing it. */
        if (tdw_ring_room(&channel->out) == 0 && channel->out.tail == channel->out.cursor)
            continue;
        TRY(send_to(notices, number, channel));
        *moved = true;
    }
    return TDW_OK;
}

/* Take in the notice's next imports, which have consecutive slots of one kind. `payloads` is NULL
 * if they are already in place. */
static tdw_status deliver(tdw_notices *notices, tdw_neighbour *neighbour, int32_t count,
                          const char *payloads)
{
    const tdw_cargo *cargo = notices->cargo;
    int32_t slot = notices->import_slot[neighbour->next_import];
    memset(&notices->import_run[neighbour->next_import], notices->runs, (size_t)count);
    neighbour->next_import += count;
    notices->received += count;
    if (slot >= notices->first_lagged_slot) {
        if (payloads)
            memcpy(tdw_cargo_lagged(cargo, slot - notices->first_lagged_slot), payloads,
                   (size_t)count * tdw_cargo_stride(cargo));
        return TDW_OK;
    }
    if (payloads)
        TRY(tdw_cargo_unpack(cargo, slot, count, payloads));
    notices->arrived(notices->listener, slot, count);
    return TDW_OK;
}

/* Where a payload that comes in pieces is put together. */
static char *destination(const tdw_notices *notices, int32_t number)
{
    int32_t slot = notices->import_slot[notices->neighbour[number].next_import];
    if (slot >= notices->first_lagged_slot)
        return tdw_cargo_lagged(notices->cargo, slot - notices->first_lagged_slot);
    return notices->cargo->array ? tdw_cargo_element(notices->cargo, slot)
                                 : tdw_cargo_spare(notices->cargo, number, true);
}

static tdw_status read_payloads(tdw_notices *notices, int32_t number, tdw_ring *ring)
{
    tdw_neighbour *neighbour = &notices->neighbour[number];
    size_t stride = tdw_round_up(neighbour->incoming_size, WORD);
    if (neighbour->incoming_run != notices->run) {
        neighbour->receiving = (tdw_transfer){.left = (size_t)neighbour->imports_left * stride};
        neighbour->imports_left = 0;
        return TDW_OK;
    }
    int32_t count = fitting(neighbour->imports_left, stride, tdw_ring_unread(ring));
    if (count == 0) {
        neighbour->receiving =
            (tdw_transfer){destination(notices, number), stride, notices->cargo->size};
        neighbour->imports_left--;
        return TDW_OK;
    }
    /* A neighbour's ghosts have consecutive slots, and so have its lagged imports, which follow. */
    const int32_t *slot = &notices->import_slot[neighbour->next_import];
    while (slot[0] < notices->first_lagged_slot && slot[count - 1] >= notices->first_lagged_slot)
        count--;
    const char *payloads = tdw_ring_at(ring, ring->cursor);
    ring->cursor += (size_t)count * stride;
    neighbour->imports_left -= count;
    return deliver(notices, neighbour, count, payloads);
}

static tdw_status finish_payload(tdw_notices *notices, int32_t number)
{
    char *payload = destination(notices, number);
    bool in_spare =
        !notices->cargo->array && payload == tdw_cargo_spare(notices->cargo, number, true);
    return deliver(notices, &notices->neighbour[number], 1, in_spare ? payload : NULL);
}

static tdw_status check_size(const tdw_notices *notices, int32_t number)
{
    const tdw_neighbour *neighbour = &notices->neighbour[number];
    if (neighbour->incoming_run != notices->run || neighbour->incoming_size == notices->cargo->size)
        return TDW_OK;
    return tdw_fail(TDW_ERROR_ARGUMENT,
                    "the ranks disagree on the payload size: rank %d carries %" PRIu64
                    " bytes and rank %d carries %zu",
                    notices->neighbour_rank[number], neighbour->incoming_size,
                    notices->channels.comm->rank, notices->cargo->size);
}

static tdw_status read_word(tdw_notices *notices, int32_t number, tdw_ring *ring)
{
    tdw_neighbour *neighbour = &notices->neighbour[number];
    uint64_t word;
    memcpy(&word, tdw_ring_at(ring, ring->cursor), WORD);
    ring->cursor += WORD;
    uint64_t value = word & ((UINT64_C(1) << KIND_SHIFT) - 1);
    switch (word >> KIND_SHIFT) {
    case WORD_NOTICE:
        neighbour->next_import = neighbour->first_import + (int32_t)(value & INT32_MAX);
        neighbour->imports_left = (int32_t)(value >> COUNT_SHIFT);
        return TDW_OK;
    case WORD_RUN:
        neighbour->incoming_run = value;
        return TDW_OK;
    default:
        neighbour->incoming_size = value;
        return check_size(notices, number);
    }
}

static tdw_status read_stream(tdw_notices *notices, int32_t number, tdw_ring *ring)
{
    tdw_neighbour *neighbour = &notices->neighbour[number];
    for (;;) {
        size_t unread = tdw_ring_unread(ring);
        if (neighbour->receiving.left == 0 && neighbour->imports_left > 0)
            TRY(read_payloads(notices, number, ring));
        else if (unread == 0)
            return TDW_OK;
        else if (neighbour->receiving.left == 0)
            TRY(read_word(notices, number, ring));
        else if (continue_transfer(&neighbour->receiving, ring, unread, true))
            TRY(finish_payload(notices, number));
    }
}

static tdw_status receive_from(tdw_notices *notices, int32_t number, tdw_channel *channel)
{
    uint64_t before = channel->in.cursor;
    int64_t start = tdw_record_start(notices->recorder, TDW_ACTIVITY_RECEIVE);
    tdw_status status = read_stream(notices, number, &channel->in);
    record(notices, TDW_ACTIVITY_RECEIVE, start, channel, channel->in.cursor - before);
    return status;
}

tdw_status tdw_notices_receive(tdw_notices *notices, bool *moved)
{
    TRY(tdw_channels_poll(&notices->channels));
    for (int32_t number = 0; number < notices->neighbours; number++) {
        tdw_channel *channel = &notices->channels.channel[number];
        if (channel->in.cursor != channel->in.tail) {
            TRY(receive_from(notices, number, channel));
            *moved = true;
        }
        TRY(tdw_channel_acknowledge(&notices->channels, channel));
    }
    return TDW_OK;
}

void tdw_notices_free(tdw_notices *notices)
{
    tdw_channels_close(&notices->channels);
    tdw_free(notices->neighbour_rank);
    tdw_free(notices->neighbour);
    tdw_free(notices->export_node);
    tdw_free(notices->export_neighbour);
    tdw_free(notices->export_waiting);
    tdw_free(notices->import_slot);
    tdw_free(notices->import_run);
    tdw_free(notices->next_export);
    tdw_free(notices->outbox);
}
