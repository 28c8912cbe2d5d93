/* The rules for splitting a loop, as pure functions on counts of iterations.
 *
 * `left` counts the iterations that the victim has not claimed, and is at least 1. Each rule gives
 * the number to hand over from the far end. A thief gets at least one, and where there are two or
 * more the victim keeps at least one, besides those that it is running. */
#ifndef TDW_LOOP_SPLIT_H
#define TDW_LOOP_SPLIT_H

#include <stdint.h>

/* Equal shares for the victim and its `thieves`, of whom there is at least one. */
static inline uint64_t tdw_split_adaptive(uint64_t left, uint32_t thieves)
{
    return (left - 1) / ((uint64_t)thieves + 1) + 1;
}

static inline uint64_t tdw_split_half(uint64_t left)
{
    return tdw_split_adaptive(left, 1);
}

/* One worker's share of the loop's `total` while there is more than that, then halves. */
static inline uint64_t tdw_split_guided(uint64_t left, uint64_t total, uint32_t workers)
{
    uint64_t chunk = total / workers > 0 ? total / workers : 1;
    return left > chunk ? chunk : tdw_split_half(left);
}

/* Equal shares for a child's `subtree`, the parent, and the `others` that the parent still has to
 * serve. The parent is running nothing yet, so it always keeps one, and this may give none. */
static inline uint64_t tdw_split_delegated(uint64_t left, uint32_t subtree, uint32_t others)
{
    uint64_t shares = (uint64_t)subtree + others + 1;
    return left / shares * subtree + left % shares * subtree / shares;
}

/* Move a cut down to a multiple of 64 iterations, where that is little to the `room` on each side.
 * Vector loops over arrays that start on a cache line then share none. */
static inline uint64_t tdw_split_align(uint64_t cut, uint64_t room)
{
    return room >= 512 ? cut - cut % 64 : cut;
}

/* The workers at and below `position` in a binary tree where k has children 2k + 1 and 2k + 2. */
static inline uint32_t tdw_split_subtree(uint32_t position, uint32_t workers)
{
    uint64_t size = 0;
    for (uint64_t first = position, width = 1; first < workers; first = 2 * first + 1, width *= 2)
        size += width < workers - first ? width : workers - first;
    return (uint32_t)size;
}

#endif
