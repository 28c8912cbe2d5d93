/* The library's own plans for a workload, run in the model. */
#ifndef TESTS_SCALING_PLANNED_H
#define TESTS_SCALING_PLANNED_H

#include "scaling/simulation.h"

tdw_status simulate_planned(const struct workload *workload, tdw_priority rule,
                            struct outcome *outcome);

#endif
