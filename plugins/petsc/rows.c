/* Borrowing the rows of an AIJ matrix, with no copy. */
#include "rows.h"

static PetscErrorCode get_block(Mat block, tdw_crs *crs)
{
    const PetscInt *row_start = NULL, *columns = NULL;
    const PetscScalar *values = NULL;
    PetscInt rows = 0;
    PetscBool done = PETSC_FALSE;
    PetscFunctionBegin;
    PetscCall(MatGetRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &row_start, &columns, &done));
    PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "The matrix does not give its rows");
    PetscCall(MatSeqAIJGetArrayRead(block, &values));
    *crs = (tdw_crs)TDW_CRS(row_start, columns, values);
    PetscFunctionReturn(0);
}

static PetscErrorCode restore_block(Mat block, const tdw_crs *crs)
{
    const PetscInt *row_start = crs->row_start, *columns = crs->columns;
    const PetscScalar *values = crs->values;
    PetscInt rows = 0;
    PetscBool done = PETSC_FALSE;
    PetscFunctionBegin;
    PetscCall(MatSeqAIJRestoreArrayRead(block, &values));
    PetscCall(
        MatRestoreRowIJ(block, 0, PETSC_FALSE, PETSC_FALSE, &rows, &row_start, &columns, &done));
    PetscFunctionReturn(0);
}

/* PETSc would convert a matrix that has no entries by applying it to every column. */
static PetscErrorCode convert(Mat matrix, Mat *converted)
{
    PetscBool has_rows = PETSC_FALSE, is_nested = PETSC_FALSE;
    MatType type = NULL;
    PetscFunctionBegin;
    PetscCall(MatHasOperation(matrix, MATOP_GET_ROW, &has_rows));
    PetscCall(PetscObjectTypeCompare((PetscObject)matrix, MATNEST, &is_nested));
    PetscCall(MatGetType(matrix, &type));
    PetscCheck(has_rows || is_nested, PetscObjectComm((PetscObject)matrix), PETSC_ERR_SUP,
               "PC type tideway needs a matrix's entries, which type %s does not give", type);
    PetscCall(MatConvert(matrix, MATAIJ, MAT_INITIAL_MATRIX, converted));
    PetscFunctionReturn(0);
}

PetscErrorCode tdw_petsc_get_rows(Mat matrix, struct rows *rows)
{
    PetscBool is_aij = PETSC_FALSE, is_parallel = PETSC_FALSE, is_square = PETSC_FALSE;
    PetscInt count = 0, ghosts = 0;
    const PetscInt *ghost_ids = NULL;
    PetscFunctionBegin;
    *rows = (struct rows){.matrix.split = 1};
    PetscCall(MatHasCongruentLayouts(matrix, &is_square));
    PetscCheck(is_square, PetscObjectComm((PetscObject)matrix), PETSC_ERR_ARG_SIZ,
               "PC type tideway needs as many columns as rows on each rank");
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)matrix, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
    if (!is_aij) {
        PetscCall(convert(matrix, &rows->converted));
        matrix = rows->converted;
    }
    PetscCall(MatGetLocalSize(matrix, &count, NULL));
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)matrix, MATMPIAIJ, &is_parallel));
    rows->block[0] = matrix;
    if (is_parallel) {
        PetscCall(MatMPIAIJGetSeqAIJ(matrix, &rows->block[0], &rows->block[1], &ghost_ids));
        PetscCall(MatGetLocalSize(rows->block[1], NULL, &ghosts));
        PetscCall(get_block(rows->block[1], &rows->matrix.off_diagonal));
    }
    PetscCall(get_block(rows->block[0], &rows->matrix.entries));
    rows->matrix.rows = count;
    rows->matrix.ghost_ids = ghost_ids;
    rows->matrix.ghosts = ghost_ids ? ghosts : 0;
    PetscFunctionReturn(0);
}

PetscErrorCode tdw_petsc_restore_rows(struct rows *rows)
{
    PetscFunctionBegin;
    PetscCall(restore_block(rows->block[0], &rows->matrix.entries));
    if (rows->block[1])
        PetscCall(restore_block(rows->block[1], &rows->matrix.off_diagonal));
    PetscCall(MatDestroy(&rows->converted));
    PetscFunctionReturn(0);
}
