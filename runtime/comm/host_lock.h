/* A lock on every host of a communicator, held while it calls MPI_Win_allocate.
 *
 * Open MPI 4 backs a window by a file that it names after the host and the communicator's number.
 * Disjoint communicators can have the same number, and windows that they make at the same moment
 * then share memory. No test of a new window can rule that out, as the other may write later. */
#ifndef TDW_COMM_HOST_LOCK_H
#define TDW_COMM_HOST_LOCK_H

#include "comm/agreement.h"

typedef struct tdw_host_lock {
    int socket; /* a descriptor, or -1 */
} tdw_host_lock;

/* Collective. TDW_ERROR_UNSUPPORTED if the lock is not free within about ten seconds. */
tdw_status tdw_host_lock_acquire(tdw_comm *comm, tdw_host_lock *lock);

/* Call this once every rank has its window. */
void tdw_host_lock_release(tdw_host_lock *lock);

#endif
