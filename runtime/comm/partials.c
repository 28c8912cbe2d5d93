/* Rank partials through MPI's reductions. The blocking forms are quicker, and safe: the ranks have
 * just agreed, so all are here. */
#include "comm/partials.h"

static void join_partials(void *earlier, void *later, int *count, MPI_Datatype *datatype)
{
    const tdw_user_op *op = tdw_user_op_find(*datatype, 0);
    op->join(op->context, earlier, later, *count);
}

/* MPI's floating-point minimum and maximum leave NaN and -0 open, its complex product may round in
 * another way, its locations are ints, and some versions order unsigned integers as signed. */
static MPI_Op native_op(tdw_operation operation, tdw_type type)
{
    bool is_signed = type == TDW_TYPE_INT32 || type == TDW_TYPE_INT64;
    switch (operation) {
    case TDW_OP_SUM:
    case TDW_OP_REPRODUCIBLE_SUM:
        return MPI_SUM;
    case TDW_OP_PRODUCT:
        return type <= TDW_TYPE_DOUBLE ? MPI_PROD : MPI_OP_NULL;
    case TDW_OP_MIN:
        return is_signed ? MPI_MIN : MPI_OP_NULL;
    case TDW_OP_MAX:
        return is_signed ? MPI_MAX : MPI_OP_NULL;
    case TDW_OP_BIT_AND:
        return MPI_BAND;
    case TDW_OP_BIT_OR:
        return MPI_BOR;
    case TDW_OP_BIT_XOR:
        return MPI_BXOR;
    default:
        return MPI_OP_NULL;
    }
}

/* Integers are unsigned, so that they wrap, unless they are ordered. */
static void use_native(tdw_combination *how)
{
    const tdw_type type = how->operation == TDW_OP_REPRODUCIBLE_SUM ? TDW_TYPE_INT64 : how->type;
    const bool ordered = how->op == MPI_MIN || how->op == MPI_MAX;
    const bool narrow = type == TDW_TYPE_INT32 || type == TDW_TYPE_UINT32 ||
                        type == TDW_TYPE_FLOAT || type == TDW_TYPE_FLOAT_COMPLEX;
    how->elements = (int)(how->bytes * (size_t)how->count / (narrow ? 4 : 8));
    how->datatype = type >= TDW_TYPE_FLOAT ? (narrow ? MPI_FLOAT : MPI_DOUBLE)
                    : ordered              ? (narrow ? MPI_INT32_T : MPI_INT64_T)
                                           : (narrow ? MPI_UINT32_T : MPI_UINT64_T);
}

static tdw_status choose_op(tdw_combination *how)
{
    TDW_ASSERT(how->bytes * (size_t)how->count <= INT32_MAX);
    how->user.join = NULL;
    how->op = native_op(how->operation, how->type);
    if (how->op != MPI_OP_NULL) {
        use_native(how);
        return TDW_OK;
    }
    TRY(tdw_user_op_create(how->bytes, join_partials, how->commutes, &how->datatype, &how->op));
    how->elements = (int)how->count;
    how->user = (tdw_user_op){how->join, how->context, how->datatype, 0, NULL};
    tdw_user_op_list(&how->user);
    return TDW_OK;
}

static tdw_status release_op(tdw_combination *how, tdw_status status)
{
    if (how->user.join) {
        tdw_user_op_unlist(&how->user);
        MPI_Op_free(&how->op);
        MPI_Type_free(&how->datatype);
    }
    return status;
}

tdw_status tdw_partials_all(tdw_comm *comm, tdw_combination *how, void *partials)
{
    TRY(choose_op(how));
    return release_op(how, TDW_MPI(MPI_Allreduce(MPI_IN_PLACE, partials, how->elements,
                                                 how->datatype, how->op, comm->all)));
}

tdw_status tdw_partials_before(tdw_comm *comm, tdw_combination *how, const void *partials,
                               void *before)
{
    TRY(choose_op(how));
    return release_op(how, TDW_MPI(MPI_Exscan(partials, before, how->elements, how->datatype,
                                              how->op, comm->all)));
}

tdw_status tdw_partials_start(tdw_comm *comm, tdw_combination *how, void *partials)
{
    TRY(choose_op(how));
    tdw_status status = TDW_MPI(MPI_Iallreduce(MPI_IN_PLACE, partials, how->elements, how->datatype,
                                               how->op, comm->started, &how->request));
    return status == TDW_OK ? TDW_OK : release_op(how, status);
}

tdw_status tdw_partials_wait(tdw_comm *comm, tdw_combination *how)
{
    return release_op(how, tdw_comm_wait(comm, 1, &how->request));
}
