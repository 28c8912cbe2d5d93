/* A sweep: one run for each direction, on the graph of its pattern.
 *
 * Each octant has a scalar flux of its own, to which the kernel adds while the angular flux is
 * still in registers. On each rank a direction follows the previous one of its octant, which fixes
 * the order of that sum, and its mirror image, if that comes earlier and the rank has such a
 * mirror. */
#ifndef SWEEP_SWEEPER_H
#define SWEEP_SWEEPER_H

#include "sweep/patterns.h"

/* Values of one cell that a sweep takes over from the one before. */
struct lagged_values {
    double *values;
    int32_t count, cell;
};

struct sweeper {
    struct sweep_spec spec;
    struct kernel kernel;
    struct patterns patterns;
    tdw_run_set *set;
    struct direction_run *runs;
    int32_t *orders; /* For the plain loop: the cells, for each pattern. */

    double *psi;                  /* A record for each buffer and cell. */
    double *octant_flux;          /* A record for each octant and cell, which a sweep adds to. */
    double *incoming, *cut_faces; /* Of all directions. */

    struct list open_faces, mirror_faces[3]; /* The latter by axis. */
    double *leakage;      /* The first group's in the latest sweep, by octant and open face. */
    struct list lagged;   /* Of struct lagged_values, from cycles and from opposite mirrors. */
    int64_t lagged_edges; /* Their number over all ranks. */
};

/* Collective. The sweeper must not move, and needs sweeper_destroy() even if this fails. */
bool sweeper_create(const struct sweep_spec *spec, struct sweeper *sweeper);

/* Collective. */
bool sweep(struct sweeper *sweeper);

/* Collective. */
void sweeper_destroy(struct sweeper *sweeper);

#endif
