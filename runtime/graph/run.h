/* One run of a graph: what the executor and a caller-driven run have in common.
 *
 * Ranks agree on the outcome by one vote at the end. A rank that has waited a while, or been busy
 * for long, also votes early without waiting for the result. That is how it learns of a
 * cancellation or a mismatch that no notice would ever tell it. */
#ifndef TDW_GRAPH_RUN_H
#define TDW_GRAPH_RUN_H

#include "comm/agreement.h"
#include "graph/notices.h"
#include "graph/schedule.h"
#include "pool/pool.h"

#include <tideway/graph.h>

/* A worker's pace. Every so many tasks it reads the clock, times a task and sees to the channels.
 */
typedef struct tdw_lane {
    alignas(TDW_LINE) int32_t countdown;
    int32_t interval;
    int32_t next; /* a ready task that it keeps for itself, or -1 */
    int64_t last_ns;
    int64_t sampled_ns, sampled_nodes;
} tdw_lane;

typedef struct tdw_run {
    /* Fixed while it runs. */
    alignas(TDW_LINE) tdw_source source;
    tdw_graph *graph;
    tdw_schedule *schedule;
    const int32_t *woven;
    tdw_graph_body *body;
    void *context;
    tdw_lane *lane;
    bool driven;          /* by the caller's own threads */
    bool anyone_may_talk; /* not only worker 0 may use the channels */
    _Atomic bool stopped;
    _Atomic bool listening; /* notices are still to come, and any idle worker can take them in */

    alignas(TDW_LINE) _Atomic int32_t sinks_left;
    alignas(TDW_LINE) _Atomic bool talking;
    tdw_worker *talker;

    /* The creating thread's. */
    alignas(TDW_LINE) tdw_call call;
    uint64_t terms;
    tdw_agreement ballot;
    int64_t voted_ns;
    bool outvoted; /* an early vote has found a failure */
    tdw_wait wait; /* of a driven run */

    /* Written by whoever stops the run. */
    _Atomic bool explained;
    tdw_status failure;
    char message[TDW_MESSAGE_BYTES];
} tdw_run;

/* Start a run, or one that has already stopped for `status`. */
void tdw_run_begin(tdw_graph *graph, tdw_status status, tdw_call call, uint64_t terms,
                   tdw_arrival *arrived);

/* Give the run a schedule, and queue its ready tasks. The first `done` nodes of the serial order
 * have run already, in which case the tasks must be nodes. */
void tdw_run_schedule(tdw_run *run, tdw_schedule *schedule, int32_t done);

/* Stop the run for `status`, with this thread's message. Any thread; the first one counts. */
void tdw_run_stop(tdw_run *run, tdw_status status);

/* Relaxed: the flag carries no data, and only hurries the end. */
static inline bool tdw_run_stopped(const tdw_run *run)
{
    return atomic_load_explicit(&run->stopped, memory_order_relaxed);
}

/* Whether no task is left to run here. */
static inline bool tdw_run_over(const tdw_run *run)
{
    /* Acquire: pairs with the release in tdw_run_count_sinks(), so all that tasks wrote is seen. */
    return atomic_load_explicit(&run->sinks_left, memory_order_acquire) == 0 ||
           tdw_run_stopped(run);
}

static inline void tdw_run_count_sinks(tdw_run *run, int32_t finished)
{
    if (finished > 0)
        atomic_fetch_sub_explicit(&run->sinks_left, finished, memory_order_release);
}

/* Call the body on one task, or on part of the serial order. False if it cancelled the run. */
bool tdw_run_task(tdw_run *run, tdw_worker *worker, int32_t task);
bool tdw_run_in_order(tdw_run *run, tdw_worker *worker, int32_t from, int32_t count);

/* Send, and receive if asked, unless another thread is at it. Say whether anything moved. */
bool tdw_run_talk(tdw_run *run, tdw_worker *worker, bool receive);

/* On the creating thread: count an early vote, or cast one if it is time. */
void tdw_run_tend_vote(tdw_run *run, int64_t idle_ns);

/* On the creating thread: say what the rank is waiting for. */
void tdw_run_report_stall(tdw_run *run, const tdw_wait *wait);

/* Collective, once no other thread is in the run. Finish the notices and agree on the outcome. */
tdw_status tdw_run_end(tdw_run *run);

#endif
