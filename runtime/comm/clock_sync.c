/* Synchronising the hosts' clocks, by giving them a common origin. */
#include "comm/comm.h"

#include "base/clock.h"

enum { TRIPS = 16 };

static tdw_status wait_for_asker(tdw_comm *comm, int *asker)
{
    for (tdw_wait wait = {0};;) {
        int found;
        MPI_Status from;
        TRY(TDW_MPI(MPI_Iprobe(MPI_ANY_SOURCE, TDW_TAG_PLAIN, comm->all, &found, &from)));
        if (found) {
            *asker = from.MPI_SOURCE;
            return tdw_comm_receive(comm, NULL, 0, *asker);
        }
        if (tdw_comm_pause(comm, &wait))
            tdw_comm_report_stall(comm, &wait, "it waits for other hosts to set their clocks");
    }
}

/* Tell each other host's first rank, again and again, how long ago the origin was. */
static tdw_status tell_time(tdw_comm *comm, int64_t origin)
{
    for (int answers = 0; answers < TRIPS * (comm->hosts - 1); answers++) {
        int asker;
        TRY(wait_for_asker(comm, &asker));
        int64_t age = tdw_now() - origin;
        TRY(tdw_comm_send(comm, &age, sizeof age, asker));
    }
    return TDW_OK;
}

/* The answer was true about half-way through the quickest trip. */
static tdw_status ask_time(tdw_comm *comm, int64_t *origin)
{
    int64_t quickest = INT64_MAX;
    for (int trip = 0; trip < TRIPS; trip++) {
        int64_t asked = tdw_now(), age;
        TRY(tdw_comm_send(comm, NULL, 0, 0));
        TRY(tdw_comm_receive(comm, &age, sizeof age, 0));
        int64_t took = tdw_now() - asked;
        if (took < quickest)
            *origin = asked + took / 2 - age;
        quickest = TDW_MIN(quickest, took);
    }
    return TDW_OK;
}

tdw_status tdw_comm_synchronise_clocks(tdw_comm *comm, int64_t *origin)
{
    if (comm->ranks == 1)
        return TDW_OK;
    if (comm->host_rank == 0)
        TRY(comm->rank == 0 ? tell_time(comm, *origin) : ask_time(comm, origin));
    MPI_Request request;
    TRY(TDW_MPI(MPI_Ibcast(origin, 1, MPI_INT64_T, 0, comm->host, &request)));
    return tdw_comm_wait(comm, 1, &request);
}
