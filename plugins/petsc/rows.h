/* A PETSc matrix's own arrays, as a tdw_sparse_matrix. */
#ifndef TDW_PETSC_ROWS_H
#define TDW_PETSC_ROWS_H

#include <petscmat.h>
#include <tideway/sparse.h>

struct rows {
    tdw_sparse_matrix matrix;
    Mat converted; /* a copy in AIJ form, if the matrix has another */
    Mat block[2];  /* the diagonal block and, on several ranks, the off-diagonal one */
};

/* Both are collective. */
PetscErrorCode tdw_petsc_get_rows(Mat matrix, struct rows *rows);
PetscErrorCode tdw_petsc_restore_rows(struct rows *rows);

#endif
