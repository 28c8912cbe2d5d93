/* A simulated rank's time.
 *
 * The host's clock plays no part. Time passes by stated costs, and by BLOCK_NS for each basic block
 * of code that is compiled with -fsanitize-coverage=trace-pc, as the library and the peers are. A
 * rank's clock runs ahead of SimGrid's until the rank has to see or be seen by another. */
#ifndef SIMULATION_CLOCK_H
#define SIMULATION_CLOCK_H

#define BLOCK_NS 0.5

double clock_now_ns(void);

void clock_charge(double ns);

/* How far this rank is ahead of SimGrid. */
double clock_lead_ns(void);

/* Let SimGrid, and so the other ranks, catch up. */
void clock_synchronise(void);

#endif
