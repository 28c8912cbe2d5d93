/* One rank's block of the grid, as the topology that graph creation would hand to the planner. */
#ifndef TESTS_SCALING_BLOCK_H
#define TESTS_SCALING_BLOCK_H

#include "scaling/workload.h"
#include "topology/topology.h"

/* Nodes are numbered by direction and then by cell. Each face is a neighbour, even if no value
 * crosses it. */
struct block {
    const int32_t *cells, *ranks;
    int32_t rank, first_direction, directions;
    bool reversed;

    tdw_topology topology;
    int32_t *ghost; /* per export: its number among the reader's ghosts from this rank */
    int32_t *due;   /* likewise: its node's place in the boundary's order, scaled to 16 bits */
};

/* Fill in all of the topology but its arrivals. Free the block whatever this returns. */
tdw_status block_generate(struct block *block);

/* Fill in the arrivals, by generating the neighbours. */
tdw_status block_order_arrivals(struct block *block);

/* Rank the nodes by a rule that looks downstream. */
tdw_status block_prioritise(struct block *block, tdw_priority rule);

void block_free(struct block *block);

#endif
