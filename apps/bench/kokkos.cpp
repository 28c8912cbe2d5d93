// Graphs on the WorkGraphPolicy of an installed Kokkos, with its OpenMP back end.
#include "graph_peers.h"

#include <Kokkos_Core.hpp>

namespace bench {
namespace {

using Policy = Kokkos::WorkGraphPolicy<int32_t, Kokkos::OpenMP>;
using Successors = Policy::graph_type;

void start()
{
    native_openmp::team.start();
    static const Kokkos::ScopeGuard kokkos(
        Kokkos::InitializationSettings().set_num_threads(team_size()).set_disable_warnings(true));
}

// Running a policy uses it up, so each run makes a new one from the same views.
template <class Body> struct WorkGraph {
    const Body &body;
    Successors successors;

    WorkGraph(const GraphProblem &problem, const Body &shared) : body(shared)
    {
        Dag &rows = const_cast<Dag &>(problem.successors);
        successors.row_map = Successors::row_map_type(rows.row_start.data(), rows.row_start.size());
        successors.entries = Successors::entries_type(rows.after.data(), rows.after.size());
    }

    void run() const { Kokkos::parallel_for(Policy(successors), body); }
};

} // namespace

const Team kokkos_team = {start, [] { native_openmp::team.stop(); }};

GraphRun build_kokkos(const GraphProblem &problem)
{
    return build_peer<WorkGraph>(problem);
}

std::string kokkos_version()
{
    return std::to_string(KOKKOS_VERSION / 10000) + "." +
           std::to_string(KOKKOS_VERSION / 100 % 100) + "." + std::to_string(KOKKOS_VERSION % 100);
}

} // namespace bench
