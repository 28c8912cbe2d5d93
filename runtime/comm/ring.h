/* The arithmetic of a ring of frames with credits. Positions count bytes and never wrap.
 *
 * A frame starts on a cache line with a header, and is never split: one that starts near the end
 * runs on into an overhang. The sender stays within a capacity of its credit. The receiver returns
 * credit a quarter of the ring at a time, so a sender with a full ring always gets some. */
#ifndef TDW_COMM_RING_H
#define TDW_COMM_RING_H

#include "base/common.h"

enum { TDW_FRAME_ALIGNMENT = 64, TDW_RING_QUANTA = 4 };
enum { TDW_USUAL_FRAME = 1 << 15, TDW_LONGEST_FRAME = 1 << 17 };

typedef struct tdw_frame_header {
    _Atomic uint64_t stamp; /* from tdw_frame_stamp() */
    uint64_t check;         /* where a frame's bytes may land in any order */
} tdw_frame_header;

typedef struct tdw_ring {
    char *bytes;
    uint64_t capacity; /* a power of two */
    uint64_t cursor;   /* the sender has written, or the receiver has read, up to here */
    uint64_t credit;   /* returned by the receiver */
} tdw_ring;

/* A sender always waits for room for this. */
static inline uint64_t tdw_ring_usual_frame(uint64_t capacity)
{
    return TDW_MIN(capacity / TDW_RING_QUANTA, (uint64_t)TDW_USUAL_FRAME);
}

static inline uint64_t tdw_ring_longest_frame(uint64_t capacity)
{
    return TDW_MIN(capacity / 2, (uint64_t)TDW_LONGEST_FRAME);
}

/* The memory of a ring, with its overhang. */
static inline uint64_t tdw_ring_bytes(uint64_t capacity)
{
    return capacity + tdw_ring_longest_frame(capacity);
}

static inline uint64_t tdw_ring_offset(const tdw_ring *ring, uint64_t position)
{
    return position & (ring->capacity - 1);
}

static inline tdw_frame_header *tdw_ring_frame(const tdw_ring *ring, uint64_t position)
{
    return (tdw_frame_header *)(ring->bytes + tdw_ring_offset(ring, position));
}

/* The bytes that the sender may write from its cursor on. */
static inline uint64_t tdw_ring_room(const tdw_ring *ring)
{
    return ring->credit + ring->capacity - ring->cursor;
}

static inline bool tdw_ring_has_room(const tdw_ring *ring)
{
    return tdw_ring_room(ring) >= tdw_ring_usual_frame(ring->capacity);
}

/* Move the cursor past a frame with `bytes` after its header. */
static inline void tdw_ring_advance(tdw_ring *ring, size_t bytes)
{
    ring->cursor += tdw_round_up(sizeof(tdw_frame_header) + bytes, TDW_FRAME_ALIGNMENT);
}

static inline uint64_t tdw_ring_quantum(const tdw_ring *ring)
{
    return ring->capacity / TDW_RING_QUANTA;
}

/* Whether the receiver has read another quantum since it last returned credit. */
static inline bool tdw_ring_owes_credit(const tdw_ring *ring)
{
    return ring->cursor - ring->credit >= tdw_ring_quantum(ring);
}

/* A frame's position and its length, which is not zero. */
static inline uint64_t tdw_frame_stamp(uint64_t position, size_t bytes)
{
    return position / TDW_FRAME_ALIGNMENT * TDW_LONGEST_FRAME + bytes;
}

/* The length of the frame at the receiver's cursor, or zero if the stamp is not that frame's. */
static inline size_t tdw_frame_length(const tdw_ring *ring, uint64_t stamp)
{
    uint64_t bytes = stamp - tdw_frame_stamp(ring->cursor, 0);
    return bytes <= tdw_ring_longest_frame(ring->capacity) - sizeof(tdw_frame_header) ? bytes : 0;
}

/* A check of a frame's stamp and of every word in it. A change to any one word changes the result,
 * and other changes go unseen once in about 2^64. Four chains run side by side. */
static inline uint64_t tdw_frame_check(uint64_t stamp, const void *words, size_t bytes)
{
    enum { CHAINS = 4 };
    uint64_t chain[CHAINS] = {stamp, 1, 2, 3}, word;
    size_t count = bytes / sizeof word, k = 0;
    for (; k + CHAINS <= count && count > 2 * (size_t)CHAINS; k += CHAINS)
#pragma GCC unroll 4
        for (size_t lane = 0; lane < CHAINS; lane++) {
            __builtin_memcpy(&word, (const char *)words + (k + lane) * sizeof word, sizeof word);
            chain[lane] = tdw_mix(chain[lane] + word);
        }
    uint64_t check = chain[0] + chain[1] * 3 + chain[2] * 5 + chain[3] * 7;
    for (; k < count; k++) {
        __builtin_memcpy(&word, (const char *)words + k * sizeof word, sizeof word);
        check += tdw_mix(word + tdw_mix(stamp + k));
    }
    return check;
}

#endif
