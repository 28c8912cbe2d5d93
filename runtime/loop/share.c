/* Lazy, lock-free splitting of loops.
 *
 * A running loop has a frame, with a seat for each worker. A seat holds the iterations that its
 * worker has not claimed yet, in one word. The worker claims from the front and thieves cut from
 * the back, each with one compare-and-swap, so a thief needs no help from its victim.
 *
 * Frames last as long as the pool, and each serves one loop after another. A thief may therefore
 * look at a frame at any time, and cut from a later loop than it meant to. That is harmless: it
 * reads the loop only once it holds iterations, and a loop cannot end until those are done. */
#include "loop/share.h"

#include "base/backoff.h"
#include "base/clock.h"
#include "base/memory.h"
#include "loop/range.h"
#include "loop/split.h"

/* A span should be long enough to hide its claim, and short enough to hold up nobody. */
enum { SHORT_SPAN_NS = 600, LONG_SPAN_NS = 10000, SPAN_GROWTH = 4, TINY_SPAN_GROWTH = 32 };

/* A thief that comes while the owner is still timing its first spans waits this long, as a loop
 * that is over by then would only be slowed by sharing. */
enum { FIRST_SPANS = 64, COURTESY_NS = 300 };

/* Iterations [next, end) of the frame's loop. */
typedef struct piece {
    uint32_t next, end;
} piece;

struct seat {
    alignas(TDW_LINE) _Atomic uint64_t unclaimed; /* only its worker fills this */
    _Atomic uint64_t handed;                      /* its parent in the tree fills this */
    _Atomic uint64_t done; /* iterations that were taken from it and have run, of every loop */
};

typedef struct tdw_frame {
    /* Stable for whoever holds iterations. Thieves read the atomic ones before they do. */
    alignas(TDW_LINE) tdw_loop_body *body;
    int64_t start, stride;
    _Atomic(void *) context;
    _Atomic(const struct tdw_frame *) parent;
    _Atomic uint32_t count;
    _Atomic tdw_split split;

    /* Rarely written. */
    alignas(TDW_LINE) _Atomic bool cancelled;
    int32_t owner, depth;
    alignas(TDW_LINE) uint64_t started; /* the owner's: iterations of every loop so far */
    struct seat seat[];
} frame;

/* The frames that one worker owns, by depth. */
struct stack {
    alignas(TDW_LINE) _Atomic uint32_t open; /* a bit for each nested frame that is in use */
    frame *frame[TDW_MAX_DEPTH];
};

typedef struct loops {
    tdw_source source;
    int32_t workers;
    frame *outermost;
    struct stack stack[];
} loops;

static uint64_t pack(piece iterations)
{
    return (uint64_t)iterations.end << 32 | iterations.next;
}

static piece unpack(uint64_t word)
{
    return (piece){(uint32_t)word, (uint32_t)(word >> 32)};
}

static uint32_t length(uint64_t word)
{
    return unpack(word).end - unpack(word).next;
}

static bool call_body(tdw_loop_body *body, void *context, tdw_worker *worker, int64_t first,
                      int64_t stride, uint64_t count)
{
    int64_t reach;
    if (__builtin_mul_overflow(count - 1, stride, &reach)) /* as the body's arithmetic would */
        return call_body(body, context, worker, first, stride, count / 2) &&
               call_body(body, context, worker, tdw_index_at(first, stride, count / 2), stride,
                         count - count / 2);
    tdw_span span = {first, stride, (int64_t)count, worker->index, worker->depth++};
    int64_t start = tdw_record_start(worker->recorder, TDW_ACTIVITY_SPAN);
    int cancel = body(context, &span);
    tdw_record_end(worker->recorder, TDW_ACTIVITY_SPAN, start, span.count, 0);
    worker->depth--;
    return cancel == 0;
}

/* How much to claim next, given that the last `size` iterations took `ns`. */
static uint32_t span_size(uint64_t size, int64_t ns, uint64_t done, uint64_t left)
{
    uint64_t elapsed = (uint64_t)TDW_MAX(ns, 1);
    uint64_t brief = TDW_MIN(size * SHORT_SPAN_NS / elapsed, size * TINY_SPAN_GROWTH);
    uint64_t longest = TDW_MIN(TDW_MAX(size * SPAN_GROWTH, brief), size * LONG_SPAN_NS / elapsed);
    /* Costs may jump, so leave most for thieves until what is left is too short to share. One cheap
     * iteration proves too little for that. */
    uint64_t fair = TDW_MAX(left / 4, done > 1 ? brief : TDW_MIN(brief, SPAN_GROWTH));
    return (uint32_t)TDW_MAX(TDW_MIN(TDW_MIN(longest, fair), left), 1);
}

/* Relaxed, here and in rule_of(): a thief that holds no iterations yet gets only a hint. */
static void *context_of(const frame *loop)
{
    return atomic_load_explicit(&loop->context, memory_order_relaxed);
}

/* Run `mine` span by span while thieves cut from it, and return how many iterations that left. */
static uint64_t run_piece(frame *loop, tdw_worker *worker, piece mine, int32_t wake)
{
    _Atomic uint64_t *unclaimed = &loop->seat[worker->index].unclaimed;
    int64_t began = tdw_record_start(worker->recorder, TDW_ACTIVITY_WORK);
    uint32_t first = mine.next++, size = 1;
    /* Pairs with the exchange in cut(), so a thief sees the loop and all that came before it. */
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
        bool going = !atomic_load_explicit(&loop->cancelled, memory_order_relaxed) &&
                     call_body(loop->body, context_of(loop), worker,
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
            size = span_size(size, now - before, done, length(word));
            before = now;
        }
        do {
            tdw_perturb();
            first = unpack(word).next;
            size = TDW_MIN(size, length(word));
        } while (size > 0 && !atomic_compare_exchange_weak_explicit(unclaimed, &word, word + size,
                                                                    memory_order_relaxed,
                                                                    memory_order_relaxed));
    }
    worker->frame = enclosing;
    worker->depth = depth;
    tdw_record_end(worker->recorder, TDW_ACTIVITY_WORK, began, 0, 0);
    return done;
}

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
    /* Pairs with the exchange in cut(), as in run_piece(). */
    if (length(word) > 0 || !atomic_compare_exchange_strong(handed, &word, pack(share)))
        return false;
    tdw_perturb();
    tdw_worker_wake(child);
    return true;
}

/* Hand each idle child enough for its subtree. Return the number of children that got nothing. */
static int32_t delegate(frame *loop, tdw_worker *worker, piece *mine)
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

static tdw_split rule_of(const frame *loop)
{
    return atomic_load_explicit(&loop->split, memory_order_relaxed);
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

/* Take a share from the back of `victim`, or all of it if there are no `thieves` to share with. */
static bool cut(const frame *loop, _Atomic uint64_t *victim, uint32_t thieves, int32_t workers,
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

static void let_owner_start(_Atomic uint64_t *victim, int32_t workers)
{
    uint64_t word = atomic_load(victim);
    if (unpack(word).next >= FIRST_SPANS || length(word) < (uint32_t)workers)
        return;
    for (int64_t until = tdw_roughly_now() + COURTESY_NS; tdw_roughly_now() < until;)
        continue;
}

/* Cut from the nearest worker that has much left, and return its seat, or NULL. */
static struct seat *steal(frame *loop, tdw_worker *thief, piece *taken)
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
    if (!victim)
        return NULL;
    if (victim == &loop->seat[loop->owner])
        let_owner_start(word, pool->workers);

    /* The waiting workers spread over the victims in proportion to what those hold. */
    uint64_t waiting = 1;
    for (int32_t k = 0; k < pool->workers - 1 && holders + 1 < (uint64_t)pool->workers; k++)
        waiting += tdw_worker_wants_work(&pool->worker[thief->neighbours[k]]);
    uint64_t shares = TDW_MIN(holders + waiting, (uint64_t)pool->workers) * most / total;
    if (!cut(loop, word, (uint32_t)TDW_MAX(shares, 2) - 1, pool->workers, taken))
        return NULL;
    thief->steals++;
    return victim;
}

/* Whether a worker that waits for `awaited` may work on `loop`. Anything else could re-enter its
 * scratch space, or keep it long after its own loop has ended.
 *
 * Relaxed: the answer is a hint until the caller holds iterations, whose exchange orders it. */
static bool descends_from(const frame *loop, const frame *awaited)
{
    while (awaited && loop && loop->depth > awaited->depth)
        loop = atomic_load_explicit(&loop->parent, memory_order_relaxed);
    return !awaited || loop == awaited;
}

static bool is_finished(frame *loop, int32_t workers)
{
    uint64_t done = 0;
    for (int32_t k = 0; k < workers; k++)
        done += atomic_load_explicit(&loop->seat[k].done, memory_order_acquire);
    return done == loop->started;
}

static bool take_part(frame *loop, tdw_worker *worker, const frame *awaited)
{
    if (!descends_from(loop, awaited))
        return false;
    struct seat *own = &loop->seat[worker->index], *source = own;
    int32_t workers = worker->pool->workers;
    piece mine;
    bool handed = false;
    if (!cut(loop, &own->unclaimed, 0, workers, &mine) &&
        !(handed = cut(loop, &own->handed, 0, workers, &mine)) &&
        !(source = steal(loop, worker, &mine)))
        return false;
    if (!descends_from(loop, awaited)) {
        /* The frame had moved on to an unrelated loop. Leave the piece for those who may run it. */
        atomic_store(&own->unclaimed, pack(mine));
        tdw_pool_wake(worker, 1);
        return false;
    }

    tdw_worker_set_busy(worker);
    int32_t wake = handed ? delegate(loop, worker, &mine) : 2;
    uint64_t done = run_piece(loop, worker, mine, wake);
    if (!awaited)
        tdw_worker_set_idle(worker);
    tdw_perturb();
    /* Release: pairs with the acquire in is_finished(), so the owner sees what the bodies wrote.
     * The count goes to the line that this worker took last, and that the owner reads anyway. */
    atomic_fetch_add_explicit(&source->done, done, memory_order_release);
    return true;
}

/* Work on one of the loops that run inside callbacks, outer ones first. */
static bool help_nested(loops *all, tdw_worker *worker, const frame *awaited)
{
    for (int32_t k = 0; k < all->workers - 1; k++) {
        struct stack *stack = &all->stack[worker->neighbours[k]];
        for (uint32_t open = atomic_load(&stack->open); open; open &= open - 1)
            if (take_part(stack->frame[__builtin_ctz(open)], worker, awaited))
                return true;
    }
    return false;
}

static bool run_any(tdw_source *source, tdw_worker *worker, int64_t idle_ns)
{
    (void)idle_ns;
    loops *all = (loops *)source;
    return take_part(all->outermost, worker, NULL) || help_nested(all, worker, NULL);
}

static bool has_iterations(frame *loop, int32_t workers)
{
    for (int32_t k = 0; k < workers; k++)
        if (length(atomic_load(&loop->seat[k].unclaimed)) > 0 ||
            length(atomic_load(&loop->seat[k].handed)) > 0)
            return true;
    return false;
}

static bool any_available(tdw_source *source)
{
    loops *all = (loops *)source;
    for (int32_t k = 0; k < all->workers; k++)
        for (uint32_t open = atomic_load(&all->stack[k].open); open; open &= open - 1)
            if (has_iterations(all->stack[k].frame[__builtin_ctz(open)], all->workers))
                return true;
    return has_iterations(all->outermost, all->workers);
}

static void destroy_loops(tdw_source *source)
{
    loops *all = (loops *)source;
    for (int32_t k = 0; k < all->workers; k++)
        for (int depth = 0; depth < TDW_MAX_DEPTH; depth++)
            tdw_free(all->stack[k].frame[depth]);
    tdw_free(all);
}

static frame *frame_for(loops *all, int32_t owner, int32_t depth)
{
    frame **place = &all->stack[owner].frame[depth];
    size_t bytes = sizeof(frame) + (size_t)all->workers * sizeof(struct seat);
    if (!*place && (*place = tdw_allocate(1, bytes, TDW_LINE))) {
        (*place)->owner = owner;
        (*place)->depth = depth;
    }
    return *place;
}

/* The pool's loops, made on first use. Workers in graph nodes may race to be first. */
static loops *loops_of(tdw_pool *pool)
{
    tdw_source *standing = atomic_load(&pool->standing);
    if (standing)
        return (loops *)standing;
    size_t bytes = sizeof(loops) + (size_t)pool->workers * sizeof(struct stack);
    loops *all = tdw_allocate(1, bytes, TDW_LINE);
    if (!all)
        return NULL;
    all->source = (tdw_source){run_any, any_available, destroy_loops};
    all->workers = pool->workers;
    if ((all->outermost = frame_for(all, 0, 0)) &&
        atomic_compare_exchange_strong(&pool->standing, &standing, &all->source))
        return all;
    destroy_loops(&all->source);
    return (loops *)standing;
}

/* A loop that repeats the last one writes nothing, so the thieves' copies stay in their caches.
 *
 * Relaxed: run_piece() and hand_over() publish these. */
static void describe(frame *shared, const frame *parent, const tdw_loop *loop, int64_t start,
                     uint32_t count)
{
    if (shared->body == loop->body && context_of(shared) == loop->context &&
        shared->start == start && shared->stride == loop->stride &&
        rule_of(shared) == loop->split &&
        atomic_load_explicit(&shared->count, memory_order_relaxed) == count &&
        atomic_load_explicit(&shared->parent, memory_order_relaxed) == parent)
        return;
    shared->body = loop->body;
    shared->start = start;
    shared->stride = loop->stride;
    atomic_store_explicit(&shared->context, loop->context, memory_order_relaxed);
    atomic_store_explicit(&shared->parent, parent, memory_order_relaxed);
    atomic_store_explicit(&shared->count, count, memory_order_relaxed);
    atomic_store_explicit(&shared->split, loop->split, memory_order_relaxed);
}

/* Run `count` iterations from `start` in a frame, and say whether none cancelled. */
static bool run_shared(loops *all, frame *shared, tdw_worker *worker, const tdw_loop *loop,
                       int64_t start, uint32_t count)
{
    describe(shared, worker->frame, loop, start, count);
    _Atomic uint32_t *open = &all->stack[worker->index].open;
    uint32_t enclosing = atomic_load_explicit(open, memory_order_relaxed);
    if (worker->depth > 0)
        atomic_store(open, enclosing | 1U << worker->depth);

    piece mine = {0, count};
    int32_t wake = loop->split == TDW_SPLIT_DELEGATED ? delegate(shared, worker, &mine) : 2;
    /* The owner's own iterations need no report, so they are left out of the count. */
    shared->started += count - run_piece(shared, worker, mine, wake);
    for (tdw_backoff backoff = {0}; !is_finished(shared, all->workers);)
        if (take_part(shared, worker, shared) || help_nested(all, worker, shared))
            backoff = (tdw_backoff){0};
        else
            tdw_backoff_pause(&backoff, worker->pool->crowded);

    /* Release: pairs with the load in help_nested(), which then sees the enclosing frames. */
    if (worker->depth > 0)
        atomic_store_explicit(open, enclosing, memory_order_release);
    if (!atomic_load_explicit(&shared->cancelled, memory_order_relaxed))
        return true;
    atomic_store_explicit(&shared->cancelled, false, memory_order_relaxed);
    return false;
}

tdw_status tdw_loop_share(tdw_worker *worker, const tdw_loop *loop)
{
    if (worker->depth >= TDW_MAX_DEPTH)
        return tdw_fail(TDW_ERROR_LIMIT, "loops nest more than %d deep", TDW_MAX_DEPTH);

    if (worker->depth == 0 && worker->pool->workers > 1)
        tdw_pool_prepare(worker->pool);

    /* With no memory for a frame, the loop is still right on one worker. */
    loops *all = worker->pool->workers > 1 && loop->count > 1 ? loops_of(worker->pool) : NULL;
    frame *shared = all ? frame_for(all, worker->index, worker->depth) : NULL;

    /* A seat counts in 32 bits, so a longer loop runs as several. */
    int64_t began = tdw_record_start(worker->recorder, TDW_ACTIVITY_LOOP);
    uint64_t done = 0;
    bool going = true;
    while (going && done < loop->count) {
        uint32_t count = (uint32_t)TDW_MIN(loop->count - done, UINT32_MAX);
        int64_t start = tdw_index_at(loop->start, loop->stride, done);
        going = shared ? run_shared(all, shared, worker, loop, start, count)
                       : call_body(loop->body, loop->context, worker, start, loop->stride, count);
        done += count;
    }
    tdw_record_end(worker->recorder, TDW_ACTIVITY_LOOP, began, (int64_t)done, 0);
    return going ? TDW_OK : tdw_fail(TDW_CANCELLED, "a body cancelled the loop");
}
