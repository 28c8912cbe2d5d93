/* Only the runtime over all ranks has workers, so that a process never has two sets. It lasts until
 * PetscFinalize(). The others, such as those of subdomain solves, last as long as they have users.
 */
#include "runtimes.h"

struct shared_runtime {
    tdw_runtime *runtime;
    int users;
};

static tdw_runtime *world_runtime;
static int attribute = MPI_KEYVAL_INVALID;

PetscErrorCode tdw_petsc_check(MPI_Comm comm, tdw_status status)
{
    PetscFunctionBegin;
    PetscCheck(status == TDW_OK, comm,
               status == TDW_ERROR_MEMORY     ? PETSC_ERR_MEM
               : status == TDW_ERROR_PIVOT    ? PETSC_ERR_MAT_LU_ZRPVT
               : status == TDW_ERROR_ARGUMENT ? PETSC_ERR_ARG_WRONG
                                              : PETSC_ERR_LIB,
               "Tideway: %s", tdw_last_error());
    PetscFunctionReturn(0);
}

/* A runtime refuses to go if a preconditioner was never destroyed, which PETSc allows. */
static PetscErrorCode finalise(void)
{
    PetscFunctionBegin;
    tdw_status status = tdw_runtime_destroy(&world_runtime);
    world_runtime = NULL;
    PetscCallMPI(MPI_Comm_free_keyval(&attribute));
    PetscCall(tdw_petsc_check(PETSC_COMM_WORLD, status == TDW_ERROR_USAGE ? TDW_OK : status));
    PetscFunctionReturn(0);
}

PetscErrorCode tdw_petsc_borrow_runtime(MPI_Comm comm, tdw_runtime **runtime)
{
    struct shared_runtime *shared = NULL;
    int likeness = MPI_UNEQUAL, found = 0;
    PetscFunctionBegin;
    if (attribute == MPI_KEYVAL_INVALID) {
        PetscCallMPI(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN,
                                            &attribute, NULL));
        PetscCall(PetscRegisterFinalize(finalise));
    }
    PetscCallMPI(MPI_Comm_compare(comm, PETSC_COMM_WORLD, &likeness));
    if (likeness == MPI_IDENT || likeness == MPI_CONGRUENT) {
        if (!world_runtime)
            PetscCall(tdw_petsc_check(comm, tdw_runtime_create(comm, NULL, &world_runtime)));
        *runtime = world_runtime;
        PetscFunctionReturn(0);
    }
    PetscCallMPI(MPI_Comm_get_attr(comm, attribute, &shared, &found));
    if (!found) {
        const tdw_runtime_options alone = {.threads = 1};
        PetscCall(tdw_petsc_check(comm, tdw_runtime_create(comm, &alone, runtime)));
        PetscCall(PetscNew(&shared));
        shared->runtime = *runtime;
        PetscCallMPI(MPI_Comm_set_attr(comm, attribute, shared));
    }
    shared->users++;
    *runtime = shared->runtime;
    PetscFunctionReturn(0);
}

PetscErrorCode tdw_petsc_return_runtime(MPI_Comm comm, tdw_runtime **runtime)
{
    struct shared_runtime *shared = NULL;
    int found = 0;
    PetscFunctionBegin;
    if (*runtime && *runtime != world_runtime)
        PetscCallMPI(MPI_Comm_get_attr(comm, attribute, &shared, &found));
    *runtime = NULL;
    if (found && --shared->users == 0) {
        PetscCallMPI(MPI_Comm_delete_attr(comm, attribute));
        PetscCall(tdw_petsc_check(comm, tdw_runtime_destroy(&shared->runtime)));
        PetscCall(PetscFree(shared));
    }
    PetscFunctionReturn(0);
}
