// W on one rank: graphs of other sizes, shapes, numberings and costs, and other ways to run them.
#include "draws.h"
#include "matrix_files.h"
#include "our_graph.h"
#include "shapes.h"
#include "wide.h"

namespace bench {
namespace {

void compare_sizes(Harness &harness)
{
    const NamedShape shapes[] = {{"grid2d", grid2d}, {"random", random_layers}};
    for (const auto &[name, shape] : shapes)
        for (const char *size : {"10", "1e3", "1e5", "1e7"})
            if (std::string full = "size/" + name + "-" + size; harness.wants_case(full))
                compare_with_serial(harness, full,
                                    shape(harness.fixed_size(int64_t(std::stod(size)))), SumBody());
}

void compare_shapes(Harness &harness)
{
    const NamedShape shapes[] = {
        {"shape/power-law", power_law}, {"shape/cholesky", cholesky}, {"shape/fft", fft}};
    for (const auto &[name, shape] : shapes) {
        if (harness.wants_case(name + "/tiny"))
            compare_with_serial(harness, name + "/tiny", shape(harness.size(large_graph)),
                                SumBody());
        if (harness.wants_case(name + "/1us"))
            compare_with_serial(harness, name + "/1us", shape(harness.size(20000)), BusyBody(1000));
    }
}

// The tiny body, whose serial loop is handed a topological order.
struct OrderedBody : SumBody {
    const Nodes *order;
};

void run_serial(OrderedBody &body, int32_t)
{
    body.next_run();
    const OrderedBody local = body;
    for (int32_t node : *body.order)
        local(node);
}

// `arrange` turns the grid's into the new ids.
template <class Arrange> void compare_ids(Harness &harness, const char *name, Arrange arrange)
{
    if (!harness.wants_case(name))
        return;
    const Dag grid = grid3d(harness.size(large_graph));
    Nodes old_ids = first_nodes(grid.nodes());
    arrange(old_ids);
    const Dag dag = renumbered(grid, old_ids);
    const Nodes order = positions(old_ids);
    compare_with_serial(harness, name, dag, OrderedBody{{}, &order});
}

void compare_uneven_costs(Harness &harness)
{
    if (!harness.wants_case("costs/1000x"))
        return;
    const Dag dag = grid3d(harness.size(100000));
    std::mt19937 random = seeded_generator();
    Nodes steps(dag.nodes());
    std::generate(steps.begin(), steps.end(),
                  [&] { return steps_lasting(random() % 100 == 0 ? 10000 : 10); });
    compare_with_serial(harness, "costs/1000x", dag, UnevenBody(steps));
}

// One call is a few runs in each of several phases, so that a plan soon goes stale.
template <class Body, class SetPhase>
void compare_phases(Harness &harness, const char *name, const Dag &dag, Body body,
                    SetPhase set_phase)
{
    constexpr int phases = 4, runs_per_phase = 8;
    auto through_phases = [&](auto run) {
        return [&, run] {
            for (int k = 0; k < phases * runs_per_phase; k++) {
                set_phase(body, k / runs_per_phase);
                run();
            }
        };
    };
    Answers answers(body, dag);
    Comparison comparison(harness, name, double(dag.nodes()) * phases * runs_per_phase);
    answers.check(comparison);
    const OurGraph graph(harness.runtime(), GraphInput(dag));
    comparison.ours(through_phases([&] { graph.run(body); }));
    comparison.peer("serial", caller_team, through_phases([&] { run_serial(body, dag.nodes()); }));
    comparison.measure();
}

void compare_shifting_costs(Harness &harness)
{
    const Dag dag = grid3d(harness.size(9261));
    // In each phase the dear nodes lie in another quarter of the grid.
    std::vector<Nodes> steps(4, Nodes(dag.nodes(), steps_lasting(10)));
    for (int32_t node = 0; node < dag.nodes(); node += 13)
        steps[size_t(int64_t(node) * 4 / dag.nodes())][node] = steps_lasting(10000);
    if (harness.wants_case("costs/moving"))
        compare_phases(
            harness, "costs/moving", dag, UnevenBody(steps[0]),
            [&](UnevenBody &body, int phase) { body.steps = steps[size_t(phase)].data(); });
    if (harness.wants_case("costs/jumping"))
        compare_phases(harness, "costs/jumping", dag, BusyBody(0), [](BusyBody &body, int phase) {
            body.steps = phase == 3 ? steps_lasting(1000) : 0;
        });
}

// The threads of an OpenMP region drive the graph, or the caller alone if `parallel` is false.
template <class Body> void drive(const OurGraph &graph, Body &body, bool parallel)
{
    body.next_run();
    require(tdw_graph_begin(graph.get()));
#pragma omp parallel num_threads(team_size()) if (parallel)
    for (int32_t node = 0;;) {
        const tdw_pop found = tdw_graph_pop_ready(graph.get(), &node);
        if (found == TDW_POP_DONE)
            break;
        if (found == TDW_POP_NODE) {
            body(node);
            tdw_graph_complete(graph.get(), node);
        }
    }
    require(tdw_graph_end(graph.get()));
}

// What a ready queue replaces in serial code is counters and a heap.
template <class Body>
void compare_ready_queue(Harness &harness, const char *name, Body body, bool parallel)
{
    if (!harness.wants_case(name))
        return;
    const Dag dag = grid3d(harness.size(small_graph)), successors = transposed(dag);
    Answers answers(body, dag);
    Comparison comparison(harness, name, dag.nodes());
    answers.check(comparison);
    const OurGraph graph(harness.runtime(), GraphInput(dag));
    comparison.ours([&] { drive(graph, body, parallel); });
    comparison.peer("serial/heap", caller_team, [&] {
        body.next_run();
        auto goes_later = [&](int32_t a, int32_t b) {
            return std::pair(successors.row(a).count(), b) <
                   std::pair(successors.row(b).count(), a);
        };
        auto take_first = [&, heaped = 0](Nodes &ready) mutable {
            while (heaped < ready.count())
                std::push_heap(ready.begin(), ready.begin() + ++heaped, goes_later);
            std::pop_heap(ready.begin(), ready.begin() + heaped--, goes_later);
            return take_latest(ready);
        };
        visit_when_ready(dag, successors, take_first, std::cref(body));
    });
    comparison.measure();
}

void compare_oversubscribed(Harness &harness)
{
    auto compare = [&](const char *name, int64_t nodes, auto body) {
        if (harness.wants_case(name))
            compare_with_serial(harness, name, grid3d(harness.size(nodes)), body,
                                oversubscribed_runtime(harness).get());
    };
    compare("crowded/graph-tiny", large_graph, SumBody());
    compare("crowded/graph-1us", 29791, BusyBody(1000));
}

} // namespace

void measure_wide_graphs(Harness &harness)
{
    compare_sizes(harness);
    compare_shapes(harness);
    for_each_matrix(harness, [&](const std::string &name, const Dag &dag) {
        compare_with_serial(harness, name, dag, SolveBody(laplacian(dag)));
    });
    compare_ids(harness, "ids/reversed", [](Nodes &ids) { std::reverse(ids.begin(), ids.end()); });
    compare_ids(harness, "ids/random",
                [](Nodes &ids) { std::shuffle(ids.begin(), ids.end(), seeded_generator()); });
    compare_uneven_costs(harness);
    compare_shifting_costs(harness);
    compare_ready_queue(harness, "pop/one-thread", SumBody(), false);
    compare_ready_queue(harness, "pop/openmp-tiny", SumBody(), true);
    compare_ready_queue(harness, "pop/openmp-1us", BusyBody(1000), true);
    compare_oversubscribed(harness);
}

} // namespace bench
