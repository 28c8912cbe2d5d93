/* How long a worker that has no work stays awake.
 *
 * It bridges the serial steps between a solver's parallel ones, by staying awake for twice its last
 * idle time, within bounds.
 *
 * A *rival* is a thread that spins on the same core, as an idle OpenMP team does. Two threads that
 * spin get the core in turns of milliseconds, whichever has work. So for a while after it finds a
 * rival, a worker sleeps as soon as it is idle. Being woken then gets it the core at once. */
#ifndef TDW_POOL_IDLE_H
#define TDW_POOL_IDLE_H

#include "base/backoff.h"

/* Zero it to start. */
typedef struct tdw_idleness {
    tdw_backoff backoff; /* since the last yield */
    int64_t earlier_ns;  /* before that */
    int64_t bridged_ns;  /* that an idle time may last */
    int64_t last_loss;   /* when another thread last kept the core for long */
    int32_t losses;      /* such, in quick succession */
} tdw_idleness;

static inline int64_t tdw_idle_ns(const tdw_idleness *idle)
{
    return idle->earlier_ns + idle->backoff.waited;
}

/* The worker has found work. */
static inline void tdw_idle_restart(tdw_idleness *idle)
{
    idle->backoff = (tdw_backoff){0};
    idle->earlier_ns = 0;
}

/* Let a moment pass, or return false if the worker should sleep instead. `rivals_until` is a time
 * that the workers share. */
bool tdw_idle_pause(tdw_idleness *idle, _Atomic int64_t *rivals_until, bool crowded,
                    bool expects_work);

/* The worker was woken, `gap_ns` after its last work. */
void tdw_idle_learn(tdw_idleness *idle, int64_t gap_ns);

#endif
