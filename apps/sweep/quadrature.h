/* The directions: Gauss-Legendre values of the z cosine, times equally spaced azimuths. */
#ifndef SWEEP_QUADRATURE_H
#define SWEEP_QUADRATURE_H

#include "common/failure.h"

#define HIGHEST_ORDER 256

enum { OCTANTS = 8 };

struct direction {
    double omega[3], weight;
    int32_t octant;
};

/* Direction k of an octant is octant * per_octant + k. Octants are exact mirror images, and
 * consecutive directions of one are neighbours on the sphere. */
struct quadrature {
    int32_t count, per_octant;
    struct direction *directions; /* The caller frees it. */
};

/* `order` is even. `reflecting` has a bit for each plane that reflects. Octants are ordered so
 * that a direction comes before its reflection, except at the high one of two opposite planes. */
bool quadrature_create(int32_t order, unsigned reflecting, struct quadrature *quadrature);

static inline int32_t mirror_direction(const struct quadrature *quadrature, int32_t direction,
                                       int axis)
{
    int32_t octant = quadrature->directions[direction].octant;
    return direction + ((octant ^ (1 << axis)) - octant) * quadrature->per_octant;
}

#endif
