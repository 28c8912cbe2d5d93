/* Waiting for another thread or rank. */
#include "base/backoff.h"

#include "base/clock.h"

#include <sched.h>

enum { ROUNDS_PER_READING = 8, SPIN_NS = 20000, YIELD_NS = 5000000, LONGEST_NAP_NS = 1000000 };

void tdw_backoff_pause(tdw_backoff *backoff, bool crowded)
{
    bool spinning = !crowded && backoff->waited < SPIN_NS;
    if (!spinning || ++backoff->rounds % ROUNDS_PER_READING == 0) {
        int64_t now = tdw_now();
        if (backoff->since == 0)
            backoff->since = now;
        backoff->waited = now - backoff->since;
    }
    if (spinning) {
        tdw_relax();
    } else if (backoff->waited < YIELD_NS || backoff->stays_awake) {
        sched_yield();
    } else {
        /* A nap adds about 3% to the wait at most. */
        struct timespec nap = {.tv_nsec = TDW_MIN(backoff->waited / 32, LONGEST_NAP_NS)};
        nanosleep(&nap, NULL);
    }
}
