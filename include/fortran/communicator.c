/* The one piece of the Fortran library that needs C: a communicator's handle differs there. */
#include <tideway.h>

/* The order in which the module gives Fortran's handles of the predefined communicators. */
enum { SELF, WORLD, NONE, PREDEFINED };

tdw_status tdw_fortran_runtime_create(int communicator, const int predefined[PREDEFINED],
                                      const tdw_runtime_options *options, tdw_runtime **runtime);

/* Handles can be converted only while MPI runs. Without MPI_Init, one that is not predefined shows
 * that a session does. */
static MPI_Comm convert(int communicator, const int predefined[PREDEFINED])
{
    int started = 0, finalised = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finalised);
#ifdef MPI_SESSION_NULL
    started |= communicator != 0 && communicator != predefined[SELF] &&
               communicator != predefined[WORLD] && communicator != predefined[NONE];
#endif
    if (started && !finalised)
        return MPI_Comm_f2c(communicator);
    return communicator == predefined[SELF] ? MPI_COMM_SELF : MPI_COMM_WORLD;
}

tdw_status tdw_fortran_runtime_create(int communicator, const int predefined[PREDEFINED],
                                      const tdw_runtime_options *options, tdw_runtime **runtime)
{
    return tdw_runtime_create(convert(communicator, predefined), options, runtime);
}
