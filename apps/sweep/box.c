/* The built-in mesh: a box of cubes, each cut into the six tetrahedra around its diagonal. */
#include "sweep/mesh.h"

/* What a cell costs on rank 0 while the mesh is shared out. */
enum { BYTES_PER_CELL = 400 };

static bool add_points(struct mesh *mesh, int64_t side)
{
    for (int64_t tag = 0; tag < (side + 1) * (side + 1) * (side + 1); tag++) {
        struct point *point = list_add(&mesh->points, sizeof *point);
        CHECK(point);
        point->tag = tag;
        for (int64_t axis = 0, rest = tag; axis < 3; axis++, rest /= side + 1)
            point->place[axis] = BOX_WIDTH * (double)(rest % (side + 1)) / (double)side;
    }
    return true;
}

/* Each tetrahedron walks from the low corner to the high one along the axes in another order. */
static bool add_cube(struct mesh *mesh, int64_t corner, const int64_t stride[3])
{
    for (int walk = 0; walk < 6; walk++) {
        int first = walk / 2, second = (first + 1 + walk % 2) % 3;
        struct element *element = list_add(&mesh->elements, sizeof *element);
        CHECK(element);
        *element = (struct element){.tag = mesh->elements.count,
                                    .region = 1,
                                    .point = {corner, corner + stride[first],
                                              corner + stride[first] + stride[second],
                                              corner + stride[0] + stride[1] + stride[2]}};
    }
    return true;
}

bool mesh_make_box(struct mesh *mesh, int32_t side)
{
    const int64_t row = side + 1, stride[3] = {1, row, row * row};
    *mesh = (struct mesh){.name = "the box"};
    CHECK(require_memory(6.0 * side * side * side * BYTES_PER_CELL, "--box"));
    CHECK(mesh_add_membership(mesh, 1, 1) && add_points(mesh, side));
    for (int64_t z = 0; z < side; z++)
        for (int64_t y = 0; y < side; y++)
            for (int64_t x = 0; x < side; x++)
                CHECK(add_cube(mesh, x + y * stride[1] + z * stride[2], stride));
    return mesh_finish(mesh);
}
