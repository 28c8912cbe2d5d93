/* The matrices of the PETSc tests, on PETSC_COMM_WORLD. */
#ifndef TESTS_PETSC_PROBLEMS_H
#define TESTS_PETSC_PROBLEMS_H

#include <petscdmda.h>

/* A cube of `side`^3 points, in boxes or in slabs. The name is laplacian, 27-point, convection, or
 * strong-x, strong-y or strong-z for a Laplacian that is coupled 100 times as strongly that way. */
PetscErrorCode grid_matrix(const char *name, PetscInt side, PetscBool in_slabs, Mat *matrix);

/* A real Matrix Market file in coordinate form. */
PetscErrorCode file_matrix(const char *path, Mat *matrix);

#endif
