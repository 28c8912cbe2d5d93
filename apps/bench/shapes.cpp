// The structured and random graphs.
#include "shapes.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace bench {
namespace {

int32_t side_of(int64_t nodes, int axes)
{
    return int32_t(std::lround(std::pow(double(nodes), 1.0 / axes)));
}

Dag grid(int32_t side, int axes, bool wraps = false)
{
    const auto nodes = int32_t(std::lround(std::pow(side, axes)));
    Dag dag;
    for (int32_t node = 0; node < nodes; node++) {
        for (int32_t stride = nodes / side; stride > 0; stride /= side)
            if (node / stride % side > 0)
                dag.after.push_back(node - stride);
        if (wraps && node < side)
            dag.after.push_back(nodes - side + node);
        dag.end_row();
    }
    return dag;
}

int32_t below(std::mt19937 &random, int32_t limit)
{
    return int32_t(random() % uint32_t(limit));
}

} // namespace

Dag grid2d(int64_t nodes)
{
    return grid(side_of(nodes, 2), 2);
}

Dag grid3d(int64_t nodes)
{
    return grid(side_of(nodes, 3), 3);
}

Dag wrapped_grid(int64_t nodes)
{
    return grid(side_of(nodes, 2), 2, true);
}

Dag chain(int64_t nodes)
{
    return grid(int32_t(nodes), 1);
}

Dag independent(int64_t nodes)
{
    return {Nodes(nodes + 1), {}};
}

Dag shuffled_grid(int64_t nodes)
{
    const Dag dag = grid3d(nodes);
    std::mt19937 random(1);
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
    const int32_t width = side_of(nodes, 2);
    std::mt19937 random(1);
    Dag dag = independent(width);
    for (int32_t node = width; node < width * width; node++) {
        for (int edge = 0; edge < 4; edge++)
            dag.after.push_back((node / width - 1) * width + below(random, width));
        dag.end_row();
    }
    return dag;
}

Dag tree(int64_t nodes)
{
    const auto leaves = int32_t((nodes + 1) / 2);
    Dag dag = independent(leaves);
    for (int32_t parent = 0; parent < leaves - 1; parent++) {
        dag.after.insert(dag.after.end(), {2 * parent, 2 * parent + 1});
        dag.end_row();
    }
    return dag;
}

Dag power_law(int64_t nodes)
{
    std::mt19937 random(1);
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
        for (int32_t i = k; i < tiles; i++)
            add_task(i * tiles + k, {k * tiles + k});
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

Dag stencil(int32_t width, int32_t steps)
{
    Dag dag = independent(width);
    for (int32_t node = width; node < width * steps; node++) {
        for (int32_t offset = -1; offset <= 1; offset++)
            if (int32_t column = node % width + offset; column >= 0 && column < width)
                dag.after.push_back(node - width + offset);
        dag.end_row();
    }
    return dag;
}

} // namespace bench
