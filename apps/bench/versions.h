// What was measured on what.
#ifndef BENCH_VERSIONS_H
#define BENCH_VERSIONS_H

#include "harness.h"

namespace bench {

/// Report the processor, the layout, and the versions of Tideway, the compiler, MPI and each peer.
void report_versions(const Harness &harness);

} // namespace bench

#endif
