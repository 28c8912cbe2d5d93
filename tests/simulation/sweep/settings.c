/* The options, and the checks between them. */
#include "simulation/sweep/settings.h"

#include "common/number.h"
#include "common/options.h"
#include "sweep/box.h"

#include <getopt.h>
#include <string.h>

enum { MOST_CELLS_PER_RANK = (1 << 21) - 1, MOST_RANKS = 1 << 16, MOST_BYTES = 1 << 20 };

/* Up to `lowest` counts, such as 4x4x2. Those that are left out are 1. */
static bool parse_counts(const struct option_spec *option, const char *argument)
{
    int32_t *counts = option->target;
    int64_t room = option->highest;
    for (int32_t k = 0; k < option->lowest; k++) {
        int64_t count = 1;
        if (k == 0 || *argument == 'x')
            argument = read_integer(argument + (k > 0), &count);
        if (!argument || count < 1 || count > room || (k + 1 == option->lowest && *argument))
            return failure("expected up to %d counts such as 4x4x2, with a product of at most %d",
                           option->lowest, option->highest);
        counts[k] = (int32_t)count;
        room /= count;
    }
    return true;
}

static bool parse_time(const struct option_spec *option, const char *argument)
{
    double *ns = option->target;
    return (read_real_list(argument, 1, ns) && *ns >= 0.1 && *ns <= 1e9) ||
           failure("expected a number from 0.1 to 1e9");
}

static bool parse_priority(const struct option_spec *option, const char *argument)
{
    static const char *const names[] = {"waiting", "critical-path", "seek-ranks"};
    for (size_t k = 0; k < COUNT_OF(names); k++)
        if (strcmp(argument, names[k]) == 0) {
            *(tdw_priority *)option->target = (tdw_priority)k;
            return true;
        }
    return failure("expected waiting, critical-path or seek-ranks");
}

static bool check(const struct settings *settings)
{
    const struct workload *grid = &settings->grid;
    if ((grid->cells[0] > 0) + (settings->mesh != NULL) + (settings->box > 0) != 1)
        return failure("give one of --cells, --mesh and --box: see --help");
    for (int32_t axis = 0; axis <= AXES; axis++)
        if (settings->cuts.count[axis] > (axis < AXES ? grid->cells[axis] : directions_in(grid, 0)))
            return failure("--bricks needs a cell for each brick, and a direction for each set");
    return true;
}

bool settings_parse(struct settings *settings, int argc, char **argv)
{
    struct workload *grid = &settings->grid;
    bool single_nodes = false, seeks = false;
    *settings = (struct settings){
        .grid = {.ranks = {1, 1, 1}, .directions = 1, .node_ns = 30}, .bytes = 8, .sweeps = 3};
    const struct option_spec options[] = {
        {"cells", "XxYxZ", "a grid's cells per rank, with the first axis fastest", parse_counts,
         grid->cells, AXES, MOST_CELLS_PER_RANK},
        {"mesh", "FILE", "a Gmsh mesh of tetrahedra, which METIS cuts", parse_text, &settings->mesh,
         0, 0},
        {"box", "N", "the same for a box of 6 N^3 tetrahedra", parse_integer, &settings->box, 1,
         LARGEST_BOX},
        {"ranks", "XxYxZ", "ranks along each axis, or for a mesh their number (1)", parse_counts,
         grid->ranks, AXES, MOST_RANKS},
        {"directions", "N", "directions of the sweep (1, a triangular solve)", parse_integer,
         &grid->directions, 1, MOST_DIRECTIONS},
        {"node-ns", "NS", "time of a cell in one direction (30)", parse_time, &grid->node_ns, 0, 0},
        {"bytes", "N", "size of a cell's value in one direction (8)", parse_integer,
         &settings->bytes, 8, MOST_BYTES},
        {"sweeps", "N", "how many Tideway runs, of which the last counts (3)", parse_integer,
         &settings->sweeps, 1, 1000},
        {"priority", "RULE", "waiting (the default), critical-path or seek-ranks", parse_priority,
         &settings->choices.priority, 0, 0},
        {"plan", NULL, "call tdw_graph_plan, for the plans that later sweeps would come to",
         parse_flag, &settings->plans, 0, 0},
        {"single-nodes", NULL, "use TDW_CLUSTERING_NONE", parse_flag, &single_nodes, 0, 0},
        {"bricks", "XxYxZxS", "a grid's peer has these bricks, and S angle sets per octant",
         parse_counts, settings->cuts.count, AXES + 1, MOST_CELLS_PER_RANK},
        {"by-rows", NULL, "it takes them by rows, and not by diagonals", parse_flag,
         &settings->cuts.by_rows, 0, 0},
        {"step", "N", "a mesh's peer sends after this many nodes", parse_integer,
         &settings->pacing.step, 1, 1 << 24},
        {"dfds", NULL, "it takes them by DFDS, and not by b-level", parse_flag, &seeks, 0, 0},
        {"no-hand", NULL, "skip the peer", parse_flag, &settings->skips_hand, 0, 0},
        json_option(&settings->json),
        {0}};
    optind = 1; /* which all ranks share */
    CHECK(parse_command_line(
        &(struct command_spec){
            .name = "./dev simulate",
            .summary =
                "Run a sweep on SimGrid, by Tideway and by hand-written MPI, and check both.",
            .epilogue = "Without --bricks or --step, it searches for the peer's best settings.\n"
                        "docs/benchmarks.md describes the simulated machine.",
            .options = options},
        argc, argv));
    settings->choices.clustering = single_nodes ? TDW_CLUSTERING_NONE : TDW_CLUSTERING_AUTO;
    settings->pacing.rule = seeks ? DFDS : B_LEVEL;
    return check(settings);
}
