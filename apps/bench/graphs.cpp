// G1 to G5 and M: ten graphs on one rank's threads.
#include "graph_cases.h"
#include "heap.h"

namespace bench {
namespace {

// libomp's dependent tasks take three to six times as long as libgomp's, so they are left out.
GraphPeers general_runtimes()
{
    return {
        {native_openmp::name() + "/tasks", &native_openmp::team, native_openmp::build_tasks},
#ifdef HAVE_TBB
        {"tbb/flow", &tbb_team, build_tbb_flow},
#else
        {"tbb/flow"},
#endif
        taskflow_peer,
#ifdef HAVE_KOKKOS
        {"kokkos", &kokkos_team, build_kokkos},
#else
        {"kokkos"},
#endif
    };
}

GraphPeers hand_written()
{
    return {
        {native_openmp::name() + "/levels", &native_openmp::team, native_openmp::build_levels},
#ifdef HAVE_LIBOMP
        {"libomp/levels", &llvm_openmp::team, llvm_openmp::build_levels},
#else
        {"libomp/levels"},
#endif
#ifdef HAVE_TBB
        {"tbb/counters", &tbb_team, build_tbb_counters},
#else
        {"tbb/counters"},
#endif
    };
}

void compare_reruns(Harness &harness, const GraphPeers &peers)
{
    for_each_graph(harness, large_graph, {},
                   [&](const std::string &name, const Dag &dag, auto body) {
                       const Dag successors = transposed(dag);
                       Answers answers(body, dag);
                       Comparison comparison(harness, name, dag.nodes());
                       answers.check(comparison);
                       for_each_peer(comparison, peers, [&](const GraphPeer &peer) {
                           Turn turn(peer.team);
                           comparison.peer(peer.name, *peer.team,
                                           [&body, run = peer.build({dag, successors, &body})] {
                                               body.next_run();
                                               run();
                                           });
                       });
                       comparison.baseline([&] { run_serial(body, dag.nodes()); });
                       OurGraph graph(harness.runtime(), GraphInput(dag));
                       comparison.measure(graph.enter(harness, comparison, body));
                   });
}

// What the peers build is freed outside the timing.
template <class Body>
void compare_first_runs(Harness &harness, const std::string &name, const Dag &dag, Body &body,
                        int runs)
{
    const Dag successors = transposed(dag);
    const GraphInput input(dag);
    std::vector<GraphRun> peer_graphs;
    Answers answers(body, dag);
    Comparison comparison(harness, name, dag.nodes());
    answers.check(comparison);
    comparison.tidy([&] { peer_graphs.clear(); });
    comparison.ours([&] { run_fresh(harness, input.spec(), body, runs); });
    comparison.baseline(repeat(runs, [&] { run_serial(body, dag.nodes()); }));
    for_each_peer(comparison, general_runtimes(), [&](const GraphPeer &peer) {
        comparison.peer(peer.name, *peer.team, [&, build = peer.build] {
            peer_graphs.push_back(build({dag, successors, &body}));
            for (int run = 0; run < runs; run++) {
                body.next_run();
                peer_graphs.back()();
            }
        });
    });
    comparison.measure();
}

void report_bytes(Harness &harness, const std::string &name, const Dag &dag, int64_t bytes,
                  double bounds, const std::string &note)
{
    const double nodes = dag.nodes(), bound = 32 + 16 * double(dag.after.size()) / nodes;
    if (harness.wants_case(name))
        harness.report.add(
            {name, nodes, double(bytes) / nodes, {{"bound", bounds * bound}}, {}, note});
}

} // namespace

void measure_against_runtimes(Harness &harness)
{
    compare_reruns(harness, general_runtimes());
}

void measure_against_hand_written(Harness &harness)
{
    compare_reruns(harness, hand_written());
}

void measure_against_serial(Harness &harness)
{
    for_each_graph(harness, large_graph, {},
                   [&](const std::string &name, const Dag &dag, auto body) {
                       compare_with_serial(harness, name, dag, body);
                   });
}

void measure_heavier_bodies(Harness &harness)
{
    // The graphs for 1 us bodies are smaller, so that a run takes 70 ms and not a second.
    for (const NamedShape &graph : graph_cases) {
        auto compare = [&](const char *part, int64_t nodes, double nanoseconds) {
            if (harness.wants_case(graph.name + part))
                compare_with_serial(harness, graph.name + part, graph.shape(harness.size(nodes)),
                                    BusyBody(nanoseconds));
        };
        if (suits_light_nodes(graph))
            compare("/50ns", large_graph, 50);
        if (graph.name != "chain")
            compare("/1us", small_graph, 1000);
    }
}

void measure_first_runs(Harness &harness)
{
    const std::vector<std::string> parts = {"/1-run", "/3-runs", "/10-runs"};
    for_each_graph(
        harness, large_graph, parts, [&](const std::string &name, const Dag &dag, auto body) {
            for (const std::string &part : parts)
                if (harness.wants_case(name + part))
                    compare_first_runs(harness, name + part, dag, body, std::stoi(part.substr(1)));
        });
}

void measure_memory(Harness &harness)
{
    for_each_graph(harness, large_graph, {"/held", "/peak"},
                   [&](const std::string &name, const Dag &dag, auto body) {
                       const GraphInput input(dag);
                       const Answers answers(body, dag);
                       int64_t claimed = 0, allocated = 0;
                       const HeapWatch heap;
                       const OurGraph graph(harness.runtime(), input);
                       auto run = [&] {
                           graph.run(body);
                           claimed = std::max(claimed, graph.info().bytes);
                           allocated = std::max(allocated, heap.growth());
                       };
                       graph.settle(harness, run);
                       // Tiny bodies may never be worth a plan, so ask for one as well.
                       require(tdw_graph_plan(graph.get(), 1e-6));
                       run();
                       require_correct(answers.correct(), name, "tideway");
                       report_bytes(harness, name + "/held", dag, std::max(claimed, allocated), 1,
                                    "tdw_graph_info " + std::to_string(claimed) +
                                        " bytes, allocator " + std::to_string(allocated));
                       report_bytes(harness, name + "/peak", dag, heap.peak_growth(), 2, "");
                   });
}

} // namespace bench
