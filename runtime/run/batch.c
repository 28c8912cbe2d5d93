/* Handing a task's nodes to the user's body.
 *
 * A timed task goes in pieces that grow while they prove short. So a worker sees to the channels
 * and to a cancellation in good time, even if the nodes are far heavier than the plan took them to
 * be. */
#include "run/run.h"

#include "base/clock.h"

#include <string.h>

enum { FETCHED_COUNTERS = 8, BASED_BATCH = 512, SCATTERED = -1 };
enum { LONGEST_PIECE = 8192, LONGEST_FIRST_PIECE = 256, PROFILED_PIECE_NS = 200 };

static inline int call_body(const tdw_run *run, const tdw_batch *batch)
{
    return run->body ? run->body(run->context, batch)
                     : run->fold(run->context, batch,
                                 tdw_run_reduction_accumulator(run->reduction, batch->worker));
}

/* For a user who counts from 1. */
static int call_based(const tdw_run *run, tdw_batch batch)
{
    const tdw_topology *topology = &run->graph->topology;
    if (batch.consecutive && topology->in_order) {
        batch.nodes = &topology->order[++batch.first];
        return call_body(run, &batch);
    }
    int32_t nodes[BASED_BATCH];
    tdw_batch part = batch;
    part.nodes = nodes;
    for (int32_t done = 0; done < batch.count; done += BASED_BATCH) {
        part.count = TDW_MIN(batch.count - done, BASED_BATCH);
        tdw_add_one(batch.nodes + done, part.count, nodes);
        part.first = nodes[0];
        if (call_body(run, &part) != 0)
            return 1;
    }
    return 0;
}

/* Consecutive nodes come with their `first`, as reading it from their list would miss the cache. */
static inline bool run_batch(tdw_run *run, tdw_worker *worker, const int32_t *nodes, int32_t count,
                             int32_t first)
{
    tdw_batch batch = {nodes, count, worker->index, first != SCATTERED, first, run->buffer};
    int64_t start = tdw_record_start(worker->recorder, TDW_ACTIVITY_BATCH);
    int cancel = run->graph->topology.base ? call_based(run, batch) : call_body(run, &batch);
    tdw_record_end(worker->recorder, TDW_ACTIVITY_BATCH, start, count, 0);
    if (cancel != 0)
        tdw_set_stop(run->set, run, tdw_fail(TDW_CANCELLED, "a body cancelled the run"));
    return cancel == 0;
}

static inline int32_t advanced(int32_t first, int32_t count)
{
    return first == SCATTERED ? SCATTERED : first + count;
}

/* Leave out the nodes that ran before the run changed its plan. */
static bool run_remaining(tdw_run *run, tdw_worker *worker, const int32_t *nodes, int32_t count,
                          int32_t first)
{
    for (int32_t from = 0, to; from < count; from = to + 1) {
        for (to = from; to < count && !run->done[nodes[to]];)
            to++;
        if (to > from && !run_batch(run, worker, nodes + from, to - from, advanced(first, from)))
            return false;
    }
    return true;
}

/* A place in a task's nodes. */
struct place {
    const tdw_plan *plan;
    int32_t at, end;
    const tdw_stretch *stretch; /* that holds it, or NULL */
};

static struct place start_of(const tdw_run *run, const tdw_plan *plan, int32_t task)
{
    if (plan->way == TDW_WAY_SERIAL)
        return (struct place){plan, run->serial_done, run->graph->topology.dag.nodes, NULL};
    return (struct place){plan, plan->first[task], plan->first[task + 1],
                          plan->stretches ? &plan->stretches[plan->first_stretch[task]] : NULL};
}

static inline bool run_nodes(tdw_run *run, tdw_worker *worker, struct place *place, int32_t count)
{
    for (int32_t end = place->at + count; place->at < end;) {
        const tdw_stretch *stretch = place->stretch;
        const int32_t *nodes = &place->plan->nodes[place->at];
        int32_t length = (stretch ? TDW_MIN(end, stretch[1].offset) : end) - place->at;
        int32_t first = stretch ? advanced(stretch->first, place->at - stretch->offset)
                        : place->plan->consecutive ? place->at
                                                   : SCATTERED;
        if (!(run->done ? run_remaining : run_batch)(run, worker, nodes, length, first))
            return false;
        place->at += length;
        if (stretch && place->at == stretch[1].offset)
            place->stretch++;
    }
    return true;
}

/* The successors' counters come over from other cores while the body runs. */
static void fetch_counters(const tdw_schedule *schedule, int32_t task)
{
    const tdw_successors *successors = &schedule->plan->successors;
    const int32_t *start = &successors->start[task];
    for (int32_t edge = start[0]; edge < TDW_MIN(start[1], start[0] + FETCHED_COUNTERS); edge++)
        if (successors->list[edge] >= 0)
            tdw_prefetch_to_write(
                (const void *)tdw_schedule_counter(schedule, successors->list[edge]));
}

/* Positive floats order as their bits do. */
static void note_batch(tdw_lane *lane, int64_t ns, float load)
{
    const float ns_and_load[] = {(float)ns, load};
    uint32_t bits[2];
    memcpy(bits, ns_and_load, sizeof bits);
    lane->longest = TDW_MAX(lane->longest, (uint64_t)bits[0] << 32 | bits[1]);
}

static void fit_piece(const tdw_run *run, tdw_lane *lane, int32_t count, int64_t ns)
{
    double expected_ns = run->choice.node_ns;
    int32_t longest = expected_ns > 0 ? LONGEST_PIECE : LONGEST_FIRST_PIECE;
    if (run->choice.profile)
        lane->piece = (int32_t)(PROFILED_PIECE_NS / TDW_MAX(expected_ns, 1)) + 1;
    else if (ns > 2 * (int64_t)TDW_TICK_NS)
        lane->piece = (int32_t)TDW_MAX((int64_t)count * TDW_TICK_NS / ns, 1);
    else if (count == lane->piece && ns < TDW_TICK_NS / 4)
        lane->piece = TDW_MIN(4 * lane->piece, longest);
}

/* A serial run's pace, in windows of a tick or more. */
struct pace {
    int64_t ns, nodes;
    double previous_ns; /* per node, in the window before */
    double lost_ns;     /* in the latest windows that were slower than expected */
};

/* Say whether a serial run goes on with a parallel plan. One slow window may be an interrupt. */
static bool escapes(tdw_run *run, tdw_lane *lane, struct pace *pace, int32_t left)
{
    tdw_engine *engine = run->set->engine;
    double latest_ns = (double)pace->ns / (double)pace->nodes;
    bool decisive = pace->ns > 50 * (int64_t)TDW_TICK_NS;
    double node_ns = decisive ? latest_ns : TDW_MIN(latest_ns, pace->previous_ns);
    bool slow = latest_ns > 3 * run->choice.node_ns;
    *pace = (struct pace){.previous_ns = latest_ns,
                          .lost_ns = slow ? pace->lost_ns + (double)pace->ns : 0};
    if (node_ns <= 3 * run->choice.node_ns || !tdw_engine_try_lock(engine))
        return false;
    engine->holder = lane;
    tdw_plan *plan = NULL;
    if (engine->open + run->set->waiting < engine->pool->workers && !run->halo.stopped)
        plan = tdw_tuner_escape(&run->graph->tuner, node_ns, pace->lost_ns, left);
    tdw_executable_list_planner(run->graph);
    bool escaped = plan && tdw_run_change_plan(run, plan, lane);
    tdw_engine_unlock(engine);
    return escaped;
}

static bool must_yield(const tdw_run *run, const tdw_lane *lane, int64_t now)
{
    return (lane->deadline_ns != 0 && now > lane->deadline_ns) ||
           atomic_load_explicit(&run->set->engine->pool->stopping, memory_order_relaxed);
}

static bool run_in_pieces(tdw_run *run, const tdw_schedule *schedule, int32_t task, tdw_lane *lane)
{
    const tdw_plan *plan = schedule->plan;
    struct place place = start_of(run, plan, task);
    struct pace pace = {0};
    bool serial = plan->way == TDW_WAY_SERIAL;
    int32_t first = place.at;
    int64_t before = tdw_roughly_now(), total_ns = 0;
    while (place.at < place.end) {
        int32_t count = TDW_MIN(place.end - place.at, lane->piece);
        if (!run_nodes(run, lane->worker, &place, count))
            return false;
        int64_t now = tdw_roughly_now(), ns = TDW_MAX(now - before, 0);
        before = now;
        total_ns += ns;
        lane->sampled_ns += ns * lane->interval;
        lane->sampled_nodes += (int64_t)count * lane->interval;
        fit_piece(run, lane, count, ns);
        for (int32_t k = place.at - count; run->choice.profile && k < place.at; k++)
            run->choice.profile[plan->nodes[k]] = (float)ns / (float)count;
        if (serial && count > 1)
            note_batch(lane, ns, (float)count);
        pace.ns += ns;
        pace.nodes += count;
        if (pace.ns < TDW_TICK_NS || place.at == place.end)
            continue;

        tdw_engine_tick(run->set->engine, lane);
        if (tdw_set_stopped(run->set))
            return false;
        if (serial) {
            run->serial_done = place.at;
            if (run->choice.probes && !run->choice.profile &&
                escapes(run, lane, &pace, place.end - place.at))
                return false;
            if (must_yield(run, lane, now)) {
                tdw_run_queue(run, schedule, task, lane);
                return false;
            }
        }
        pace.ns = pace.nodes = 0;
        before = tdw_roughly_now();
    }
    if (!serial && place.end - first > 1)
        note_batch(lane, total_ns, plan->load[task]);
    return true;
}

/* Reading the clock takes about as long as a light node, so that is taken off. */
bool tdw_run_timed_nodes(tdw_run *run, tdw_lane *lane, const int32_t *nodes, int32_t count)
{
    int64_t before = tdw_roughly_now(), start = tdw_roughly_now();
    bool going = run_batch(run, lane->worker, nodes, count, SCATTERED);
    int64_t ns = TDW_MAX(tdw_roughly_now() - start - (start - before), 0);
    lane->sampled_ns += ns * lane->interval;
    lane->sampled_nodes += (int64_t)count * lane->interval;
    for (int32_t k = 0; run->choice.profile && k < count; k++)
        run->choice.profile[nodes[k]] = (float)ns / (float)count;
    return going;
}

bool tdw_run_task(tdw_run *run, const tdw_schedule *schedule, int32_t task, tdw_lane *lane,
                  bool tick)
{
    const tdw_plan *plan = schedule->plan;
    if (plan->way == TDW_WAY_SINGLES)
        return tick ? tdw_run_timed_nodes(run, lane, &task, 1)
                    : run_batch(run, lane->worker, &task, 1, SCATTERED);
    if (schedule->spacing > 1)
        fetch_counters(schedule, task);
    if (tick || plan->way == TDW_WAY_SERIAL)
        return run_in_pieces(run, schedule, task, lane);
    struct place place = start_of(run, plan, task);
    return run_nodes(run, lane->worker, &place, place.end - place.at);
}
