/* The one piece of the Fortran library that needs C: a communicator's handle differs there. */
#include <tideway.h>

tdw_status tdw_fortran_runtime_create(MPI_Fint communicator, const tdw_runtime_options *options,
                                      tdw_runtime **runtime);

/* Handles can be converted only while MPI runs. Otherwise the library does not look at them. */
tdw_status tdw_fortran_runtime_create(MPI_Fint communicator, const tdw_runtime_options *options,
                                      tdw_runtime **runtime)
{
    int started = 0, finalised = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finalised);
    return tdw_runtime_create(started && !finalised ? MPI_Comm_f2c(communicator) : MPI_COMM_WORLD,
                              options, runtime);
}
