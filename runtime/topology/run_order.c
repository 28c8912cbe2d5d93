/* A pipelined wavefront crosses ranks faster along some axes than others, so the sum of its
 * distances misjudges when it arrives. Taking the axes in turn comes close to the best
 * order, whichever axis is slowest and however the ranks plan. */
#include "topology/run_order.h"

#include <stdlib.h>

int32_t tdw_first_stage(const tdw_topology *topology)
{
    int32_t first = topology->dag.nodes > 0 ? INT32_MAX : 0;
    for (int32_t node = 0; node < topology->dag.nodes && first > 0; node++)
        first = TDW_MIN(first, topology->stage[node]);
    return first;
}

/* The longest step in rank to a neighbour that is under `limit`, or zero. It is negative if values
 * flow towards lower ranks. */
static int32_t find_step(const tdw_topology *topology, int32_t rank, int32_t limit)
{
    int32_t longest = 0;
    for (int32_t k = 0; k < topology->neighbours; k++) {
        const tdw_neighbour *own = &topology->neighbour[k], *next = own + 1;
        int32_t step =
            own->first_import[TDW_DIRECT] < next->first_import[TDW_DIRECT]   ? rank - own->rank
            : own->first_export[TDW_DIRECT] < next->first_export[TDW_DIRECT] ? own->rank - rank
                                                                             : 0;
        longest = abs(step) < limit && abs(step) > abs(longest) ? step : longest;
    }
    return longest;
}

/* The rank's number, were ranks numbered from the source's corner, or -1 if they form no grid. */
static int32_t place_from_source(const tdw_topology *topology, int32_t rank, int32_t ranks,
                                 int32_t first_stage)
{
    int32_t order = 0, hops = 0;
    for (int32_t span = ranks, step; (step = find_step(topology, rank, span)) != 0;) {
        const int32_t stride = abs(step), place = rank % span / stride;
        if (span % stride != 0)
            return -1;
        const int32_t distance = step > 0 ? place : span / stride - 1 - place;
        order += distance * stride;
        hops += distance;
        span = stride;
    }
    return hops == first_stage ? order : -1;
}

int32_t tdw_run_order_by_ranks(const tdw_topology *topology, int32_t rank, int32_t ranks,
                               int32_t workers)
{
    enum { TIES = 64 };
    const int32_t first_stage = tdw_first_stage(topology);
    const int32_t place = place_from_source(topology, rank, ranks, first_stage);
    if (workers == 1)
        return place >= 0 ? place : first_stage;
    /* Several workers carry a wavefront along all axes at much the same speed. */
    int64_t order = (int64_t)first_stage * TIES + (int64_t)TDW_MAX(place, 0) * TIES / ranks;
    return (int32_t)TDW_MIN(order, TDW_LAST_RUN_ORDER);
}

int32_t tdw_run_order_by_levels(const tdw_topology *topology, const uint32_t *level)
{
    int64_t after = 0;
    for (int32_t node = 0; node < topology->dag.nodes; node++)
        after += topology->levels - level[node];
    after /= TDW_MAX(topology->dag.nodes, 1);
    return (int32_t)TDW_MAX(TDW_LAST_RUN_ORDER - after, 0);
}
