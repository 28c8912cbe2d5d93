/* A loop whose body may fail. */
#include "sparse/parallel.h"

#include "base/common.h"

#include <stdio.h>
#include <tideway/loop.h>

struct steps {
    set_up_step *step;
    void *context;
    atomic_bool failed;
    tdw_status status;
    char message[TDW_MESSAGE_BYTES];
};

static int take_steps(void *context, const tdw_span *span)
{
    struct steps *steps = context;
    TDW_FOR_EACH(index, span) {
        tdw_status status = steps->step(steps->context, (int32_t)index, span->worker);
        if (status == TDW_OK)
            continue;
        /* Relaxed: the exchange only picks the writer, and the end of the loop publishes. */
        if (!atomic_exchange_explicit(&steps->failed, true, memory_order_relaxed)) {
            steps->status = status;
            snprintf(steps->message, sizeof steps->message, "%s", tdw_last_error());
        }
        return 1;
    }
    return 0;
}

tdw_status tdw_sparse_for_each(tdw_runtime *runtime, int32_t count, set_up_step *step,
                               void *context)
{
    struct steps steps = {.step = step, .context = context};
    tdw_status status = tdw_loop_run(runtime, (tdw_range){0, count, 1}, NULL, take_steps, &steps);
    return status == TDW_CANCELLED ? tdw_fail(steps.status, "%s", steps.message) : status;
}
