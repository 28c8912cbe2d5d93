/* Source iteration. */
#include "sweep/iteration.h"

#include "common/program.h"

#include <math.h>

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
            double *share = &solver->sweeper.octant_flux[octant * octant_stride + place];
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

static void update_source(struct solver *solver, int64_t cell, bool with_fixed_source)
{
    const struct kernel_cell *geometry = &solver->data.cells[cell];
    int32_t groups = solver->data.groups;
    const double *scattering = &solver->scattering[(int64_t)geometry->material * groups];
    for (int32_t group = 0; group < groups; group++) {
        int64_t first = 4 * cell * groups + record_place(groups, group, 0);
        int64_t stride = record_place(groups, group, 1) - record_place(groups, group, 0);
        double values[4], rate = scattering[group] * (0.25 / M_PI);
        for (int vertex = 0; vertex < 4; vertex++)
            values[vertex] = (with_fixed_source ? solver->fixed_source[4 * cell + vertex] : 0) +
                             rate * solver->flux[first + vertex * stride];
        weigh_source(geometry->mass, values);
        for (int vertex = 0; vertex < 4; vertex++)
            solver->data.source[first + vertex * stride] = values[vertex];
    }
}

static int set_whole_source(void *solver, const tdw_span *span)
{
    TDW_FOR_EACH(cell, span)
        update_source(solver, cell, true);
    return 0;
}

static int set_scattering_source(void *solver, const tdw_span *span)
{
    TDW_FOR_EACH(cell, span)
        update_source(solver, cell, false);
    return 0;
}

static int collect_and_test_flux(void *solver, const tdw_span *span)
{
    TDW_FOR_EACH(cell, span)
        update_flux(solver, cell);
    return 0;
}

static int collect_flux(void *context, const tdw_span *span)
{
    struct solver *solver = context;
    TDW_FOR_EACH(cell, span)
        for (int32_t group = 0; group < solver->data.groups; group++)
            add_up_octants(solver, cell, group, &(struct cell_step){0});
    return 0;
}

static bool for_all_cells(struct solver *solver, tdw_loop_body *body)
{
    tdw_range cells = {0, solver->data.cell_count, 1};
    return agree(succeeded(tdw_loop_run(solver->runtime, cells, NULL, body, solver)));
}

/* The largest, over all ranks, of the first or second of each cell's terms. */
static bool largest_term(const struct solver *solver, int64_t which, double *largest)
{
    int64_t cells = solver->data.cell_count;
    return succeeded(
        tdw_max(solver->runtime, TDW_SCOPE_RANKS, solver->terms + which * cells, cells, largest));
}

static bool count_sweep(struct solver *solver, struct convergence *convergence)
{
    double start = MPI_Wtime();
    CHECK(sweep(&solver->sweeper));
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    convergence->sweep_seconds += seconds;
    if (convergence->iterations++ == 0 || seconds < convergence->best_sweep_seconds)
        convergence->best_sweep_seconds = seconds;
    return true;
}

void report_residual(const struct convergence *convergence, double residual)
{
    if (convergence->progress)
        fprintf(convergence->progress, "iteration %4d  residual %.3e\n", convergence->iterations,
                residual);
}

bool iterate_once(struct solver *solver, struct convergence *convergence)
{
    solver->data.gradients = solver->gradients;
    CHECK(for_all_cells(solver, set_whole_source) && count_sweep(solver, convergence));
    CHECK(for_all_cells(solver, collect_and_test_flux) &&
          largest_term(solver, 0, &convergence->residual) &&
          largest_term(solver, 1, &solver->peak));
    if (!isfinite(solver->peak))
        return failure("the flux overflows in iteration %d: scale the sources of --material down",
                       convergence->iterations);
    convergence->converged = convergence->residual <= convergence->tolerance;
    report_residual(convergence, convergence->residual);
    return true;
}

bool scatter_once(struct solver *solver, struct convergence *convergence)
{
    solver->data.gradients = NULL;
    return for_all_cells(solver, set_scattering_source) && count_sweep(solver, convergence) &&
           for_all_cells(solver, collect_flux);
}

bool iterate_sources(struct solver *solver, struct convergence *convergence)
{
    while (sweeps_left(convergence) > 0)
        CHECK(iterate_once(solver, convergence));
    return true;
}
