/* A loop over graphs that brings a worker's failure back to the creating thread. */
#include "topology/side_by_side.h"

#include <stdio.h>
#include <tideway/loop.h>

struct steps {
    tdw_graph_step *step;
    void *context;
    _Atomic bool failed;
    tdw_status failure;
    char message[TDW_MESSAGE_BYTES];
};

static int take_steps(void *context, const tdw_span *span)
{
    struct steps *steps = context;
    TDW_FOR_EACH(graph, span) {
        tdw_status status = steps->step(steps->context, (int32_t)graph);
        if (status == TDW_OK)
            continue;
        if (!atomic_exchange(&steps->failed, true)) {
            steps->failure = status;
            snprintf(steps->message, sizeof steps->message, "%s", tdw_last_error());
        }
        return 1;
    }
    return 0;
}

tdw_status tdw_side_by_side(tdw_runtime *runtime, int32_t count, tdw_graph_step *step,
                            void *context)
{
    if (count < 2 || runtime->pool->workers == 1) {
        for (int32_t graph = 0; graph < count; graph++)
            TRY(step(context, graph));
        return TDW_OK;
    }
    struct steps steps = {.step = step, .context = context};
    tdw_status status = tdw_loop_run(runtime, (tdw_range){0, count, 1}, NULL, take_steps, &steps);
    return steps.failed ? tdw_fail(steps.failure, "%s", steps.message) : status;
}
