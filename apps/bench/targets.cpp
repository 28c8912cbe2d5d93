// The table of targets.
#include "targets.h"

namespace bench {

const std::vector<Target> targets = {
    {"L1", "Fork and join of a loop in which every thread takes part (ns per loop)", 3, 3,
     Layout::one_rank, measure_fork_join},
    {"L2", "Untuned loops against each peer's best schedule (ns per iteration)", 0.95, 1.1,
     Layout::one_rank, measure_loops},
};

} // namespace bench
