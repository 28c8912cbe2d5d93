/* The processor's time-stamp counter, in simulated time. Every file of the library starts with this
 * one, and has the instruction's name defined as the function's. */
#ifndef SIMULATION_COUNTER_H
#define SIMULATION_COUNTER_H

unsigned long long simulated_counter(void);

#endif
