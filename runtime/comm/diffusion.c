/* Dijkstra and Scholten's detection of termination, with every rank as a root.
 *
 * Each message gets an empty one in answer. The one that gives an idle rank work is answered only
 * once that rank is idle again, and has all its own answers. A root enters a barrier instead, so
 * the barrier completes when no work and no message is left. */
#include "comm/diffusion.h"

#include "comm/channel.h"

tdw_diffusion tdw_diffusion_start(tdw_comm *comm)
{
    return (tdw_diffusion){.comm = comm,
                           .parent = comm->rank,
                           .is_engaged = true,
                           .has_ended = comm->ranks == 1,
                           .barrier = MPI_REQUEST_NULL};
}

tdw_status tdw_diffusion_send(tdw_diffusion *diffusion, const void *data, int bytes, int to,
                              MPI_Request *request)
{
    diffusion->unanswered++;
    return TDW_MPI(
        MPI_Isend(data, bytes, MPI_BYTE, to, TDW_TAG_DIFFUSION, diffusion->comm->all, request));
}

/* It is not waited for. The barrier proves that it was received. */
static tdw_status answer(const tdw_comm *comm, int to)
{
    MPI_Request request;
    TRY(TDW_MPI(MPI_Isend(NULL, 0, MPI_BYTE, to, TDW_TAG_DIFFUSION, comm->all, &request)));
    return TDW_MPI(MPI_Request_free(&request));
}

tdw_status tdw_diffusion_receive(tdw_diffusion *diffusion, void *data, size_t room, int *bytes,
                                 int *from)
{
    tdw_comm *comm = diffusion->comm;
    for (*bytes = 0; *bytes == 0; diffusion->unanswered -= *bytes == 0) {
        int found, length = 0;
        MPI_Status status;
        MPI_Request request;
        TRY(TDW_MPI(MPI_Iprobe(MPI_ANY_SOURCE, TDW_TAG_DIFFUSION, comm->all, &found, &status)));
        if (found)
            MPI_Get_count(&status, MPI_BYTE, &length);
        if (!found || (size_t)length > room)
            return TDW_OK;
        *bytes = length;
        *from = status.MPI_SOURCE;
        TRY(TDW_MPI(
            MPI_Irecv(data, length, MPI_BYTE, *from, TDW_TAG_DIFFUSION, comm->all, &request)));
        TRY(tdw_comm_wait(comm, 1, &request));
        diffusion->wait = (tdw_wait){0};
    }
    if (diffusion->is_engaged)
        return answer(comm, *from);
    diffusion->is_engaged = true;
    diffusion->parent = *from;
    return TDW_OK;
}

tdw_status tdw_diffusion_pause(tdw_diffusion *diffusion, bool has_more_to_send)
{
    tdw_comm *comm = diffusion->comm;
    if (diffusion->is_engaged && diffusion->unanswered == 0 && !has_more_to_send) {
        diffusion->is_engaged = false;
        TRY(diffusion->parent == comm->rank ? TDW_MPI(MPI_Ibarrier(comm->all, &diffusion->barrier))
                                            : answer(comm, diffusion->parent));
    }
    int done = 0;
    if (diffusion->barrier != MPI_REQUEST_NULL)
        TRY(TDW_MPI(MPI_Test(&diffusion->barrier, &done, MPI_STATUS_IGNORE)));
    diffusion->has_ended = done;
    if (!done && tdw_comm_pause(comm, &diffusion->wait))
        tdw_comm_report_stall(comm, &diffusion->wait, "it waits for other ranks to find cycles");
    return TDW_OK;
}
