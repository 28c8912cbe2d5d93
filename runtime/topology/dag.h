/* One rank's part of a graph, whether its vertices are nodes or clusters. */
#ifndef TDW_TOPOLOGY_DAG_H
#define TDW_TOPOLOGY_DAG_H

#include "base/common.h"
#include "base/error.h"

enum { TDW_NO_SLOT = -1 };

/* Each node's predecessors: nodes, then ghosts. Any other slot is lagged, or no edge. */
typedef struct tdw_dag {
    int32_t nodes, ghosts;
    int32_t *row_start, *slots;
} tdw_dag;

/* For nodes and then ghosts: successors in increasing order, then the complement of each export. */
typedef struct tdw_successors {
    int32_t *start, *list;
} tdw_successors;

/* A value of one of this rank's nodes that a neighbour reads. */
typedef struct tdw_export {
    int32_t node, port;
} tdw_export;

/* Run the statement that follows for each index in a row of a compressed array. */
#define TDW_FOR_EACH_EDGE(edge, start, row)                                                        \
    for (int32_t edge = (start)[row], edge##_end = (start)[(row) + 1]; (edge) < edge##_end;        \
         (edge)++)

static inline int32_t tdw_dag_entries(const tdw_dag *dag)
{
    return dag->row_start[dag->nodes];
}

static inline bool tdw_dag_is_node(const tdw_dag *dag, int32_t slot)
{
    return (uint32_t)slot < (uint32_t)dag->nodes;
}

/* Whether an entry with this slot makes its row wait. */
static inline bool tdw_dag_orders(const tdw_dag *dag, int32_t slot)
{
    return (uint32_t)slot < (uint32_t)(dag->nodes + dag->ghosts);
}

static inline bool tdw_dag_has_edge(const tdw_dag *dag, int32_t from, int32_t to)
{
    TDW_FOR_EACH_EDGE(edge, dag->row_start, to)
        if (dag->slots[edge] == from)
            return true;
    return false;
}

/* List successors. Free them whatever this returns. */
tdw_status tdw_dag_transpose(const tdw_dag *given, const tdw_export *exports, int32_t count,
                             tdw_successors *successors);
void tdw_successors_free(tdw_successors *successors);

/* Write a topological order that keeps close to that of the indices, ascending or not, as that is
 * how users lay out their data. Ghosts are left aside. The order is of no use if `*cyclic`. */
tdw_status tdw_dag_order(const tdw_dag *dag, bool ascending, int32_t *order, bool *cyclic);

/* The nodes on the longest path, ghosts aside. */
tdw_status tdw_dag_levels(const tdw_dag *given, const int32_t *order, int64_t *levels);

#endif
