/* Spinning, yielding, and deciding to sleep. */
#include "pool/idle.h"

#include "base/clock.h"

#include <sched.h>

enum {
    LEAST_AWAKE_NS = 300000,
    MOST_AWAKE_NS = 5000000,
    YIELD_EVERY_NS = 10000,

    /* A rival keeps the core this long, this many times, with no more than this between. */
    LOSS_NS = 500000,
    RIVAL_LOSSES = 3,
    SUCCESSION_NS = 15000000,
    RIVAL_MEMORY_NS = 250000000
};

/* Relaxed, here and below: the time is a hint. */
static void yield_core(tdw_idleness *idle, _Atomic int64_t *rivals_until)
{
    sched_yield();
    const int64_t now = tdw_now(), passed = now - idle->backoff.since;
    idle->earlier_ns += passed;
    idle->backoff = (tdw_backoff){0};
    if (passed < LOSS_NS)
        return;
    idle->losses = now - idle->last_loss < SUCCESSION_NS ? idle->losses + 1 : 1;
    idle->last_loss = now;
    if (idle->losses >= RIVAL_LOSSES)
        atomic_store_explicit(rivals_until, now + RIVAL_MEMORY_NS, memory_order_relaxed);
}

static bool has_rivals(_Atomic int64_t *rivals_until)
{
    int64_t until = atomic_load_explicit(rivals_until, memory_order_relaxed);
    if (until != 0 && until < tdw_now())
        atomic_store_explicit(rivals_until, until = 0, memory_order_relaxed);
    return until != 0;
}

bool tdw_idle_pause(tdw_idleness *idle, _Atomic int64_t *rivals_until, bool crowded,
                    bool expects_work)
{
    const bool rivals = has_rivals(rivals_until);
    const int64_t bridged_ns = crowded || rivals ? 0 : idle->bridged_ns;
    if ((rivals && !expects_work) || tdw_idle_ns(idle) >= TDW_MAX(bridged_ns, LEAST_AWAKE_NS))
        return false;
    if (crowded || idle->backoff.waited < YIELD_EVERY_NS)
        tdw_backoff_pause(&idle->backoff, crowded);
    else
        yield_core(idle, rivals_until);
    return true;
}

void tdw_idle_learn(tdw_idleness *idle, int64_t gap_ns)
{
    tdw_idle_restart(idle);
    idle->bridged_ns = gap_ns < MOST_AWAKE_NS ? TDW_MIN(2 * gap_ns, MOST_AWAKE_NS) : 0;
}
