// Tideway's side of a graph case, through the public interface and with default settings.
#ifndef BENCH_OUR_GRAPH_H
#define BENCH_OUR_GRAPH_H

#include "answers.h"

namespace bench {

/// The arrays behind a tdw_graph_spec.
struct GraphInput {
    Array<int64_t> row_start = Array<int64_t>(1), after, ids;
    std::vector<uint8_t> lagged;

    /// The rows of the nodes in @p own, with default ids.
    GraphInput(const Dag &dag, const Nodes &own);
    explicit GraphInput(const Dag &dag) : GraphInput(dag, first_nodes(dag.nodes())) {}

    /// Lag the edges that come from a node of higher id. The rows' ids are in @p own.
    void lag_backward_edges(const Nodes &own);
};

class OurGraph {
public:
    OurGraph(tdw_runtime *runtime, const GraphInput &input);

    OurGraph reversed() const;

    tdw_graph *get() const { return graph_.get(); }
    tdw_graph_info info() const;

    /// Make @p rows read its predecessors through this graph's slots.
    void lend_slots(Rows &rows) const;

    template <class Body> void run(Body &body) const
    {
        auto run_batch = [](void *context, const tdw_batch *batch) {
            const Body inlined = *static_cast<const Body *>(context);
            TDW_FOR_EACH_NODE(node, batch)
                inlined(node);
            return 0;
        };
        body.next_run();
        require(tdw_graph_run(get(), run_batch, &body));
    }

    /// Warm up with ordinary runs until the planner has chosen, within bounds. Says what it took.
    std::string settle(const Harness &harness, const Call &run) const;

    /// Enter this graph's re-runs in @p comparison, settled. Returns the note for the table.
    template <class Body>
    std::string enter(const Harness &harness, Comparison &comparison, Body &body) const
    {
        auto run_once = [this, &body] { run(body); };
        comparison.ours(run_once);
        return settle(harness, run_once);
    }

private:
    struct Deleter {
        void operator()(tdw_graph *graph) const;
    };

    explicit OurGraph(tdw_graph *graph) : graph_(graph) {}

    std::unique_ptr<tdw_graph, Deleter> graph_;
};

/// Compare re-runs of @p dag on @p runtime with the plain serial loop.
template <class Body>
void compare_with_serial(Harness &harness, const std::string &name, const Dag &dag, Body body,
                         tdw_runtime *runtime = nullptr)
{
    Comparison comparison(harness, name, dag.nodes());
    Answers answers(body, dag);
    answers.check(comparison);
    comparison.peer("serial", caller_team, [&] { run_serial(body, dag.nodes()); });
    OurGraph graph(runtime ? runtime : harness.runtime(), GraphInput(dag));
    comparison.measure(graph.enter(harness, comparison, body));
}

} // namespace bench

#endif
