/* One rank's part of a sweep over a cubic grid, as graph creation would hand it to the planner. */
#ifndef TESTS_SCALING_PART_H
#define TESTS_SCALING_PART_H

#include "graph/schedule.h"

enum { AXES = 3, OCTANTS = 8 };

/* A node is a cell and a direction, and runs after its three upwind neighbours. Directions take the
 * octants in turn, so a single one gives the triangular solve of a 7-point stencil. */
struct workload {
    int32_t side, directions;
    int32_t cuts; /* ranks along each axis, which divide the side */
    int32_t workers;
    double node_ns;
};

struct part {
    tdw_schedule *schedule;
    struct destination {
        int32_t rank, ghost;
    } * destination; /* per export */
    int32_t neighbours;
    double *body_ns; /* per cluster */
    double planning_ns;
};

static inline int32_t cube(int32_t side)
{
    return side * side * side;
}

/* Generate a rank's nodes, and plan them. Free the part whatever this returns. */
tdw_status part_plan(const struct workload *workload, int32_t rank, struct part *part);
void part_free(struct part *part);

#endif
