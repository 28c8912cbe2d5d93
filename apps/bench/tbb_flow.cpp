// Graphs on oneTBB's flow graph.
#include "graph_peers.h"

#include <deque>
#include <oneapi/tbb/flow_graph.h>

namespace bench {
namespace {

using tbb::flow::continue_msg;

// The lightweight policy is no option: it runs successors by recursion, which a long path
// overflows.
template <class Body> struct FlowGraph {
    tbb::flow::graph graph;
    std::deque<tbb::flow::continue_node<continue_msg>> tasks;
    Nodes roots;

    FlowGraph(const GraphProblem &problem, const Body &body)
    {
        for (int32_t node = 0; node < problem.dag.nodes(); node++) {
            tasks.emplace_back(graph, [&body, node](const continue_msg &) { body(node); });
            for (int32_t predecessor : problem.dag.row(node))
                tbb::flow::make_edge(tasks[size_t(predecessor)], tasks.back());
            if (problem.dag.row(node).count() == 0)
                roots.push_back(node);
        }
    }

    void run()
    {
        for (int32_t root : roots)
            tasks[size_t(root)].try_put({});
        graph.wait_for_all();
    }
};

} // namespace

GraphRun build_tbb_flow(const GraphProblem &problem)
{
    return build_peer<FlowGraph>(problem);
}

} // namespace bench
