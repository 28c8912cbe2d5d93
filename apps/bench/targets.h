// The targets: what each one measures, and the ratios that it asks for.
#ifndef BENCH_TARGETS_H
#define BENCH_TARGETS_H

#include <vector>

namespace bench {

class Harness;

/// How a target is launched.
enum class Layout { one_rank, several_ranks, several_hosts, any };

struct Target {
    const char *id;
    const char *title;
    double floor; ///< The least ratio for each case.
    double mean;  ///< The least geometric mean.
    Layout layout;
    void (*measure)(Harness &);
    const char *unit = "ns";
    double fixed_cost = 0; ///< What a call may take on top of what the floor allows.
};

extern const std::vector<Target> targets;

void measure_tiny_lifetimes(Harness &harness);
void measure_short_lifetimes(Harness &harness);
void measure_slowest_runs(Harness &harness);
void measure_solver_lifetimes(Harness &harness);
void measure_single_run_granularity(Harness &harness);

void measure_against_runtimes(Harness &harness);
void measure_against_hand_written(Harness &harness);
void measure_against_serial(Harness &harness);
void measure_heavier_bodies(Harness &harness);
void measure_first_runs(Harness &harness);
void measure_against_wavefront(Harness &harness);
void measure_uneven_costs(Harness &harness);
void measure_memory(Harness &harness);
void measure_hops(Harness &harness);
void measure_solves(Harness &harness);
void measure_granularity(Harness &harness);
void measure_against_pipeline(Harness &harness);
void measure_large_payloads(Harness &harness);
void measure_one_sided_hops(Harness &harness);
void measure_wide(Harness &harness);
void measure_fork_join(Harness &harness);
void measure_loops(Harness &harness);
void measure_light_loops(Harness &harness);
void measure_languages(Harness &harness);

void measure_triangular_solves(Harness &harness);
void measure_against_block_jacobi(Harness &harness);
void measure_against_euclid(Harness &harness);

void measure_small_inputs(Harness &harness);
void measure_scans(Harness &harness);
void measure_reductions(Harness &harness);
void measure_reproducible(Harness &harness);
void measure_over_ranks(Harness &harness);
void measure_forms(Harness &harness);
void measure_one_allreduce(Harness &harness);

} // namespace bench

#endif
