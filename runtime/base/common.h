/* Small helpers that every layer uses. */
#ifndef TDW_BASE_COMMON_H
#define TDW_BASE_COMMON_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What keeps two threads' data apart. x86 prefetches its 64-byte lines in pairs. One AArch64 build
 * serves lines of 64 bytes (Grace, Graviton) and of 256 (A64FX). */
#ifdef __aarch64__
#define TDW_LINE 256
#else
#define TDW_LINE 128
#endif

#define TDW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TDW_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TDW_COUNT(array) (sizeof(array) / sizeof *(array))

/* State an invariant. Only the tests' copy of the library checks it. */
#ifdef TDW_CHECK_INVARIANTS
#undef NDEBUG
#include <assert.h>
#define TDW_ASSERT(invariant) assert(invariant)
#else
#define TDW_ASSERT(invariant) ((void)sizeof(!(invariant)))
#endif

static inline size_t tdw_round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* The SplitMix64 finaliser: each bit of the result depends on every bit of the value. */
static inline uint64_t tdw_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

/* Start taking a cache line from another core, to write it soon. */
static inline void tdw_prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    /* The built-in fetches only to read, unless the whole build targets newer processors. */
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Marks a point between two steps of a lock-free protocol. A build with -DTDW_PERTURB_SCHEDULE
 * stalls threads there at random. */
#ifdef TDW_PERTURB_SCHEDULE
void tdw_perturb(void);
#else
static inline void tdw_perturb(void) {}
#endif

#endif
