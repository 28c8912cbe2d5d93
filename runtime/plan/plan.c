/* What all plans have, and the two that take no search: the serial one and that of single nodes. */
#include "plan/plan.h"

#include "base/memory.h"
#include "topology/priority.h"

#include <stdlib.h>

/* A range's task goes in the place of an export's node. */
static tdw_status list_ranges(tdw_plan *plan, const tdw_topology *topology, const int32_t *task_of,
                              tdw_export **sources)
{
    int64_t capacity = 0, source_capacity = 0;
    for (int32_t k = 0; k < topology->neighbours; k++) {
        int32_t first = topology->neighbour[k].first_export[TDW_DIRECT];
        for (int32_t at = first; at < topology->neighbour[k + 1].first_export[TDW_DIRECT]; at++) {
            int32_t node = topology->exports[at].node, task = task_of ? task_of[node] : node;
            if (!task_of || at == first || (*sources)[plan->range_count - 1].node != task) {
                TRY(TDW_GROW(plan->ranges, capacity, plan->range_count + 1));
                TRY(TDW_GROW(*sources, source_capacity, plan->range_count + 1));
                (*sources)[plan->range_count].node = task;
                plan->ranges[plan->range_count++] = (tdw_export_range){k, at, 0};
            }
            plan->ranges[plan->range_count - 1].count++;
        }
    }
    return TDW_OK;
}

tdw_status tdw_plan_link(tdw_plan *plan, const tdw_topology *topology, const tdw_dag *tasks,
                         const int32_t *task_of)
{
    tdw_export *sources = NULL;
    plan->tasks = tasks->nodes;
    plan->ghosts = tasks->ghosts;
    tdw_status status = list_ranges(plan, topology, task_of, &sources);
    if (status == TDW_OK)
        status = tdw_dag_transpose(tasks, sources, plan->range_count, &plan->successors);
    tdw_free(sources);
    TRY(status);

    TRY(TDW_NEW_RAW(plan->needs, plan->tasks));
    for (int32_t task = 0; task < plan->tasks; task++) {
        int32_t needs = 0;
        TDW_FOR_EACH_EDGE(edge, tasks->row_start, task)
            needs += tdw_dag_orders(tasks, tasks->slots[edge]);
        plan->needs[task] = needs;
        plan->root_count += needs == 0;
        plan->sinks += tdw_plan_is_sink(plan, task);
    }
    TRY(TDW_NEW_RAW(plan->roots, plan->root_count));
    for (int32_t task = 0, listed = 0; listed < plan->root_count; task++)
        if (plan->needs[task] == 0)
            plan->roots[listed++] = task;
    return TDW_OK;
}

static tdw_status start(const tdw_topology *topology, tdw_way way, tdw_plan **plan)
{
    TRY(TDW_NEW(*plan, 1));
    **plan = (tdw_plan){.users = 1,
                        .way = way,
                        .nodes = topology->order,
                        .consecutive = topology->in_order,
                        .parallelism = 1};
    return TDW_OK;
}

static tdw_status release_on_failure(tdw_status status, tdw_plan **plan)
{
    if (status != TDW_OK)
        tdw_plan_release(plan);
    return status;
}

tdw_status tdw_plan_serial(const tdw_topology *topology, tdw_plan **plan)
{
    TDW_ASSERT(!tdw_topology_is_connected(topology));
    TRY(start(topology, TDW_WAY_SERIAL, plan));
    tdw_dag one_task = {.nodes = topology->dag.nodes > 0, .row_start = (int32_t[]){0, 0}};
    return release_on_failure(tdw_plan_link(*plan, topology, &one_task, NULL), plan);
}

static tdw_status complete_singles(const tdw_topology *topology, tdw_plan *plan)
{
    int64_t levels;
    TRY(tdw_plan_link(plan, topology, &topology->dag, NULL));
    TRY(tdw_dag_levels(&topology->dag, topology->order, &levels));
    plan->parallelism = levels > 0 ? (double)plan->tasks / (double)levels : 1;
    if (topology->prioritised) {
        plan->ranking = topology->ranking;
        return TDW_OK;
    }
    plan->owns_ranking = true;
    return tdw_rank_by_waiting(topology, &plan->successors, &plan->ranking);
}

tdw_status tdw_plan_singles(const tdw_topology *topology, tdw_plan **plan)
{
    TRY(start(topology, TDW_WAY_SINGLES, plan));
    return release_on_failure(complete_singles(topology, *plan), plan);
}

void tdw_plan_detach(tdw_plan *plan, tdw_topology *topology)
{
    if (!plan->owns_nodes)
        topology->order = NULL;
    if (plan->way == TDW_WAY_SINGLES && !plan->owns_ranking)
        topology->ranking = (tdw_ranking){0};
    plan->owns_nodes = plan->owns_ranking = true;
    /* Only this plan uses its original, and not the nodes' order there. */
    if (plan->original && plan->original->owns_nodes) {
        tdw_free(plan->original->nodes);
        plan->original->nodes = NULL;
    }
}

void tdw_plan_release(tdw_plan **plan)
{
    tdw_plan *gone = *plan;
    *plan = NULL;
    while (gone && --gone->users == 0) {
        tdw_plan *original = gone->original;
        void *const arrays[] = {gone->ranges,        gone->needs,     gone->roots, gone->first,
                                gone->first_stretch, gone->stretches, gone->home,  gone->load};
        for (size_t k = 0; k < TDW_COUNT(arrays) && !original; k++)
            tdw_free(arrays[k]);
        if (!original)
            tdw_successors_free(&gone->successors);
        if (!original && gone->owns_ranking)
            tdw_ranking_free(&gone->ranking);
        tdw_free(gone->owns_nodes ? gone->nodes : NULL);
        tdw_free(gone);
        gone = original;
    }
}

int64_t tdw_plan_bytes(const tdw_plan *plan)
{
    if (!plan)
        return 0;
    int64_t bytes = tdw_allocated(plan) + (plan->owns_nodes ? tdw_allocated(plan->nodes) : 0);
    if (plan->original && plan->original->users > 1)
        return bytes;
    if (plan->original) {
        plan = plan->original;
        bytes += tdw_allocated(plan) + (plan->owns_nodes ? tdw_allocated(plan->nodes) : 0);
    }
    const void *const arrays[] = {plan->successors.start,
                                  plan->successors.list,
                                  plan->ranges,
                                  plan->needs,
                                  plan->roots,
                                  plan->first,
                                  plan->first_stretch,
                                  plan->stretches,
                                  plan->home,
                                  plan->load};
    for (size_t k = 0; k < TDW_COUNT(arrays); k++)
        bytes += tdw_allocated(arrays[k]);
    return bytes + (plan->owns_ranking ? 2 * tdw_allocated(plan->ranking.item) : 0);
}

static bool ranges_are_valid(const tdw_plan *plan, const tdw_topology *topology)
{
    int32_t next = 0;
    for (const tdw_export_range *range = plan->ranges; range < plan->ranges + plan->range_count;
         next += range++->count)
        if (range->first != next || range->count < 1 ||
            tdw_topology_reader(topology, next + range->count - 1) != range->neighbour)
            return false;
    return next == topology->export_count[TDW_DIRECT];
}

bool tdw_plan_is_valid(const tdw_plan *plan, const tdw_topology *topology)
{
    const tdw_dag *dag = &topology->dag;
    bool valid = ranges_are_valid(plan, topology);
    for (int32_t task = 0; plan->way == TDW_WAY_CLUSTERS && task < plan->tasks; task++) {
        valid &= plan->first[task] < plan->first[task + 1];
        TDW_FOR_EACH_EDGE(edge, plan->successors.start, task)
            valid &= plan->successors.list[edge] < 0 || plan->successors.list[edge] > task;
    }
    /* Not the library's allocator, as tests make that fail. */
    bool *placed = calloc((size_t)dag->nodes + 1, sizeof *placed);
    for (int32_t k = 0; placed && k < dag->nodes; k++) {
        TDW_FOR_EACH_EDGE(edge, dag->row_start, plan->nodes[k])
            valid &= !tdw_dag_is_node(dag, dag->slots[edge]) || placed[dag->slots[edge]];
        valid &= !placed[plan->nodes[k]];
        placed[plan->nodes[k]] = true;
    }
    free(placed);
    return valid;
}
