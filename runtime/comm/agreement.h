/* Agreement on a status: a small reduction over all ranks, which a rank can test between other
 * work.
 *
 * Every collective call starts with one, and all have the same record, so ranks that are in
 * different calls meet and find that out. The record has room for a small value, so a global sum
 * needs nothing more. Several agreements may be open, and they close in the order that they
 * started. */
#ifndef TDW_COMM_AGREEMENT_H
#define TDW_COMM_AGREEMENT_H

#include "comm/user_op.h"

enum {
    TDW_ENCLOSURE_BYTES = 224, /* MPI reduces 256 bytes as quickly as 8 */
    TDW_MOST_OPEN_AGREEMENTS = 16
};

/* What one rank says, or several together. */
typedef struct tdw_agreement_record {
    uint64_t argument_hash;
    uint32_t number;     /* of the agreement, wrapping round */
    int32_t failed_rank; /* the lowest that has the status */
    uint8_t status;      /* the gravest */
    uint8_t least_call, greatest_call;
    bool hashes_differ, busy;
    alignas(int64_t) char enclosed[TDW_ENCLOSURE_BYTES]; /* a value, or the failure's message */
} tdw_agreement_record;

/* A value that rides with an agreement, and is combined in rank order. It is valid only if the
 * agreement neither failed nor was busy, so the argument hash must cover its size and meaning. */
typedef struct tdw_enclosure {
    const void *value; /* read only at the start */
    size_t bytes;      /* may be zero */
    tdw_join *join;    /* called with a count of 1 */
    void *context;
    void *lower;                   /* optional, in shared memory: gets the value of lower ranks */
    void (*agreed)(void *context); /* optional: called as the agreement closes, if it is valid */
} tdw_enclosure;

/* It must stay where it is while it is open. */
typedef struct tdw_agreement {
    bool open;
    tdw_agreement_record all; /* once it has closed */

    tdw_agreement_record mine;
    tdw_enclosure enclosure;
    uint64_t number;
    struct tdw_agreement *next; /* the one that opened after it */
    int counted;                /* ranks whose shared records are in `all` */
    MPI_Request request;
    tdw_user_op op;
} tdw_agreement;

/* The shared memory that agreements need, where one host holds every rank. */
size_t tdw_agreement_shared_bytes(const tdw_comm *comm);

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
