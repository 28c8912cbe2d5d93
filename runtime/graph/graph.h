/* The public handle of a graph. */
#ifndef TDW_GRAPH_GRAPH_H
#define TDW_GRAPH_GRAPH_H

#include "run/engine.h"

struct tdw_graph {
    tdw_runtime *runtime;
    tdw_executable executable;
    tdw_carried carried;
    bool has_rows;
    tdw_clustering clustering;
    int64_t expected_runs;
    _Atomic bool driven; /* between tdw_graph_begin() and tdw_graph_end() */
};

static inline const tdw_topology *tdw_topology_of(const tdw_graph *graph)
{
    return &graph->executable.topology;
}

/* Check that the graph is not NULL and that this is its creating thread, outside any callback. */
static inline tdw_status tdw_graph_check_creator(const tdw_graph *graph, const char *function)
{
    if (!graph)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the graph is NULL", function);
    return tdw_runtime_check_creator(graph->runtime, function);
}

/* Check that a collective call can be made. If not, return without communicating. */
static inline tdw_status tdw_graph_check_collective(const tdw_graph *graph, const char *function)
{
    if (!graph)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the graph is NULL", function);
    return tdw_runtime_check_collective(graph->runtime, function);
}

static inline tdw_status tdw_graph_check_rows(const tdw_graph *graph, const char *function)
{
    return graph->has_rows
               ? TDW_OK
               : tdw_fail(TDW_ERROR_USAGE, "%s needs the rows, which TDW_ROWS_DISCARD did not keep",
                          function);
}

/* For tests: run in one way from now on. A connected rank has clusters in place of the serial loop,
 * and a rank whose clusters would gain nothing has another way. Single nodes cannot be
 * interleaved, so asking for that has them gathered, if the rank is connected and has one worker.
 */
tdw_status tdw_graph_force_way(tdw_graph *graph, tdw_way way, bool interleaved, double node_ns);

/* The way of the current plan. */
tdw_way tdw_graph_way(tdw_graph *graph, bool *interleaved);

#endif
