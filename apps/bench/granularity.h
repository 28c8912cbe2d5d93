// The minimum effective task granularity (METG): the time per task at which half of that time is
// the task's own work.
#ifndef BENCH_GRANULARITY_H
#define BENCH_GRANULARITY_H

#include "harness.h"

#include <functional>

namespace bench {

/// Whether a contender's granularity is still to be found.
using Searching = std::function<bool(const std::string &contender)>;

/// Times the contenders that are still searching, per node, with tasks of so many steps of burn().
using TaskTimer = std::function<Result(int32_t steps, const Searching &)>;

/// Find each contender's granularity, and report them as one case.
void report_granularity(Harness &harness, const TaskTimer &time_tasks);

} // namespace bench

#endif
