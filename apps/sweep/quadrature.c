/* The directions. */
#include "sweep/quadrature.h"

#include <math.h>

/* Newton's method starts within 2% of a root, and doubles its digits in each step. */
enum { NEWTON_STEPS = 8 };

/* The k-th largest root of the Legendre polynomial of this order, and its Gauss weight. */
static void gauss_legendre(int32_t order, int32_t k, double *root, double *weight)
{
    double x = cos(M_PI * (k + 0.75) / (order + 0.5)), slope = 1;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double previous = 1, value = x;
        for (int32_t degree = 2; degree <= order; degree++) {
            double next = ((2 * degree - 1) * x * value - (degree - 1) * previous) / degree;
            previous = value;
            value = next;
        }
        slope = order * (x * value - previous) / (x * x - 1);
        x -= value / slope;
    }
    *root = x;
    *weight = 2 / ((1 - x * x) * slope * slope);
}

static void fill_first_octant(int32_t order, struct direction *directions)
{
    int32_t half = order / 2;
    for (int32_t level = 0; level < half; level++) {
        double mu = 0, weight = 0;
        gauss_legendre(order, level, &mu, &weight);
        double radius = sqrt(1 - mu * mu);
        for (int32_t step = 0; step < half; step++) {
            int32_t k = level % 2 ? half - 1 - step : step;
            /* The sine is the complement's cosine, so that x and y are treated exactly alike. */
            *directions++ = (struct direction){{radius * cos((k + 0.5) * M_PI / order),
                                                radius * cos((half - k - 0.5) * M_PI / order), mu},
                                               weight * M_PI / order,
                                               0};
        }
    }
}

bool quadrature_create(int32_t order, unsigned reflecting, struct quadrature *quadrature)
{
    *quadrature = (struct quadrature){.count = 2 * order * order, .per_octant = order * order / 4};
    CHECK(ALLOCATE(quadrature->directions, quadrature->count));
    fill_first_octant(order, quadrature->directions);
    for (int32_t k = quadrature->count - 1; k >= 0; k--) {
        struct direction *direction = &quadrature->directions[k];
        *direction = quadrature->directions[k % quadrature->per_octant];
        direction->octant = k / quadrature->per_octant;
        for (int axis = 0; axis < 3; axis++) {
            bool low_reflects = reflecting >> (2 * axis) & 1;
            bool later = direction->octant >> axis & 1;
            direction->omega[axis] *= low_reflects != later ? -1 : 1;
        }
    }
    return true;
}
