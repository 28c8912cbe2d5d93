/* A whole mesh of tetrahedra, which only rank 0 holds. */
#ifndef SWEEP_MESH_H
#define SWEEP_MESH_H

#include "common/failure.h"
#include "sweep/geometry.h"

/* Four faces for each of this many cells still have 32-bit numbers. */
#define MOST_CELLS 500000000
#define GROUP_NAME_BYTES 256

/* What lies across a face, if not a cell: a vacuum, or mirror_boundary(plane). */
enum { VACUUM = -1 };

/* A plane of the bounding box is 2 * axis, plus 1 for the high side. */
enum { PLANES = 6 };
extern const char *const plane_names[PLANES];

/* Its own inverse. */
static inline int32_t mirror_boundary(int32_t plane)
{
    return VACUUM - 1 - plane;
}

struct point {
    int64_t tag;
    double place[3];
};

struct element {
    int64_t tag;
    int64_t point[4]; /* Tags at first. mesh_finish() makes them indices, in increasing order. */
    int32_t region;   /* The key of its memberships. */
    int32_t neighbour[4];
    uint8_t neighbour_face[4];
};

/* A region is in a physical group. It may be in several, or none. */
struct membership {
    int32_t region, group;
};

struct group_name {
    int32_t group;
    char name[GROUP_NAME_BYTES];
};

struct mesh {
    const char *name;
    struct list points, elements, memberships, group_names;
};

static inline struct element *mesh_element(const struct mesh *mesh, int64_t index)
{
    return (struct element *)mesh->elements.items + index;
}

static inline struct point *mesh_point(const struct mesh *mesh, int64_t index)
{
    return (struct point *)mesh->points.items + index;
}

bool mesh_add_membership(struct mesh *mesh, int32_t region, int32_t group);

/* Sort points and elements by tag, check them, and find neighbours. It needs some of each. */
bool mesh_finish(struct mesh *mesh);

/* The last step of that. In faces.c. */
bool mesh_connect_faces(struct mesh *mesh);

/* Count the sets of elements that faces connect. In faces.c. */
bool mesh_count_pieces(const struct mesh *mesh, int32_t *pieces);

struct tetrahedron mesh_shape(const struct mesh *mesh, int64_t element);

/* The box around the elements. */
struct box mesh_bounds(const struct mesh *mesh);

/* Needed even by a mesh whose making failed. */
void mesh_free(struct mesh *mesh);

#endif
