/* `./dev simulate sparse`: an ILU(0) apply in interface order, with a cube of a grid on each rank.
 */
#include "common/options.h"
#include "common/program.h"
#include "common/report.h"
#include "simulation/sparse/costs.h"
#include "simulation/sweep/sweep.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

enum { AXES = 3, STENCIL_POINTS = 27, MOST_RANKS = 4096, LONGEST_SIDE = 128, APPLIES = 2 };

struct problem {
    int32_t ranks[AXES], side, rows;
    bool is_full;
    int32_t *row_start;
    int64_t *columns;
    double *values, *b, *x;
    double serial_ns; /* this rank's part of a serial apply to the whole grid */
    tdw_sparse *solver;
};

/* The id of the point that is one of the stencil's steps from a row, or -1. Ids go cube by cube. */
static int64_t neighbour(const struct problem *problem, int32_t row, int32_t point)
{
    int64_t id = 0, row_stride = 1, rank_stride = problem->rows;
    int32_t side = problem->side, rank = program_rank(), distance = 0;
    for (int32_t axis = 0; axis < AXES; axis++, point /= 3, row /= side) {
        int32_t at = rank % problem->ranks[axis] * side + row % side + point % 3 - 1;
        distance += point % 3 != 1;
        if (at < 0 || at >= problem->ranks[axis] * side || (distance > 1 && !problem->is_full))
            return -1;
        id += at / side * rank_stride + at % side * row_stride;
        row_stride *= side;
        rank_stride *= problem->ranks[axis];
        rank /= problem->ranks[axis];
    }
    return id;
}

static bool make_laplacian(struct problem *problem)
{
    int32_t rows = problem->rows = problem->side * problem->side * problem->side, entries = 0;
    int64_t longest = problem->is_full ? STENCIL_POINTS : 7, first = (int64_t)rows * program_rank();
    CHECK(require_memory(32.0 * (double)longest * rows * program_ranks(), "the simulation"));
    CHECK(ALLOCATE(problem->row_start, rows + 1) && ALLOCATE(problem->columns, longest * rows) &&
          ALLOCATE(problem->values, longest * rows) && ALLOCATE(problem->b, rows) &&
          ALLOCATE(problem->x, rows));
    for (int32_t row = 0; row < rows; problem->row_start[++row] = entries) {
        problem->serial_ns += VALUE_NS; /* each sweep has the row */
        for (int32_t point = 0; point < STENCIL_POINTS; point++) {
            int64_t column = neighbour(problem, row, point);
            if (column < 0)
                continue;
            problem->serial_ns += VALUE_NS;
            problem->columns[entries] = column;
            problem->values[entries++] = column == first + row ? (double)longest - 1 : -1;
        }
    }
    return true;
}

static bool apply(void *context)
{
    const struct problem *problem = context;
    return succeeded(
        tdw_sparse_solve(problem->solver, problem->b, problem->x, problem->rows, NULL));
}

static double right_hand_side(int32_t number, int32_t row)
{
    return 1 + (row + program_rank()) % (7 + 4 * (number % 2));
}

/* Two right-hand sides take turns. M is symmetric, so each one's product with the other's solution
 * is the same, unless a value is stale or misplaced. */
static bool time_applies(struct problem *problem, struct timing *timing)
{
    double product[2];
    for (int32_t number = 0; number < APPLIES; number++) {
        for (int32_t row = 0; row < problem->rows; row++)
            problem->b[row] = right_hand_side(number, row);
        CHECK(time_step(apply, problem, timing));
        product[number % 2] = 0;
        for (int32_t row = 0; row < problem->rows; row++)
            product[number % 2] += problem->x[row] * right_hand_side(number + 1, row);
    }
    MPI_Allreduce(MPI_IN_PLACE, product, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return fabs(product[0] - product[1]) < 1e-11 * product[0] || failure("the answer is wrong");
}

static bool measure(tdw_runtime *runtime, struct problem *problem)
{
    struct timing timing;
    tdw_sparse_info info;
    MPI_Dims_create(program_ranks(), AXES, problem->ranks);
    CHECK(agree(make_laplacian(problem)));
    tdw_sparse_matrix matrix = {.rows = problem->rows,
                                .entries =
                                    TDW_CRS(problem->row_start, problem->columns, problem->values)};
    tdw_sparse_options options = {.ordering = TDW_ORDERING_INTERFACE};
    CHECK(succeeded(tdw_sparse_create(runtime, &matrix, &options, &problem->solver)));
    CHECK(time_applies(problem, &timing) && succeeded(tdw_sparse_describe(problem->solver, &info)));
    MPI_Allreduce(MPI_IN_PLACE, &problem->serial_ns, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double work_ns = problem->serial_ns / program_ranks();
    if (program_rank() > 0)
        return true;
    report_line("simulated", "%d ranks, %d colours", program_ranks(), info.colours);
    report_line("serial apply", "%s per rank", format_duration(work_ns * 1e-9).text);
    report_line("apply", "%s, efficiency %.1f%%, %.1f messages per rank",
                format_duration(timing.ns * 1e-9).text, 100 * work_ns / timing.ns, timing.messages);
    return true;
}

static bool simulate(tdw_runtime *runtime, void *context)
{
    struct problem *problem = context;
    bool fine = measure(runtime, problem);
    (void)tdw_sparse_destroy(&problem->solver);
    free(problem->row_start);
    free(problem->columns);
    free(problem->values);
    free(problem->b);
    free(problem->x);
    return fine;
}

int main(int argc, char **argv)
{
    struct problem problem = {.side = 32};
    int32_t ranks; /* for the launcher */
    const struct option_spec options[] = {
        {"ranks", "N", "ranks, in a box that is as near a cube as can be (1)", parse_integer,
         &ranks, 1, MOST_RANKS},
        {"side", "N", "points along each axis of a rank's cube (32)", parse_integer, &problem.side,
         1, LONGEST_SIDE},
        {"27-point", NULL, "use that stencil, and not the 7-point one", parse_flag,
         &problem.is_full, 0, 0},
        {0}};
    const struct command_spec command = {
        .name = "./dev simulate sparse",
        .summary = "Simulate an ILU(0) apply in interface order. Its efficiency is against one\n"
                   "core that takes the whole grid in natural order, at the same cost per entry.",
        .options = options};
    optind = 1; /* which all ranks share */
    return program_run("simulate", parse_command_line(&command, argc, argv), 1, simulate, &problem);
}
