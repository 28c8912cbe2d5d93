/* Stalling threads at random between the steps of lock-free protocols, in test builds only.
 *
 * Each thread draws from a sequence of its own, which TIDEWAY_PERTURB_SEED varies. */
#include "base/common.h"

#ifdef TDW_PERTURB_SCHEDULE
#include "base/clock.h"

#include <sched.h>
#include <stdlib.h>

/* A spin lets a running rival in, a yield one that shares the core, and a nap outlasts many steps.
 */
enum { DRAWS = 4096, SPINS = 256, YIELDS = 32, NAPS = 1 };
enum { LONGEST_SPIN_NS = 2000, LONGEST_NAP_NS = 200000 };

static uint64_t draw(void)
{
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t state;
    if (state == 0) {
        const char *seed = getenv("TIDEWAY_PERTURB_SEED");
        /* Relaxed: any stronger order here could hide a missing one from TSan. */
        state = tdw_mix(tdw_mix(seed ? strtoull(seed, NULL, 10) : 0) + 1 +
                        atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed));
    }
    return tdw_mix(state++);
}

void tdw_perturb(void)
{
    uint64_t kind = draw() % DRAWS;
    if (kind < NAPS)
        nanosleep(&(struct timespec){.tv_nsec = (long)(draw() % LONGEST_NAP_NS)}, NULL);
    else if (kind < NAPS + YIELDS)
        sched_yield();
    else if (kind < NAPS + YIELDS + SPINS)
        for (int64_t end = tdw_now() + (int64_t)(draw() % LONGEST_SPIN_NS); tdw_now() < end;)
            continue;
}
#endif
