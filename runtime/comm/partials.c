/* Rank partials through MPI_Allreduce and MPI_Exscan. These are the blocking forms, which are
 * quicker: the ranks have just agreed, so all are here.
 *
 * Where that agreement goes through shared memory, a small partial goes with it instead. */
#include "comm/partials.h"

#include <pthread.h>
#include <string.h>

/* MPI gives a user operation no context, but it does pass on the datatype, with its attributes. */
static int combination_key = MPI_KEYVAL_INVALID;

static int free_key(MPI_Comm self, int key, void *value, void *context)
{
    (void)self, (void)key, (void)value, (void)context;
    return MPI_Type_free_keyval(&combination_key);
}

static void create_key(void)
{
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &combination_key, NULL);
    /* MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF. */
    int at_finalize;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_key, &at_finalize, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, at_finalize, NULL);
    MPI_Comm_free_keyval(&at_finalize);
}

static void join_partials(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    const tdw_combination *how = NULL;
    int found = 0;
    MPI_Type_get_attr(*type, combination_key, &how, &found);
    for (size_t k = 0; found && k < (size_t)*count; k++)
        how->join(how->context, (char *)earlier + k * how->bytes, (char *)later + k * how->bytes);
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
    how->count = (int)(narrow ? how->bytes / 4 : how->bytes / 8);
    how->datatype = type >= TDW_TYPE_FLOAT ? (narrow ? MPI_FLOAT : MPI_DOUBLE)
                    : ordered              ? (narrow ? MPI_INT32_T : MPI_INT64_T)
                                           : (narrow ? MPI_UINT32_T : MPI_UINT64_T);
}

/* One element of its own type, which MPI therefore never splits. */
static tdw_status create_custom(tdw_combination *how)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    how->custom = true;
    how->count = 1;
    how->datatype = MPI_DATATYPE_NULL;
    TRY(TDW_MPI(MPI_Type_contiguous((int)how->bytes, MPI_BYTE, &how->datatype)));
    TRY(TDW_MPI(MPI_Type_commit(&how->datatype)));
    TRY(TDW_MPI(MPI_Type_set_attr(how->datatype, combination_key, how)));
    return TDW_MPI(MPI_Op_create(join_partials, how->commutes, &how->op));
}

tdw_status tdw_partials_open(tdw_comm *comm, tdw_combination *how, const void *partial)
{
    how->enclosed = partial && comm->shared_records && how->bytes <= TDW_ENCLOSURE_BYTES;
    if (how->enclosed) {
        memcpy(tdw_agreement_enclosure(comm), partial, how->bytes);
        return TDW_OK;
    }
    how->op = native_op(how->operation, how->type);
    if (how->op == MPI_OP_NULL)
        return create_custom(how);
    use_native(how);
    return TDW_OK;
}

void tdw_partials_close(tdw_combination *how)
{
    if (how->custom && how->op != MPI_OP_NULL)
        MPI_Op_free(&how->op);
    if (how->custom && how->datatype != MPI_DATATYPE_NULL)
        MPI_Type_free(&how->datatype);
}

/* Combine the partials of the ranks below `end`. */
static tdw_status join_enclosed(const tdw_comm *comm, const tdw_combination *how, int end,
                                void *result)
{
    if (end > 0)
        memcpy(result, tdw_agreement_enclosed(comm, end - 1), how->bytes);
    for (int rank = end - 2; rank >= 0; rank--)
        how->join(how->context, tdw_agreement_enclosed(comm, rank), result);
    return TDW_OK;
}

tdw_status tdw_partials_all(tdw_comm *comm, const tdw_combination *how, void *partial)
{
    if (how->enclosed)
        return join_enclosed(comm, how, comm->ranks, partial);
    return TDW_MPI(
        MPI_Allreduce(MPI_IN_PLACE, partial, how->count, how->datatype, how->op, comm->all));
}

tdw_status tdw_partials_before(tdw_comm *comm, const tdw_combination *how, const void *partial,
                               void *before)
{
    if (how->enclosed)
        return join_enclosed(comm, how, comm->rank, before);
    return TDW_MPI(MPI_Exscan(partial, before, how->count, how->datatype, how->op, comm->all));
}
