/* Watching the library's calls to MPI, and spoiling some, through MPI's profiling interface. */
#ifndef TESTS_SPY_H
#define TESTS_SPY_H

#include <stdbool.h>
#include <stdint.h>

struct spy {
    _Atomic int64_t handles; /* communicators, groups, windows, types and operations not freed */
    _Atomic int64_t sends, puts, window_bytes;
    _Atomic int64_t wildcard_receives; /* posted for MPI_ANY_SOURCE, which can hang MPICH */

    bool refuse_shared_windows, refuse_rma_windows, lose_puts, delay_sends;
};

extern struct spy spy;

#endif
