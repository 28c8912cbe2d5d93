/* The built-in mesh: side^3 cubes, each cut into the six tetrahedra around its diagonal, all in
 * physical group 1. Any part of it can be computed, so nobody stores the whole. */
#ifndef SWEEP_BOX_H
#define SWEEP_BOX_H

#include "sweep/domain.h"

#define LARGEST_BOX 436
#define BOX_WIDTH 100.0
#define BOX_NAME "the box"

static inline int64_t box_points(int64_t side)
{
    return (side + 1) * (side + 1) * (side + 1);
}

static inline int64_t box_elements(int64_t side)
{
    return 6 * side * side * side;
}

struct point box_point(int64_t side, int64_t index);

/* With its tag, region and points, but no neighbours. */
struct element box_element(int64_t side, int64_t index);

struct tetrahedron box_shape(int64_t side, int64_t element);

struct box_spec {
    int32_t side;
    unsigned reflecting; /* A bit for each plane. */
    const struct material *materials;
    int32_t material_count;
};

/* Make one rank's share, without the others. It needs domain_free() even if this fails. */
bool box_make_domain(const struct box_spec *spec, int rank, int ranks, struct domain *domain);

#endif
