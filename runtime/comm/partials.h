/* Combining one partial result from each rank, in rank order. */
#ifndef TDW_COMM_PARTIALS_H
#define TDW_COMM_PARTIALS_H

#include "comm/agreement.h"

#include <tideway/monoid.h>

/* How partials combine: by one of MPI's own operations where that provably gives the documented
 * result, and otherwise by `join`. */
typedef struct tdw_combination {
    tdw_operation operation;
    tdw_type type;
    size_t bytes; /* of a partial */
    bool commutes;
    /* Set later = earlier op later. MPI may not have aligned either. */
    void (*join)(void *context, const void *earlier, void *later);
    void *context;

    /* What tdw_partials_open() chose. */
    bool enclosed; /* with the agreement, so that the rest is not needed */
    MPI_Datatype datatype;
    MPI_Op op;
    int count;
    bool custom;
} tdw_combination;

/* Local, just before the ranks agree on the status. `partial` is this rank's, or NULL on every rank
 * if it is not known yet. If it is known, combining must be the next communication. Close `how`
 * whatever this returns, and do not move it meanwhile. */
tdw_status tdw_partials_open(tdw_comm *comm, tdw_combination *how, const void *partial);
void tdw_partials_close(tdw_combination *how);

/* Collective, on several ranks. Replace the partial by the combination of all. */
tdw_status tdw_partials_all(tdw_comm *comm, const tdw_combination *how, void *partial);

/* Collective, on several ranks. Combine those of lower ranks. `before` is undefined on rank 0. */
tdw_status tdw_partials_before(tdw_comm *comm, const tdw_combination *how, const void *partial,
                               void *before);

#endif
