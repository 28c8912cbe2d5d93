/* Timing a sweep by Tideway and by hand on the simulated machine, and printing the figures. */
#include "common/program.h"
#include "common/report.h"
#include "simulation/sweep/by_library.h"
#include "simulation/sweep/settings.h"

#include <math.h>
#include <stdio.h>

struct comparison {
    struct settings settings;
    struct sweep sweep;
    struct tetrahedra mesh;
    struct library_sweep library;

    double work_ns;
    struct timing set_up, first, last, hand;
    char hand_options[80];
};

static bool is_grid(const struct settings *settings)
{
    return settings->grid.cells[0] > 0;
}

static bool make_rows(struct comparison *comparison)
{
    const struct settings *settings = &comparison->settings;
    struct sweep *sweep = &comparison->sweep;
    if (volume(settings->grid.ranks) != program_ranks())
        return failure("spell out the option --ranks");
    *sweep = (struct sweep){.directions = settings->grid.directions,
                            .bytes = settings->bytes,
                            .node_ns = settings->grid.node_ns};
    CHECK(agree(is_grid(settings) ? grid_make_rows(&settings->grid, sweep)
                                  : tetrahedra_make_rows(settings->mesh, settings->box,
                                                         &comparison->mesh, sweep)));
    comparison->work_ns = sweep->node_ns * sweep->cells * sweep->directions;
    MPI_Allreduce(MPI_IN_PLACE, &comparison->work_ns, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return true;
}

static bool time_library(struct comparison *comparison)
{
    struct library_sweep *library = &comparison->library;
    CHECK(time_step(library_set_up, library, &comparison->set_up));
    CHECK(agree(sweep_number_slots(library->sweep, library->graphs)));
    for (int32_t k = 0; k < comparison->settings.sweeps; k++) {
        CHECK(time_sweep(library->sweep, library_run, library, &comparison->last));
        if (k == 0)
            comparison->first = comparison->last;
    }
    return true;
}

static bool time_grid_by_hand(struct comparison *comparison)
{
    const struct workload *grid = &comparison->settings.grid;
    struct cuts cuts = comparison->settings.cuts;
    CHECK(cuts.count[0] > 0 || find_best_cuts(&comparison->sweep, grid, &cuts));
    CHECK(time_bricks(&comparison->sweep, grid, cuts, &comparison->hand));
    (void)snprintf(comparison->hand_options, sizeof comparison->hand_options,
                   "--bricks %dx%dx%dx%d%s", cuts.count[0], cuts.count[1], cuts.count[2],
                   cuts.count[AXES], cuts.by_rows ? " --by-rows" : "");
    return true;
}

static bool time_mesh_by_hand(struct comparison *comparison)
{
    struct sweep *sweep = &comparison->sweep;
    struct pacing pacing = comparison->settings.pacing;
    CHECK(pacing.step > 0 || find_best_pacing(sweep, &comparison->mesh, &pacing));
    CHECK(time_by_priority(sweep, &comparison->mesh, pacing, &comparison->hand));
    (void)snprintf(comparison->hand_options, sizeof comparison->hand_options, "--step %d%s",
                   pacing.step, pacing.rule == DFDS ? " --dfds" : "");
    return true;
}

static bool print_json(const struct comparison *comparison)
{
    const double work_ns = comparison->work_ns;
    return json_print(json_pack(
        "{sb si sf sf sf sf sf sf sf so so so ss}", "simulated", true, "ranks", program_ranks(),
        "work_ns", work_ns, "set_up_ns", comparison->set_up.ns, "first_sweep_ns",
        comparison->first.ns, "sweep_ns", comparison->last.ns, "messages_per_rank",
        comparison->last.messages, "speedup", work_ns / comparison->last.ns, "efficiency",
        work_ns / comparison->last.ns / program_ranks(), "hand_sweep_ns",
        json_from_number(comparison->hand.ns), "hand_messages_per_rank",
        json_from_number(comparison->hand.messages), "hand_speedup",
        json_from_number(work_ns / comparison->hand.ns), "hand_options", comparison->hand_options));
}

static void print_sweep(const char *label, double work_ns, struct timing timing)
{
    report_line(label, "%s, speed-up %.4g, efficiency %.1f%%, %.0f messages per rank",
                format_duration(timing.ns * 1e-9).text, work_ns / timing.ns,
                100 * work_ns / timing.ns / program_ranks(), timing.messages);
}

static bool print_text(const struct comparison *comparison)
{
    report_line("simulated", "%d ranks, and every answer is right", program_ranks());
    report_line("set-up", "%s, or %.3g sweeps, %.0f messages per rank",
                format_duration(comparison->set_up.ns * 1e-9).text,
                comparison->set_up.ns / comparison->last.ns, comparison->set_up.messages);
    print_sweep("first sweep", comparison->work_ns, comparison->first);
    print_sweep("last sweep", comparison->work_ns, comparison->last);
    if (comparison->settings.skips_hand)
        return true;
    print_sweep("by hand", comparison->work_ns, comparison->hand);
    report_line("ratio", "%.3f, with %s", comparison->hand.ns / comparison->last.ns,
                comparison->hand_options);
    return true;
}

static bool compare(tdw_runtime *runtime, void *context)
{
    struct comparison *comparison = context;
    const struct settings *settings = &comparison->settings;
    comparison->library.sweep = &comparison->sweep;
    comparison->library.runtime = runtime;
    comparison->library.choices = settings->choices;
    comparison->library.plans = settings->plans;
    comparison->hand = (struct timing){NAN, NAN};
    bool fine = make_rows(comparison) && time_library(comparison) &&
                (settings->skips_hand ||
                 (is_grid(settings) ? time_grid_by_hand : time_mesh_by_hand)(comparison)) &&
                agree(program_rank() > 0 || (settings->json ? print_json : print_text)(comparison));
    library_free(&comparison->library);
    sweep_free(&comparison->sweep);
    if (program_rank() == 0)
        tetrahedra_free(&comparison->mesh);
    return fine;
}

int main(int argc, char **argv)
{
    static struct comparison comparison;
    bool usable = settings_parse(&comparison.settings, argc, argv);
    return program_run("simulate", usable, 1, compare, &comparison);
}
