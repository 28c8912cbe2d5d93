// The unstructured 3-D mesh and its two orders.
#include "draws.h"
#include "shapes.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace bench {
namespace {

using Point = std::array<float, 3>;

// A sphere of this radius holds 14 points at one point per cell.
constexpr float reach = 1.53F;

// One point, anywhere, in each cell of a cubic lattice.
struct Cloud {
    int32_t side;
    Array<Point> points;

    explicit Cloud(int64_t nodes) : side(int32_t(std::lround(std::cbrt(double(nodes)))))
    {
        std::mt19937 random = seeded_generator();
        auto within = [&](int32_t cell) { return float(cell) + float(random() % 1024) / 1024; };
        for (int32_t cell = 0; cell < side * side * side; cell++)
            points.push_back(
                {within(cell / side / side), within(cell / side % side), within(cell % side)});
    }

    void add_neighbours(int32_t node, Nodes &neighbours) const
    {
        const Point &point = points[node];
        auto low = [&](size_t axis) { return int32_t(std::max(point[axis] - reach, 0.0F)); };
        auto high = [&](size_t axis) { return std::min(int32_t(point[axis] + reach), side - 1); };
        for (int32_t i = low(0); i <= high(0); i++) {
            for (int32_t j = low(1); j <= high(1); j++) {
                for (int32_t k = low(2); k <= high(2); k++) {
                    int32_t other = (i * side + j) * side + k;
                    float x = points[other][0] - point[0], y = points[other][1] - point[1],
                          z = points[other][2] - point[2];
                    if (other != node && x * x + y * y + z * z < reach * reach)
                        neighbours.push_back(other);
                }
            }
        }
    }

    // Every edge in both directions.
    Dag adjacency() const
    {
        Dag graph;
        for (int32_t node = 0; node < points.count(); node++) {
            add_neighbours(node, graph.after);
            graph.end_row();
        }
        return graph;
    }
};

Dag lower_triangle(const Dag &adjacency)
{
    Dag dag;
    for (int32_t node = 0; node < adjacency.nodes(); node++) {
        for (int32_t neighbour : adjacency.row(node))
            if (neighbour < node)
                dag.after.push_back(neighbour);
        dag.end_row();
    }
    return dag;
}

Nodes morton_order(const Cloud &cloud)
{
    Nodes codes;
    for (const Point &point : cloud.points) {
        int32_t code = 0;
        for (int bit = 9; bit >= 0; bit--)
            for (float coordinate : point)
                code = 2 * code + (int32_t(coordinate * 1023 / float(cloud.side)) >> bit & 1);
        codes.push_back(code);
    }
    Nodes order = first_nodes(codes.count());
    std::stable_sort(order.begin(), order.end(),
                     [&](int32_t a, int32_t b) { return codes[a] < codes[b]; });
    return order;
}

} // namespace

Nodes reverse_cuthill_mckee(const Dag &adjacency)
{
    Nodes order;
    Array<char> seen(adjacency.nodes());
    auto add = [&](int32_t node) {
        if (!seen[node])
            order.push_back(node);
        seen[node] = 1;
    };
    for (int32_t root = 0, next = 0; root < adjacency.nodes(); root++) {
        for (add(root); next < order.count(); next++) {
            const int32_t known = order.count();
            for (int32_t neighbour : adjacency.row(order[next]))
                add(neighbour);
            std::sort(order.begin() + known, order.end(), [&](int32_t a, int32_t b) {
                return adjacency.row(a).count() < adjacency.row(b).count();
            });
        }
    }
    std::reverse(order.begin(), order.end());
    return order;
}

Dag mesh_in_rcm_order(int64_t nodes)
{
    const Dag adjacency = Cloud(nodes).adjacency();
    return lower_triangle(renumbered(adjacency, reverse_cuthill_mckee(adjacency)));
}

Dag mesh_in_morton_order(int64_t nodes)
{
    const Cloud cloud(nodes);
    return lower_triangle(renumbered(cloud.adjacency(), morton_order(cloud)));
}

} // namespace bench
