// W on one rank: custom monoids, strided input, and reductions over loops and graphs.
#include "our_graph.h"
#include "shapes.h"
#include "wide.h"

#include <array>
#include <numeric>

namespace bench {
namespace {

// Integers wrap, so every way to compute a result gives the same one.
using Word = uint64_t;

template <class Ours, class Serial>
void compare(Harness &harness, const std::string &name, int64_t count, Ours ours, Serial serial)
{
    if (!harness.wants_case(name))
        return;
    const Word expected = serial();
    Word result = 0;
    Comparison comparison(harness, name, double(count));
    comparison.check([&] { result = ~expected; }, [&] { return result == expected; });
    comparison.ours([&] { result = ours(); });
    comparison.peer("serial", caller_team, [&] { result = serial(); });
    comparison.measure();
}

tdw_monoid word_sum()
{
    tdw_monoid sum{};
    sum.operation = TDW_OP_SUM;
    sum.type = TDW_TYPE_UINT64;
    return sum;
}

// The map x -> scale * x + shift. Composing such maps does not commute.
struct Affine {
    Word scale = 1, shift = 0;
};

void compose(void *, Affine *first, const Affine *then)
{
    *first = {then->scale * first->scale, then->scale * first->shift + then->shift};
}

TDW_DEFINE_FOLDS(affine, Affine, compose)

void compare_custom(Harness &harness, const std::string &size, int64_t count)
{
    const Affine identity;
    std::vector<Affine> maps(static_cast<size_t>(count)), prefixes(maps.size());
    for (size_t k = 0; k < maps.size(); k++)
        maps[k] = {2 * k + 1, k};
    tdw_monoid monoid{};
    monoid.size = sizeof(Affine);
    monoid.identity = &identity;
    monoid.fold = affine_fold;
    monoid.fold_prefixes = affine_fold_prefixes;
    tdw_input input{};
    input.count = count;
    input.x = maps.data();
    tdw_output output{};
    output.data = prefixes.data();
    output.count = count;

    auto serial = [&](Affine *into) {
        Affine all;
        affine_fold_prefixes(nullptr, &all, maps.data(), count, into);
        return into ? into[count / 2].shift : all.shift;
    };
    compare(
        harness, "custom/reduce-" + size, count,
        [&] {
            Affine all;
            require(
                tdw_reduce(harness.runtime(), TDW_SCOPE_THREADS, &input, &monoid, nullptr, &all));
            return all.shift;
        },
        [&] { return serial(nullptr); });
    compare(
        harness, "custom/scan-" + size, count,
        [&] {
            require(tdw_inclusive_scan(harness.runtime(), TDW_SCOPE_THREADS, &input, &monoid,
                                       nullptr, &output, nullptr));
            return prefixes[size_t(count / 2)].shift;
        },
        [&] { return serial(prefixes.data()); });
}

void compare_strided(Harness &harness, const std::string &size, int64_t count)
{
    using Record = std::array<Word, 3>;
    std::vector<Record> records(static_cast<size_t>(count));
    for (size_t k = 0; k < records.size(); k++)
        records[k] = {0, k * k, 0};
    const tdw_monoid sum = word_sum();
    tdw_input input{};
    input.count = count;
    input.x = &records[0][1];
    input.x_stride = sizeof(Record);
    auto add_field = [](Word total, const Record &record) { return total + record[1]; };
    auto serial = [&] {
        return std::accumulate(records.begin(), records.end(), Word(0), add_field);
    };
    compare(
        harness, "strided/sum-" + size, count,
        [&] {
            Word total = 0;
            require(
                tdw_reduce(harness.runtime(), TDW_SCOPE_THREADS, &input, &sum, nullptr, &total));
            return total;
        },
        serial);

    auto add_span = [](void *context, const tdw_span *span, void *accumulator) {
        const Record *first = static_cast<const Record *>(context) + span->first;
        Word total = 0;
        for (int64_t k = 0; k < span->count; k++)
            total += first[k][1];
        *static_cast<Word *>(accumulator) += total;
        return 0;
    };
    compare(
        harness, "loop-reduce/" + size, count,
        [&] {
            Word total = 0;
            require(tdw_loop_reduce(harness.runtime(), TDW_SCOPE_THREADS, {0, count, 1}, add_span,
                                    records.data(), &sum, nullptr, &total));
            return total;
        },
        serial);
}

void compare_graph_reduce(Harness &harness)
{
    if (!harness.wants_case("graph-reduce"))
        return;
    const Dag dag = grid3d(harness.size(usual_nodes));
    const OurGraph graph(harness.runtime(), GraphInput(dag));
    Array<Word> values(dag.nodes());
    SumBody body;
    body.use(dag);
    body.value = values.data();
    const tdw_monoid sum = word_sum();
    auto add_batch = [](void *context, const tdw_batch *batch, void *accumulator) {
        const SumBody inlined = *static_cast<const SumBody *>(context);
        Word total = 0;
        TDW_FOR_EACH_NODE(node, batch) {
            inlined(node);
            total += inlined.value[node];
        }
        *static_cast<Word *>(accumulator) += total;
        return 0;
    };
    auto ours = [&] {
        Word total = 0;
        require(tdw_graph_reduce(graph.get(), add_batch, &body, &sum, nullptr, &total));
        return total;
    };
    graph.settle(harness, ours);
    compare(harness, "graph-reduce", dag.nodes(), ours, [&] {
        const SumBody inlined = body;
        Word total = 0;
        for (int32_t node = 0, nodes = dag.nodes(); node < nodes; node++) {
            inlined(node);
            total += inlined.value[node];
        }
        return total;
    });
}

} // namespace

void measure_wide_numeric(Harness &harness)
{
    for (const std::string size : {"1e3", "1e5", "1e7"}) {
        const int64_t count = harness.fixed_size(int64_t(std::stod(size)));
        compare_custom(harness, size, count);
        compare_strided(harness, size, count);
    }
    compare_graph_reduce(harness);
}

} // namespace bench
