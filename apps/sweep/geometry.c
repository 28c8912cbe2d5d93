/* The geometry of one tetrahedron. */
#include "sweep/geometry.h"

#include <math.h>
#include <string.h>

/* How far outside a cell, as a share of its height, a point still counts as on it. */
#define SURFACE_TOLERANCE 1e-9

static void subtract(const double a[3], const double b[3], double difference[3])
{
    for (int axis = 0; axis < 3; axis++)
        difference[axis] = a[axis] - b[axis];
}

/* Twice the area vector of a face, by the right-hand rule on its vertices. */
static void span_face(const struct tetrahedron *shape, int face, double product[3])
{
    double u[3], v[3];
    subtract(shape->vertex[face_vertex(face, 1)], shape->vertex[face_vertex(face, 0)], u);
    subtract(shape->vertex[face_vertex(face, 2)], shape->vertex[face_vertex(face, 0)], v);
    product[0] = u[1] * v[2] - u[2] * v[1];
    product[1] = u[2] * v[0] - u[0] * v[2];
    product[2] = u[0] * v[1] - u[1] * v[0];
}

double signed_volume(const struct tetrahedron *shape)
{
    double base[3], rise[3];
    span_face(shape, 3, base);
    subtract(shape->vertex[3], shape->vertex[0], rise);
    return dot(base, rise) / 6;
}

double longest_edge(const struct tetrahedron *shape)
{
    double longest = 0, edge[3];
    for (int from = 1; from < 4; from++) {
        for (int to = 0; to < from; to++) {
            subtract(shape->vertex[from], shape->vertex[to], edge);
            longest = fmax(longest, dot(edge, edge));
        }
    }
    return sqrt(longest);
}

void face_normal(const struct tetrahedron *shape, int face, double normal[3])
{
    double scale = (signed_volume(shape) > 0) == (face % 2 == 0) ? 0.5 : -0.5;
    span_face(shape, face, normal);
    for (int axis = 0; axis < 3; axis++)
        normal[axis] *= scale;
}

bool locate_point(const struct tetrahedron *shape, const double point[3], double weights[4])
{
    double volume = signed_volume(shape);
    bool inside = true;
    for (int vertex = 0; vertex < 4; vertex++) {
        struct tetrahedron part = *shape;
        memcpy(part.vertex[vertex], point, sizeof part.vertex[vertex]);
        weights[vertex] = signed_volume(&part) / volume;
        inside &= weights[vertex] >= -SURFACE_TOLERANCE;
    }
    return inside;
}

struct box empty_box(void)
{
    return (struct box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

void enclose(struct box *box, const struct tetrahedron *shape)
{
    for (int vertex = 0; vertex < 4; vertex++) {
        for (int axis = 0; axis < 3; axis++) {
            double place = shape->vertex[vertex][axis];
            box->low[axis] = place < box->low[axis] ? place : box->low[axis];
            box->high[axis] = place > box->high[axis] ? place : box->high[axis];
        }
    }
}
