/* Ballots: small reductions over all ranks that a rank polls between other work.
 *
 * A rank has at most one open. Every collective call starts with the same kind, a vote on its
 * status, so ranks that are in different calls meet and find that out. */
#ifndef TDW_COMM_BALLOT_H
#define TDW_COMM_BALLOT_H

#include "comm/comm.h"

enum { TDW_BALLOT_WORDS = 6, TDW_ENCLOSURE_BYTES = 72 };

typedef struct tdw_ballot {
    int64_t word[TDW_BALLOT_WORDS]; /* this rank's, and the result once it has closed */
    bool open;
    bool sum; /* otherwise the maximum */
    int counted;
    MPI_Request request;
} tdw_ballot;

/* Collective. Move ballots to shared memory. One host must hold every rank. */
tdw_status tdw_ballot_use_board(tdw_comm *comm);

/* With a board: room for bytes that go with this rank's next ballot. */
void *tdw_ballot_enclosure(tdw_comm *comm);

/* What a rank enclosed with the ballot that closed last. It lasts until this rank casts another. */
const void *tdw_ballot_enclosed(const tdw_comm *comm, int rank);

tdw_status tdw_ballot_cast(tdw_comm *comm, tdw_ballot *ballot);

/* Close the ballot if every rank has cast it. */
tdw_status tdw_ballot_poll(tdw_comm *comm, tdw_ballot *ballot);

/* Cast a vote, as tdw_comm_agree_on() does. A rank that is `busy` will vote again. */
tdw_status tdw_vote_cast(tdw_comm *comm, tdw_ballot *ballot, tdw_status status, tdw_call call,
                         uint64_t terms, bool busy);

/* What a closed vote found. */
bool tdw_vote_failed(const tdw_ballot *ballot);
bool tdw_vote_busy(const tdw_ballot *ballot);

/* Collective, once a vote has closed and this rank has stopped its work. The rank that failed must
 * still have its message. */
tdw_status tdw_vote_result(tdw_comm *comm, const tdw_ballot *ballot, const char *what);

#endif
