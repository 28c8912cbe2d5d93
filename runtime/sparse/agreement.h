/* Giving every rank the same status and message, with a few sums on the way. */
#ifndef TDW_SPARSE_AGREEMENT_H
#define TDW_SPARSE_AGREEMENT_H

#include "base/error.h"

#include <tideway/runtime.h>

enum { AGREED_NUMBERS = 4 };

/* What a rank brings to an agreement. It gets back what all ranks brought. */
struct agreement {
    int64_t row;        /* of several failures, the one with the lowest is reported */
    uint64_t arguments; /* a hash of those that must be the same on every rank */
    double sum[AGREED_NUMBERS], max[AGREED_NUMBERS];
};

tdw_status tdw_sparse_reduce_status(tdw_runtime *runtime, tdw_status status,
                                    struct agreement *agreement);

/* Collective. Fail on every rank if `status` is a failure on any. `agreement` may be NULL. */
static inline tdw_status tdw_sparse_agree(tdw_runtime *runtime, tdw_status status,
                                          struct agreement *agreement)
{
    tdw_status agreed = tdw_sparse_reduce_status(runtime, status, agreement);
    return agreed == TDW_OK ? status : agreed; /* the same, but analysers see that failure stays */
}

/* If `status` is a failure, make the collective call that must follow fail with it on every rank.
 */
static inline void tdw_sparse_defer(tdw_runtime *runtime, tdw_status status)
{
    if (status != TDW_OK)
        (void)tdw_runtime_defer_error(runtime, status, tdw_last_error());
}

#endif
