/* The built-in mesh, and each rank's share of it. */
#include "sweep/box.h"

#include <string.h>

/* A cube's tetrahedra walk from its low corner to its high one, each along the axes in another
 * order. */
enum { WALKS = 6 };
static const int walk_axes[WALKS][3] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0},
                                        {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};

static int walk_along(int first, int second)
{
    return 2 * first + (second != (first + 1) % 3);
}

struct point box_point(int64_t side, int64_t index)
{
    struct point point = {.tag = index};
    for (int64_t axis = 0, rest = index; axis < 3; axis++, rest /= side + 1)
        point.place[axis] = BOX_WIDTH * (double)(rest % (side + 1)) / (double)side;
    return point;
}

struct element box_element(int64_t side, int64_t index)
{
    const int64_t cube = index / WALKS, stride[3] = {1, side + 1, (side + 1) * (side + 1)};
    struct element element = {.tag = index + 1, .region = 1};
    element.point[0] =
        cube % side + cube / side % side * stride[1] + cube / side / side * stride[2];
    for (int step = 0; step < 3; step++)
        element.point[step + 1] = element.point[step] + stride[walk_axes[index % WALKS][step]];
    return element;
}

struct tetrahedron box_shape(int64_t side, int64_t element)
{
    struct element corners = box_element(side, element);
    struct tetrahedron shape;
    for (int vertex = 0; vertex < 4; vertex++)
        memcpy(shape.vertex[vertex], box_point(side, corners.point[vertex]).place,
               sizeof shape.vertex[vertex]);
    return shape;
}

/* Cubes are numbered by halving the box across its longest axis, again and again. Near cubes then
 * have near numbers, and equal shares of the numbers are compact: bricks, for 2^k ranks. */
struct cube {
    int32_t number, place[3];
};

/* Find a cube's number from its place, or its place from its number. */
static struct cube find_cube(int32_t side, struct cube given, bool by_number)
{
    struct cube low = {0};
    int32_t size[3] = {side, side, side};
    while (size[0] * size[1] * size[2] > 1) {
        int axis = size[1] > size[2] ? 1 : 2;
        axis = size[0] > size[axis] ? 0 : axis;
        int32_t half = size[axis] / 2, below = half * size[(axis + 1) % 3] * size[(axis + 2) % 3];
        bool above = by_number ? given.number >= low.number + below
                               : given.place[axis] >= low.place[axis] + half;
        low.number += above * below;
        low.place[axis] += above * half;
        size[axis] = above ? size[axis] - half : half;
    }
    return low;
}

/* The cell of this walk in the cube across a plane, or the boundary there. */
static int32_t cell_across(const struct box_spec *spec, struct cube cube, int plane, int walk)
{
    int32_t place = cube.place[plane / 2] += plane % 2 ? 1 : -1;
    if (place < 0 || place == spec->side)
        return spec->reflecting >> plane & 1 ? mirror_boundary(plane) : VACUUM;
    return WALKS * find_cube(spec->side, cube, false).number + walk;
}

/* Leaving out a middle vertex swaps two steps of the walk. Leaving out an end moves a step to the
 * other end, in the next cube. */
static int32_t make_cell(const struct box_spec *spec, int32_t number, struct cell *cell)
{
    int32_t side = spec->side, walk = number % WALKS;
    struct cube cube = find_cube(side, (struct cube){.number = number / WALKS}, true);
    int32_t element =
        WALKS * (cube.place[0] + side * (cube.place[1] + side * cube.place[2])) + walk;
    const int *axes = walk_axes[walk];
    *cell = (struct cell){
        .shape = box_shape(side, element),
        .neighbour = {cell_across(spec, cube, 2 * axes[0] + 1, walk_along(axes[1], axes[2])),
                      number - walk + walk_along(axes[1], axes[0]),
                      number - walk + walk_along(axes[0], axes[2]),
                      cell_across(spec, cube, 2 * axes[2], walk_along(axes[2], axes[0]))},
        .tag = element + 1};
    for (int face = 0; face < 4; face++)
        cell->neighbour_face[face] =
            (uint8_t)(face % 3 == 0 && cell->neighbour[face] >= 0 ? 3 - face : face);
    return element;
}

/* One element stands for all. */
static bool choose_material(const struct box_spec *spec, int32_t *material)
{
    struct element element = box_element(spec->side, 0);
    struct membership membership = {element.region, 1};
    struct mesh mesh = {.name = BOX_NAME,
                        .elements = {.items = &element, .count = 1},
                        .memberships = {.items = &membership, .count = 1}};
    return materials_assign(&mesh, spec->materials, spec->material_count, material);
}

bool box_make_domain(const struct box_spec *spec, int rank, int ranks, struct domain *domain)
{
    int64_t cells = box_elements(spec->side), first = cells * rank / ranks;
    *domain = (struct domain){.global_count = (int32_t)cells,
                              .first = (int32_t)first,
                              .count = (int32_t)(cells * (rank + 1) / ranks - first)};
    int32_t material = 0;
    CHECK(choose_material(spec, &material));
    CHECK(ALLOCATE(domain->cells, domain->count) && ALLOCATE(domain->element_of, domain->count));
    for (int32_t k = 0; k < domain->count; k++) {
        domain->element_of[k] = make_cell(spec, domain->first + k, &domain->cells[k]);
        domain->cells[k].material = material;
    }
    return true;
}
