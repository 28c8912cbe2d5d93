/* A run's reduction is a job on the heap, with a slot for each worker. */
#include "numeric/run_reduction.h"

#include "base/memory.h"
#include "numeric/ranks.h"
#include "numeric/slots.h"

static tdw_status prepare(tdw_job *job, const tdw_monoid *monoid, const void *initial, void *result)
{
    const tdw_algebra *algebra = &job->algebra;
    job->result = result;
    job->site = (uintptr_t)job;
    job->manner = TDW_ALONE; /* the workers may be busy with other runs */
    TRY(tdw_job_use_monoid(job, monoid, initial));
    TRY(tdw_job_check_accumulation(job));
    if (!tdw_algebra_has(algebra, TDW_ALL_COMMUTE))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a graph's nodes run in no fixed order, so the monoid must commute. If it "
                        "does, set its commutes field");
    TRY(tdw_job_reserve(job, job->workers, tdw_job_padded_slot(job)));
    for (int64_t slot = 0; slot < job->slot_count; slot++)
        tdw_partial_reset(algebra, tdw_job_slot(job, slot));
    job->argument_hash = tdw_job_hash(job); /* while the initial value is still there */
    return TDW_OK;
}

tdw_status tdw_run_reduction_create(tdw_runtime *runtime, const tdw_monoid *monoid,
                                    const void *initial, void *result, tdw_run_reduction **list,
                                    tdw_run_reduction **created)
{
    tdw_stack_job local;
    tdw_job *job;
    *created = NULL;
    TRY(tdw_job_begin(&local, "a graph reduce", runtime, TDW_SCOPE_RANKS, TDW_CALL_GRAPH_REDUCE));
    TRY(TDW_NEW(job, 1));
    tdw_job_move(job, &local);
    tdw_status status = prepare(job, monoid, initial, result);
    if (status != TDW_OK) {
        tdw_run_reductions_destroy(&job);
        return status;
    }
    while (*list)
        list = &(*list)->next;
    *list = *created = job;
    return TDW_OK;
}

void tdw_run_reductions_destroy(tdw_run_reduction **list)
{
    while (*list) {
        tdw_job *job = *list;
        *list = job->next;
        tdw_job_end(job, TDW_OK);
        tdw_free(job);
    }
}

void *tdw_run_reduction_accumulator(const tdw_run_reduction *reduction, int32_t worker)
{
    TDW_ASSERT(worker >= 0 && worker < reduction->slot_count);
    return tdw_job_slot(reduction, worker);
}

uint64_t tdw_run_reductions_hash(const tdw_run_reduction *list)
{
    uint64_t hash = 0;
    for (; list; list = list->next)
        hash = tdw_mix(hash + list->argument_hash);
    return hash;
}

static void join_workers(tdw_run_reduction *list)
{
    for (tdw_job *job = list; job; job = job->next) {
        if (!job->totals) {
            tdw_join_slots(job, job->slot_count);
            tdw_job_offer_totals(job, job->total, 1);
        }
    }
}

tdw_status tdw_run_reductions_start_agreement(tdw_run_reduction *list, tdw_comm *comm,
                                              tdw_agreement *agreement, tdw_status status,
                                              tdw_call call, uint64_t argument_hash)
{
    if (status == TDW_OK)
        join_workers(list);
    return tdw_jobs_start_agreement(list, comm, agreement, status, call, argument_hash, NULL);
}

tdw_status tdw_run_reductions_deliver(tdw_run_reduction *list, const tdw_agreement *agreement)
{
    join_workers(list);
    if (list && list->across_ranks)
        TRY(tdw_jobs_combine(list, agreement));
    for (const tdw_job *job = list; job; job = job->next)
        TRY(tdw_job_export(job));
    return TDW_OK;
}
