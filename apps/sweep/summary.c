/* What tideway-sweep reports at the end of a run. */
#include "sweep/summary.h"

#include "common/report.h"

#include <inttypes.h>

static const char *mesh_name(const struct settings *settings)
{
    return settings->mesh ? settings->mesh : "box";
}

static int64_t nodes_of(const struct solver *solver)
{
    return (int64_t)solver->domain->global_count * solver->quadrature.count;
}

static double seconds_per_sweep(const struct summary *summary)
{
    return summary->convergence.sweep_seconds / summary->convergence.iterations;
}

/* A sweep's time in nanoseconds per cell, direction and group. */
static double grind(const struct summary *summary, double seconds)
{
    const struct solver *solver = summary->solver;
    return 1e9 * seconds / (double)nodes_of(solver) / solver->problem->groups;
}

static json_t *probes_to_json(const struct list *list)
{
    json_t *array = json_array();
    const struct probe *probes = list->items;
    for (int64_t k = 0; k < list->count; k++)
        json_array_append_new(array, json_pack("{sf sf sf so}", "x", probes[k].point[0], "y",
                                               probes[k].point[1], "z", probes[k].point[2], "flux",
                                               json_from_number(probes[k].flux)));
    return array;
}

static json_t *worst_negative_to_json(const struct negative_cells *negative)
{
    const double *centre = negative->worst.point;
    if (negative->count == 0)
        return json_null();
    return json_pack("{sI s[fff] sf}", "cell", (json_int_t)negative->worst_tag, "centre", centre[0],
                     centre[1], centre[2], "mean_flux", negative->worst.flux);
}

static void print_negative_cells(const struct negative_cells *negative)
{
    const double *centre = negative->worst.point;
    if (negative->count == 0)
        report_line("negative cells", "none");
    else
        report_line("negative cells",
                    "%" PRId64 ", the worst %.6e in element %" PRId64 " at %g,%g,%g",
                    negative->count, negative->worst.flux, negative->worst_tag, centre[0],
                    centre[1], centre[2]);
}

static bool print_json(const struct summary *summary)
{
    const struct solver *solver = summary->solver;
    const struct convergence *convergence = &summary->convergence;
    const struct balance *balance = &summary->balance;
    /* clang-format off */
    json_t *report = json_pack("{so si si si si sI sI sI sb si sf s{so so so so} sI so so sf sf sf sf sf ss}",
        "mesh", json_from_name(mesh_name(summary->settings)),
        "cells", solver->domain->global_count,
        "directions", solver->quadrature.count,
        "groups", solver->problem->groups,
        "graphs", solver->sweeper.patterns.count,
        "graph_bytes", (json_int_t)solver->sweeper.patterns.bytes,
        "levels", (json_int_t)solver->sweeper.patterns.levels,
        "lagged_edges", (json_int_t)solver->sweeper.lagged_edges,
        "converged", convergence->converged,
        "iterations", convergence->iterations,
        "residual", convergence->residual,
        "balance",
            "source", json_from_number(balance->source),
            "absorption", json_from_number(balance->absorption),
            "leakage", json_from_number(balance->leakage),
            "imbalance", json_from_number(balance->imbalance),
        "negative_cells", (json_int_t)summary->negative.count,
        "worst_negative", worst_negative_to_json(&summary->negative),
        "probes", probes_to_json(&summary->settings->probes),
        "setup_seconds", summary->setup_seconds,
        "solve_seconds", summary->solve_seconds,
        "seconds_per_sweep", seconds_per_sweep(summary),
        "grind_ns", grind(summary, seconds_per_sweep(summary)),
        "best_grind_ns", grind(summary, convergence->best_sweep_seconds),
        "kernel", solver->sweeper.kernel.name);
    /* clang-format on */
    return json_print(json_add_layout(report, solver->runtime));
}

static void print_text(const struct summary *summary)
{
    const struct solver *solver = summary->solver;
    const struct convergence *convergence = &summary->convergence;
    const struct balance *balance = &summary->balance;
    report_line("mesh", "%s, %d cells", mesh_name(summary->settings), solver->domain->global_count);
    report_line("problem", "%d directions, %d group%s", solver->quadrature.count,
                solver->problem->groups, solver->problem->groups == 1 ? "" : "s");
    report_line("graphs", "%d, with up to %" PRId64 " levels, and %" PRId64 " lagged edges",
                solver->sweeper.patterns.count, solver->sweeper.patterns.levels,
                solver->sweeper.lagged_edges);
    report_layout(solver->runtime);
    report_line("iterations", "%d, %s with a residual of %.3e", convergence->iterations,
                convergence->converged ? "converged" : "not converged", convergence->residual);
    report_line("balance", "source %.6e, absorption %.6e, leakage %.6e", balance->source,
                balance->absorption, balance->leakage);
    report_line("imbalance", "%.2e of the source", balance->imbalance);
    print_negative_cells(&summary->negative);
    const struct probe *probes = summary->settings->probes.items;
    for (int64_t k = 0; k < summary->settings->probes.count; k++)
        report_line("probe", "flux %.6e at %g,%g,%g", probes[k].flux, probes[k].point[0],
                    probes[k].point[1], probes[k].point[2]);
    report_line("set-up", "%s", format_duration(summary->setup_seconds).text);
    report_line("solve", "%s", format_duration(summary->solve_seconds).text);
    report_line("time per sweep", "%s", format_duration(seconds_per_sweep(summary)).text);
    report_line("grind time", "%.3g ns per cell, direction and group (%s kernel)",
                grind(summary, seconds_per_sweep(summary)), solver->sweeper.kernel.name);
}

bool summary_print(const struct summary *summary)
{
    if (summary->settings->json)
        return print_json(summary);
    print_text(summary);
    return true;
}
