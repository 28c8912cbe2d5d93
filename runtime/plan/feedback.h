/* Choosing few edges whose removal leaves no cycle. */
#ifndef TDW_PLAN_FEEDBACK_H
#define TDW_PLAN_FEEDBACK_H

#include "plan/dag.h"

/* Give each node of a graph with cycles, and no ghosts, a position. The edges to remove are those
 * whose predecessor's position is not below their node's. */
tdw_status tdw_feedback_order(const tdw_dag *graph, int32_t *position);

#endif
