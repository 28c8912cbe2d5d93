// F1 to F4: graphs from their creation on, against the serial loop, which needs no set-up.
#include "draws.h"
#include "graph_cases.h"
#include "rank_case.h"
#include "sparse_matrices.h"
#include "wide.h"

#include <cstdio>

namespace bench {
namespace {

enum class Passing { lent, copied };

template <class Body>
void compare_lifetime(Harness &harness, const std::string &name, const Dag &dag, Body body,
                      int runs, const tdw_graph_spec &spec)
{
    Answers answers(body, dag);
    Comparison comparison(harness, name, double(dag.nodes()) * runs);
    answers.check(comparison);
    comparison.tidy(release_freed_memory);
    comparison.ours([&] { run_fresh(harness, spec, body, runs); });
    comparison.peer("serial", caller_team, repeat(runs, [&] { run_serial(body, dag.nodes()); }));
    comparison.measure();
}

void compare_tiny_lifetimes(Harness &harness, const std::string &prefix, Passing passing)
{
    constexpr int runs = 30;
    auto compare = [&](const std::string &name, const Dag &dag, auto body) {
        if (passing == Passing::lent)
            compare_lifetime(harness, name, dag, body, runs, lent_rows(dag));
        else
            compare_lifetime(harness, name, dag, body, runs, GraphInput(dag).spec());
    };
    for_each_graph(harness, large_graph, {}, compare, prefix);
}

// As from a mesh generator: short stretches of consecutive ids, in no order of ranks or rows.
void give_user_ids(GraphInput &input, const Partition &partition)
{
    constexpr int32_t stretch = 61;
    Nodes place = first_nodes(partition.owner.count() / stretch + 1);
    std::shuffle(place.begin(), place.end(), seeded_generator());
    input.ids.assign(partition.own.begin(), partition.own.end());
    for (Array<int64_t> *nodes : {&input.ids, &input.after})
        for (int64_t &node : *nodes)
            node = int64_t(place[node / stretch]) * stretch + node % stretch;
}

void compare_solver_lifetimes(Harness &harness, const std::string &prefix, Passing passing)
{
    constexpr int solves = 20;
    const std::vector<std::string> parts = {"/default-ids", "/user-ids"};
    auto wants = [&](const std::string &name) { return wants_any(harness, prefix + name, parts); };
    for_each_large_solve(harness, wants, [&](const std::string &pattern, const Dag &dag) {
        const Partition partition(dag, in_blocks(dag, harness.ranks), harness.rank);
        const Coefficients whole = laplacian(dag), share = partition.share_of(dag, whole);
        const std::string name = prefix + pattern;
        for (const std::string &part : parts) {
            if (!harness.wants_case(name + part))
                continue;
            GraphInput input = partition.input(dag);
            if (part == "/user-ids")
                give_user_ids(input, partition);
            const Dag rows = input.narrowed();
            RankCase solver(harness, name + part, dag, partition, SolveBody(whole),
                            SolveBody(share), solves);
            solver.add_fresh(passing == Passing::lent ? lent_rows(rows, input.ids) : input.spec());
            solver.add_serial();
            solver.comparison.measure();
        }
    });
}

using Samples = std::vector<double>;

template <class Work> double seconds_of(Work work)
{
    const double start = MPI_Wtime();
    work();
    clobber_memory();
    return MPI_Wtime() - start;
}

void report_slowest_run(Harness &harness, const std::string &name, const Dag &dag,
                        const std::vector<Samples> &runs, const Samples &serial_runs)
{
    const double scale = 1e9 / dag.nodes();
    Samples medians;
    for (const Samples &run : runs)
        medians.push_back(scale * median(run));
    const auto slowest = std::max_element(medians.begin(), medians.end());
    char note[80];
    std::snprintf(note, sizeof note, "run %td; the first takes %.2f and the median %.2f",
                  slowest - medians.begin() + 1, medians[0], median(medians));
    Result result{name, double(dag.nodes()), *slowest, {}, {}, note};
    if (harness.options.peers.matches("serial"))
        result.peers.push_back({"serial", 3 * scale * median(serial_runs)});
    harness.report.add(result);
}

template <class Body>
void compare_slowest_run(Harness &harness, const std::string &name, const Dag &dag, Body body)
{
    constexpr int graphs = 5, serial_runs_per_graph = 20;
    std::vector<Samples> runs(harness.options.smoke ? 10 : 1000);
    Samples serial_runs;
    Answers answers(body, dag);
    for (int fresh = 0; fresh < graphs; fresh++) {
        {
            const Turn turn(&caller_team);
            for (int run = 0; run < serial_runs_per_graph; run++)
                serial_runs.push_back(seconds_of([&] { run_serial(body, dag.nodes()); }));
        }
        answers.spoil();
        release_freed_memory();
        const Turn turn(nullptr);
        const OurGraph graph(harness.runtime(), lent_rows(dag));
        for (Samples &run : runs)
            run.push_back(seconds_of([&] { graph.run(body); }));
        require_correct(answers.correct(), name, "tideway");
    }

    // A check between timed runs would give the planner free time, so one more graph has those.
    const OurGraph graph(harness.runtime(), lent_rows(dag));
    for (size_t run = 0; run < runs.size(); run++) {
        graph.run(body);
        require_correct(answers.correct(), name, "tideway");
    }
    report_slowest_run(harness, name, dag, runs, serial_runs);
}

} // namespace

void measure_tiny_lifetimes(Harness &harness)
{
    compare_tiny_lifetimes(harness, "", Passing::lent);
}

void measure_short_lifetimes(Harness &harness)
{
    for (const NamedShape &graph : graph_cases) {
        if (!suits_light_nodes(graph) || !harness.wants_case(graph.name))
            continue;
        const Dag dag = graph.shape(harness.size(large_graph));
        compare_lifetime(harness, graph.name, dag, BusyBody(50), 3, lent_rows(dag));
    }
}

void measure_slowest_runs(Harness &harness)
{
    // Smaller graphs, as each case makes 6,000 runs.
    for_each_graph(harness, 226981, {}, [&](const std::string &name, const Dag &dag, auto body) {
        compare_slowest_run(harness, name, dag, body);
    });
    if (!harness.wants_case("cholesky"))
        return;
#ifdef HAVE_METIS
    const Dag factor = adjacency_of(cholesky_factor(harness.size(44521)));
    compare_slowest_run(harness, "cholesky", factor, SolveBody(laplacian(factor)));
#else
    harness.report.remark("F3 cholesky is missing: it needs METIS");
#endif
}

void measure_solver_lifetimes(Harness &harness)
{
    compare_solver_lifetimes(harness, "", Passing::lent);
}

void measure_copied_rows(Harness &harness)
{
    if (harness.ranks == 1)
        compare_tiny_lifetimes(harness, "copied/", Passing::copied);
    else
        compare_solver_lifetimes(harness, "copied/", Passing::copied);
}

} // namespace bench
