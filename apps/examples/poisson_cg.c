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

/* A graph over the grid's points, and the vector that it carries, with an element per slot. */
typedef struct stencil {
    tdw_graph *graph;
    const int32_t *row_start, *slot;
    double *value;
} stencil;

typedef struct solver {
    tdw_runtime *runtime;
    int64_t side, first, count; /* this rank has `count` points from `first` on */
    int neighbours;             /* in the graph being built: the 2 earlier ones, or all 4 */
    stencil forward;            /* carries y, the result of the forward sweep */
    stencil backward;           /* carries z, the preconditioned residual */
    stencil halo;               /* carries p, the search direction */
    double *u, *r, *q;          /* the solution, the residual, and q = Ap */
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

/* List a point's neighbours by increasing id, so that sums go in the same order on any ranks. */
static int list_neighbours(const solver *s, int64_t row, int64_t *ids)
{
    const int64_t id = s->first + row, i = id % s->side, j = id / s->side;
    const int64_t step[] = {-s->side, -1, 1, s->side};
    const int inside[] = {j > 0, i > 0, i + 1 < s->side, j + 1 < s->side};
    int count = 0;
    for (int k = 0; k < 4; k++)
        if (k < s->neighbours && inside[k])
            ids[count++] = id + step[k];
    return count;
}

static int count_rows(void *context, const tdw_span *rows, int64_t *counts)
{
    int64_t ids[4];
    TDW_FOR_EACH(row, rows)
        counts[row] = list_neighbours(context, row, ids);
    return 0;
}

static int fill_rows(void *context, const tdw_span *rows, const int64_t *row_start, int64_t *after)
{
    TDW_FOR_EACH(row, rows)
        list_neighbours(context, row, &after[row_start[row]]);
    return 0;
}

static void carry_a_vector(stencil *s)
{
    s->row_start = tdw_graph_row_start(s->graph);
    s->slot = tdw_graph_slots(s->graph);
    s->value = allocate(tdw_graph_slot_count(s->graph), sizeof *s->value);
    check(tdw_graph_carry(s->graph, s->value, sizeof *s->value));
}

static void build_graphs(solver *s)
{
    tdw_graph_spec spec = {.nodes = s->count};
    s->neighbours = 2;
    check(tdw_graph_generate(s->runtime, &spec, count_rows, fill_rows, s, &s->forward.graph));
    check(tdw_graph_reverse(s->forward.graph, &s->backward.graph));

    /* With every edge lagged, no node waits, and a run just hands each its neighbours' values. */
    uint8_t *lagged = memset(allocate(4 * s->count, 1), 1, (size_t)(4 * s->count));
    spec.lagged = lagged;
    s->neighbours = 4;
    check(tdw_graph_generate(s->runtime, &spec, count_rows, fill_rows, s, &s->halo.graph));
    free(lagged);

    carry_a_vector(&s->forward);
    carry_a_vector(&s->backward);
    carry_a_vector(&s->halo);
}

static double sum_of_neighbours(const stencil *s, int64_t row)
{
    double sum = 0;
    for (int32_t edge = s->row_start[row]; edge < s->row_start[row + 1]; edge++)
        sum += s->value[s->slot[edge]];
    return sum;
}

/* Solve (D + L) y = r. */
static int sweep_forward(void *context, const tdw_batch *batch)
{
    const solver *s = context;
    TDW_FOR_EACH_NODE(k, batch)
        s->forward.value[k] = (s->r[k] + sum_of_neighbours(&s->forward, k)) / 4;
    return 0;
}

/* Solve (D + U) z = D y, and add up r.z on the way. */
static int sweep_backward(void *context, const tdw_batch *batch, void *r_dot_z)
{
    const solver *s = context;
    TDW_FOR_EACH_NODE(k, batch) {
        s->backward.value[k] = s->forward.value[k] + sum_of_neighbours(&s->backward, k) / 4;
        tdw_exact_sum_add(r_dot_z, s->r[k] * s->backward.value[k]);
    }
    return 0;
}

/* p = z + beta p. */
static int turn(void *context, const tdw_batch *batch)
{
    const solver *s = context;
    TDW_FOR_EACH_NODE(k, batch)
        s->halo.value[k] = s->backward.value[k] + s->beta * s->halo.value[k];
    return 0;
}

/* q = Ap. */
static int multiply(void *context, const tdw_span *span)
{
    const solver *s = context;
    TDW_FOR_EACH(k, span)
        s->q[k] = 4 * s->halo.value[k] - sum_of_neighbours(&s->halo, k);
    return 0;
}

static int advance(void *context, const tdw_span *span)
{
    const solver *s = context;
    TDW_FOR_EACH(k, span) {
        s->u[k] += s->alpha * s->halo.value[k];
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
        double before = r_dot_z;
        check(tdw_graph_run(s->forward.graph, sweep_forward, s));
        check(tdw_graph_reduce(s->backward.graph, sweep_backward, s,
                               TDW_MONOID(TDW_OP_REPRODUCIBLE_SUM, r_dot_z), NULL, &r_dot_z));
        s->beta = iteration > 1 ? r_dot_z / before : 0;
        check(tdw_graph_run(s->halo.graph, turn, s));
        check(tdw_loop_run(s->runtime, points, NULL, multiply, s));
        s->alpha = r_dot_z / dot(s, s->halo.value, s->q);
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
    build_graphs(&s);

    s.u = allocate(3 * s.count, sizeof *s.u);
    s.r = s.u + s.count;
    s.q = s.r + s.count;
    for (int64_t k = 0; k < s.count; k++)
        s.r[k] = 1 / (double)((side + 1) * (side + 1));
    solve(&s, rank == 0);

    double peak = 0;
    check(tdw_max(s.runtime, TDW_SCOPE_RANKS, s.u, s.count, &peak));
    if (rank == 0)
        printf("peak %.16e\n", peak);

    stencil *stencils[] = {&s.forward, &s.backward, &s.halo};
    for (int k = 0; k < 3; k++) {
        check(tdw_graph_destroy(&stencils[k]->graph));
        free(stencils[k]->value);
    }
    free(s.u);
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
