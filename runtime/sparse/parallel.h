/* Sharing a step of the set-up among this rank's workers. */
#ifndef TDW_SPARSE_PARALLEL_H
#define TDW_SPARSE_PARALLEL_H

#include "base/error.h"

#include <tideway/runtime.h>

typedef tdw_status set_up_step(void *context, int32_t index, int32_t worker);

/* Do `step` for each index below `count`. A failure's status and message reach this thread. */
tdw_status tdw_sparse_for_each(tdw_runtime *runtime, int32_t count, set_up_step *step,
                               void *context);

#endif
