/* The work of languages.h in C. */
#include "languages.h"

static int solve_rows(void *context, const tdw_batch *batch)
{
    const struct language_problem p = *(const struct language_problem *)context;
    TDW_FOR_EACH_NODE(row, batch) {
        double sum = p.right_side[row];
        for (int32_t edge = p.row_start[row]; edge < p.row_start[row + 1]; edge++)
            sum -= p.entry[edge] * p.x[p.slot[edge]];
        p.x[row] = sum / p.diagonal[row];
    }
    return 0;
}

static int scale_rows(void *context, const tdw_span *span)
{
    const struct language_problem p = *(const struct language_problem *)context;
    for (int64_t row = span->first, stop = row + span->count; row < stop; row++)
        p.x[row] = p.right_side[row] * p.diagonal[row] + 1;
    return 0;
}

static int sum_rows(void *context, const tdw_span *span, void *accumulator)
{
    const struct language_problem p = *(const struct language_problem *)context;
    double sum = *(double *)accumulator;
    for (int64_t row = span->first, stop = row + span->count; row < stop; row++)
        sum += p.right_side[row] * p.diagonal[row];
    *(double *)accumulator = sum;
    return 0;
}

int solve_in_c(struct language_problem *problem)
{
    return (int)tdw_graph_run(problem->graph, solve_rows, problem);
}

int scale_in_c(struct language_problem *problem)
{
    return (int)tdw_loop_run(problem->runtime, (tdw_range){0, problem->rows, 1}, NULL, scale_rows,
                             problem);
}

int sum_in_c(struct language_problem *problem)
{
    return (int)tdw_loop_reduce(problem->runtime, TDW_SCOPE_THREADS,
                                (tdw_range){0, problem->rows, 1}, sum_rows, problem,
                                TDW_MONOID(TDW_OP_SUM, *problem->x), NULL, problem->x);
}
