/* The MPI calls that move data, in place of SMPI's. The others are SMPI's own.
 *
 * Datatypes must be contiguous, and a communicator of several ranks must duplicate the world. */
#include "simulation/platform/clock.h"
#include "simulation/platform/collectives.h"
#include "simulation/platform/network.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COMMUNICATORS = 64 };

/* Collectives have the context after their communicator's. */
struct communicator {
    MPI_Comm handle;
    int context, collectives;
};

static struct communicator world, duplicate[MOST_COMMUNICATORS];
static int latest_context;

static struct communicator *find(MPI_Comm handle)
{
    if (handle == MPI_COMM_WORLD)
        return &world;
    for (int k = 0; k < MOST_COMMUNICATORS; k++)
        if (duplicate[k].handle == handle)
            return &duplicate[k];
    return NULL;
}

static struct communicator *require(MPI_Comm handle)
{
    struct communicator *found = find(handle);
    if (!found)
        simulation_fail("only the world and a few duplicates of it can communicate");
    return found;
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    clock_synchronise();
    int code = PMPI_Comm_dup(comm, newcomm);
    if (find(comm))
        *require(NULL) = (struct communicator){*newcomm, latest_context += 2, 0};
    return code;
}

/* Each rank has a host to itself. SMPI would count the network's actors as ranks. */
int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    (void)comm, (void)split_type, (void)key, (void)info;
    return PMPI_Comm_dup(MPI_COMM_SELF, newcomm);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    if (find(*comm))
        find(*comm)->handle = NULL;
    return PMPI_Comm_free(comm);
}

/* SMPI says so only on rank 0. */
int MPI_Is_thread_main(int *flag)
{
    *flag = 1;
    return MPI_SUCCESS;
}

static struct envelope envelope_for(MPI_Comm comm, int peer, int tag)
{
    return (struct envelope){require(comm)->context, peer == MPI_ANY_SOURCE ? ANY : peer,
                             tag == MPI_ANY_TAG ? ANY : tag};
}

static size_t bytes_of(int count, MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    return (size_t)count * (size_t)size;
}

static struct transfer *new_request(MPI_Request *request, struct envelope envelope,
                                    const void *data, size_t bytes)
{
    struct transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        simulation_fail("out of memory");
    *transfer = (struct transfer){.envelope = envelope, .data = (void *)data, .bytes = bytes};
    *request = (MPI_Request)transfer;
    return transfer;
}

static void make_progress(void)
{
    network_poll();
    collectives_advance();
}

static void describe(struct envelope envelope, size_t bytes, MPI_Status *status)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    *status = (MPI_Status){.MPI_SOURCE = envelope.peer, .MPI_TAG = envelope.tag};
    MPI_Status_set_elements(status, MPI_BYTE, (int)bytes);
}

static bool is_done(MPI_Request request)
{
    return request == MPI_REQUEST_NULL || ((struct transfer *)request)->done;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    if (!is_done(*request))
        make_progress();
    if ((*flag = is_done(*request)) && *request != MPI_REQUEST_NULL) {
        struct transfer *transfer = (struct transfer *)*request;
        describe(transfer->envelope, transfer->bytes, status);
        free(transfer);
        *request = MPI_REQUEST_NULL;
    }
    return MPI_SUCCESS;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    for (int done; MPI_Test(request, &done, status), !done;)
        network_idle();
    return MPI_SUCCESS;
}

/* The network still points at a transfer that is not done, so those few bytes stay. */
int MPI_Request_free(MPI_Request *request)
{
    if (is_done(*request))
        free(*request);
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

int MPI_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses)
{
    make_progress();
    *flag = 1;
    for (int k = 0; k < count; k++)
        *flag &= is_done(requests[k]);
    for (int k = 0; k < count && *flag; k++)
        MPI_Wait(&requests[k], statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[k]);
    return MPI_SUCCESS;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    network_send(
        new_request(request, envelope_for(comm, dest, tag), buf, bytes_of(count, datatype)), false);
    return MPI_SUCCESS;
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    network_send(
        new_request(request, envelope_for(comm, dest, tag), buf, bytes_of(count, datatype)), true);
    return MPI_SUCCESS;
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Isend(buf, count, datatype, dest, tag, comm, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    network_receive(
        new_request(request, envelope_for(comm, source, tag), buf, bytes_of(count, datatype)));
    return MPI_SUCCESS;
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    MPI_Request request;
    MPI_Irecv(buf, count, datatype, source, tag, comm, &request);
    return MPI_Wait(&request, status);
}

static struct message *probe(struct envelope envelope, MPI_Status *status)
{
    size_t bytes;
    make_progress();
    struct message *message = network_probe(&envelope, &bytes);
    if (message)
        describe(envelope, bytes, status);
    return message;
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    *flag = probe(envelope_for(comm, source, tag), status) != NULL;
    return MPI_SUCCESS;
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                MPI_Status *status)
{
    struct message *found = probe(envelope_for(comm, source, tag), status);
    if ((*flag = found != NULL))
        network_claim(found);
    *message = (MPI_Message)found;
    return MPI_SUCCESS;
}

int MPI_Mrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status)
{
    MPI_Request request;
    network_receive_claimed(new_request(&request, (struct envelope){0}, buf, bytes_of(count, type)),
                            (struct message *)*message);
    return MPI_Wait(&request, status);
}

static int start_collective(struct collective_spec spec, const void *input, MPI_Comm comm,
                            MPI_Request *request)
{
    if (input != MPI_IN_PLACE)
        memcpy(spec.values, input, bytes_of(spec.count, spec.type));
    MPI_Comm_rank(comm, &spec.rank);
    MPI_Comm_size(comm, &spec.ranks);
    if (spec.ranks > 1) {
        spec.context = require(comm)->context + 1;
        spec.tag = require(comm)->collectives++;
    }
    spec.done = &new_request(request, (struct envelope){0}, NULL, 0)->done;
    collective_start(&spec);
    return MPI_SUCCESS;
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    struct collective_spec spec = {ALLREDUCE, .values = recvbuf, count, datatype, op};
    return start_collective(spec, sendbuf, comm, request);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    return MPI_Iallreduce(MPI_IN_PLACE, NULL, 0, MPI_INT, MPI_MAX, comm, request);
}

int MPI_Iexscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                MPI_Comm comm, MPI_Request *request)
{
    struct collective_spec spec = {EXSCAN, .values = recvbuf, count, datatype, op};
    return start_collective(spec, sendbuf, comm, request);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request *request)
{
    struct collective_spec spec = {BROADCAST, .root = root, buffer, count, datatype};
    return start_collective(spec, MPI_IN_PLACE, comm, request);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    MPI_Request request;
    MPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int MPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm)
{
    MPI_Request request;
    MPI_Iexscan(sendbuf, recvbuf, count, datatype, op, comm, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibcast(buffer, count, datatype, root, comm, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}
