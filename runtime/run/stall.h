/* Saying what a set of runs waits for. */
#ifndef TDW_RUN_STALL_H
#define TDW_RUN_STALL_H

#include "run/run.h"

/* Under the engine's lock. */
void tdw_set_report_stall(const tdw_run_set *set, const tdw_wait *wait);

#endif
