/* The planner: a DAG in, clusters out. It uses no threads and no MPI.
 *
 * Nodes are first sorted into groups that are safe to merge across ranks. A method then cuts the
 * groups into clusters, and a simulation gives each cluster a home and predicts the run's time. */
#ifndef TDW_PLAN_PLAN_H
#define TDW_PLAN_PLAN_H

#include "plan/departures.h"

typedef struct tdw_problem {
    const tdw_dag *dag;
    const int32_t *order; /* topological */
    int32_t workers;
    double node_ns;

    /* Only where the rank has neighbours. */
    const int32_t *stage;      /* per node: the most cross-rank edges on a path to it */
    const int32_t *ghost_turn; /* per ghost: its place in the expected order of arrival */
    const int32_t *exported;   /* per export: its node */
    int32_t exports;
    tdw_departures departures;
    int32_t pipeline;  /* ranks that a wavefront passes through before it reaches the last */
    double notice_ns;  /* the cost of a notice */
    double polling_ns; /* how long a cluster may keep its worker from the channels */
} tdw_problem;

typedef struct tdw_plan {
    tdw_dag dag;    /* of clusters, numbered in a topological order */
    int32_t *nodes; /* cluster by cluster */
    int32_t *first; /* per cluster, and one more: its offset into nodes */
    int32_t *round; /* per cluster: those of one round are independent */
    int32_t *home;  /* per cluster: its worker */
    double predicted_ns, parallelism;
} tdw_plan;

typedef enum tdw_method {
    TDW_METHOD_GROUPS = 1, /* no parallelism within a group */
    TDW_METHOD_GROW = 2,
    TDW_METHOD_LEVELS = 4
} tdw_method;

/* Find the plan with the least predicted time among the `methods`, which are bits. Its `nodes` are
 * NULL if none applies. Free it whatever this returns. */
tdw_status tdw_plan_search(const tdw_problem *problem, unsigned methods, tdw_plan *plan);
void tdw_plan_free(tdw_plan *plan);

/* Point `woven` at `nodes`, reordered within each batch so that neighbours are independent, or at
 * NULL if that changes little. Batch k starts at `first[k]`, and `nodes` is a topological order. */
tdw_status tdw_weave(const tdw_dag *dag, const int32_t *nodes, const int32_t *first,
                     int32_t batches, int32_t **woven);

/* The rest is for the planner's own files. */

/* All nodes in a topological order, cut into groups. Any clusters that are acyclic and each lie
 * within one group are also acyclic together with any such clusters on the other ranks. */
typedef struct tdw_groups {
    int32_t count;
    bool independent; /* no edge joins two groups */
    int32_t *order;
    int32_t *first; /* per group, and one more */
} tdw_groups;

tdw_status tdw_groups_form(const tdw_problem *problem, tdw_groups *groups);
void tdw_groups_free(tdw_groups *groups);

/* What a method gives. An edge stays inside a cluster or leads to a later round. */
typedef struct tdw_clusters {
    int32_t count, capacity; /* the count is zero if the method needed more than the capacity */
    int32_t *of_node;
    int32_t *round;
} tdw_clusters;

/* Fill rounds of one cluster per worker, each of up to `size` nodes. */
tdw_status tdw_cluster_by_growing(const tdw_problem *problem, const tdw_groups *groups,
                                  int32_t size, tdw_clusters *clusters);

/* Cut each level evenly, into clusters of `smallest` to `largest` nodes. */
tdw_status tdw_cluster_by_levels(const tdw_problem *problem, const tdw_groups *groups,
                                 int32_t smallest, int32_t largest, tdw_clusters *clusters);

/* Make and score the plan for these clusters. Free it whatever this returns. */
tdw_status tdw_plan_build(const tdw_problem *problem, const tdw_groups *groups,
                          tdw_clusters *clusters, tdw_plan *plan);

/* What it costs to leave a run of consecutive nodes: a stream of data to start afresh. */
double tdw_break_ns(const tdw_dag *dag);

#endif
