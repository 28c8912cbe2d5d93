/* A rank's state for one transport problem, and setting it up. */
#ifndef SWEEP_SOLVER_H
#define SWEEP_SOLVER_H

#include "sweep/residual.h"
#include "sweep/sweeper.h"

/* What a cell costs apart from its records and directions. */
enum { BYTES_PER_CELL = 400 };

/* The source at a point, for direction omega, is isotropic + dot(omega, gradient). */
struct source {
    double isotropic, gradient[3];
};

typedef struct source source_function(const double point[3], const struct material *material);

/* The source whose solution is a cone of radius 30 around (50, 50, 50). */
source_function hat_source;

struct problem {
    int32_t order, groups;
    unsigned reflecting; /* A bit for each plane. */
    const struct material *materials;
    int32_t material_count;
    source_function *source; /* NULL for the materials' own. */
    tdw_priority priority;
    int32_t most_open; /* See sweep_spec. Zero means the default. */
    bool plain_loop;   /* See sweep_spec. */
};

struct solver {
    tdw_runtime *runtime;
    const struct problem *problem;
    const struct domain *domain;
    struct quadrature quadrature;
    struct kernel_data data;
    struct sweeper sweeper;
    struct kernel_gradient *gradients; /* The fixed source's other part, or NULL. */
    double *scattering;                /* By material, then group. */
    double *fixed_source;              /* Its isotropic part: four values for each cell. */
    double *flux;                      /* The scalar flux: a record for each cell. */
    double *terms;                     /* Scratch for reductions: two values for each cell. */
    struct cell_history *history;      /* By cell, then group. */
    double peak;                       /* For cell_residual(), over all ranks. */
};

/* Collective. The solver needs solver_destroy() even if this fails. */
bool solver_create(tdw_runtime *runtime, const struct problem *problem, const struct domain *domain,
                   struct solver *solver);

/* Collective. */
void solver_destroy(struct solver *solver);

#endif
