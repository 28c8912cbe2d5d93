// Graphs on OpenMP: dependent tasks, and a barrier per level. Compiled once for each runtime.
#include "graph_peers.h"

namespace bench::OPENMP_RUNTIME {
namespace {

// OpenMP keeps no graph, so each run creates its tasks again.
template <class Body> struct Tasks {
    const Body &body;
    int32_t nodes;

    Tasks(const GraphProblem &problem, const Body &shared)
        : body(shared), nodes(problem.dag.nodes())
    {
    }

    void run() const
    {
        const Body *b = &body;
#pragma omp parallel
#pragma omp single
        for (int32_t node = 0; node < nodes; node++) {
            // clang-format off
#pragma omp task firstprivate(b, node) depend(out : b->value[node]) \
    depend(iterator(int32_t edge = b->row_start[node] : b->row_start[node + 1]), \
           in : b->value[b->slot[edge]])
            // clang-format on
            (*b)(node);
        }
    }
};

template <class Body> struct Levels {
    const Body &body;
    Dag levels;

    Levels(const GraphProblem &problem, const Body &shared)
        : body(shared), levels(grouped_by(node_levels(problem.dag)))
    {
    }

    void run() const
    {
#pragma omp parallel
        {
            const Body local = body;
            for (int32_t level = 0; level < levels.nodes(); level++) {
                const Row row = levels.row(level);
#pragma omp for schedule(static)
                for (int32_t k = 0; k < row.count(); k++)
                    local(row.first[k]);
            }
        }
    }
};

} // namespace

GraphRun build_tasks(const GraphProblem &problem)
{
    return build_peer<Tasks>(problem);
}

GraphRun build_levels(const GraphProblem &problem)
{
    return build_peer<Levels>(problem);
}

} // namespace bench::OPENMP_RUNTIME
