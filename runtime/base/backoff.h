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

/* Let a moment pass. Where threads are `crowded`, the awaited one may need this very core. */
void tdw_backoff_pause(tdw_backoff *backoff, bool crowded);

#endif
