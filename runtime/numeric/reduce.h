/* What reductions over loops and over graphs share. */
#ifndef TDW_NUMERIC_REDUCE_H
#define TDW_NUMERIC_REDUCE_H

#include "numeric/job.h"

/* Check the arguments of a reduction in which a body accumulates. */
tdw_status tdw_job_use_body(tdw_job *job, bool has_body, const tdw_monoid *monoid,
                            const void *initial, const void *result);

#endif
