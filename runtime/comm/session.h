/* The sessions of MPI 4, which Open MPI 5 has too although it claims version 3.1. */
#ifndef TDW_COMM_SESSION_H
#define TDW_COMM_SESSION_H

#include <mpi.h>

#ifdef MPI_SESSION_NULL

enum { TDW_HAS_SESSIONS = 1 };
typedef MPI_Session tdw_session;

static inline int tdw_session_start(tdw_session *session)
{
    return MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, session);
}

static inline void tdw_session_end(tdw_session *session)
{
    MPI_Session_finalize(session);
}

static inline int tdw_session_world_rank(tdw_session session)
{
    MPI_Group world;
    int rank = 0;
    if (MPI_Group_from_session_pset(session, "mpi://WORLD", &world) == MPI_SUCCESS) {
        MPI_Group_rank(world, &rank);
        MPI_Group_free(&world);
    }
    return rank;
}

#else

enum { TDW_HAS_SESSIONS = 0 };
typedef int tdw_session;
#define tdw_session_start(session) MPI_ERR_UNSUPPORTED_OPERATION
#define tdw_session_end(session) ((void)(session))
#define tdw_session_world_rank(session) 0

#endif

#endif
