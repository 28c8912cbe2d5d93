/* What the model runs: a sweep over a grid of cells that is cut into equal blocks, one per rank. */
#ifndef TESTS_SCALING_WORKLOAD_H
#define TESTS_SCALING_WORKLOAD_H

#include "base/common.h"

#include <math.h>

/* Face 2 * axis is at the low end of an axis, and the next at the high end. */
enum { AXES = 3, FACES = 6, OCTANTS = 8 };

/* A node is a cell and a direction, and runs after its three upwind neighbours. Directions take the
 * octants in turn, so a single one gives the triangular solve of a 7-point stencil. */
struct workload {
    int32_t cells[AXES]; /* per rank. Cells and ranks are numbered with the first axis fastest. */
    int32_t ranks[AXES];
    int32_t workers, directions;
    double node_ns;
    bool one_graph; /* for all directions, rather than one per octant with a run per direction */
};

static inline int32_t volume(const int32_t size[AXES])
{
    return size[0] * size[1] * size[2];
}

static inline int32_t stride_along(const int32_t size[AXES], int32_t axis)
{
    return axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
}

static inline int32_t coordinate(const int32_t size[AXES], int32_t index, int32_t axis)
{
    return index / stride_along(size, axis) % size[axis];
}

/* The face through which a direction enters along an axis. It leaves through that face ^ 1. */
static inline int32_t inflow_face(int32_t direction, int32_t axis)
{
    return 2 * axis + (direction >> axis & 1);
}

/* How many steps a cell, or a rank, is from a face of its box. */
static inline int32_t distance_to(const int32_t size[AXES], int32_t index, int32_t face)
{
    int32_t from_low = coordinate(size, index, face / 2);
    return face % 2 ? size[face / 2] - 1 - from_low : from_low;
}

/* The next cell, or rank, towards a face. */
static inline int32_t step_to(const int32_t size[AXES], int32_t index, int32_t face)
{
    return index + (face % 2 ? 1 : -1) * stride_along(size, face / 2);
}

/* How many steps it is from the corner at which a direction starts. */
static inline int32_t depth_of(const int32_t size[AXES], int32_t index, int32_t direction)
{
    int32_t depth = 0;
    for (int32_t axis = 0; axis < AXES; axis++)
        depth += distance_to(size, index, inflow_face(direction, axis));
    return depth;
}

static inline int32_t directions_in(const struct workload *workload, int32_t octant)
{
    return (workload->directions + OCTANTS - 1 - octant) / OCTANTS;
}

/* The time that a wavefront takes to cross a rank of one worker along an axis, in bricks: until the
 * last brick on that edge has run, and its message has come. */
static inline double lag_along(const struct workload *workload, const int32_t bricks[AXES],
                               int32_t sets, bool by_rows, int32_t axis)
{
    const double message_ns = 3000, brick_ns = workload->node_ns * volume(workload->cells) /
                                               volume(bricks) * directions_in(workload, 0) / sets;
    int32_t last = (bricks[axis] - 1) * stride_along(bricks, axis), lag = 0;
    for (int32_t brick = 0; brick < volume(bricks); brick++)
        lag += by_rows ? brick <= last : depth_of(bricks, brick, 0) < bricks[axis] - (brick > last);
    return lag + message_ns / brick_ns;
}

/* Lags that are equal but for breaking ties, with the last axis first. */
static inline double even_lag(const struct workload *workload, int32_t axis)
{
    return 1 + 0.5 * stride_along(workload->ranks, axis) / volume(workload->ranks);
}

/* How many octants reach a rank before this one does, given the lag along each axis. */
static inline int32_t place_of_octant(const struct workload *workload, const double lag[AXES],
                                      int32_t rank, int32_t octant)
{
    int32_t place = 0;
    for (int32_t other = 0; other < OCTANTS; other++) {
        double lead = 0;
        for (int32_t axis = 0; axis < AXES; axis++)
            lead += lag[axis] * (distance_to(workload->ranks, rank, inflow_face(octant, axis)) -
                                 distance_to(workload->ranks, rank, inflow_face(other, axis)));
        place += fabs(lead) < 1e-6 ? other < octant : lead > 0;
    }
    return place;
}

static inline double work_ns(const struct workload *workload)
{
    return workload->node_ns * volume(workload->cells) * workload->directions *
           volume(workload->ranks);
}

#endif
