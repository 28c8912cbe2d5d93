/* The sweep's kernel: one cell's linear discontinuous Galerkin solve, for one direction and all
 * groups. It knows nothing of ranks or threads.
 *
 * A *record* holds four vertex values for each group. Whole blocks of GROUP_BLOCK groups come
 * first, each stored by vertex and then group, and vectorised across groups. The groups left over
 * follow one by one, and are vectorised across vertices. Both ways, and all instruction sets, do
 * the same operations in the same order, so they give the same bits. */
#ifndef SWEEP_KERNEL_H
#define SWEEP_KERNEL_H

#include "sweep/quadrature.h"

#include <stdalign.h>

enum { GROUP_BLOCK = 8 };

/* The mass matrix is V / 20 off the diagonal, and the kernel multiplies its equations by 12. */
#define MASS_PER_VOLUME (12.0 / 20)

static inline int64_t record_place(int32_t groups, int32_t group, int vertex)
{
    int32_t lane = group % GROUP_BLOCK;
    return group - lane + GROUP_BLOCK <= groups ? 4 * (group - lane) + GROUP_BLOCK * vertex + lane
                                                : 4 * group + vertex;
}

struct kernel_cell {
    alignas(64) double normal[3][4]; /* By axis, then face: outwards, times the area. */
    int32_t neighbour_face[4];
    double mass; /* MASS_PER_VOLUME times the volume. */
    int32_t material;
};

/* The part of a cell's source that is multiplied by the direction: by axis, then vertex. */
struct kernel_gradient {
    double value[3][4];
};

struct kernel_node {
    int32_t cell, direction;
    int32_t upwind[4]; /* For each face, the record of psi that flows in, or else one of zeros. */
};

struct kernel_data {
    int32_t groups, cell_count, node_count;
    const struct direction *directions;
    struct kernel_node *nodes;
    struct kernel_cell *cells;
    struct kernel_gradient *gradients; /* By cell, or NULL if the source is isotropic. */
    double *total;                     /* Cross-sections, by material and then group. */
    double *source;                    /* A record for each cell, from weigh_source(). */
    double *psi;                       /* A record for each node, and then the others. */
    double *octant_flux;               /* A record for each octant and cell, added to. */
};

/* Integrate a linear function against each vertex's basis function, times 12 like all the
 * kernel's equations. */
static inline void weigh_source(double mass, double values[4])
{
    double sum = (values[0] + values[1]) + (values[2] + values[3]);
    for (int vertex = 0; vertex < 4; vertex++)
        values[vertex] = mass * (values[vertex] + sum);
}

/* What leaves through a face per unit of flux. The kernel computes these very bits. */
static inline double face_flow(const struct kernel_cell *cell, int face, const double omega[3])
{
    return cell->normal[0][face] * omega[0] + cell->normal[1][face] * omega[1] +
           cell->normal[2][face] * omega[2];
}

/* Solve consecutive nodes, in order. */
typedef void kernel_function(const struct kernel_data *data, int32_t first, int32_t count);

struct kernel {
    const char *name;
    kernel_function *run;
};

enum { MOST_KERNELS = 3 };

/* List those that this processor can run, fastest first, and return how many there are. */
int kernels_available(struct kernel kernels[MOST_KERNELS]);

#endif
