/* Turning a mesh's points and elements, as they were listed, into a checked mesh. */
#include "sweep/mesh.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A volume below this share of the longest edge's cube is lost in rounding. */
#define FLATNESS 1e-13

/* The kernel multiplies areas, which must neither overflow nor underflow. */
#define SHORTEST_EDGE 1e-50
#define LONGEST_EDGE 1e50

const char *const plane_names[PLANES] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};

bool mesh_add_membership(struct mesh *mesh, int32_t region, int32_t group)
{
    struct membership *membership = list_add(&mesh->memberships, sizeof *membership);
    CHECK(membership);
    *membership = (struct membership){region, group};
    return true;
}

/* Points and elements start with their tag. */
static int compare_tags(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The first place whose tag is not above the one before, or the count. */
static int64_t first_out_of_order(const struct list *list, size_t size)
{
    const char *items = list->items;
    for (size_t k = 1; k < (size_t)list->count; k++)
        if (compare_tags(items + (k - 1) * size, items + k * size) >= 0)
            return (int64_t)k;
    return list->count;
}

static bool sort_by_tag(const struct mesh *mesh, struct list *list, size_t size, const char *what)
{
    if (first_out_of_order(list, size) == list->count)
        return true;
    qsort(list->items, (size_t)list->count, size, compare_tags);
    int64_t repeat = first_out_of_order(list, size);
    return repeat == list->count ||
           failure("%s: %s %" PRId64 " is defined twice", mesh->name, what,
                   *(const int64_t *)((const char *)list->items + (size_t)repeat * size));
}

static const struct point *find_point(const struct mesh *mesh, int64_t tag)
{
    int64_t guess = tag - mesh_point(mesh, 0)->tag;
    if (guess >= 0 && guess < mesh->points.count && mesh_point(mesh, guess)->tag == tag)
        return mesh_point(mesh, guess);
    return bsearch(&tag, mesh->points.items, (size_t)mesh->points.count, sizeof(struct point),
                   compare_tags);
}

/* With vertices in increasing order, two cells list their shared face in the same order. */
static bool resolve_points(const struct mesh *mesh, struct element *element)
{
    for (int vertex = 0; vertex < 4; vertex++) {
        const struct point *point = find_point(mesh, element->point[vertex]);
        if (!point)
            return failure("%s: element %" PRId64 " uses node %" PRId64 ", which is not defined",
                           mesh->name, element->tag, element->point[vertex]);
        int64_t index = point - mesh_point(mesh, 0);
        int place = vertex;
        for (; place > 0 && element->point[place - 1] > index; place--)
            element->point[place] = element->point[place - 1];
        element->point[place] = index;
    }
    return true;
}

static bool check_shape(const struct mesh *mesh, int64_t index)
{
    struct tetrahedron shape = mesh_shape(mesh, index);
    double edge = longest_edge(&shape);
    int64_t tag = mesh_element(mesh, index)->tag;
    if (edge > LONGEST_EDGE || (edge > 0 && edge < SHORTEST_EDGE))
        return failure("%s: element %" PRId64 " is %g across: use a unit of length in which that "
                       "is between %g and %g",
                       mesh->name, tag, edge, SHORTEST_EDGE, LONGEST_EDGE);
    return fabs(signed_volume(&shape)) > FLATNESS * edge * edge * edge ||
           failure("%s: element %" PRId64 " is flat: its four nodes lie in one plane", mesh->name,
                   tag);
}

bool mesh_finish(struct mesh *mesh)
{
    CHECK(sort_by_tag(mesh, &mesh->points, sizeof(struct point), "node"));
    CHECK(sort_by_tag(mesh, &mesh->elements, sizeof(struct element), "element"));
    for (int64_t index = 0; index < mesh->elements.count; index++)
        CHECK(resolve_points(mesh, mesh_element(mesh, index)) && check_shape(mesh, index));
    return mesh_connect_faces(mesh);
}

struct tetrahedron mesh_shape(const struct mesh *mesh, int64_t element)
{
    struct tetrahedron shape;
    for (int vertex = 0; vertex < 4; vertex++)
        memcpy(shape.vertex[vertex],
               mesh_point(mesh, mesh_element(mesh, element)->point[vertex])->place,
               sizeof shape.vertex[vertex]);
    return shape;
}

struct box mesh_bounds(const struct mesh *mesh)
{
    struct box box = empty_box();
    for (int64_t index = 0; index < mesh->elements.count; index++) {
        struct tetrahedron shape = mesh_shape(mesh, index);
        enclose(&box, &shape);
    }
    return box;
}

void mesh_free(struct mesh *mesh)
{
    free(mesh->points.items);
    free(mesh->elements.items);
    free(mesh->memberships.items);
    free(mesh->group_names.items);
    *mesh = (struct mesh){0};
}
