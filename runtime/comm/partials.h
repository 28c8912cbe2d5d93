/* Combining partial results in rank order, where they are too large to ride with an agreement.
 * Each call is collective, on several ranks that have just agreed. */
#ifndef TDW_COMM_PARTIALS_H
#define TDW_COMM_PARTIALS_H

#include "comm/user_op.h"

#include <tideway/monoid.h>

/* How an array of partials combines, element by element: by one of MPI's own operations where that
 * provably gives the documented result, and otherwise by `join`. */
typedef struct tdw_combination {
    tdw_operation operation;
    tdw_type type;
    size_t bytes; /* of a partial */
    int64_t count;
    bool commutes;
    tdw_join *join;
    void *context;

    /* What MPI is given. */
    MPI_Datatype datatype;
    MPI_Op op;
    int elements;
    tdw_user_op user;
    MPI_Request request;
} tdw_combination;

/* Replace the partials by the combination of all ranks'. */
tdw_status tdw_partials_all(tdw_comm *comm, tdw_combination *how, void *partials);

/* Combine those of lower ranks. `before` is undefined on rank 0. */
tdw_status tdw_partials_before(tdw_comm *comm, tdw_combination *how, const void *partials,
                               void *before);

/* tdw_partials_all() in two steps, between which `how` must stay where it is. Starts keep their
 * order only among themselves, so each rank may start whenever it sees the agreement close. */
tdw_status tdw_partials_start(tdw_comm *comm, tdw_combination *how, void *partials);
tdw_status tdw_partials_wait(tdw_comm *comm, tdw_combination *how);

#endif
