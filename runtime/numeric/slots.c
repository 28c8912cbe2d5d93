/* Filling slots, a round at a time if they are large, and joining them. */
#include "numeric/slots.h"

#include "loop/share.h"

enum {
    SLOTS_PER_WORKER = 2, /* at least, in a round */
    STRIP_BYTES = 8192,   /* of an array that workers join together */
    FEWEST_STRIPS = 4,
    MOST_PREFETCHED = 16384,
    LARGEST_COPIED = 256 /* a partial that is filled apart, as slots share cache lines */
};

typedef struct strips {
    const tdw_job *job;
    int64_t slots, length;
} strips;

static int join_strips(void *context, const tdw_span *span)
{
    const strips *all = context;
    const tdw_job *job = all->job;
    const tdw_algebra *array = &job->algebra, *element = array->inner;
    TDW_FOR_EACH(strip, span) {
        const int64_t count = TDW_MIN(all->length, array->length - strip * all->length);
        const size_t at = (size_t)(strip * all->length) * element->size;
        char *total = job->total + at;
        const char *left = tdw_partial_is_set(array, job->total) ? total : NULL;
        for (int64_t slot = 0; slot < all->slots; slot++) {
            const char *right = tdw_job_slot(job, slot) + at;
            if (!tdw_partial_is_set(array, tdw_job_slot(job, slot)))
                continue;
            if (left && element->kernels)
                element->kernels->combine(total, left, right, count);
            else if (!left)
                memcpy(total, right, (size_t)count * element->size);
            else
                for (size_t k = 0; k < (size_t)count * element->size; k += element->size)
                    element->fold(element->context, total + k, right + k, 1);
            left = total;
        }
    }
    return 0;
}

/* Say whether the workers have joined the slots, each in some strips of the array. */
static bool join_together(const tdw_job *job, int64_t count)
{
    const tdw_algebra *array = &job->algebra;
    if (job->manner != TDW_SHARED || array->kind != TDW_KIND_ARRAY || array->inner->locator ||
        array->size < (size_t)FEWEST_STRIPS * STRIP_BYTES)
        return false;
    strips all = {job, count, (int64_t)TDW_MAX(STRIP_BYTES / array->inner->size, 1)};
    if (tdw_loop_share(job->worker,
                       &(tdw_loop){.stride = 1,
                                   .count = (uint64_t)((array->length - 1) / all.length + 1),
                                   .split = TDW_SPLIT_DELEGATED,
                                   .body = join_strips,
                                   .context = &all}) != TDW_OK)
        return false; /* loops nest too deep, and nothing has run */
    for (int64_t slot = 0; slot < count; slot++)
        if (tdw_partial_is_set(array, tdw_job_slot(job, slot)))
            job->total[array->size] = true;
    return true;
}

void tdw_join_slots(const tdw_job *job, int64_t count)
{
    if (join_together(job, count))
        return;
    /* Other workers wrote most of them, so fetch them all at once. */
    const size_t bytes = TDW_MIN((size_t)count * job->slot_stride, MOST_PREFETCHED);
    for (size_t at = 0; job->manner == TDW_SHARED && at < bytes; at += 64)
        __builtin_prefetch(job->slots + at);
    for (int64_t slot = 0; slot < count; slot++)
        tdw_partial_join(&job->algebra, job->total, tdw_job_slot(job, slot));
}

typedef struct round {
    const tdw_job *job;
    const tdw_blocks *blocks;
    int64_t first; /* block */
    tdw_block_fold *fold;
    void *context;
} round_of_blocks;

/* A worker clears its own slot, and only if it comes. */
static tdw_status fold_by_worker(void *context, const tdw_scratch *scratch, int64_t first,
                                 int64_t end)
{
    const round_of_blocks *work = context;
    char *slot = tdw_job_slot(work->job, tdw_job_place(work->job, scratch->worker));
    tdw_partial_fall_back(&work->job->algebra, slot);
    return work->fold(work->context, scratch, tdw_block_start(work->blocks, first),
                      tdw_block_start(work->blocks, end), slot);
}

static tdw_status fold_by_block(void *context, const tdw_scratch *scratch, int64_t slot,
                                int64_t end)
{
    alignas(TDW_LINE) char apart[LARGEST_COPIED];
    const round_of_blocks *work = context;
    const tdw_job *job = work->job;
    const tdw_algebra *algebra = &job->algebra;
    const bool shared = job->manner == TDW_SHARED, small = algebra->partial_size <= sizeof apart;
    for (; slot < end; slot++) {
        char *partial = small ? apart : tdw_job_slot(job, shared ? slot : 0);
        tdw_partial_reset(algebra, partial);
        TRY(work->fold(work->context, scratch, tdw_block_start(work->blocks, work->first + slot),
                       tdw_block_start(work->blocks, work->first + slot + 1), partial));
        if (!shared)
            tdw_partial_join(algebra, job->total, partial);
        else if (small)
            tdw_partial_copy(algebra, tdw_job_slot(job, slot), partial);
    }
    return TDW_OK;
}

static tdw_status reduce_by_worker(tdw_job *job, round_of_blocks *work)
{
    TRY(tdw_job_reserve(job, job->workers, tdw_job_padded_slot(job)));
    for (int64_t slot = 0; slot < job->slot_count; slot++)
        tdw_partial_set(&job->algebra, tdw_job_slot(job, slot), NULL);
    TRY(tdw_job_run(job, work->blocks->count, fold_by_worker, work));
    tdw_join_slots(job, job->slot_count);
    return TDW_OK;
}

static tdw_status reduce_by_block(tdw_job *job, round_of_blocks *work)
{
    const size_t partial = job->algebra.partial_size;
    const size_t stride = partial <= LARGEST_COPIED ? partial : tdw_job_padded_slot(job);
    const int64_t blocks = work->blocks->count;
    if (job->manner != TDW_SHARED) {
        TRY(tdw_job_reserve(job, 1, stride));
        return tdw_job_run(job, blocks, fold_by_block, work);
    }
    const int64_t most =
        TDW_MAX((int64_t)(TDW_SLOT_BYTES / stride / (size_t)job->workers), SLOTS_PER_WORKER) *
        job->workers;
    TRY(tdw_job_reserve(job, TDW_MIN(blocks, most), stride));
    for (; work->first < blocks; work->first += most) {
        const int64_t count = TDW_MIN(blocks - work->first, most);
        TRY(tdw_job_run(job, count, fold_by_block, work));
        tdw_join_slots(job, count);
    }
    return TDW_OK;
}

tdw_status tdw_reduce_blocks(tdw_job *job, const tdw_blocks *blocks, bool by_worker,
                             tdw_block_fold *fold, void *context)
{
    round_of_blocks work = {job, blocks, 0, fold, context};
    TRY(by_worker ? reduce_by_worker(job, &work) : reduce_by_block(job, &work));
    tdw_partial_fall_back(&job->algebra, job->total);
    return TDW_OK;
}
