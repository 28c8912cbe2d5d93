/* Generating a rank's block of the grid, with its ghosts, exports and stages, and planning it. */
#include "scaling/part.h"

#include "base/memory.h"
#include "base/sort.h"
#include "plan/walk.h"

#include <time.h>

/* What the library tells the planner about ranks on different hosts. */
enum { PLANNED_NOTICE_NS = 10000, PLANNED_POLLING_NS = 100000 };

/* Nodes are numbered by direction and then by cell. Ghosts are numbered by direction, axis and
 * place on the face, alike on all ranks: those on the grid's boundary just have no reader. */
struct block {
    const struct workload *workload;
    int32_t rank, side, exports;
    tdw_dag dag;
    int32_t *order, *stage, *exported, *face, *waiting, *ghost_turn;
    tdw_departures departures;
    struct destination *destination;
};

static int32_t stride_along(int32_t axis, int32_t side)
{
    return axis == 0 ? 1 : axis == 1 ? side : side * side;
}

/* How many steps a cell, or a rank, is from the upwind face of its cube. */
static int32_t depth_along(int32_t axis, int32_t side, int32_t index, int32_t sign)
{
    int32_t coordinate = index / stride_along(axis, side) % side;
    return sign > 0 ? coordinate : side - 1 - coordinate;
}

static void link_along(struct block *block, int32_t node, int32_t axis)
{
    tdw_dag *dag = &block->dag;
    int32_t side = block->side, cuts = block->workload->cuts, stride = stride_along(axis, side);
    int32_t direction = node / cube(side), cell = node % cube(side);
    int32_t sign = direction % OCTANTS >> axis & 1 ? -1 : 1;
    int32_t depth = depth_along(axis, side, cell, sign);
    int32_t ranks_upwind = depth_along(axis, cuts, block->rank, sign);
    int32_t ghost =
        (direction * AXES + axis) * side * side + cell / (stride * side) * stride + cell % stride;

    block->stage[node] += ranks_upwind;
    if (depth > 0) {
        dag->slots[dag->row_start[node + 1]++] = node - sign * stride;
    } else if (ranks_upwind > 0) {
        dag->slots[dag->row_start[node + 1]++] = dag->nodes + ghost;
    }
    if (depth == side - 1 && ranks_upwind < cuts - 1) {
        block->destination[block->exports] =
            (struct destination){block->rank + sign * stride_along(axis, cuts), ghost};
        block->face[block->exports] = 2 * axis + (sign < 0);
        block->waiting[block->exports] = 1;
        block->exported[block->exports++] = node;
    }
}

static tdw_status generate(struct block *block)
{
    tdw_dag *dag = &block->dag;
    dag->nodes = cube(block->side) * block->workload->directions;
    dag->ghosts = block->workload->cuts > 1 ? dag->nodes / block->side * AXES : 0;
    TRY(TDW_NEW(dag->row_start, dag->nodes + 1));
    TRY(TDW_NEW(dag->slots, (size_t)dag->nodes * AXES));
    TRY(TDW_NEW(block->stage, dag->nodes));
    TRY(TDW_NEW(block->exported, dag->ghosts));
    TRY(TDW_NEW(block->face, dag->ghosts));
    TRY(TDW_NEW(block->waiting, dag->ghosts));
    TRY(TDW_NEW(block->destination, dag->ghosts));
    for (int32_t node = 0; node < dag->nodes; node++) {
        dag->row_start[node + 1] = dag->row_start[node];
        for (int32_t axis = 0; axis < AXES; axis++)
            link_along(block, node, axis);
    }
    TRY(tdw_dag_transpose(dag, block->exported, block->exports));
    TRY(tdw_dag_order(dag, &block->order));
    return tdw_departures_list(dag, block->order,
                               (tdw_readers){2 * AXES, block->face, block->waiting},
                               &block->departures);
}

static void block_free(struct block *block)
{
    tdw_dag_free(&block->dag);
    tdw_free(block->order);
    tdw_free(block->stage);
    tdw_free(block->exported);
    tdw_free(block->face);
    tdw_free(block->waiting);
    tdw_free(block->departures.nodes);
    tdw_free(block->ghost_turn);
}

/* Key the ghosts that `owner` sends to `rank` by stage, and then by place among its departures. */
static tdw_status key_ghosts(struct block *owner, int32_t rank, uint64_t *keys)
{
    uint64_t *place;
    TRY(generate(owner));
    TRY(TDW_NEW(place, owner->dag.nodes));
    for (int32_t k = 0; k < owner->departures.count; k++)
        place[owner->departures.nodes[k]] = ((uint64_t)k << 16) / (uint64_t)owner->departures.count;
    for (int32_t k = 0; k < owner->exports; k++)
        if (owner->destination[k].rank == rank)
            keys[owner->destination[k].ghost] =
                (uint64_t)owner->stage[owner->exported[k]] << 16 | place[owner->exported[k]];
    tdw_free(place);
    return TDW_OK;
}

static tdw_status order_ghosts(struct block *block)
{
    const struct workload *workload = block->workload;
    int32_t ghosts = block->dag.ghosts, *sorted = NULL;
    uint64_t *keys;
    TRY(TDW_NEW(block->ghost_turn, ghosts));
    TRY(TDW_NEW(keys, ghosts));
    tdw_status status = TDW_OK;
    for (int32_t face = 0; face < 2 * AXES && status == TDW_OK; face++) {
        int32_t axis = face / 2, sign = face % 2 ? -1 : 1;
        if (depth_along(axis, workload->cuts, block->rank, sign) == 0)
            continue;
        struct block owner = {.workload = workload,
                              .rank = block->rank - sign * stride_along(axis, workload->cuts),
                              .side = block->side};
        status = key_ghosts(&owner, block->rank, keys);
        tdw_free(owner.destination);
        block_free(&owner);
    }
    if (status == TDW_OK)
        status = tdw_sorted_indices(&sorted, ghosts, keys);
    for (int32_t turn = 0; turn < ghosts && status == TDW_OK; turn++)
        block->ghost_turn[sorted[turn]] = turn;
    tdw_free(sorted);
    tdw_free(keys);
    return status;
}

/* Each run of consecutive nodes in a cluster starts a stream of data afresh. */
static tdw_status price_clusters(const tdw_problem *problem, struct part *part)
{
    const tdw_plan *plan = &part->schedule->plan;
    int32_t *of_node;
    TRY(TDW_NEW(part->body_ns, plan->dag.nodes));
    TRY(TDW_NEW(of_node, problem->dag->nodes));
    for (int32_t cluster = 0; cluster < plan->dag.nodes; cluster++)
        TDW_FOR_EACH_EDGE(k, plan->first, cluster)
            of_node[plan->nodes[k]] = cluster;
    for (int32_t node = 0; node < problem->dag->nodes; node++) {
        bool breaks = node == 0 || of_node[node - 1] != of_node[node];
        part->body_ns[of_node[node]] +=
            problem->node_ns + (breaks ? tdw_break_ns(problem->dag) : 0);
    }
    tdw_free(of_node);
    return TDW_OK;
}

static tdw_status plan_block(struct block *block, struct part *part)
{
    const struct workload *workload = block->workload;
    TRY(generate(block));
    TRY(order_ghosts(block));
    tdw_problem problem = {.dag = &block->dag,
                           .order = block->order,
                           .workers = workload->workers,
                           .node_ns = workload->node_ns,
                           .stage = workload->cuts > 1 ? block->stage : NULL,
                           .ghost_turn = block->ghost_turn,
                           .exported = block->exported,
                           .departures = block->departures,
                           .exports = block->exports,
                           .pipeline = AXES * (workload->cuts - 1),
                           .notice_ns = PLANNED_NOTICE_NS,
                           .polling_ns = PLANNED_POLLING_NS};
    unsigned parallel = workload->workers > 1 ? TDW_METHOD_GROW | TDW_METHOD_LEVELS : 0;
    tdw_plan plan;
    clock_t start = clock();
    tdw_status status = tdw_plan_search(&problem, TDW_METHOD_GROUPS | parallel, &plan);
    if (status == TDW_OK)
        status = tdw_schedule_plan(&plan, NULL, workload->workers, &part->schedule);
    part->planning_ns = 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC;
    tdw_plan_free(&plan);
    TRY(status);
    return price_clusters(&problem, part);
}

tdw_status part_plan(const struct workload *workload, int32_t rank, struct part *part)
{
    struct block block = {
        .workload = workload, .rank = rank, .side = workload->side / workload->cuts};
    *part = (struct part){0};
    for (int32_t axis = 0; axis < AXES; axis++)
        part->neighbours += (depth_along(axis, workload->cuts, rank, 1) > 0) +
                            (depth_along(axis, workload->cuts, rank, -1) > 0);
    tdw_status status = plan_block(&block, part);
    part->destination = block.destination;
    block_free(&block);
    return status;
}

void part_free(struct part *part)
{
    tdw_schedule_destroy(&part->schedule);
    tdw_free(part->destination);
    tdw_free(part->body_ns);
}
