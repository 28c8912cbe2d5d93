/* Handing a task's nodes to the user's body. */
#include "graph/graph.h"

enum { FETCHED_COUNTERS = 8, BASED_GROUP = 8, BASED_BATCH = 64 * BASED_GROUP };

/* These two work in whole groups, which the compiler vectorises. This one may fill its last. */
static void count_from(int32_t first, int32_t count, int32_t *nodes)
{
    for (int32_t group = 0; group < count; group += BASED_GROUP)
        for (int32_t k = 0; k < BASED_GROUP; k++)
            nodes[group + k] = first + group + k;
}

static void add_one(const int32_t *restrict from, int32_t count, int32_t *restrict nodes)
{
    int32_t done = 0;
    for (; done + BASED_GROUP <= count; done += BASED_GROUP)
        for (int32_t k = 0; k < BASED_GROUP; k++)
            nodes[done + k] = from[done + k] + 1;
    for (; done < count; done++)
        nodes[done] = from[done] + 1;
}

/* For a user who counts from 1. */
static int call_based(tdw_run *run, const tdw_batch *batch)
{
    int32_t nodes[BASED_BATCH];
    tdw_batch part = *batch;
    part.nodes = nodes;
    for (int32_t done = 0; done < batch->count; done += BASED_BATCH) {
        part.count = TDW_MIN(batch->count - done, BASED_BATCH);
        if (batch->consecutive)
            count_from(batch->first + done + 1, part.count, nodes);
        else
            add_one(batch->nodes + done, part.count, nodes);
        part.first = nodes[0];
        if (run->body(run->context, &part) != 0)
            return 1;
    }
    return 0;
}

/* `first` is the first of consecutive nodes, or -1. */
static bool run_batch(tdw_run *run, tdw_worker *worker, const int32_t *nodes, int32_t count,
                      int32_t first)
{
    tdw_batch batch = {nodes, count, worker->index, first >= 0, first};
    int64_t start = tdw_record_start(worker->recorder, TDW_ACTIVITY_BATCH);
    int cancel = run->graph->base ? call_based(run, &batch) : run->body(run->context, &batch);
    tdw_record_end(worker->recorder, TDW_ACTIVITY_BATCH, start, count, 0);
    if (cancel == 0)
        return true;
    tdw_run_stop(run, tdw_fail(TDW_CANCELLED, "a body cancelled the run"));
    return false;
}

/* The successors' counters come over from other cores while the body runs. */
static void fetch_counters(const tdw_schedule *schedule, int32_t task)
{
    const int32_t *start = &schedule->dag->successor_start[task];
    for (int32_t edge = start[0]; edge < TDW_MIN(start[1], start[0] + FETCHED_COUNTERS); edge++)
        if (schedule->dag->successors[edge] >= 0)
            tdw_prefetch_to_write(tdw_schedule_counter(schedule, schedule->dag->successors[edge]));
}

bool tdw_run_task(tdw_run *run, tdw_worker *worker, int32_t task)
{
    const tdw_schedule *schedule = run->schedule;
    const tdw_plan *plan = &schedule->plan;
    if (!plan->nodes)
        return run_batch(run, worker, &task, 1, -1);
    if (schedule->spacing > 1)
        fetch_counters(schedule, task);
    if (run->woven || !schedule->stretches)
        return run_batch(run, worker, (run->woven ? run->woven : plan->nodes) + plan->first[task],
                         tdw_schedule_task_size(schedule, task), -1);
    TDW_FOR_EACH_EDGE(k, schedule->first_stretch, task) {
        const tdw_stretch *stretch = &schedule->stretches[k];
        if (!run_batch(run, worker, &plan->nodes[stretch->offset],
                       stretch[1].offset - stretch->offset, stretch->first))
            return false;
    }
    return true;
}

bool tdw_run_in_order(tdw_run *run, tdw_worker *worker, int32_t from, int32_t count)
{
    const tdw_graph *graph = run->graph;
    return run_batch(run, worker, (run->woven ? run->woven : graph->order) + from, count,
                     graph->in_order && !run->woven ? from : -1);
}
