/* An ordinary PETSc program, which knows nothing of Tideway. It solves each problem with each
 * solver, and prints a line with the iterations, or with the reason for a failure, which is
 * negative.
 *
 *     solve -problems laplacian,FILE.mtx [-side N] [-slabs] -solvers PREFIX,PREFIX -PREFIXpc_type
 * ...
 */
#include "petsc/problems.h"

#include <petscksp.h>

enum { MOST_NAMES = 16 };

/* On the public matrices, the mere order of a dot product's sum moves BiCGStab's count by a third.
 */
static PetscErrorCode solve(Mat matrix, PetscBool is_file, const char *prefix)
{
    KSP ksp = NULL;
    Vec b = NULL, x = NULL;
    PetscBool is_symmetric = PETSC_FALSE;
    PetscInt iterations = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscFunctionBegin;
    PetscCall(MatCreateVecs(matrix, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(MatIsSymmetric(matrix, 0, &is_symmetric));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOptionsPrefix(ksp, prefix));
    PetscCall(KSPSetOperators(ksp, matrix, matrix));
    PetscCall(KSPSetType(ksp, is_symmetric ? KSPCG : is_file ? KSPGMRES : KSPBCGS));
    PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
    PetscCall(KSPSetTolerances(ksp, 1e-8, 0, PETSC_DEFAULT, is_file ? 150 : 1000));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, " %d", reason > 0 ? (int)iterations : (int)reason));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x));
    PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
    char *problem[MOST_NAMES], *solver[MOST_NAMES];
    PetscInt problems = MOST_NAMES, solvers = MOST_NAMES, side = 16;
    PetscBool in_slabs = PETSC_FALSE;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-problems", problem, &problems, NULL));
    PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-solvers", solver, &solvers, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-side", &side, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-slabs", &in_slabs, NULL));
    for (PetscInt k = 0; k < problems; k++) {
        Mat matrix = NULL;
        const PetscBool is_file = strstr(problem[k], ".mtx") != NULL;
        PetscCall(is_file ? file_matrix(problem[k], &matrix)
                          : grid_matrix(problem[k], side, in_slabs, &matrix));
        PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s", problem[k]));
        for (PetscInt s = 0; s < solvers; s++)
            PetscCall(solve(matrix, is_file, solver[s]));
        PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
        PetscCall(MatDestroy(&matrix));
        PetscCall(PetscFree(problem[k]));
    }
    for (PetscInt s = 0; s < solvers; s++)
        PetscCall(PetscFree(solver[s]));
    return PetscFinalize();
}
