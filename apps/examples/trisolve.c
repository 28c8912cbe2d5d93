/* Solve L x = b across ranks and threads, where L is the lower triangle of the 5-point Laplacian.
 *
 *     mpirun -np 2 trisolve_c
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tideway.h>

enum { SIDE = 300, ORDER = SIDE * SIDE };

/* This rank's rows of L without its diagonal, in CRS form with global columns. */
struct system {
    int64_t first, rows;
    int64_t *row_start, *column;
    double *value, *b, *x;
    const int32_t *slot;
};

static const double diagonal = 4;

static double exact(int64_t id)
{
    return (double)(1 + id % 5);
}

static void check(tdw_status status)
{
    if (status != TDW_OK) {
        fprintf(stderr, "trisolve: %s\n", tdw_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void *allocate(int64_t count, size_t size)
{
    void *array = calloc((size_t)count + 1, size);
    if (!array)
        abort();
    return array;
}

static void assemble(struct system *s)
{
    s->row_start = allocate(s->rows + 1, sizeof *s->row_start);
    s->column = allocate(2 * s->rows, sizeof *s->column);
    s->value = allocate(2 * s->rows, sizeof *s->value);
    s->b = allocate(s->rows, sizeof *s->b);
    for (int64_t row = 0, entries = 0; row < s->rows; row++) {
        int64_t id = s->first + row;
        if (id >= SIDE)
            s->column[entries++] = id - SIDE;
        if (id % SIDE > 0)
            s->column[entries++] = id - 1;
        s->row_start[row + 1] = entries;
        s->b[row] = diagonal * exact(id);
        for (int64_t e = s->row_start[row]; e < entries; e++) {
            s->value[e] = -1;
            s->b[row] -= exact(s->column[e]);
        }
    }
}

static int solve_rows(void *context, const tdw_batch *batch)
{
    const struct system *s = context;
    TDW_FOR_EACH_NODE(row, batch) {
        double sum = s->b[row];
        for (int64_t e = s->row_start[row]; e < s->row_start[row + 1]; e++)
            sum -= s->value[e] * s->x[s->slot[e]];
        s->x[row] = sum / diagonal;
    }
    return 0;
}

static int largest_error(void *context, const tdw_span *span, void *accumulator)
{
    const struct system *s = context;
    double *largest = accumulator;
    TDW_FOR_EACH(row, span)
        *largest = fmax(*largest, fabs(s->x[row] - exact(s->first + row)));
    return 0;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    tdw_runtime *runtime;
    check(tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime));

    tdw_range mine;
    check(tdw_range_block((tdw_range){0, ORDER, 1}, tdw_runtime_rank(runtime),
                          tdw_runtime_ranks(runtime), &mine));
    struct system s = {.first = mine.start, .rows = mine.stop - mine.start};
    assemble(&s);

    /* A row runs after the rows that its columns name. */
    tdw_graph *graph;
    tdw_graph_spec spec = {.nodes = s.rows, .row_start = s.row_start, .after = s.column};
    check(tdw_graph_create(runtime, &spec, &graph));
    s.slot = tdw_graph_slots(graph);
    const int32_t slots = tdw_graph_slot_count(graph);
    s.x = allocate(slots, sizeof *s.x);
    tdw_payload payload = {.size = sizeof *s.x, .values = s.x, .length = slots};
    check(tdw_graph_carry_payload(graph, &payload));
    check(tdw_graph_run(graph, solve_rows, &s));

    double error;
    tdw_graph_info info;
    check(tdw_loop_reduce(runtime, TDW_SCOPE_RANKS, (tdw_range){0, s.rows, 1}, largest_error, &s,
                          TDW_MONOID(TDW_OP_MAX, error), NULL, &error));
    check(tdw_graph_describe(graph, &info));
    if (tdw_runtime_rank(runtime) == 0)
        printf("%d rows in %d levels: the largest error is %.1f\n", ORDER, (int)info.levels, error);

    check(tdw_graph_destroy(&graph));
    check(tdw_runtime_destroy(&runtime));
    free(s.row_start);
    free(s.column);
    free(s.value);
    free(s.b);
    free(s.x);
    MPI_Finalize();
    return error != 0;
}
