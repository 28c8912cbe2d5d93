/* Taking turns with other communicators on the same hosts to call MPI_Win_allocate.
 *
 * Open MPI 4 backs a window by a file that it names after the host and the communicator's number.
 * Disjoint communicators can have the same number, and windows that they make at the same moment
 * then share memory. No test of a new window can rule that out, as the other may write later. */
#ifndef TDW_COMM_TURN_H
#define TDW_COMM_TURN_H

#include "comm/comm.h"

typedef struct tdw_turn {
    int claim; /* a descriptor, or -1 */
} tdw_turn;

/* Collective. TDW_ERROR_UNSUPPORTED if the turn does not come within about ten seconds. */
tdw_status tdw_turn_take(tdw_comm *comm, tdw_turn *turn);

/* Call this once every rank has its window. */
void tdw_turn_end(tdw_turn *turn);

#endif
