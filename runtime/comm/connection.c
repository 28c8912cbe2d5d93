/* Pools of rings, and the handshake in which two ranks give each other one. */
#include "comm/connection.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/window.h"

enum { USUAL_RING = 1 << 18, SMALLEST_USUAL_RING = 1 << 13, SMALLEST_RING = 1 << 9 };
enum { MOST_RINGS = 64, LARGEST_POOL = 1 << 27 };

static size_t stride_of(uint64_t capacity)
{
    return tdw_round_up(sizeof(tdw_ring_control) + tdw_ring_bytes(capacity), TDW_LINE);
}

/* Rings shrink where shared memory is short, unless the user has sized them. */
static tdw_status choose_capacity(tdw_channels *set)
{
    const tdw_comm *comm = set->comm;
    size_t room = tdw_shared_memory_room(comm);
    size_t rings = (size_t)TDW_MIN(comm->host_ranks - 1, MOST_RINGS);
    int64_t capacity = USUAL_RING;
    while (capacity > SMALLEST_USUAL_RING && rings * stride_of((uint64_t)capacity) > room)
        capacity /= 2;
    if (comm->ring_bytes)
        capacity = TDW_MAX((int64_t)comm->ring_bytes, SMALLEST_RING);
    TRY(tdw_comm_combine(set->comm, &capacity, 1, MPI_MIN));
    set->capacity = (uint64_t)capacity;
    set->frame_bytes = tdw_ring_usual_frame(set->capacity) - sizeof(tdw_frame_header);
    set->scratch = tdw_allocate(1, tdw_ring_usual_frame(set->capacity), TDW_LINE);
    return tdw_comm_agree(set->comm, set->scratch ? TDW_OK : TDW_ERROR_MEMORY);
}

tdw_status tdw_channels_open(tdw_comm *comm, tdw_channels **set)
{
    tdw_status status = tdw_comm_agree(comm, TDW_NEW(*set, 1));
    if (status != TDW_OK) {
        tdw_free(*set);
        *set = NULL;
        return status;
    }
    (*set)->comm = comm;
    (*set)->on_host = (*set)->between = TDW_TRANSPORT_MESSAGE;
    return choose_capacity(*set);
}

static tdw_status open_pool(tdw_channels *set, tdw_transport transport, int peers)
{
    tdw_ring_pool pool = {.stride = stride_of(set->capacity)};
    size_t rings = TDW_MIN((size_t)TDW_MIN(peers, MOST_RINGS), LARGEST_POOL / set->capacity);
    size_t fitting = tdw_shared_memory_room(set->comm) / pool.stride;
    pool.rings = (int32_t)TDW_MIN(rings, TDW_MAX(fitting, 1));
    size_t bytes = (size_t)pool.rings * pool.stride;
    if (transport == TDW_TRANSPORT_SHARED) {
        TRY(tdw_shared_window_open(set->comm, bytes, &pool.window));
        pool.first = tdw_shared_window_at(pool.window, set->comm->host_rank);
        pool.base = pool.first;
    } else {
        TRY(tdw_window_open(set->comm, bytes + TDW_LINE, &pool.base, &pool.window));
        pool.first = pool.base + (-(uintptr_t)pool.base & (TDW_LINE - 1));
    }
    set->pool[transport] = pool;
    return TDW_OK;
}

tdw_status tdw_channels_use(tdw_channels *set, tdw_transport transport, bool on_host, bool between)
{
    const tdw_comm *comm = set->comm;
    int peers = on_host * (comm->host_ranks - 1) + between * (comm->ranks - comm->host_ranks);
    if (transport != TDW_TRANSPORT_MESSAGE)
        TRY(open_pool(set, transport, peers));
    set->on_host = on_host ? transport : set->on_host;
    set->between = between ? transport : set->between;
    return TDW_OK;
}

static void free_channel(tdw_channel *channel)
{
    if (channel && channel->transport == TDW_TRANSPORT_MESSAGE)
        tdw_free(channel->out.bytes);
    tdw_free(channel);
}

void tdw_channels_close(tdw_channels *set)
{
    if (!set)
        return;
    if (!tdw_comm_finalised(set->comm)) {
        tdw_channels_drain(set);
        for (size_t kind = 0; kind < TDW_COUNT(set->pool); kind++)
            if (set->pool[kind].first)
                tdw_window_close(&set->pool[kind].window);
    }
    for (int32_t k = 0; k < set->count; k++)
        free_channel(set->by_rank[k]);
    tdw_free(set->by_rank);
    tdw_free(set->scratch);
    tdw_free(set);
}

/* What a rank tells a new neighbour. */
struct offer {
    int64_t control_at; /* from the base of its window, or TDW_NO_RING */
    uint64_t nonce;
    int64_t host_rank;
};

struct handshake {
    tdw_channels *set;
    tdw_connections *connections;
    struct offer *mine, *theirs;
    MPI_Request *requests;
};

static tdw_status is_on_host(const tdw_comm *comm, int rank, bool *on_host)
{
    MPI_Group all, host;
    int host_rank = MPI_UNDEFINED;
    TRY(TDW_MPI(MPI_Comm_group(comm->all, &all)));
    tdw_status status = TDW_MPI(MPI_Comm_group(comm->host, &host));
    if (status == TDW_OK) {
        status = TDW_MPI(MPI_Group_translate_ranks(all, 1, &rank, host, &host_rank));
        MPI_Group_free(&host);
    }
    MPI_Group_free(&all);
    *on_host = host_rank != MPI_UNDEFINED;
    return status;
}

/* Every channel starts as one for messages, so that nothing can fail once the ranks have agreed. */
static tdw_status make_channel(tdw_channels *set, int rank, tdw_channel **made)
{
    TRY(TDW_NEW(*made, 1));
    **made = (tdw_channel){.rank = rank,
                           .transport = TDW_TRANSPORT_MESSAGE,
                           .out.capacity = set->capacity,
                           .in.capacity = set->capacity};
    return TDW_NEW_RAW((*made)->out.bytes, tdw_ring_bytes(set->capacity));
}

static tdw_status prepare(struct handshake *shake, const int32_t *ranks, int32_t count)
{
    tdw_channels *set = shake->set;
    tdw_connections *connections = shake->connections;
    int32_t missing = 0;
    for (int32_t k = 0; k < count; k++)
        missing += !tdw_channels_find(set, ranks[k]);
    if (missing == 0)
        return TDW_OK;
    TRY(TDW_NEW(connections->by_rank, set->count + missing));
    TRY(TDW_NEW(connections->made, missing));
    TRY(TDW_NEW(shake->mine, missing));
    TRY(TDW_NEW(shake->theirs, missing));
    TRY(TDW_NEW(shake->requests, 2 * missing));
    for (int32_t k = 0; k < count; k++)
        if (!tdw_channels_find(set, ranks[k]))
            TRY(make_channel(set, ranks[k], &connections->made[connections->count++]));
    return TDW_OK;
}

/* A window's contents are ordered around a message only by a sync on each side. */
static tdw_status sync_windows(tdw_channels *set)
{
    for (size_t kind = 0; kind < TDW_COUNT(set->pool); kind++)
        if (set->pool[kind].first)
            TRY(TDW_MPI(MPI_Win_sync(set->pool[kind].window)));
    return TDW_OK;
}

static tdw_status swap_offers(struct handshake *shake)
{
    tdw_comm *comm = shake->set->comm;
    int pending = 0;
    TRY(sync_windows(shake->set));
    for (int32_t k = 0; k < shake->connections->count; k++) {
        int rank = shake->connections->made[k]->rank;
        TRY(TDW_MPI(MPI_Irecv(&shake->theirs[k], sizeof(struct offer), MPI_BYTE, rank,
                              TDW_TAG_GREETING, comm->all, &shake->requests[pending++])));
        TRY(TDW_MPI(MPI_Isend(&shake->mine[k], sizeof(struct offer), MPI_BYTE, rank,
                              TDW_TAG_GREETING, comm->all, &shake->requests[pending++])));
    }
    TRY(tdw_comm_wait(comm, pending, shake->requests));
    return sync_windows(shake->set);
}

/* The transport that a channel would have, if both ranks have a ring for it. */
static tdw_status wanted_transport(const tdw_channels *set, int rank, tdw_transport *transport)
{
    bool on_host = false;
    TRY(is_on_host(set->comm, rank, &on_host));
    *transport = on_host ? set->on_host : set->between;
    return TDW_OK;
}

static struct offer offer_ring(tdw_channels *set, tdw_transport transport, tdw_channel *channel)
{
    struct offer offer = {.control_at = TDW_NO_RING,
                          .nonce = tdw_mix((uint64_t)tdw_now() + (uint64_t)channel->rank) | 1,
                          .host_rank = set->comm->host_rank};
    if (transport == TDW_TRANSPORT_MESSAGE)
        return offer;
    tdw_ring_pool *pool = &set->pool[transport];
    char *ring = pool->first + (size_t)pool->taken * pool->stride;
    if (pool->taken == pool->rings || !tdw_window_reserve(ring, pool->stride))
        return offer;
    pool->taken++;
    channel->control = (tdw_ring_control *)ring;
    offer.control_at = ring - pool->base;
    return offer;
}

static bool both_have_rings(const struct handshake *shake, int32_t k)
{
    return shake->mine[k].control_at != TDW_NO_RING && shake->theirs[k].control_at != TDW_NO_RING;
}

/* A window can open and still lose what is put there, so each ring is tried before use. */
static tdw_status write_nonce(tdw_channels *set, tdw_transport transport, tdw_channel *channel,
                              const struct offer *theirs)
{
    MPI_Win window = set->pool[transport].window;
    if (transport == TDW_TRANSPORT_SHARED) {
        channel->their_control =
            (tdw_ring_control *)(tdw_shared_window_at(window, (int)theirs->host_rank) +
                                 theirs->control_at);
        channel->their_control->nonce = theirs->nonce;
        return TDW_OK;
    }
    channel->their_control_at = (MPI_Aint)theirs->control_at;
    TRY(TDW_MPI(MPI_Put(&theirs->nonce, sizeof theirs->nonce, MPI_BYTE, channel->rank,
                        channel->their_control_at + (MPI_Aint)offsetof(tdw_ring_control, nonce),
                        sizeof theirs->nonce, MPI_BYTE, window)));
    return TDW_MPI(MPI_Win_flush(channel->rank, window));
}

static void use_rings(tdw_channel *channel)
{
    tdw_free(channel->out.bytes);
    channel->transport = channel->their_control ? TDW_TRANSPORT_SHARED : TDW_TRANSPORT_RMA;
    channel->in.bytes = (char *)(channel->control + 1);
    channel->out.bytes = channel->their_control ? (char *)(channel->their_control + 1) : NULL;
}

/* Offer rings, try them, and withdraw those that failed. */
static tdw_status shake_hands(struct handshake *shake)
{
    tdw_channels *set = shake->set;
    tdw_channel **made = shake->connections->made;
    int32_t count = shake->connections->count;
    tdw_transport transport;
    for (int32_t k = 0; k < count; k++) {
        TRY(wanted_transport(set, made[k]->rank, &transport));
        shake->mine[k] = offer_ring(set, transport, made[k]);
    }
    TRY(swap_offers(shake));
    for (int32_t k = 0; k < count; k++) {
        TRY(wanted_transport(set, made[k]->rank, &transport));
        if (both_have_rings(shake, k))
            TRY(write_nonce(set, transport, made[k], &shake->theirs[k]));
    }
    TRY(swap_offers(shake));
    for (int32_t k = 0; k < count; k++)
        if (both_have_rings(shake, k) && made[k]->control->nonce != shake->mine[k].nonce)
            shake->mine[k].control_at = TDW_NO_RING;
    TRY(swap_offers(shake));
    for (int32_t k = 0; k < count; k++)
        if (both_have_rings(shake, k))
            use_rings(made[k]);
    return TDW_OK;
}

static void free_lists(tdw_connections *connections)
{
    tdw_free(connections->by_rank);
    tdw_free(connections->made);
    *connections = (tdw_connections){0};
}

tdw_status tdw_channels_connect(tdw_channels *set, tdw_status status, const int32_t *ranks,
                                int32_t count, tdw_connections *connections)
{
    *connections = (tdw_connections){0};
    struct handshake shake = {.set = set, .connections = connections};
    status = tdw_comm_agree(set->comm, status == TDW_OK ? prepare(&shake, ranks, count) : status);
    if (status == TDW_OK && shake.requests)
        status = shake_hands(&shake);
    for (int32_t k = 0; k < connections->count && status != TDW_OK; k++)
        free_channel(connections->made[k]);
    if (status != TDW_OK)
        free_lists(connections);
    tdw_free(shake.mine);
    tdw_free(shake.theirs);
    tdw_free(shake.requests);
    return status;
}

void tdw_channels_adopt(tdw_channels *set, tdw_connections *connections)
{
    if (connections->count == 0)
        return;
    tdw_channel **merged = connections->by_rank;
    for (int32_t old = 0, new = 0; old < set->count || new < connections->count;) {
        if (new == connections->count ||
            (old < set->count && set->by_rank[old]->rank < connections->made[new]->rank)) {
            *merged++ = set->by_rank[old++];
            continue;
        }
        tdw_channel *channel = *merged++ = connections->made[new];
        channel->index = set->count + new ++;
        channel->next = set->served[channel->transport];
        set->served[channel->transport] = channel;
    }
    set->count += connections->count;
    merged = connections->by_rank;
    connections->by_rank = set->by_rank;
    set->by_rank = merged;
    free_lists(connections);
}
