/* Single nodes in batches that are gathered as they become ready, for a rank with one worker.
 *
 * No other worker can take a node, so its successors may be counted before it has run, and join it
 * in the batch. That needs no atomic operation, and mostly no queue. */
#include "run/run.h"

#include <math.h>

/* What a round of messages to a rank's neighbours costs, and bounds on the time between two. */
enum { ROUND_NS = 7000, SHORTEST_HOLD_NS = TDW_TICK_NS / 2, LONGEST_HOLD_NS = 4 * TDW_TICK_NS };

/* Lighter nodes gain nothing from shorter holds, as their batches would cost more than they do. */
enum { LIGHTEST_NODE_NS = 200 };

enum { LONGEST_BATCH = 256, UNMEASURED_BATCH = 32 };

struct batch {
    int32_t nodes[LONGEST_BATCH], count, room;
    int32_t sinks;
    /* Of each node that has exports: the complements of their ranges. */
    struct ranges {
        const int32_t *first;
        int32_t count;
    } ranges[LONGEST_BATCH];
    int32_t exporters;
};

/* Longer holds save rounds all through a set's work, and delay its wavefronts at every stage. */
int64_t tdw_run_holding_ns(const tdw_run *run)
{
    const tdw_topology *topology = &run->graph->topology;
    double work_ns =
        fmax(run->choice.node_ns, LIGHTEST_NODE_NS) * topology->dag.nodes * run->set->count;
    double best_ns = sqrt(work_ns * ROUND_NS / (topology->ragged_stages + 1));
    return (int64_t)fmin(fmax(best_ns, SHORTEST_HOLD_NS), LONGEST_HOLD_NS);
}

/* Relaxed, as no other thread touches the counters. */
static inline void release(tdw_run *run, const tdw_schedule *schedule, int32_t node,
                           struct batch *batch, tdw_lane *lane)
{
    const tdw_plan *plan = schedule->plan;
    const int32_t *first = &plan->successors.list[plan->successors.start[node]], *next = first;
    const int32_t *end = &plan->successors.list[plan->successors.start[node + 1]];
    const int32_t *needs = plan->needs;
    _Atomic int32_t *counters = schedule->counters;
    TDW_ASSERT(schedule->spacing == 1);
    for (; next < end && *next >= 0; next++) {
        _Atomic int32_t *counter = &counters[*next];
        int32_t arrived = atomic_load_explicit(counter, memory_order_relaxed) + 1;
        bool is_ready = arrived == needs[*next];
        atomic_store_explicit(counter, is_ready ? 0 : arrived, memory_order_relaxed);
        if (batch->count < batch->room) {
            batch->nodes[batch->count] = *next;
            batch->count += is_ready;
        } else if (is_ready) {
            tdw_run_queue(run, schedule, *next, lane);
        }
    }
    batch->sinks += next == first;
    batch->ranges[batch->exporters] = (struct ranges){next, (int32_t)(end - next)};
    batch->exporters += next < end;
}

int32_t tdw_run_gathered(tdw_run *run, tdw_schedule *schedule, int32_t node, int64_t ns,
                         tdw_lane *lane)
{
    const double node_ns = run->choice.node_ns;
    struct batch batch;
    batch.room =
        node_ns > 0 ? (int32_t)TDW_MIN((double)ns / node_ns + 1, LONGEST_BATCH) : UNMEASURED_BATCH;
    batch.count = batch.sinks = batch.exporters = 0;
    for (int32_t released = 0; node >= 0;) {
        batch.nodes[batch.count++] = node;
        while (released < batch.count)
            release(run, schedule, batch.nodes[released++], &batch, lane);
        node = batch.count < batch.room ? tdw_schedule_pop(schedule, 0) : TDW_NO_TASK;
    }
    TDW_ASSERT(!run->halo.binding.concurrent); /* that takes two workers */
    if (!tdw_run_timed_nodes(run, lane, batch.nodes, batch.count))
        return 0;
    for (int32_t k = 0; k < batch.exporters; k++)
        tdw_run_post(run, schedule, batch.ranges[k].first, batch.ranges[k].count);
    return batch.sinks;
}
