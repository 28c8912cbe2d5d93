/* The intercepted calls. */
#include "faults/spy.h"

#include "comm/agreement_record.h"
#include "support/support.h"

struct spy spy;

/* Define an MPI function that evaluates `effect`, and then does its usual work. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own. */
#define WATCH(function, effect, parameters, arguments)                                             \
    int function parameters                                                                        \
    {                                                                                              \
        effect;                                                                                    \
        return P##function arguments;                                                              \
    }

#define WATCH_FREE(function, type) WATCH(function, spy.handles--, (type * handle), (handle))

#define WATCH_SEND(function)                                                                       \
    WATCH(function, note_send(tag),                                                                \
          (const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,       \
           MPI_Request *request),                                                                  \
          (data, count, type, rank, tag, comm, request))

#define WATCH_WINDOW(function, refused)                                                            \
    int function(MPI_Aint bytes, int unit, MPI_Info info, MPI_Comm comm, void *base,               \
                 MPI_Win *window)                                                                  \
    {                                                                                              \
        return note_window(bytes, refused ? raise_error(comm)                                      \
                                          : P##function(bytes, unit, info, comm, base, window));   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void note_send(int tag)
{
    if (tag == TDW_TAG_AGREEMENT) /* which stands for a collective */
        return;
    spy.sends++;
    if (spy.delay_sends)
        pause_for(20000);
}

/* As MPI does, so that a handler which aborts would. */
static int raise_error(MPI_Comm comm)
{
    MPI_Comm_call_errhandler(comm, MPI_ERR_WIN);
    return MPI_ERR_WIN;
}

static int note_window(MPI_Aint bytes, int code)
{
    spy.handles += code == MPI_SUCCESS;
    spy.window_bytes += bytes;
    return code;
}

/* clang-format off */
WATCH(MPI_Comm_dup, spy.handles++, (MPI_Comm comm, MPI_Comm *copy), (comm, copy))
WATCH(MPI_Comm_split, spy.handles++,
      (MPI_Comm comm, int colour, int key, MPI_Comm *part), (comm, colour, key, part))
WATCH(MPI_Comm_split_type, spy.handles++,
      (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part),
      (comm, type, key, info, part))
WATCH(MPI_Comm_group, spy.handles++, (MPI_Comm comm, MPI_Group *group), (comm, group))
WATCH(MPI_Type_contiguous, spy.handles++,
      (int count, MPI_Datatype element, MPI_Datatype *type), (count, element, type))
WATCH(MPI_Op_create, spy.handles++,
      (MPI_User_function *join, int commutes, MPI_Op *op), (join, commutes, op))
WATCH_WINDOW(MPI_Win_allocate, spy.refuse_rma_windows)
WATCH_WINDOW(MPI_Win_allocate_shared, spy.refuse_shared_windows)
WATCH_FREE(MPI_Comm_free, MPI_Comm)
WATCH_FREE(MPI_Group_free, MPI_Group)
WATCH_FREE(MPI_Type_free, MPI_Datatype)
WATCH_FREE(MPI_Op_free, MPI_Op)
WATCH_FREE(MPI_Win_free, MPI_Win)
WATCH_SEND(MPI_Isend)
WATCH_SEND(MPI_Issend)
WATCH(MPI_Irecv, spy.wildcard_receives += rank == MPI_ANY_SOURCE,
      (void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
       MPI_Request *request),
      (data, count, type, rank, tag, comm, request))
WATCH(MPI_Put, spy.puts++; if (spy.lose_puts) return MPI_SUCCESS,
      (const void *data, int count, MPI_Datatype type, int rank, MPI_Aint at, int count_there,
       MPI_Datatype type_there, MPI_Win window),
      (data, count, type, rank, at, count_there, type_there, window))
/* clang-format on */
