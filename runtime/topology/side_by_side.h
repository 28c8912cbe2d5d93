/* Sharing the graphs of one creation among the workers. */
#ifndef TDW_TOPOLOGY_SIDE_BY_SIDE_H
#define TDW_TOPOLOGY_SIDE_BY_SIDE_H

#include "core/runtime.h"

typedef tdw_status tdw_graph_step(void *context, int32_t graph);

/* Take a step for each of `count` graphs, or fail with the status and message of one that did. */
tdw_status tdw_side_by_side(tdw_runtime *runtime, int32_t count, tdw_graph_step *step,
                            void *context);

#endif
