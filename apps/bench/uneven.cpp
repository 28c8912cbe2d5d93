// G7: graphs whose costs differ between nodes or between runs, with and without neighbours.
#include "draws.h"
#include "graph_cases.h"

#include <unistd.h>

namespace bench {
namespace {

struct UnevenGraph {
    Dag dag;
    std::vector<Nodes> steps; ///< Of each node, in each of the runs that make a call.
};

// `scale` shortens or lengthens the heavy nodes.
UnevenGraph heavy_tail(const Harness &harness, double scale)
{
    Dag dag = grid2d(harness.size(20000));
    Nodes steps(dag.nodes());
    const int32_t last_light = dag.nodes() - 1, heavy = Draws(last_light).count(32, 0.5, 2);
    for (int32_t node = 0; node < heavy; node++) {
        dag.after.push_back(last_light);
        dag.end_row();
        steps.push_back(steps_lasting(1e6 * scale));
    }
    return {dag, {steps}};
}

UnevenGraph alternating(const Harness &harness, double scale)
{
    const Dag dag = grid3d(harness.size(9261));
    return {dag, {Nodes(dag.nodes()), Nodes(dag.nodes(), steps_lasting(2000 * scale))}};
}

UnevenGraph slow_panels(const Harness &harness, double scale)
{
    Nodes panels;
    const Dag dag = cholesky_with_panels(harness.size(2300), panels);
    Nodes steps(dag.nodes(), steps_lasting(5000 * scale));
    for (int32_t node : panels)
        steps[node] = steps_lasting(1e5 * scale);
    return {dag, {steps}};
}

GraphPeers task_runtimes()
{
    return {
        {native_openmp::name() + "/tasks", &native_openmp::team, native_openmp::build_tasks},
#ifdef HAVE_LIBOMP
        {"libomp/tasks", &llvm_openmp::team, llvm_openmp::build_tasks},
#else
        {"libomp/tasks"},
#endif
        taskflow_peer,
    };
}

// Rank 0 has the graph. Each other rank has one node, which the graph's first node follows.
GraphInput with_neighbours(const Harness &harness, const Dag &dag)
{
    GraphInput input(dag);
    if (harness.rank == 0) {
        for (int64_t rank = 1; rank < harness.ranks; rank++)
            input.after.insert(input.after.begin(), dag.nodes() + rank - 1);
        for (int32_t row = 1; row <= dag.nodes(); row++)
            input.row_start[row] += harness.ranks - 1;
    }
    return input;
}

// A peer runs on rank 0 alone. The others sleep meanwhile, as they may share its cores.
void sleep_until_rank_0_arrives(const Harness &harness)
{
    MPI_Request request = MPI_REQUEST_NULL;
    char nothing = 0;
    MPI_Ibcast(&nothing, 1, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
    for (int done = harness.rank == 0; !done; MPI_Test(&request, &done, MPI_STATUS_IGNORE))
        usleep(100);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void compare(Harness &harness, const std::string &name, UnevenGraph uneven)
{
    if (harness.rank > 0)
        uneven = {independent(1), std::vector<Nodes>(uneven.steps.size(), Nodes(1))};
    const Dag &dag = uneven.dag, successors = transposed(dag);
    UnevenBody body(uneven.steps[0]);
    auto each_run = [&](const Call &run) -> Call {
        return [&, run] {
            for (const Nodes &steps : uneven.steps) {
                body.steps = steps.data();
                run();
            }
        };
    };
    auto on_rank_0 = [&](const Call &run) -> Call {
        return [&, call = each_run(run)] {
            call();
            sleep_until_rank_0_arrives(harness);
        };
    };
    const Call serial = on_rank_0([&] { run_serial(body, dag.nodes()); });

    Answers answers(body, dag);
    Comparison comparison(harness, name, dag.nodes() * double(uneven.steps.size()));
    answers.check(comparison);
    for_each_peer(comparison, task_runtimes(), [&](const GraphPeer &peer) {
        if (harness.rank > 0)
            return comparison.peer(peer.name, caller_team, serial);
        const Turn turn(peer.team);
        comparison.peer(peer.name, *peer.team,
                        on_rank_0([&body, run = peer.build({dag, successors, &body})] {
                            body.next_run();
                            run();
                        }));
    });
    comparison.baseline(serial);

    const GraphInput input = with_neighbours(harness, dag);
    tdw_graph_spec unclustered = input.spec();
    unclustered.clustering = TDW_CLUSTERING_NONE;
    const OurGraph single_nodes(harness.runtime(), unclustered), graph(harness.runtime(), input);
    comparison.peer("tideway/single-nodes", tideway_team,
                    each_run([&] { single_nodes.run(body); }));
    const Call ours = each_run([&] { graph.run(body); });
    comparison.ours(ours);
    comparison.measure(graph.settle(harness, ours));
}

} // namespace

void measure_uneven_costs(Harness &harness)
{
    if (harness.ranks > 1 && on_all_ranks(harness.rank > 0 || team_size() == 1)) {
        harness.report.remark("G7 with neighbours needs several workers: set TIDEWAY_THREADS=2");
        return;
    }
    const std::pair<std::string, UnevenGraph (*)(const Harness &, double)> cases[] = {
        {"heavy-tail", heavy_tail}, {"alternating", alternating}, {"cholesky", slow_panels}};
    const double scale = harness.options.smoke ? 0.01 : Draws(0).factor(0.25, 2);
    for (const auto &[graph, make] : cases)
        if (auto name = graph + (harness.ranks > 1 ? "/neighbours" : "/alone");
            harness.wants_case(name))
            compare(harness, name, make(harness, scale));
}

} // namespace bench
