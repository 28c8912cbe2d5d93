// Graphs by hand: atomic counters on oneTBB's task_group, continuing one successor in place.
#include "graph_peers.h"

#include <atomic>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

namespace bench {
namespace {

template <class Body> class Counters {
public:
    Counters(const GraphProblem &problem, const Body &body)
        : dag_(problem.dag), successors_(problem.successors), body_(body),
          waiting_(size_t(dag_.nodes()))
    {
        for (int32_t node = 0; node < dag_.nodes(); node++) {
            waiting_[size_t(node)] = dag_.row(node).count();
            if (dag_.row(node).count() == 0)
                roots_.push_back(node);
        }
    }

    void run()
    {
        tbb::parallel_for(0, roots_.count(), [this](int32_t k) { run_from(roots_[k]); });
        group_.wait();
    }

private:
    // A node with one predecessor needs no counter. The others reset theirs for the next run.
    bool becomes_ready(int32_t node)
    {
        const int32_t predecessors = dag_.row(node).count();
        if (predecessors == 1)
            return true;
        std::atomic<int32_t> &waiting = waiting_[size_t(node)];
        // Acquire and release: pairs with itself in the node's other predecessors.
        if (waiting.fetch_sub(1, std::memory_order_acq_rel) > 1)
            return false;
        waiting.store(predecessors, std::memory_order_relaxed);
        return true;
    }

    // The successor of lowest number is the nearest in memory, so it is the one to continue.
    void run_from(int32_t node)
    {
        while (node >= 0) {
            body_(node);
            int32_t next = -1;
            for (int32_t successor : successors_.row(node)) {
                if (!becomes_ready(successor))
                    continue;
                if (next < 0)
                    next = successor;
                else
                    group_.run([this, successor] { run_from(successor); });
            }
            node = next;
        }
    }

    const Dag &dag_, &successors_;
    const Body &body_;
    std::vector<std::atomic<int32_t>> waiting_;
    Nodes roots_;
    alignas(128) tbb::task_group group_;
};

} // namespace

GraphRun build_tbb_counters(const GraphProblem &problem)
{
    return build_peer<Counters>(problem);
}

} // namespace bench
