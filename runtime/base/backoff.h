/* Waiting for another thread or rank: spin, then yield the core, then nap. */
#ifndef TDW_BASE_BACKOFF_H
#define TDW_BASE_BACKOFF_H

#include "base/common.h"

/* Zero it to start a wait. */
typedef struct tdw_backoff {
    uint32_t rounds;
    int64_t since;
    int64_t waited;   /* nanoseconds, a little behind */
    bool stays_awake; /* it never naps */
} tdw_backoff;

/* Tell the processor that this is a spin loop. It takes some tens of nanoseconds. */
static inline void tdw_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Let a moment pass. Where threads are `crowded`, the awaited one may need this very core. */
void tdw_backoff_pause(tdw_backoff *backoff, bool crowded);

#endif
