// The parts of W, which looks for slow paths on inputs that no other target names.
#ifndef BENCH_WIDE_H
#define BENCH_WIDE_H

#include "harness.h"

#include <algorithm>

namespace bench {

void measure_copied_rows(Harness &harness);
void measure_wide_graphs(Harness &harness);
void measure_wide_loops(Harness &harness);
void measure_wide_numeric(Harness &harness);

/// A runtime with four times as many threads as the usual one.
inline Runtime oversubscribed_runtime(const Harness &harness)
{
    return create_runtime(std::min(4 * tdw_runtime_workers(harness.runtime()), TDW_MAX_THREADS));
}

} // namespace bench

#endif
