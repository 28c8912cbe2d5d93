/* Rank partials through MPI_Allreduce and MPI_Exscan.
 *
 * These are the blocking forms, which are quicker: the ranks have just agreed, so all are here. */
#include "comm/partials.h"

#include <pthread.h>

/* What MPI is asked to do. */
typedef struct request {
    MPI_Datatype type;
    MPI_Op op;
    int count;
} request;

/* MPI gives a user operation no context, but it does pass on the datatype, with its attributes. */
static int combination_key = MPI_KEYVAL_INVALID;

static void create_key(void)
{
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &combination_key, NULL);
}

static void join_partials(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    const tdw_combination *how = NULL;
    int found = 0;
    MPI_Type_get_attr(*type, combination_key, &how, &found);
    for (size_t k = 0; found && k < (size_t)*count; k++)
        how->join(how->context, (char *)earlier + k * how->partial_bytes,
                  (char *)later + k * how->partial_bytes);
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
static request native_request(const tdw_combination *how, MPI_Op op)
{
    bool ordered = op == MPI_MIN || op == MPI_MAX;
    int words = (int)(how->value_bytes / 4);
    switch (how->operation == TDW_OP_REPRODUCIBLE_SUM ? TDW_TYPE_INT64 : how->type) {
    case TDW_TYPE_INT32:
    case TDW_TYPE_UINT32:
        return (request){ordered ? MPI_INT32_T : MPI_UINT32_T, op, words};
    case TDW_TYPE_INT64:
    case TDW_TYPE_UINT64:
        return (request){ordered ? MPI_INT64_T : MPI_UINT64_T, op, words / 2};
    case TDW_TYPE_FLOAT:
    case TDW_TYPE_FLOAT_COMPLEX:
        return (request){MPI_FLOAT, op, words};
    default:
        return (request){MPI_DOUBLE, op, words / 2};
    }
}

/* One element of its own type, which MPI therefore never splits. */
static tdw_status custom_request(const tdw_combination *how, request *custom)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    TRY(TDW_MPI(MPI_Type_contiguous((int)how->partial_bytes, MPI_BYTE, &custom->type)));
    TRY(TDW_MPI(MPI_Type_commit(&custom->type)));
    TRY(TDW_MPI(MPI_Type_set_attr(custom->type, combination_key, (void *)how)));
    return TDW_MPI(MPI_Op_create(join_partials, how->commutes, &custom->op));
}

static tdw_status communicate(tdw_comm *comm, request what, const void *mine, void *result)
{
    if (mine == result)
        return TDW_MPI(
            MPI_Allreduce(MPI_IN_PLACE, result, what.count, what.type, what.op, comm->all));
    return TDW_MPI(MPI_Exscan(mine, result, what.count, what.type, what.op, comm->all));
}

static tdw_status combine(tdw_comm *comm, const tdw_combination *how, const void *mine,
                          void *result)
{
    MPI_Op native = native_op(how->operation, how->type);
    if (native != MPI_OP_NULL)
        return communicate(comm, native_request(how, native), mine, result);

    request custom = {MPI_DATATYPE_NULL, MPI_OP_NULL, 1};
    tdw_status status = custom_request(how, &custom);
    if (status == TDW_OK)
        status = communicate(comm, custom, mine, result);
    if (custom.op != MPI_OP_NULL)
        MPI_Op_free(&custom.op);
    if (custom.type != MPI_DATATYPE_NULL)
        MPI_Type_free(&custom.type);
    return status;
}

tdw_status tdw_partials_all(tdw_comm *comm, const tdw_combination *how, void *partial)
{
    return combine(comm, how, partial, partial);
}

tdw_status tdw_partials_before(tdw_comm *comm, const tdw_combination *how, const void *partial,
                               void *before)
{
    return combine(comm, how, partial, before);
}
