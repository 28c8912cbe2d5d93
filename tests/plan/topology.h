/* Topologies for the planner's tests, made without a runtime. */
#ifndef TESTS_PLAN_TOPOLOGY_H
#define TESTS_PLAN_TOPOLOGY_H

#include "support/model.h"
#include "topology/topology.h"

/* A rank that holds the first `kept` nodes of each of several copies of a model. One neighbour has
 * the rest, if any. Release it with tdw_topology_free(). */
tdw_topology topology_of_first(const struct model *model, int32_t kept, int32_t copies);

static inline tdw_topology topology_of(const struct model *model)
{
    return topology_of_first(model, model->nodes, 1);
}

#endif
