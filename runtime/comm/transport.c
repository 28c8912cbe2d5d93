/* Trying out transports when a runtime starts. */
#include "comm/transport.h"

#include "base/clock.h"
#include "comm/agreement.h"
#include "comm/channel.h"

#include <stdio.h>

enum { PROBE_TRIPS = 12, TOLERATED_SLOWDOWN = 3 };

#define EXPLAIN(comm, ...) snprintf((comm)->reason, sizeof(comm)->reason, __VA_ARGS__)

const char *tdw_transport_name(tdw_transport transport)
{
    static const char *const names[] = {"none", "auto", "shared", "rma", "message"};
    return (size_t)transport < TDW_COUNT(names) ? names[transport] : "unknown";
}

/* The two ranks take turns to send a word. Rank 0 starts. */
static tdw_status time_round_trips(tdw_channels *set, int64_t *fastest)
{
    tdw_channel *channel = set->channel;
    bool starts = set->comm->rank == 0;
    int64_t sent_at = 0;
    for (int turn = 0; turn < 2 * PROBE_TRIPS; turn++) {
        bool sends = (turn % 2 == 0) == starts;
        tdw_ring *ring = sends ? &channel->out : &channel->in;
        for (tdw_wait wait = {0}; (sends ? tdw_ring_room(ring) : tdw_ring_unread(ring)) == 0;) {
            TRY(tdw_channels_poll(set));
            tdw_comm_pause(set->comm, &wait);
        }
        ring->cursor += sizeof(uint64_t);
        if (sends)
            sent_at = tdw_now();
        else if (starts)
            *fastest = TDW_MIN(*fastest, tdw_now() - sent_at);
        TRY(sends ? tdw_channel_publish(set, channel) : tdw_channel_acknowledge(set, channel));
    }
    return TDW_OK;
}

/* Time a transport between rank 0 and the first rank of another host, or else rank 1. */
static tdw_status probe(tdw_comm *comm, tdw_transport transport, int64_t *round_trip)
{
    int64_t far = comm->rank > 0 && comm->host_rank == 0 ? comm->rank : comm->ranks;
    TRY(tdw_comm_combine(comm, &far, 1, MPI_MIN));
    if (comm->hosts == 1)
        far = 1;
    int32_t partner = comm->rank == 0 ? (int32_t)far : 0;
    bool takes_part = comm->rank == 0 || comm->rank == far;

    tdw_channels set;
    *round_trip = INT64_MAX;
    tdw_status status =
        tdw_channels_open(&set, comm, &partner, takes_part, transport, transport, false);
    if (status == TDW_OK)
        status = tdw_comm_agree(comm, takes_part ? time_round_trips(&set, round_trip) : TDW_OK);
    tdw_channels_close(&set);
    return status == TDW_OK ? tdw_comm_combine(comm, round_trip, 1, MPI_MIN) : status;
}

static tdw_status choose_between_hosts(tdw_comm *comm)
{
    int64_t rma, message;
    comm->between = TDW_TRANSPORT_MESSAGE;
    tdw_status status = probe(comm, TDW_TRANSPORT_RMA, &rma);
    if (status == TDW_ERROR_UNSUPPORTED) {
        EXPLAIN(comm, "windows do not work between hosts: %.200s", tdw_last_error());
        return TDW_OK;
    }
    TRY(status);
    TRY(probe(comm, TDW_TRANSPORT_MESSAGE, &message));
    if (rma <= TOLERATED_SLOWDOWN * message)
        comm->between = TDW_TRANSPORT_RMA;
    EXPLAIN(comm, "a round trip between hosts takes %.1f us by rma and %.1f us by message",
            (double)rma * 1e-3, (double)message * 1e-3);
    return TDW_OK;
}

static tdw_status agree_in_shared_memory(tdw_comm *comm)
{
    size_t bytes = comm->rank == 0 ? tdw_agreement_shared_bytes(comm) : 0;
    TRY(tdw_shared_window_open(comm, bytes, &comm->shared_window));
    return tdw_agreement_use_shared_memory(comm, tdw_shared_window_at(comm->shared_window, 0));
}

static tdw_status choose_freely(tdw_comm *comm)
{
    comm->on_host = TDW_TRANSPORT_SHARED;
    if (comm->hosts > 1)
        return choose_between_hosts(comm);
    EXPLAIN(comm, "all ranks are on one host");
    tdw_status status = agree_in_shared_memory(comm);
    if (status != TDW_ERROR_UNSUPPORTED)
        return status;
    comm->on_host = TDW_TRANSPORT_MESSAGE;
    EXPLAIN(comm, "shared windows do not work: %.200s", tdw_last_error());
    return TDW_OK;
}

static tdw_status try_requested(tdw_comm *comm)
{
    int64_t round_trip;
    if (comm->requested == TDW_TRANSPORT_SHARED && comm->hosts > 1)
        return tdw_fail(TDW_ERROR_UNSUPPORTED, "the ranks are on %d hosts", comm->hosts);
    if (comm->requested == TDW_TRANSPORT_SHARED)
        return agree_in_shared_memory(comm);
    return comm->requested == TDW_TRANSPORT_RMA ? probe(comm, TDW_TRANSPORT_RMA, &round_trip)
                                                : TDW_OK;
}

tdw_status tdw_transport_choose(tdw_comm *comm)
{
    if (comm->ranks == 1) {
        EXPLAIN(comm, "there is one rank");
        return TDW_OK;
    }
    if (comm->requested == TDW_TRANSPORT_AUTO)
        return choose_freely(comm);

    comm->on_host = comm->requested;
    comm->between = comm->hosts > 1 ? comm->requested : TDW_TRANSPORT_DEFAULT;
    EXPLAIN(comm, "it was requested");
    tdw_status status = try_requested(comm);
    if (status == TDW_ERROR_UNSUPPORTED)
        return tdw_fail(status, "the %s transport cannot work here, so use auto: %s",
                        tdw_transport_name(comm->requested), tdw_last_error());
    return status;
}

void tdw_transport_close(tdw_comm *comm)
{
    if (comm->shared_records && !tdw_comm_finalised(comm))
        tdw_window_close(&comm->shared_window);
}
