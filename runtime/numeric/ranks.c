/* Agreeing on a job, and combining its ranks' totals. */
#include "numeric/ranks.h"

uint64_t tdw_job_hash(const tdw_job *job)
{
    return tdw_algebra_hash(&job->algebra, job->initial) + tdw_mix(job->argument_hash);
}

const char *tdw_job_hashed(tdw_call call)
{
    return call == TDW_CALL_SCAN ? "the monoid, the initial value, the segments, the kind of scan, "
                                   "or having a total or a transform"
                                 : "the monoid, the initial value or the number of segments";
}

tdw_status tdw_job_find_offset(const tdw_job *job, int64_t count, int64_t *offset)
{
    *offset = 0;
    if (!job->across_ranks || !job->algebra.locator)
        return TDW_OK;
    TRY(tdw_job_agree(job, TDW_OK));
    return tdw_comm_sum_before(&job->runtime->comm, count, offset);
}

static int64_t *elements_of(const tdw_algebra *algebra, char *partial)
{
    return (int64_t *)(partial + algebra->size) + 1;
}

static void join_numbers(void *context, const void *earlier, void *later, int64_t count)
{
    const tdw_algebra *algebra = context;
    algebra->kernels->combine(later, earlier, later, count);
}

/* Each rank counts locations from 0, so a later total's move on by the elements before them. */
static void join_totals(void *context, const void *earlier, void *later, int64_t count)
{
    const tdw_job *job = context;
    const tdw_algebra *algebra = &job->algebra;
    const size_t bytes = job->combination.bytes;
    char *left = job->spare[0], *right = job->spare[1];
    for (size_t at = 0; at < (size_t)count * bytes; at += bytes) {
        left[algebra->size] = right[algebra->size] = true;
        tdw_copy(left, (const char *)earlier + at, bytes);
        tdw_copy(right, (char *)later + at, bytes);
        if (job->elements >= 0) {
            tdw_shift_locations(algebra, right, *elements_of(algebra, left));
            *elements_of(algebra, left) += *elements_of(algebra, right);
        }
        tdw_partial_join(algebra, left, right);
        tdw_copy((char *)later + at, left, bytes);
    }
}

void tdw_job_offer_totals(tdw_job *job, char *totals, int64_t count)
{
    const tdw_algebra *algebra = &job->algebra;
    const size_t stride = tdw_job_total_stride(job);
    job->totals = totals;
    job->total_count = count;
    if (!job->across_ranks)
        return;
    tdw_combination *how = &job->combination;
    const tdw_algebra *unit = algebra->kind == TDW_KIND_ARRAY ? algebra->inner : algebra;
    const bool numbers = tdw_algebra_is_plain(unit);
    how->operation = algebra->operation;
    how->type = algebra->type;
    how->bytes = numbers ? unit->size : stride;
    how->count = numbers ? count * algebra->length : count;
    how->commutes = tdw_algebra_has(algebra, TDW_ALL_COMMUTE) && job->elements < 0;
    how->join = numbers ? join_numbers : join_totals;
    how->context = numbers ? (void *)unit : job;
    for (size_t at = 0; !numbers && at < (size_t)count * stride; at += stride) {
        tdw_carry_exact_sums(algebra, totals + at);
        if (job->elements >= 0)
            *elements_of(algebra, totals + at) = job->elements;
    }
}

static size_t bytes_of_totals(const tdw_job *job)
{
    return job->combination.bytes * (size_t)job->combination.count;
}

static void join_enclosed(void *jobs, const void *earlier, void *later, int64_t count)
{
    (void)count;
    size_t at = 0;
    for (const tdw_job *job = jobs; job; job = job->next) {
        const tdw_combination *how = &job->combination;
        if (job->enclosed) {
            how->join(how->context, (const char *)earlier + at, (char *)later + at, how->count);
            at += bytes_of_totals(job);
        }
    }
}

tdw_status tdw_jobs_start_agreement(tdw_job *jobs, tdw_comm *comm, tdw_agreement *agreement,
                                    tdw_status status, tdw_call call, uint64_t argument_hash,
                                    void (*agreed)(void *jobs))
{
    char value[TDW_ENCLOSURE_BYTES];
    tdw_enclosure enclosure = {value, 0, join_enclosed, jobs, NULL, agreed};
    for (tdw_job *job = status == TDW_OK && comm->ranks > 1 ? jobs : NULL; job; job = job->next) {
        job->enclosed = bytes_of_totals(job) <= sizeof value - enclosure.bytes;
        if (job->enclosed) {
            tdw_copy(value + enclosure.bytes, job->totals, bytes_of_totals(job));
            enclosure.bytes += bytes_of_totals(job);
        }
    }
    return tdw_agreement_start_with(comm, agreement, status, call, argument_hash, &enclosure);
}

void tdw_jobs_take_enclosed(tdw_job *jobs, const tdw_agreement *agreement)
{
    const char *value = agreement->all.enclosed;
    for (tdw_job *job = jobs; job; job = job->next) {
        if (job->across_ranks && job->enclosed) {
            tdw_copy(job->totals, value, bytes_of_totals(job));
            value += bytes_of_totals(job);
        }
    }
}

tdw_status tdw_jobs_combine(tdw_job *jobs, const tdw_agreement *agreement)
{
    tdw_jobs_take_enclosed(jobs, agreement);
    for (tdw_job *job = jobs; job; job = job->next)
        if (job->across_ranks && !job->enclosed)
            TRY(tdw_partials_all(&job->runtime->comm, &job->combination, job->totals));
    return TDW_OK;
}

static tdw_status await_agreement(const tdw_job *job, tdw_agreement *agreement)
{
    tdw_comm *comm = &job->runtime->comm;
    TRY(tdw_agreement_wait(comm, agreement));
    return tdw_agreement_result(comm, agreement, tdw_job_hashed(job->call));
}

tdw_status tdw_job_combine(tdw_job *job, tdw_status status)
{
    if (!job->across_ranks || status != TDW_OK)
        return tdw_job_agree(job, status);
    tdw_agreement agreement;
    TRY(tdw_jobs_start_agreement(job, &job->runtime->comm, &agreement, TDW_OK, job->call,
                                 tdw_job_hash(job), NULL));
    TRY(await_agreement(job, &agreement));
    return tdw_jobs_combine(job, &agreement);
}

/* An allreduce does not show what the lower ranks alone have. */
tdw_status tdw_job_combine_lower(tdw_job *job, char *lower)
{
    tdw_comm *comm = &job->runtime->comm;
    job->enclosed =
        tdw_agreements_show_each_rank(comm) && bytes_of_totals(job) <= TDW_ENCLOSURE_BYTES;
    if (!job->enclosed) {
        TRY(tdw_job_agree(job, TDW_OK));
        return tdw_partials_before(comm, &job->combination, job->totals, lower);
    }
    tdw_agreement agreement;
    TRY(tdw_agreement_start_with(
        comm, &agreement, TDW_OK, job->call, tdw_job_hash(job),
        &(tdw_enclosure){job->totals, bytes_of_totals(job), join_enclosed, job, lower, NULL}));
    return await_agreement(job, &agreement);
}

tdw_status tdw_job_export(const tdw_job *job)
{
    const tdw_algebra *algebra = &job->algebra;
    const size_t stride = tdw_job_total_stride(job), count = (size_t)job->total_count;
    if (stride == algebra->size) {
        if (count > 0)
            tdw_export(algebra, job->totals, job->total_count, job->result);
        return TDW_OK;
    }
    for (size_t k = 0; job->totals != job->total && k < count; k++)
        if (!tdw_partial_is_set(algebra, job->totals + k * stride))
            return tdw_fail(TDW_ERROR_ARGUMENT,
                            "segment %zu is empty and the monoid has no identity: give an initial "
                            "value",
                            k);
    for (size_t k = 0; k < count; k++)
        TRY(tdw_partial_export(algebra, job->totals + k * stride,
                               (char *)job->result + k * algebra->result_size));
    return TDW_OK;
}

tdw_status tdw_job_take_last_total(tdw_job *job)
{
    if (!job->across_ranks)
        return TDW_OK;
    tdw_comm *comm = &job->runtime->comm;
    return tdw_comm_broadcast(comm, job->total, (int)job->algebra.size + 1, comm->ranks - 1);
}
