/* Finding the cell across each face of a mesh. */
#include "sweep/mesh.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A side is one cell's view of a face: 4 * element + face. */
static int64_t side_point(const struct mesh *mesh, int32_t side, int k)
{
    return mesh_element(mesh, side / 4)->point[face_vertex(side % 4, k)];
}

static uint64_t hash_side(const struct mesh *mesh, int32_t side)
{
    uint64_t hash = 0;
    for (int k = 0; k < 3; k++) {
        hash = (hash + (uint64_t)side_point(mesh, side, k)) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

static bool same_face(const struct mesh *mesh, int32_t a, int32_t b)
{
    for (int k = 0; k < 3; k++)
        if (side_point(mesh, a, k) != side_point(mesh, b, k))
            return false;
    return true;
}

static bool face_each_other(const struct mesh *mesh, int32_t a, int32_t b)
{
    struct tetrahedron first = mesh_shape(mesh, a / 4), second = mesh_shape(mesh, b / 4);
    double out_of_first[3], out_of_second[3];
    face_normal(&first, a % 4, out_of_first);
    face_normal(&second, b % 4, out_of_second);
    return dot(out_of_first, out_of_second) < 0;
}

static bool join_sides(const struct mesh *mesh, int32_t earlier, int32_t later)
{
    struct element *first = mesh_element(mesh, earlier / 4);
    struct element *second = mesh_element(mesh, later / 4);
    if (first->neighbour[earlier % 4] != VACUUM)
        return failure("%s: elements %" PRId64 ", %" PRId64 " and %" PRId64 " share a face, and a "
                       "face can have only two cells",
                       mesh->name, first->tag,
                       mesh_element(mesh, first->neighbour[earlier % 4])->tag, second->tag);
    first->neighbour[earlier % 4] = later / 4;
    first->neighbour_face[earlier % 4] = (uint8_t)(later % 4);
    second->neighbour[later % 4] = earlier / 4;
    second->neighbour_face[later % 4] = (uint8_t)(earlier % 4);
    return memcmp(first->point, second->point, sizeof first->point) != 0 ||
           failure("%s: elements %" PRId64 " and %" PRId64 " have the same nodes, so they share "
                   "every face (format 2.2 repeats a volume that is in two physical groups: "
                   "format 4.1 does not)",
                   mesh->name, first->tag, second->tag);
}

/* The table holds the first side seen of each face, plus 1. */
static bool match_sides(const struct mesh *mesh, int32_t *table, uint64_t size)
{
    for (int32_t side = 0; side < 4 * mesh->elements.count; side++) {
        struct element *element = mesh_element(mesh, side / 4);
        element->neighbour[side % 4] = VACUUM;
        element->neighbour_face[side % 4] = (uint8_t)(side % 4);
        uint64_t place = hash_side(mesh, side) % size;
        while (table[place] && !same_face(mesh, table[place] - 1, side))
            place = (place + 1) % size;
        if (table[place])
            CHECK(join_sides(mesh, table[place] - 1, side));
        else
            table[place] = side + 1;
    }
    return true;
}

static bool reject_overlaps(const struct mesh *mesh)
{
    for (int32_t side = 0; side < 4 * mesh->elements.count; side++) {
        const struct element *element = mesh_element(mesh, side / 4);
        int32_t other = element->neighbour[side % 4];
        if (other > side / 4 &&
            !face_each_other(mesh, side, 4 * other + element->neighbour_face[side % 4]))
            return failure("%s: elements %" PRId64 " and %" PRId64 " overlap: they lie on the same "
                           "side of the face that they share",
                           mesh->name, element->tag, mesh_element(mesh, other)->tag);
    }
    return true;
}

bool mesh_connect_faces(struct mesh *mesh)
{
    int64_t size = 6 * mesh->elements.count;
    int32_t *table = NULL;
    bool fine = ALLOCATE(table, size) && match_sides(mesh, table, (uint64_t)size);
    free(table);
    return fine && reject_overlaps(mesh);
}

static int32_t find_root(int32_t *parent, int32_t element)
{
    while (parent[element] != element) {
        parent[element] = parent[parent[element]];
        element = parent[element];
    }
    return element;
}

bool mesh_count_pieces(const struct mesh *mesh, int32_t *pieces)
{
    int32_t *parent = NULL;
    CHECK(ALLOCATE(parent, mesh->elements.count));
    *pieces = (int32_t)mesh->elements.count;
    for (int32_t element = 0; element < mesh->elements.count; element++) {
        parent[element] = element;
        for (int face = 0; face < 4; face++) {
            int32_t other = mesh_element(mesh, element)->neighbour[face];
            int32_t root = other >= 0 && other < element ? find_root(parent, other) : element;
            *pieces -= root != element;
            parent[root] = element;
        }
    }
    free(parent);
    return true;
}
