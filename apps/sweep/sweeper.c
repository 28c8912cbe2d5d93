/* Running the directions, and passing their flux on through faces. */
#include "sweep/sweeper.h"

#include "common/program.h"
#include "sweep/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The context of a run's callbacks. */
struct direction_run {
    const struct sweeper *sweeper;
    int32_t direction, pattern;
    struct kernel_sweep arrays; /* But for psi, which depends on the run's buffer. */
    const int32_t *record_of;
    double *cut_faces;
};

struct boundary_face {
    double normal[3];
    int32_t cell, face;
};

static int64_t record_length(const struct sweeper *sweeper)
{
    return 4 * (int64_t)sweeper->spec.data->groups;
}

/* A face has three of its cell's vertices. */
static int64_t face_length(const struct sweeper *sweeper)
{
    return 3 * (int64_t)sweeper->spec.data->groups;
}

static const struct pattern *pattern_of(const struct sweeper *sweeper, int32_t direction)
{
    return &sweeper->patterns.items[sweeper->patterns.of_direction[direction]];
}

static double *psi_at(const struct sweeper *sweeper, int64_t buffer, int32_t cell)
{
    return sweeper->psi + (buffer * sweeper->spec.data->cell_count + cell) * record_length(sweeper);
}

static int solve_cells(void *context, const tdw_batch *batch)
{
    const struct direction_run *run = context;
    struct kernel_sweep arrays = run->arrays;
    arrays.psi = psi_at(run->sweeper, batch->buffer, 0);
    run->sweeper->kernel.run(run->sweeper->spec.data, &arrays, batch->nodes, batch->count);
    return 0;
}

/* Copy a face's values out of a record, or into one. */
static inline void copy_face(int32_t groups, int face, const double *from, double *to, bool out)
{
    for (int32_t group = 0, width; group < groups; group += width) {
        width = groups - group >= GROUP_BLOCK ? GROUP_BLOCK : 1;
        for (int k = 0; k < 3; k++) {
            int32_t in_record = 4 * group + width * face_vertex(face, k);
            int32_t in_face = 3 * group + width * k;
            const double *source = from + (out ? in_record : in_face);
            double *target = to + (out ? in_face : in_record);
            if (width == 1)
                *target = *source;
            else
                memcpy(target, source, GROUP_BLOCK * sizeof *source);
        }
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a tdw_port_packer. */
static int pack_face(void *context, const tdw_port *port, void *payload, int64_t *bytes)
{
    const struct sweeper *sweeper = ((const struct direction_run *)context)->sweeper;
    (void)bytes;
    copy_face(sweeper->spec.data->groups, port->port, psi_at(sweeper, port->buffer, port->slot),
              payload, true);
    return 0;
}

static int unpack_face(void *context, const tdw_port *port, const void *payload, int64_t bytes)
{
    const struct direction_run *run = context;
    const struct kernel_data *data = run->sweeper->spec.data;
    int32_t record = run->record_of[port->slot - data->cell_count];
    (void)bytes;
    copy_face(data->groups, port->port, payload,
              run->arrays.incoming + record * record_length(run->sweeper), false);
    return 0;
}

/* The record through which a direction enters at a mirror's face, or NULL. */
static double *reflected_record(const struct direction_run *run, const struct boundary_face *face)
{
    uint32_t inflow = run->arrays.inflow[face->cell];
    if (!has_incoming(inflow, face->face))
        return NULL;
    return run->arrays.incoming + incoming_record(inflow, face->face) * record_length(run->sweeper);
}

/* An image that came earlier has finished here, and reads these values in the next sweep. */
static void reflect(const struct direction_run *run, int32_t buffer, int axis)
{
    const struct sweeper *sweeper = run->sweeper;
    const struct boundary_face *faces = sweeper->mirror_faces[axis].items;
    int32_t image = mirror_direction(sweeper->spec.quadrature, run->direction, axis);
    for (int64_t k = 0; k < sweeper->mirror_faces[axis].count; k++) {
        double *record = reflected_record(&sweeper->runs[image], &faces[k]);
        if (record)
            memcpy(record, psi_at(sweeper, buffer, faces[k].cell),
                   (size_t)record_length(sweeper) * sizeof *record);
    }
}

static void tally_leakage(const struct direction_run *run, int32_t buffer)
{
    const struct sweeper *sweeper = run->sweeper;
    const struct direction direction = run->arrays.direction;
    const struct boundary_face *faces = sweeper->open_faces.items;
    const double *first = psi_at(sweeper, buffer, 0);
    int64_t count = sweeper->open_faces.count, record = record_length(sweeper);
    int64_t stride = record_place(sweeper->spec.data->groups, 0, 1);
    double *restrict leakage = sweeper->leakage + direction.octant * count;
    double share = direction.weight / 6;
    for (int64_t k = 0; k < count; k++) {
        const double *psi = first + faces[k].cell * record;
        double flow = dot(faces[k].normal, direction.omega);
        double sum = psi[stride * face_vertex(faces[k].face, 0)] +
                     psi[stride * face_vertex(faces[k].face, 1)] +
                     psi[stride * face_vertex(faces[k].face, 2)];
        leakage[k] += share * (flow + fabs(flow)) * sum;
    }
}

static int finish_direction(void *context, int32_t buffer)
{
    for (int axis = 0; axis < 3; axis++)
        reflect(context, buffer, axis);
    tally_leakage(context, buffer);
    return 0;
}

/* Runs are numbered from 1. A start's failure is returned by the wait. */
static void start_direction(const struct sweeper *sweeper, int32_t direction)
{
    struct direction_run *run = &sweeper->runs[direction];
    int32_t follows[4], count = 0;
    if (direction % sweeper->spec.quadrature->per_octant > 0)
        follows[count++] = direction;
    for (int axis = 0; axis < 3; axis++) {
        int32_t image = mirror_direction(sweeper->spec.quadrature, direction, axis);
        if (image < direction && sweeper->mirror_faces[axis].count > 0)
            follows[count++] = image + 1;
    }
    tdw_payload payload = {.size = face_length(sweeper) * (int64_t)sizeof(double),
                           .pack = pack_face,
                           .unpack = unpack_face,
                           .lagged = run->cut_faces,
                           .lagged_length = sweeper->patterns.items[run->pattern].lagged_values,
                           .lagged_apart = 1};
    tdw_graph_start(sweeper->patterns.graphs[run->pattern], sweeper->set,
                    &(tdw_run_spec){.body = solve_cells,
                                    .finish = finish_direction,
                                    .context = run,
                                    .payload = &payload,
                                    .follows = follows,
                                    .follows_count = count},
                    NULL);
}

static void sweep_in_a_loop(const struct sweeper *sweeper)
{
    int32_t cells = sweeper->spec.data->cell_count;
    for (int32_t direction = 0; direction < sweeper->spec.quadrature->count; direction++) {
        struct direction_run *run = &sweeper->runs[direction];
        solve_cells(run, &(tdw_batch){.nodes = sweeper->orders + (int64_t)run->pattern * cells,
                                      .count = cells});
        finish_direction(run, 0);
    }
}

bool sweep(struct sweeper *sweeper)
{
    memset(sweeper->leakage, 0, OCTANTS * (size_t)sweeper->open_faces.count * sizeof(double));
    if (sweeper->spec.plain_loop) {
        sweep_in_a_loop(sweeper);
        return true;
    }
    for (int32_t direction = 0; direction < sweeper->spec.quadrature->count; direction++)
        start_direction(sweeper, direction);
    return succeeded(tdw_run_set_wait(sweeper->set));
}

static bool list_boundary_faces(struct sweeper *sweeper)
{
    const struct domain *domain = sweeper->spec.domain;
    for (int32_t side = 0; side < 4 * domain->count; side++) {
        int32_t cell = side / 4, across = domain->cells[cell].neighbour[side % 4];
        if (across >= 0)
            continue;
        struct boundary_face *face =
            list_add(across == VACUUM ? &sweeper->open_faces
                                      : &sweeper->mirror_faces[mirror_boundary(across) / 2],
                     sizeof *face);
        CHECK(face);
        *face = (struct boundary_face){.cell = cell, .face = side % 4};
        face_normal(&domain->cells[cell].shape, face->face, face->normal);
    }
    return ALLOCATE(sweeper->leakage, OCTANTS * sweeper->open_faces.count);
}

/* A run stores nothing until those that it follows have finished, so an octant's directions can
 * share their incoming records, which then stay in the cache. Only a mirror's must be kept. */
static int64_t place_incoming(const struct sweeper *sweeper, int64_t *first_record)
{
    const struct list *mirrors = sweeper->mirror_faces;
    bool shares = mirrors[0].count + mirrors[1].count + mirrors[2].count == 0;
    int64_t end = 0;
    for (int32_t k = 0; k < sweeper->spec.quadrature->count; k++) {
        bool reuses = shares && k % sweeper->spec.quadrature->per_octant > 0;
        first_record[k] = reuses ? first_record[k - 1] : end;
        int64_t last = first_record[k] + pattern_of(sweeper, k)->incoming;
        end = last > end ? last : end;
    }
    return end;
}

static bool allocate_flux(struct sweeper *sweeper, int64_t *first_record)
{
    const struct sweep_spec *spec = &sweeper->spec;
    int64_t record = record_length(sweeper), values = spec->data->cell_count * record;
    int64_t incoming = place_incoming(sweeper, first_record) * record, cut_faces = 0;
    for (int32_t direction = 0; direction < spec->quadrature->count; direction++)
        cut_faces += pattern_of(sweeper, direction)->lagged_values * face_length(sweeper);
    return require_on_each_rank(spec->runtime, (double)(incoming + cut_faces) * sizeof(double),
                                "the flux on the boundaries, with this --order and --groups,") &&
           ALLOCATE(sweeper->runs, spec->quadrature->count) &&
           ALLOCATE_ALIGNED(spec->runtime, sweeper->psi, spec->most_open * values) &&
           ALLOCATE_ALIGNED(spec->runtime, sweeper->octant_flux, OCTANTS * values) &&
           ALLOCATE_ALIGNED(spec->runtime, sweeper->incoming, incoming) &&
           ALLOCATE(sweeper->cut_faces, cut_faces);
}

static bool add_lagged(struct sweeper *sweeper, struct lagged_values values)
{
    struct lagged_values *added = list_add(&sweeper->lagged, sizeof *added);
    CHECK(added);
    *added = values;
    return true;
}

static bool list_lagged(struct sweeper *sweeper, const struct direction_run *run)
{
    const struct pattern *pattern = &sweeper->patterns.items[run->pattern];
    int32_t per_face = (int32_t)face_length(sweeper), record = (int32_t)record_length(sweeper);
    for (int64_t k = 0; k < pattern->lagged_values; k++)
        CHECK(add_lagged(sweeper, (struct lagged_values){run->cut_faces + k * per_face, per_face,
                                                         pattern->lagged_cell[k]}));
    for (int axis = 0; axis < 3; axis++) {
        const struct boundary_face *faces = sweeper->mirror_faces[axis].items;
        bool lags =
            mirror_direction(sweeper->spec.quadrature, run->direction, axis) > run->direction;
        for (int64_t k = 0; lags && k < sweeper->mirror_faces[axis].count; k++) {
            double *values = reflected_record(run, &faces[k]);
            CHECK(!values ||
                  add_lagged(sweeper, (struct lagged_values){values, record, faces[k].cell}));
        }
    }
    return true;
}

static bool describe_runs(struct sweeper *sweeper, const int64_t *first_record)
{
    const struct quadrature *quadrature = sweeper->spec.quadrature;
    int64_t record = record_length(sweeper), values = sweeper->spec.data->cell_count * record;
    double *cut_faces = sweeper->cut_faces;
    for (int32_t k = 0; k < quadrature->count; k++) {
        const struct direction *direction = &quadrature->directions[k];
        const struct pattern *pattern = pattern_of(sweeper, k);
        sweeper->runs[k] = (struct direction_run){
            .sweeper = sweeper,
            .direction = k,
            .pattern = sweeper->patterns.of_direction[k],
            .arrays = {.direction = *direction,
                       .inflow = pattern->inflow,
                       .incoming = sweeper->incoming + first_record[k] * record,
                       .flux = sweeper->octant_flux + direction->octant * values},
            .record_of = pattern->record_of,
            .cut_faces = cut_faces};
        cut_faces += pattern->lagged_values * face_length(sweeper);
        CHECK(list_lagged(sweeper, &sweeper->runs[k]));
    }
    return true;
}

static bool prepare_runs(struct sweeper *sweeper)
{
    int64_t *first_record = NULL;
    bool fine = list_boundary_faces(sweeper) &&
                ALLOCATE(first_record, sweeper->spec.quadrature->count) &&
                allocate_flux(sweeper, first_record) && describe_runs(sweeper, first_record);
    free(first_record);
    return fine;
}

static bool order_cells(struct sweeper *sweeper)
{
    const struct patterns *patterns = &sweeper->patterns;
    int64_t cells = sweeper->spec.data->cell_count;
    CHECK(ALLOCATE(sweeper->orders, patterns->count * cells));
    for (int32_t k = 0; k < patterns->count; k++) {
        if (program_ranks() > 1 || patterns->items[k].lagged_values > 0)
            return failure("--plain-loop needs one rank, and a mesh without cycles");
        CHECK(succeeded(tdw_graph_order(patterns->graphs[k], sweeper->orders + k * cells)));
    }
    return true;
}

bool sweeper_create(const struct sweep_spec *spec, struct sweeper *sweeper)
{
    struct kernel kernels[MOST_KERNELS];
    kernels_available(kernels);
    *sweeper = (struct sweeper){.spec = *spec, .kernel = kernels[0]};
    CHECK(patterns_create(spec, &sweeper->patterns));
    CHECK(agree(prepare_runs(sweeper) && (!spec->plain_loop || order_cells(sweeper))));
    MPI_Allreduce(&sweeper->lagged.count, &sweeper->lagged_edges, 1, MPI_INT64_T, MPI_SUM,
                  MPI_COMM_WORLD);
    return succeeded(tdw_run_set_create(
        spec->runtime,
        &(tdw_run_set_options){.most_open = spec->most_open, .concurrent_finishers = 1},
        &sweeper->set));
}

void sweeper_destroy(struct sweeper *sweeper)
{
    tdw_run_set_destroy(&sweeper->set);
    patterns_destroy(&sweeper->patterns);
    void *arrays[] = {sweeper->runs,
                      sweeper->orders,
                      sweeper->psi,
                      sweeper->octant_flux,
                      sweeper->incoming,
                      sweeper->cut_faces,
                      sweeper->open_faces.items,
                      sweeper->leakage,
                      sweeper->lagged.items};
    for (size_t k = 0; k < COUNT_OF(arrays); k++)
        free(arrays[k]);
    for (int axis = 0; axis < 3; axis++)
        free(sweeper->mirror_faces[axis].items);
    *sweeper = (struct sweeper){0};
}
