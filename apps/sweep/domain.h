/* A rank's share of the mesh. Cells are numbered anew, so that each rank's are consecutive. */
#ifndef SWEEP_DOMAIN_H
#define SWEEP_DOMAIN_H

#include "sweep/material.h"

struct cell {
    struct tetrahedron shape;
    int32_t neighbour[4]; /* A cell's global number, VACUUM or a mirror_boundary(). */
    uint8_t neighbour_face[4];
    int32_t material;
    int64_t tag; /* Its element's. */
};

struct domain {
    int32_t global_count, first, count;
    struct cell *cells;
    int32_t *element_of; /* Each cell's place among the mesh's elements. */
};

static inline bool domain_owns(const struct domain *domain, int32_t global_cell)
{
    return global_cell >= domain->first && global_cell - domain->first < domain->count;
}

/* Collective. Only rank 0's mesh is read. The domain needs domain_free() even if this fails. */
bool domain_create(const struct mesh *mesh, const struct material *materials,
                   int32_t material_count, struct domain *domain);

/* Collective. Give rank 0 a value for each element of the mesh, from one for each cell. The caller
 * frees *by_element. */
bool domain_gather(const struct domain *domain, const double *by_cell, double **by_element);

void domain_free(struct domain *domain);

#endif
