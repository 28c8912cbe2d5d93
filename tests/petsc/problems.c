/* Assembling the test matrices, as any PETSc program would. */
#include "petsc/problems.h"

/* Minus the entry of the point at `at` towards its neighbour at `at + step`. */
static double coupling(const char *name, const double at[3], const int step[3])
{
    const int axis = step[0] ? 0 : step[1] ? 1 : 2;
    if (strcmp(name, "27-point") == 0)
        return 1;
    if (abs(step[0]) + abs(step[1]) + abs(step[2]) > 1)
        return 0;
    if (strcmp(name, "convection") == 0) {
        const double flow[3] = {10 - 20 * at[1], 20 * at[0] - 10, 5};
        return 1 + fmax(-flow[axis] * step[axis], 0);
    }
    return strncmp(name, "strong-", 7) == 0 && name[7] == 'x' + axis ? 100 : 1;
}

static PetscErrorCode add_row(const char *name, PetscInt side, MatStencil row, Mat matrix)
{
    const double at[3] = {(double)row.i / (double)side, (double)row.j / (double)side,
                          (double)row.k / (double)side};
    PetscScalar diagonal = 0;
    PetscFunctionBegin;
    for (int k = 0; k < 27; k++) {
        const int step[3] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
        MatStencil column = {.i = row.i + step[0], .j = row.j + step[1], .k = row.k + step[2]};
        PetscScalar value = k == 13 ? 0 : -coupling(name, at, step);
        diagonal -= value;
        if (value != 0 && PetscMin(PetscMin(column.i, column.j), column.k) >= 0 &&
            PetscMax(PetscMax(column.i, column.j), column.k) < side)
            PetscCall(MatSetValuesStencil(matrix, 1, &row, 1, &column, &value, INSERT_VALUES));
    }
    PetscCall(MatSetValuesStencil(matrix, 1, &row, 1, &row, &diagonal, INSERT_VALUES));
    PetscFunctionReturn(0);
}

static PetscErrorCode assemble(Mat matrix)
{
    PetscFunctionBegin;
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    PetscFunctionReturn(0);
}

PetscErrorCode grid_matrix(const char *name, PetscInt side, PetscBool in_slabs, Mat *matrix)
{
    const PetscInt across = in_slabs ? 1 : PETSC_DECIDE;
    DM grid = NULL;
    DMDALocalInfo box;
    PetscFunctionBegin;
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                           strcmp(name, "27-point") == 0 ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR,
                           side, side, side, across, across, PETSC_DECIDE, 1, 1, NULL, NULL, NULL,
                           &grid));
    PetscCall(DMSetUp(grid));
    PetscCall(DMCreateMatrix(grid, matrix));
    PetscCall(DMDAGetLocalInfo(grid, &box));
    for (PetscInt k = box.zs; k < box.zs + box.zm; k++)
        for (PetscInt j = box.ys; j < box.ys + box.ym; j++)
            for (PetscInt i = box.xs; i < box.xs + box.xm; i++)
                PetscCall(add_row(name, side, (MatStencil){.i = i, .j = j, .k = k}, *matrix));
    PetscCall(assemble(*matrix));
    PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC,
                           strcmp(name, "convection") ? PETSC_TRUE : PETSC_FALSE));
    PetscCall(DMDestroy(&grid));
    PetscFunctionReturn(0);
}

/* Every rank reads the whole file, and keeps its own rows. */
PetscErrorCode file_matrix(const char *path, Mat *matrix)
{
    char line[1024] = "", *rest = NULL;
    PetscInt first = 0, end = 0;
    FILE *file = fopen(path, "r");
    PetscFunctionBegin;
    PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "cannot open %s", path);
    const PetscBool is_symmetric = fgets(line, sizeof line, file) && strstr(line, "symmetric");
    while (line[0] == '%' && fgets(line, sizeof line, file))
        continue;
    const PetscInt rows = (PetscInt)strtol(line, NULL, 10), room = PetscMin(rows, 100);
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, room, NULL,
                           room, NULL, matrix));
    PetscCall(MatGetOwnershipRange(*matrix, &first, &end));
    while (fgets(line, sizeof line, file)) {
        const PetscInt row = (PetscInt)strtol(line, &rest, 10) - 1;
        const PetscInt column = (PetscInt)strtol(rest, &rest, 10) - 1;
        const double value = strtod(rest, NULL);
        if (row >= first && row < end)
            PetscCall(MatSetValue(*matrix, row, column, value, ADD_VALUES));
        if (is_symmetric && column != row && column >= first && column < end)
            PetscCall(MatSetValue(*matrix, column, row, value, ADD_VALUES));
    }
    (void)fclose(file);
    PetscCall(assemble(*matrix));
    PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, is_symmetric));
    PetscFunctionReturn(0);
}
