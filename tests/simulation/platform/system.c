/* The library's clocks, pauses and cores, as simulated. The linker's --wrap sends its calls here.
 */
#include "base/backoff.h"
#include "simulation/platform/clock.h"
#include "simulation/platform/counter.h"
#include "simulation/platform/network.h"

#include <hwloc.h>
#include <time.h>

/* Linux wakes a sleeper up to this much late. */
enum { CLOCK_NS = 20, COUNTER_NS = 7, TICKS_PER_NS = 3, TIMER_SLACK_NS = 50000 };

int read_clock(clockid_t clock, struct timespec *time) __asm__("__wrap_clock_gettime");
int nap(const struct timespec *time, struct timespec *left) __asm__("__wrap_nanosleep");
int yield(void) __asm__("__wrap_sched_yield");
void back_off(tdw_backoff *backoff, bool crowded) __asm__("__wrap_tdw_backoff_pause");
void library_back_off(tdw_backoff *backoff, bool crowded) __asm__("__real_tdw_backoff_pause");
int set_flags(hwloc_topology_t topology,
              unsigned long flags) __asm__("__wrap_hwloc_topology_set_flags");

int read_clock(clockid_t clock, struct timespec *time)
{
    (void)clock;
    clock_charge(CLOCK_NS);
    int64_t ns = (int64_t)clock_now_ns();
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

unsigned long long simulated_counter(void)
{
    clock_charge(COUNTER_NS);
    return (unsigned long long)(TICKS_PER_NS * clock_now_ns());
}

int nap(const struct timespec *time, struct timespec *left)
{
    (void)left;
    clock_charge(1e9 * (double)time->tv_sec + (double)time->tv_nsec + TIMER_SLACK_NS);
    return 0;
}

int yield(void)
{
    network_idle();
    return 0;
}

/* A spin would cost the host an event for each round, so the library yields from the start. */
void back_off(tdw_backoff *backoff, bool crowded)
{
    (void)crowded;
    library_back_off(backoff, true);
}

/* Without its flags, hwloc does not hold the simulated core against the host's affinity mask. */
int set_flags(hwloc_topology_t topology, unsigned long flags)
{
    (void)topology, (void)flags;
    return 0;
}
