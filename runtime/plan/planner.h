/* The planner: a topology in, clusters out. It uses no threads and no MPI.
 *
 * It works in short steps, so that an idle worker can take it up and put it down again. */
#ifndef TDW_PLAN_PLANNER_H
#define TDW_PLAN_PLANNER_H

#include "plan/plan.h"

/* Rough costs on current servers. Where a graph is on one rank, timed runs have the last word. */
enum { TDW_CLUSTER_NS = 60, TDW_HAND_OFF_NS = 200 };

/* The data of this many nodes outgrows a core's share of the last cache. */
enum { TDW_UNCACHED_NODES = 300000 };

typedef struct tdw_problem {
    const tdw_topology *topology;
    const float *weights; /* per node, with a mean of 1, or NULL */
    double node_ns;       /* the mean */
    int32_t workers;
    int32_t graphs; /* that are taken to run together, this one included */

    /* Only where the rank is connected. */
    int32_t rank, ranks;
    double pipeline;   /* ranks that a wavefront passes before the last, per run that it delays */
    double notice_ns;  /* the cost of a notice */
    double polling_ns; /* how long a cluster may keep its worker from the channels */
} tdw_problem;

/* With no weights or cost yet. `all_shared` says that every neighbour is reached through shared
 * memory. */
tdw_problem tdw_problem_for(const tdw_topology *topology, int32_t workers, int32_t rank,
                            int32_t ranks, int32_t graphs, bool all_shared);

typedef struct tdw_planner tdw_planner;

/* Search for clusters. A connected rank always gets some, and another only if they should beat the
 * serial loop. */
tdw_status tdw_planner_for_clusters(const tdw_problem *problem, tdw_planner **planner);

/* Reorder each task of a plan so that neighbouring nodes are independent, unless that changes
 * little. The planner does not count itself among the plan's users. */
tdw_status tdw_planner_for_interleaving(const tdw_topology *topology, tdw_plan *plan,
                                        tdw_planner **planner);

/* Whether that could help nodes that run in this order. */
bool tdw_has_long_chains(const tdw_dag *dag, const int32_t *order);

/* Work for some tens of microseconds. Set `*plan` to one that is clearly better than any before, or
 * to NULL, and say whether the planner has finished. An interleaved plan has yet to retain its
 * original. */
tdw_status tdw_planner_step(tdw_planner *planner, tdw_plan **plan, bool *finished);

void tdw_planner_destroy(tdw_planner **planner);

/* Take all the steps, or if `hasty` only those up to a fair plan, and destroy the planner. */
tdw_status tdw_planner_finish(tdw_planner **planner, bool hasty, tdw_plan **plan);

#endif
