// W: its cases across ranks, and those that run on any number of ranks.
#include "wide.h"
#include "rank_case.h"
#include "shapes.h"

#include <numeric>

namespace bench {
namespace {

// A serial loop cannot be the measure of tiny nodes whose data must cross between ranks, so those
// meet hand-written MPI. Nodes of 1 us meet the serial loop.
void compare_partitions(Harness &harness)
{
    const std::pair<std::string, Owners (*)(const Dag &, int)> rules[] = {
        {"partition/block", in_blocks},
        {"partition/cyclic", cyclic},
        {"partition/scattered", scattered}};
    for (const auto &[name, deal] : rules) {
        if (harness.wants_case(name + "/tiny")) {
            const Dag dag = grid3d(harness.size(250000));
            compare_solves(harness, name + "/tiny", dag, deal(dag, harness.ranks));
        }
        if (harness.wants_case(name + "/1us")) {
            const Dag dag = grid3d(harness.size(29791));
            const Partition partition(dag, deal(dag, harness.ranks), harness.rank);
            RankCase busy(harness, name + "/1us", dag, partition, BusyBody(1000), BusyBody(1000));
            busy.add_serial();
            busy.comparison.measure(busy.add_ours());
        }
    }
}

// D2's grid with each rank's rows stored level by level: the layout that suits its peer best.
void compare_level_layout(Harness &harness)
{
    if (!harness.wants_case("partition/by-level"))
        return;
    const Dag grid = grid3d(harness.size(large_graph));
    const Owners owners = in_blocks(grid, harness.ranks);
    Nodes order = grouped_by(node_levels(grid)).after;
    std::stable_sort(order.begin(), order.end(),
                     [&](int32_t a, int32_t b) { return owners[a] < owners[b]; });
    compare_solves(harness, "partition/by-level", renumbered(grid, order), owners);
}

// The tiny body, on each of a node's values. Without a payload it has nothing to read.
struct PayloadBody : SumBody {
    int64_t words;

    explicit PayloadBody(int32_t carried) : words(carried) { width = std::max(carried, 1); }

    void operator()(int32_t node) const
    {
        Value *own = value + int64_t(node) * width;
        std::iota(own, own + width, Value(seed));
        for (int32_t edge = row_start[node]; edge < row_start[node + 1]; edge++)
            std::transform(own, own + words, value + slot[edge] * words, own, std::plus<>());
    }
};

void compare_payloads(Harness &harness)
{
    const std::pair<const char *, int32_t> payloads[] = {{"payload/0", 0},
                                                         {"payload/8", 8},
                                                         {"payload/1KiB", 1 << 10},
                                                         {"payload/32KiB", 1 << 15},
                                                         {"payload/1MiB", 1 << 20}};
    for (const auto &[name, bytes] : payloads) {
        if (!harness.wants_case(name))
            continue;
        const int32_t words = bytes / 8,
                      steps = harness.options.smoke ? 3 : (1 << 20) / (words + 1024) + 3;
        const Dag dag = stencil(harness.ranks, steps);
        const Partition partition(dag, cyclic(dag, harness.ranks), harness.rank);
        RankCase payload(harness, name, dag, partition, PayloadBody(words), PayloadBody(words));
        payload.add_level_exchange(words);
        payload.comparison.measure(payload.add_ours(words));
    }
}

// Creation checks for cycles and finds the levels. The serial code does that for the whole graph.
void compare_creation(Harness &harness)
{
    if (!harness.wants_case("create/1e5-hops"))
        return;
    const Dag dag = chain(harness.fixed_size(100000));
    const GraphInput input = Partition(dag, cyclic(dag, harness.ranks), harness.rank).input(dag);
    int64_t levels = 0;
    Comparison comparison(harness, "create/1e5-hops", dag.nodes());
    comparison.check([&] { levels = 0; }, [&] { return levels == dag.nodes(); });
    comparison.ours([&] { levels = OurGraph(harness.runtime(), input).info().levels; });
    comparison.peer("serial", caller_team, [&] {
        Nodes level(dag.nodes(), 1);
        visit_when_ready(dag, transposed(dag), take_latest, [&](int32_t node) {
            for (int32_t predecessor : dag.row(node))
                level[node] = std::max(level[node], level[predecessor] + 1);
        });
        levels = *std::max_element(level.begin(), level.end());
    });
    comparison.measure();
}

// The tiny body on nodes that are numbered back to front.
struct BackwardBody : SumBody {};

void run_serial(BackwardBody &body, int32_t nodes)
{
    body.next_run();
    const BackwardBody local = body;
    for (int32_t node = nodes - 1; node >= 0; node--)
        local(node);
}

void compare_reversed(Harness &harness)
{
    if (!harness.wants_case("reversed"))
        return;
    const Dag forward = grid3d(harness.size(large_graph)), dag = transposed(forward);
    const Partition partition(dag, in_blocks(dag, harness.ranks), harness.rank);
    RankCase<BackwardBody> backward(harness, "reversed", dag, partition, {}, {});
    backward.add_serial();
    backward.comparison.measure(
        backward.add_ours(OurGraph(harness.runtime(), partition.input(forward)).reversed(), 1));
}

// The serial loop lags an edge by reading a value that it has not yet replaced. The solve damps
// what it reads so strongly that the second run of a turn no longer depends on the wiped values.
void compare_lagged(Harness &harness)
{
    if (!harness.wants_case("lagged"))
        return;
    const Dag dag = wrapped_grid(std::max<int64_t>(harness.size(large_graph), 1000));
    const Partition partition(dag, in_blocks(dag, harness.ranks), harness.rank);
    const Coefficients whole = laplacian(dag), share = partition.share_of(dag, whole);
    GraphInput input = partition.input(dag);
    input.lag_backward_edges(partition.own);
    RankCase lagged(harness, "lagged", dag, partition, SolveBody(whole), SolveBody(share));
    lagged.add_serial();
    lagged.comparison.measure(lagged.add_ours(OurGraph(harness.runtime(), input), 1));
}

} // namespace

void measure_wide(Harness &harness)
{
    if (harness.ranks == 1) {
        measure_wide_graphs(harness);
        measure_wide_loops(harness);
        measure_wide_numeric(harness);
    } else {
        compare_partitions(harness);
        compare_level_layout(harness);
        compare_payloads(harness);
        compare_creation(harness);
    }
    measure_copied_rows(harness);
    compare_reversed(harness);
    compare_lagged(harness);
}

} // namespace bench
