// Generated graphs of about a given number of nodes. All are numbered in a topological order, and
// --seed changes their proportions, degrees and random choices.
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include "dag.h"

#include <string>

namespace bench {

constexpr int64_t usual_nodes = 1000000;

/// The sizes of graphs, which give no round sides either: 1031^2 and 102^3, 263^2 and 41^3.
constexpr int64_t large_graph = 1063007, small_graph = 69191;

/// A box of about @p nodes cells, each of which follows its lower neighbour along each axis.
struct Grid {
    Grid(int64_t nodes, int axes);
    explicit Grid(std::initializer_list<int32_t> given) { sides.assign(given); }

    int32_t planes() const { return sides[0]; }
    int32_t plane() const; ///< The cells of one, which in 2-D is a row.

    /// If it @p wraps, the first plane also reads the last.
    Dag dag(bool wraps = false) const;

    Nodes sides; ///< The slowest axis first.
};

using Shape = Dag(int64_t nodes);

struct NamedShape {
    std::string name;
    Shape *shape;
};

Shape grid2d, grid3d;
Shape shuffled_grid; ///< The 3-D grid, numbered in a random topological order.
Shape random_layers; ///< As many layers as nodes in one. Each node follows 4 of the layer before.
Shape chain, independent;
Shape tree;      ///< Binary, from the leaves to the root.
Shape power_law; ///< A few nodes have very many predecessors, and a few very many successors.
Shape cholesky;  ///< The tasks of a tiled, right-looking factorisation.
Shape fft;       ///< Radix-2 butterflies.

/// cholesky(), which also lists the tasks of the @p panels: those that factorise a tile or solve
/// with one.
Dag cholesky_with_panels(int64_t nodes, Nodes &panels);

/// Scattered points in a cube, each joined to the 14 or so nearest: the degree of a mesh of
/// tetrahedra. A point follows its neighbours of lower number.
Shape mesh_in_rcm_order, mesh_in_morton_order;

/// For a graph with every edge in both directions, whose node 0 lies in a corner.
Nodes reverse_cuthill_mckee(const Dag &adjacency);

/// Steps of @p width nodes. Each follows those of the step before that are within @p reach.
Dag stencil(int32_t width, int32_t steps, int32_t reach = 1);

/// Each node follows five that are spread over the step before, and that shift from step to step.
Dag spread(int32_t width, int32_t steps);

/// Each node follows its own column, and the two at a distance that doubles and then starts again.
Dag repeated_fft(int32_t width, int32_t steps);

/// The 2-D grid, whose first row also reads its last. Those edges are the ones to lag.
Shape wrapped_grid;

} // namespace bench

#endif
