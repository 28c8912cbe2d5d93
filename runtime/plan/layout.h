/* How to cut a box of nodes into bricks, so that the whole job ends soonest. */
#ifndef TDW_PLAN_LAYOUT_H
#define TDW_PLAN_LAYOUT_H

#include "plan/planner.h"

enum { TDW_AXES = 3 };

/* A rank's nodes, and their place in the job. */
typedef struct tdw_box {
    int32_t extent[TDW_AXES];
    double hops[TDW_AXES]; /* from the job's first rank to its last */
    int32_t copies;        /* in the graph, with no edge between them */
} tdw_box;

/* Bricks run line by line, and lines row by row. A line has one worker, and a row's lines have one
 * each. Where that leaves enough workers for further rows, rows go to those teams in turn. */
enum { TDW_ALONG_LINE, TDW_ALONG_ROW, TDW_ACROSS_ROWS };

typedef struct tdw_layout {
    int axis[TDW_AXES];     /* in each of those roles, */
    int32_t cuts[TDW_AXES]; /* and the bricks along it */
    int32_t first_worker;   /* 1 if worker 0 is kept for notices */
    double ns;              /* predicted, for the whole job */
} tdw_layout;

/* Ranks with the same box and problem choose the same, so their bricks line up. */
tdw_layout tdw_layout_choose(const tdw_problem *problem, const tdw_box *box, int32_t most_bricks);

/* The worker for a line. They count on from one copy of the box to the next. */
int32_t tdw_layout_home(const tdw_layout *layout, int32_t workers, int32_t line);

#endif
