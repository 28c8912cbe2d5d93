/* Reading notices, and giving each to its run, or holding or dropping it. */
#include "halo/notice.h"

#include "base/memory.h"

#include <string.h>

struct tdw_held_notice {
    tdw_held_notice *next;
    tdw_channel *channel;
    size_t bytes;
    tdw_notice notice[]; /* the header, and whatever follows it */
};

static void append(tdw_held_notices *list, tdw_held_notice *held)
{
    held->next = NULL;
    *(list->first ? &list->last->next : &list->first) = held;
    list->last = held;
}

static tdw_status hold(tdw_held_notices *list, tdw_channel *channel, const tdw_notice *notice,
                       size_t bytes)
{
    tdw_held_notice *held = tdw_allocate_raw(1, sizeof *held + bytes);
    if (!held)
        return TDW_ERROR_MEMORY;
    held->channel = channel;
    held->bytes = bytes;
    memcpy(held->notice, notice, bytes);
    append(list, held);
    return TDW_OK;
}

static tdw_halo *find_halo(tdw_router *router, uint64_t number)
{
    if (router->latest && router->latest->number == number)
        return router->latest;
    int32_t k = 0;
    for (int32_t span = router->count; span > 1; span -= span / 2)
        k += tdw_number_is_before(number, router->halos[k + span / 2]->number) ? 0 : span / 2;
    return router->count > 0 && router->halos[k]->number == number
               ? router->latest = router->halos[k]
               : NULL;
}

/* The import that a neighbour's value fills, and how many of that kind there are from it on. */
static inline int32_t import_of(const tdw_neighbour *owner, int32_t value, int32_t *available)
{
    int32_t direct = owner[1].first_import[TDW_DIRECT] - owner->first_import[TDW_DIRECT];
    tdw_edge_kind kind = value < direct ? TDW_DIRECT : TDW_LAGGED;
    int32_t import = owner->first_import[kind] + (kind == TDW_DIRECT ? value : value - direct);
    *available = owner[1].first_import[kind] - import;
    return import;
}

static inline void count_arrivals(tdw_router *router, tdw_halo *halo, int32_t import, int32_t count)
{
    if (halo->arrived)
        memset(&halo->arrived[import], true, (size_t)count);
    if (import < halo->binding.topology->dag.ghosts) {
        halo->unreceived[TDW_DIRECT] -= count;
        router->events->ghosts_arrived(halo, import, count);
    } else if ((halo->unreceived[TDW_LAGGED] -= count) == 0) {
        router->events->drained(halo);
    }
}

static tdw_status read_records(tdw_router *router, tdw_halo *halo, const tdw_neighbour *owner,
                               const char *at, const char *end)
{
    for (size_t size = 0; at < end;) {
        tdw_value_record record = *(const tdw_value_record *)at;
        at += sizeof record;
        if (record.first == TDW_SIZE_RECORD) {
            size = (size_t)record.count;
            continue;
        }
        int32_t available, import = import_of(owner, record.first, &available);
        TDW_ASSERT(record.count <= available);
        TRY(tdw_binding_unpack(&halo->binding, import, record.count, size, at));
        at += (size_t)record.count * tdw_padded(size);
        count_arrivals(router, halo, import, record.count);
    }
    return TDW_OK;
}

static const tdw_neighbour *neighbour_on(const tdw_halo *halo, const tdw_channel *channel)
{
    const tdw_topology *topology = halo->binding.topology;
    return &topology->neighbour[tdw_topology_find_neighbour(topology, channel->rank)];
}

/* Receive an announced message, for `halo` or for nobody. A direct one that has no place of its own
 * is given the records that a packed one would have. */
static tdw_status post_receive(tdw_router *router, tdw_halo *halo, tdw_channel *channel,
                               const tdw_notice *notice)
{
    tdw_announcement announced = *(const tdw_announcement *)(notice + 1);
    MPI_Comm all = router->channels->comm->all;
    size_t bytes = (size_t)announced.bytes, headers = 0;
    int32_t import = -1, available;
    char *place = NULL;
    if (halo && notice->kind == TDW_NOTICE_DIRECT_MESSAGE) {
        import = import_of(neighbour_on(halo, channel), announced.value, &available);
        place = tdw_binding_destination(&halo->binding, import, bytes);
        headers = 2 * sizeof(tdw_value_record);
    }
    tdw_transfer *transfer;
    if (tdw_transfer_take(router, place ? 0 : headers + tdw_padded(bytes), &transfer) != TDW_OK) {
        /* It must still be matched, or the next would take its place. This truncates it. */
        MPI_Recv(NULL, 0, MPI_BYTE, channel->rank, TDW_TAG_BULK, all, MPI_STATUS_IGNORE);
        return TDW_ERROR_MEMORY;
    }
    transfer->halo = halo;
    transfer->channel = channel;
    transfer->import = place ? import : -1;
    transfer->bytes = headers + bytes;
    if (!place && headers > 0) {
        ((tdw_value_record *)transfer->buffer)[0] =
            (tdw_value_record){TDW_SIZE_RECORD, announced.bytes};
        ((tdw_value_record *)transfer->buffer)[1] = (tdw_value_record){announced.value, 1};
    }
    tdw_status status =
        TDW_MPI(MPI_Irecv(place ? place : transfer->buffer + headers, announced.bytes, MPI_BYTE,
                          channel->rank, TDW_TAG_BULK, all, &transfer->request));
    if (status == TDW_OK)
        tdw_transfer_list(router, transfer);
    else
        tdw_transfer_return(router, transfer);
    return status;
}

static void fail(tdw_router *router, tdw_halo *halo, tdw_status status)
{
    if (status != TDW_OK)
        router->events->failed(halo, status);
}

static void finish_transfer(tdw_router *router, tdw_transfer *transfer)
{
    tdw_halo *halo = transfer->halo;
    if (transfer->sends && transfer->import < 0)
        router->peer[transfer->channel->index].packed_sends--;
    if (!halo)
        return;
    halo->transfers--;
    if (transfer->sends)
        halo->unsent -= transfer->import >= 0;
    else if (!halo->stopped && transfer->import >= 0)
        count_arrivals(router, halo, transfer->import, 1);
    else if (!halo->stopped)
        fail(router, halo,
             read_records(router, halo, neighbour_on(halo, transfer->channel), transfer->buffer,
                          transfer->buffer + transfer->bytes));
    if (halo->transfers == 0 || halo->unsent == 0)
        router->events->drained(halo);
}

static bool test_transfers(tdw_router *router)
{
    bool moved = false;
    for (tdw_transfer **link = &router->transfers, *transfer; (transfer = *link);) {
        int done = 0;
        tdw_status status = TDW_MPI(MPI_Test(&transfer->request, &done, MPI_STATUS_IGNORE));
        if (status == TDW_OK && !done) {
            link = &transfer->next;
            continue;
        }
        *link = transfer->next;
        if (transfer->halo)
            fail(router, transfer->halo, status);
        finish_transfer(router, transfer);
        tdw_transfer_return(router, transfer);
        moved = true;
    }
    return moved;
}

static void free_lines(tdw_router *router, const tdw_channel *channel, const tdw_notice *notice,
                       size_t bytes)
{
    tdw_peer *peer = &router->peer[channel->index];
    peer->lines_freed += notice->may_be_held ? tdw_lines_of(bytes) : 0;
    router->owes_peers |= peer->lines_freed >= TDW_HELD_LINES / 4;
}

/* For a run that has ended or stopped here, or that is another run than the sender's. */
static void drop(tdw_router *router, tdw_channel *channel, const tdw_notice *notice, size_t bytes)
{
    free_lines(router, channel, notice, bytes);
    if (notice->kind > TDW_NOTICE_VALUES)
        (void)post_receive(router, NULL, channel, notice);
}

static void refuse(tdw_router *router, const tdw_channel *channel, const tdw_notice *notice)
{
    tdw_peer *peer = &router->peer[channel->index];
    if (notice->kind != TDW_NOTICE_ASK)
        return;
    peer->refuses = router->owes_peers = true;
    peer->refused = notice->number;
}

static tdw_status deliver(tdw_router *router, tdw_halo *halo, tdw_channel *channel,
                          const tdw_notice *notice, size_t bytes)
{
    const tdw_neighbour *owner = neighbour_on(halo, channel);
    int32_t neighbour = (int32_t)(owner - halo->binding.topology->neighbour);
    switch (notice->kind) {
    case TDW_NOTICE_VALUES:
        if (!halo->accepting) {
            halo->held_notices++;
            tdw_status status = hold(&halo->held, channel, notice, bytes);
            if (status != TDW_OK)
                free_lines(router, channel, notice, bytes);
            return status;
        }
        free_lines(router, channel, notice, bytes);
        return read_records(router, halo, owner, (const char *)(notice + 1),
                            (const char *)notice + bytes);
    case TDW_NOTICE_ASK:
        if (halo->accepting && !halo->outbox[neighbour].was_asked)
            tdw_halo_owe(router, halo, neighbour, TDW_NOTICE_GRANT);
        halo->outbox[neighbour].was_asked = true;
        return TDW_OK;
    case TDW_NOTICE_GRANT:
        halo->outbox[neighbour].granted = true;
        return TDW_OK;
    default:
        return post_receive(router, halo, channel, notice);
    }
}

bool tdw_notice_dispatch(tdw_router *router, tdw_channel *channel, const tdw_notice *notice,
                         size_t bytes)
{
    if (notice->kind > TDW_NOTICE_VALUES && !router->may_call_mpi)
        return false;
    if (notice->kind == TDW_NOTICE_CREDIT)
        return true;
    tdw_halo *halo = find_halo(router, notice->number);
    if (!halo && !tdw_number_is_before(notice->number, router->next_number)) {
        if (hold(&router->early, channel, notice, bytes) == TDW_OK)
            return true;
        /* The run that would miss it may not have started, so the failure lasts until it has. */
        if (!router->missed || tdw_number_is_before(router->latest_missed, notice->number))
            router->latest_missed = notice->number;
        router->missed = true;
    }
    if (halo && halo->ignores_stops && notice->kind == TDW_NOTICE_STOP)
        return true;
    if (halo && !halo->stopped && notice->kind == TDW_NOTICE_STOP)
        router->events->failed(halo, TDW_OK);
    else if (halo && !halo->stopped && notice->signature != halo->signature)
        fail(router, halo,
             tdw_fail(TDW_ERROR_ARGUMENT,
                      "ranks %d and %d disagree on the graph, its direction or what it carries",
                      channel->rank, router->channels->comm->rank));
    if (halo && !halo->stopped) {
        fail(router, halo, deliver(router, halo, channel, notice, bytes));
        return true;
    }
    drop(router, channel, notice, bytes);
    refuse(router, channel, notice);
    return true;
}

void tdw_held_notices_release(tdw_router *router, tdw_held_notices *list, uint64_t last)
{
    tdw_held_notice *held = list->first;
    list->first = NULL;
    for (tdw_held_notice *next; held; held = next) {
        next = held->next;
        if (tdw_number_is_before(last, held->notice->number)) {
            append(list, held);
            continue;
        }
        tdw_notice_dispatch(router, held->channel, held->notice, held->bytes);
        tdw_free(held);
    }
}

void tdw_held_notices_free(tdw_held_notices *list)
{
    for (tdw_held_notice *held; (held = list->first);) {
        list->first = held->next;
        tdw_free(held);
    }
}

static bool read_frame(void *context, tdw_channel *channel, const void *frame, size_t bytes)
{
    tdw_router *router = context;
    tdw_peer *peer = &router->peer[channel->index];
    const tdw_notice *notice = frame;
    int64_t start = tdw_record_start(router->recorder, TDW_ACTIVITY_RECEIVE);
    const tdw_notice *last = notice;
    size_t left = bytes;
    for (size_t length; (length = last->words * sizeof(uint64_t)) > 0; left -= length) {
        tdw_notice_dispatch(router, channel, last, length);
        last = (const tdw_notice *)((const char *)last + length);
    }
    bool taken = tdw_notice_dispatch(router, channel, last, left);
    if (router->recorder)
        tdw_record_end(
            router->recorder, TDW_ACTIVITY_RECEIVE, start, taken ? (int64_t)bytes : 0,
            tdw_arrow(channel->rank, router->channels->comm->rank, peer->frames_received));
    peer->lines_sent -= taken ? notice->credit : 0;
    peer->frames_received += taken;
    return taken;
}

bool tdw_router_receive(tdw_router *router, bool drains)
{
    tdw_receiver receiver = {read_frame, router, drains, false};
    tdw_status status = tdw_channels_receive(router->channels, router->may_call_mpi, &receiver);
    if (status != TDW_OK)
        router->lost = status;
    return (router->transfers && router->may_call_mpi && test_transfers(router)) || receiver.moved;
}
