/* A job's dealings with other ranks. With no other rank in the call, none of these communicates. */
#ifndef TDW_NUMERIC_RANKS_H
#define TDW_NUMERIC_RANKS_H

#include "numeric/job.h"

/* A digest of what ranks must match in. The monoid has passed its checks. */
uint64_t tdw_job_digest(const tdw_job *job);

/* What that covers, for messages. */
const char *tdw_job_digested(const tdw_job *job);

/* Agree on the status so far and on the digest. */
static inline tdw_status tdw_job_agree(const tdw_job *job, tdw_status status)
{
    return !job->across_ranks ? status
                              : tdw_comm_agree_on(&job->runtime->comm, status, job->call,
                                                  status == TDW_OK ? tdw_job_digest(job) : 0,
                                                  tdw_job_digested(job));
}

/* Count the elements of lower ranks, if the monoid records locations. A failure is already agreed
 * on, and the call must end with it. */
tdw_status tdw_job_find_offset(const tdw_job *job, int64_t count, int64_t *offset);

/* Join the slots to a partial, in order, and make it ready for other ranks. */
void tdw_job_join_slots(const tdw_job *job, char *partial);

/* Agree, and get ready to combine a partial from each rank. That is NULL on all if it is not known
 * yet. */
tdw_status tdw_job_agree_to_combine(tdw_job *job, tdw_status status, const char *partial);

/* After that: combine the ranks' totals, and export the result. */
tdw_status tdw_job_deliver(tdw_job *job, void *result);

/* Agree that all is well, and set the total to all that lower ranks' totals and slots hold. */
tdw_status tdw_job_start_after_lower_ranks(tdw_job *job);

/* Once the ranks have agreed: replace the total by the last rank's. */
tdw_status tdw_job_take_last_total(tdw_job *job);

#endif
