/* Writing notices into the channels and reading them out.
 *
 * A stream is made of 8-byte words. Each run's part starts with a preamble of two: the run's number
 * and its payload size. Each notice is then a word with the import's number, and the payload padded
 * to whole words. A payload may be any number of rings long. */
#include "graph/notices.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

enum { WORD = sizeof(uint64_t), KIND_SHIFT = 62, PREAMBLE_WORDS = 2 };
enum word_kind { WORD_NOTICE, WORD_RUN, WORD_SIZE };

tdw_status tdw_cargo_reserve(tdw_cargo *cargo, const tdw_notices *notices, int32_t lagged_slots)
{
    size_t stride = tdw_cargo_stride(cargo),
           spares = cargo->array ? 0 : 2 * (size_t)notices->neighbours;
    cargo->lagged = tdw_allocate((size_t)lagged_slots, stride, WORD);
    cargo->spare = tdw_allocate(spares, stride, WORD);
    return cargo->lagged && cargo->spare ? TDW_OK : TDW_ERROR_MEMORY;
}

void tdw_cargo_free(tdw_cargo *cargo)
{
    tdw_free(cargo->lagged);
    tdw_free(cargo->spare);
}

/* One double is the usual payload, and a copy of known size is inlined. */
static void copy(char *to, const char *from, size_t bytes)
{
    if (bytes == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, bytes);
}

static char *element(const tdw_cargo *cargo, int32_t slot)
{
    return cargo->array + (size_t)slot * cargo->size;
}

tdw_status tdw_cargo_pack(const tdw_cargo *cargo, int32_t node, char *payload)
{
    if (cargo->array)
        copy(payload, element(cargo, node), cargo->size);
    else if (cargo->pack && cargo->pack(cargo->context, node + cargo->base, payload) != 0)
        return tdw_fail(TDW_CANCELLED, "a pack callback cancelled the run");
    return TDW_OK;
}

tdw_status tdw_cargo_unpack(const tdw_cargo *cargo, int32_t slot, const char *payload)
{
    if (cargo->array)
        copy(element(cargo, slot), payload, cargo->size);
    else if (cargo->unpack && cargo->unpack(cargo->context, slot + cargo->base, payload) != 0)
        return tdw_fail(TDW_CANCELLED, "an unpack callback cancelled the run");
    return TDW_OK;
}

static char *spare(const tdw_notices *notices, int32_t neighbour, bool incoming)
{
    const tdw_cargo *cargo = notices->cargo;
    return cargo->spare + (2 * (size_t)neighbour + incoming) * tdw_cargo_stride(cargo);
}

void tdw_notices_begin(tdw_notices *notices, uint64_t run, const tdw_cargo *cargo,
                       void (*arrived)(void *listener, int32_t ghost_slot), void *listener)
{
    notices->cargo = cargo;
    notices->run = run;
    notices->runs++;
    notices->sent = notices->received = 0;
    notices->arrived = arrived;
    notices->listener = listener;
    /* Relaxed: whoever hands out the run's first work publishes this. */
    atomic_store_explicit(&notices->posted, TDW_NO_EXPORT, memory_order_relaxed);
    for (int32_t k = 0; k < notices->neighbours; k++) {
        tdw_neighbour *neighbour = &notices->neighbour[k];
        neighbour->queued_first = TDW_NO_EXPORT;
        neighbour->preamble = 0;
        neighbour->sending.data = neighbour->receiving.data = NULL;
    }
}

void tdw_notices_post(tdw_notices *notices, const int32_t *complements, int32_t count)
{
    int32_t *next = notices->next_export;
    for (int32_t k = 1; k < count; k++)
        next[~complements[k]] = ~complements[k - 1];
    int32_t newest = atomic_load_explicit(&notices->posted, memory_order_relaxed);
    /* Release: pairs with the acquire in queue_posted(), which then sees the links and payloads. */
    do {
        next[~complements[0]] = newest;
        tdw_perturb();
    } while (!atomic_compare_exchange_weak_explicit(&notices->posted, &newest,
                                                    ~complements[count - 1], memory_order_release,
                                                    memory_order_relaxed));
}

/* Move the posted exports to their neighbours' queues, oldest first. */
static void queue_posted(tdw_notices *notices)
{
    if (atomic_load_explicit(&notices->posted, memory_order_relaxed) == TDW_NO_EXPORT)
        return;
    int32_t *next = notices->next_export, oldest = TDW_NO_EXPORT;
    int32_t outgoing =
        atomic_exchange_explicit(&notices->posted, TDW_NO_EXPORT, memory_order_acquire);
    while (outgoing != TDW_NO_EXPORT) {
        int32_t older = next[outgoing];
        next[outgoing] = oldest;
        oldest = outgoing;
        outgoing = older;
    }
    while ((outgoing = oldest) != TDW_NO_EXPORT) {
        tdw_neighbour *neighbour = &notices->neighbour[notices->export_neighbour[outgoing]];
        oldest = next[outgoing];
        next[outgoing] = TDW_NO_EXPORT;
        if (neighbour->queued_first == TDW_NO_EXPORT)
            neighbour->queued_first = outgoing;
        else
            next[neighbour->queued_last] = outgoing;
        neighbour->queued_last = outgoing;
    }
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

static tdw_status write_notice(tdw_notices *notices, int32_t number, tdw_ring *ring, size_t room)
{
    const tdw_cargo *cargo = notices->cargo;
    tdw_neighbour *neighbour = &notices->neighbour[number];
    int32_t outgoing = neighbour->queued_first, node = notices->export_node[outgoing];
    size_t stride = tdw_cargo_stride(cargo);
    neighbour->queued_first = notices->next_export[outgoing];
    write_word(ring, WORD_NOTICE, (uint64_t)(outgoing - neighbour->first_export));
    if (stride <= room - WORD) {
        char *payload = tdw_ring_at(ring, ring->cursor);
        ring->cursor += stride;
        notices->sent++;
        return tdw_cargo_pack(cargo, node, payload);
    }
    char *data = cargo->array ? element(cargo, node) : spare(notices, number, false);
    neighbour->sending = (tdw_transfer){data, stride, cargo->size};
    return cargo->array ? TDW_OK : tdw_cargo_pack(cargo, node, data);
}

static tdw_status write_stream(tdw_notices *notices, int32_t number, tdw_ring *ring)
{
    tdw_neighbour *neighbour = &notices->neighbour[number];
    for (size_t room; (room = tdw_ring_room(ring)) > 0;)
        if (neighbour->sending.left > 0)
            notices->sent += continue_transfer(&neighbour->sending, ring, room, false);
        else if (neighbour->queued_first == TDW_NO_EXPORT)
            break;
        else if (neighbour->preamble == PREAMBLE_WORDS)
            TRY(write_notice(notices, number, ring, room));
        else if (neighbour->preamble++ == 0)
            write_word(ring, WORD_RUN, notices->run);
        else
            write_word(ring, WORD_SIZE, notices->cargo->size);
    return TDW_OK;
}

tdw_status tdw_notices_send(tdw_notices *notices, bool *moved)
{
    queue_posted(notices);
    for (int32_t number = 0; number < notices->neighbours; number++) {
        tdw_channel *channel = &notices->channels.channel[number];
        if (notices->neighbour[number].queued_first == TDW_NO_EXPORT &&
            notices->neighbour[number].sending.left == 0)
            continue;
        /* A payload that a callback failed to pack goes out only in a later run, which drops it. */
        TRY(write_stream(notices, number, &channel->out));
        if (channel->out.tail == channel->out.cursor)
            continue;
        TRY(tdw_channel_publish(&notices->channels, channel));
        notices->published++;
        *moved = true;
    }
    return TDW_OK;
}

static char *lagged_payload(const tdw_notices *notices, int32_t slot)
{
    size_t number = (size_t)(slot - notices->first_lagged_slot);
    return notices->cargo->lagged + number * tdw_cargo_stride(notices->cargo);
}

/* `payload` is NULL if it is already in place. */
static tdw_status deliver(tdw_notices *notices, int32_t incoming, const char *payload)
{
    int32_t slot = notices->import_slot[incoming];
    notices->import_run[incoming] = notices->runs;
    notices->received++;
    if (slot >= notices->first_lagged_slot) {
        if (payload)
            copy(lagged_payload(notices, slot), payload, notices->cargo->size);
        return TDW_OK;
    }
    if (payload)
        TRY(tdw_cargo_unpack(notices->cargo, slot, payload));
    notices->arrived(notices->listener, slot);
    return TDW_OK;
}

static bool needs_spare(const tdw_notices *notices, int32_t slot)
{
    return !notices->cargo->array && slot < notices->first_lagged_slot;
}

static tdw_status read_notice(tdw_notices *notices, int32_t number, tdw_ring *ring,
                              int32_t incoming)
{
    const tdw_cargo *cargo = notices->cargo;
    tdw_neighbour *neighbour = &notices->neighbour[number];
    size_t stride = tdw_round_up(neighbour->incoming_size, WORD);
    if (neighbour->incoming_run != notices->run) {
        neighbour->receiving = (tdw_transfer){.left = stride};
        return TDW_OK;
    }
    int32_t slot = notices->import_slot[incoming];
    if (stride <= tdw_ring_unread(ring)) {
        const char *payload = tdw_ring_at(ring, ring->cursor);
        ring->cursor += stride;
        return deliver(notices, incoming, payload);
    }
    char *data = needs_spare(notices, slot)          ? spare(notices, number, true)
                 : slot < notices->first_lagged_slot ? element(cargo, slot)
                                                     : lagged_payload(notices, slot);
    neighbour->receiving = (tdw_transfer){data, stride, cargo->size};
    neighbour->incoming_import = incoming;
    return TDW_OK;
}

static tdw_status finish_notice(tdw_notices *notices, int32_t number)
{
    int32_t incoming = notices->neighbour[number].incoming_import;
    bool in_spare = needs_spare(notices, notices->import_slot[incoming]);
    return deliver(notices, incoming, in_spare ? spare(notices, number, true) : NULL);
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

static tdw_status read_stream(tdw_notices *notices, int32_t number, tdw_ring *ring)
{
    tdw_neighbour *neighbour = &notices->neighbour[number];
    for (size_t unread; (unread = tdw_ring_unread(ring)) > 0;) {
        if (neighbour->receiving.left > 0) {
            if (continue_transfer(&neighbour->receiving, ring, unread, true))
                TRY(finish_notice(notices, number));
            continue;
        }
        uint64_t word;
        memcpy(&word, tdw_ring_at(ring, ring->cursor), WORD);
        uint64_t kind = word >> KIND_SHIFT, value = word & ((UINT64_C(1) << KIND_SHIFT) - 1);
        ring->cursor += WORD;
        if (kind == WORD_NOTICE) {
            TRY(read_notice(notices, number, ring, neighbour->first_import + (int32_t)value));
        } else if (kind == WORD_RUN) {
            neighbour->incoming_run = value;
        } else {
            neighbour->incoming_size = value;
            TRY(check_size(notices, number));
        }
    }
    return TDW_OK;
}

tdw_status tdw_notices_receive(tdw_notices *notices, bool *moved)
{
    TRY(tdw_channels_poll(&notices->channels));
    for (int32_t number = 0; number < notices->neighbours; number++) {
        tdw_channel *channel = &notices->channels.channel[number];
        uint64_t before = channel->in.cursor;
        TRY(read_stream(notices, number, &channel->in));
        TRY(tdw_channel_acknowledge(&notices->channels, channel));
        *moved |= channel->in.cursor != before;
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
}
