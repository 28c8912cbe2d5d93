// Tideway's side of a graph case, through the public interface and with default settings.
#ifndef BENCH_OUR_GRAPH_H
#define BENCH_OUR_GRAPH_H

#include "answers.h"

namespace bench {

/// A spec that lends the 32-bit arrays of @p rows, as a solver passes its matrix.
tdw_graph_spec lent_rows(const Dag &rows, const Array<int64_t> &ids);

inline tdw_graph_spec lent_rows(const Dag &rows)
{
    return lent_rows(rows, {});
}

/// The arrays behind a spec whose rows are 64-bit, and are copied.
struct GraphInput {
    Array<int64_t> row_start = Array<int64_t>(1), after, ids;
    std::vector<uint8_t> lagged;

    /// The rows of the nodes in @p own, with default ids.
    GraphInput(const Dag &dag, const Nodes &own);
    explicit GraphInput(const Dag &dag) : GraphInput(dag, first_nodes(dag.nodes())) {}

    /// Lag the edges that come from a node of higher id. The rows' ids are in @p own.
    void lag_backward_edges(const Nodes &own);

    tdw_graph_spec spec() const;

    /// The same rows in 32-bit arrays.
    Dag narrowed() const;
};

class OurGraph {
public:
    OurGraph(tdw_runtime *runtime, const tdw_graph_spec &spec);
    OurGraph(tdw_runtime *runtime, const GraphInput &input) : OurGraph(runtime, input.spec()) {}

    OurGraph reversed() const;

    tdw_graph *get() const { return graph_.get(); }
    tdw_graph_info info() const;

    /// Make @p body read through this graph's slots, and carry @p words of its values per node.
    template <class Body> void connect(Body &body, int32_t words) const
    {
        body.row_start = tdw_graph_row_start(get());
        body.slot = tdw_graph_slots(get());
        require(tdw_graph_carry(get(), body.value, words * int64_t(sizeof *body.value)));
    }

    template <class Body> void run(Body &body) const
    {
        body.next_run();
        require(tdw_graph_run(get(), run_batch<Body>, &body));
    }

    /// Start an even number of @p runs, each to follow the one before, and wait once.
    template <class Body> void run_chain(tdw_run_set *set, Body &body, int runs) const
    {
        Body first = body;
        first.next_run();
        run_chain(set, run_batch<Body>, &first, &body, runs);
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
    template <class Body> static int run_batch(void *context, const tdw_batch *batch)
    {
        const Body inlined = *static_cast<const Body *>(context);
        TDW_FOR_EACH_NODE(node, batch)
            inlined(node);
        return 0;
    }

    void run_chain(tdw_run_set *set, tdw_graph_body *body, void *even, void *odd, int runs) const;

    struct Deleter {
        void operator()(tdw_graph *graph) const;
    };

    explicit OurGraph(tdw_graph *graph) : graph_(graph) {}

    std::unique_ptr<tdw_graph, Deleter> graph_;
};

using RunSet = std::shared_ptr<tdw_run_set>;
RunSet create_run_set(tdw_runtime *runtime);

/// Create a graph, run it so many times and destroy it.
template <class Body>
void run_fresh(const Harness &harness, const tdw_graph_spec &spec, Body &body, int runs)
{
    const OurGraph graph(harness.runtime(), spec);
    if (harness.ranks > 1)
        graph.connect(body, body.width);
    for (int run = 0; run < runs; run++)
        graph.run(body);
}

/// Hand freed memory back to the system, so that the next graph pays for its pages as a first does.
void release_freed_memory();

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
