/* A host's first rank claims a name in Linux's abstract socket namespace. That is a lock which
 * leaves no file behind and ends with its process. Nothing listens or connects. */
#include "comm/host_lock.h"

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

static bool lock_host(tdw_host_lock *lock)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    char host[65] = "";
    gethostname(host, sizeof host - 1);
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "tideway-window-%u-%s", getuid(), host);
    lock->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return lock->socket >= 0 && bind(lock->socket, (struct sockaddr *)&name, sizeof name) == 0;
}

/* Rivals that each got some of the hosts must not come back together. */
static void nap_at_random(int attempt)
{
    uint64_t longest = (uint64_t)FIRST_NAP_NS << TDW_MIN(attempt, DOUBLINGS);
    nanosleep(&(struct timespec){.tv_nsec = (long)(tdw_mix((uint64_t)tdw_now()) % longest)}, NULL);
}

tdw_status tdw_host_lock_acquire(tdw_comm *comm, tdw_host_lock *lock)
{
    lock->socket = -1;
    if (!NEEDED)
        return TDW_OK;
    /* A rank that is alone on its host needs no file. */
    bool claims = comm->host_rank == 0 && comm->host_ranks > 1;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int64_t everywhere = !claims || lock_host(lock);
        int error = everywhere || errno == EADDRINUSE ? 0 : errno;
        tdw_status status = tdw_comm_combine(comm, &everywhere, 1, MPI_MIN);
        if (status == TDW_OK && everywhere)
            return TDW_OK;
        if (status == TDW_OK && error)
            status = tdw_fail(TDW_ERROR_UNSUPPORTED, "cannot lock the host to make a window: %s",
                              strerror(error));
        /* Holding one host while waiting for another could deadlock. */
        tdw_host_lock_release(lock);
        if (comm->rank == 0)
            nap_at_random(attempt);
        TRY(tdw_comm_agree(comm, status));
    }
    return tdw_fail(TDW_ERROR_UNSUPPORTED,
                    "Open MPI 4 cannot make windows for two communicators on a host at once, and "
                    "another kept the hosts locked");
}

void tdw_host_lock_release(tdw_host_lock *lock)
{
    if (lock->socket >= 0)
        close(lock->socket);
    lock->socket = -1;
}
