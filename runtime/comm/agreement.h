/* Agreement on a status: a small reduction over all ranks, which a rank can test between other
 * work.
 *
 * A rank has at most one open. Every collective call starts with one, and all have the same size,
 * so ranks that are in different calls meet and find that out. */
#ifndef TDW_COMM_AGREEMENT_H
#define TDW_COMM_AGREEMENT_H

#include "comm/comm.h"

enum { TDW_AGREEMENT_WORDS = 6, TDW_ENCLOSURE_BYTES = 72 };

typedef struct tdw_agreement {
    int64_t word[TDW_AGREEMENT_WORDS]; /* this rank's, and the result once it has closed */
    bool open;
    bool sum; /* otherwise the maximum */
    int counted;
    MPI_Request request;
} tdw_agreement;

/* The shared memory that agreements need, where one host holds every rank. */
size_t tdw_agreement_shared_bytes(const tdw_comm *comm);

/* Collective. Move agreements to that memory, which is in `comm->shared_window`. */
tdw_status tdw_agreement_use_shared_memory(tdw_comm *comm, void *memory);

/* In shared memory: room for bytes that go with this rank's next agreement. */
void *tdw_agreement_enclosure(tdw_comm *comm);

/* What a rank enclosed with the agreement that closed last. It lasts until this rank starts
 * another.
 */
const void *tdw_agreement_enclosed(const tdw_comm *comm, int rank);

/* Contribute the agreement's words as they are. */
tdw_status tdw_agreement_post(tdw_comm *comm, tdw_agreement *agreement);

/* Close the agreement if every rank has contributed. */
tdw_status tdw_agreement_test(tdw_comm *comm, tdw_agreement *agreement);

/* Start what tdw_comm_agree_on() does. A rank that is `busy` will start another. */
tdw_status tdw_agreement_start(tdw_comm *comm, tdw_agreement *agreement, tdw_status status,
                               tdw_call call, uint64_t argument_hash, bool busy);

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
