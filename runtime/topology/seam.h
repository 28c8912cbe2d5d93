/* A seam: a chain of nodes that each border on the same two neighbours, such as the edge of a
 * column of a grid. Slabs across a seam feed both neighbours from the start. */
#ifndef TDW_TOPOLOGY_SEAM_H
#define TDW_TOPOLOGY_SEAM_H

#include "topology/topology.h"

typedef struct tdw_seam {
    tdw_boundary chain; /* empty if there is no seam */
    bool imports;       /* it reads one of the two neighbours, rather than being read by both */
} tdw_seam;

/* Find the longest among the boundary nodes, which are in a topological order. Free the chain's
 * nodes whatever this returns. */
tdw_status tdw_seam_find(const tdw_topology *topology, const tdw_boundary *boundary,
                         tdw_seam *seam);

#endif
