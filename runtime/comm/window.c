/* Opening and closing MPI windows. */
#include "comm/window.h"

#include "comm/agreement.h"
#include "comm/host_lock.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* MPI and other jobs need shared memory too, and a window has a few pages of MPI's own. */
enum { ROOM_DIVISOR = 2, OVERHEAD_BYTES = 1 << 14 };

size_t tdw_shared_memory_room(const tdw_comm *comm)
{
    struct statvfs system;
    if (comm->host_ranks == 1 || statvfs("/dev/shm", &system) != 0 || system.f_blocks == 0)
        return SIZE_MAX;
    size_t share = system.f_bavail * system.f_frsize / ROOM_DIVISOR / (size_t)comm->host_ranks;
    return share - TDW_MIN(share, (size_t)OVERHEAD_BYTES);
}

/* The share may have shrunk a little since the caller sized its window by it. */
static tdw_status check_room(tdw_comm *comm, size_t bytes)
{
    return tdw_comm_agree(comm, bytes / ROOM_DIVISOR < tdw_shared_memory_room(comm)
                                    ? TDW_OK
                                    : tdw_fail(TDW_ERROR_UNSUPPORTED,
                                               "shared memory (/dev/shm) has too little room"));
}

/* A store to a page that cannot be had raises SIGBUS, where a read into it only fails. */
bool tdw_window_reserve(void *memory, size_t bytes)
{
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    size_t done = 0;
    for (ssize_t got; done < bytes && (got = read(zeros, (char *)memory + done, bytes - done)) > 0;)
        done += (size_t)got;
    if (zeros >= 0)
        close(zeros);
    return done == bytes;
}

/* Make a new window return its errors, and open an epoch that lasts until it is closed. Refuse one
 * whose memory cannot be read while other ranks write to it. */
static tdw_status lock(MPI_Win window)
{
    /* A window does not inherit its communicator's handler. */
    TRY(TDW_MPI(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN)));
    TRY(TDW_MPI(MPI_Win_lock_all(MPI_MODE_NOCHECK, window)));
    int *model, found;
    TRY(TDW_MPI(MPI_Win_get_attr(window, MPI_WIN_MODEL, &model, &found)));
    if (!found || *model != MPI_WIN_UNIFIED)
        return tdw_fail(TDW_ERROR_UNSUPPORTED, "MPI keeps two copies of a window's memory");
    return TDW_MPI(MPI_Win_sync(window));
}

void tdw_window_close(MPI_Win *window)
{
    MPI_Win_unlock_all(*window);
    MPI_Win_free(window);
}

tdw_status tdw_window_open(tdw_comm *comm, size_t bytes, char **base, MPI_Win *window)
{
    tdw_host_lock host_lock;
    TRY(check_room(comm, bytes));
    TRY(tdw_host_lock_acquire(comm, &host_lock));
    tdw_status status =
        TDW_MPI(MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, comm->all, base, window));
    status = tdw_comm_agree(comm, status == TDW_OK ? TDW_OK : TDW_ERROR_UNSUPPORTED);
    tdw_host_lock_release(&host_lock);
    TRY(status);
    status = tdw_comm_agree(comm, lock(*window));
    if (status != TDW_OK)
        tdw_window_close(window);
    return status;
}

tdw_status tdw_shared_window_open(tdw_comm *comm, size_t bytes, MPI_Win *window)
{
    void *base;
    TRY(check_room(comm, bytes));
    /* MPI promises no alignment, so there is a line to spare. */
    tdw_status status = TDW_MPI(MPI_Win_allocate_shared((MPI_Aint)(bytes + TDW_LINE), 1,
                                                        MPI_INFO_NULL, comm->host, &base, window));
    bool failed_here = status != TDW_OK, failed_on_host;
    TRY(tdw_comm_any_on_host(comm, failed_here, &failed_on_host));
    status = tdw_comm_agree(comm, failed_here ? TDW_ERROR_UNSUPPORTED : lock(*window));
    /* Freeing is collective, so a window that only some of a host's ranks have must stay. */
    if (status != TDW_OK && !failed_on_host)
        tdw_window_close(window);
    return status;
}

char *tdw_shared_window_at(MPI_Win window, int host_rank)
{
    MPI_Aint bytes;
    int unit;
    char *base = NULL;
    MPI_Win_shared_query(window, host_rank, &bytes, &unit, &base);
    /* Processes map whole pages, so each skips the same number of bytes. */
    return base + (tdw_round_up((uintptr_t)base, TDW_LINE) - (uintptr_t)base);
}
