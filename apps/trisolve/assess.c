/* Judging a solution without the solver: by the rows as they were read, and a plain loop over them.
 */
#include "trisolve/assess.h"

#include "common/program.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A graph with a node for each row counts the levels, and brings the ghosts of x. */
struct rows {
    const struct triangle *triangle;
    tdw_graph *graph;
    const int32_t *row_start, *slot;
    double *x; /* A value per slot: this rank's rows, then the ghosts. */
};

static inline void solve_real_row(const struct rows *rows, int32_t row)
{
    const struct triangle *triangle = rows->triangle;
    double sum = triangle->rhs[row];
    for (int32_t entry = rows->row_start[row]; entry < rows->row_start[row + 1]; entry++)
        sum -= triangle->value[entry] * rows->x[rows->slot[entry]];
    rows->x[row] = sum / triangle->diagonal[row];
}

static inline void solve_complex_row(const struct rows *rows, int32_t row)
{
    const struct triangle *triangle = rows->triangle;
    const double complex *value = (const double complex *)triangle->value;
    double complex *x = (double complex *)rows->x;
    double complex sum = ((const double complex *)triangle->rhs)[row];
    for (int32_t entry = rows->row_start[row]; entry < rows->row_start[row + 1]; entry++)
        sum -= value[entry] * x[rows->slot[entry]];
    x[row] = sum / ((const double complex *)triangle->diagonal)[row];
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

static double backward_error(const struct rows *rows)
{
    enum { RESIDUAL, MATRIX, SOLUTION, RHS, NORMS };
    const struct triangle *triangle = rows->triangle;
    int32_t width = triangle->width;
    long double norms[NORMS] = {0};
    for (int32_t row = 0; row < triangle->rows; row++) {
        struct wide rhs = widen(triangle->rhs, row, width), residual = rhs;
        struct wide diagonal = widen(triangle->diagonal, row, width);
        struct wide x = widen(rows->x, row, width);
        long double row_sum = magnitude(diagonal);
        subtract_product(&residual, diagonal, x);
        for (int32_t entry = rows->row_start[row]; entry < rows->row_start[row + 1]; entry++) {
            struct wide value = widen(triangle->value, entry, width);
            subtract_product(&residual, value, widen(rows->x, rows->slot[entry], width));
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

static double time_plain_loop(const struct rows *rows)
{
    int32_t count = (int32_t)rows->triangle->rows;
    double start = MPI_Wtime();
    if (rows->triangle->width == 2)
        for (int32_t row = 0; row < count; row++)
            solve_complex_row(rows, row);
    else
        for (int32_t row = 0; row < count; row++)
            solve_real_row(rows, row);
    return MPI_Wtime() - start;
}

/* No rank holds all rows, so they take turns, with the ghosts of the solution. */
static double time_serial(const struct rows *rows, int32_t repeats)
{
    int rank = program_rank(), last = program_ranks() - 1;
    double total = 0, best = INFINITY;
    if (rank > 0)
        MPI_Recv(&total, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int32_t k = 0; k < repeats; k++)
        best = fmin(best, time_plain_loop(rows));
    total += best;
    if (rank < last)
        MPI_Send(&total, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
    MPI_Bcast(&total, 1, MPI_DOUBLE, last, MPI_COMM_WORLD);
    return total;
}

static int do_nothing(void *context, const tdw_batch *batch)
{
    (void)context;
    (void)batch;
    return 0;
}

static bool fetch_ghosts(tdw_runtime *runtime, const double *x, struct rows *rows)
{
    const struct triangle *triangle = rows->triangle;
    int64_t width = triangle->width, size = width * (int64_t)sizeof *x;
    tdw_graph_spec spec = {.nodes = triangle->rows,
                           .row_start = triangle->row_start,
                           .after = triangle->column,
                           .ids = triangle->ids};
    CHECK(succeeded(tdw_graph_create(runtime, &spec, &rows->graph)));
    rows->row_start = tdw_graph_row_start(rows->graph);
    rows->slot = tdw_graph_slots(rows->graph);
    CHECK(agree(ALLOCATE(rows->x, width * tdw_graph_slot_count(rows->graph)) &&
                succeeded(tdw_graph_carry(rows->graph, rows->x, size))));
    memcpy(rows->x, x, (size_t)(triangle->rows * size));
    return succeeded(tdw_graph_run(rows->graph, do_nothing, NULL));
}

bool assess(tdw_runtime *runtime, const struct triangle *triangle, const double *x, int32_t repeats,
            struct assessment *assessment)
{
    struct rows rows = {.triangle = triangle};
    tdw_graph_info info = {0};
    bool fine =
        fetch_ghosts(runtime, x, &rows) && agree(succeeded(tdw_graph_describe(rows.graph, &info)));
    if (fine) {
        assessment->entries = info.global_edges + triangle->order;
        assessment->levels = info.levels;
        assessment->backward_error = backward_error(&rows);
        assessment->serial_seconds = time_serial(&rows, repeats);
    }
    tdw_graph_destroy(&rows.graph);
    free(rows.x);
    return fine;
}
