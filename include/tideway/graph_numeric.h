/** @file
 * Where graphs meet reductions and scans: reducing over a run, and building from callbacks.
 */
#ifndef TIDEWAY_GRAPH_NUMERIC_H
#define TIDEWAY_GRAPH_NUMERIC_H

#include <tideway/graph.h>
#include <tideway/numeric.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Run a batch's nodes and fold their values into @p accumulator. Return non-zero to cancel. */
typedef int tdw_graph_fold(void *context, const tdw_batch *batch, void *accumulator);

/** Set `counts[row]` to the number of predecessors of each of @p rows. Non-zero cancels. */
typedef int tdw_row_counter(void *context, const tdw_span *rows, int64_t *counts);

/** Write the predecessors of each of @p rows from `after[row_start[row]]` on. Non-zero cancels. */
typedef int tdw_row_filler(void *context, const tdw_span *rows, const int64_t *row_start,
                           int64_t *after);

/**
 * Like tdw_graph_run(), and give every rank the combination of what all bodies accumulated.
 *
 * Collective. The monoid must commute and have an identity. @p initial and the accumulator are as
 * in tdw_loop_reduce(). Nodes meet accumulators in an order that varies, so a floating-point sum
 * has the same bits on every run only with TDW_OP_REPRODUCIBLE_SUM.
 */
TDW_API tdw_status tdw_graph_reduce(tdw_graph *graph, tdw_graph_fold *body, void *context,
                                    const tdw_monoid *monoid, const void *initial, void *result);

/**
 * Like tdw_graph_create(), with rows that two callbacks give on this rank's workers.
 *
 * Collective. Leave the spec's row_start and after NULL. With a base of 1, rows and offsets count
 * from 1, so the callbacks' arrays are indexed as in Fortran.
 */
TDW_API tdw_status tdw_graph_generate(tdw_runtime *runtime, const tdw_graph_spec *spec,
                                      tdw_row_counter *count, tdw_row_filler *fill, void *context,
                                      tdw_graph **graph);

#ifdef __cplusplus
}
#endif

#endif
