/* The rows of a graph with every edge reversed. */
#ifndef TDW_TOPOLOGY_REVERSE_H
#define TDW_TOPOLOGY_REVERSE_H

#include "comm/agreement.h"
#include "topology/topology.h"

/* Each node's successors, once each and by increasing id, so that a row is the same however the
 * graph is partitioned. Offsets and entries count from the graph's base. */
typedef struct tdw_reversed_rows {
    int32_t *start;
    int64_t *after;
    uint8_t *lagged;
    int32_t *entries; /* the place in the successor's row of the edge that each reverses */
} tdw_reversed_rows;

/* Collective. Free the rows whatever this returns. */
tdw_status tdw_reversed_rows_create(tdw_comm *comm, const tdw_topology *topology,
                                    tdw_reversed_rows *rows);
void tdw_reversed_rows_free(tdw_reversed_rows *rows);

#endif
