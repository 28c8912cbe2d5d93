// Creating Tideway's graphs and warming them up.
#include "our_graph.h"

#include <malloc.h>

namespace bench {

tdw_graph_spec lent_rows(const Dag &rows, const Array<int64_t> &ids)
{
    tdw_graph_spec spec{};
    spec.nodes = rows.nodes();
    spec.row_start_32 = rows.row_start.data();
    spec.after_32 = rows.after.data();
    spec.ids = ids.empty() ? nullptr : ids.data();
    spec.rows = TDW_ROWS_LEND;
    return spec;
}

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

tdw_graph_spec GraphInput::spec() const
{
    tdw_graph_spec spec{};
    spec.nodes = int64_t(row_start.size()) - 1;
    spec.row_start = row_start.data();
    spec.after = after.data();
    spec.ids = ids.empty() ? nullptr : ids.data();
    spec.lagged = lagged.empty() ? nullptr : lagged.data();
    return spec;
}

Dag GraphInput::narrowed() const
{
    Dag rows;
    rows.row_start.assign(row_start.begin(), row_start.end());
    rows.after.assign(after.begin(), after.end());
    return rows;
}

OurGraph::OurGraph(tdw_runtime *runtime, const tdw_graph_spec &spec)
{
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

void OurGraph::run_chain(tdw_run_set *set, tdw_graph_body *body, void *even, void *odd,
                         int runs) const
{
    for (int32_t run = 0; run < runs; run++) {
        tdw_run_spec spec{};
        spec.body = body;
        spec.context = run % 2 ? odd : even;
        spec.follows = &run; // A set numbers its runs from 1.
        spec.follows_count = run > 0;
        require(tdw_graph_start(get(), set, &spec, nullptr));
    }
    require(tdw_run_set_wait(set));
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

RunSet create_run_set(tdw_runtime *runtime)
{
    tdw_run_set *set = nullptr;
    require(tdw_run_set_create(runtime, nullptr, &set));
    return {set, [](tdw_run_set *old) { tdw_run_set_destroy(&old); }};
}

void release_freed_memory()
{
    malloc_trim(0);
}

} // namespace bench
