/* A schedule: tasks in the form that the executor runs. A task is a cluster or a single node. */
#ifndef TDW_GRAPH_SCHEDULE_H
#define TDW_GRAPH_SCHEDULE_H

#include "graph/queue.h"
#include "plan/plan.h"

/* The order in which ready tasks are taken. Both arrays are NULL if it is that of their numbers. */
typedef struct tdw_ranking {
    int32_t *position; /* per task */
    int32_t *task;     /* per position */
} tdw_ranking;

/* Rank `count` tasks by increasing key. Free the ranking whatever this returns. */
tdw_status tdw_ranking_create(tdw_ranking *ranking, const uint64_t *keys, int32_t count);
void tdw_ranking_free(tdw_ranking *ranking);

static inline int32_t tdw_ranking_position(const tdw_ranking *ranking, int32_t task)
{
    return ranking->position ? ranking->position[task] : task;
}

typedef struct tdw_counter {
    int32_t needs;
    _Atomic int32_t arrived; /* zero between runs */
} tdw_counter;

/* Part of a cluster, for one call of the body. */
typedef struct tdw_stretch {
    int32_t offset; /* into the plan's nodes. The next stretch's is where this one ends. */
    int32_t first;  /* its first node if they are consecutive, or -1 */
} tdw_stretch;

typedef struct tdw_schedule {
    const tdw_dag *dag;
    tdw_plan plan;          /* empty if the tasks are nodes */
    tdw_stretch *stretches; /* NULL if clusters are too small to have long runs of nodes */
    int32_t *first_stretch; /* per cluster, and one more */
    const tdw_ranking *ranking;
    tdw_ranking own_ranking;
    bool uses_deques; /* a worker keeps what it made ready, rather than queueing it at its home */

    /* A home is a ready queue for a range of positions. With several, home k is worker k's. */
    int32_t homes;
    int32_t *first_position;
    tdw_queue *queue;

    tdw_counter *counters;
    int32_t *roots;  /* the clusters that wait for nothing, and then -1; NULL for nodes */
    int32_t spacing; /* of the counters, so that large clusters have a cache line each */
    int32_t sinks;   /* tasks with no successor here: when they are done, all are */
} tdw_schedule;

/* Nodes as tasks. With a ranking they share one queue, and without one workers use their deques.
 * Destroy the schedule whatever these return. */
tdw_status tdw_schedule_nodes(const tdw_dag *dag, const tdw_ranking *ranking, int32_t workers,
                              tdw_schedule **schedule);

/* Take over a plan. Its clusters are ranked by their nodes' `priorities`, unless that is NULL. */
tdw_status tdw_schedule_plan(tdw_plan *plan, const tdw_ranking *priorities, int32_t workers,
                             tdw_schedule **schedule);

void tdw_schedule_destroy(tdw_schedule **schedule);
int64_t tdw_schedule_bytes(const tdw_schedule *schedule);

/* Undo a run that stopped. */
void tdw_schedule_reset(tdw_schedule *schedule);

/* Count `count` tasks as `done`, in a topological order, and queue those that are then ready.
 * Return the number of sinks that are left. */
int32_t tdw_schedule_seed(const tdw_schedule *schedule, const int32_t *done, int32_t count);

int32_t tdw_schedule_home(const tdw_schedule *schedule, int32_t task);

/* Queue a ready task, and return its home. */
int32_t tdw_schedule_push(const tdw_schedule *schedule, int32_t task);

/* The first ready task of a home, or -1. */
int32_t tdw_schedule_pop(const tdw_schedule *schedule, int32_t home);

static inline int32_t tdw_schedule_task_size(const tdw_schedule *schedule, int32_t task)
{
    return schedule->plan.nodes ? schedule->plan.first[task + 1] - schedule->plan.first[task] : 1;
}

static inline tdw_counter *tdw_schedule_counter(const tdw_schedule *schedule, int32_t task)
{
    return &schedule->counters[(size_t)task * (size_t)schedule->spacing];
}

/* Count finished predecessors, and say whether they were the last. */
static inline bool tdw_schedule_arrive(const tdw_schedule *schedule, int32_t task, int32_t count)
{
    tdw_counter *counter = tdw_schedule_counter(schedule, task);
    /* Acquire and release: they pair with each other, so the last sees all that the rest wrote. One
     * that finds all the rest counted needs no increment, as nobody else is left to touch it. */
    if (atomic_load_explicit(&counter->arrived, memory_order_acquire) + count < counter->needs &&
        atomic_fetch_add_explicit(&counter->arrived, count, memory_order_acq_rel) + count <
            counter->needs)
        return false;
    if (counter->needs > count)
        atomic_store_explicit(&counter->arrived, 0, memory_order_relaxed);
    return true;
}

#endif
