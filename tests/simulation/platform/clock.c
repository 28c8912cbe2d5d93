/* Counting a rank's time. SMPI gives each rank its own copy of the variables. */
#include "simulation/platform/clock.h"

#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <stdint.h>

static uint64_t blocks;
static double charged_ns;

/* The compiler calls this at the start of each basic block. */
void count_block(void) __asm__("__sanitizer_cov_trace_pc");
void count_block(void)
{
    blocks++;
}

double clock_lead_ns(void)
{
    return charged_ns + BLOCK_NS * (double)blocks;
}

double clock_now_ns(void)
{
    return simgrid_get_clock() * 1e9 + clock_lead_ns();
}

void clock_charge(double ns)
{
    charged_ns += ns;
}

void clock_synchronise(void)
{
    double lead_ns = clock_lead_ns();
    if (lead_ns < 1) /* SimGrid's precision */
        return;
    blocks = 0;
    charged_ns = 0;
    sg_actor_sleep_for(lead_ns * 1e-9);
}
