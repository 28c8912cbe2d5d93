/* Blocks: long stretches of the order that no edge enters or leaves, such as the directions of a
 * sweep that is one graph. A cluster that mixed two would make each wait for the other. */
#include "plan/passes.h"

enum { SHORTEST_BLOCK_NS = 20000 };

/* Until there are clusters, their array holds each node's position. */
static tdw_status find_positions(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_topology *topology = work->problem.topology;
    for (int32_t k = from; k < to && !topology->in_order; k++)
        work->clusters.of_node[topology->order[k]] = k;
    return TDW_OK;
}

/* A node with no predecessor may start a block, until a later one reaches back past it. */
static tdw_status find_blocks(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_topology *topology = work->problem.topology;
    const tdw_dag dag = work->dag;
    const int32_t *position = topology->in_order ? topology->order : work->clusters.of_node;
    int32_t *first = work->groups.first, last = work->groups.count - 1;
    double by_time = TDW_MIN(SHORTEST_BLOCK_NS / work->problem.node_ns, dag.nodes);
    int32_t shortest = TDW_MAX(dag.nodes / (TDW_MOST_BLOCKS - 1) + 1, (int32_t)by_time);
    for (int32_t k = from; k < to; k++) {
        int32_t earliest = k;
        TDW_FOR_EACH_EDGE(edge, dag.row_start, topology->order[k])
            if (tdw_dag_is_node(&dag, dag.slots[edge])) {
                earliest = last > 0 ? TDW_MIN(earliest, position[dag.slots[edge]]) : 0;
                if (last == 0)
                    break;
            }
        while (first[last] > earliest)
            last--;
        if (earliest == k && k - first[last] >= shortest && dag.nodes - k >= shortest)
            first[++last] = k;
    }
    work->groups.count = last + 1;
    first[last + 1] = dag.nodes;
    return TDW_OK;
}

tdw_pass *const tdw_blocking_passes[] = {find_positions, find_blocks, NULL};
