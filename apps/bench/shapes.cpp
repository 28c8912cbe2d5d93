// The structured and random graphs.
#include "shapes.h"

#include "draws.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {
namespace {

int32_t side_of(int64_t nodes, int axes)
{
    return int32_t(std::lround(std::pow(double(nodes), 1.0 / axes)));
}

int32_t below(std::mt19937 &random, int32_t limit)
{
    return int32_t(random() % uint32_t(limit));
}

// inputs(step, column, follow) names columns of the step before. Those outside it are ignored.
template <class Inputs> Dag in_steps(int32_t width, int32_t steps, Inputs inputs)
{
    Dag dag = independent(width);
    for (int32_t step = 1; step < steps; step++) {
        for (int32_t column = 0; column < width; column++) {
            inputs(step, column, [&](int32_t input) {
                if (input >= 0 && input < width)
                    dag.after.push_back((step - 1) * width + input);
            });
            dag.end_row();
        }
    }
    return dag;
}

} // namespace

Grid::Grid(int64_t nodes, int axes)
{
    Draws draws(axes);
    for (; axes > 0; axes--) {
        const double stretch = axes > 1 ? draws.factor(1.0 / 3, 3) : 1;
        sides.push_back(std::max(int32_t(std::lround(stretch * side_of(nodes, axes))), 2));
        nodes /= sides.back();
    }
}

int32_t Grid::plane() const
{
    return std::accumulate(sides.begin() + 1, sides.end(), 1, std::multiplies<>());
}

Dag Grid::dag(bool wraps) const
{
    const int32_t in_plane = plane(), nodes = planes() * in_plane;
    Dag dag;
    for (int32_t node = 0; node < nodes; node++) {
        int32_t stride = nodes;
        for (int32_t side : sides)
            if (stride /= side; node / stride % side > 0)
                dag.after.push_back(node - stride);
        if (wraps && node < in_plane)
            dag.after.push_back(nodes - in_plane + node);
        dag.end_row();
    }
    return dag;
}

Dag grid2d(int64_t nodes)
{
    return Grid(nodes, 2).dag();
}

Dag grid3d(int64_t nodes)
{
    return Grid(nodes, 3).dag();
}

Dag wrapped_grid(int64_t nodes)
{
    return Grid(nodes, 2).dag(true);
}

Dag chain(int64_t nodes)
{
    return Grid(nodes, 1).dag();
}

Dag independent(int64_t nodes)
{
    return {Nodes(nodes + 1), {}};
}

Dag shuffled_grid(int64_t nodes)
{
    const Dag dag = grid3d(nodes);
    std::mt19937 random = seeded_generator();
    auto take_any = [&](Nodes &ready) {
        std::swap(ready[below(random, ready.count())], ready.back());
        return take_latest(ready);
    };
    Nodes order;
    visit_when_ready(dag, transposed(dag), take_any, [&](int32_t node) { order.push_back(node); });
    return renumbered(dag, order);
}

Dag random_layers(int64_t nodes)
{
    const Grid layers(nodes, 2);
    const int32_t width = layers.plane(), degree = Draws(nodes).count(4, 0.5, 2);
    std::mt19937 random = seeded_generator();
    Dag dag = independent(width);
    for (int32_t node = width; node < layers.planes() * width; node++) {
        for (int32_t edge = 0; edge < degree; edge++)
            dag.after.push_back((node / width - 1) * width + below(random, width));
        dag.end_row();
    }
    return dag;
}

Dag tree(int64_t nodes)
{
    const int32_t children = Draws(nodes).count(2, 1, 4), parents = int32_t(nodes - 1) / children;
    Dag dag = independent(parents * (children - 1) + 1);
    for (int32_t parent = 0; parent < parents; parent++) {
        for (int32_t child = 0; child < children; child++)
            dag.after.push_back(parent * children + child);
        dag.end_row();
    }
    return dag;
}

Dag power_law(int64_t nodes)
{
    std::mt19937 random = seeded_generator();
    std::uniform_real_distribution<double> uniform(1e-9, 1);
    Dag dag = independent(1);
    for (int32_t node = 1; node < nodes; node++) {
        int32_t degree = std::min(node, int32_t(std::pow(uniform(random), -0.75)));
        for (int32_t edge = 0; edge < degree; edge++)
            dag.after.push_back(int32_t(node * std::pow(uniform(random), 4)));
        dag.end_row();
    }
    return dag;
}

Dag cholesky(int64_t nodes)
{
    Nodes panels;
    return cholesky_with_panels(nodes, panels);
}

Dag cholesky_with_panels(int64_t nodes, Nodes &panels)
{
    const int32_t tiles = side_of(6 * nodes, 3) - 1;
    Nodes last_writer(int64_t(tiles) * tiles, -1);
    Dag dag;
    auto add_task = [&](int32_t written, std::initializer_list<int32_t> read) {
        for (int32_t tile : read)
            if (tile != written)
                dag.after.push_back(last_writer[tile]);
        if (last_writer[written] >= 0)
            dag.after.push_back(last_writer[written]);
        last_writer[written] = dag.end_row();
    };
    for (int32_t k = 0; k < tiles; k++) {
        for (int32_t i = k; i < tiles; i++) {
            panels.push_back(dag.nodes());
            add_task(i * tiles + k, {k * tiles + k});
        }
        for (int32_t i = k + 1; i < tiles; i++)
            for (int32_t j = k + 1; j <= i; j++)
                add_task(i * tiles + j, {i * tiles + k, j * tiles + k});
    }
    return dag;
}

Dag fft(int64_t nodes)
{
    int32_t stages = 1;
    while ((stages + 1) * (int64_t(3) << stages) / 2 < nodes)
        stages++;
    const int32_t points = 1 << stages;
    Dag dag = independent(points);
    for (int32_t stage = 0; stage < stages; stage++) {
        for (int32_t point = 0; point < points; point++) {
            int32_t above = stage * points + point;
            dag.after.insert(dag.after.end(), {above, above ^ (1 << stage)});
            dag.end_row();
        }
    }
    return dag;
}

Dag stencil(int32_t width, int32_t steps, int32_t reach)
{
    return in_steps(width, steps, [&](int32_t, int32_t column, auto follow) {
        for (int32_t offset = -reach; offset <= reach; offset++)
            follow(column + offset);
    });
}

Dag spread(int32_t width, int32_t steps)
{
    constexpr int32_t inputs = 5, period = 3;
    return in_steps(width, steps, [&](int32_t step, int32_t column, auto follow) {
        follow(column);
        for (int32_t k = 1; k < inputs; k++)
            follow((column + k * width / inputs + step % period) % width);
    });
}

Dag repeated_fft(int32_t width, int32_t steps)
{
    const auto stages = int32_t(std::ceil(std::log2(width)));
    return in_steps(width, steps, [&](int32_t step, int32_t column, auto follow) {
        for (int32_t direction : {-1, 0, 1})
            follow(column + direction * (1 << (step - 1) % stages));
    });
}

} // namespace bench
