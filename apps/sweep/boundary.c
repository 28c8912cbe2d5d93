/* Mirrors, and boundary faces that should have had a neighbour. */
#include "sweep/boundary.h"

#include "sweep/point_tree.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* OpenCASCADE merges what lies within 1e-7 in any unit of length, and a file may keep only single
 * precision. In a tiny mesh the first of these would be a real distance, so there is a ceiling. */
#define ABSOLUTE_TOLERANCE 2e-7
#define LEAST_TOLERANCE_OVER_WIDTH 1e-6
#define MOST_TOLERANCE_OVER_WIDTH 1e-4

/* A face that looks the same way as a mirror, and lies this near it, is doubtful. */
#define DOUBT_OVER_WIDTH 1e-3
#define PARALLEL_COSINE 0.999

/* A gap is real, however narrow, if the cells beside it resolve it. */
#define NARROWEST_GAP_OVER_FACE 1e-3

static double meshers_tolerance(double width)
{
    return fmin(fmax(ABSOLUTE_TOLERANCE, LEAST_TOLERANCE_OVER_WIDTH * width),
                MOST_TOLERANCE_OVER_WIDTH * width);
}

struct face {
    struct tetrahedron cell;
    double centre[3], outwards[3], area;
};

static struct face describe_face(const struct mesh *mesh, int64_t element, int index)
{
    struct face face = {.cell = mesh_shape(mesh, element)};
    face_normal(&face.cell, index, face.outwards);
    face.area = sqrt(dot(face.outwards, face.outwards));
    for (int axis = 0; axis < 3; axis++) {
        face.outwards[axis] /= face.area;
        for (int k = 0; k < 3; k++)
            face.centre[axis] += face.cell.vertex[face_vertex(index, k)][axis] / 3;
    }
    return face;
}

/* That of the face's furthest vertex, or infinity if the face looks another way. */
static double distance_from_plane(const struct face *face, int index, int plane, double level)
{
    double distance = 0;
    for (int k = 0; k < 3; k++)
        distance =
            fmax(distance, fabs(face->cell.vertex[face_vertex(index, k)][plane / 2] - level));
    return (plane % 2 ? 1 : -1) * face->outwards[plane / 2] >= PARALLEL_COSINE ? distance
                                                                               : INFINITY;
}

bool boundary_reflect(struct mesh *mesh, int plane, double tolerance)
{
    struct box box = mesh_bounds(mesh);
    int axis = plane / 2;
    double level = plane % 2 ? box.high[axis] : box.low[axis];
    double width = box.high[axis] - box.low[axis];
    double doubt = tolerance == MESHERS_TOLERANCE ? DOUBT_OVER_WIDTH * width : 0;
    if (tolerance == MESHERS_TOLERANCE)
        tolerance = meshers_tolerance(width);
    bool found = false;
    for (int64_t side = 0; side < 4 * mesh->elements.count; side++) {
        struct element *element = mesh_element(mesh, side / 4);
        int index = (int)(side % 4);
        if (element->neighbour[index] != VACUUM)
            continue;
        struct face face = describe_face(mesh, side / 4, index);
        double distance = distance_from_plane(&face, index, plane, level);
        if (distance <= tolerance) {
            element->neighbour[index] = mirror_boundary(plane);
            found = true;
        } else if (distance <= doubt) {
            return failure(
                "--reflect %s: the face of element %" PRId64 " at %g,%g,%g is %.3g from "
                "the plane %c = %g, so it may or may not be part of the mirror: give a "
                "--reflect-tolerance above that to include it, or below to leave it open",
                plane_names[plane], element->tag, face.centre[0], face.centre[1], face.centre[2],
                distance, plane_names[plane][0], level);
        }
    }
    return found || failure("--reflect %s: no face of %s lies in the plane %c = %g",
                            plane_names[plane], mesh->name, plane_names[plane][0], level);
}

/* A point just outside the middle of each boundary face, labelled with the face's element. */
static bool list_points_outside(const struct mesh *mesh, struct list *points)
{
    struct box box = mesh_bounds(mesh);
    double width = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        width = fmin(width, box.high[axis] - box.low[axis]);
    for (int64_t side = 0; side < 4 * mesh->elements.count; side++) {
        if (mesh_element(mesh, side / 4)->neighbour[side % 4] >= 0)
            continue;
        struct face face = describe_face(mesh, side / 4, (int)(side % 4));
        double step = fmin(meshers_tolerance(width), NARROWEST_GAP_OVER_FACE * sqrt(face.area));
        struct point *point = list_add(points, sizeof *point);
        CHECK(point);
        point->tag = side / 4;
        for (int axis = 0; axis < 3; axis++)
            point->place[axis] = face.centre[axis] + step * face.outwards[axis];
    }
    return true;
}

struct cell_under_test {
    const struct mesh *mesh;
    int64_t index;
    struct tetrahedron shape;
};

static bool check_outside(void *context, const struct point *point)
{
    const struct cell_under_test *cell = context;
    double weights[4];
    if (point->tag == cell->index || !locate_point(&cell->shape, point->place, weights))
        return true;
    return failure("%s: elements %" PRId64 " and %" PRId64
                   " touch or overlap at %.6g,%.6g,%.6g but "
                   "share no face, so no particle would cross there: join the volumes with Gmsh's "
                   "Coherence or BooleanFragments, and mesh them again",
                   cell->mesh->name, mesh_element(cell->mesh, point->tag)->tag,
                   mesh_element(cell->mesh, cell->index)->tag, point->place[0], point->place[1],
                   point->place[2]);
}

bool boundary_check_joined(const struct mesh *mesh)
{
    struct list points = {0};
    bool fine = list_points_outside(mesh, &points);
    if (fine)
        point_tree_arrange(points.items, points.count);
    for (int64_t index = 0; fine && index < mesh->elements.count; index++) {
        struct cell_under_test cell = {mesh, index, mesh_shape(mesh, index)};
        struct box box = empty_box();
        enclose(&box, &cell.shape);
        fine = point_tree_visit(points.items, points.count, &box, check_outside, &cell);
    }
    free(points.items);
    return fine;
}
