/* One rank's part of a graph, whether its vertices are nodes or clusters. */
#ifndef TDW_PLAN_DAG_H
#define TDW_PLAN_DAG_H

#include "base/common.h"
#include "base/error.h"

typedef struct tdw_dag {
    int32_t nodes, ghosts;
    /* Each node's predecessors: nodes, then ghosts. A higher slot is lagged and orders nothing. */
    int32_t *row_start, *slots;
    /* For nodes and ghosts: successors in increasing order, then the complement of each export. */
    int32_t *successor_start, *successors;
} tdw_dag;

/* Run the statement that follows for each index into `slots`, or into `successors`. */
#define TDW_FOR_EACH_EDGE(edge, start, row)                                                        \
    for (int32_t edge = (start)[row], edge##_end = (start)[(row) + 1]; (edge) < edge##_end;        \
         (edge)++)

static inline int32_t tdw_dag_edges(const tdw_dag *dag)
{
    return dag->row_start[dag->nodes];
}

/* The entries of a node's row that are below `slot_limit`. */
static inline int32_t tdw_dag_needs(const tdw_dag *dag, int32_t node, int32_t slot_limit)
{
    int32_t needs = 0;
    TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
        needs += dag->slots[edge] < slot_limit;
    return needs;
}

/* Whether a node has no successor on this rank. */
static inline bool tdw_dag_is_sink(const tdw_dag *dag, int32_t node)
{
    int32_t first = dag->successor_start[node];
    return first == dag->successor_start[node + 1] || dag->successors[first] < 0;
}

/* List successors. An export is a node that another rank reads: `exported` names each one's. */
tdw_status tdw_dag_transpose(tdw_dag *dag, const int32_t *exported, int32_t exports);

int64_t tdw_dag_bytes(const tdw_dag *dag);
void tdw_dag_free(tdw_dag *dag);

#endif
