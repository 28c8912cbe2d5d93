// The targets: what each one measures, and the ratios that it asks for.
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include <vector>

namespace bench {

class Session;

/// How a target is launched.
enum class Layout { one_rank, several_ranks, several_hosts, any };

struct Target {
    const char *id;
    const char *title;
    double floor; ///< The least ratio for each case.
    double mean;  ///< The least geometric mean.
    Layout layout;
    void (*measure)(Session &);
    const char *unit = "ns";
    double fixed_cost = 0; ///< What a call may take on top of what the floor allows.
};

extern const std::vector<Target> targets;

void measure_against_runtimes(Session &session);
void measure_against_hand_written(Session &session);
void measure_against_serial(Session &session);
void measure_heavier_bodies(Session &session);
void measure_first_runs(Session &session);
void measure_memory(Session &session);
void measure_hops(Session &session);
void measure_solves(Session &session);
void measure_granularity(Session &session);
void measure_wide(Session &session);
void measure_fork_join(Session &session);
void measure_loops(Session &session);
void measure_languages(Session &session);

void measure_small_inputs(Session &session);
void measure_scans(Session &session);
void measure_reductions(Session &session);
void measure_reproducible(Session &session);
void measure_over_ranks(Session &session);

} // namespace bench

#endif
