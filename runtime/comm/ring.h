/* The arithmetic of a byte ring with credits. Positions count bytes and never wrap.
 *
 * The sender may be at most a capacity ahead of the credit that it has. The receiver returns credit
 * a quarter of the ring at a time, so a sender with a full ring always gets some. */
#ifndef TDW_COMM_RING_H
#define TDW_COMM_RING_H

#include "base/common.h"

typedef struct tdw_ring {
    char *bytes;
    uint64_t capacity; /* a power of two */
    uint64_t cursor;   /* the sender has written, or the receiver has read, up to here */
    uint64_t tail;     /* published by the sender */
    uint64_t credit;   /* returned by the receiver */
} tdw_ring;

static inline uint64_t tdw_ring_offset(const tdw_ring *ring, uint64_t position)
{
    return position & (ring->capacity - 1);
}

static inline char *tdw_ring_at(const tdw_ring *ring, uint64_t position)
{
    return ring->bytes + tdw_ring_offset(ring, position);
}

/* The bytes of [from, to) that lie before the ring wraps. */
static inline size_t tdw_ring_run(const tdw_ring *ring, uint64_t from, uint64_t to)
{
    return TDW_MIN(to - from, ring->capacity - tdw_ring_offset(ring, from));
}

/* Contiguous bytes that the sender may write at its cursor. */
static inline size_t tdw_ring_room(const tdw_ring *ring)
{
    return tdw_ring_run(ring, ring->cursor, ring->credit + ring->capacity);
}

/* Contiguous bytes that the receiver may read at its cursor. */
static inline size_t tdw_ring_unread(const tdw_ring *ring)
{
    return tdw_ring_run(ring, ring->cursor, ring->tail);
}

static inline uint64_t tdw_ring_quantum(const tdw_ring *ring)
{
    return ring->capacity / 4;
}

/* The credit that the receiver can have returned by now. */
static inline uint64_t tdw_ring_earned(const tdw_ring *ring)
{
    return ring->cursor & ~(tdw_ring_quantum(ring) - 1);
}

#endif
