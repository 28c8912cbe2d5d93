/* The geometry of one tetrahedron. Face f is the one opposite vertex f. */
#ifndef SWEEP_GEOMETRY_H
#define SWEEP_GEOMETRY_H

#include <stdbool.h>

struct box {
    double low[3], high[3];
};

struct tetrahedron {
    double vertex[4][3];
};

static inline double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* The k-th of a face's three vertices, in increasing order. */
static inline int face_vertex(int face, int k)
{
    return k + (k >= face);
}

/* Positive if the vertices are in VTK's and Gmsh's order. */
double signed_volume(const struct tetrahedron *shape);

double longest_edge(const struct tetrahedron *shape);

/* The outward normal times the area. Two cells that list a shared face's vertices in the same
 * order get exactly opposite vectors, so they agree on which is upwind. */
void face_normal(const struct tetrahedron *shape, int face, double normal[3]);

/* Find the weights of the vertices that give `point`, and whether it is in the tetrahedron or, but
 * for rounding, on it. */
bool locate_point(const struct tetrahedron *shape, const double point[3], double weights[4]);

struct box empty_box(void);

/* Grow a box to hold a tetrahedron. */
void enclose(struct box *box, const struct tetrahedron *shape);

#endif
