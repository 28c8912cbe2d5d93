// The parts of W, which looks for slow paths on inputs that no other target names.
#ifndef BENCH_WIDE_H
#define BENCH_WIDE_H

#include "session.h"

#include <algorithm>

namespace bench {

void measure_wide_graphs(Session &session);
void measure_wide_loops(Session &session);
void measure_wide_numeric(Session &session);

/// A runtime with four times as many threads as the usual one.
inline Runtime oversubscribed_runtime(const Session &session)
{
    return create_runtime(std::min(4 * tdw_runtime_workers(session.runtime()), TDW_MAX_THREADS));
}

} // namespace bench

#endif
