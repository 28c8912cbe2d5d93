/* The triangular solve: a node is a row, and it runs after the rows that its columns name. */
#include "trisolve/solver.h"

#include "common/program.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static inline void solve_real_row(const struct solver *solver, int32_t row)
{
    const struct triangle *triangle = solver->triangle;
    double sum = triangle->rhs[row];
    for (int32_t entry = solver->row_start[row]; entry < solver->row_start[row + 1]; entry++)
        sum -= triangle->value[entry] * solver->x[solver->slot[entry]];
    solver->x[row] = sum / triangle->diagonal[row];
}

static inline void solve_complex_row(const struct solver *solver, int32_t row)
{
    const struct triangle *triangle = solver->triangle;
    const double complex *value = (const double complex *)triangle->value;
    double complex *x = (double complex *)solver->x;
    double complex sum = ((const double complex *)triangle->rhs)[row];
    for (int32_t entry = solver->row_start[row]; entry < solver->row_start[row + 1]; entry++)
        sum -= value[entry] * x[solver->slot[entry]];
    x[row] = sum / ((const double complex *)triangle->diagonal)[row];
}

static int solve_real_rows(void *context, const tdw_batch *batch)
{
    TDW_FOR_EACH_NODE(row, batch)
        solve_real_row(context, row);
    return 0;
}

static int solve_complex_rows(void *context, const tdw_batch *batch)
{
    TDW_FOR_EACH_NODE(row, batch)
        solve_complex_row(context, row);
    return 0;
}

bool solver_create(tdw_runtime *runtime, struct triangle *triangle, struct solver *solver)
{
    *solver = (struct solver){.triangle = triangle};
    tdw_graph_spec spec = {.nodes = triangle->rows,
                           .row_start = triangle->row_start,
                           .after = triangle->column,
                           .ids = triangle->ids};
    CHECK(succeeded(tdw_graph_create(runtime, &spec, &solver->graph)));
    free(triangle->row_start);
    free(triangle->column);
    triangle->row_start = triangle->column = NULL;
    solver->row_start = tdw_graph_row_start(solver->graph);
    solver->slot = tdw_graph_slots(solver->graph);
    int64_t width = triangle->width;
    return agree(
        ALLOCATE(solver->x, width * tdw_graph_slot_count(solver->graph)) &&
        succeeded(tdw_graph_carry(solver->graph, solver->x, width * (int64_t)sizeof(double))));
}

void solver_destroy(struct solver *solver)
{
    tdw_graph_destroy(&solver->graph);
    free(solver->x);
}

bool solver_solve(struct solver *solver)
{
    return succeeded(
        tdw_graph_run(solver->graph,
                      solver->triangle->width == 2 ? solve_complex_rows : solve_real_rows, solver));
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

/* The wider type keeps the check's own rounding and overflow out of its result. */
struct wide {
    long double real, imaginary;
};

static struct wide widen(const double *values, int64_t index, int32_t width)
{
    return (struct wide){values[index * width], width == 2 ? values[index * width + 1] : 0};
}

static long double magnitude(struct wide z)
{
    return z.imaginary == 0 ? fabsl(z.real) : hypotl(z.real, z.imaginary);
}

static void subtract_product(struct wide *sum, struct wide a, struct wide b)
{
    sum->real -= a.real * b.real - a.imaginary * b.imaginary;
    sum->imaginary -= a.real * b.imaginary + a.imaginary * b.real;
}

double solver_backward_error(const struct solver *solver)
{
    enum { RESIDUAL, MATRIX, SOLUTION, RHS, NORMS };
    const struct triangle *triangle = solver->triangle;
    int32_t width = triangle->width;
    long double norms[NORMS] = {0};
    for (int32_t row = 0; row < triangle->rows; row++) {
        struct wide rhs = widen(triangle->rhs, row, width), residual = rhs;
        struct wide diagonal = widen(triangle->diagonal, row, width);
        struct wide x = widen(solver->x, row, width);
        long double row_sum = magnitude(diagonal);
        subtract_product(&residual, diagonal, x);
        for (int32_t entry = solver->row_start[row]; entry < solver->row_start[row + 1]; entry++) {
            struct wide value = widen(triangle->value, entry, width);
            subtract_product(&residual, value, widen(solver->x, solver->slot[entry], width));
            row_sum += magnitude(value);
        }
        long double sizes[NORMS] = {magnitude(residual), row_sum, magnitude(x), magnitude(rhs)};
        for (int k = 0; k < NORMS; k++)
            norms[k] = sizes[k] > norms[k] ? sizes[k] : norms[k];
    }
    MPI_Allreduce(MPI_IN_PLACE, norms, NORMS, MPI_LONG_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    long double scale = norms[MATRIX] * norms[SOLUTION] + norms[RHS];
    return scale > 0 ? (double)(norms[RESIDUAL] / scale) : 0;
}

static double time_plain_loop(const struct solver *solver)
{
    int32_t rows = (int32_t)solver->triangle->rows;
    double start = MPI_Wtime();
    if (solver->triangle->width == 2)
        for (int32_t row = 0; row < rows; row++)
            solve_complex_row(solver, row);
    else
        for (int32_t row = 0; row < rows; row++)
            solve_real_row(solver, row);
    return MPI_Wtime() - start;
}

double solver_time_serial(struct solver *solver, int32_t repeats)
{
    int rank = program_rank(), last = program_ranks() - 1;
    double total = 0, best = INFINITY;
    if (rank > 0)
        MPI_Recv(&total, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int32_t k = 0; k < repeats; k++)
        best = fmin(best, time_plain_loop(solver));
    total += best;
    if (rank < last)
        MPI_Send(&total, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
    MPI_Bcast(&total, 1, MPI_DOUBLE, last, MPI_COMM_WORLD);
    return total;
}
