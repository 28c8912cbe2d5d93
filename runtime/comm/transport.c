/* Trying out transports when a runtime starts. */
#include "comm/transport.h"

#include "base/clock.h"
#include "comm/connection.h"
#include "comm/window.h"

#include <stdio.h>

enum { PROBE_TRIPS = 32, TOLERATED_PERCENT = 105, ABSENCE_NS = 2000000 };

#define EXPLAIN(comm, ...) snprintf((comm)->reason, sizeof(comm)->reason, __VA_ARGS__)

const char *tdw_transport_name(tdw_transport transport)
{
    static const char *const names[] = {"none", "auto", "shared", "rma", "message"};
    return (size_t)transport < TDW_COUNT(names) ? names[transport] : "unknown";
}

/* What a probe found, in nanoseconds. */
enum { ROUND_TRIP, PUT_TO_ABSENT_RANK, TIMES };

static bool take_frame(void *context, tdw_channel *channel, const void *frame, size_t bytes)
{
    (void)context, (void)channel, (void)frame, (void)bytes;
    return true;
}

static tdw_status receive_word(tdw_channels *set)
{
    tdw_receiver receiver = {.read = take_frame};
    for (tdw_wait wait = {0};; tdw_comm_pause(set->comm, &wait)) {
        TRY(tdw_channels_receive(set, true, &receiver));
        if (receiver.moved)
            return TDW_OK;
        if (wait.backoff.waited > TDW_FLUSH_NS)
            TRY(tdw_channels_flush(set));
    }
}

/* The two ranks take turns, so there is room but for credit that is on its way. */
static tdw_status send_word(tdw_channels *set)
{
    tdw_channel *channel = set->by_rank[0];
    const tdw_transport_methods *methods = tdw_methods_of(channel->transport);
    void *frame;
    for (tdw_wait wait = {0};; tdw_comm_pause(set->comm, &wait)) {
        TRY(methods->reserve(set, channel, &frame));
        if (frame)
            break;
    }
    *(uint64_t *)frame = 0;
    return methods->send(set, channel, sizeof(uint64_t));
}

static tdw_status answer_probe(tdw_channels *set, bool leaves)
{
    for (int trip = 0; trip < PROBE_TRIPS; trip++) {
        TRY(receive_word(set));
        TRY(send_word(set));
    }
    TRY(tdw_channels_flush(set));
    if (leaves)
        nanosleep(&(struct timespec){.tv_nsec = ABSENCE_NS}, NULL);
    return receive_word(set);
}

static tdw_status lead_probe(tdw_channels *set, bool partner_leaves, int64_t *time)
{
    for (int trip = 0; trip < PROBE_TRIPS; trip++) {
        int64_t start = tdw_now();
        TRY(send_word(set));
        TRY(receive_word(set));
        time[ROUND_TRIP] = TDW_MIN(time[ROUND_TRIP], tdw_now() - start);
    }
    for (tdw_wait wait = {0}; partner_leaves && wait.backoff.waited < ABSENCE_NS / 8;)
        tdw_comm_pause(set->comm, &wait);
    int64_t start = tdw_now();
    TRY(send_word(set));
    TRY(tdw_channels_flush(set));
    time[PUT_TO_ABSENT_RANK] = tdw_now() - start;
    return TDW_OK;
}

/* Time a transport between rank 0 and the first rank of another host, or else rank 1. */
static tdw_status probe_on(tdw_channels *set, tdw_transport transport, int64_t *time)
{
    tdw_comm *comm = set->comm;
    int64_t far = comm->rank > 0 && comm->host_rank == 0 ? comm->rank : comm->ranks;
    TRY(tdw_comm_combine(comm, &far, 1, MPI_MIN));
    if (comm->hosts == 1)
        far = 1;
    int32_t partner = comm->rank == 0 ? (int32_t)far : 0;
    bool takes_part = comm->rank == 0 || comm->rank == far;
    bool leaves = transport == TDW_TRANSPORT_RMA && comm->requested == TDW_TRANSPORT_AUTO;

    tdw_connections connections;
    TRY(tdw_channels_use(set, transport, comm->hosts == 1, true));
    TRY(tdw_channels_connect(set, TDW_OK, &partner, takes_part, &connections));
    tdw_channels_adopt(set, &connections);
    tdw_status status = TDW_OK;
    time[ROUND_TRIP] = time[PUT_TO_ABSENT_RANK] = INT64_MAX;
    if (takes_part && !set->served[transport])
        status = tdw_fail(TDW_ERROR_UNSUPPORTED,
                          "a new MPI window lost a test put between ranks 0 and %d", (int)far);
    else if (takes_part)
        status = comm->rank == 0 ? lead_probe(set, leaves, time) : answer_probe(set, leaves);
    TRY(tdw_comm_agree(comm, status));
    return tdw_comm_combine(comm, time, TIMES, MPI_MIN);
}

static tdw_status probe(tdw_comm *comm, tdw_transport transport, int64_t *time)
{
    tdw_channels *set;
    tdw_status status = tdw_channels_open(comm, &set);
    if (status == TDW_OK)
        status = probe_on(set, transport, time);
    tdw_channels_close(set);
    return status;
}

static tdw_status try_rma_between_hosts(tdw_comm *comm)
{
    int64_t rma[TIMES], message[TIMES];
    TRY(probe(comm, TDW_TRANSPORT_RMA, rma));
    TRY(probe(comm, TDW_TRANSPORT_MESSAGE, message));
    /* An emulated put would make its sender wait for the receiver's body. */
    bool emulated = rma[PUT_TO_ABSENT_RANK] > message[ROUND_TRIP] + ABSENCE_NS / 2;
    EXPLAIN(comm, "a round trip between hosts takes %.1f us by rma and %.1f us by message%s",
            (double)rma[ROUND_TRIP] * 1e-3, (double)message[ROUND_TRIP] * 1e-3,
            emulated ? ", and MPI only emulates puts" : "");
    if (100 * rma[ROUND_TRIP] > TOLERATED_PERCENT * message[ROUND_TRIP] ||
        (emulated && message[ROUND_TRIP] < ABSENCE_NS))
        return TDW_OK;
    return tdw_channels_use(comm->channels, TDW_TRANSPORT_RMA, false, true);
}

static tdw_status agree_in_shared_memory(tdw_comm *comm)
{
    size_t bytes = tdw_agreement_shared_bytes(comm);
    TRY(tdw_shared_window_open(comm, comm->rank == 0 ? bytes : 0, &comm->shared_window));
    char *records = tdw_shared_window_at(comm->shared_window, 0);
    tdw_status status = tdw_comm_agree(
        comm, comm->rank > 0 || tdw_window_reserve(records, bytes)
                  ? TDW_OK
                  : tdw_fail(TDW_ERROR_UNSUPPORTED, "shared memory (/dev/shm) is full"));
    if (status == TDW_OK)
        status = tdw_agreement_use_shared_memory(comm, records);
    if (status != TDW_OK)
        tdw_window_close(&comm->shared_window);
    return status;
}

/* Without a window of their own, agreements go through MPI. */
static tdw_status use_shared_memory(tdw_comm *comm)
{
    TRY(tdw_channels_use(comm->channels, TDW_TRANSPORT_SHARED, true, false));
    tdw_status status = comm->hosts == 1 ? agree_in_shared_memory(comm) : TDW_OK;
    return status == TDW_ERROR_UNSUPPORTED ? TDW_OK : status;
}

/* Messages serve wherever a window cannot be had. */
static tdw_status excuse(tdw_comm *comm, tdw_status status, const char *failure)
{
    if (status != TDW_ERROR_UNSUPPORTED)
        return status;
    EXPLAIN(comm, "%s: %.200s", failure, tdw_last_error());
    return TDW_OK;
}

static tdw_status choose_freely(tdw_comm *comm)
{
    EXPLAIN(comm, "all ranks are on one host");
    if (comm->hosts > 1)
        TRY(excuse(comm, try_rma_between_hosts(comm), "windows do not work between hosts"));
    if (comm->hosts == comm->ranks)
        return TDW_OK;
    return excuse(comm, use_shared_memory(comm), "shared windows do not work");
}

static tdw_status use_requested(tdw_comm *comm)
{
    int64_t time[TIMES];
    EXPLAIN(comm, "it was requested");
    if (comm->requested == TDW_TRANSPORT_SHARED && comm->hosts > 1)
        return tdw_fail(TDW_ERROR_UNSUPPORTED, "the ranks are on %d hosts", comm->hosts);
    if (comm->requested == TDW_TRANSPORT_SHARED)
        return use_shared_memory(comm);
    if (comm->requested == TDW_TRANSPORT_RMA)
        TRY(probe(comm, TDW_TRANSPORT_RMA, time));
    return tdw_channels_use(comm->channels, comm->requested, true, true);
}

tdw_status tdw_transport_choose(tdw_comm *comm)
{
    if (comm->ranks == 1) {
        EXPLAIN(comm, "there is one rank");
        return TDW_OK;
    }
    TRY(tdw_channels_open(comm, &comm->channels));
    tdw_status status =
        comm->requested == TDW_TRANSPORT_AUTO ? choose_freely(comm) : use_requested(comm);
    if (status == TDW_ERROR_UNSUPPORTED)
        return tdw_fail(status, "the %s transport cannot work here, so use auto: %s",
                        tdw_transport_name(comm->requested), tdw_last_error());
    bool alone = comm->requested == TDW_TRANSPORT_AUTO && comm->hosts == comm->ranks;
    comm->on_host = alone ? TDW_TRANSPORT_SHARED : comm->channels->on_host;
    comm->between = comm->hosts > 1 ? comm->channels->between : TDW_TRANSPORT_DEFAULT;
    return status;
}

void tdw_transport_close(tdw_comm *comm)
{
    tdw_channels_close(comm->channels);
    if (comm->shared_records && !tdw_comm_finalised(comm))
        tdw_window_close(&comm->shared_window);
}
