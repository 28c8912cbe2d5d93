/* METIS cuts the mesh into parts, and a Morton curve orders the cells of each. */
#include "sweep/partition.h"

#include <metis.h>
#include <stdlib.h>

/* With fewer cells in a part, METIS leaves parts empty and complains on standard output. */
enum { FEWEST_CELLS_FOR_METIS = 16 };

/* A sweep takes as long as its largest part, so parts may exceed the mean by only 0.5%. */
enum { IMBALANCE_PER_THOUSAND = 5 };

enum { MORTON_BITS = 21 };

struct placement {
    uint64_t morton;
    int32_t part, element;
};

static uint64_t morton_key(const struct tetrahedron *shape, const double low[3], double width)
{
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++) {
        double centre = 0;
        for (int vertex = 0; vertex < 4; vertex++)
            centre += (shape->vertex[vertex][axis] - low[axis]) / 4;
        uint64_t step = (uint64_t)(centre / width * ((1 << MORTON_BITS) - 1));
        for (int bit = 0; bit < MORTON_BITS; bit++)
            key |= (step >> bit & 1) << (3 * bit + axis);
    }
    return key;
}

static int compare_placements(const void *left, const void *right)
{
    const struct placement *a = left, *b = right;
    return a->part != b->part       ? a->part - b->part
           : a->morton != b->morton ? (a->morton > b->morton ? 1 : -1)
                                    : a->element - b->element;
}

static bool call_metis(const struct mesh *mesh, idx_t parts, idx_t *start, idx_t *adjacent,
                       idx_t *part)
{
    idx_t cells = (idx_t)mesh->elements.count, constraints = 1, cut = 0, options[METIS_NOPTIONS];
    for (idx_t cell = 0; cell < cells; cell++) {
        start[cell + 1] = start[cell];
        for (int face = 0; face < 4; face++)
            if (mesh_element(mesh, cell)->neighbour[face] >= 0)
                adjacent[start[cell + 1]++] = mesh_element(mesh, cell)->neighbour[face];
    }
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_UFACTOR] = IMBALANCE_PER_THOUSAND;
    int status = METIS_PartGraphKway(&cells, &constraints, start, adjacent, NULL, NULL, NULL,
                                     &parts, NULL, NULL, options, &cut, part);
    return status == METIS_OK || failure("METIS cannot partition %s%s", mesh->name,
                                         status == METIS_ERROR_MEMORY ? ": out of memory" : "");
}

static bool choose_parts(const struct mesh *mesh, int32_t parts, struct placement *placements)
{
    int64_t cells = mesh->elements.count;
    if (parts == 1 || cells < (int64_t)FEWEST_CELLS_FOR_METIS * parts) {
        for (int64_t k = 0; k < cells; k++)
            placements[k].part = (int32_t)(k * parts / cells);
        return true;
    }
    idx_t *start = NULL, *adjacent = NULL, *part = NULL;
    bool fine = ALLOCATE(start, cells + 1) && ALLOCATE(adjacent, 4 * cells) &&
                ALLOCATE(part, cells) && call_metis(mesh, parts, start, adjacent, part);
    for (int64_t k = 0; fine && k < cells; k++)
        placements[k].part = (int32_t)part[k];
    free(start);
    free(adjacent);
    free(part);
    return fine;
}

static void sort_placements(const struct mesh *mesh, struct placement *placements)
{
    double width = 0;
    struct box box = mesh_bounds(mesh);
    for (int axis = 0; axis < 3; axis++)
        width = box.high[axis] - box.low[axis] > width ? box.high[axis] - box.low[axis] : width;
    for (int32_t k = 0; k < mesh->elements.count; k++) {
        struct tetrahedron shape = mesh_shape(mesh, k);
        placements[k].morton = morton_key(&shape, box.low, width);
        placements[k].element = k;
    }
    qsort(placements, (size_t)mesh->elements.count, sizeof *placements, compare_placements);
}

bool partition_mesh(const struct mesh *mesh, int32_t parts, int32_t *element_of, int32_t *sizes)
{
    struct placement *placements = NULL;
    bool fine = ALLOCATE(placements, mesh->elements.count) && choose_parts(mesh, parts, placements);
    if (fine)
        sort_placements(mesh, placements);
    for (int64_t k = 0; fine && k < mesh->elements.count; k++) {
        element_of[k] = placements[k].element;
        sizes[placements[k].part]++;
    }
    free(placements);
    return fine;
}
