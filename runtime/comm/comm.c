/* The duplicate communicator, waiting on it, and its small collectives. */
#include "comm/comm.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A wait this long enters MPI, so that the host program's own messages keep moving. */
enum { PROGRESS_NS = 20000 };

tdw_status tdw_mpi_status(int code, const char *call)
{
    if (code == MPI_SUCCESS)
        return TDW_OK;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return tdw_fail(TDW_ERROR_SYSTEM, "%.*s failed: %s", (int)strcspn(call, "("), call, text);
}

static bool mpi_says(int (*question)(int *))
{
    int answer = 0;
    question(&answer);
    return answer != 0;
}

/* No call says whether there is a session. But without MPI_Init, only a session can have made a
 * communicator. */
static tdw_mpi_model find_model(MPI_Comm user)
{
    if (mpi_says(MPI_Initialized))
        return TDW_MPI_WORLD;
    if (user == MPI_COMM_SELF)
        return TDW_MPI_NONE;
    bool predefined = user == MPI_COMM_WORLD || user == MPI_COMM_NULL || !user;
    return TDW_HAS_SESSIONS && !predefined ? TDW_MPI_SESSION : TDW_MPI_NOT_YET;
}

bool tdw_comm_finalised(const tdw_comm *comm)
{
    return comm->model == TDW_MPI_ENDED ||
           (comm->model == TDW_MPI_WORLD && mpi_says(MPI_Finalized));
}

tdw_status tdw_comm_check_departure(const tdw_comm *comm)
{
    if (comm->departure)
        return tdw_fail(TDW_ERROR_USAGE,
                        "rank %d has left: it abandoned the runtime, as a C++ exception does, or "
                        "ended MPI. The runtime can now only be destroyed",
                        comm->departed_rank);
    return TDW_OK;
}

static bool world_has_other_ranks(void)
{
    int ranks = 0;
    if (!mpi_says(MPI_Initialized))
        return false;
    if (!mpi_says(MPI_Finalized))
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks != 1;
}

tdw_status tdw_comm_check_usable(const tdw_comm *comm, const char *function)
{
    if (tdw_comm_finalised(comm))
        return tdw_fail(TDW_ERROR_USAGE, "%s was called after MPI_Finalize", function);
    if (comm->model == TDW_MPI_NOT_YET && world_has_other_ranks())
        return tdw_fail(TDW_ERROR_USAGE,
                        "%s cannot reach the other ranks, as the runtime was created before MPI "
                        "started. Create it after MPI_Init_thread, or on MPI_COMM_SELF",
                        function);
    return tdw_comm_check_departure(comm);
}

static tdw_status check_world(void)
{
    if (mpi_says(MPI_Finalized))
        return tdw_fail(TDW_ERROR_USAGE, "tdw_runtime_create was called after MPI_Finalize");
    int level;
    MPI_Query_thread(&level);
    if (level <= MPI_THREAD_FUNNELED && !mpi_says(MPI_Is_thread_main))
        return tdw_fail(TDW_ERROR_USAGE, "tdw_runtime_create was called on a thread that may not "
                                         "call MPI. Use the one that called MPI_Init_thread");
    return TDW_OK;
}

tdw_status tdw_comm_check(MPI_Comm user)
{
    tdw_mpi_model model = find_model(user);
    int inter;
    if (model == TDW_MPI_WORLD)
        TRY(check_world());
    else if (model != TDW_MPI_SESSION)
        return TDW_OK;
    if (user == MPI_COMM_NULL)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_runtime_create was given MPI_COMM_NULL");
    TRY(TDW_MPI(MPI_Comm_test_inter(user, &inter)));
    if (inter)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_runtime_create was given an intercommunicator");
    return TDW_OK;
}

static tdw_status wait_for(tdw_comm *comm, int count, MPI_Request *requests, const char *report)
{
    tdw_wait wait = {0};
    for (int k = 0; k < count;) {
        int done;
        TRY(TDW_MPI(MPI_Test(&requests[k], &done, MPI_STATUS_IGNORE)));
        if (done)
            k++;
        else if (tdw_comm_pause(comm, &wait))
            tdw_comm_report_stall(comm, &wait, report);
    }
    return TDW_OK;
}

/* A communicator does not lead to its session, so that one's thread level is unknown. */
static tdw_status start_session(tdw_comm *comm)
{
    comm->thread_level = MPI_THREAD_FUNNELED;
    tdw_status status = TDW_MPI(tdw_session_start(&comm->session));
    if (status != TDW_OK)
        comm->model = TDW_MPI_ENDED;
    return status;
}

void tdw_comm_end_session(tdw_comm *comm)
{
    tdw_session_end(&comm->session);
    comm->model = TDW_MPI_ENDED;
}

/* Rank 0 numbers the communicators that it leads. */
static tdw_status count_hosts_and_number(tdw_comm *comm)
{
    static _Atomic int64_t opened;
    enum { HOSTS, SERIAL, SUMS };
    int64_t sum[SUMS] = {comm->host_rank == 0, comm->rank == 0 ? ++opened : 0};
    TRY(tdw_comm_combine(comm, sum, SUMS, MPI_SUM));
    comm->hosts = (int)sum[HOSTS];
    comm->serial = sum[SERIAL];
    return TDW_OK;
}

tdw_status tdw_comm_open(tdw_comm *comm, MPI_Comm user)
{
    comm->all = comm->started = comm->host = MPI_COMM_NULL;
    comm->ranks = comm->host_ranks = comm->hosts = 1;
    comm->thread_level = MPI_THREAD_MULTIPLE;
    comm->model = find_model(user);
    if (comm->model == TDW_MPI_WORLD) {
        MPI_Query_thread(&comm->thread_level);
        MPI_Comm_rank(MPI_COMM_WORLD, &comm->world_rank);
    } else if (comm->model == TDW_MPI_SESSION) {
        TRY(start_session(comm));
        comm->world_rank = tdw_session_world_rank(comm->session);
    } else {
        return TDW_OK;
    }
    TRY(TDW_MPI(MPI_Comm_rank(user, &comm->rank)));
    TRY(TDW_MPI(MPI_Comm_size(user, &comm->ranks)));
    if (comm->ranks == 1) {
        if (comm->model == TDW_MPI_SESSION) { /* MPI is not needed again */
            tdw_session_end(&comm->session);
            comm->model = TDW_MPI_NONE;
        }
        return TDW_OK;
    }

    /* Duplicating blocks, so it could not report a rank that never comes. */
    MPI_Request gathered;
    TRY(TDW_MPI(MPI_Ibarrier(user, &gathered)));
    TRY(wait_for(comm, 1, &gathered, "it waits for other ranks to join tdw_runtime_create"));
    TRY(TDW_MPI(MPI_Comm_dup(user, &comm->all)));
    TRY(TDW_MPI(MPI_Comm_set_errhandler(comm->all, MPI_ERRORS_RETURN)));
    TRY(TDW_MPI(MPI_Comm_dup(comm->all, &comm->started)));
    TRY(TDW_MPI(
        MPI_Comm_split_type(comm->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm->host)));
    MPI_Comm_rank(comm->host, &comm->host_rank);
    MPI_Comm_size(comm->host, &comm->host_ranks);
    return count_hosts_and_number(comm);
}

void tdw_comm_close(tdw_comm *comm)
{
    if (tdw_comm_finalised(comm))
        return;
    if (comm->has_record_op) {
        MPI_Op_free(&comm->record_op);
        MPI_Type_free(&comm->record_type);
    }
    if (comm->started != MPI_COMM_NULL)
        MPI_Comm_free(&comm->started);
    if (comm->host != MPI_COMM_NULL)
        MPI_Comm_free(&comm->host);
    if (comm->all != MPI_COMM_NULL)
        MPI_Comm_free(&comm->all);
    if (comm->model == TDW_MPI_SESSION)
        tdw_comm_end_session(comm);
}

bool tdw_comm_pause(tdw_comm *comm, tdw_wait *wait)
{
    if (comm->progress && comm->progress(comm->progress_context))
        *wait = (tdw_wait){0};
    else
        tdw_backoff_pause(&wait->backoff, comm->crowded);
    return tdw_comm_stalled(comm, wait);
}

bool tdw_comm_stalled(const tdw_comm *comm, tdw_wait *wait)
{
    if (comm->all != MPI_COMM_NULL && wait->backoff.waited > PROGRESS_NS) {
        int found;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm->all, &found, MPI_STATUS_IGNORE);
    }
    if (comm->stall_ns == 0 || wait->backoff.waited >> wait->reports < comm->stall_ns)
        return false;
    wait->reports++; /* each report takes twice as long as the last */
    return true;
}

void tdw_comm_report_stall(const tdw_comm *comm, const tdw_wait *wait, const char *detail)
{
    fprintf(stderr, "tideway: rank %d has seen no progress for %.3g s: %s\n", comm->rank,
            (double)wait->backoff.waited * 1e-9, detail);
}

tdw_status tdw_comm_wait(tdw_comm *comm, int count, MPI_Request *requests)
{
    return wait_for(comm, count, requests, "it waits for other ranks in a collective call");
}

tdw_status tdw_comm_combine(tdw_comm *comm, int64_t *values, int count, MPI_Op op)
{
    if (comm->ranks == 1)
        return TDW_OK;
    MPI_Request request;
    TRY(TDW_MPI(MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, op, comm->all, &request)));
    return tdw_comm_wait(comm, 1, &request);
}

tdw_status tdw_comm_sum_before(tdw_comm *comm, int64_t value, int64_t *sum)
{
    if (comm->ranks > 1) {
        MPI_Request request;
        TRY(TDW_MPI(MPI_Iexscan(&value, sum, 1, MPI_INT64_T, MPI_SUM, comm->all, &request)));
        TRY(tdw_comm_wait(comm, 1, &request));
    }
    if (comm->rank == 0)
        *sum = 0; /* MPI leaves it undefined */
    return TDW_OK;
}

tdw_status tdw_comm_broadcast(tdw_comm *comm, void *data, int bytes, int root)
{
    if (comm->ranks == 1)
        return TDW_OK;
    MPI_Request request;
    TRY(TDW_MPI(MPI_Ibcast(data, bytes, MPI_BYTE, root, comm->all, &request)));
    return tdw_comm_wait(comm, 1, &request);
}

tdw_status tdw_comm_send(tdw_comm *comm, const void *data, int bytes, int to)
{
    MPI_Request request;
    TRY(TDW_MPI(MPI_Issend(data, bytes, MPI_BYTE, to, TDW_TAG_PLAIN, comm->all, &request)));
    return tdw_comm_wait(comm, 1, &request);
}

tdw_status tdw_comm_receive(tdw_comm *comm, void *data, int bytes, int from)
{
    MPI_Request request;
    TRY(TDW_MPI(MPI_Irecv(data, bytes, MPI_BYTE, from, TDW_TAG_PLAIN, comm->all, &request)));
    return tdw_comm_wait(comm, 1, &request);
}

tdw_status tdw_comm_any_on_host(tdw_comm *comm, bool mine, bool *any)
{
    int flag = mine;
    if (comm->host_ranks > 1) {
        MPI_Request request;
        TRY(TDW_MPI(
            MPI_Iallreduce(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_MAX, comm->host, &request)));
        TRY(tdw_comm_wait(comm, 1, &request));
    }
    *any = flag != 0;
    return TDW_OK;
}

tdw_status tdw_comm_gather_host(tdw_comm *comm, const void *mine, int bytes, void *all)
{
    if (comm->host_ranks == 1) {
        memcpy(all, mine, (size_t)bytes);
        return TDW_OK;
    }
    MPI_Request request;
    TRY(TDW_MPI(MPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm->host, &request)));
    return tdw_comm_wait(comm, 1, &request);
}
