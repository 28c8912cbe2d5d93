/* The runtimes that preconditioners share: one for each communicator. */
#ifndef TDW_PETSC_RUNTIMES_H
#define TDW_PETSC_RUNTIMES_H

#include <petscsys.h>
#include <tideway/runtime.h>

/* Both are collective over the communicator, which is a PETSc object's. */
PetscErrorCode tdw_petsc_borrow_runtime(MPI_Comm comm, tdw_runtime **runtime);
PetscErrorCode tdw_petsc_return_runtime(MPI_Comm comm, tdw_runtime **runtime);

/* Raise a PETSc error with Tideway's message, unless the status is TDW_OK. */
PetscErrorCode tdw_petsc_check(MPI_Comm comm, tdw_status status);

#endif
