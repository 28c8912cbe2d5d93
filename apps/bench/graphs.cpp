// G1 to G5 and M: ten graphs on one rank's threads.
#include "graph_peers.h"
#include "heap.h"
#include "our_graph.h"
#include "shapes.h"

#include <algorithm>

namespace bench {
namespace {

const NamedShape graph_cases[] = {{"grid2d", grid2d},
                                  {"grid3d", grid3d},
                                  {"random", random_layers},
                                  {"chain", chain},
                                  {"independent", independent},
                                  {"tree", tree},
                                  {"solve", grid3d},
                                  {"mesh-rcm", mesh_in_rcm_order},
                                  {"mesh-morton", mesh_in_morton_order},
                                  {"shuffled", shuffled_grid}};

struct GraphPeer {
    std::string name;
    const Team *team = nullptr;
    GraphBuilder *build = nullptr; // Null if this build lacks the peer.
};
using GraphPeers = std::vector<GraphPeer>;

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
#ifdef HAVE_TASKFLOW
        {"taskflow", &taskflow_team, build_taskflow},
#else
        {"taskflow"},
#endif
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

bool wants_any(const Harness &harness, const NamedShape &graph,
               const std::vector<std::string> &parts)
{
    return harness.wants_case(graph.name) ||
           std::any_of(parts.begin(), parts.end(), [&](const std::string &part) {
               return harness.wants_case(graph.name + part);
           });
}

// Call measure(name, dag, tiny body) for each graph that is wanted whole, or in one of its parts.
template <class Measure>
void for_each_graph(Harness &harness, const std::vector<std::string> &parts, Measure measure)
{
    for (const NamedShape &graph : graph_cases) {
        if (!wants_any(harness, graph, parts))
            continue;
        const Dag dag = graph.shape(harness.size(usual_nodes));
        if (graph.name == "solve")
            measure(graph.name, dag, SolveBody(laplacian(dag)));
        else
            measure(graph.name, dag, SumBody());
    }
}

// Call add(peer) for each peer that is installed and wanted.
template <class Add> void for_each_peer(Comparison &comparison, const GraphPeers &peers, Add add)
{
    for (const GraphPeer &peer : peers) {
        if (!peer.build)
            comparison.missing(peer.name);
        else if (comparison.wants(peer.name))
            add(peer);
    }
}

void compare_reruns(Harness &harness, const GraphPeers &peers)
{
    for_each_graph(harness, {}, [&](const std::string &name, const Dag &dag, auto body) {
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
        OurGraph graph(harness.runtime(), GraphInput(dag));
        comparison.measure(graph.enter(harness, comparison, body));
    });
}

// What is built is freed outside the timing, which spares the peers more than it does Tideway.
template <class Body>
void compare_first_runs(Harness &harness, const std::string &name, const Dag &dag, Body &body,
                        int runs)
{
    const Dag successors = transposed(dag);
    const GraphInput input(dag);
    std::vector<OurGraph> our_graphs;
    std::vector<GraphRun> peer_graphs;
    Answers answers(body, dag);
    Comparison comparison(harness, name, dag.nodes());
    answers.check(comparison);
    comparison.tidy([&] {
        our_graphs.clear();
        peer_graphs.clear();
    });
    comparison.ours([&] {
        our_graphs.emplace_back(harness.runtime(), input);
        for (int run = 0; run < runs; run++)
            our_graphs.back().run(body);
    });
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
    for_each_graph(harness, {}, [&](const std::string &name, const Dag &dag, auto body) {
        compare_with_serial(harness, name, dag, body);
    });
}

void measure_heavier_bodies(Harness &harness)
{
    // The graphs for 1 us bodies are smaller, so that a run takes 64 ms and not a second.
    for (const NamedShape &graph : graph_cases) {
        auto compare = [&](const char *part, int64_t nodes, double nanoseconds) {
            if (harness.wants_case(graph.name + part))
                compare_with_serial(harness, graph.name + part, graph.shape(harness.size(nodes)),
                                    BusyBody(nanoseconds));
        };
        if (graph.name != "chain" && graph.name != "shuffled")
            compare("/50ns", usual_nodes, 50);
        if (graph.name != "chain")
            compare("/1us", 64000, 1000);
    }
}

void measure_first_runs(Harness &harness)
{
    const std::vector<std::string> parts = {"/1-run", "/3-runs", "/10-runs"};
    for_each_graph(harness, parts, [&](const std::string &name, const Dag &dag, auto body) {
        for (const std::string &part : parts)
            if (harness.wants_case(name + part))
                compare_first_runs(harness, name + part, dag, body, std::stoi(part.substr(1)));
    });
}

void measure_memory(Harness &harness)
{
    for_each_graph(
        harness, {"/held", "/peak"}, [&](const std::string &name, const Dag &dag, auto body) {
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
            if (!answers.correct())
                throw SharedError(name + ": the result of tideway differs from the serial one");
            report_bytes(harness, name + "/held", dag, std::max(claimed, allocated), 1,
                         "tdw_graph_info " + std::to_string(claimed) + " bytes, allocator " +
                             std::to_string(allocated));
            report_bytes(harness, name + "/peak", dag, heap.peak_growth(), 2, "");
        });
}

} // namespace bench
