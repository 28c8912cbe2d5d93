/* What every reduce and scan has: its caller, its monoid, its partials, and a way to run steps.
 *
 * A job lives on the caller's stack, and allocates only for large monoids or many partials. */
#ifndef TDW_NUMERIC_JOB_H
#define TDW_NUMERIC_JOB_H

#include "comm/partials.h"
#include "core/runtime.h"
#include "numeric/feed.h"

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
    bool lazily;       /* shared only once it has lasted, as it may be brief */
    bool across_ranks; /* there are other ranks in this call */
    tdw_call call;
    uint64_t terms; /* what ranks must match in, beside the monoid and the initial value */
    tdw_algebra algebra;
    const void *initial;
    bool combining; /* the next is open */
    tdw_combination combination;

    /* Partials. */
    char *total; /* starts as the initial value on the first rank, and as nothing on others */
    char *exchanged[2]; /* with other ranks */
    char *spare[2];
    char *slots; /* by block or by worker */
    size_t slot_stride;
    int64_t slot_count;

    char *scratches; /* by worker, if it is too large for the stack */
    void *heap;
    alignas(TDW_LINE) char local[17 * 1024];
} tdw_job;

/* Check the caller. On failure, return at once: there is nothing to end, and no one to tell. */
tdw_status tdw_job_begin(tdw_job *job, const char *function, tdw_runtime *runtime, tdw_scope scope,
                         tdw_call call);

/* Check the monoid. */
tdw_status tdw_job_use_monoid(tdw_job *job, const tdw_monoid *monoid, const void *initial);

typedef enum tdw_slots { TDW_SLOTS_BY_BLOCK, TDW_SLOTS_BY_WORKER } tdw_slots;

/* Lay out the partials. Slots by worker start at the identity. */
tdw_status tdw_job_reserve(tdw_job *job, tdw_slots kind, int64_t slots);

static inline char *tdw_job_slot(const tdw_job *job, int64_t slot)
{
    return job->slots + (size_t)slot * job->slot_stride;
}

/* A worker's place among those that take part. */
static inline int32_t tdw_job_seat(const tdw_job *job, int32_t worker)
{
    return job->workers > 1 ? worker : 0;
}

/* Work on the parts [first, end). A step that workers share fails only by being cancelled. */
typedef tdw_status tdw_step(void *context, const tdw_scratch *scratch, int64_t first, int64_t end);

/* Run parts 0 to `parts` in the job's manner. */
tdw_status tdw_job_run(const tdw_job *job, int64_t parts, tdw_step *step, void *context);

/* Free the job and return `status`. */
tdw_status tdw_job_end(tdw_job *job, tdw_status status);

/* Runs of 2^shift elements. They depend only on the length and the monoid's size, and partials
 * combine in their order, so no result depends on who ran which. */
typedef struct tdw_blocks {
    int64_t elements, count;
    int shift;
} tdw_blocks;

/* The shortest blocks, of at least 2^least_shift elements, of which there are not too many. */
tdw_blocks tdw_blocks_few(const tdw_algebra *algebra, int64_t elements, int least_shift);

static inline tdw_blocks tdw_blocks_of(int64_t elements, int shift)
{
    return (tdw_blocks){elements, elements > 0 ? ((elements - 1) >> shift) + 1 : 0, shift};
}

static inline int64_t tdw_block_start(const tdw_blocks *blocks, int64_t block)
{
    return block < blocks->count ? block << blocks->shift : blocks->elements;
}

/* A block of an input is at least 2^TDW_BLOCK_TILES_SHIFT tiles. */
enum { TDW_BLOCK_TILES_SHIFT = 2 };

/* Share the job if it is `worthwhile` and there are workers. Do this before reserving. */
static inline void tdw_job_choose_manner(tdw_job *job, bool worthwhile, bool calls_back)
{
    if (!worthwhile)
        job->workers = 1;
    job->evenly = job->lazily = false;
    job->manner = job->workers > 1 ? TDW_SHARED : calls_back ? TDW_ALONE_CALLBACK : TDW_ALONE;
}

/* Decide how to go through an input's blocks, and whether it is uncached. */
void tdw_job_choose_for_feed(tdw_job *job, tdw_feed *feed, int64_t blocks);

#endif
