/* A graph, as the files of this folder see it. */
#ifndef TDW_GRAPH_GRAPH_H
#define TDW_GRAPH_GRAPH_H

#include "core/runtime.h"
#include "graph/notices.h"
#include "graph/run.h"
#include "plan/tuner.h"

/* The node behind a ghost or lagged slot. */
typedef struct tdw_origin {
    int64_t id;
    int32_t rank, node;
} tdw_origin;

struct tdw_graph {
    tdw_runtime *runtime;
    uint64_t serial; /* the same on every rank */
    int64_t global_nodes, global_edges, global_lagged_edges, levels, local_levels;

    tdw_dag dag;
    int32_t lagged_slots;
    int64_t first_id;
    int64_t *ids;       /* NULL if they count up from first_id */
    tdw_origin *origin; /* per slot that is not a node's own */
    int32_t base;
    int32_t *based_row_start, *based_slots; /* copies that count from 1, if the user does */

    /* For the planner. */
    int32_t *order;
    bool in_order;               /* that is 0, 1, 2, ... */
    int32_t *stage, *ghost_turn; /* only with neighbours */
    tdw_departures departures;   /* likewise */
    int32_t stages;

    tdw_priority rule;
    tdw_clustering clustering;
    bool prioritised; /* the user gave priorities or chose a rule */
    bool ranked;      /* the default ranking is made only when needed */
    tdw_ranking ranking;

    tdw_tuner tuner;
    bool plan_is_fixed;
    tdw_schedule *holder, *challenger; /* NULL for a style that needs none of its own */
    tdw_schedule *singles;             /* made when first needed */
    int32_t *woven; /* the holder's nodes in another order, if that has won or is on trial */
    bool holder_is_woven;

    tdw_cargo cargo;
    tdw_notices notices;
    tdw_run run;
};

static inline int64_t tdw_graph_id_of(const tdw_graph *graph, int32_t slot)
{
    if (slot >= graph->dag.nodes)
        return graph->origin[slot - graph->dag.nodes].id;
    return graph->ids ? graph->ids[slot] : graph->first_id + slot;
}

/* Check that the graph is not NULL and that this is its creating thread, between runs. */
tdw_status tdw_graph_check_idle(const tdw_graph *graph, const char *function);

/* The same, and that MPI is still running. If not, return without communicating. */
tdw_status tdw_graph_check_collective(const tdw_graph *graph, const char *function);

/* Collective, after that check. Run the graph, unless some rank's `status` is a failure. The ranks
 * must match in `call` and `terms`. */
tdw_status tdw_graph_execute(tdw_graph *graph, tdw_status status, tdw_call call, uint64_t terms,
                             tdw_graph_body *body, void *context);

/* The tasks of a schedule, or of a serial run if it is NULL, and their work over their span. */
int32_t tdw_graph_clusters(const tdw_graph *graph, const tdw_schedule *schedule,
                           double *parallelism);

/* Rank the nodes by the default rule, unless they are ranked already. */
tdw_status tdw_graph_rank_nodes(tdw_graph *graph);

/* Whether this run should start serially, and doing so. That returns how many nodes it ran. */
bool tdw_scout_applies(const tdw_graph *graph);
int32_t tdw_scout(tdw_run *run, tdw_worker *worker);

void tdw_planning_start(tdw_graph *graph);

/* The schedule for the next run, planned now if it is time, or NULL for a serial run. `woven` is
 * NULL, or replaces its list of nodes. */
tdw_status tdw_planning_choose(tdw_graph *graph, tdw_schedule **schedule, const int32_t **woven);

/* The schedule of single nodes in order of priority. */
tdw_status tdw_planning_singles(tdw_graph *graph, tdw_schedule **schedule);

/* Like tdw_graph_clusters(), for the way of running that has won so far. */
int32_t tdw_planning_clusters(const tdw_graph *graph, double *parallelism);

/* The first run has turned out to be a serial one. */
void tdw_planning_go_serial(tdw_graph *graph);

/* Learn from a run that was not stopped. */
void tdw_planning_record(tdw_graph *graph, double run_ns, double node_ns);

#endif
