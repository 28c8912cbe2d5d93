/* Sharing a mesh out among the ranks, and collecting values on it. */
#include "sweep/domain.h"

#include "common/program.h"
#include "common/transfer.h"
#include "sweep/partition.h"

#include <stdlib.h>

/* What rank 0 needs until the cells are sent. */
struct shares {
    int32_t *material_of, *cell_of; /* By element. */
    int32_t *element_of;            /* By cell. */
    int32_t *sizes;                 /* By rank. */
    struct cell *cells;
};

static struct cell make_cell(const struct mesh *mesh, const struct shares *shares, int32_t index)
{
    const struct element *element = mesh_element(mesh, index);
    struct cell cell = {.shape = mesh_shape(mesh, index),
                        .material = shares->material_of[index],
                        .tag = element->tag};
    for (int face = 0; face < 4; face++) {
        int32_t across = element->neighbour[face];
        cell.neighbour[face] = across < 0 ? across : shares->cell_of[across];
        cell.neighbour_face[face] = element->neighbour_face[face];
    }
    return cell;
}

static bool prepare_shares(const struct mesh *mesh, const struct material *materials,
                           int32_t material_count, struct domain *domain, struct shares *shares)
{
    int32_t count = domain->global_count = (int32_t)mesh->elements.count;
    CHECK(ALLOCATE(shares->material_of, count) && ALLOCATE(shares->cell_of, count) &&
          ALLOCATE(shares->sizes, program_ranks()) && ALLOCATE(shares->cells, count) &&
          ALLOCATE(shares->element_of, count));
    CHECK(materials_assign(mesh, materials, material_count, shares->material_of));
    CHECK(partition_mesh(mesh, program_ranks(), shares->element_of, shares->sizes));
    for (int32_t cell = 0; cell < count; cell++)
        shares->cell_of[shares->element_of[cell]] = cell;
    for (int32_t cell = 0; cell < count; cell++)
        shares->cells[cell] = make_cell(mesh, shares, shares->element_of[cell]);
    return true;
}

static bool scatter_cells(const struct shares *shares, struct domain *domain)
{
    broadcast_bytes(&domain->global_count, sizeof domain->global_count);
    scatter_bytes(shares->sizes, &domain->count, sizeof domain->count);
    MPI_Scan(&domain->count, &domain->first, 1, MPI_INT32_T, MPI_SUM, MPI_COMM_WORLD);
    domain->first -= domain->count;
    CHECK(agree(ALLOCATE(domain->cells, domain->count) &&
                ALLOCATE(domain->element_of, domain->count)));
    scatter_bytes(shares->element_of, domain->element_of, (size_t)domain->count * sizeof(int32_t));
    scatter_bytes(shares->cells, domain->cells, (size_t)domain->count * sizeof *domain->cells);
    return true;
}

bool domain_create(const struct mesh *mesh, const struct material *materials,
                   int32_t material_count, struct domain *domain)
{
    struct shares shares = {0};
    *domain = (struct domain){0};
    bool fine = agree(program_rank() != 0 ||
                      prepare_shares(mesh, materials, material_count, domain, &shares)) &&
                scatter_cells(&shares, domain);
    free(shares.material_of);
    free(shares.cell_of);
    free(shares.element_of);
    free(shares.sizes);
    free(shares.cells);
    return fine;
}

bool domain_gather(const struct domain *domain, const double *by_cell, double **by_element)
{
    int64_t count = program_rank() == 0 ? domain->global_count : 0;
    double *values = NULL;
    int32_t *element_of = NULL;
    bool fine = agree(ALLOCATE(values, count) && ALLOCATE(element_of, count) &&
                      ALLOCATE(*by_element, count));
    if (fine) {
        gather_bytes(values, by_cell, (size_t)domain->count * sizeof *values);
        gather_bytes(element_of, domain->element_of, (size_t)domain->count * sizeof *element_of);
        for (int64_t cell = 0; cell < count; cell++)
            (*by_element)[element_of[cell]] = values[cell];
    }
    free(values);
    free(element_of);
    return fine;
}

void domain_free(struct domain *domain)
{
    free(domain->cells);
    free(domain->element_of);
    *domain = (struct domain){0};
}
