/* Borrowing the rows of an AIJ matrix, and copying those of others. */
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

/* MatConvert() assembles some formats anew, and so frees values that others, such as a
 * MatFDColoring, point to. It must not be given the caller's matrix. */
static PetscErrorCode convert(Mat matrix, Mat *converted)
{
    Mat copy = NULL;
    PetscFunctionBegin;
    PetscCall(MatDuplicate(matrix, MAT_COPY_VALUES, &copy));
    PetscCall(MatConvert(copy, MATAIJ, MAT_INITIAL_MATRIX, converted));
    PetscCall(MatDestroy(&copy));
    PetscFunctionReturn(0);
}

static PetscErrorCode copy_rows(Mat matrix, struct rows *rows)
{
    const PetscInt *columns = NULL;
    const PetscScalar *values = NULL;
    PetscInt first = 0, end = 0, length = 0;
    PetscFunctionBegin;
    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    PetscCall(PetscCalloc1((end - first + 1), &rows->start));
    for (PetscInt row = first; row < end; row++) {
        PetscCall(MatGetRow(matrix, row, &length, NULL, NULL));
        rows->start[row - first + 1] = rows->start[row - first] + length;
        PetscCall(MatRestoreRow(matrix, row, &length, NULL, NULL));
    }
    const int64_t entries = rows->start[end - first];
    PetscCall(PetscMalloc2(entries, &rows->columns, entries, &rows->values));
    for (PetscInt row = first; row < end; row++) {
        PetscCall(MatGetRow(matrix, row, &length, &columns, &values));
        PetscCall(PetscArraycpy(rows->columns + rows->start[row - first], columns, length));
        PetscCall(PetscArraycpy(rows->values + rows->start[row - first], values, length));
        PetscCall(MatRestoreRow(matrix, row, &length, &columns, &values));
    }
    rows->matrix = (tdw_sparse_matrix){
        .rows = end - first, .entries = TDW_CRS(rows->start, rows->columns, rows->values)};
    PetscFunctionReturn(0);
}

static PetscErrorCode borrow_rows(Mat matrix, struct rows *rows)
{
    PetscBool is_parallel = PETSC_FALSE;
    PetscInt count = 0, ghosts = 0;
    const PetscInt *ghost_ids = NULL;
    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(matrix, &count, NULL));
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)matrix, MATMPIAIJ, &is_parallel));
    rows->block[0] = matrix;
    if (is_parallel) {
        PetscCall(MatMPIAIJGetSeqAIJ(matrix, &rows->block[0], &rows->block[1], &ghost_ids));
        PetscCall(MatGetLocalSize(rows->block[1], NULL, &ghosts));
        PetscCall(get_block(rows->block[1], &rows->matrix.off_diagonal));
    }
    PetscCall(get_block(rows->block[0], &rows->matrix.entries));
    rows->matrix.split = 1;
    rows->matrix.rows = count;
    rows->matrix.ghost_ids = ghost_ids;
    rows->matrix.ghosts = ghost_ids ? ghosts : 0;
    PetscFunctionReturn(0);
}

PetscErrorCode tdw_petsc_get_rows(Mat matrix, struct rows *rows)
{
    const PetscObject object = (PetscObject)matrix;
    PetscBool is_square = PETSC_FALSE, is_aij = PETSC_FALSE, has_rows = PETSC_FALSE;
    PetscBool needs_converting = PETSC_FALSE;
    MatType type = NULL;
    PetscFunctionBegin;
    *rows = (struct rows){0};
    PetscCall(MatHasCongruentLayouts(matrix, &is_square));
    PetscCheck(is_square, PetscObjectComm(object), PETSC_ERR_ARG_SIZ,
               "PC type tideway needs as many columns as rows on each rank");
    PetscCall(PetscObjectBaseTypeCompareAny(object, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
    /* These have all their entries, but do not give whole rows. */
    PetscCall(PetscObjectBaseTypeCompareAny(object, &needs_converting, MATSEQSBAIJ, MATMPISBAIJ,
                                            MATNEST, MATIS, ""));
    PetscCall(MatHasOperation(matrix, MATOP_GET_ROW, &has_rows));
    PetscCall(MatGetType(matrix, &type));
    PetscCheck(has_rows || needs_converting, PetscObjectComm(object), PETSC_ERR_SUP,
               "PC type tideway needs a matrix's entries, which type %s does not give", type);
    if (needs_converting)
        PetscCall(convert(matrix, &rows->converted));
    if (is_aij || needs_converting)
        PetscCall(borrow_rows(is_aij ? matrix : rows->converted, rows));
    else
        PetscCall(copy_rows(matrix, rows));
    PetscFunctionReturn(0);
}

PetscErrorCode tdw_petsc_restore_rows(struct rows *rows)
{
    PetscFunctionBegin;
    if (rows->block[0])
        PetscCall(restore_block(rows->block[0], &rows->matrix.entries));
    if (rows->block[1])
        PetscCall(restore_block(rows->block[1], &rows->matrix.off_diagonal));
    PetscCall(MatDestroy(&rows->converted));
    PetscCall(PetscFree(rows->start));
    PetscCall(PetscFree2(rows->columns, rows->values));
    PetscFunctionReturn(0);
}
