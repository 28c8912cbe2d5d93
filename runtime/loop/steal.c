/* Moving iterations between workers: handing them down the tree, and stealing them. */
#include "loop/frame.h"

#include "base/clock.h"
#include "loop/split.h"

/* Workers form a binary tree whose root is the loop's owner. */
static tdw_worker *worker_at(const frame *loop, tdw_pool *pool, uint32_t position)
{
    return &pool->worker[((uint32_t)loop->owner + position) % (uint32_t)pool->workers];
}

/* Outside any other work all are idle, and asking would cost a cache miss for each. */
static bool wants_work(const frame *loop, const tdw_worker *worker)
{
    /* Relaxed: a hint. */
    return (loop->depth == 0 &&
            !atomic_load_explicit(&worker->pool->has_runs, memory_order_relaxed)) ||
           tdw_worker_wants_work(worker);
}

/* The workers at and below `position` that will want a share. Those under a busy worker cannot be
 * reached through it, and come as thieves. */
static uint32_t claimants(const frame *loop, tdw_pool *pool, uint32_t position)
{
    if (position >= team_of(loop))
        return 0;
    if (wants_work(loop, worker_at(loop, pool, position)))
        return tdw_split_subtree(position, team_of(loop));
    return claimants(loop, pool, 2 * position + 1) + claimants(loop, pool, 2 * position + 2);
}

static bool hand_over(frame *loop, tdw_worker *child, piece share)
{
    _Atomic uint64_t *handed = &loop->range[child->index].handed;
    uint64_t word = atomic_load(handed);
    /* Pairs with the exchange in tdw_cut(), as in tdw_run_piece(). */
    if (length(word) > 0 || !atomic_compare_exchange_strong(handed, &word, pack(share)))
        return false;
    tdw_perturb();
    if (atomic_load(&child->pool->sleepers) > 0)
        tdw_worker_wake(child);
    return true;
}

/* Where to cut a piece, to give away about `share` from its back. */
static uint32_t cut_for(piece whole, uint32_t share)
{
    TDW_ASSERT(share <= whole.end - whole.next);
    const uint32_t cut = whole.end - share;
    return (uint32_t)tdw_split_align(cut, TDW_MIN(share, cut - whole.next));
}

int32_t tdw_delegate(frame *loop, tdw_worker *worker, piece *mine)
{
    tdw_pool *pool = worker->pool;
    uint32_t workers = (uint32_t)pool->workers;
    uint32_t left = 2 * (((uint32_t)(worker->index - loop->owner) + workers) % workers) + 1;
    uint32_t below[2] = {claimants(loop, pool, left), claimants(loop, pool, left + 1)};
    uint32_t waiting = below[0] + below[1];
    int32_t unserved = 0;
    for (uint32_t side = 0; side < 2 && left + side < team_of(loop); side++) {
        tdw_worker *child = worker_at(loop, pool, left + side);
        uint32_t share = (uint32_t)tdw_split_delegated(mine->end - mine->next, below[side],
                                                       waiting - below[side]);
        const uint32_t cut = cut_for(*mine, share);
        if (share > 0 && wants_work(loop, child) &&
            hand_over(loop, child, (piece){cut, mine->end})) {
            mine->end = cut;
            waiting -= below[side];
            worker->hand_offs++;
        } else {
            unserved++;
        }
    }
    return unserved;
}

static uint32_t thiefs_share(const frame *loop, uint32_t left, uint32_t thieves, int32_t workers)
{
    switch (left == 1 ? TDW_SPLIT_HALF : rule_of(loop)) {
    case TDW_SPLIT_HALF:
        return (uint32_t)tdw_split_half(left);
    case TDW_SPLIT_GUIDED:
        return (uint32_t)tdw_split_guided(
            left, atomic_load_explicit(&loop->count, memory_order_relaxed), (uint32_t)workers);
    default:
        return (uint32_t)tdw_split_adaptive(left, thieves);
    }
}

bool tdw_cut(const frame *loop, _Atomic uint64_t *victim, uint32_t thieves, int32_t workers,
             piece *taken)
{
    for (uint64_t word = atomic_load(victim); length(word) > 0;) {
        __builtin_prefetch(context_of(loop));
        piece kept = unpack(word);
        kept.end =
            thieves ? cut_for(kept, thiefs_share(loop, length(word), thieves, workers)) : kept.next;
        *taken = (piece){kept.end, unpack(word).end};
        tdw_perturb();
        if (atomic_compare_exchange_strong(victim, &word, pack(kept)))
            return true;
    }
    return false;
}

/* A thief that meets a loop for the first time waits: one that is over by then would only be slowed
 * by sharing, and its own share may be on its way. Return whether it should still steal.
 *
 * Relaxed: these are hints. */
static bool outlasts_steal_delay(const frame *loop, tdw_worker *thief)
{
    const uint32_t ns =
        atomic_load_explicit(&loop->range[loop->owner].steal_delay_ns, memory_order_relaxed);
    const uintptr_t met = tdw_loop_name(loop);
    if (ns == 0 || thief->loop_met == met)
        return true;
    thief->loop_met = met;
    for (int64_t until = tdw_roughly_now() + ns; tdw_roughly_now() < until;)
        if (length(atomic_load_explicit(&loop->range[thief->index].handed, memory_order_relaxed)))
            return false;
    return tdw_loop_name(loop) == met;
}

struct worker_range *tdw_steal(frame *loop, tdw_worker *thief, piece *taken)
{
    tdw_pool *pool = thief->pool;
    struct worker_range *victim = NULL;
    _Atomic uint64_t *word = NULL;
    uint64_t most = 0, total = 0, holders = 0;
    for (int32_t k = 0; k < pool->workers - 1; k++) {
        struct worker_range *range = &loop->range[thief->neighbours[k]];
        uint64_t unclaimed = length(atomic_load(&range->unclaimed));
        uint64_t handed = length(atomic_load(&range->handed));
        total += unclaimed + handed;
        holders += unclaimed + handed > 0;
        if (TDW_MAX(unclaimed, handed) > 2 * most) {
            most = TDW_MAX(unclaimed, handed);
            victim = range;
            word = unclaimed >= handed ? &range->unclaimed : &range->handed;
        }
    }
    if (!victim || ((victim == &loop->range[loop->owner] || team_of(loop) > 1) &&
                    !outlasts_steal_delay(loop, thief)))
        return NULL;

    /* The waiting workers spread over the victims in proportion to what those hold. */
    uint64_t waiting = 1;
    for (int32_t k = 0; k < pool->workers - 1 && holders + 1 < (uint64_t)pool->workers; k++)
        waiting += tdw_worker_wants_work(&pool->worker[thief->neighbours[k]]);
    uint64_t shares = TDW_MIN(holders + waiting, (uint64_t)pool->workers) * most / total;
    /* A share that its worker has not come for, and that is one span, is not worth splitting. */
    const bool whole = word == &victim->handed && most <= first_span_of(loop);
    if (!tdw_cut(loop, word, whole ? 0 : (uint32_t)TDW_MAX(shares, 2) - 1, pool->workers, taken))
        return NULL;
    thief->steals++;
    return victim;
}
