// Creating Tideway's graphs and warming them up.
#include "our_graph.h"

namespace bench {

GraphInput::GraphInput(const Dag &dag, const Nodes &own)
{
    for (int32_t node : own) {
        after.insert(after.end(), dag.row(node).begin(), dag.row(node).end());
        row_start.push_back(int64_t(after.size()));
    }
}

void GraphInput::lag_backward_edges(const Nodes &own)
{
    for (int32_t row = 0; row < own.count(); row++)
        for (int64_t edge = row_start[row]; edge < row_start[row + 1]; edge++)
            lagged.push_back(after[edge] > own[row]);
}

OurGraph::OurGraph(tdw_runtime *runtime, const GraphInput &input)
{
    tdw_graph_spec spec{};
    spec.nodes = int64_t(input.row_start.size()) - 1;
    spec.row_start = input.row_start.data();
    spec.after = input.after.data();
    spec.ids = input.ids.empty() ? nullptr : input.ids.data();
    spec.lagged = input.lagged.empty() ? nullptr : input.lagged.data();
    tdw_graph *graph = nullptr;
    require(tdw_graph_create(runtime, &spec, &graph));
    graph_.reset(graph);
}

void OurGraph::Deleter::operator()(tdw_graph *graph) const
{
    if (!unwinding_alone())
        tdw_graph_destroy(&graph);
}

OurGraph OurGraph::reversed() const
{
    tdw_graph *graph = nullptr;
    require(tdw_graph_reverse(get(), &graph));
    return OurGraph(graph);
}

tdw_graph_info OurGraph::info() const
{
    tdw_graph_info info{};
    require(tdw_graph_describe(get(), &info));
    return info;
}

void OurGraph::lend_slots(Rows &rows) const
{
    rows.row_start = tdw_graph_row_start(get());
    rows.slot = tdw_graph_slots(get());
}

std::string OurGraph::settle(const Harness &harness, const Call &run) const
{
    const double deadline = MPI_Wtime() + (harness.options.smoke ? 0.002 : 4);
    const int most_runs = 10000;
    int runs = 0;
    bool settled = false;
    do {
        run();
        runs++;
        settled = on_all_ranks(info().settled);
    } while (!settled && on_all_ranks(runs < most_runs && MPI_Wtime() < deadline));
    return (settled ? "settled in " : "NOT settled in ") + std::to_string(runs) + " runs, " +
           std::to_string(info().clusters) + " clusters";
}

} // namespace bench
