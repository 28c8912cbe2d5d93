/* The triangular solve, by the library's sparse solver. */
#include "trisolve/solver.h"

#include "common/program.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The diagonal is kept apart, so it goes as the first of two blocks, with one entry in each row. */
bool solver_create(tdw_runtime *runtime, const struct triangle *triangle, struct solver *solver)
{
    const tdw_type type = triangle->width == 2 ? TDW_TYPE_DOUBLE_COMPLEX : TDW_TYPE_DOUBLE;
    int32_t *numbers = NULL;
    *solver = (struct solver){.triangle = triangle};
    bool fine = agree(ALLOCATE(numbers, triangle->rows + 1) &&
                      ALLOCATE(solver->x, triangle->width * triangle->rows));
    for (int32_t row = 0; fine && row <= triangle->rows; row++)
        numbers[row] = row;
    tdw_sparse_matrix matrix = {
        .rows = triangle->rows,
        .entries = {numbers, numbers, triangle->diagonal, TDW_TYPE_INT32, TDW_TYPE_INT32, type},
        .off_diagonal = {triangle->row_start, triangle->column, triangle->value, TDW_TYPE_INT64,
                         TDW_TYPE_INT64, type},
        .split = 1,
        .ids = triangle->ids,
        .id_type = TDW_TYPE_INT64};
    tdw_sparse_options options = {.method = TDW_SPARSE_LOWER};
    fine = fine && succeeded(tdw_sparse_create(runtime, &matrix, &options, &solver->sparse));
    free(numbers);
    return fine;
}

void solver_destroy(struct solver *solver)
{
    tdw_sparse_destroy(&solver->sparse);
    free(solver->x);
}

bool solver_solve(struct solver *solver)
{
    return succeeded(tdw_sparse_solve(solver->sparse, solver->triangle->rhs, solver->x,
                                      solver->triangle->rows, NULL));
}

bool solver_check_finite(const struct solver *solver, const char *name)
{
    const struct triangle *triangle = solver->triangle;
    int64_t rows = triangle->rows, end = 0, finite = 0;
    MPI_Scan(&rows, &end, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    while (finite < rows * triangle->width && isfinite(solver->x[finite]))
        finite++;
    int64_t row = finite / triangle->width;
    int64_t first = row == rows ? INT64_MAX : triangle->ids ? triangle->ids[row] : end - rows + row;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
    return first == INT64_MAX || failure("%s: the solution overflows at row %" PRId64
                                         ": it is too large for double precision",
                                         name, triangle_flip(triangle, first) + 1);
}
