/* The sweep's graph. A node is a cell and a direction. It runs after
 * - the cells upwind of it, for the same direction;
 * - the same cell for the mirrored direction, at a reflecting face;
 * - the same cell for the octant's previous direction. Each octant can then add up its share of
 *   the scalar flux in a fixed order while the angular flux is still in registers. */
#ifndef SWEEP_NODES_H
#define SWEEP_NODES_H

#include "sweep/domain.h"
#include "sweep/kernel.h"

#include <tideway.h>

struct nodes_spec {
    const struct domain *domain;
    const struct kernel_cell *cells;
    const struct quadrature *quadrature;
    tdw_priority priority;
};

/* Collective. Number this rank's nodes, build their graph, and describe each in `nodes`. A face
 * with no inflow gets the slot after the graph's last. */
bool nodes_create(tdw_runtime *runtime, const struct nodes_spec *spec, struct kernel_node *nodes,
                  tdw_graph **graph);

#endif
