/* The context of an MPI user operation.
 *
 * MPI gives such an operation only its buffers and their datatype's handle, on whichever thread
 * happens to be inside MPI. So the reductions that are under way are listed for the whole process.
 * An attribute on the datatype would need a key, which only the world model can free. */
#ifndef TDW_COMM_USER_OP_H
#define TDW_COMM_USER_OP_H

#include "comm/comm.h"

/* Set later = earlier op later, for each of `count` values. MPI may not have aligned either. */
typedef void tdw_join(void *context, const void *earlier, void *later, int64_t count);

typedef struct tdw_user_op {
    tdw_join *join;
    void *context;
    MPI_Datatype datatype;
    uint64_t key; /* tells apart those with one datatype */
    struct tdw_user_op *next;
} tdw_user_op;

/* List an operation from before its reduction starts until that is complete. */
void tdw_user_op_list(tdw_user_op *op);
void tdw_user_op_unlist(tdw_user_op *op);

/* NULL if there is none. */
const tdw_user_op *tdw_user_op_find(MPI_Datatype datatype, uint64_t key);

/* Make a datatype of `bytes`, which MPI therefore never splits, and an operation on it. */
tdw_status tdw_user_op_create(size_t bytes, MPI_User_function *function, bool commutes,
                              MPI_Datatype *datatype, MPI_Op *op);

#endif
