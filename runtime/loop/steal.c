/* Moving iterations between workers: handing them down the tree, and stealing them. */
#include "loop/frame.h"

#include "base/clock.h"
#include "loop/split.h"

/* Workers form a binary tree whose root is the loop's owner. */
static tdw_worker *worker_at(const frame *loop, tdw_pool *pool, uint32_t position)
{
    return &pool->worker[((uint32_t)loop->owner + position) % (uint32_t)pool->workers];
}

/* The workers at and below `position` that will want a share. Those under a busy worker cannot be
 * reached through it, and come as thieves. */
static uint32_t claimants(const frame *loop, tdw_pool *pool, uint32_t position)
{
    if (position >= (uint32_t)pool->workers)
        return 0;
    if (tdw_worker_wants_work(worker_at(loop, pool, position)))
        return tdw_split_subtree(position, (uint32_t)pool->workers);
    return claimants(loop, pool, 2 * position + 1) + claimants(loop, pool, 2 * position + 2);
}

static bool hand_over(frame *loop, tdw_worker *child, piece share)
{
    _Atomic uint64_t *handed = &loop->seat[child->index].handed;
    uint64_t word = atomic_load(handed);
    /* Pairs with the exchange in tdw_cut(), as in tdw_run_piece(). */
    if (length(word) > 0 || !atomic_compare_exchange_strong(handed, &word, pack(share)))
        return false;
    tdw_perturb();
    tdw_worker_wake(child);
    return true;
}

int32_t tdw_delegate(frame *loop, tdw_worker *worker, piece *mine)
{
    tdw_pool *pool = worker->pool;
    uint32_t workers = (uint32_t)pool->workers;
    uint32_t left = 2 * (((uint32_t)(worker->index - loop->owner) + workers) % workers) + 1;
    uint32_t below[2] = {claimants(loop, pool, left), claimants(loop, pool, left + 1)};
    uint32_t waiting = below[0] + below[1];
    int32_t unserved = 0;
    for (uint32_t side = 0; side < 2 && left + side < workers; side++) {
        tdw_worker *child = worker_at(loop, pool, left + side);
        uint32_t share = (uint32_t)tdw_split_delegated(mine->end - mine->next, below[side],
                                                       waiting - below[side]);
        if (share > 0 && tdw_worker_wants_work(child) &&
            hand_over(loop, child, (piece){mine->end - share, mine->end})) {
            mine->end -= share;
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
        kept.end -= thieves ? thiefs_share(loop, length(word), thieves, workers) : length(word);
        *taken = (piece){kept.end, unpack(word).end};
        tdw_perturb();
        if (atomic_compare_exchange_strong(victim, &word, pack(kept)))
            return true;
    }
    return false;
}

/* A thief that meets a loop for the first time waits, as one that is over by then would only be
 * slowed by sharing. Return whether the same loop is still there.
 *
 * Relaxed: these are hints. */
static bool outlasts_courtesy(const struct seat *owner, tdw_worker *thief)
{
    uint32_t ns = atomic_load_explicit(&owner->courtesy_ns, memory_order_relaxed);
    uint32_t loops = atomic_load_explicit(&owner->loops, memory_order_relaxed);
    uintptr_t met = (uintptr_t)owner + loops;
    if (ns == 0 || thief->loop_met == met)
        return true;
    thief->loop_met = met;
    for (int64_t until = tdw_roughly_now() + ns; tdw_roughly_now() < until;)
        continue;
    return atomic_load_explicit(&owner->loops, memory_order_relaxed) == loops;
}

struct seat *tdw_steal(frame *loop, tdw_worker *thief, piece *taken)
{
    tdw_pool *pool = thief->pool;
    struct seat *victim = NULL;
    _Atomic uint64_t *word = NULL;
    uint64_t most = 0, total = 0, holders = 0;
    for (int32_t k = 0; k < pool->workers - 1; k++) {
        struct seat *seat = &loop->seat[thief->neighbours[k]];
        uint64_t unclaimed = length(atomic_load(&seat->unclaimed));
        uint64_t handed = length(atomic_load(&seat->handed));
        total += unclaimed + handed;
        holders += unclaimed + handed > 0;
        if (TDW_MAX(unclaimed, handed) > 2 * most) {
            most = TDW_MAX(unclaimed, handed);
            victim = seat;
            word = unclaimed >= handed ? &seat->unclaimed : &seat->handed;
        }
    }
    if (!victim || (victim == &loop->seat[loop->owner] && !outlasts_courtesy(victim, thief)))
        return NULL;

    /* The waiting workers spread over the victims in proportion to what those hold. */
    uint64_t waiting = 1;
    for (int32_t k = 0; k < pool->workers - 1 && holders + 1 < (uint64_t)pool->workers; k++)
        waiting += tdw_worker_wants_work(&pool->worker[thief->neighbours[k]]);
    uint64_t shares = TDW_MIN(holders + waiting, (uint64_t)pool->workers) * most / total;
    if (!tdw_cut(loop, word, (uint32_t)TDW_MAX(shares, 2) - 1, pool->workers, taken))
        return NULL;
    thief->steals++;
    return victim;
}
