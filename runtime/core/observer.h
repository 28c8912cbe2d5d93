/* A runtime's statistics and its trace. */
#ifndef TDW_CORE_OBSERVER_H
#define TDW_CORE_OBSERVER_H

#include "base/error.h"
#include "base/recorder.h"

#include <tideway/inspect.h>

typedef struct tdw_observer {
    /* Of the graph runs that succeeded. */
    int64_t runs, waits, nodes, clusters, notices, early_notices, bytes, most_open;
    double span; /* of this rank's plans, in nodes */
    int64_t global_span;
    int64_t unspanned_nodes;                     /* those that it leaves out */
    tdw_status (*prepare)(tdw_runtime *runtime); /* if not NULL, call it before reading these */

    tdw_recorder *recorders; /* per worker, or NULL if nothing is timed */
    bool prints, traces;     /* the same on every rank */
    bool has_finished;
    char *trace_path; /* on rank 0 */
    int64_t origin;   /* of the trace, on this rank's clock */
} tdw_observer;

/* Collective, once the pool exists. Free the observer whatever this returns. */
tdw_status tdw_observer_start(tdw_runtime *runtime, const tdw_runtime_options *options);

/* Collective. Print the statistics and write the trace, if they were asked for, and once. */
tdw_status tdw_observer_finish(tdw_runtime *runtime);

void tdw_observer_free(tdw_runtime *runtime);

/* Collective. */
tdw_status tdw_trace_write(tdw_runtime *runtime);

#endif
