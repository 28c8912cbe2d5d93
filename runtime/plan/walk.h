/* Visiting nodes in a topological order that keeps close to the order of their indices, which is
 * how users lay out their data. */
#ifndef TDW_PLAN_WALK_H
#define TDW_PLAN_WALK_H

#include "plan/dag.h"

typedef struct tdw_walk {
    const tdw_dag *dag;
    int32_t *waiting; /* per node: predecessors not yet released */
    int32_t *order;   /* visited nodes, and from the far end a stack of ready ones */
    int32_t visited, stacked;
    int32_t cursor, step; /* sweeps the indices once, in the direction of most edges */
} tdw_walk;

/* Nodes wait for ghosts only `with_ghosts`. End the walk whatever this returns. */
tdw_status tdw_walk_start(tdw_walk *walk, const tdw_dag *dag, bool with_ghosts);
void tdw_walk_end(tdw_walk *walk);

/* Visit a ready node and release its successors, or return -1 if none is ready. */
int32_t tdw_walk_next(tdw_walk *walk);

/* Release the successors of a ghost. */
void tdw_walk_release(tdw_walk *walk, int32_t slot);

/* Point `order` at all the nodes in such an order, ghosts aside, or at NULL if there is a cycle. */
tdw_status tdw_dag_order(const tdw_dag *dag, int32_t **order);

/* Give each node the number of nodes on the longest path to it, ghosts aside. Return the greatest.
 */
int32_t tdw_dag_set_levels(const tdw_dag *dag, const int32_t *order, int32_t *level);

/* The same, for only the greatest. */
tdw_status tdw_dag_levels(const tdw_dag *dag, const int32_t *order, int64_t *levels);

#endif
