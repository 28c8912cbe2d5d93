/* The monotonic clock. */
#ifndef TDW_BASE_CLOCK_H
#define TDW_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Nanoseconds since an arbitrary moment. */
static inline int64_t tdw_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The same, only within a factor of two, but three times as cheap: for pacing work. */
static inline int64_t tdw_roughly_now(void)
{
#ifdef __x86_64__
    return (int64_t)(__builtin_ia32_rdtsc() / 3); /* the counter runs at 2 to 4 GHz */
#else
    return tdw_now();
#endif
}

#endif
