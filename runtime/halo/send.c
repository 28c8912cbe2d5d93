/* Queueing a run's values for each neighbour, and writing them as notices. */
#include "halo/notice.h"

#include <string.h>

/* Packed messages are kept short, and few, so that their buffers stay in the cache. */
enum { LONGEST_PACKED = 1 << 22, MOST_PACKED_SENDS = 32, NO_RANGE = -1 };

void tdw_halo_queue_range(tdw_router *router, tdw_halo *halo, int32_t range)
{
    tdw_outbox *outbox = &halo->outbox[halo->ranges[range].neighbour];
    halo->next_range[range] = NO_RANGE;
    *(outbox->first_range == NO_RANGE ? &outbox->first_range
                                      : &halo->next_range[outbox->last_range]) = range;
    outbox->last_range = range;
    outbox->pending += halo->ranges[range].count;
    tdw_halo_list_sending(router, halo);
}

void tdw_halo_queue_lagged(tdw_router *router, tdw_halo *halo)
{
    const tdw_topology *topology = halo->binding.topology;
    for (int32_t k = 0; k < topology->neighbours && topology->lagged_values > 0; k++) {
        tdw_outbox *outbox = &halo->outbox[k];
        if (!halo->channel[k])
            continue;
        outbox->next_lagged = topology->neighbour[k].first_export[TDW_LAGGED];
        outbox->lagged_end = topology->neighbour[k + 1].first_export[TDW_LAGGED];
        outbox->pending += outbox->lagged_end - outbox->next_lagged;
        tdw_halo_list_sending(router, halo);
    }
}

/* The consecutive exports at the head of an outbox, and the neighbour's number for the first. */
struct head {
    int32_t export, count, value;
    bool lagged;
};

static inline struct head head_of(const tdw_halo *halo, int32_t neighbour)
{
    const tdw_outbox *outbox = &halo->outbox[neighbour];
    const tdw_neighbour *reader = &halo->binding.topology->neighbour[neighbour];
    int32_t first_direct = reader->first_export[TDW_DIRECT];
    if (outbox->next_lagged < outbox->lagged_end)
        return (struct head){outbox->next_lagged, outbox->lagged_end - outbox->next_lagged,
                             reader[1].first_export[TDW_DIRECT] - first_direct +
                                 outbox->next_lagged - reader->first_export[TDW_LAGGED],
                             true};
    const tdw_export_range *range = &halo->ranges[outbox->first_range];
    int32_t export = range->first + outbox->sent;
    return (struct head){export, range->count - outbox->sent, export - first_direct, false};
}

static inline void take_from_head(tdw_halo *halo, tdw_outbox *outbox, struct head head,
                                  int32_t count)
{
    outbox->pending -= count;
    if (head.lagged) {
        outbox->next_lagged += count;
    } else if (count < head.count) {
        outbox->sent += count;
    } else {
        outbox->first_range = halo->next_range[outbox->first_range];
        outbox->sent = 0;
    }
}

struct writer {
    char *at, *end;
    tdw_value_record *record; /* the latest, while it can be extended */
    bool lagged;              /* whether that one is */
    size_t size;              /* of its values, or SIZE_MAX */
};

static inline bool extends(const struct writer *writer, struct head head, size_t size)
{
    return size == writer->size && head.lagged == writer->lagged &&
           head.value == writer->record->first + writer->record->count;
}

static inline void open_record(struct writer *writer, struct head head, size_t size)
{
    tdw_value_record *record = (tdw_value_record *)writer->at;
    if (size != writer->size)
        *record++ = (tdw_value_record){TDW_SIZE_RECORD, (int32_t)size};
    *record = (tdw_value_record){head.value, 0};
    *writer = (struct writer){(char *)(record + 1), writer->end, record, head.lagged, size};
}

/* A packer tells a value's size only afterwards. It is taken to be that of the one before, and the
 * value is moved if that was wrong. */
static tdw_status write_one(tdw_halo *halo, struct writer *writer, struct head head, size_t most)
{
    size_t guess = halo->binding.packs && writer->record ? writer->size : most, size = most;
    size_t previous_size = writer->size;
    char *start = writer->at;
    if (!writer->record || !extends(writer, head, guess))
        open_record(writer, head, guess);
    char *value = writer->at;
    TRY(tdw_binding_pack(&halo->binding, head.export, value, &size));
    if (size != guess) {
        writer->at = start;
        writer->size = previous_size;
        size_t headers = (size != writer->size ? 2 : 1) * sizeof(tdw_value_record);
        memmove(writer->at + headers, value, size);
        open_record(writer, head, size);
    }
    writer->record->count++;
    writer->at += tdw_padded(size);
    halo->bytes += (int64_t)size;
    return TDW_OK;
}

/* Write values from the head of an outbox, while they fit. */
static tdw_status write_records(tdw_halo *halo, int32_t neighbour, struct writer *writer)
{
    const tdw_binding *binding = &halo->binding;
    tdw_outbox *outbox = &halo->outbox[neighbour];
    while (outbox->pending > 0) {
        struct head head = head_of(halo, neighbour);
        size_t size = binding->size, room = (size_t)(writer->end - writer->at);
        if (!tdw_binding_is_uniform(binding))
            tdw_binding_source(binding, head.export, &size);
        if (2 * sizeof(tdw_value_record) + tdw_padded(size) > room)
            break;
        int32_t count = 1;
        if (tdw_binding_is_uniform(binding)) {
            if (!writer->record || !extends(writer, head, size))
                open_record(writer, head, size);
            room = (size_t)(writer->end - writer->at);
            count = (size_t)head.count * tdw_padded(size) <= room
                        ? head.count
                        : (int32_t)(room / tdw_padded(size));
            tdw_binding_gather(binding, head.export, count, writer->at);
            writer->record->count += count;
            writer->at += (size_t)count * tdw_padded(size);
            halo->bytes += count * (int64_t)size;
        } else {
            TRY(write_one(halo, writer, head, size));
        }
        take_from_head(halo, outbox, head, count);
        halo->unsent -= count;
    }
    return TDW_OK;
}

/* A frame that has been reserved. */
struct draft {
    tdw_channel *channel;
    tdw_notice *notice;
};

static inline tdw_status reserve(tdw_router *router, tdw_channel *channel, struct draft *draft)
{
    void *frame = NULL;
    if (router->may_call_mpi || channel->transport == TDW_TRANSPORT_SHARED)
        TRY(tdw_methods_of(channel->transport)->reserve(router->channels, channel, &frame));
    *draft = (struct draft){channel, frame};
    return TDW_OK;
}

static inline tdw_status send(tdw_router *router, const struct draft *draft, tdw_notice header,
                              size_t bytes)
{
    tdw_channel *channel = draft->channel;
    tdw_peer *peer = &router->peer[channel->index];
    header.credit = (uint32_t)peer->lines_freed & TDW_CREDIT_MASK;
    peer->lines_freed = 0;
    *draft->notice = header;
    return tdw_methods_of(channel->transport)->send(router->channels, channel, bytes);
}

static tdw_notice header_for(const tdw_halo *halo, tdw_notice_kind kind)
{
    return (tdw_notice){.number = halo->number, .signature = halo->signature, .kind = kind};
}

static inline uint32_t words_of(size_t bytes)
{
    return (uint32_t)(bytes / sizeof(uint64_t));
}

/* Whether the neighbour would hold a notice of this size, were its run not to accept it yet. */
static inline bool has_credit(const tdw_peer *peer, size_t bytes)
{
    return peer->lines_sent + tdw_lines_of(bytes) <= TDW_HELD_LINES;
}

/* After the place of a header, write the values that fit in `*bytes`, and lower that to the
 * notice's length. */
static inline tdw_status write_values(tdw_halo *halo, int32_t neighbour, tdw_notice *notice,
                                      size_t *bytes)
{
    struct writer writer = {(char *)(notice + 1), (char *)notice + *bytes, .size = SIZE_MAX};
    TRY(write_records(halo, neighbour, &writer));
    *bytes = (size_t)(writer.at - (char *)notice);
    return TDW_OK;
}

/* The header of those values, which are charged to the credit unless the neighbour accepts them. */
static inline tdw_notice charge_for_values(tdw_peer *peer, const tdw_halo *halo, int32_t neighbour,
                                           size_t bytes)
{
    tdw_notice header = header_for(halo, TDW_NOTICE_VALUES);
    header.may_be_held = !halo->outbox[neighbour].granted;
    peer->lines_sent += header.may_be_held ? tdw_lines_of(bytes) : 0;
    return header;
}

/* Runs further on in the router's list add their values to the frame, while it is at most half
 * full. Many runs with a few values each then pay for one message. Return the frame's length. */
static size_t add_other_runs(tdw_router *router, tdw_halo *halo, const struct draft *draft,
                             size_t bytes)
{
    const size_t most = router->channels->frame_bytes;
    tdw_peer *peer = &router->peer[draft->channel->index];
    char *frame = (char *)draft->notice;
    for (size_t last = 0; (halo = halo->next_sending) && bytes <= most / 2;) {
        int32_t k = tdw_topology_find_neighbour(halo->binding.topology, draft->channel->rank);
        size_t length = most - bytes;
        if (k < 0 || halo->outbox[k].pending == 0 ||
            tdw_notice_least_bytes(halo->binding.size) > length ||
            !(halo->outbox[k].granted || has_credit(peer, length)))
            continue;
        tdw_notice *notice = (tdw_notice *)(frame + bytes);
        tdw_status status = write_values(halo, k, notice, &length);
        if (status != TDW_OK) {
            router->events->failed(halo, status);
            continue;
        }
        *notice = charge_for_values(peer, halo, k, length);
        if (last > 0)
            ((tdw_notice *)(frame + last))->words = words_of(bytes - last) & TDW_WORDS_MASK;
        last = bytes;
        bytes += length;
        halo->notices++;
        if (halo->unsent == 0)
            router->events->drained(halo);
    }
    return bytes;
}

/* The header is not read back from the frame, which would stall until this core had the line. */
static tdw_status send_values(tdw_router *router, tdw_halo *halo, int32_t neighbour,
                              const struct draft *draft, size_t *bytes)
{
    size_t length = tdw_notice_room(router->channels, *bytes);
    TRY(write_values(halo, neighbour, draft->notice, &length));
    tdw_notice header =
        charge_for_values(&router->peer[draft->channel->index], halo, neighbour, length);
    *bytes = halo->next_sending ? add_other_runs(router, halo, draft, length) : length;
    header.words = (*bytes > length ? words_of(length) : 0) & TDW_WORDS_MASK;
    return send(router, draft, header, *bytes);
}

/* Synchronous, so that once it completes the receiver has taken it, whatever became of the run. */
static tdw_status send_message(tdw_router *router, tdw_halo *halo, const struct draft *draft,
                               tdw_transfer *transfer, const char *data, int32_t value)
{
    tdw_status status =
        TDW_MPI(MPI_Issend(data, (int)transfer->bytes, MPI_BYTE, draft->channel->rank, TDW_TAG_BULK,
                           router->channels->comm->all, &transfer->request));
    if (status != TDW_OK) {
        tdw_transfer_return(router, transfer);
        return status;
    }
    transfer->halo = halo;
    transfer->channel = draft->channel;
    transfer->sends = true;
    tdw_transfer_list(router, transfer);
    router->peer[draft->channel->index].packed_sends += transfer->import < 0;
    *(tdw_announcement *)(draft->notice + 1) = (tdw_announcement){value, (int32_t)transfer->bytes};
    tdw_notice_kind kind =
        transfer->import < 0 ? TDW_NOTICE_PACKED_MESSAGE : TDW_NOTICE_DIRECT_MESSAGE;
    return send(router, draft, header_for(halo, kind),
                sizeof(tdw_notice) + sizeof(tdw_announcement));
}

static tdw_status send_direct(tdw_router *router, tdw_halo *halo, int32_t neighbour,
                              const struct draft *draft, size_t *bytes)
{
    struct head head = head_of(halo, neighbour);
    const char *source = tdw_binding_source(&halo->binding, head.export, bytes);
    tdw_transfer *transfer;
    TRY(tdw_transfer_take(router, 0, &transfer));
    transfer->import = head.value;
    transfer->bytes = *bytes;
    halo->bytes += (int64_t)*bytes;
    take_from_head(halo, &halo->outbox[neighbour], head, 1);
    return send_message(router, halo, draft, transfer, source, head.value);
}

static tdw_status send_packed(tdw_router *router, tdw_halo *halo, int32_t neighbour,
                              const struct draft *draft, size_t *bytes)
{
    size_t first = tdw_padded(*bytes) + 2 * sizeof(tdw_value_record);
    size_t all = (size_t)halo->outbox[neighbour].pending * first;
    size_t room = TDW_MAX(TDW_MIN(all, (size_t)LONGEST_PACKED), first);
    tdw_transfer *transfer;
    TRY(tdw_transfer_take(router, room, &transfer));
    struct writer writer = {transfer->buffer, transfer->buffer + room, .size = SIZE_MAX};
    tdw_status status = write_records(halo, neighbour, &writer);
    if (status != TDW_OK) {
        tdw_transfer_return(router, transfer);
        return status;
    }
    *bytes = transfer->bytes = (size_t)(writer.at - transfer->buffer);
    return send_message(router, halo, draft, transfer, transfer->buffer, 0);
}

typedef tdw_status sender(tdw_router *router, tdw_halo *halo, int32_t neighbour,
                          const struct draft *draft, size_t *bytes);

/* How the head of an outbox can go now, if at all, and the bytes of its first value. */
static inline sender *choose_sender(tdw_router *router, tdw_halo *halo, int32_t neighbour,
                                    size_t *bytes)
{
    const tdw_channels *channels = router->channels;
    const tdw_binding *binding = &halo->binding;
    tdw_channel *channel = halo->channel[neighbour];
    const tdw_peer *peer = &router->peer[channel->index];
    tdw_outbox *outbox = &halo->outbox[neighbour];
    *bytes = binding->size;
    bool is_array = tdw_binding_is_uniform(binding) ||
                    tdw_binding_source(binding, head_of(halo, neighbour).export, bytes);
    size_t room = tdw_notice_room(channels, *bytes);
    bool large = room > channels->frame_bytes;
    bool suits_message = tdw_suits_message(channels, outbox->pending, *bytes);
    bool may_be_held = has_credit(peer, room);
    if (!outbox->granted && !outbox->asked && (suits_message || !may_be_held)) {
        outbox->asked = true;
        outbox->owed |= 1U << TDW_NOTICE_ASK;
    }
    /* Two copies through shared memory take less time than MPI's one through the kernel. The spare
     * room is for announcing the rest, so that nothing waits for this rank's next body to end. */
    bool by_ring = suits_message && channel->transport == TDW_TRANSPORT_SHARED &&
                   tdw_shared_channel_has_spare_room(channel, room);
    if (suits_message && !by_ring && outbox->granted && router->may_call_mpi) {
        if (large && is_array)
            return send_direct;
        if (peer->packed_sends < MOST_PACKED_SENDS)
            return send_packed;
    }
    return (!large || by_ring) && (outbox->granted || may_be_held) ? send_values : NULL;
}

static void record_send(const tdw_router *router, const tdw_channel *channel, int64_t start,
                        size_t bytes)
{
    uint64_t frame = router->peer[channel->index].frames_sent++;
    if (router->recorder)
        tdw_record_end(router->recorder, TDW_ACTIVITY_SEND, start, (int64_t)bytes,
                       tdw_arrow(router->channels->comm->rank, channel->rank, frame));
}

static tdw_status send_header(tdw_router *router, const struct draft *draft, tdw_notice header)
{
    int64_t start = tdw_record_start(router->recorder, TDW_ACTIVITY_SEND);
    tdw_status status = send(router, draft, header, sizeof header);
    record_send(router, draft->channel, start, sizeof header);
    return status;
}

static tdw_status empty_outbox(tdw_router *router, tdw_halo *halo, int32_t neighbour, bool *moved)
{
    tdw_outbox *outbox = &halo->outbox[neighbour];
    for (struct draft draft; outbox->pending > 0 || outbox->owed; *moved = true) {
        size_t bytes = 0;
        sender *how = outbox->pending > 0 ? choose_sender(router, halo, neighbour, &bytes) : NULL;
        if (!how && !outbox->owed)
            break;
        TRY(reserve(router, halo->channel[neighbour], &draft));
        if (!draft.notice)
            break;
        if (outbox->owed) {
            tdw_notice_kind kind = (tdw_notice_kind)__builtin_ctz(outbox->owed);
            outbox->owed &= (uint8_t)(outbox->owed - 1);
            TRY(send_header(router, &draft, header_for(halo, kind)));
            continue;
        }
        int64_t start = tdw_record_start(router->recorder, TDW_ACTIVITY_SEND);
        tdw_status status = how(router, halo, neighbour, &draft, &bytes);
        if (status == TDW_OK)
            record_send(router, draft.channel, start, bytes);
        else
            tdw_record_end(router->recorder, TDW_ACTIVITY_SEND, start, 0, 0);
        TRY(status);
        halo->notices++;
    }
    return TDW_OK;
}

/* Say whether the halo has more to send. */
static bool send_for(tdw_router *router, tdw_halo *halo, bool *moved)
{
    bool more = false;
    int32_t unsent = halo->unsent;
    for (int32_t k = 0; k < halo->binding.topology->neighbours; k++) {
        tdw_outbox *outbox = &halo->outbox[k];
        if (outbox->pending == 0 && !outbox->owed)
            continue;
        tdw_status status = empty_outbox(router, halo, k, moved);
        if (status != TDW_OK) {
            router->events->failed(halo, status);
            return true;
        }
        more |= outbox->pending > 0 || outbox->owed;
    }
    if (unsent > 0 && halo->unsent == 0)
        router->events->drained(halo);
    return more;
}

static tdw_status answer_peer(tdw_router *router, tdw_channel *channel)
{
    tdw_peer *peer = &router->peer[channel->index];
    if (!peer->refuses && peer->lines_freed < TDW_HELD_LINES / 4)
        return TDW_OK;
    struct draft draft;
    TRY(reserve(router, channel, &draft));
    router->owes_peers |= !draft.notice;
    if (!draft.notice)
        return TDW_OK;
    tdw_notice header = {.number = peer->refused,
                         .kind = peer->refuses ? TDW_NOTICE_STOP : TDW_NOTICE_CREDIT};
    peer->refuses = false;
    return send_header(router, &draft, header);
}

bool tdw_router_send(tdw_router *router)
{
    bool moved = false;
    tdw_halo *halo = router->first_sending;
    router->first_sending = NULL;
    for (tdw_halo *next; halo; halo = next) {
        next = halo->next_sending;
        bool more = send_for(router, halo, &moved);
        halo->sending = false;
        if (more)
            tdw_halo_list_sending(router, halo);
    }
    if (!router->owes_peers)
        return moved;
    router->owes_peers = false;
    for (int32_t k = 0; k < router->channels->count && router->lost == TDW_OK; k++)
        router->lost = answer_peer(router, router->channels->by_rank[k]);
    return moved;
}
