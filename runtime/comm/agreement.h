/* Agreement on a status: a small reduction over all ranks, which a rank can test between other
 * work.
 *
 * Every collective call starts with one, and all have the same record, so ranks that are in
 * different calls meet and find that out. The record has room for a small value, so a global sum
 * needs nothing more. Several agreements may be open, and they close in the order that they
 * started. */
#ifndef TDW_COMM_AGREEMENT_H
#define TDW_COMM_AGREEMENT_H

#include "comm/agreement_record.h"

/* Collective. Move agreements to that memory, which is in `comm->shared_window`. */
tdw_status tdw_agreement_use_shared_memory(tdw_comm *comm, void *memory);

/* Start what tdw_comm_agree_on() does. A rank that is `busy` will start another. This waits only if
 * TDW_MOST_OPEN_AGREEMENTS are open. */
tdw_status tdw_agreement_start(tdw_comm *comm, tdw_agreement *agreement, tdw_status status,
                               tdw_call call, uint64_t argument_hash, bool busy);

/* The same for a rank that is not busy, with a value. */
tdw_status tdw_agreement_start_with(tdw_comm *comm, tdw_agreement *agreement, tdw_status status,
                                    tdw_call call, uint64_t argument_hash,
                                    const tdw_enclosure *enclosure);

/* With none open, give notice that this rank leaves, as TDW_CALL_ABANDON or TDW_CALL_FINALIZE. It
 * does not wait. Once the notice closes, `comm->departure` is set on every rank and no agreement
 * can start, unless all ranks were finalising. */
tdw_status tdw_agreement_depart(tdw_comm *comm, tdw_call call);

/* Close the agreement, and those before it, if every rank has contributed. With NULL, close all
 * that can be: a long wait should do that now and then. */
tdw_status tdw_agreement_test(tdw_comm *comm, tdw_agreement *agreement);

/* Wait until the agreement has closed. */
tdw_status tdw_agreement_wait(tdw_comm *comm, tdw_agreement *agreement);

/* What a closed agreement found. */
bool tdw_agreement_failed(const tdw_agreement *agreement);
bool tdw_agreement_busy(const tdw_agreement *agreement);

/* Collective, once an agreement has closed and this rank has stopped its work. The rank that failed
 * must still have its message. */
tdw_status tdw_agreement_result(tdw_comm *comm, const tdw_agreement *agreement, const char *what);

tdw_status tdw_agreement_reach(tdw_comm *comm, tdw_status status, tdw_call call,
                               uint64_t argument_hash, const char *what);

/* Collective, and the first communication of every collective call. Return the gravest of the
 * ranks' statuses, with its message. It is an error if they differ in `call`, or in
 * `argument_hash`: a hash of the arguments that must match, which `what` names for the message. */
static inline tdw_status tdw_comm_agree_on(tdw_comm *comm, tdw_status status, tdw_call call,
                                           uint64_t argument_hash, const char *what)
{
    tdw_status agreed =
        comm->ranks > 1 ? tdw_agreement_reach(comm, status, call, argument_hash, what) : status;
    return agreed == TDW_OK ? status : agreed; /* the same, but analysers see that failure stays */
}

/* Collective. Agree on the status of a later step. */
static inline tdw_status tdw_comm_agree(tdw_comm *comm, tdw_status status)
{
    return tdw_comm_agree_on(comm, status, TDW_CALL_STEP, 0, "");
}

#endif
