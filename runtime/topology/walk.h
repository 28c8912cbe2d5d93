/* One rank's part in walking one graph, which gives each node its level and stage. It uses no MPI.
 *
 * The rank takes its nodes in order. One with a predecessor that has no level yet is deferred to
 * that predecessor's list, so no successor lists are needed. */
#ifndef TDW_TOPOLOGY_WALK_H
#define TDW_TOPOLOGY_WALK_H

#include "topology/draft.h"

/* What a rank learns of one ghost. */
typedef struct tdw_report {
    int32_t graph, import; /* the import counts from the sender's first */
    uint32_t level;
    int32_t stage;
} tdw_report;

/* The reports for one neighbour, as positions among the exports. */
typedef struct tdw_report_queue {
    int32_t written, sent;
} tdw_report_queue;

/* Lists hold a node or, counting on from the nodes, an export. A link is that number plus one. */
typedef struct tdw_walk {
    alignas(TDW_LINE) tdw_draft *draft;
    int32_t graph;
    bool waits;     /* for each ghost, and defers no node */
    bool is_active; /* it may be able to take steps */
    bool is_ragged; /* most ranks read one that reads them */
    int32_t cursor, visited;
    int32_t known; /* while it waits: the first entries of the row at the cursor that have levels */
    uint32_t *first_waiter; /* per node and ghost */
    uint32_t *next_waiter;
    int32_t *resume_at; /* per node that was deferred: the entry for which it was */
    uint32_t woken;
    tdw_report *reports;     /* per export, in the order of their visits */
    tdw_report_queue *queue; /* per neighbour */
    bool has_reports;
    uint32_t deepest;
    int32_t last_stage;
} tdw_walk;

/* The draft and the graph are set. End the walk whatever this returns. */
tdw_status tdw_walk_start(tdw_walk *walk);
void tdw_walk_end(tdw_walk *walk);

/* Visit some thousands of nodes, or as many as can be, after which it is no longer active. */
void tdw_walk_take_steps(tdw_walk *walk);

void tdw_walk_take_reports(tdw_walk *walk, int32_t rank, const tdw_report *reports, int32_t count);

#endif
