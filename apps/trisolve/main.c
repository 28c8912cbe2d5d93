/* tideway-trisolve: its options, the steps of a run, and the report. */
#include "common/options.h"
#include "common/output.h"
#include "common/program.h"
#include "common/report.h"
#include "trisolve/assess.h"
#include "trisolve/distribute.h"
#include "trisolve/solver.h"

#include <inttypes.h>
#include <math.h>

#define NAME "tideway-trisolve"

enum { MOST_SERIAL_REPEATS = 20 };

struct settings {
    const char *matrix, *rhs, *output;
    int32_t grid, threads, repeats;
    struct triangle_options triangle;
    bool json;
    char grid_name[32];
};

struct results {
    struct assessment assessment;
    double load_seconds, setup_seconds, first_seconds, solve_seconds;
};

static const char *problem_name(const struct settings *settings)
{
    return settings->matrix ? settings->matrix : settings->grid_name;
}

static bool parse_settings(int argc, char **argv, struct settings *settings)
{
    const struct option_spec options[] = {
        {"grid", "N", "use the 7-point Laplacian on N^3 points", parse_integer, &settings->grid, 1,
         LARGEST_GRID},
        {"upper", NULL, "use the upper triangle, not the lower", parse_flag,
         &settings->triangle.upper, 0, 0},
        {"unit-diagonal", NULL, "take the diagonal as ones", parse_flag,
         &settings->triangle.unit_diagonal, 0, 0},
        {"rhs", "B.mtx", "read b, one column, from this file (default: ones)", parse_text,
         &settings->rhs, 0, 0},
        {"output", "X.mtx", "write x as a Matrix Market array", parse_text, &settings->output, 0,
         0},
        threads_option(&settings->threads),
        {"repeat", "R", "solve R times, and report the best time (default: 1)", parse_integer,
         &settings->repeats, 1, INT32_MAX},
        json_option(&settings->json),
        {0}};
    const struct command_spec command = {
        .name = NAME,
        .operand_name = "MATRIX.mtx",
        .operand = &settings->matrix,
        .summary = "Solve a sparse triangular system across MPI ranks and threads.\n\n"
                   "The system is T x = b, where T is one triangle and the diagonal of a Matrix\n"
                   "Market file. The solution has the same bits for any ranks and threads.",
        .epilogue = "Examples:\n"
                    "  mpirun -np 2 " NAME " --grid 64 --repeat 100\n"
                    "  " NAME " matrix.mtx --upper --rhs b.mtx --output x.mtx",
        .options = options};
    CHECK(parse_command_line(&command, argc, argv));
    snprintf(settings->grid_name, sizeof settings->grid_name, "grid %d", settings->grid);
    return !settings->matrix != !settings->grid ||
           failure("give either a matrix file or --grid N: see --help");
}

static bool load_system(const struct settings *settings, struct triangle *part)
{
    CHECK(agree(program_rank() != 0 || !settings->output ||
                (output_check(settings->output, settings->matrix) &&
                 output_check(settings->output, settings->rhs))));
    CHECK(settings->matrix ? distribute_matrix(settings->matrix, settings->triangle, part)
                           : distribute_grid(settings->grid, settings->triangle, part));
    return !settings->rhs || distribute_rhs(settings->rhs, part);
}

/* Seconds since *mark, which moves to now. */
static double lap(double *mark)
{
    double start = *mark;
    *mark = MPI_Wtime();
    return *mark - start;
}

static bool time_solve(struct solver *solver, double *seconds)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double mark = MPI_Wtime();
    CHECK(solver_solve(solver));
    *seconds = lap(&mark);
    MPI_Allreduce(MPI_IN_PLACE, seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return true;
}

static bool solve_repeatedly(const struct settings *settings, struct solver *solver,
                             struct results *results)
{
    CHECK(time_solve(solver, &results->first_seconds));
    CHECK(solver_check_finite(solver, problem_name(settings)));
    results->solve_seconds = results->first_seconds;
    for (int32_t k = 1; k < settings->repeats; k++) {
        double seconds = 0;
        CHECK(time_solve(solver, &seconds));
        results->solve_seconds = fmin(results->solve_seconds, seconds);
    }
    return true;
}

static bool print_json(const tdw_runtime *runtime, const struct settings *settings,
                       const struct triangle *part, const struct results *results)
{
    json_t *report = json_pack(
        "{so ss sb sI sI sI si sf sf sf sf sf so so}", "matrix",
        json_from_name(problem_name(settings)), "triangle", part->upper ? "upper" : "lower",
        "complex", part->width == 2, "rows", (json_int_t)part->order, "entries",
        (json_int_t)results->assessment.entries, "levels", (json_int_t)results->assessment.levels,
        "repeat", settings->repeats, "load_seconds", results->load_seconds, "setup_seconds",
        results->setup_seconds, "first_solve_seconds", results->first_seconds, "solve_seconds",
        results->solve_seconds, "serial_seconds", results->assessment.serial_seconds, "speedup",
        json_from_number(results->assessment.serial_seconds / results->solve_seconds),
        "backward_error", json_from_number(results->assessment.backward_error));
    return json_print(json_add_layout(report, runtime));
}

static bool print_text(const tdw_runtime *runtime, const struct settings *settings,
                       const struct triangle *part, const struct results *results)
{
    report_line("matrix", "%s, %s %s triangle", problem_name(settings),
                part->width == 2 ? "complex" : "real", part->upper ? "upper" : "lower");
    report_line("size", "%" PRId64 " rows, %" PRId64 " entries", part->order,
                results->assessment.entries);
    report_line("levels", "%" PRId64, results->assessment.levels);
    report_layout(runtime);
    report_line("load", "%s", format_duration(results->load_seconds).text);
    report_line("set-up", "%s", format_duration(results->setup_seconds).text);
    if (settings->repeats == 1)
        report_line("solve", "%s (later solves are faster: see --repeat)",
                    format_duration(results->solve_seconds).text);
    else
        report_line("solve", "%s (best of %d; the first took %s)",
                    format_duration(results->solve_seconds).text, settings->repeats,
                    format_duration(results->first_seconds).text);
    report_line("speed-up", "%.2f over a serial solve of %s",
                results->assessment.serial_seconds / results->solve_seconds,
                format_duration(results->assessment.serial_seconds).text);
    report_line("backward error", "%.2e", results->assessment.backward_error);
    return true;
}

static bool solve_and_report(tdw_runtime *runtime, const struct settings *settings,
                             struct triangle *part, struct solver *solver)
{
    struct results results = {0};
    double mark = MPI_Wtime();
    CHECK(load_system(settings, part));
    results.load_seconds = lap(&mark);
    CHECK(solver_create(runtime, part, solver));
    results.setup_seconds = lap(&mark);
    CHECK(solve_repeatedly(settings, solver, &results));
    CHECK(!settings->output || write_solution(settings->output, part, solver->x));
    CHECK(succeeded(tdw_sparse_destroy(&solver->sparse)));
    CHECK(assess(runtime, part, solver->x,
                 settings->repeats < MOST_SERIAL_REPEATS ? settings->repeats : MOST_SERIAL_REPEATS,
                 &results.assessment));
    return agree(program_rank() != 0 ||
                 (settings->json ? print_json : print_text)(runtime, settings, part, &results));
}

static bool run(tdw_runtime *runtime, void *settings)
{
    struct triangle part = {0};
    struct solver solver = {0};
    bool fine = solve_and_report(runtime, settings, &part, &solver);
    solver_destroy(&solver);
    triangle_free(&part);
    return fine;
}

int main(int argc, char **argv)
{
    struct settings settings = {.repeats = 1};
    bool usable = parse_settings(argc, argv, &settings);
    return program_run(NAME, usable, settings.threads, run, &settings);
}
