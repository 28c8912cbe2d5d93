/* libFuzzer on the Gmsh reader: any input is refused, or gives a mesh whose faces pair up. */
#include "fuzz/input.h"
#include "sweep/boundary.h"
#include "sweep/gmsh.h"

static void check_element(const struct mesh *mesh, int64_t index)
{
    const struct element *element = mesh_element(mesh, index);
    for (int k = 0; k < 4; k++) {
        insist(element->point[k] >= 0 && element->point[k] < mesh->points.count);
        if (element->neighbour[k] == VACUUM)
            continue;
        insist(element->neighbour[k] >= 0 && element->neighbour[k] < mesh->elements.count);
        const struct element *across = mesh_element(mesh, element->neighbour[k]);
        insist(across->neighbour[element->neighbour_face[k]] == index);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct scanner scanner;
    struct mesh mesh = {0};
    if (finish_reading(&scanner, start_reading(&scanner, bytes, size) &&
                                     gmsh_read(&scanner, &mesh) && boundary_check_joined(&mesh)))
        for (int64_t index = 0; index < mesh.elements.count; index++)
            check_element(&mesh, index);
    mesh_free(&mesh);
    return 0;
}
