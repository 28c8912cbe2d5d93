/* A schedule: the counters and ready queues with which one run goes through a plan.
 *
 * A counter resets itself when its task becomes ready, so a finished schedule serves the next run
 * as it is. */
#ifndef TDW_RUN_SCHEDULE_H
#define TDW_RUN_SCHEDULE_H

#include "plan/plan.h"
#include "run/queue.h"

typedef struct tdw_schedule {
    tdw_plan *plan;
    _Atomic int32_t *counters; /* of finished predecessors */
    int32_t spacing;           /* of those, so that large clusters have a cache line each */
    int32_t *next_range;       /* links the plan's ranges of exports */

    int32_t *first_read, *read; /* each task's ghosts, once a run has asked for them */

    /* Ready tasks wait in the common queue, or once they are spread, in a queue for each worker. */
    bool spread;
    bool stolen_at_once; /* an idle worker does not first wait for a task of its own */
    int32_t homes;
    tdw_queue common, *at_home;

    const struct tdw_run *last_run; /* while it is idle, */
    struct tdw_schedule *next;      /* and the graph's next idle one */

    alignas(TDW_LINE) _Atomic int32_t sinks_left;
    _Atomic int32_t posted; /* a stack of ranges that are ready to send */
} tdw_schedule;

enum { TDW_NO_TASK = -1, TDW_NO_RANGE = -1 };

/* It becomes one of the plan's users. */
tdw_status tdw_schedule_create(tdw_plan *plan, int32_t workers, tdw_schedule **schedule);
void tdw_schedule_destroy(tdw_schedule **schedule);
int64_t tdw_schedule_bytes(const tdw_schedule *schedule);

/* Make sure of `first_read` and `read`. */
tdw_status tdw_schedule_list_reads(tdw_schedule *schedule);

/* Get an idle schedule ready for a run. */
void tdw_schedule_start(tdw_schedule *schedule);

/* Decide how workers share the run, before any takes a task. `runs` can go on at once, this one
 * included. */
void tdw_schedule_share(tdw_schedule *schedule, int32_t runs, bool keeps_order);

/* Whether every counter and queue is as a run must leave it. */
bool tdw_schedule_is_idle(const tdw_schedule *schedule);

/* Single nodes are dealt to the homes in turn, in their order of priority. */
static inline int32_t tdw_schedule_home(const tdw_schedule *schedule, int32_t task)
{
    const tdw_plan *plan = schedule->plan;
    return plan->home ? plan->home[task]
                      : tdw_ranking_position(&plan->ranking, task) % schedule->homes;
}

static inline const tdw_queue *tdw_schedule_queue(const tdw_schedule *schedule, int32_t worker)
{
    return schedule->spread ? &schedule->at_home[worker] : &schedule->common;
}

/* Queue a ready task, and return its home, or -1 if it has none. */
static inline int32_t tdw_schedule_push(const tdw_schedule *schedule, int32_t task)
{
    int32_t position = tdw_ranking_position(&schedule->plan->ranking, task);
    if (!schedule->spread) {
        tdw_queue_push(&schedule->common, position);
        return -1;
    }
    int32_t home = tdw_schedule_home(schedule, task);
    tdw_queue_push(&schedule->at_home[home],
                   schedule->plan->home ? position : position / schedule->homes);
    return home;
}

/* The first task that is ready for a worker. */
static inline int32_t tdw_schedule_pop(const tdw_schedule *schedule, int32_t worker)
{
    int32_t position = tdw_queue_pop(tdw_schedule_queue(schedule, worker));
    if (position < 0)
        return TDW_NO_TASK;
    if (schedule->spread && !schedule->plan->home)
        position = position * schedule->homes + worker;
    return tdw_ranking_item(&schedule->plan->ranking, position);
}

static inline _Atomic int32_t *tdw_schedule_counter(const tdw_schedule *schedule, int32_t task)
{
    return &schedule->counters[(size_t)task * (size_t)schedule->spacing];
}

/* Count finished predecessors, and say whether they were the last. */
static inline bool tdw_schedule_arrive(const tdw_schedule *schedule, int32_t task, int32_t count)
{
    int32_t needs = schedule->plan->needs[task];
    _Atomic int32_t *arrived = tdw_schedule_counter(schedule, task);
    if (needs == count)
        return true;
    /* Acquire and release: they pair with each other, so the last sees all that the rest wrote. One
     * that finds all the rest counted needs no increment, as nobody else is left to touch it. */
    if (atomic_load_explicit(arrived, memory_order_acquire) + count < needs &&
        atomic_fetch_add_explicit(arrived, count, memory_order_acq_rel) + count < needs)
        return false;
    tdw_perturb();
    atomic_store_explicit(arrived, 0, memory_order_relaxed);
    return true;
}

#endif
