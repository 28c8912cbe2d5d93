/* Reducing over a graph run: each worker's batches add into that worker's accumulator. */
#include "numeric/reduce.h"
#include "graph/graph.h"
#include "numeric/ranks.h"

#include <tideway/graph_numeric.h>

typedef struct accumulation {
    const tdw_job *job;
    tdw_graph_fold *body;
    void *context;
} accumulation;

static int accumulate(void *context, const tdw_batch *batch)
{
    const accumulation *run = context;
    return run->body(run->context, batch, tdw_job_slot(run->job, batch->worker));
}

static tdw_status prepare(tdw_job *job, bool has_body, const tdw_monoid *monoid,
                          const void *initial, const void *result)
{
    TRY(tdw_job_use_body(job, has_body, monoid, initial, result));
    if (!job->algebra.commutes)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a graph's nodes run in no fixed order, so the monoid must commute. If it "
                        "does, set its commutes field");
    return tdw_job_reserve(job, TDW_SLOTS_BY_WORKER, job->workers);
}

/* The ranks agree before the run, so that no body runs if an argument is bad on any of them. */
static tdw_status run_and_deliver(tdw_graph *graph, tdw_job *job, tdw_status status,
                                  accumulation run, void *result)
{
    TRY(tdw_job_agree_to_combine(job, status, NULL));
    TRY(tdw_graph_execute(graph, TDW_OK, TDW_CALL_GRAPH_REDUCE, 0, accumulate, &run));
    tdw_job_join_slots(job, job->total);
    return tdw_job_deliver(job, result);
}

tdw_status tdw_graph_reduce(tdw_graph *graph, tdw_graph_fold *body, void *context,
                            const tdw_monoid *monoid, const void *initial, void *result)
{
    tdw_job job;
    TRY(tdw_graph_check_collective(graph, __func__));
    TRY(tdw_job_begin(&job, __func__, graph->runtime, TDW_SCOPE_RANKS, TDW_CALL_GRAPH_REDUCE));
    tdw_status status = prepare(&job, body != NULL, monoid, initial, result);
    return tdw_job_end(
        &job, run_and_deliver(graph, &job, status, (accumulation){&job, body, context}, result));
}
