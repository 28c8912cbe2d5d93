/** @file
 * Seeing what a runtime and its graphs do.
 */
#ifndef TIDEWAY_INSPECT_H
#define TIDEWAY_INSPECT_H

#include <tideway/graph.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Totals since the runtime was created.
 *
 * Times add up over workers, within graph runs and loops. They and the imbalance are zero unless
 * the runtime's options, TIDEWAY_STATS or TIDEWAY_TRACE switched timing on.
 */
typedef struct tdw_statistics {
    double body_seconds;       /**< In callbacks. */
    double scheduling_seconds; /**< Planning, releasing and splitting work, and moving notices. */
    double waiting_seconds;    /**< With nothing to do. */
    double parallelism;        /**< Work over span of the plans that ran, counting nodes. */
    double imbalance;          /**< The greatest rank's time in bodies, over the mean. */
    int64_t runs;              /**< Graph runs that succeeded. */
    int64_t nodes;             /**< Their nodes. */
    int64_t clusters;          /**< The units that those were scheduled in. */
    int64_t steals;            /**< Of clusters, nodes and parts of loops. */
    int64_t notices;           /**< Packed sends to a neighbour. */
    int64_t bytes;             /**< Of the payloads in them. */
    int64_t waits;             /**< Agreements on the status of runs that succeeded. */
    int64_t most_open_runs;    /**< At one time, on any one rank. */
    int64_t early_notices;     /**< Notices that were set aside until their run could take them. */
    int64_t reserved[5];       /**< Zero. */
} tdw_statistics;

/**
 * Report this rank's statistics and the whole job's. Either may be NULL.
 *
 * Collective, with no runs in flight. The job's `parallelism` is all nodes over the longest paths
 * of the graphs that ran. Without timing, it may leave out graphs that have been destroyed.
 */
TDW_API tdw_status tdw_runtime_statistics(tdw_runtime *runtime, tdw_statistics *rank,
                                          tdw_statistics *job);

/** What tdw_graph_write_dot() draws. */
typedef enum tdw_view {
    TDW_VIEW_NODES = 0, /**< Every node, by id. Lagged edges are dashed. */
    TDW_VIEW_PLAN = 1   /**< Every cluster, with its size, coloured by its worker. */
} tdw_view;

/** Write all ranks' parts of a graph as one Graphviz file, at rank 0's @p path. Collective. */
TDW_API tdw_status tdw_graph_write_dot(const tdw_graph *graph, tdw_view view, const char *path);

#ifdef __cplusplus
}
#endif

#endif
