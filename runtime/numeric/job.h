/* What every reduce and scan has: its caller, its monoid, its partials, and a way to run steps.
 *
 * A job that ends with its call lives on the stack, and needs more memory only for large monoids or
 * many partials. Its worker keeps that for the next. */
#ifndef TDW_NUMERIC_JOB_H
#define TDW_NUMERIC_JOB_H

#include "comm/partials.h"
#include "core/runtime.h"
#include "numeric/blocks.h"
#include "numeric/view.h"

enum { TDW_JOINING_NS = 400 }; /* for a worker to fetch a job, and send its partials back */

typedef enum tdw_manner {
    TDW_ALONE,          /* on the calling thread */
    TDW_ALONE_CALLBACK, /* and counted as a callback, as the user's code may call the runtime */
    TDW_SHARED          /* the same worker tends to get the same parts, still in its cache */
} tdw_manner;

typedef struct tdw_job {
    tdw_runtime *runtime; /* NULL if the scope is serial and none was given */
    tdw_worker *worker;   /* likewise */
    int32_t workers;      /* those that may take part */
    tdw_manner manner;
    bool evenly;       /* shared in one part per worker */
    uint64_t site;     /* as in tdw_loop, if a body accumulates: steps then get no buffers */
    bool across_ranks; /* there are other ranks in this call */
    bool starts;       /* a later call delivers the result */
    tdw_call call;
    uint64_t argument_hash; /* what ranks must match in, beside the monoid and the initial value */
    const void *initial;
    void *result;

    /* Partials. */
    char *total; /* starts as the initial value on the first rank, and as nothing on others */
    char *exchanged[2], *spare[2]; /* only for a scan, segments or several ranks */
    char *slots;                   /* by block or by worker */
    size_t slot_stride;
    int64_t slot_count;

    /* What this rank has for the others: its total, or one for each segment. */
    char *totals;
    int64_t total_count;
    int64_t elements; /* of an input whose locations count on over the ranks, or else -1 */
    bool enclosed;    /* with the agreement */
    tdw_combination combination;
    struct tdw_job *next; /* whose totals share that agreement */

    char *scratches; /* by worker, if it is too large for the stack */
    char *room;      /* on the stack, or NULL */
    tdw_workspace workspace;
    void *segment_totals;

    tdw_algebra algebra;
    tdw_inner_algebras inner;
} tdw_job;

typedef struct tdw_stack_job {
    tdw_job job;
    alignas(TDW_LINE) char room[17 * 1024];
} tdw_stack_job;

/* Check the caller. On failure, return at once: there is nothing to end, and no one to tell. */
tdw_status tdw_job_begin(tdw_stack_job *local, const char *function, tdw_runtime *runtime,
                         tdw_scope scope, tdw_call call);

/* Make a job that has only begun outlive its call. */
void tdw_job_move(tdw_job *to, const tdw_stack_job *from);

/* Check the monoid. */
tdw_status tdw_job_use_monoid(tdw_job *job, const tdw_monoid *monoid, const void *initial);

/* Check what a reduction needs if a body accumulates for it. */
tdw_status tdw_job_check_accumulation(const tdw_job *job);

/* Share the job if it is `worthwhile` and there are workers. Do this before reserving. */
static inline void tdw_job_choose_manner(tdw_job *job, bool worthwhile, bool calls_back)
{
    if (!worthwhile)
        job->workers = 1;
    job->evenly = false;
    job->manner = job->workers > 1 ? TDW_SHARED : calls_back ? TDW_ALONE_CALLBACK : TDW_ALONE;
}

/* The same for input of `bytes`, in `blocks`. Return whether the workers' caches are too small. */
bool tdw_job_choose_for_input(tdw_job *job, bool cheap, bool calls_back, double bytes,
                              int64_t blocks);

/* The same for one view, which is told whether it is uncached. */
void tdw_job_choose_for_view(tdw_job *job, tdw_input_view *view, int64_t blocks);

/* Lay out the partials, with slots that are `stride` bytes apart and hold rubbish. */
tdw_status tdw_job_reserve(tdw_job *job, int64_t slots, size_t stride);

/* A stride that gives each slot lines of its own. */
size_t tdw_job_padded_slot(const tdw_job *job);

static inline char *tdw_job_slot(const tdw_job *job, int64_t slot)
{
    return job->slots + (size_t)slot * job->slot_stride;
}

/* A worker's place among those that take part. */
static inline int32_t tdw_job_place(const tdw_job *job, int32_t worker)
{
    return job->workers > 1 ? worker : 0;
}

/* Whether the initial value is this rank's to apply. */
static inline bool tdw_job_is_first(const tdw_job *job)
{
    return !job->across_ranks || job->runtime->comm.rank == 0;
}

/* Work on the parts [first, end). A step that workers share fails only by being cancelled. */
typedef tdw_status tdw_step(void *context, const tdw_scratch *scratch, int64_t first, int64_t end);

/* Run parts 0 to `parts` in the job's manner. */
tdw_status tdw_job_run(const tdw_job *job, int64_t parts, tdw_step *step, void *context);

/* Free what the job holds, and return `status`. */
tdw_status tdw_job_end(tdw_job *job, tdw_status status);

#endif
