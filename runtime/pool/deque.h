/* A bounded work-stealing deque of task numbers, after Chase and Lev.
 *
 * Its owner pushes and pops at the bottom, wait-free. Any thread steals from the top, lock-free.
 * Both ends are sequentially consistent, so that an owner and a thief who race for the last task
 * cannot both miss the other's move. */
#ifndef TDW_POOL_DEQUE_H
#define TDW_POOL_DEQUE_H

#include "base/common.h"

enum { TDW_DEQUE_CAPACITY = 1024, TDW_NO_TASK = -1 };

typedef struct tdw_deque {
    alignas(TDW_LINE) _Atomic int64_t top;
    alignas(TDW_LINE) _Atomic int64_t bottom;
    _Atomic int32_t tasks[TDW_DEQUE_CAPACITY];
} tdw_deque;

static inline _Atomic int32_t *tdw_deque_cell(tdw_deque *deque, int64_t position)
{
    return &deque->tasks[position & (TDW_DEQUE_CAPACITY - 1)];
}

static inline bool tdw_deque_empty(tdw_deque *deque)
{
    return atomic_load(&deque->top) >= atomic_load(&deque->bottom);
}

/* False if the deque is full. */
static inline bool tdw_deque_push(tdw_deque *deque, int32_t task)
{
    int64_t bottom = atomic_load_explicit(&deque->bottom, memory_order_relaxed);
    /* Acquire: pairs with the exchange in tdw_deque_steal(), so a thief has read a cell before it
     * is reused. */
    if (bottom - atomic_load_explicit(&deque->top, memory_order_acquire) >= TDW_DEQUE_CAPACITY)
        return false;
    atomic_store_explicit(tdw_deque_cell(deque, bottom), task, memory_order_relaxed);
    tdw_perturb();
    /* Pairs with the load of bottom in tdw_deque_steal(), which then sees the cell. */
    atomic_store(&deque->bottom, bottom + 1);
    return true;
}

static inline int32_t tdw_deque_pop(tdw_deque *deque)
{
    int64_t bottom = atomic_load_explicit(&deque->bottom, memory_order_relaxed) - 1;
    /* Relaxed: top only grows, so even a stale value proves the deque empty. */
    if (atomic_load_explicit(&deque->top, memory_order_relaxed) > bottom)
        return TDW_NO_TASK;
    atomic_store(&deque->bottom, bottom);
    tdw_perturb();
    int64_t top = atomic_load(&deque->top);
    int32_t task = atomic_load_explicit(tdw_deque_cell(deque, bottom), memory_order_relaxed);
    if (top < bottom)
        return task;
    if (top > bottom || !atomic_compare_exchange_strong(&deque->top, &top, top + 1))
        task = TDW_NO_TASK;
    /* Release: pairs with the load of bottom in tdw_deque_steal(), as in tdw_deque_push(). */
    atomic_store_explicit(&deque->bottom, bottom + 1, memory_order_release);
    return task;
}

static inline int32_t tdw_deque_steal(tdw_deque *deque)
{
    int64_t top = atomic_load(&deque->top);
    while (top < atomic_load(&deque->bottom)) {
        int32_t task = atomic_load_explicit(tdw_deque_cell(deque, top), memory_order_relaxed);
        tdw_perturb();
        if (atomic_compare_exchange_strong(&deque->top, &top, top + 1))
            return task;
    }
    return TDW_NO_TASK;
}

#endif
