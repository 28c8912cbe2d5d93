/* Combining one partial result from each rank, in rank order. */
#ifndef TDW_COMM_PARTIALS_H
#define TDW_COMM_PARTIALS_H

#include "comm/comm.h"

#include <tideway/monoid.h>

/* How partials combine: by one of MPI's own operations where that provably gives the documented
 * result, and otherwise by `join`. */
typedef struct tdw_combination {
    tdw_operation operation;
    tdw_type type;
    size_t value_bytes;   /* what a native operation sees, from the partial's start */
    size_t partial_bytes; /* what `join` sees */
    bool commutes;
    /* Set later = earlier op later. MPI may not have aligned either. */
    void (*join)(void *context, const void *earlier, void *later);
    void *context;
} tdw_combination;

/* Collective, on several ranks. Replace the partial by the combination of all. */
tdw_status tdw_partials_all(tdw_comm *comm, const tdw_combination *how, void *partial);

/* Collective, on several ranks. Combine those of lower ranks. `before` is undefined on rank 0. */
tdw_status tdw_partials_before(tdw_comm *comm, const tdw_combination *how, const void *partial,
                               void *before);

#endif
