/* The record that each rank gives to an agreement, and how those reach the other ranks. */
#ifndef TDW_COMM_AGREEMENT_RECORD_H
#define TDW_COMM_AGREEMENT_RECORD_H

#include "comm/user_op.h"

enum {
    TDW_ENCLOSURE_BYTES = 224, /* MPI reduces 256 bytes almost as quickly as 8 */
    TDW_MOST_OPEN_AGREEMENTS = 16,
    TDW_FEW_RANKS =
        4, /* that send each other their records: one latency, where MPI takes several */
    TDW_TAG_AGREEMENT = 32767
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
    void *lower;                   /* optional, if each record is read: gets lower ranks' value */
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
    int counted;                /* ranks whose records are in `all` */
    tdw_agreement_record received[TDW_FEW_RANKS];
    MPI_Request requests[2 * (TDW_FEW_RANKS - 1)];
    tdw_user_op op;
} tdw_agreement;

/* The shared memory that agreements need, where one host holds every rank. */
size_t tdw_agreement_shared_bytes(const tdw_comm *comm);

/* Clear this rank's part of that memory. */
void tdw_shared_records_clear(const tdw_comm *comm, void *memory);

static inline bool tdw_agreements_show_each_rank(const tdw_comm *comm)
{
    return comm->shared_records || comm->ranks <= TDW_FEW_RANKS;
}

static inline bool tdw_agreement_record_failed(const tdw_agreement_record *record)
{
    return record->status != TDW_OK || record->least_call != record->greatest_call ||
           record->hashes_differ;
}

static inline bool tdw_agreement_record_has_value(const tdw_agreement_record *record)
{
    return !tdw_agreement_record_failed(record) && !record->busy;
}

/* On several ranks: offer `mine` to the others. */
tdw_status tdw_agreement_record_post(tdw_comm *comm, tdw_agreement *agreement);

/* Say whether `all` now covers every rank. Test no more once it does, or after a failure. */
tdw_status tdw_agreement_record_test(const tdw_comm *comm, tdw_agreement *agreement, bool *closed);

#endif
