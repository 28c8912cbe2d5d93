/* Solve -Laplace(u) = 1 on the unit square by conjugate gradients, with a symmetric Gauss-Seidel
 * preconditioner. The residuals have the same bits on any number of ranks and threads.
 *
 *     mpirun -np 2 poisson_cg [POINTS_PER_SIDE]
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tideway.h>

typedef struct solver {
    tdw_runtime *runtime;
    int64_t side, first, count;  /* this rank has `count` points from `first` on */
    int64_t *row_start, *column; /* its rows of the matrix A */
    double *value;
    tdw_sparse *preconditioner;
    tdw_graph *halo;       /* carries p to the points that read it */
    double *p;             /* the search direction, with an element per slot of that graph */
    double *u, *r, *z, *q; /* the solution, the residual, that preconditioned, and q = Ap */
    double alpha, beta;
} solver;

static void check(tdw_status status)
{
    if (status != TDW_OK) {
        fprintf(stderr, "poisson_cg: %s\n", tdw_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory) {
        fprintf(stderr, "poisson_cg: out of memory\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    return memory;
}

/* A row's columns increase, so that sums go in the same order on any ranks. */
static void build_matrix(solver *s)
{
    s->row_start = allocate(s->count + 1, sizeof *s->row_start);
    s->column = allocate(5 * s->count, sizeof *s->column);
    s->value = allocate(5 * s->count, sizeof *s->value);
    for (int64_t row = 0, entries = 0; row < s->count; row++) {
        const int64_t id = s->first + row, i = id % s->side, j = id / s->side;
        const int64_t step[] = {-s->side, -1, 0, 1, s->side};
        const int inside[] = {j > 0, i > 0, 1, i + 1 < s->side, j + 1 < s->side};
        for (int k = 0; k < 5; k++) {
            if (inside[k]) {
                s->column[entries] = id + step[k];
                s->value[entries++] = step[k] == 0 ? 4 : -1;
            }
        }
        s->row_start[row + 1] = entries;
    }
}

/* Natural order is that of one process, so the preconditioner is the same on any ranks. */
static void build_preconditioner(solver *s)
{
    tdw_sparse_matrix matrix = {.rows = s->count,
                                .entries = TDW_CRS(s->row_start, s->column, s->value)};
    tdw_sparse_options options = {.method = TDW_SPARSE_SSOR, .ordering = TDW_ORDERING_NATURAL};
    check(tdw_sparse_create(s->runtime, &matrix, &options, &s->preconditioner));
}

/* With every edge lagged, no node waits, and a run just hands each its neighbours' values. */
static void build_halo(solver *s)
{
    uint8_t *lagged = memset(allocate(5 * s->count, 1), 1, (size_t)(5 * s->count));
    tdw_graph_spec spec = {
        .nodes = s->count, .row_start = s->row_start, .after = s->column, .lagged = lagged};
    check(tdw_graph_create(s->runtime, &spec, &s->halo));
    free(lagged);
    s->p = allocate(tdw_graph_slot_count(s->halo), sizeof *s->p);
    check(tdw_graph_carry(s->halo, s->p, sizeof *s->p));
}

/* p = z + beta p. */
static int update_direction(void *context, const tdw_batch *batch)
{
    const solver *s = context;
    TDW_FOR_EACH_NODE(k, batch)
        s->p[k] = s->z[k] + s->beta * s->p[k];
    return 0;
}

/* q = Ap, adding up p.q on the way. */
static int multiply(void *context, const tdw_span *span, void *p_dot_q)
{
    const solver *s = context;
    const int32_t *slot = tdw_graph_slots(s->halo);
    TDW_FOR_EACH(k, span) {
        double sum = 0;
        for (int64_t entry = s->row_start[k]; entry < s->row_start[k + 1]; entry++)
            sum += s->value[entry] * s->p[slot[entry]];
        s->q[k] = sum;
        tdw_exact_sum_add(p_dot_q, s->p[k] * sum);
    }
    return 0;
}

static int advance(void *context, const tdw_span *span)
{
    const solver *s = context;
    TDW_FOR_EACH(k, span) {
        s->u[k] += s->alpha * s->p[k];
        s->r[k] -= s->alpha * s->q[k];
    }
    return 0;
}

static double dot(const solver *s, const double *x, const double *y)
{
    double result = 0;
    check(tdw_reproducible_dot(s->runtime, TDW_SCOPE_RANKS, x, y, s->count, &result));
    return result;
}

static void solve(solver *s, int prints)
{
    const tdw_range points = {0, s->count, 1};
    const double first_norm = sqrt(dot(s, s->r, s->r));
    double residual = 1, r_dot_z = 0;
    for (int iteration = 1; residual > 1e-10; iteration++) {
        double before = r_dot_z, p_dot_q = 0;
        check(tdw_sparse_solve(s->preconditioner, s->r, s->z, s->count, NULL));
        r_dot_z = dot(s, s->r, s->z);
        s->beta = iteration > 1 ? r_dot_z / before : 0;
        check(tdw_graph_run(s->halo, update_direction, s));
        check(tdw_loop_reduce(s->runtime, TDW_SCOPE_RANKS, points, multiply, s,
                              TDW_MONOID(TDW_OP_REPRODUCIBLE_SUM, p_dot_q), NULL, &p_dot_q));
        s->alpha = r_dot_z / p_dot_q;
        check(tdw_loop_run(s->runtime, points, NULL, advance, s));
        residual = sqrt(dot(s, s->r, s->r)) / first_norm;
        if (prints)
            printf("iteration %3d  residual %.16e\n", iteration, residual);
    }
}

static void run(int64_t side)
{
    solver s = {.side = side};
    tdw_range mine;
    check(tdw_runtime_create(MPI_COMM_WORLD, NULL, &s.runtime));
    const int rank = tdw_runtime_rank(s.runtime);
    check(
        tdw_range_block((tdw_range){0, side * side, 1}, rank, tdw_runtime_ranks(s.runtime), &mine));
    s.first = mine.start;
    s.count = mine.stop - mine.start;
    build_matrix(&s);
    build_preconditioner(&s);
    build_halo(&s);

    s.u = allocate(4 * s.count, sizeof *s.u);
    s.r = s.u + s.count;
    s.z = s.r + s.count;
    s.q = s.z + s.count;
    for (int64_t k = 0; k < s.count; k++)
        s.r[k] = 1 / (double)((side + 1) * (side + 1));
    solve(&s, rank == 0);

    double peak = 0;
    check(tdw_max(s.runtime, TDW_SCOPE_RANKS, s.u, s.count, &peak));
    if (rank == 0)
        printf("peak %.16e\n", peak);

    check(tdw_sparse_destroy(&s.preconditioner));
    check(tdw_graph_destroy(&s.halo));
    void *arrays[] = {s.row_start, s.column, s.value, s.p, s.u};
    for (int k = 0; k < 5; k++)
        free(arrays[k]);
    check(tdw_runtime_destroy(&s.runtime));
}

int main(int argc, char **argv)
{
    int level = 0, rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char *rest = "";
    const long side = argc > 1 ? strtol(argv[1], &rest, 10) : 63;
    const int usable = argc <= 2 && !*rest && side >= 1 && side <= 20000;
    if (usable)
        run(side);
    else if (rank == 0)
        fprintf(stderr, "Usage: poisson_cg [POINTS_PER_SIDE], from 1 to 20000\n");
    MPI_Finalize();
    return !usable;
}
