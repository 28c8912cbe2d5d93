// Graphs on Taskflow.
#include "graph_peers.h"

#include <taskflow/taskflow.hpp>

namespace bench {
namespace {

struct Pinner : tf::WorkerInterface {
    void scheduler_prologue(tf::Worker &worker) override { pin_member(int(worker.id())); }
    void scheduler_epilogue(tf::Worker &, std::exception_ptr) override {}
};

// The caller sleeps while it waits, so every core gets a worker.
tf::Executor &executor()
{
    static tf::Executor shared(size_t(team_size()), tf::make_worker_interface<Pinner>());
    return shared;
}

template <class Body> struct Flow {
    tf::Taskflow flow;

    Flow(const GraphProblem &problem, const Body &body)
    {
        Array<tf::Task> tasks(problem.dag.nodes());
        for (int32_t node = 0; node < problem.dag.nodes(); node++) {
            tasks[node] = flow.emplace([&body, node] { body(node); });
            for (int32_t predecessor : problem.dag.row(node))
                tasks[predecessor].precede(tasks[node]);
        }
    }

    void run() { executor().run(flow).wait(); }
};

} // namespace

const Team taskflow_team = {[] { executor(); }, [] {}};

GraphRun build_taskflow(const GraphProblem &problem)
{
    return build_peer<Flow>(problem);
}

std::string taskflow_version()
{
    return tf::version();
}

} // namespace bench
