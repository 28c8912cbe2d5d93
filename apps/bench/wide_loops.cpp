// W on one rank: loops that are short, nested, tiled, crowded, or mixed with OpenMP regions.
#include "loops.h"
#include "our_graph.h"
#include "shapes.h"
#include "wide.h"

namespace bench {
namespace {

// Each case computes the uniform loop's result over `count` indices, in a way of its own.
template <class Ours, class Serial>
void compare(Harness &harness, const std::string &name, int64_t count, Ours ours, Serial serial,
             const Team &team = caller_team)
{
    if (!harness.wants_case(name))
        return;
    LoopData data(count);
    const UniformLoop loop = data.uniform();
    Comparison comparison(harness, name, double(count));
    data.check(comparison, [&] { serial(loop); });
    comparison.ours([&] { ours(loop); });
    comparison.peer("serial", team, [&] { serial(loop); });
    comparison.measure();
}

void run_plain(const UniformLoop &loop)
{
    for (int64_t index = 0; index < loop.count; index++)
        loop(index);
}

// As a user writes it: with the one-index macro.
void run_with_macro(tdw_runtime *runtime, const UniformLoop &loop)
{
    auto run_span = [](void *context, const tdw_span *span) {
        const UniformLoop body = *static_cast<const UniformLoop *>(context);
        TDW_FOR_EACH(index, span)
            body(index);
        return 0;
    };
    require(tdw_loop_run(runtime, {0, loop.count, 1}, nullptr, run_span,
                         const_cast<UniformLoop *>(&loop)));
}

void compare_sizes(Harness &harness)
{
    for (const std::string size : {"10", "1e3", "1e4", "1e5", "1e7"})
        compare(
            harness, "loop/" + size, harness.fixed_size(int64_t(std::stod(size))),
            [&](const UniformLoop &loop) { run_with_macro(harness.runtime(), loop); }, run_plain);
}

void compare_nested(Harness &harness)
{
    tdw_runtime *runtime = harness.runtime();
    const int64_t width = 500, rows = harness.size(500000) / width + 1;
    auto run_row = [&](const UniformLoop &loop, int64_t row) {
        tideway_for(runtime, row * width, (row + 1) * width, loop);
    };
    compare(
        harness, "nested/loops", rows * width,
        [&](const UniformLoop &loop) {
            auto outer = [&](int64_t row) { run_row(loop, row); };
            tideway_for(runtime, 0, rows, outer);
        },
        run_plain);

    if (!harness.wants_case("nested/in-graph"))
        return;
    struct RowBody : Rows {
        std::function<void(int32_t)> run;
        void operator()(int32_t node) const { run(node); }
    };
    const Dag dag = grid2d(std::max<int64_t>(rows, 4));
    const OurGraph graph(runtime, GraphInput(dag));
    compare(
        harness, "nested/in-graph", dag.nodes() * width,
        [&](const UniformLoop &loop) {
            RowBody body{{}, [&](int32_t node) { run_row(loop, node); }};
            graph.run(body);
        },
        run_plain);
}

void compare_tiles(Harness &harness)
{
    const int64_t side = std::lround(std::cbrt(double(harness.size(usual_nodes))));
    struct Cube {
        UniformLoop loop;
        int64_t side;
    };
    auto run_tile = [](void *context, const tdw_tile *tile) {
        const Cube cube = *static_cast<const Cube *>(context);
        TDW_FOR_EACH(i, &tile->axis[0])
            TDW_FOR_EACH(j, &tile->axis[1])
                TDW_FOR_EACH(k, &tile->axis[2])
                    cube.loop((i * cube.side + j) * cube.side + k);
        return 0;
    };
    compare(
        harness, "tiles", side * side * side,
        [&](const UniformLoop &loop) {
            const tdw_range axes[] = {{0, side, 1}, {0, side, 1}, {0, side, 1}};
            Cube cube{loop, side};
            require(tdw_loop_tiles(harness.runtime(), 3, axes, nullptr, run_tile, &cube));
        },
        run_plain);
}

void compare_crowded(Harness &harness)
{
    if (!harness.wants_case("crowded/loop"))
        return;
    const Runtime crowded = oversubscribed_runtime(harness);
    compare(
        harness, "crowded/loop", harness.size(100000),
        [&](const UniformLoop &loop) { run_with_macro(crowded.get(), loop); }, run_plain);
}

// OpenMP runs one half, then Tideway or a plain loop the other. Each runtime's idle threads spin on
// the cores that the other wants.
void compare_with_openmp(Harness &harness)
{
    auto first_half_on_openmp = [](const UniformLoop &loop) {
        const int64_t half = loop.count / 2;
#pragma omp parallel for num_threads(team_size())
        for (int64_t index = 0; index < half; index++)
            loop(index);
        return UniformLoop{loop.count - half, loop.in + half, loop.out + half};
    };
    for (const std::string size : {"1e5", "1e7"})
        compare(
            harness, "with-openmp/" + size, harness.fixed_size(int64_t(std::stod(size))),
            [&](const UniformLoop &loop) {
                run_with_macro(harness.runtime(), first_half_on_openmp(loop));
            },
            [&](const UniformLoop &loop) { run_plain(first_half_on_openmp(loop)); },
            native_openmp::team);
}

} // namespace

void measure_wide_loops(Harness &harness)
{
    compare_sizes(harness);
    compare_nested(harness);
    compare_tiles(harness);
    compare_crowded(harness);
    compare_with_openmp(harness);
}

} // namespace bench
