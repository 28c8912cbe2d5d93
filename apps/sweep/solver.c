/* Setting a transport problem up. */
#include "sweep/solver.h"

#include "common/program.h"
#include "sweep/nodes.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HAT_CENTRE 50.0
#define HAT_RADIUS 30.0

/* The kernel's rough cost, from which the graph is planned before it has run. */
#define SECONDS_PER_NODE 14e-9
#define SECONDS_PER_GROUP 3e-9

enum { HUGE_PAGE_BYTES = 2 << 20, CACHE_LINE_BYTES = 64 };

/* What a node costs apart from its record, and how many edges it has at most on average. */
enum { BYTES_PER_NODE = 130, EDGES_PER_NODE = 4 };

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

static int clear_pages(void *memory, const tdw_span *span)
{
    memset((char *)memory + span->first * HUGE_PAGE_BYTES, 0,
           (size_t)span->count * HUGE_PAGE_BYTES);
    return 0;
}

/* Zeroed memory for what the kernel reads: aligned, and if large then on huge pages and spread
 * over the workers' memory controllers. */
static void *allocate_aligned(tdw_runtime *runtime, int64_t count, size_t element_size)
{
    size_t size = (size_t)count * element_size;
    size_t unit = size < HUGE_PAGE_BYTES / 2 ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES;
    size_t units = size / unit + 1;
    void *memory = aligned_alloc(unit, units * unit);
    if (!memory) {
        set_failure("out of memory: cannot allocate %.3g MB", 1e-6 * (double)size);
        return NULL;
    }
    if (unit == CACHE_LINE_BYTES)
        return memset(memory, 0, units * unit);
    madvise(memory, units * unit, MADV_HUGEPAGE);
    if (succeeded(
            tdw_loop_run(runtime, (tdw_range){0, (int64_t)units, 1}, NULL, clear_pages, memory)))
        return memory;
    free(memory);
    return NULL;
}

#define ALLOCATE_ALIGNED(solver, array, count)                                                     \
    (((array) = allocate_aligned((solver)->runtime, (count), sizeof *(array))) != NULL)

static bool check_size(const struct solver *solver, int64_t nodes)
{
    tdw_runtime_info info = {0};
    CHECK(succeeded(tdw_runtime_describe(solver->runtime, &info)));
    if (nodes > TDW_MAX_GRAPH_SIZE / EDGES_PER_NODE)
        return failure("a rank would have %" PRId64 " pairs of a cell and a direction, and the "
                       "limit is %d: use more ranks or a lower --order",
                       nodes, TDW_MAX_GRAPH_SIZE / EDGES_PER_NODE);
    double record = 4.0 * solver->problem->groups * sizeof(double);
    double bytes = (double)nodes * (record + BYTES_PER_NODE) +
                   (double)solver->domain->count * record * (OCTANTS + 2);
    return require_memory(bytes * info.host_ranks, "this mesh with this --order and --groups");
}

static bool allocate_arrays(struct solver *solver, int64_t nodes)
{
    struct kernel_data *data = &solver->data;
    int64_t cells = data->cell_count, values = 4 * cells * data->groups;
    int64_t cross_sections = (int64_t)solver->problem->material_count * data->groups;
    return ALLOCATE_ALIGNED(solver, data->nodes, nodes) &&
           ALLOCATE_ALIGNED(solver, data->cells, cells) &&
           (!solver->problem->source || ALLOCATE_ALIGNED(solver, data->gradients, cells)) &&
           ALLOCATE_ALIGNED(solver, data->total, cross_sections) &&
           ALLOCATE_ALIGNED(solver, data->source, values) &&
           ALLOCATE_ALIGNED(solver, data->octant_flux, OCTANTS * values) &&
           ALLOCATE_ALIGNED(solver, solver->flux, values) &&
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

static void fill_geometry(const struct cell *cell, struct kernel_cell *geometry)
{
    geometry->mass = MASS_PER_VOLUME * fabs(signed_volume(&cell->shape));
    geometry->material = cell->material;
    for (int face = 0; face < 4; face++) {
        double normal[3];
        face_normal(&cell->shape, face, normal);
        for (int axis = 0; axis < 3; axis++)
            geometry->normal[axis][face] = normal[axis];
        geometry->neighbour_face[face] = cell->neighbour_face[face];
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
    struct kernel_gradient *gradient = &solver->data.gradients[index];
    for (int vertex = 0; vertex < 4; vertex++) {
        struct source source = solver->problem->source(cell->shape.vertex[vertex], material);
        isotropic[vertex] = source.isotropic;
        for (int axis = 0; axis < 3; axis++)
            gradient->value[axis][vertex] = source.gradient[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        weigh_source(solver->data.cells[index].mass, gradient->value[axis]);
}

static bool prepare_cells(struct solver *solver)
{
    const struct problem *problem = solver->problem;
    CHECK(quadrature_create(problem->order, problem->reflecting, &solver->quadrature));
    solver->data.directions = solver->quadrature.directions;
    int64_t nodes = (int64_t)solver->domain->count * solver->quadrature.count;
    CHECK(check_size(solver, nodes) && allocate_arrays(solver, nodes));
    solver->data.node_count = (int32_t)nodes;
    fill_cross_sections(solver);
    for (int32_t cell = 0; cell < solver->domain->count; cell++) {
        fill_geometry(&solver->domain->cells[cell], &solver->data.cells[cell]);
        fill_source(solver, cell);
    }
    return true;
}

static bool prepare_runs(struct solver *solver)
{
    struct kernel_data *data = &solver->data;
    bool plain_loop = solver->problem->plain_loop;
    int64_t slots_and_zeros = (int64_t)tdw_graph_slot_count(solver->graph) + 1;
    CHECK(plain_loop || succeeded(tdw_graph_plan(
                            solver->graph, SECONDS_PER_NODE + SECONDS_PER_GROUP * data->groups)));
    CHECK(succeeded(tdw_graph_describe(solver->graph, &solver->graph_info)));
    if (plain_loop && (program_ranks() > 1 || solver->graph_info.global_lagged_edges > 0))
        return failure("--plain-loop needs one rank, and a problem without cycles");
    return layout_create(solver->graph, solver->kernel.run, data, &solver->layout) &&
           ALLOCATE_ALIGNED(solver, data->psi, slots_and_zeros * 4 * data->groups);
}

bool solver_create(tdw_runtime *runtime, const struct problem *problem, const struct domain *domain,
                   struct solver *solver)
{
    struct kernel kernels[MOST_KERNELS];
    kernels_available(kernels);
    *solver = (struct solver){.runtime = runtime,
                              .problem = problem,
                              .domain = domain,
                              .kernel = kernels[0],
                              .data = {.groups = problem->groups, .cell_count = domain->count}};
    CHECK(agree(prepare_cells(solver)));
    struct nodes_spec spec = {domain, solver->data.cells, &solver->quadrature, problem->priority};
    CHECK(nodes_create(runtime, &spec, solver->data.nodes, &solver->graph));
    return agree(prepare_runs(solver));
}

void solver_destroy(struct solver *solver)
{
    tdw_graph_destroy(&solver->graph);
    layout_free(&solver->layout);
    const struct kernel_data *data = &solver->data;
    void *arrays[] = {data->nodes,
                      data->cells,
                      data->gradients,
                      data->total,
                      data->source,
                      data->psi,
                      data->octant_flux,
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
