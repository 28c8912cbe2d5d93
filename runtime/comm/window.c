/* Opening and closing MPI windows. */
#include "comm/window.h"

#include "comm/agreement.h"

tdw_status tdw_window_lock(MPI_Win window)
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

tdw_status tdw_shared_window_open(tdw_comm *comm, size_t bytes, MPI_Win *window)
{
    void *base;
    /* MPI promises no alignment, so there is a line to spare. */
    tdw_status status = TDW_MPI(MPI_Win_allocate_shared((MPI_Aint)(bytes + TDW_LINE), 1,
                                                        MPI_INFO_NULL, comm->host, &base, window));
    bool failed_here = status != TDW_OK, failed_on_host;
    TRY(tdw_comm_any_on_host(comm, failed_here, &failed_on_host));
    status = tdw_comm_agree(comm, failed_here ? TDW_ERROR_UNSUPPORTED : tdw_window_lock(*window));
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
