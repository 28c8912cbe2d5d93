/** @file
 * Many runs in flight: of several graphs, or of one graph with several contexts.
 *
 * Runs fill each other's idle time, and the ranks agree on their status once, at the wait.
 */
#ifndef TIDEWAY_RUN_H
#define TIDEWAY_RUN_H

#include <tideway/graph_numeric.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most runs that are open at once on a rank. Others wait for their turn. */
#define TDW_MAX_OPEN_RUNS 64

/** Runs that are waited for together. */
typedef struct tdw_run_set tdw_run_set;

/** Options of a run set. */
typedef struct tdw_run_set_options {
    /**
     * The most runs that are open at once on this rank. A run is *open* from its first node until
     * its values are packed and its finish callback has returned. It has a buffer meanwhile: a
     * number below this one that no other open run of the set has. Default: TDW_MAX_OPEN_RUNS.
     */
    int32_t most_open;
    /** Non-zero to let finishers run on several workers at once. Default: one at a time. */
    int32_t concurrent_finishers;
    /**
     * Non-zero to promise that no body cancels. A rank then joins the wait's agreement once its
     * values have all come and gone, and runs its last nodes meanwhile. If a body does cancel after
     * that, the wait fails on its rank, and the next collective call on every rank.
     */
    int32_t never_cancels;
    int32_t reserved_word; /**< Zero. */
    int64_t reserved[6];   /**< Zero. */
} tdw_run_set_options;

/** Use a run's results on this rank, before its buffer is reused. Return non-zero to cancel. */
typedef int tdw_run_finisher(void *context, int32_t buffer);

/**
 * What a run does. The start copies `payload`, `follows`, `monoid` and `initial`. All else that it
 * points to must last until the wait.
 *
 * A set numbers its runs in the order of their starts, from 1, and anew after each wait. Where a
 * number is asked for, 0 means no run.
 */
typedef struct tdw_run_spec {
    tdw_graph_body *body;       /**< Runs the nodes, unless fold does. */
    void *context;              /**< For each of the run's callbacks. */
    const tdw_payload *payload; /**< Default: what the graph carries. */

    /** Earlier runs that finish on this rank before this one runs a node or stores a ghost here. */
    const int32_t *follows;
    int32_t follows_count; /**< Of follows. */

    /** An earlier run that finishes on this rank before this one does, as for a sum in order. */
    int32_t finishes_after;
    /** Called on every rank, once the run's nodes are done there, while other runs go on. */
    tdw_run_finisher *finish;

    tdw_graph_fold *fold;     /**< In place of body: reduce, as tdw_graph_reduce() does. */
    const tdw_monoid *monoid; /**< With fold. */
    const void *initial;      /**< With fold. */
    void *result;             /**< With fold. A successful wait writes it. */

    int64_t reserved[6]; /**< Zero. */
} tdw_run_spec;

/** Make an empty set. @p options may be NULL. Collective. */
TDW_API tdw_status tdw_run_set_create(tdw_runtime *runtime, const tdw_run_set_options *options,
                                      tdw_run_set **set);

/**
 * Free a set and set the handle to NULL, which it may already be.
 *
 * Local, on any thread, while no other call is using the runtime. Runs that were not waited for are
 * cancelled. If there are other ranks, the next collective call then fails on all of them.
 */
TDW_API tdw_status tdw_run_set_destroy(tdw_run_set **set);

/**
 * Start a run of @p graph, and give its number in the set unless @p number is NULL.
 *
 * Collective, but it waits for no other rank: what goes wrong on one rank, a bad spec included, is
 * returned by tdw_run_set_wait(), which must follow. Other calls may come in between. Workers start
 * at once, but OpenMP's threads, worker 0 and notices between hosts move only in Tideway's calls.
 */
TDW_API tdw_status tdw_graph_start(tdw_graph *graph, tdw_run_set *set, const tdw_run_spec *spec,
                                   int32_t *number);

/**
 * Move the runs on, and set @p done to whether this rank's part of the set has finished or stopped.
 *
 * Local, on the creating thread. It runs a few batches if no other thread can.
 */
TDW_API tdw_status tdw_run_set_test(tdw_run_set *set, int32_t *done);

/**
 * Finish the set's runs, and agree on their status. The set is then empty.
 *
 * Collective. A failure stops every run of the set, and none changes its lagged values or result.
 *
 * @retval TDW_CANCELLED on every rank if any callback returned non-zero.
 */
TDW_API tdw_status tdw_run_set_wait(tdw_run_set *set);

/**
 * Name the node and the reason for which a callback cancels its run: `return tdw_cancel(...)`.
 *
 * Local, on the callback's thread, or just before tdw_graph_cancel(). @p node is a row of the
 * run's graph. @p reason is copied, up to 255 bytes, and may be NULL. This returns 1.
 */
TDW_API int tdw_cancel(int32_t node, const char *reason);

/** Why runs were cancelled. */
typedef struct tdw_cancellation {
    int64_t id;          /**< The node that tdw_cancel() named. */
    int32_t named;       /**< Zero if no callback named one, in which case so is all else. */
    int32_t rank;        /**< Its owner. */
    int32_t node;        /**< Its row there. */
    int32_t run;         /**< The run's number in its set, or 1 if it had no set. */
    char reason[256];    /**< What tdw_cancel() was given. */
    int64_t reserved[4]; /**< Zero. */
} tdw_cancellation;

/**
 * Say why the latest run or wait returned TDW_CANCELLED.
 *
 * Local, on the creating thread. Every rank gets the same answer: of the nodes that were named, the
 * one with the lowest id in the earliest run.
 */
TDW_API tdw_status tdw_runtime_cancellation(tdw_runtime *runtime, tdw_cancellation *cancellation);

#ifdef __cplusplus
}
#endif

#endif
