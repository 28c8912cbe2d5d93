/* A runtime's communicator. With one rank, nothing here calls MPI, which may not be running. */
#ifndef TDW_COMM_COMM_H
#define TDW_COMM_COMM_H

#include "base/common.h"
#include "base/error.h"

#include <tideway/runtime.h>

typedef struct tdw_comm {
    MPI_Comm all;  /* the duplicate; errors return */
    MPI_Comm host; /* the ranks that share memory with this one */
    int rank, ranks;
    int host_rank, host_ranks, hosts;
    int thread_level; /* MPI_THREAD_MULTIPLE if MPI is not running */
    bool uses_mpi;    /* MPI was running at creation */
    bool crowded;     /* threads compete for cores, so waits yield at once */
    int64_t stall_ns; /* report waits this long; zero for never */

    tdw_transport requested, on_host, between;
    size_t ring_bytes;
    char reason[256];

    struct tdw_board *board; /* shared memory for ballots, where one host holds every rank */
    uint64_t exchanges;      /* sparse exchanges so far */
} tdw_comm;

/* The collective calls. Ranks that are in different ones find out when they agree. */
typedef enum tdw_call {
    TDW_CALL_RUNTIME_CREATE = 1,
    TDW_CALL_RUNTIME_DESTROY,
    TDW_CALL_GRAPH_CREATE,
    TDW_CALL_GRAPH_REVERSE,
    TDW_CALL_GRAPH_DESTROY,
    TDW_CALL_GRAPH_RUN,
    TDW_CALL_GRAPH_REDUCE,
    TDW_CALL_REDUCE,
    TDW_CALL_SCAN,
    TDW_CALL_STEP /* a later step of a call on which the ranks have already agreed */
} tdw_call;

/* Collective. Duplicate `user`, which the caller has checked with tdw_comm_check(). */
tdw_status tdw_comm_check(MPI_Comm user);
tdw_status tdw_comm_open(tdw_comm *comm, MPI_Comm user);
void tdw_comm_close(tdw_comm *comm);

/* Whether MPI has been finalised under the runtime. */
bool tdw_comm_finalised(const tdw_comm *comm);

/* Turn MPI's return code into a status, with a message that names the function. */
tdw_status tdw_mpi_status(int code, const char *call);
#define TDW_MPI(call) tdw_mpi_status((call), #call)

/* Wait for requests, yielding the core and reporting a stall as the runtime's settings ask. */
tdw_status tdw_comm_wait(tdw_comm *comm, int count, MPI_Request *requests);

/* Collective, and the first communication of every collective call. Return the gravest of the
 * ranks' statuses, with its message. It is an error if they differ in `call`, or in `terms`: a
 * digest of the arguments that must match, which `what` names for the message. */
tdw_status tdw_comm_agree_on(tdw_comm *comm, tdw_status status, tdw_call call, uint64_t terms,
                             const char *what);

/* Collective. Agree on the status of a later step. */
static inline tdw_status tdw_comm_agree(tdw_comm *comm, tdw_status status)
{
    tdw_status agreed = tdw_comm_agree_on(comm, status, TDW_CALL_STEP, 0, "");
    return agreed == TDW_OK ? status : agreed; /* the same, but analysers see that failure stays */
}

/* Collective. Combine `values` in place, by MPI_SUM, MPI_MAX or MPI_MIN. */
tdw_status tdw_comm_combine(tdw_comm *comm, int64_t *values, int count, MPI_Op op);

/* Collective. The sum of `value` over lower ranks. */
tdw_status tdw_comm_sum_before(tdw_comm *comm, int64_t value, int64_t *sum);

/* Collective. */
tdw_status tdw_comm_broadcast(tdw_comm *comm, void *data, int bytes, int root);

/* Collective over the host. `all` has room for `bytes` from each of its ranks. */
tdw_status tdw_comm_gather_host(tdw_comm *comm, const void *mine, int bytes, void *all);

#endif
