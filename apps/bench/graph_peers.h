// The peers that run graphs on threads. Each heavy one has a file of its own.
#ifndef BENCH_GRAPH_PEERS_H
#define BENCH_GRAPH_PEERS_H

#include "bodies.h"
#include "team.h"

#include <functional>
#include <memory>
#include <variant>

namespace bench {

/// A peer is given the edges in both directions for free, and may keep pointers to all of this.
struct GraphProblem {
    const Dag &dag, &successors;
    std::variant<SumBody *, SolveBody *, UnevenBody *> body;
};

/// Runs every node once, and owns what was built for that.
using GraphRun = std::function<void()>;

/// Builds a peer's own form of a graph.
using GraphBuilder = GraphRun(const GraphProblem &);

GraphBuilder build_tbb_flow, build_tbb_counters, build_taskflow, build_kokkos;

namespace native_openmp {
GraphBuilder build_tasks, build_levels;
}
namespace llvm_openmp {
GraphBuilder build_tasks, build_levels;
}

extern const Team taskflow_team, kokkos_team;
std::string taskflow_version();
std::string kokkos_version();

/// Build a `Peer<Body>(problem, body)` for the problem's body, and give its run().
template <template <class> class Peer> GraphRun build_peer(const GraphProblem &problem)
{
    auto build = [&](auto *body) -> GraphRun {
        auto peer = std::make_shared<Peer<std::decay_t<decltype(*body)>>>(problem, *body);
        return [peer] { peer->run(); };
    };
    return std::visit(build, problem.body);
}

} // namespace bench

#endif
