/* Reducing over a graph run: each worker's batches add into that worker's accumulator. */
#include "graph/graph.h"
#include "numeric/run_reduction.h"

#include <tideway/graph_numeric.h>

typedef struct accumulation {
    tdw_run_reduction *reduction;
    tdw_graph_fold *body;
    void *context;
} accumulation;

static int accumulate(void *context, const tdw_batch *batch)
{
    const accumulation *run = context;
    return run->body(run->context, batch,
                     tdw_run_reduction_accumulator(run->reduction, batch->worker));
}

/* The ranks agree before the run, so that no body runs if an argument is bad on any of them. */
static tdw_status run_and_deliver(tdw_graph *graph, tdw_status status, accumulation *run)
{
    static const char what[] = "the monoid or the initial value";
    tdw_comm *comm = &graph->runtime->comm;
    const uint64_t hash = tdw_run_reductions_hash(run->reduction);
    tdw_agreement agreement;
    TRY(tdw_comm_agree_on(comm, status, TDW_CALL_GRAPH_REDUCE, hash, what));
    TRY(tdw_graph_execute(graph, TDW_OK, TDW_CALL_GRAPH_REDUCE, 0, accumulate, run));
    TRY(tdw_run_reductions_start_agreement(run->reduction, comm, &agreement, TDW_OK, TDW_CALL_STEP,
                                           hash));
    TRY(tdw_agreement_wait(comm, &agreement));
    TRY(tdw_agreement_result(comm, &agreement, what));
    return tdw_run_reductions_deliver(run->reduction, &agreement);
}

tdw_status tdw_graph_reduce(tdw_graph *graph, tdw_graph_fold *body, void *context,
                            const tdw_monoid *monoid, const void *initial, void *result)
{
    tdw_run_reduction *list = NULL;
    accumulation run = {NULL, body, context};
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_status status = body ? tdw_run_reduction_create(graph->runtime, monoid, initial, result,
                                                        &list, &run.reduction)
                             : tdw_fail(TDW_ERROR_ARGUMENT, "the body is NULL");
    status = run_and_deliver(graph, status, &run);
    tdw_run_reductions_destroy(&list);
    return status;
}
