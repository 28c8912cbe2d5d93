/* The built-in box as a whole mesh, which a test can then deform. */
#ifndef TESTS_APPS_BOX_MESH_H
#define TESTS_APPS_BOX_MESH_H

#include "sweep/box.h"

static inline bool mesh_make_box(struct mesh *mesh, int32_t side)
{
    *mesh = (struct mesh){.name = BOX_NAME};
    for (int64_t index = 0; index < box_points(side); index++) {
        struct point *point = list_add(&mesh->points, sizeof *point);
        CHECK(point);
        *point = box_point(side, index);
    }
    for (int64_t index = 0; index < box_elements(side); index++) {
        struct element *element = list_add(&mesh->elements, sizeof *element);
        CHECK(element);
        *element = box_element(side, index);
    }
    return mesh_add_membership(mesh, 1, 1) && mesh_finish(mesh);
}

#endif
