/* Building schedules, and their ready queues. */
#include "graph/schedule.h"

#include "base/memory.h"
#include "base/sort.h"

enum { COUNTERS_PER_LINE = 64 / sizeof(tdw_counter), LARGE_CLUSTER = 32, LONG_RUN = 48 };

tdw_status tdw_ranking_create(tdw_ranking *ranking, const uint64_t *keys, int32_t count)
{
    bool in_order = true;
    for (int32_t task = 1; task < count; task++)
        in_order &= keys[task - 1] <= keys[task];
    if (in_order)
        return TDW_OK;
    TRY(tdw_sorted_indices(&ranking->task, count, keys));
    TRY(TDW_NEW(ranking->position, count));
    for (int32_t position = 0; position < count; position++)
        ranking->position[ranking->task[position]] = position;
    return TDW_OK;
}

void tdw_ranking_free(tdw_ranking *ranking)
{
    tdw_free(ranking->position);
    tdw_free(ranking->task);
    *ranking = (tdw_ranking){0};
}

static tdw_status start(tdw_schedule **schedule, int32_t homes)
{
    TRY(TDW_NEW(*schedule, 1));
    (*schedule)->ranking = &(*schedule)->own_ranking;
    (*schedule)->spacing = 1;
    TRY(TDW_NEW((*schedule)->first_position, homes + 1));
    TRY(TDW_NEW((*schedule)->queue, homes));
    (*schedule)->homes = homes;
    return TDW_OK;
}

static tdw_status finish(tdw_schedule *schedule)
{
    const tdw_dag *dag = schedule->dag;
    const int32_t *first = schedule->first_position;
    for (int32_t home = 0; home < schedule->homes; home++)
        TRY(tdw_queue_create(&schedule->queue[home], first[home + 1] - first[home]));
    TRY(TDW_NEW(schedule->counters, (size_t)dag->nodes * (size_t)schedule->spacing));
    for (int32_t task = 0; task < dag->nodes; task++) {
        tdw_schedule_counter(schedule, task)->needs =
            tdw_dag_needs(dag, task, dag->nodes + dag->ghosts);
        schedule->sinks += tdw_dag_is_sink(dag, task);
    }
    return TDW_OK;
}

tdw_status tdw_schedule_nodes(const tdw_dag *dag, const tdw_ranking *ranking, int32_t workers,
                              tdw_schedule **schedule)
{
    int32_t homes = ranking ? 1 : workers;
    TRY(start(schedule, homes));
    (*schedule)->dag = dag;
    (*schedule)->uses_deques = !ranking;
    if (ranking)
        (*schedule)->ranking = ranking;
    for (int32_t home = 1; home <= homes; home++)
        (*schedule)->first_position[home] = (int32_t)((int64_t)dag->nodes * home / homes);
    return finish(*schedule);
}

/* A cluster has the priority of its most urgent node. By default, the plan's rounds come in order,
 * and within one the cluster that most others wait for comes first. */
static uint64_t urgency(const tdw_plan *plan, const tdw_ranking *priorities, int32_t cluster)
{
    if (!priorities) {
        const int32_t *start = &plan->dag.successor_start[cluster];
        return (uint64_t)plan->round[cluster] << 8 |
               (uint64_t)(255 - TDW_MIN(start[1] - start[0], 255));
    }
    int32_t first = INT32_MAX;
    TDW_FOR_EACH_EDGE(k, plan->first, cluster)
        first = TDW_MIN(first, tdw_ranking_position(priorities, plan->nodes[k]));
    return (uint64_t)first;
}

static tdw_status rank_clusters(tdw_schedule *schedule, const tdw_ranking *priorities)
{
    const tdw_plan *plan = &schedule->plan;
    uint64_t *keys;
    TRY(TDW_NEW(keys, plan->dag.nodes));
    for (int32_t cluster = 0; cluster < plan->dag.nodes; cluster++) {
        keys[cluster] = (uint64_t)plan->home[cluster] << 40 | urgency(plan, priorities, cluster);
        schedule->first_position[plan->home[cluster] + 1]++;
    }
    for (int32_t home = 0; home < schedule->homes; home++)
        schedule->first_position[home + 1] += schedule->first_position[home];
    tdw_status status = tdw_ranking_create(&schedule->own_ranking, keys, plan->dag.nodes);
    tdw_free(keys);
    return status;
}

/* Cut each cluster where a long run of consecutive nodes starts or ends. Until there is room for
 * the stretches, this only counts them. */
static int32_t cut_stretches(tdw_schedule *schedule)
{
    const tdw_plan *plan = &schedule->plan;
    int32_t count = 0;
    for (int32_t cluster = 0; cluster < plan->dag.nodes; cluster++) {
        bool scattered = false;
        for (int32_t from = plan->first[cluster], to, end = plan->first[cluster + 1]; from < end;
             from = to) {
            for (to = from + 1; to < end && plan->nodes[to] == plan->nodes[to - 1] + 1;)
                to++;
            bool is_long = to - from >= LONG_RUN;
            if (schedule->stretches && (is_long || !scattered))
                schedule->stretches[count] = (tdw_stretch){from, is_long ? plan->nodes[from] : -1};
            count += is_long || !scattered;
            scattered = !is_long;
        }
        schedule->first_stretch[cluster + 1] = count;
    }
    return count;
}

static tdw_status find_stretches(tdw_schedule *schedule)
{
    int32_t clusters = schedule->plan.dag.nodes;
    TRY(TDW_NEW(schedule->first_stretch, clusters + 1));
    int32_t count = cut_stretches(schedule);
    TRY(TDW_NEW(schedule->stretches, count + 1));
    schedule->stretches[count].offset = schedule->plan.first[clusters];
    cut_stretches(schedule);
    return TDW_OK;
}

static tdw_status list_roots(tdw_schedule *schedule)
{
    int32_t count = 0;
    for (int32_t task = 0; task < schedule->dag->nodes; task++)
        count += tdw_schedule_counter(schedule, task)->needs == 0;
    TRY(TDW_NEW(schedule->roots, count + 1));
    schedule->roots[count] = -1;
    for (int32_t task = schedule->dag->nodes - 1; task >= 0; task--)
        if (tdw_schedule_counter(schedule, task)->needs == 0)
            schedule->roots[--count] = task;
    return TDW_OK;
}

static void drop(int32_t **array)
{
    tdw_free(*array);
    *array = NULL;
}

tdw_status tdw_schedule_plan(tdw_plan *plan, const tdw_ranking *priorities, int32_t workers,
                             tdw_schedule **schedule)
{
    TRY(start(schedule, workers));
    tdw_plan *taken = &(*schedule)->plan;
    *taken = *plan;
    *plan = (tdw_plan){0};
    (*schedule)->dag = &taken->dag;
    if (taken->first[taken->dag.nodes] / LARGE_CLUSTER >= taken->dag.nodes) {
        (*schedule)->spacing = workers > 1 ? COUNTERS_PER_LINE : 1;
        TRY(find_stretches(*schedule));
    }
    TRY(rank_clusters(*schedule, priorities));
    TRY(finish(*schedule));
    drop(&taken->dag.row_start);
    drop(&taken->dag.slots);
    drop(&taken->round);
    drop(&taken->home);
    return list_roots(*schedule);
}

void tdw_schedule_destroy(tdw_schedule **schedule)
{
    tdw_schedule *gone = *schedule;
    if (!gone)
        return;
    for (int32_t home = 0; home < gone->homes; home++)
        tdw_queue_free(&gone->queue[home]);
    tdw_plan_free(&gone->plan);
    tdw_ranking_free(&gone->own_ranking);
    tdw_free(gone->first_position);
    tdw_free(gone->stretches);
    tdw_free(gone->first_stretch);
    tdw_free(gone->roots);
    tdw_free(gone->queue);
    tdw_free(gone->counters);
    tdw_free(gone);
    *schedule = NULL;
}

int64_t tdw_schedule_bytes(const tdw_schedule *schedule)
{
    if (!schedule)
        return 0;
    int64_t bytes = tdw_allocated(schedule) + tdw_dag_bytes(&schedule->plan.dag) +
                    tdw_allocated(schedule->plan.nodes) + tdw_allocated(schedule->plan.first) +
                    2 * tdw_allocated(schedule->own_ranking.task) +
                    tdw_allocated(schedule->counters);
    bytes += tdw_allocated(schedule->roots) + tdw_allocated(schedule->stretches) +
             tdw_allocated(schedule->first_stretch);
    for (int32_t home = 0; home < schedule->homes; home++)
        bytes += schedule->queue[home].words * (int64_t)sizeof(uint64_t);
    return bytes;
}

/* Relaxed, here and below: whoever hands out the run's first work publishes the counters. */
static void set_counter(const tdw_schedule *schedule, int32_t task, int32_t arrived)
{
    atomic_store_explicit(&tdw_schedule_counter(schedule, task)->arrived, arrived,
                          memory_order_relaxed);
}

void tdw_schedule_reset(tdw_schedule *schedule)
{
    for (int32_t home = 0; home < schedule->homes; home++)
        tdw_queue_clear(&schedule->queue[home]);
    for (int32_t task = 0; task < schedule->dag->nodes; task++)
        set_counter(schedule, task, 0);
}

static bool is_done(const tdw_schedule *schedule, int32_t task)
{
    return atomic_load_explicit(&tdw_schedule_counter(schedule, task)->arrived,
                                memory_order_relaxed) < 0;
}

int32_t tdw_schedule_seed(const tdw_schedule *schedule, const int32_t *done, int32_t count)
{
    const tdw_dag *dag = schedule->dag;
    int32_t sinks = schedule->sinks;
    for (int32_t k = 0; k < count; k++)
        set_counter(schedule, done[k], -1);
    for (const int32_t *root = schedule->roots; root && *root >= 0; root++)
        tdw_schedule_push(schedule, *root);
    for (int32_t task = 0; !schedule->roots && task < dag->nodes; task++)
        if (tdw_schedule_counter(schedule, task)->needs == 0 && !is_done(schedule, task))
            tdw_schedule_push(schedule, task);

    /* A task's predecessors come before it, so its mark has served by the time that it is cleared.
     */
    for (int32_t k = 0; k < count; k++) {
        set_counter(schedule, done[k], 0);
        sinks -= tdw_dag_is_sink(dag, done[k]);
        TDW_FOR_EACH_EDGE(edge, dag->successor_start, done[k]) {
            int32_t task = dag->successors[edge];
            if (!is_done(schedule, task) && tdw_schedule_arrive(schedule, task, 1))
                tdw_schedule_push(schedule, task);
        }
    }
    return sinks;
}

int32_t tdw_schedule_home(const tdw_schedule *schedule, int32_t task)
{
    int32_t position = tdw_ranking_position(schedule->ranking, task), home = 0;
    for (int32_t span = schedule->homes; span > 1; span -= span / 2)
        home += schedule->first_position[home + span / 2] <= position ? span / 2 : 0;
    return home;
}

int32_t tdw_schedule_push(const tdw_schedule *schedule, int32_t task)
{
    int32_t home = tdw_schedule_home(schedule, task);
    tdw_queue_push(&schedule->queue[home],
                   tdw_ranking_position(schedule->ranking, task) - schedule->first_position[home]);
    return home;
}

int32_t tdw_schedule_pop(const tdw_schedule *schedule, int32_t home)
{
    int32_t position = tdw_queue_pop(&schedule->queue[home]);
    if (position < 0)
        return -1;
    position += schedule->first_position[home];
    return schedule->ranking->task ? schedule->ranking->task[position] : position;
}
