/* Finishing a reduction over ranks at once, or starting it and waiting for it later. */
#include "numeric/reduction.h"

#include "base/memory.h"
#include "numeric/ranks.h"

/* What a started reduction has beside its place in the runtime, unless memory was short. */
typedef struct tdw_started_job {
    tdw_job job;
    bool follows; /* its totals were too large to ride, and their own collective is under way */
    tdw_status followed; /* whether that could start */
} started_job;

static tdw_status reduce_locally(tdw_job *job, const tdw_reduction_call *call,
                                 tdw_local_reduction *reduce, void *arguments)
{
    job->result = call->result;
    TRY(tdw_job_use_monoid(job, call->monoid, call->initial));
    return reduce(job, arguments);
}

/* Agreements close in order, so every rank starts these in the same order. */
static void follow_agreement(void *context)
{
    started_job *started = context;
    tdw_job *job = &started->job;
    started->follows = !job->enclosed;
    if (started->follows)
        started->followed = tdw_partials_start(&job->runtime->comm, &job->combination, job->totals);
}

static tdw_status start(const tdw_stack_job *local, const tdw_reduction_call *call,
                        tdw_local_reduction *reduce, void *arguments)
{
    tdw_runtime *runtime = call->runtime;
    if (runtime->reductions_started == TDW_MAX_STARTED)
        return tdw_fail(TDW_ERROR_LIMIT, "%s: %d reductions are started already. Wait for one",
                        call->function, TDW_MAX_STARTED);
    tdw_started_reduction *place = runtime->started;
    while (place->in_use)
        place++;

    started_job *started = NULL;
    tdw_status status = tdw_runtime_take_deferred(runtime);
    if (status == TDW_OK)
        status = TDW_NEW(started, 1);
    if (status == TDW_OK) {
        tdw_job_move(&started->job, local);
        status = reduce_locally(&started->job, call, reduce, arguments);
    }
    tdw_job *job = started ? &started->job : NULL;
    status = tdw_jobs_start_agreement(job, &runtime->comm, &place->agreement, status,
                                      TDW_CALL_REDUCE_START,
                                      status == TDW_OK ? tdw_job_hash(job) : 0, follow_agreement);
    if (status != TDW_OK) {
        if (job)
            tdw_job_end(job, status);
        tdw_free(started);
        return status;
    }
    place->in_use = true;
    place->result = call->result;
    place->job = started;
    runtime->reductions_started++;
    return TDW_OK;
}

tdw_status tdw_reduction_run(const tdw_reduction_call *call, tdw_local_reduction *reduce,
                             void *arguments)
{
    tdw_stack_job local;
    tdw_job *job = &local.job;
    TRY(tdw_job_begin(&local, call->function, call->runtime, call->scope, TDW_CALL_REDUCE));
    if (job->starts)
        return start(&local, call, reduce, arguments);
    tdw_status status = tdw_job_combine(job, reduce_locally(job, call, reduce, arguments));
    return tdw_job_end(job, status == TDW_OK && job->totals ? tdw_job_export(job) : status);
}

static tdw_status finish(tdw_runtime *runtime, tdw_started_reduction *place)
{
    tdw_comm *comm = &runtime->comm;
    TRY(tdw_agreement_wait(comm, &place->agreement));
    TRY(tdw_agreement_result(comm, &place->agreement, tdw_job_hashed(TDW_CALL_REDUCE)));
    tdw_job *job = &place->job->job;
    tdw_jobs_take_enclosed(job, &place->agreement);
    if (place->job->follows) {
        if (place->job->followed != TDW_OK)
            return tdw_fail(place->job->followed, "MPI could not start a reduction");
        TRY(tdw_partials_wait(comm, &job->combination));
    }
    return tdw_job_export(job);
}

tdw_status tdw_reduce_wait(tdw_runtime *runtime, void *result)
{
    /* A wait makes no agreement of its own, so a deferred failure is left for the next call. */
    TRY(tdw_runtime_check_creator(runtime, __func__));
    if (tdw_comm_finalised(&runtime->comm)) /* a rank that has left still lets it end */
        return tdw_runtime_check_mpi(runtime, __func__);
    tdw_started_reduction *oldest = NULL;
    for (tdw_started_reduction *place = runtime->started;
         place < runtime->started + TDW_MAX_STARTED; place++)
        if (place->in_use && place->result == result &&
            (!oldest || place->agreement.number < oldest->agreement.number))
            oldest = place;
    if (!oldest)
        return tdw_fail(TDW_ERROR_USAGE, "%s: no reduction was started with this result", __func__);

    tdw_status status = finish(runtime, oldest);
    if (oldest->job)
        tdw_job_end(&oldest->job->job, status);
    tdw_free(oldest->job);
    oldest->in_use = false;
    runtime->reductions_started--;
    return status;
}
