// Generated graphs of about a given number of nodes. All are numbered in a topological order, and
// the random ones are seeded.
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include "dag.h"

#include <string>

namespace bench {

constexpr int64_t usual_nodes = 1000000;

using Shape = Dag(int64_t nodes);

struct NamedShape {
    std::string name;
    Shape *shape;
};

Shape grid2d, grid3d; ///< Each node follows its lower neighbour along each axis.
Shape shuffled_grid;  ///< The 3-D grid, numbered in a random topological order.
Shape random_layers;  ///< As many layers as nodes in one. Each node follows 4 of the layer before.
Shape chain, independent;
Shape tree;      ///< Binary, from the leaves to the root.
Shape power_law; ///< A few nodes have very many predecessors, and a few very many successors.
Shape cholesky;  ///< The tasks of a tiled, right-looking factorisation.
Shape fft;       ///< Radix-2 butterflies.

/// Scattered points in a cube, each joined to the 14 or so nearest: the degree of a mesh of
/// tetrahedra. A point follows its neighbours of lower number.
Shape mesh_in_rcm_order, mesh_in_morton_order;

/// For a graph with every edge in both directions, whose node 0 lies in a corner.
Nodes reverse_cuthill_mckee(const Dag &adjacency);

/// Rows of @p width nodes. Each follows the three nearest of the row before.
Dag stencil(int32_t width, int32_t steps);

/// The 2-D grid, whose first row also reads its last. Those edges are the ones to lag.
Shape wrapped_grid;

} // namespace bench

#endif
