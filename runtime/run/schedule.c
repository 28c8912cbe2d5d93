/* Making schedules, and starting them. */
#include "run/schedule.h"

#include "base/memory.h"

enum { COUNTERS_PER_LINE = 64 / sizeof(int32_t), LARGE_CLUSTER = 64 };

static tdw_status allocate(tdw_schedule *schedule)
{
    const tdw_plan *plan = schedule->plan;
    bool large = plan->first && plan->first[plan->tasks] / LARGE_CLUSTER >= plan->tasks;
    schedule->spacing = large && schedule->homes > 1 ? COUNTERS_PER_LINE : 1;
    TRY(TDW_NEW(schedule->counters, (size_t)plan->tasks * (size_t)schedule->spacing));
    TRY(TDW_NEW_RAW(schedule->next_range, plan->range_count));
    return tdw_queue_create(&schedule->common, plan->tasks);
}

tdw_status tdw_schedule_create(tdw_plan *plan, int32_t workers, tdw_schedule **schedule)
{
    TRY(TDW_NEW(*schedule, 1));
    (*schedule)->plan = tdw_plan_retain(plan);
    (*schedule)->homes = workers;
    tdw_status status = allocate(*schedule);
    if (status != TDW_OK)
        tdw_schedule_destroy(schedule);
    return status;
}

tdw_status tdw_schedule_list_reads(tdw_schedule *schedule)
{
    const tdw_plan *plan = schedule->plan;
    const int32_t *start = &plan->successors.start[plan->tasks], *reader = plan->successors.list;
    if (!schedule->read)
        TRY(TDW_NEW_RAW(schedule->read, start[plan->ghosts] - start[0]));
    if (schedule->first_read)
        return TDW_OK;
    TRY(TDW_NEW(schedule->first_read, plan->tasks + 1));
    int32_t *end = schedule->first_read;
    for (int32_t edge = start[0]; edge < start[plan->ghosts]; edge++)
        end[reader[edge]]++;
    for (int32_t task = 0; task < plan->tasks; task++)
        end[task + 1] += end[task];
    for (int32_t ghost = plan->ghosts - 1; ghost >= 0; ghost--)
        TDW_FOR_EACH_EDGE(edge, start, ghost)
            schedule->read[--end[reader[edge]]] = ghost;
    return TDW_OK;
}

static void free_homes(tdw_schedule *schedule)
{
    for (int32_t home = 0; schedule->at_home && home < schedule->homes; home++)
        tdw_queue_free(&schedule->at_home[home]);
    tdw_free(schedule->at_home);
    schedule->at_home = NULL;
}

void tdw_schedule_destroy(tdw_schedule **schedule)
{
    tdw_schedule *gone = *schedule;
    if (!gone)
        return;
    free_homes(gone);
    tdw_queue_free(&gone->common);
    tdw_plan_release(&gone->plan);
    tdw_free((void *)gone->counters);
    tdw_free(gone->next_range);
    tdw_free(gone->first_read);
    tdw_free(gone->read);
    tdw_free(gone);
    *schedule = NULL;
}

int64_t tdw_schedule_bytes(const tdw_schedule *schedule)
{
    int64_t words = schedule->common.words;
    if (schedule->at_home)
        words += (int64_t)schedule->homes * schedule->at_home->words;
    return tdw_allocated(schedule) + tdw_allocated((void *)schedule->counters) +
           tdw_allocated(schedule->next_range) + tdw_allocated(schedule->first_read) +
           tdw_allocated(schedule->read) + words * (int64_t)sizeof(uint64_t);
}

/* Relaxed: whoever hands out the run's first work publishes these. */
void tdw_schedule_start(tdw_schedule *schedule)
{
    schedule->spread = schedule->stolen_at_once = false;
    atomic_store_explicit(&schedule->sinks_left, schedule->plan->sinks, memory_order_relaxed);
    atomic_store_explicit(&schedule->posted, TDW_NO_RANGE, memory_order_relaxed);
}

static tdw_status make_homes(tdw_schedule *schedule)
{
    const tdw_plan *plan = schedule->plan;
    TRY(TDW_NEW(schedule->at_home, schedule->homes));
    for (int32_t home = 0; home < schedule->homes; home++)
        TRY(tdw_queue_create(&schedule->at_home[home],
                             plan->home ? plan->tasks : plan->tasks / schedule->homes + 1));
    return TDW_OK;
}

/* Move the ready tasks to their homes. Without memory, they stay. */
static void spread(tdw_schedule *schedule)
{
    if (!schedule->at_home && make_homes(schedule) != TDW_OK) {
        free_homes(schedule);
        return;
    }
    schedule->spread = true;
    for (int32_t position; (position = tdw_queue_pop(&schedule->common)) >= 0;)
        tdw_schedule_push(schedule, tdw_ranking_item(&schedule->plan->ranking, position));
}

void tdw_schedule_share(tdw_schedule *schedule, int32_t runs, bool keeps_order)
{
    const tdw_plan *plan = schedule->plan;
    if (schedule->homes == 1 || plan->way == TDW_WAY_SERIAL)
        return;
    /* With a run for each worker, none needs homes, unless other ranks wait for it and it can keep
     * most workers busy. */
    bool needs_homes = runs < schedule->homes ||
                       (plan->range_count > 0 && 2 * plan->parallelism > schedule->homes + 1);
    if (plan->way == TDW_WAY_SINGLES ? !keeps_order : needs_homes)
        spread(schedule);
    /* A cluster's home may be busy with another run, which the plan did not reckon with. */
    schedule->stolen_at_once = plan->way == TDW_WAY_SINGLES || (schedule->spread && runs > 1);
}

bool tdw_schedule_is_idle(const tdw_schedule *schedule)
{
    bool idle = tdw_queue_pop(&schedule->common) < 0 && atomic_load(&schedule->sinks_left) == 0 &&
                atomic_load(&schedule->posted) == TDW_NO_RANGE;
    for (int32_t home = 0; schedule->at_home && home < schedule->homes; home++)
        idle &= tdw_queue_pop(&schedule->at_home[home]) < 0;
    for (int32_t task = 0; task < schedule->plan->tasks; task++)
        idle &= atomic_load(tdw_schedule_counter(schedule, task)) == 0;
    return idle;
}
