/* Which graph's runs a rank takes first: the one with the lowest number from here. A wavefront that
 * reaches the rank early has far to go, so other ranks will wait for it longest. */
#ifndef TDW_TOPOLOGY_RUN_ORDER_H
#define TDW_TOPOLOGY_RUN_ORDER_H

#include "topology/topology.h"

/* The least stage of the rank's nodes. */
int32_t tdw_first_stage(const tdw_topology *topology);

/* For boundaries that paths cross once. Where the ranks are numbered like a grid, it compares the
 * distances from the source along one axis after another. Elsewhere it is the first stage. With
 * several workers the first stage always decides, and those distances only break ties. */
int32_t tdw_run_order_by_ranks(const tdw_topology *topology, int32_t rank, int32_t ranks,
                               int32_t workers);

/* For ragged ones, where stages say little: by the levels after the mean of the rank's. */
int32_t tdw_run_order_by_levels(const tdw_topology *topology, const uint32_t *level);

#endif
