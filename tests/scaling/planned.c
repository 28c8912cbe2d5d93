/* Planning each part as the tuner would, once it has measured the nodes. */
#include "scaling/planned.h"

#include "base/memory.h"
#include "plan/tuner.h"

#include <math.h>
#include <time.h>

/* Each stretch of consecutive nodes in a task starts a stream of data afresh. */
static tdw_status price_tasks(const struct job *job, struct part *part)
{
    const tdw_plan *plan = part->plan;
    int32_t nodes = part->block.topology.dag.nodes, *task_of;
    TRY(TDW_NEW(part->body_ns, plan->tasks));
    TRY(TDW_NEW(part->edges, plan->range_count));
    TRY(TDW_NEW(task_of, nodes));
    for (int32_t task = 0; task < plan->tasks; task++)
        if (plan->way == TDW_WAY_SINGLES)
            task_of[task] = task;
        else if (plan->way == TDW_WAY_CLUSTERS)
            TDW_FOR_EACH_EDGE(k, plan->first, task)
                task_of[plan->nodes[k]] = task;
    for (int32_t node = 0; node < nodes; node++) {
        bool breaks = node == 0 || task_of[node - 1] != task_of[node];
        part->body_ns[task_of[node]] += job->workload->node_ns + (breaks ? job_break_ns(job) : 0);
    }
    for (int32_t range = 0; range < plan->range_count; range++)
        part->edges[range] = plan->ranges[range].count;
    tdw_free(task_of);
    return TDW_OK;
}

static tdw_status plan_part(struct job *job, struct part *part, const void *context)
{
    const tdw_priority *rule = context;
    const struct workload *workload = job->workload;
    tdw_topology *topology = &part->block.topology;
    TRY(block_generate(&part->block));
    TRY(block_order_arrivals(&part->block));
    if (*rule != TDW_PRIORITY_WAITING)
        TRY(block_prioritise(&part->block, *rule));
    tdw_tuner tuner = {.problem = tdw_problem_for(topology, workload->workers, part->block.rank,
                                                  volume(workload->ranks), job->graphs, false)};
    clock_t start = clock();
    tdw_status status = tdw_tuner_fix(&tuner, workload->node_ns);
    job->planning_ns = fmax(job->planning_ns, 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC);
    if (status == TDW_OK)
        part->plan = tdw_plan_retain(tuner.held[tuner.current].plan);
    tdw_tuner_free(&tuner);
    TRY(status);
    TRY(price_tasks(job, part));
    tdw_plan_detach(part->plan, topology);
    tdw_topology_discard_rows(topology);
    return TDW_OK;
}

tdw_status simulate_planned(const struct workload *workload, tdw_priority rule,
                            struct outcome *outcome)
{
    struct job job = {.workload = workload};
    /* As tdw_run_order_by_ranks() finds for a grid. */
    for (int32_t axis = 0; axis < AXES; axis++)
        job.lag[axis] =
            workload->workers == 1 ? stride_along(workload->ranks, axis) : even_lag(workload, axis);
    tdw_status status = job_create(&job, workload->directions, plan_part, &rule);
    if (status == TDW_OK)
        status = simulate(&job, outcome);
    job_free(&job);
    return status;
}
