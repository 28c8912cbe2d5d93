/* Lazy, lock-free splitting of loops.
 *
 * A running loop has a frame, with a range for each worker: the iterations that it has not
 * claimed yet, in one word. The worker claims from the front and thieves cut from
 * the back, each with one compare-and-swap, so a thief needs no help from its victim.
 *
 * Frames last as long as the pool, and each serves one loop after another. A thief may therefore
 * look at a frame at any time, and cut from a later loop than it meant to. That is harmless: it
 * reads the loop only once it holds iterations, and a loop cannot end until those are done. */
#ifndef TDW_LOOP_FRAME_H
#define TDW_LOOP_FRAME_H

#include "pool/pool.h"

#include <tideway/loop.h>

/* Iterations [next, end) of the frame's loop. */
typedef struct piece {
    uint32_t next, end;
} piece;

struct worker_range {
    alignas(TDW_LINE) _Atomic uint64_t unclaimed; /* only its worker fills this */
    _Atomic uint64_t handed;                      /* its parent in the tree fills this */
    _Atomic uint64_t done; /* iterations that were taken from it and have run, of every loop */

    /* Hints for thieves, in the owner's range. */
    _Atomic uint32_t loops;          /* that the frame has served */
    _Atomic uint32_t steal_delay_ns; /* how long to leave the present one to its owner */
};

typedef struct tdw_frame {
    /* Stable for whoever holds iterations. Thieves read the atomic ones before they do. */
    alignas(TDW_LINE) tdw_loop_body *body;
    int64_t start, stride;
    _Atomic(void *) context;
    _Atomic(const struct tdw_frame *) parent;
    _Atomic uint32_t count;
    _Atomic tdw_split split;
    _Atomic uint32_t team;       /* the positions in the tree that are handed shares */
    _Atomic uint32_t first_span; /* the iterations that a worker claims before it has timed any */

    /* Rarely written. */
    alignas(TDW_LINE) _Atomic bool cancelled;
    int32_t owner, depth;
    alignas(TDW_LINE) uint64_t started; /* the owner's: iterations of every loop so far */
    struct worker_range range[];
} frame;

static inline uint64_t pack(piece iterations)
{
    return (uint64_t)iterations.end << 32 | iterations.next;
}

static inline piece unpack(uint64_t word)
{
    return (piece){(uint32_t)word, (uint32_t)(word >> 32)};
}

static inline uint32_t length(uint64_t word)
{
    return unpack(word).end - unpack(word).next;
}

/* Relaxed, here and below: a thief that holds no iterations yet gets only a hint. */
static inline void *context_of(const frame *loop)
{
    return atomic_load_explicit(&loop->context, memory_order_relaxed);
}

static inline tdw_split rule_of(const frame *loop)
{
    return atomic_load_explicit(&loop->split, memory_order_relaxed);
}

static inline uint32_t team_of(const frame *loop)
{
    return atomic_load_explicit(&loop->team, memory_order_relaxed);
}

static inline uint32_t first_span_of(const frame *loop)
{
    return atomic_load_explicit(&loop->first_span, memory_order_relaxed);
}

/* Tells the frame's present loop from others, well enough for a hint. */
static inline uintptr_t tdw_loop_name(const frame *loop)
{
    return (uintptr_t)loop +
           atomic_load_explicit(&loop->range[loop->owner].loops, memory_order_relaxed);
}

/* Call the body on `count` iterations from index `first`. False if it cancels. */
bool tdw_call_span(tdw_loop_body *body, void *context, tdw_worker *worker, int64_t first,
                   int64_t stride, uint64_t count);

/* Run `mine` span by span while thieves cut from it, and return how many iterations that left. */
uint64_t tdw_run_piece(frame *loop, tdw_worker *worker, piece mine, int32_t wake);

/* Hand each idle child in the team enough for its subtree. Return the number of children that got
 * nothing. */
int32_t tdw_delegate(frame *loop, tdw_worker *worker, piece *mine);

/* Take a share from the back of `victim`, or all of it if there are no `thieves` to share with. */
bool tdw_cut(const frame *loop, _Atomic uint64_t *victim, uint32_t thieves, int32_t workers,
             piece *taken);

/* Cut from the nearest worker that has much left, and return its range, or NULL. */
struct worker_range *tdw_steal(frame *loop, tdw_worker *thief, piece *taken);

#endif
