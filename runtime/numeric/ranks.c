/* Agreeing on a job, and combining its ranks' partials. */
#include "numeric/ranks.h"

#include "numeric/exact.h"

uint64_t tdw_job_digest(const tdw_job *job)
{
    const tdw_algebra *algebra = &job->algebra;
    /* A custom value may have padding, so only built-in initial values can be compared. */
    uint64_t initial[2] = {0, 0};
    if (job->initial && algebra->operation != TDW_OP_CUSTOM)
        memcpy(initial, job->initial, algebra->value_size);
    if (job->initial && algebra->locator)
        memcpy(&initial[1], (const char *)job->initial + offsetof(tdw_located, location), 8);
    uint64_t kind = (uint64_t)algebra->operation << 8 | (uint64_t)algebra->type << 3 |
                    (uint64_t)algebra->commutes << 2 | (uint64_t)!algebra->identity << 1 |
                    !job->initial;
    const uint64_t words[] = {kind << 32 | algebra->size, algebra->alignment << 32 | job->terms,
                              initial[0], initial[1]};
    uint64_t digest = 0;
    for (size_t k = 0; k < TDW_COUNT(words); k++)
        digest = tdw_mix(digest + words[k]);
    return digest;
}

const char *tdw_job_digested(const tdw_job *job)
{
    return job->call == TDW_CALL_SCAN
               ? "the monoid, the initial value, the kind of scan, or having a total or a transform"
               : "the monoid or the initial value";
}

tdw_status tdw_job_find_offset(const tdw_job *job, int64_t count, int64_t *offset)
{
    *offset = 0;
    if (!job->across_ranks || !job->algebra.locator)
        return TDW_OK;
    TRY(tdw_job_agree(job, TDW_OK));
    return tdw_comm_sum_before(&job->runtime->comm, count, offset);
}

/* Where there is an identity, a rank always has a value, so the byte that says so stays behind. */
static void join_unaligned(void *context, const void *earlier, void *later)
{
    const tdw_job *job = context;
    const size_t bytes = job->combination.bytes;
    job->spare[0][job->algebra.size] = job->spare[1][job->algebra.size] = true;
    tdw_copy(job->spare[0], earlier, bytes);
    tdw_copy(job->spare[1], later, bytes);
    tdw_partial_join(&job->algebra, job->spare[0], job->spare[1]);
    tdw_copy(later, job->spare[0], bytes);
}

tdw_status tdw_job_agree_to_combine(tdw_job *job, tdw_status status, const char *partial)
{
    const tdw_algebra *algebra = &job->algebra;
    if (status == TDW_OK && job->across_ranks) {
        job->combining = true;
        job->combination = (tdw_combination){.operation = algebra->operation,
                                             .type = algebra->type,
                                             .bytes = algebra->size + !algebra->identity,
                                             .commutes = algebra->commutes,
                                             .join = join_unaligned,
                                             .context = job};
        status = tdw_partials_open(&job->runtime->comm, &job->combination, partial);
    }
    return tdw_job_agree(job, status);
}

void tdw_job_join_slots(const tdw_job *job, char *partial)
{
    const tdw_algebra *algebra = &job->algebra;
    for (int64_t slot = 0; slot < job->slot_count; slot++)
        tdw_partial_join(algebra, partial, tdw_job_slot(job, slot));
    tdw_partial_fall_back(algebra, partial);
    if (job->across_ranks && tdw_algebra_is_exact(algebra))
        tdw_exact_carry((tdw_exact_sum *)partial);
}

tdw_status tdw_job_deliver(tdw_job *job, void *result)
{
    if (job->across_ranks)
        TRY(tdw_partials_all(&job->runtime->comm, &job->combination, job->total));
    return tdw_partial_export(&job->algebra, job->total, result);
}

tdw_status tdw_job_start_after_lower_ranks(tdw_job *job)
{
    if (!job->across_ranks)
        return TDW_OK;
    const tdw_algebra *algebra = &job->algebra;
    tdw_comm *comm = &job->runtime->comm;
    char *mine = job->exchanged[0], *before = job->exchanged[1];
    tdw_partial_copy(algebra, mine, job->total);
    tdw_partial_reset(algebra, before);
    tdw_job_join_slots(job, mine);
    TRY(tdw_job_agree_to_combine(job, TDW_OK, mine));
    TRY(tdw_partials_before(comm, &job->combination, mine, before));
    if (comm->rank > 0)
        tdw_partial_copy(algebra, job->total, before);
    return TDW_OK;
}

tdw_status tdw_job_take_last_total(tdw_job *job)
{
    if (!job->across_ranks)
        return TDW_OK;
    tdw_comm *comm = &job->runtime->comm;
    return tdw_comm_broadcast(comm, job->total, (int)job->algebra.size + 1, comm->ranks - 1);
}
