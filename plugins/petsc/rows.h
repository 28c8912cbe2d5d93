/* A PETSc matrix, as a tdw_sparse_matrix. */
#ifndef TDW_PETSC_ROWS_H
#define TDW_PETSC_ROWS_H

#include <petscmat.h>
#include <tideway/sparse.h>

struct rows {
    tdw_sparse_matrix matrix;
    Mat block[2]; /* of an AIJ matrix: the diagonal one and, on several ranks, the other */

    /* Any other format is either converted to AIJ, or copied row by row. */
    Mat converted;
    int64_t *start;
    PetscInt *columns;
    PetscScalar *values;
};

/* Both are collective. */
PetscErrorCode tdw_petsc_get_rows(Mat matrix, struct rows *rows);
PetscErrorCode tdw_petsc_restore_rows(struct rows *rows);

#endif
