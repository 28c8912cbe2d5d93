/* MPI windows, and the memory behind them. One that cannot be had is TDW_ERROR_UNSUPPORTED. */
#ifndef TDW_COMM_WINDOW_H
#define TDW_COMM_WINDOW_H

#include "comm/comm.h"

/* Collective over the window's ranks. */
void tdw_window_close(MPI_Win *window);

/* Collective over all ranks. Make a window on each host, in which this rank has `bytes`. */
tdw_status tdw_shared_window_open(tdw_comm *comm, size_t bytes, MPI_Win *window);

/* A host rank's part of such a window, aligned to a line. */
char *tdw_shared_window_at(MPI_Win window, int host_rank);

/* Collective. Make a locked window over all ranks, in which this rank has `bytes`. */
tdw_status tdw_window_open(tdw_comm *comm, size_t bytes, char **base, MPI_Win *window);

/* The bytes that a window may take on this rank. Where ranks share a host, MPI backs any window by
 * shared memory, and may hang or crash if that is short. */
size_t tdw_shared_memory_room(const tdw_comm *comm);

/* Zero part of a window, and say whether there was memory behind it. */
bool tdw_window_reserve(void *memory, size_t bytes);

#endif
