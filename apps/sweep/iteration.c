/* Source iteration, and what is read off its result. */
#include "sweep/iteration.h"

#include "common/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool sweep(struct solver *solver)
{
    if (!solver->problem->plain_loop)
        return succeeded(tdw_graph_run(solver->graph, layout_run_batch, &solver->layout));
    solver->kernel.run(&solver->data, 0, solver->data.node_count);
    return true;
}

/* Add up the octants' shares of one group's flux in a cell, and leave them zero for the next sweep.
 * Return the most that a vertex got, counting shares of either sign, or infinity after overflow. */
static double add_up_octants(struct solver *solver, int64_t cell, int32_t group,
                             struct cell_step *step)
{
    int32_t groups = solver->data.groups;
    int64_t record = 4 * (int64_t)groups, octant_stride = solver->data.cell_count * record;
    double largest = 0;
    for (int vertex = 0; vertex < 4; vertex++) {
        int64_t place = cell * record + record_place(groups, group, vertex);
        double sum = 0, magnitude = 0;
        for (int octant = 0; octant < OCTANTS; octant++) {
            double *share = &solver->data.octant_flux[octant * octant_stride + place];
            sum += *share;
            magnitude += fabs(*share);
            *share = 0;
        }
        step->before[vertex] = solver->flux[place];
        step->after[vertex] = solver->flux[place] = sum;
        largest = isnan(magnitude) ? INFINITY : larger(largest, magnitude);
    }
    return largest;
}

/* The cell's terms become its residual and its candidate for the peak. */
static void update_flux(struct solver *solver, int64_t cell)
{
    int32_t groups = solver->data.groups;
    double residual = 0, peak = 0;
    for (int32_t group = 0; group < groups; group++) {
        struct cell_step step;
        peak = larger(peak, add_up_octants(solver, cell, group, &step));
        residual = larger(
            residual, cell_residual(&solver->history[cell * groups + group], &step, solver->peak));
    }
    solver->terms[cell] = residual;
    solver->terms[solver->data.cell_count + cell] = peak;
}

static void update_source(struct solver *solver, int64_t cell)
{
    const struct kernel_cell *geometry = &solver->data.cells[cell];
    int32_t groups = solver->data.groups;
    const double *scattering = &solver->scattering[(int64_t)geometry->material * groups];
    for (int32_t group = 0; group < groups; group++) {
        int64_t first = 4 * cell * groups + record_place(groups, group, 0);
        int64_t stride = record_place(groups, group, 1) - record_place(groups, group, 0);
        double values[4], rate = scattering[group] * (0.25 / M_PI);
        for (int vertex = 0; vertex < 4; vertex++)
            values[vertex] = solver->fixed_source[4 * cell + vertex] +
                             rate * solver->flux[first + vertex * stride];
        weigh_source(geometry->mass, values);
        for (int vertex = 0; vertex < 4; vertex++)
            solver->data.source[first + vertex * stride] = values[vertex];
    }
}

static int update_span(void *solver, const tdw_span *span)
{
    TDW_FOR_EACH(cell, span) {
        update_flux(solver, cell);
        update_source(solver, cell);
    }
    return 0;
}

static bool update_cells(struct solver *solver)
{
    tdw_range cells = {0, solver->data.cell_count, 1};
    return agree(succeeded(tdw_loop_run(solver->runtime, cells, NULL, update_span, solver)));
}

/* Combine, over all ranks, the first or second of each cell's terms. */
static bool reduce_terms(const struct solver *solver, tdw_operation operation, int64_t which,
                         double *result)
{
    int64_t cells = solver->data.cell_count;
    tdw_input terms = {.count = cells, .x = solver->terms + which * cells};
    tdw_monoid monoid = {.operation = operation, .type = TDW_TYPE_DOUBLE};
    return succeeded(tdw_reduce(solver->runtime, TDW_SCOPE_RANKS, &terms, &monoid, NULL, result));
}

static bool sum_terms(const struct solver *solver, int64_t which, double *sum)
{
    return reduce_terms(solver, TDW_OP_REPRODUCIBLE_SUM, which, sum);
}

static bool iterate_once(struct solver *solver, double tolerance, struct convergence *convergence)
{
    double start = MPI_Wtime();
    CHECK(sweep(solver));
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    convergence->sweep_seconds += seconds;
    convergence->best_sweep_seconds = fmin(convergence->best_sweep_seconds, seconds);

    CHECK(update_cells(solver) && reduce_terms(solver, TDW_OP_MAX, 0, &convergence->residual) &&
          reduce_terms(solver, TDW_OP_MAX, 1, &solver->peak));
    convergence->iterations++;
    convergence->converged = convergence->residual <= tolerance;
    return isfinite(solver->peak) ||
           failure("the flux overflows in iteration %d: scale the sources of --material down",
                   convergence->iterations);
}

bool iterate(struct solver *solver, double tolerance, int32_t most_iterations, FILE *progress,
             struct convergence *convergence)
{
    *convergence = (struct convergence){.best_sweep_seconds = INFINITY};
    CHECK(update_cells(solver));
    double start = MPI_Wtime();
    while (!convergence->converged && convergence->iterations < most_iterations) {
        CHECK(iterate_once(solver, tolerance, convergence));
        if (progress)
            fprintf(progress, "iteration %4d  residual %.3e\n", convergence->iterations,
                    convergence->residual);
    }
    convergence->seconds = MPI_Wtime() - start;
    return true;
}

static double first_group(const struct solver *solver, const double *records, int64_t index,
                          int vertex)
{
    int32_t groups = solver->data.groups;
    return records[4 * index * groups + record_place(groups, 0, vertex)];
}

/* The part of the source that depends on the direction adds up to nothing. */
static void tally_volumes(struct solver *solver)
{
    int64_t cells = solver->data.cell_count;
    for (int64_t cell = 0; cell < cells; cell++) {
        const struct kernel_cell *geometry = &solver->data.cells[cell];
        const struct material *material = &solver->problem->materials[geometry->material];
        double per_vertex = geometry->mass / MASS_PER_VOLUME / 4, source = 0, flux = 0;
        for (int vertex = 0; vertex < 4; vertex++) {
            source += solver->fixed_source[4 * cell + vertex];
            flux += first_group(solver, solver->flux, cell, vertex);
        }
        solver->terms[cell] = 4 * M_PI * per_vertex * source;
        solver->terms[cells + cell] = (material->total - material->scattering) * per_vertex * flux;
    }
}

static void tally_leakage(struct solver *solver)
{
    const struct kernel_data *data = &solver->data;
    memset(solver->terms, 0, (size_t)data->cell_count * sizeof *solver->terms);
    for (int32_t index = 0; index < data->node_count; index++) {
        int32_t cell = data->nodes[index].cell;
        const struct direction *direction = &data->directions[data->nodes[index].direction];
        for (int face = 0; face < 4; face++) {
            if (solver->domain->cells[cell].neighbour[face] != VACUUM)
                continue;
            double flow = fmax(face_flow(&data->cells[cell], face, direction->omega), 0), psi = 0;
            for (int k = 0; k < 3; k++)
                psi += first_group(solver, data->psi, index, face_vertex(face, k));
            solver->terms[cell] += direction->weight * flow * psi / 3;
        }
    }
}

bool measure_balance(struct solver *solver, struct balance *balance)
{
    tally_volumes(solver);
    CHECK(sum_terms(solver, 0, &balance->source) && sum_terms(solver, 1, &balance->absorption));
    tally_leakage(solver);
    CHECK(sum_terms(solver, 0, &balance->leakage));
    double missing = balance->source - balance->absorption - balance->leakage;
    balance->imbalance = balance->source != 0 ? missing / balance->source : missing;
    return true;
}

bool gather_flux(const struct solver *solver, double **flux)
{
    int64_t values = 4 * (int64_t)solver->data.cell_count;
    double *mine = NULL;
    bool fine = agree(ALLOCATE(mine, values));
    for (int64_t k = 0; fine && k < values; k++)
        mine[k] = first_group(solver, solver->flux, k / 4, (int)(k % 4));
    fine = fine && domain_gather(solver->domain, mine, flux);
    free(mine);
    return fine;
}
