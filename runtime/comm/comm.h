/* A runtime's communicator. With one rank, nothing here calls MPI, which may not be running. */
#ifndef TDW_COMM_COMM_H
#define TDW_COMM_COMM_H

#include "base/backoff.h"
#include "base/error.h"
#include "comm/session.h"

#include <tideway/runtime.h>

/* How MPI was started. */
typedef enum tdw_mpi_model {
    TDW_MPI_NONE,    /* it does not matter: there is one rank for good */
    TDW_MPI_NOT_YET, /* it had not been, and the communicator may come to have more ranks */
    TDW_MPI_WORLD,   /* by MPI_Init */
    TDW_MPI_SESSION, /* by MPI_Session_init alone */
    TDW_MPI_ENDED    /* likewise, but the process is exiting and MPI may have stopped */
} tdw_mpi_model;

typedef struct tdw_comm {
    MPI_Comm all;     /* the duplicate; errors return */
    MPI_Comm started; /* another, for the large values of started reductions */
    MPI_Comm host;    /* the ranks that share memory with this one */
    int rank, ranks;
    int world_rank; /* in MPI_COMM_WORLD, or mpi://WORLD */
    int host_rank, host_ranks, hosts;
    int thread_level; /* MPI_THREAD_MULTIPLE if MPI is not running */
    bool crowded;     /* threads compete for cores, so waits yield at once */
    int64_t stall_ns; /* report waits this long; zero for never */
    tdw_mpi_model model;
    tdw_session session; /* keeps MPI running, as nothing tells when the user's session ends */

    tdw_transport requested, on_host, between;
    size_t ring_bytes;
    char reason[256];
    struct tdw_channels *channels; /* NULL on one rank */

    uint64_t agreements; /* started so far: the same on every rank between collective calls */
    struct tdw_shared_records *shared_records; /* of agreements, where one host holds every rank */
    MPI_Win shared_window;
    struct tdw_agreement *oldest_open, *newest_open;
    bool has_record_op; /* the next two exist */
    MPI_Datatype record_type;
    MPI_Op record_op;

    /* Called in every wait for other ranks, which may themselves be waiting for runs in flight
     * here. It says whether anything moved. */
    bool (*progress)(void *context);
    void (*abandon_runs)(void *context); /* with that: called before MPI ends */
    void *progress_context;

    uint64_t departure; /* the agreement in which a rank left, or zero */
    int departed_rank;
    struct tdw_agreement *notices; /* the last agreements: see tdw_agreement_depart() */

    /* For comm/departure.c. */
    struct tdw_comm *next_listed;
    void (*report)(struct tdw_comm *comm); /* collective: called if all ranks end MPI together */
    int64_t serial;                        /* tells apart those that have the same ranks */
    bool abandoned, has_posted_notice, reclaiming;
} tdw_comm;

/* Tags on the runtime's communicator. */
enum { TDW_TAG_ANNOUNCE, TDW_TAG_RECORDS, TDW_TAG_GREETING, TDW_TAG_PLAIN };

/* One wait for other ranks. Zero it to start. */
typedef struct tdw_wait {
    tdw_backoff backoff;
    int64_t reports;
} tdw_wait;

/* The collective calls. Ranks that are in different ones find out when they agree. */
typedef enum tdw_call {
    TDW_CALL_REDUCE_START = 1, /* the least, so that an agreement shows if any rank is in it */
    TDW_CALL_RUNTIME_CREATE,
    TDW_CALL_RUNTIME_DESTROY,
    TDW_CALL_GRAPH_CREATE,
    TDW_CALL_GRAPH_REVERSE,
    TDW_CALL_GRAPH_DESTROY,
    TDW_CALL_GRAPH_RUN,
    TDW_CALL_GRAPH_REDUCE,
    TDW_CALL_REDUCE,
    TDW_CALL_SCAN,
    TDW_CALL_STATISTICS,
    TDW_CALL_GRAPH_WRITE,
    TDW_CALL_RUN_SET_CREATE,
    TDW_CALL_MATCH_FACES,
    TDW_CALL_STEP,     /* a later step of a call on which the ranks have already agreed */
    TDW_CALL_DEFERRED, /* any call, on a rank that has a failure to report: it matches all others */
    TDW_CALL_FINALIZE, /* notices of departure, which are above all calls */
    TDW_CALL_ABANDON
} tdw_call;

tdw_status tdw_comm_check(MPI_Comm user);

/* Collective. Duplicate `user`, which the caller has checked. Set `stall_ns` first. */
tdw_status tdw_comm_open(tdw_comm *comm, MPI_Comm user);
void tdw_comm_close(tdw_comm *comm);

/* Whether MPI has been finalised under the runtime. */
bool tdw_comm_finalised(const tdw_comm *comm);

/* Let go of MPI under TDW_MPI_SESSION. It stops unless the user still has a session. */
void tdw_comm_end_session(tdw_comm *comm);

/* Fail if a rank has left. */
tdw_status tdw_comm_check_departure(const tdw_comm *comm);

/* Fail if a collective call can no longer reach every rank of the user's communicator. */
tdw_status tdw_comm_check_usable(const tdw_comm *comm, const char *function);

/* Turn MPI's return code into a status, with a message that names the function. */
tdw_status tdw_mpi_status(int code, const char *call);
#define TDW_MPI(call) tdw_mpi_status((call), #call)

/* Let a moment of a wait pass. True each time it has lasted long enough to report as a stall. */
bool tdw_comm_pause(tdw_comm *comm, tdw_wait *wait);

/* The same without the pause, for a caller that keeps `wait` up to date itself. */
bool tdw_comm_stalled(const tdw_comm *comm, tdw_wait *wait);

/* Report a stall on standard error. */
void tdw_comm_report_stall(const tdw_comm *comm, const tdw_wait *wait, const char *detail);

/* Wait for requests, yielding the core and reporting a stall as the runtime's settings ask. */
tdw_status tdw_comm_wait(tdw_comm *comm, int count, MPI_Request *requests);

/* Collective. Combine `values` in place, by MPI_SUM, MPI_MAX or MPI_MIN. */
tdw_status tdw_comm_combine(tdw_comm *comm, int64_t *values, int count, MPI_Op op);

/* Collective. The sum of `value` over lower ranks. */
tdw_status tdw_comm_sum_before(tdw_comm *comm, int64_t value, int64_t *sum);

/* Collective. */
tdw_status tdw_comm_broadcast(tdw_comm *comm, void *data, int bytes, int root);

/* Between two ranks. A send returns only once it is being received, so none piles up.
 *
 * No receive in the library is posted for MPI_ANY_SOURCE, as MPICH 5 with UCX can lose a message
 * from another host to one. Probe for the sender instead. */
tdw_status tdw_comm_send(tdw_comm *comm, const void *data, int bytes, int to);
tdw_status tdw_comm_receive(tdw_comm *comm, void *data, int bytes, int from);

/* Collective. Replace a time from tdw_now() with what this rank's clock said at rank 0's. */
tdw_status tdw_comm_synchronise_clocks(tdw_comm *comm, int64_t *origin);

/* Collective over the host. */
tdw_status tdw_comm_any_on_host(tdw_comm *comm, bool mine, bool *any);

/* Collective over the host. `all` has room for `bytes` from each of its ranks. */
tdw_status tdw_comm_gather_host(tdw_comm *comm, const void *mine, int bytes, void *all);

#endif
