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
    int32_t neighbour[4];            /* Used only where that is one of this rank's cells. */
    uint32_t far_faces;              /* See far_face(). */
    int32_t material;
    double mass; /* MASS_PER_VOLUME times the volume. */
};

/* The number that the cell across a face has for it. */
static inline int far_face(const struct kernel_cell *cell, int face)
{
    return (int)(cell->far_faces >> 8 * face & 3);
}

/* The part of a cell's source that is multiplied by the direction: by axis, then vertex. */
struct kernel_gradient {
    double value[3][4];
};

/* A cell's *inflow word* says where a direction's flux enters from. It has a bit for each face that
 * reads the neighbouring cell, a bit for each that reads an *incoming* record (from another rank,
 * a mirror or the previous sweep), and the number of the first such record. */
enum { FROM_CELL = 1, FROM_INCOMING = 1 << 4, ANY_INCOMING = 15 << 4, FIRST_INCOMING_SHIFT = 8 };

static inline bool has_incoming(uint32_t inflow, int face)
{
    return inflow >> face & FROM_INCOMING;
}

static inline int64_t incoming_record(uint32_t inflow, int face)
{
    return (inflow >> FIRST_INCOMING_SHIFT) + (face > 0 && has_incoming(inflow, 0)) +
           (face > 1 && has_incoming(inflow, 1)) + (face > 2 && has_incoming(inflow, 2));
}

/* What all directions share. */
struct kernel_data {
    int32_t groups, cell_count;
    struct kernel_cell *cells;
    struct kernel_gradient *gradients; /* By cell, or NULL if the source is isotropic. */
    double *total;                     /* Cross-sections, by material and then group. */
    double *source;                    /* A record for each cell, from weigh_source(). */
    double *zeros;                     /* One record. */
};

/* One direction's share. */
struct kernel_sweep {
    struct direction direction;
    const uint32_t *inflow; /* By cell. */
    double *incoming;
    double *psi;  /* A record for each cell. */
    double *flux; /* Likewise, added to. */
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

/* Solve these cells, in order. */
typedef void kernel_function(const struct kernel_data *data, const struct kernel_sweep *sweep,
                             const int32_t *cells, int32_t count);

struct kernel {
    const char *name;
    kernel_function *run;
};

enum { MOST_KERNELS = 3 };

/* List those that this processor can run, fastest first, and return how many there are. */
int kernels_available(struct kernel kernels[MOST_KERNELS]);

#endif
