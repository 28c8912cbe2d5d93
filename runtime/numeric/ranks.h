/* A job's dealings with other ranks. Totals that are small ride with the agreement on the status,
 * and others follow it in a collective of their own. */
#ifndef TDW_NUMERIC_RANKS_H
#define TDW_NUMERIC_RANKS_H

#include "numeric/job.h"

/* A hash of what ranks must match in. The monoid has passed its checks. */
uint64_t tdw_job_hash(const tdw_job *job);

/* What that covers, for messages. */
const char *tdw_job_hashed(tdw_call call);

/* Agree on the status so far and on the hash, if there are other ranks. */
static inline tdw_status tdw_job_agree(const tdw_job *job, tdw_status status)
{
    return !job->across_ranks ? status
                              : tdw_comm_agree_on(&job->runtime->comm, status, job->call,
                                                  status == TDW_OK ? tdw_job_hash(job) : 0,
                                                  tdw_job_hashed(job->call));
}

/* For a scan: count the elements of lower ranks, if the monoid records locations. A failure is
 * already agreed on, and the call must end with it. */
tdw_status tdw_job_find_offset(const tdw_job *job, int64_t count, int64_t *offset);

/* The distance between totals. They are whole partials only where that says more than their
 * accumulators. */
static inline size_t tdw_job_total_stride(const tdw_job *job)
{
    const bool bare = tdw_algebra_has(&job->algebra, TDW_ALL_HAVE_IDENTITY) && job->elements < 0;
    return bare ? job->algebra.size : job->algebra.partial_size;
}

/* Make totals ready for other ranks. Where there is an identity, none of them holds nothing. */
void tdw_job_offer_totals(tdw_job *job, char *totals, int64_t count);

/* Start an agreement, with those totals of a list of jobs that fit. The list is ignored unless the
 * status is good. `agreed` is as in tdw_enclosure, and gets the list. */
tdw_status tdw_jobs_start_agreement(tdw_job *jobs, tdw_comm *comm, tdw_agreement *agreement,
                                    tdw_status status, tdw_call call, uint64_t argument_hash,
                                    void (*agreed)(void *jobs));

/* Once that has closed with a valid value: replace the totals that rode with it. */
void tdw_jobs_take_enclosed(tdw_job *jobs, const tdw_agreement *agreement);

/* Collective. The same, and combine the others. */
tdw_status tdw_jobs_combine(tdw_job *jobs, const tdw_agreement *agreement);

/* Collective. Agree, and replace the totals by those of all ranks. */
tdw_status tdw_job_combine(tdw_job *job, tdw_status status);

/* Collective. Agree that all is well, and combine the totals of lower ranks. `lower` is undefined
 * on rank 0. */
tdw_status tdw_job_combine_lower(tdw_job *job, char *lower);

/* Write the totals to the result, or nothing if one of them holds nothing. */
tdw_status tdw_job_export(const tdw_job *job);

/* Once the ranks have agreed: replace the total by the last rank's. */
tdw_status tdw_job_take_last_total(tdw_job *job);

#endif
