/* Choosing each neighbour's transport, and what the transports have in common. */
#include "comm/channel.h"

#include "base/memory.h"

/* Rings shrink where a rank has many neighbours. */
enum { LARGEST_RING = 1 << 17, SMALLEST_RING = 1 << 12, ALL_RINGS = 1 << 23 };

static const tdw_transport_methods *const methods[] = {
    [TDW_TRANSPORT_SHARED] = &tdw_shared_methods,
    [TDW_TRANSPORT_RMA] = &tdw_rma_methods,
    [TDW_TRANSPORT_MESSAGE] = &tdw_message_methods,
};

static uint64_t ring_capacity(const tdw_comm *comm, int32_t neighbours)
{
    uint64_t capacity = LARGEST_RING;
    while (capacity > SMALLEST_RING && capacity * (uint64_t)neighbours > ALL_RINGS)
        capacity /= 2;
    return comm->ring_bytes ? comm->ring_bytes : capacity;
}

static tdw_status assign_transports(tdw_channels *set, const int32_t *ranks, int32_t count,
                                    tdw_transport on_host, tdw_transport between)
{
    TRY(TDW_NEW(set->channel, count));
    TRY(TDW_NEW(set->requests, 2 * count));
    TRY(TDW_NEW(set->counters, 2 * count));
    if (count == 0)
        return TDW_OK;
    MPI_Group all, host;
    TRY(TDW_MPI(MPI_Comm_group(set->comm->all, &all)));
    TRY(TDW_MPI(MPI_Comm_group(set->comm->host, &host)));
    for (set->count = 0; set->count < count; set->count++) {
        tdw_channel *channel = &set->channel[set->count];
        channel->rank = ranks[set->count];
        MPI_Group_translate_ranks(all, 1, &channel->rank, host, &channel->host_rank);
        channel->transport = channel->host_rank == MPI_UNDEFINED ? between : on_host;
        channel->in.capacity = channel->here.capacity = ring_capacity(set->comm, count);
        set->served[channel->transport]++;
    }
    MPI_Group_free(&all);
    MPI_Group_free(&host);
    return TDW_OK;
}

tdw_status tdw_channels_greet(tdw_channels *set, tdw_transport transport)
{
    int pending = 0;
    TDW_FOR_EACH_CHANNEL(channel, set, transport) {
        TRY(TDW_MPI(MPI_Irecv(&channel->there, sizeof channel->there, MPI_BYTE, channel->rank,
                              TDW_TAG_GREETING, set->comm->all, &set->requests[pending++])));
        TRY(TDW_MPI(MPI_Isend(&channel->here, sizeof channel->here, MPI_BYTE, channel->rank,
                              TDW_TAG_GREETING, set->comm->all, &set->requests[pending++])));
    }
    TRY(tdw_comm_wait(set->comm, pending, set->requests));
    TDW_FOR_EACH_CHANNEL(channel, set, transport)
        channel->out.capacity = channel->there.capacity;
    return TDW_OK;
}

static void switch_to_messages(tdw_channels *set, tdw_transport failed)
{
    TDW_FOR_EACH_CHANNEL(channel, set, failed)
        channel->transport = TDW_TRANSPORT_MESSAGE;
    set->served[TDW_TRANSPORT_MESSAGE] += set->served[failed];
    set->served[failed] = 0;
}

tdw_status tdw_channels_open(tdw_channels *set, tdw_comm *comm, const int32_t *ranks, int32_t count,
                             tdw_transport on_host, tdw_transport between, bool fall_back)
{
    *set = (tdw_channels){.comm = comm};
    TRY(tdw_comm_agree(comm, assign_transports(set, ranks, count, on_host, between)));
    int64_t needed[TDW_COUNT(methods)];
    for (size_t kind = 0; kind < TDW_COUNT(methods); kind++)
        needed[kind] = set->served[kind];
    TRY(tdw_comm_combine(comm, needed, TDW_COUNT(needed), MPI_MAX));

    for (tdw_transport kind = TDW_TRANSPORT_SHARED; kind <= TDW_TRANSPORT_MESSAGE; kind++) {
        if (!needed[kind])
            continue;
        tdw_status status = methods[kind]->open(set);
        set->opened[kind] = status == TDW_OK;
        if (status == TDW_ERROR_UNSUPPORTED && fall_back) {
            switch_to_messages(set, kind);
            needed[TDW_TRANSPORT_MESSAGE] = 1;
        } else {
            TRY(status);
        }
    }
    return TDW_OK;
}

void tdw_channels_close(tdw_channels *set)
{
    for (tdw_transport kind = TDW_TRANSPORT_SHARED; kind <= TDW_TRANSPORT_MESSAGE; kind++)
        if (set->opened[kind] && !tdw_comm_finalised(set->comm))
            methods[kind]->close(set);
    tdw_free(set->channel);
    tdw_free(set->requests);
    tdw_free(set->counters);
    tdw_free(set->rma_rings);
    tdw_free(set->message_rings);
    *set = (tdw_channels){0};
}

tdw_status tdw_channels_poll(tdw_channels *set)
{
    for (tdw_transport kind = TDW_TRANSPORT_SHARED; kind <= TDW_TRANSPORT_MESSAGE; kind++)
        if (set->served[kind] > 0)
            TRY(methods[kind]->poll(set));
    return TDW_OK;
}

tdw_status tdw_channel_publish(tdw_channels *set, tdw_channel *channel)
{
    if (channel->out.tail == channel->out.cursor)
        return TDW_OK;
    return methods[channel->transport]->publish(set, channel);
}

tdw_status tdw_channel_acknowledge(tdw_channels *set, tdw_channel *channel)
{
    if (channel->in.credit == tdw_ring_earned(&channel->in))
        return TDW_OK;
    return methods[channel->transport]->acknowledge(set, channel);
}
