/* Setting a transport problem up. */
#include "sweep/solver.h"

#include "common/program.h"
#include "sweep/memory.h"

#include <math.h>
#include <stdlib.h>

#define HAT_CENTRE 50.0
#define HAT_RADIUS 30.0

/* About a core's share, on current servers. */
#define CACHE_BYTES 4e6

struct source hat_source(const double point[3], const struct material *material)
{
    double offset[3] = {point[0] - HAT_CENTRE, point[1] - HAT_CENTRE, point[2] - HAT_CENTRE};
    double radius = sqrt(dot(offset, offset));
    struct source source = {0};
    if (radius > HAT_RADIUS)
        return source;
    source.isotropic = (material->total - material->scattering) * (1 - radius / HAT_RADIUS);
    for (int axis = 0; axis < 3 && radius > 0; axis++)
        source.gradient[axis] = -offset[axis] / (HAT_RADIUS * radius);
    return source;
}

/* Open directions hide the waits for other ranks, but each takes room in the cache, with its
 * octant's flux. Beyond what the workers need, open only those that fit. */
static int32_t most_open(const struct solver *solver)
{
    if (solver->problem->most_open > 0)
        return solver->problem->most_open;
    double workers = (double)program_ranks() * tdw_runtime_workers(solver->runtime);
    double bytes = 2.0 * solver->domain->count * 4 * solver->problem->groups * sizeof(double);
    return (int32_t)fmin(fmax(workers + 1, CACHE_BYTES / (bytes + 1)), OCTANTS);
}

static bool check_size(const struct solver *solver)
{
    double records = OCTANTS + 2 + most_open(solver);
    double per_cell = BYTES_PER_CELL + records * 4 * solver->problem->groups * sizeof(double);
    return require_on_each_rank(solver->runtime, per_cell * solver->domain->count,
                                "this mesh with this --groups");
}

static bool allocate_arrays(struct solver *solver)
{
    tdw_runtime *runtime = solver->runtime;
    struct kernel_data *data = &solver->data;
    int64_t cells = data->cell_count, values = 4 * cells * data->groups;
    int64_t cross_sections = (int64_t)solver->problem->material_count * data->groups;
    return ALLOCATE_ALIGNED(runtime, data->cells, cells) &&
           (!solver->problem->source || ALLOCATE_ALIGNED(runtime, solver->gradients, cells)) &&
           ALLOCATE_ALIGNED(runtime, data->total, cross_sections) &&
           ALLOCATE_ALIGNED(runtime, data->source, values) &&
           ALLOCATE_ALIGNED(runtime, data->zeros, 4 * (int64_t)data->groups) &&
           ALLOCATE_ALIGNED(runtime, solver->flux, values) &&
           ALLOCATE(solver->scattering, cross_sections) &&
           ALLOCATE(solver->fixed_source, 4 * cells) && ALLOCATE(solver->terms, 2 * cells) &&
           ALLOCATE(solver->history, cells * data->groups);
}

/* Groups are copies of one problem, but each has its own cross-sections as in a real one. */
static void fill_cross_sections(struct solver *solver)
{
    const struct problem *problem = solver->problem;
    for (int64_t k = 0; k < (int64_t)problem->material_count * problem->groups; k++) {
        solver->data.total[k] = problem->materials[k / problem->groups].total;
        solver->scattering[k] = problem->materials[k / problem->groups].scattering;
    }
}

static void fill_geometry(const struct domain *domain, int32_t index, struct kernel_cell *geometry)
{
    const struct cell *cell = &domain->cells[index];
    geometry->mass = MASS_PER_VOLUME * fabs(signed_volume(&cell->shape));
    geometry->material = cell->material;
    for (int face = 0; face < 4; face++) {
        double normal[3];
        face_normal(&cell->shape, face, normal);
        for (int axis = 0; axis < 3; axis++)
            geometry->normal[axis][face] = normal[axis];
        if (domain_owns(domain, cell->neighbour[face]))
            geometry->neighbour[face] = cell->neighbour[face] - domain->first;
        geometry->far_faces |= (uint32_t)cell->neighbour_face[face] << 8 * face;
    }
}

static void fill_source(struct solver *solver, int32_t index)
{
    const struct cell *cell = &solver->domain->cells[index];
    const struct material *material = &solver->problem->materials[cell->material];
    double *isotropic = &solver->fixed_source[4 * (int64_t)index];
    if (!solver->problem->source) {
        for (int vertex = 0; vertex < 4; vertex++)
            isotropic[vertex] = material->source / (4 * M_PI);
        return;
    }
    struct kernel_gradient *gradient = &solver->gradients[index];
    for (int vertex = 0; vertex < 4; vertex++) {
        struct source source = solver->problem->source(cell->shape.vertex[vertex], material);
        isotropic[vertex] = source.isotropic;
        for (int axis = 0; axis < 3; axis++)
            gradient->value[axis][vertex] = source.gradient[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        weigh_source(solver->data.cells[index].mass, gradient->value[axis]);
}

static int fill_cells(void *context, const tdw_span *span)
{
    struct solver *solver = context;
    TDW_FOR_EACH(cell, span) {
        fill_geometry(solver->domain, (int32_t)cell, &solver->data.cells[cell]);
        fill_source(solver, (int32_t)cell);
    }
    return 0;
}

static bool prepare_cells(struct solver *solver)
{
    const struct problem *problem = solver->problem;
    CHECK(quadrature_create(problem->order, problem->reflecting, &solver->quadrature));
    CHECK(check_size(solver) && allocate_arrays(solver));
    fill_cross_sections(solver);
    return succeeded(tdw_loop_run(solver->runtime, (tdw_range){0, solver->domain->count, 1}, NULL,
                                  fill_cells, solver));
}

bool solver_create(tdw_runtime *runtime, const struct problem *problem, const struct domain *domain,
                   struct solver *solver)
{
    *solver = (struct solver){.runtime = runtime,
                              .problem = problem,
                              .domain = domain,
                              .data = {.groups = problem->groups, .cell_count = domain->count}};
    CHECK(agree(prepare_cells(solver)));
    struct sweep_spec spec = {.runtime = runtime,
                              .domain = domain,
                              .data = &solver->data,
                              .quadrature = &solver->quadrature,
                              .priority = problem->priority,
                              .most_open = most_open(solver),
                              .plain_loop = problem->plain_loop};
    return sweeper_create(&spec, &solver->sweeper);
}

void solver_destroy(struct solver *solver)
{
    sweeper_destroy(&solver->sweeper);
    const struct kernel_data *data = &solver->data;
    void *arrays[] = {data->cells,
                      data->total,
                      data->source,
                      data->zeros,
                      solver->gradients,
                      solver->scattering,
                      solver->fixed_source,
                      solver->flux,
                      solver->terms,
                      solver->history,
                      solver->quadrature.directions};
    for (size_t k = 0; k < COUNT_OF(arrays); k++)
        free(arrays[k]);
    *solver = (struct solver){0};
}
