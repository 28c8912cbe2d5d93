/* Opening and closing MPI windows. */
#ifndef TDW_COMM_WINDOW_H
#define TDW_COMM_WINDOW_H

#include "comm/comm.h"

/* Make a new window return its errors and open an epoch that lasts until it is closed. Refuse one
 * whose memory cannot be read while other ranks write to it. */
tdw_status tdw_window_lock(MPI_Win window);

/* Collective over the window's ranks, whatever tdw_window_lock() returned. */
void tdw_window_close(MPI_Win *window);

/* Collective over all ranks. Make a window on each host, in which this rank has `bytes`. */
tdw_status tdw_shared_window_open(tdw_comm *comm, size_t bytes, MPI_Win *window);

/* A host rank's part of such a window, aligned to a line. */
char *tdw_shared_window_at(MPI_Win window, int host_rank);

#endif
