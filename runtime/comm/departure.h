/* Leaving a communicator without waiting for the other ranks, and without leaving them to wait.
 *
 * A rank departs when it abandons a runtime, or ends MPI with one alive. It then takes part in the
 * next agreement with a notice, and the other ranks fail that call and all later ones. Freeing
 * windows and communicators takes every rank, so an abandoned one stays in a list meanwhile. */
#ifndef TDW_COMM_DEPARTURE_H
#define TDW_COMM_DEPARTURE_H

#include "comm/agreement.h"

/* List a communicator, so that this rank departs from it and makes its report if MPI ends first.
 * `notices` has room for TDW_MOST_OPEN_AGREEMENTS. Neither may move from now on. */
void tdw_departure_list(tdw_comm *comm, tdw_agreement *notices);

/* Take it off the list, if it is there, before it is closed. */
void tdw_departure_unlist(tdw_comm *comm);

/* Hand a listed communicator over, on any thread. If only MPI can carry the notice and this thread
 * may not call it, the notice waits until MPI ends. */
void tdw_departure_abandon(tdw_comm *comm, bool on_creating_thread);

/* Collective. Find a communicator with the same ranks as `comm` that they have all abandoned, and
 * which they can now close together, or else give NULL. */
tdw_status tdw_departure_reclaim(tdw_comm *comm, tdw_comm **abandoned);

#endif
