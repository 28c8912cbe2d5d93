/* The list of reductions that are under way with an operation of the library's. */
#include "comm/user_op.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tdw_user_op *listed;

void tdw_user_op_list(tdw_user_op *op)
{
    pthread_mutex_lock(&lock);
    op->next = listed;
    listed = op;
    pthread_mutex_unlock(&lock);
}

void tdw_user_op_unlist(tdw_user_op *op)
{
    pthread_mutex_lock(&lock);
    tdw_user_op **link = &listed;
    while (*link != op)
        link = &(*link)->next;
    *link = op->next;
    pthread_mutex_unlock(&lock);
}

const tdw_user_op *tdw_user_op_find(MPI_Datatype datatype, uint64_t key)
{
    pthread_mutex_lock(&lock);
    const tdw_user_op *op = listed;
    while (op && (op->datatype != datatype || op->key != key))
        op = op->next;
    pthread_mutex_unlock(&lock);
    return op;
}

tdw_status tdw_user_op_create(size_t bytes, MPI_User_function *function, bool commutes,
                              MPI_Datatype *datatype, MPI_Op *op)
{
    TRY(TDW_MPI(MPI_Type_contiguous((int)bytes, MPI_BYTE, datatype)));
    tdw_status status = TDW_MPI(MPI_Type_commit(datatype));
    if (status == TDW_OK)
        status = TDW_MPI(MPI_Op_create(function, commutes, op));
    if (status != TDW_OK)
        MPI_Type_free(datatype);
    return status;
}
