/* Starting a loop: on the caller alone, in shares handed to idle workers, or for thieves to split.
 */
#include "loop/share.h"

#include "loop/alone.h"
#include "loop/range.h"

enum {
    STEAL_DELAY_NS = 700, /* what it costs, roughly, to bring a second worker into a loop */
    FIRST_SPAN_NS = 6000, /* of a steady loop */
    LATE_NS = 2000        /* a longer wait for other workers means that they had more work */
};

/* One run of up to 2^32 iterations in a frame. */
typedef struct run {
    tdw_frames *all;
    frame *shared;
    tdw_worker *worker;
    const tdw_loop *loop;
    int64_t start;
    uint32_t count, team, first_span;
    bool cancelled;
} run;

/* A loop that repeats the last one writes nothing, so the thieves' copies stay in their caches.
 *
 * Relaxed: tdw_run_piece() and hand_over() publish these. */
static void describe(const run *next)
{
    frame *shared = next->shared;
    const tdw_loop *loop = next->loop;
    if (shared->body == loop->body && context_of(shared) == loop->context &&
        shared->start == next->start && shared->stride == loop->stride &&
        first_span_of(shared) == next->first_span && rule_of(shared) == loop->split &&
        team_of(shared) == next->team &&
        atomic_load_explicit(&shared->count, memory_order_relaxed) == next->count &&
        atomic_load_explicit(&shared->parent, memory_order_relaxed) == next->worker->frame)
        return;
    shared->body = loop->body;
    shared->start = next->start;
    shared->stride = loop->stride;
    atomic_store_explicit(&shared->first_span, next->first_span, memory_order_relaxed);
    atomic_store_explicit(&shared->context, loop->context, memory_order_relaxed);
    atomic_store_explicit(&shared->parent, next->worker->frame, memory_order_relaxed);
    atomic_store_explicit(&shared->count, next->count, memory_order_relaxed);
    atomic_store_explicit(&shared->team, next->team, memory_order_relaxed);
    atomic_store_explicit(&shared->split, loop->split, memory_order_relaxed);
}

/* A loop with an iteration or so for each worker was cut up to be shared, so it has no delay.
 *
 * Relaxed: these are hints, and only this worker writes them. */
static void set_steal_delay(const run *next)
{
    struct worker_range *own = &next->shared->range[next->worker->index];
    const bool delays = next->count > (uint32_t)next->all->workers;
    atomic_store_explicit(&own->steal_delay_ns,
                          delays ? STEAL_DELAY_NS + next->loop->joining_ns : 0,
                          memory_order_relaxed);
    atomic_store_explicit(&own->loops, atomic_load_explicit(&own->loops, memory_order_relaxed) + 1,
                          memory_order_relaxed);
    next->worker->loop_met = tdw_loop_name(next->shared);
}

/* The owner's first piece stands for the whole loop, unless others then kept it waiting. */
static void note_run(const run *done, tdw_loop_history *history, uint64_t own, int64_t own_ns,
                     int64_t rest_ns)
{
    const double shares = TDW_MIN((double)done->count / (double)own, done->all->workers);
    tdw_history_note(history, done->loop->site,
                     (int64_t)(shares * (double)own_ns) + (rest_ns > LATE_NS ? rest_ns : 0), 1);
    history->tick = tdw_coarse_now();
}

static void run_in_frame(void *argument)
{
    run *next = argument;
    const tdw_loop *loop = next->loop;
    frame *shared = next->shared;
    tdw_worker *worker = next->worker;
    const int32_t workers = next->all->workers;
    tdw_loop_history *history = tdw_history_of(next->all, worker, loop);
    next->team = loop->split == TDW_SPLIT_DELEGATED ? (uint32_t)workers
                 : loop->split == TDW_SPLIT_ADAPTIVE && history
                     ? (uint32_t)tdw_history_team(history, loop->site,
                                                  TDW_SHARE_NS + loop->joining_ns, workers)
                     : 1;
    next->first_span =
        history ? tdw_history_span(history, loop->site, next->count, FIRST_SPAN_NS) : 1;
    describe(next);
    _Atomic uint32_t *open = &next->all->owner[worker->index].open;
    uint32_t enclosing = atomic_load_explicit(open, memory_order_relaxed);
    if (worker->depth > 0)
        atomic_store(open, enclosing | 1U << worker->depth);

    piece mine = {0, next->count};
    const int32_t wake = next->team > 1 ? tdw_delegate(shared, worker, &mine) : 2;
    set_steal_delay(next);
    const int64_t began = history ? tdw_roughly_now() : 0;
    const uint64_t own = tdw_run_piece(shared, worker, mine, wake);
    const int64_t ended = history ? tdw_roughly_now() : 0;
    /* The owner's own iterations need no report, so they are left out of the count. */
    shared->started += next->count - own;
    tdw_frame_await(next->all, shared, worker);

    /* Release: pairs with the load in help_nested(), which then sees the enclosing frames. */
    if (worker->depth > 0)
        atomic_store_explicit(open, enclosing, memory_order_release);
    next->cancelled = atomic_load_explicit(&shared->cancelled, memory_order_relaxed);
    if (next->cancelled)
        atomic_store_explicit(&shared->cancelled, false, memory_order_relaxed);
    else if (history)
        note_run(next, history, own, ended - began, tdw_roughly_now() - ended);
}

/* Say whether no body cancelled. */
static bool run_shared(tdw_worker *worker, const tdw_loop *loop, uint64_t *done)
{
    tdw_pool *pool = worker->pool;
    if (pool->workers > 1 && (worker->depth == 0 || worker->owes_preparation))
        tdw_pool_prepare(pool);
    worker->owes_preparation = false;

    /* With no memory for a frame, the loop is still right on one worker. */
    run next = {.worker = worker, .loop = loop};
    next.all = pool->workers > 1 && loop->count > 1 ? tdw_frames_of(pool) : NULL;
    next.shared = next.all ? tdw_frame_for(next.all, worker->index, worker->depth) : NULL;

    /* A worker's range counts in 32 bits, so a longer loop runs as several. */
    for (; !next.cancelled && *done < loop->count; *done += next.count) {
        next.count = (uint32_t)TDW_MIN(loop->count - *done, UINT32_MAX);
        next.start = tdw_index_at(loop->start, loop->stride, *done);
        if (!next.shared)
            next.cancelled = !tdw_call_span(loop->body, loop->context, worker, next.start,
                                            loop->stride, next.count);
        else if (worker->index == 0)
            tdw_pool_engage(pool, run_in_frame, &next);
        else
            run_in_frame(&next);
    }
    return !next.cancelled;
}

tdw_status tdw_loop_share(tdw_worker *worker, const tdw_loop *loop)
{
    if (worker->depth >= TDW_MAX_DEPTH)
        return tdw_fail(TDW_ERROR_LIMIT, "loops nest more than %d deep", TDW_MAX_DEPTH);
    const int64_t began = tdw_record_start(worker->recorder, TDW_ACTIVITY_LOOP);
    uint64_t done = 0;
    bool going;
    tdw_alone alone;
    if (loop->count <= UINT32_MAX && tdw_alone_begin(&alone, worker, loop)) {
        done = loop->count;
        going = tdw_call_span(loop->body, loop->context, worker, loop->start, loop->stride, done);
        tdw_alone_end(&alone, worker);
    } else {
        going = run_shared(worker, loop, &done);
    }
    tdw_record_end(worker->recorder, TDW_ACTIVITY_LOOP, began, (int64_t)done, 0);
    return going ? TDW_OK : tdw_fail(TDW_CANCELLED, "a body cancelled the loop");
}
