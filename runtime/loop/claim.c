/* A worker's own part of a loop: claiming spans of the right size, and running them. */
#include "loop/frame.h"

#include "base/clock.h"
#include "loop/range.h"

/* A span should be long enough to hide its claim, and short enough to hold up nobody. */
enum { SHORT_SPAN_NS = 600, LONG_SPAN_NS = 10000, SPAN_GROWTH = 4, TINY_SPAN_GROWTH = 32 };
enum { VECTOR = 16 }; /* floats in the widest */

bool tdw_call_span(tdw_loop_body *body, void *context, tdw_worker *worker, int64_t first,
                   int64_t stride, uint64_t count)
{
    int64_t reach;
    if (__builtin_mul_overflow(count - 1, stride, &reach)) /* as the body's arithmetic would */
        return tdw_call_span(body, context, worker, first, stride, count / 2) &&
               tdw_call_span(body, context, worker, tdw_index_at(first, stride, count / 2), stride,
                             count - count / 2);
    tdw_span span = {first, stride, (int64_t)count, worker->index, worker->depth++};
    int64_t start = tdw_record_start(worker->recorder, TDW_ACTIVITY_SPAN);
    int cancel = body(context, &span);
    tdw_record_end(worker->recorder, TDW_ACTIVITY_SPAN, start, span.count, 0);
    worker->depth--;
    return cancel == 0;
}

/* How much to claim next, given that the last `size` iterations took `ns`. */
static uint32_t span_size(uint64_t size, int64_t ns, uint64_t done, uint64_t left, uint64_t least)
{
    uint64_t elapsed = (uint64_t)TDW_MAX(ns, 1);
    uint64_t brief = TDW_MIN(size * SHORT_SPAN_NS / elapsed, size * TINY_SPAN_GROWTH);
    uint64_t longest = TDW_MIN(TDW_MAX(size * SPAN_GROWTH, brief), size * LONG_SPAN_NS / elapsed);
    /* Costs may jump, so leave most for thieves until what is left is too short to share. One cheap
     * iteration proves too little for that. */
    uint64_t fair = TDW_MAX(left / 4, done > 1 ? brief : TDW_MIN(brief, SPAN_GROWTH));
    return (uint32_t)TDW_MAX(TDW_MIN(TDW_MIN(longest, TDW_MAX(fair, least)), left), 1);
}

/* A span of about `size` from the front of a piece, which leaves no scrap and ends on a vector. */
static uint32_t trimmed(piece left, uint32_t size)
{
    if (size + (uint64_t)size / 4 >= left.end - left.next)
        return left.end - left.next;
    return size < 2 * VECTOR ? size : size - (left.next + size) % VECTOR;
}

uint64_t tdw_run_piece(frame *loop, tdw_worker *worker, piece mine, int32_t wake)
{
    _Atomic uint64_t *unclaimed = &loop->range[worker->index].unclaimed;
    int64_t began = tdw_record_start(worker->recorder, TDW_ACTIVITY_WORK);
    TDW_ASSERT(mine.next < mine.end && length(atomic_load(unclaimed)) == 0);
    uint32_t first = mine.next, size = trimmed(mine, first_span_of(loop));
    mine.next += size;
    /* Pairs with the exchange in tdw_cut(), so a thief sees the loop and all that came before it.
     */
    if (mine.next < mine.end)
        atomic_store(unclaimed, pack(mine));
    tdw_perturb();
    tdw_pool_wake(worker, wake);

    const frame *enclosing = worker->frame;
    int32_t depth = worker->depth;
    worker->frame = loop;
    worker->depth = loop->depth;
    uint64_t done = 0;
    int64_t before = mine.end - mine.next > 1 ? tdw_roughly_now() : 0;
    while (size > 0) {
        /* Relaxed: the flag carries no data, and the owner reads it after it acquires `done`. */
        bool going =
            !atomic_load_explicit(&loop->cancelled, memory_order_relaxed) &&
            tdw_call_span(loop->body, context_of(loop), worker,
                          tdw_index_at(loop->start, loop->stride, first), loop->stride, size);
        if (!going)
            atomic_store_explicit(&loop->cancelled, true, memory_order_relaxed);
        done += size;

        /* Relaxed: these are this worker's own iterations, and the exchange alone divides them. */
        uint64_t word = atomic_load_explicit(unclaimed, memory_order_relaxed);
        if (!going) {
            size = UINT32_MAX;
        } else if (length(word) > 1) {
            int64_t now = tdw_roughly_now();
            size = span_size(size, now - before, done, length(word), first_span_of(loop));
            before = now;
        }
        do {
            tdw_perturb();
            first = unpack(word).next;
            size = trimmed(unpack(word), size);
        } while (size > 0 && !atomic_compare_exchange_weak_explicit(unclaimed, &word, word + size,
                                                                    memory_order_relaxed,
                                                                    memory_order_relaxed));
    }
    worker->frame = enclosing;
    worker->depth = depth;
    tdw_record_end(worker->recorder, TDW_ACTIVITY_WORK, began, 0, 0);
    return done;
}
