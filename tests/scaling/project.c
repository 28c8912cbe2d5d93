/* Printing simulated figures for machines that are not to hand. */
#include "common/number.h"
#include "common/options.h"
#include "common/program.h"
#include "common/report.h"
#include "scaling/hand.h"
#include "scaling/planned.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CELLS = 1 << 24, MOST_RANKS = 1 << 16, MOST_WORKERS = 1024, MOST_DIRECTIONS = 1024 };

/* Of one rank, and the runs and workers of all. */
enum { MOST_NODES = 1 << 28, MOST_RUNS = 1 << 22 };

static const struct workload usual[] = {
    {{128, 128, 128}, {1, 1, 1}, 64, 1, 3, false},  {{64, 64, 64}, {2, 2, 2}, 16, 1, 3, false},
    {{32, 32, 32}, {8, 8, 8}, 1, 1, 3, false},      {{16, 8, 256}, {16, 32, 1}, 1, 1, 3, false},
    {{256, 32, 32}, {1, 8, 8}, 1, 1, 3, false},     {{256, 4, 4}, {1, 64, 64}, 1, 1, 3, false},
    {{24, 24, 24}, {4, 4, 4}, 1, 24, 30, false},    {{12, 12, 12}, {8, 8, 8}, 1, 24, 30, false},
    {{6, 6, 6}, {16, 16, 16}, 1, 24, 30, false},    {{48, 6, 6}, {2, 16, 16}, 1, 24, 30, false},
    {{24, 24, 24}, {2, 2, 2}, 16, 24, 30, false},   {{48, 48, 48}, {2, 2, 2}, 64, 24, 30, false},
    {{24, 24, 24}, {4, 4, 4}, 16, 24, 30, false},   {{16, 16, 16}, {8, 8, 8}, 1, 80, 300, false},
    {{32, 32, 32}, {2, 2, 2}, 64, 80, 2400, false},
};

struct settings {
    bool json, skips_hand;
};

struct result {
    const struct workload *workload;
    struct outcome ours, hand;
    struct hand_schedule schedule;
};

struct box_text {
    char text[40];
};

static struct box_text format_box(const int32_t size[AXES])
{
    struct box_text box;
    (void)snprintf(box.text, sizeof box.text, "%dx%dx%d", size[0], size[1], size[2]);
    return box;
}

static bool parse_box(const struct option_spec *option, const char *argument)
{
    int32_t *size = option->target;
    int64_t side = 0, room = option->highest;
    for (int32_t axis = 0; axis < AXES; axis++) {
        argument = read_integer(argument, &side);
        if (!argument || side < 1 || side > room || *argument++ != (axis < AXES - 1 ? 'x' : '\0'))
            return failure("expected three counts such as 4x4x2, with a product of at most %d",
                           option->highest);
        size[axis] = (int32_t)side;
        room /= side;
    }
    return true;
}

static bool parse_time(const struct option_spec *option, const char *argument)
{
    double *ns = option->target;
    return (read_real_list(argument, 1, ns) && *ns >= 0.1 && *ns <= 1e9) ||
           failure("expected a number from 0.1 to 1e9");
}

static double per_rank(const struct result *result, int64_t count)
{
    return (double)count / volume(result->workload->ranks);
}

static bool print_json(const struct result *result)
{
    const struct workload *workload = result->workload;
    return json_print(
        json_pack("{sb ss ss si si sf sf so sf sf sf}", "simulated", true, "cells",
                  format_box(workload->cells).text, "ranks", format_box(workload->ranks).text,
                  "workers", workload->workers, "directions", workload->directions, "node_ns",
                  workload->node_ns, "speedup", work_ns(workload) / result->ours.run_ns,
                  "hand_speedup", json_from_number(work_ns(workload) / result->hand.run_ns),
                  "tasks_per_rank", per_rank(result, result->ours.tasks), "notices_per_rank",
                  per_rank(result, result->ours.notices), "planning_ns", result->ours.planning_ns));
}

static bool print_row(const struct result *result)
{
    const struct workload *workload = result->workload;
    printf("%-11s %-8s %7d %10d %7g %6.0f %7.0f %7.1f %8.1f", format_box(workload->cells).text,
           format_box(workload->ranks).text, workload->workers, workload->directions,
           workload->node_ns, per_rank(result, result->ours.tasks),
           per_rank(result, result->ours.notices), result->ours.planning_ns / 1e6,
           work_ns(workload) / result->ours.run_ns);
    if (!isnan(result->hand.run_ns))
        printf(" %6.1f %5.2f  %s, %d", work_ns(workload) / result->hand.run_ns,
               result->hand.run_ns / result->ours.run_ns, format_box(result->schedule.bricks).text,
               result->schedule.sets);
    printf("\n");
    return fflush(stdout) == 0 || failure("cannot write the results");
}

static bool project(const struct workload *workload, struct settings settings)
{
    struct result result = {.workload = workload, .hand.run_ns = NAN};
    CHECK(succeeded(simulate_planned(workload, TDW_PRIORITY_WAITING, &result.ours)));
    if (!settings.skips_hand)
        CHECK(succeeded(find_hand_schedule(workload, &result.schedule, &result.hand)));
    return settings.json ? print_json(&result) : print_row(&result);
}

static bool check_size(const struct workload *workload)
{
    if ((int64_t)volume(workload->cells) * workload->directions > MOST_NODES)
        return failure("a rank may have at most %d cells x directions", MOST_NODES);
    return volume(workload->ranks) * (workload->directions + workload->workers) <= MOST_RUNS ||
           failure("ranks x (directions + workers) may be at most %d", MOST_RUNS);
}

static bool run(int argc, char **argv)
{
    struct workload given = {.ranks = {1, 1, 1}, .workers = 1, .directions = 1, .node_ns = 30};
    struct settings settings = {0};
    const struct option_spec options[] = {
        {"cells", "XxYxZ", "cells per rank, with the first axis fastest", parse_box, given.cells, 1,
         MOST_CELLS},
        {"ranks", "XxYxZ", "ranks along each axis (1x1x1)", parse_box, given.ranks, 1, MOST_RANKS},
        {"workers", "N", "workers per rank (1)", parse_integer, &given.workers, 1, MOST_WORKERS},
        {"directions", "N", "directions of the sweep (1, a triangular solve)", parse_integer,
         &given.directions, 1, MOST_DIRECTIONS},
        {"node-ns", "NS", "time of a cell in one direction (30)", parse_time, &given.node_ns, 0, 0},
        {"one-graph", NULL, "put all directions in one graph, and not in a run each", parse_flag,
         &given.one_graph, 0, 0},
        {"no-hand", NULL, "skip the search for a hand schedule", parse_flag, &settings.skips_hand,
         0, 0},
        json_option(&settings.json),
        {0}};
    CHECK(parse_command_line(
        &(struct command_spec){.name = "project",
                               .summary = "Simulate a sweep with Tideway's plans, and with the "
                                          "best hand schedule found.",
                               .epilogue = "With no workload, it takes those of "
                                           "docs/performance.md, which describes the model.",
                               .options = options},
        argc, argv));
    bool is_given = argc > 1 + settings.json + settings.skips_hand;
    if (is_given && given.cells[0] == 0)
        return failure("a workload needs --cells");
    CHECK(check_size(&given));
    if (!settings.json)
        printf("Simulated, but for the time to plan one graph. Tasks and notices are per rank.\n\n"
               "cells       ranks    workers directions ns/node  tasks notices plan/ms speed-up"
               "   hand ratio  bricks, angle sets per octant\n");
    for (size_t k = 0; k < (is_given ? 1 : COUNT_OF(usual)); k++)
        CHECK(project(is_given ? &given : &usual[k], settings));
    return true;
}

int main(int argc, char **argv)
{
    if (run(argc, argv))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "project: %s\n", failure_message());
    return EXIT_FAILURE;
}
