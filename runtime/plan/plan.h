/* A plan: the tasks that a graph runs as, with their edges, homes and order. It never changes. */
#ifndef TDW_PLAN_PLAN_H
#define TDW_PLAN_PLAN_H

#include "topology/topology.h"

/* The three ways to run. */
typedef enum tdw_way {
    TDW_WAY_SERIAL,  /* one task, which only a rank that waits for no other can have */
    TDW_WAY_SINGLES, /* a task is a node */
    TDW_WAY_CLUSTERS
} tdw_way;

/* Consecutive exports that one task finishes for one neighbour. */
typedef struct tdw_export_range {
    int32_t neighbour, first, count;
} tdw_export_range;

/* Part of a cluster, for one call of the body. */
typedef struct tdw_stretch {
    int32_t offset; /* into the plan's nodes. The next stretch's is where this one ends. */
    int32_t first;  /* its first node if they are consecutive, or -1 */
} tdw_stretch;

typedef struct tdw_plan {
    int32_t users;
    struct tdw_plan
        *original; /* whose arrays it shares, if it only has its nodes in another order */
    tdw_way way;
    int32_t tasks, ghosts;
    int32_t workers; /* that clusters were planned for, or 0 */

    int32_t *nodes;   /* a topological order: cluster by cluster, if there are any */
    bool owns_nodes;  /* otherwise they are the topology's order */
    bool consecutive; /* they are 0, 1, 2, ... */

    tdw_successors successors; /* of tasks and ghosts. A complement names a range. */
    tdw_export_range *ranges;
    int32_t range_count;
    int32_t *needs; /* per task */
    int32_t *roots, root_count;
    int32_t sinks; /* tasks with no successor here: when they are done, all are */
    tdw_ranking ranking;
    bool owns_ranking;

    /* Per cluster. They are numbered in a topological order. */
    int32_t *first; /* its offset into the nodes, and one more */
    int32_t *first_stretch;
    tdw_stretch *stretches; /* NULL if clusters are too small to have long runs of nodes */
    int16_t *home;          /* its worker */
    float *load;            /* the sum of its nodes' weights */

    double predicted_ns, parallelism;
} tdw_plan;

/* Each of these gives a plan with one user. */
tdw_status tdw_plan_serial(const tdw_topology *topology, tdw_plan **plan);
tdw_status tdw_plan_singles(const tdw_topology *topology, tdw_plan **plan);

/* Finish a plan whose `tasks` have these predecessors. `task_of` is per node, or NULL if tasks are
 * nodes. */
tdw_status tdw_plan_link(tdw_plan *plan, const tdw_topology *topology, const tdw_dag *tasks,
                         const int32_t *task_of);

/* Make the plan independent of the topology's rows, order and ranking, by taking them over. */
void tdw_plan_detach(tdw_plan *plan, tdw_topology *topology);

static inline tdw_plan *tdw_plan_retain(tdw_plan *plan)
{
    plan->users++;
    return plan;
}

/* Give up one use, and set the pointer to NULL, which it may already be. */
void tdw_plan_release(tdw_plan **plan);

int64_t tdw_plan_bytes(const tdw_plan *plan);

/* Whether every node is in one task, after its predecessors, and every export in one range. */
bool tdw_plan_is_valid(const tdw_plan *plan, const tdw_topology *topology);

static inline bool tdw_plan_is_sink(const tdw_plan *plan, int32_t task)
{
    int32_t first = plan->successors.start[task];
    return first == plan->successors.start[task + 1] || plan->successors.list[first] < 0;
}

#endif
