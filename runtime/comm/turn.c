/* A host's first rank claims a name in Linux's abstract socket namespace. That is a lock which
 * leaves no file behind and ends with its process. Nothing listens or connects. */
#include "comm/turn.h"

#include "base/clock.h"
#include "base/common.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION < 5
enum { NEEDED = true };
#else
enum { NEEDED = false };
#endif

enum { ATTEMPTS = 400, FIRST_NAP_NS = 200000, DOUBLINGS = 8 };

static bool claim_host(tdw_turn *turn)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    char host[65] = "";
    gethostname(host, sizeof host - 1);
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "tideway-window-%u-%s", getuid(), host);
    turn->claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return turn->claim >= 0 && bind(turn->claim, (struct sockaddr *)&name, sizeof name) == 0;
}

/* Rivals that each got some of the hosts must not come back together. */
static void nap_at_random(int attempt)
{
    uint64_t longest = (uint64_t)FIRST_NAP_NS << TDW_MIN(attempt, DOUBLINGS);
    nanosleep(&(struct timespec){.tv_nsec = (long)(tdw_mix((uint64_t)tdw_now()) % longest)}, NULL);
}

tdw_status tdw_turn_take(tdw_comm *comm, tdw_turn *turn)
{
    turn->claim = -1;
    if (!NEEDED)
        return TDW_OK;
    /* A rank that is alone on its host needs no file. */
    bool claims = comm->host_rank == 0 && comm->host_ranks > 1;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int64_t everywhere = !claims || claim_host(turn);
        int error = everywhere || errno == EADDRINUSE ? 0 : errno;
        tdw_status status = tdw_comm_combine(comm, &everywhere, 1, MPI_MIN);
        if (status == TDW_OK && everywhere)
            return TDW_OK;
        if (status == TDW_OK && error)
            status = tdw_fail(TDW_ERROR_UNSUPPORTED, "cannot take a turn to make a window: %s",
                              strerror(error));
        /* Holding one host while waiting for another could deadlock. */
        tdw_turn_end(turn);
        if (comm->rank == 0)
            nap_at_random(attempt);
        TRY(tdw_comm_agree(comm, status));
    }
    return tdw_fail(TDW_ERROR_UNSUPPORTED,
                    "Open MPI 4 cannot make windows for two communicators on a host at once, and "
                    "this one's turn did not come");
}

void tdw_turn_end(tdw_turn *turn)
{
    if (turn->claim >= 0)
        close(turn->claim);
    turn->claim = -1;
}
