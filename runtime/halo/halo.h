/* Notices: telling neighbours which nodes of which run have finished, with their values.
 *
 * Each run has a halo, and a runtime's router moves the notices of all of them over its channels.
 * One thread at a time uses a router and its halos.
 *
 * A run *accepts* values once it has started here and the runs that it follows have finished.
 * Earlier notices are held, so that they block nothing behind them. A sender may have only so many
 * bytes that could be held. Beyond that it asks, and waits until the run is granted. So do large
 * values, which travel as MPI messages of their own. */
#ifndef TDW_HALO_HALO_H
#define TDW_HALO_HALO_H

#include "base/recorder.h"
#include "comm/channel.h"
#include "halo/binding.h"
#include "plan/plan.h"

/* What a run has for one neighbour. */
typedef struct tdw_outbox {
    int32_t first_range, last_range; /* a queue, or -1 */
    int32_t sent;                    /* of the first range */
    int32_t next_lagged, lagged_end; /* exports */
    int32_t pending;                 /* values in all of those */
    bool asked, granted, was_asked;
    uint8_t owed; /* a bit for each kind of notice that has only a header */
} tdw_outbox;

typedef struct tdw_held_notice tdw_held_notice;

typedef struct tdw_held_notices {
    tdw_held_notice *first, *last;
} tdw_held_notices;

typedef struct tdw_halo {
    uint64_t number;    /* the same on every rank, and higher than earlier runs' */
    uint32_t signature; /* of the graph and the kind of payload */
    tdw_binding binding;
    tdw_channel *const *channel; /* per neighbour; NULL for this rank itself */
    const tdw_neighbour *self;   /* or NULL */
    tdw_outbox *outbox;          /* per neighbour */
    int64_t outbox_capacity;
    const tdw_export_range *ranges;
    int32_t *next_range; /* links them */

    bool accepting, stopped, ended, sending;
    bool
        ignores_stops; /* as a neighbour may have ended the run, and would refuse a late question */
    struct tdw_halo *next_sending;
    tdw_held_notices held;

    int32_t unsent;                     /* values, until nothing reads the user's memory for them */
    int32_t unreceived[TDW_EDGE_KINDS]; /* values */
    int32_t transfers;                  /* MPI messages under way */
    bool *arrived;                      /* per import, if stalls are reported */
    int64_t notices, bytes, held_notices;
} tdw_halo;

/* What a router tells its owner. */
typedef struct tdw_halo_events {
    void (*ghosts_arrived)(tdw_halo *halo, int32_t first, int32_t count);
    /* One of its counts has reached zero, other than that of the ghosts. */
    void (*drained)(tdw_halo *halo);
    /* With this thread's message, or with TDW_OK if a neighbour has stopped the run. It must stop
     * the halo. */
    void (*failed)(tdw_halo *halo, tdw_status status);
} tdw_halo_events;

/* What the router keeps for each channel. Bytes that could be held are counted in lines. */
typedef struct tdw_peer {
    int32_t lines_sent, lines_freed; /* neither yet credited */
    int32_t packed_sends;
    bool refuses;
    uint64_t refused; /* a run that was asked for and that this rank does not have */
    uint64_t frames_sent, frames_received;
} tdw_peer;

/* A large message under way. */
typedef struct tdw_transfer {
    struct tdw_transfer *next;
    MPI_Request request;
    tdw_halo *halo; /* NULL if it is to be dropped */
    tdw_channel *channel;
    bool sends;
    int32_t import; /* if it goes straight to its place, or else -1 */
    size_t bytes, capacity;
    char *buffer;
} tdw_transfer;

typedef struct tdw_router {
    tdw_channels *channels;
    const tdw_halo_events *events;
    tdw_peer *peer; /* by the channel's index */
    int64_t peer_capacity;
    bool owes_peers;

    tdw_halo **halos; /* in flight, by number */
    int32_t count;
    int64_t capacity;
    tdw_halo *latest;       /* that a notice was for */
    uint64_t next_number;   /* runs below it that are not in flight have ended */
    tdw_held_notices early; /* for runs that have not started */
    bool missed;            /* there was no memory to hold one of those, for a run up to the next */
    uint64_t latest_missed;
    tdw_halo *first_sending, *last_sending;
    tdw_transfer *transfers, *spare_transfers;
    tdw_status lost; /* a failure that no one run owns, with this thread's message */

    /* Of the thread that is using it. */
    bool may_call_mpi;
    tdw_recorder *recorder;
} tdw_router;

/* Run numbers wrap round. */
static inline bool tdw_number_is_before(uint64_t number, uint64_t other)
{
    return (int64_t)(number - other) < 0;
}

/* Make room for this many channels in all. */
tdw_status tdw_router_reserve_peers(tdw_router *router, int32_t channels);

/* With no run in flight. */
void tdw_router_free(tdw_router *router);

/* Say that no run below `number` will start any more. */
void tdw_router_pass(tdw_router *router, uint64_t number);

/* Tell every neighbour that this rank will not have the run, so that they stop its set. */
void tdw_router_refuse(tdw_router *router, uint64_t number);

/* Put a halo in flight, whose number, signature, binding and channels are set. */
tdw_status tdw_router_add(tdw_router *router, tdw_halo *halo);

/* Take out the halos that are marked as ended. Their transfers are given up. */
void tdw_router_remove_ended(tdw_router *router);

void tdw_halo_accept(tdw_router *router, tdw_halo *halo);

/* Send nothing more but word of that, and drop what comes. */
void tdw_halo_stop(tdw_router *router, tdw_halo *halo);

/* Ask every neighbour whether it has the same run. One that has not stops it. */
void tdw_halo_question(tdw_router *router, tdw_halo *halo);

/* Queue the values of a finished task, or all the lagged ones. */
void tdw_halo_queue_range(tdw_router *router, tdw_halo *halo, int32_t range);
void tdw_halo_queue_lagged(tdw_router *router, tdw_halo *halo);

static inline bool tdw_router_has_output(const tdw_router *router)
{
    return router->first_sending || router->owes_peers;
}

/* Send what is queued, as far as there is room. Say whether anything went. */
bool tdw_router_send(tdw_router *router);

/* Take in all that has come if it `drains`, or else a little. Say whether there was anything. */
bool tdw_router_receive(tdw_router *router, bool drains);

#endif
