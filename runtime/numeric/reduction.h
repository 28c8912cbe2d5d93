/* A reduction from its call to its result, in any scope. */
#ifndef TDW_NUMERIC_REDUCTION_H
#define TDW_NUMERIC_REDUCTION_H

#include "numeric/job.h"

/* This rank's share of a job whose monoid is checked. It offers its totals, or in a local scope may
 * write the result itself. */
typedef tdw_status tdw_local_reduction(tdw_job *job, void *arguments);

typedef struct tdw_reduction_call {
    const char *function;
    tdw_runtime *runtime;
    tdw_scope scope;
    const tdw_monoid *monoid;
    const void *initial;
    void *result;
} tdw_reduction_call;

tdw_status tdw_reduction_run(const tdw_reduction_call *call, tdw_local_reduction *reduce,
                             void *arguments);

#endif
