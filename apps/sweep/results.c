/* What is read off the first group's flux. */
#include "sweep/results.h"

#include "common/program.h"

#include <math.h>

static double mean_flux_of(const struct solver *solver, int64_t cell)
{
    return ((vertex_flux(solver, cell, 0) + vertex_flux(solver, cell, 1)) +
            (vertex_flux(solver, cell, 2) + vertex_flux(solver, cell, 3))) /
           4;
}

static bool sum_over_ranks(const struct solver *solver, const double *terms, int64_t count,
                           double *sum)
{
    return succeeded(tdw_reproducible_sum(solver->runtime, TDW_SCOPE_RANKS, terms, count, sum));
}

/* Add up the first and the second of each cell's terms. */
static bool sum_terms(const struct solver *solver, double *first, double *second)
{
    int64_t cells = solver->data.cell_count;
    return sum_over_ranks(solver, solver->terms, cells, first) &&
           sum_over_ranks(solver, solver->terms + cells, cells, second);
}

/* The part of the source that depends on the direction adds up to nothing. */
bool measure_balance(struct solver *solver, struct balance *balance)
{
    int64_t cells = solver->data.cell_count;
    for (int64_t cell = 0; cell < cells; cell++) {
        const struct kernel_cell *geometry = &solver->data.cells[cell];
        const struct material *material = &solver->problem->materials[geometry->material];
        double volume = geometry->mass / MASS_PER_VOLUME, source = 0;
        for (int vertex = 0; vertex < 4; vertex++)
            source += solver->fixed_source[4 * cell + vertex];
        solver->terms[cell] = M_PI * volume * source;
        solver->terms[cells + cell] =
            (material->total - material->scattering) * volume * mean_flux_of(solver, cell);
    }
    const struct sweeper *sweeper = &solver->sweeper;
    CHECK(sum_terms(solver, &balance->source, &balance->absorption));
    CHECK(sum_over_ranks(solver, sweeper->leakage, OCTANTS * sweeper->open_faces.count,
                         &balance->leakage));
    double missing = balance->source - balance->absorption - balance->leakage;
    balance->imbalance = balance->source != 0 ? missing / balance->source : missing;
    return true;
}

bool probe_flux(struct solver *solver, const char *mesh_name, struct probe *probe)
{
    int64_t cells = solver->data.cell_count;
    for (int64_t cell = 0; cell < cells; cell++) {
        double weights[4], flux = 0;
        bool inside = locate_point(&solver->domain->cells[cell].shape, probe->point, weights);
        for (int vertex = 0; vertex < 4 && inside; vertex++)
            flux += weights[vertex] * vertex_flux(solver, cell, vertex);
        solver->terms[cell] = flux;
        solver->terms[cells + cell] = inside;
    }
    double sum = 0, count = 0;
    CHECK(sum_terms(solver, &sum, &count));
    if (count == 0)
        return failure("--probe %g,%g,%g is outside %s", probe->point[0], probe->point[1],
                       probe->point[2], mesh_name);
    probe->flux = sum / count;
    return true;
}

static bool is_worse(const struct negative_cells *a, const struct negative_cells *b)
{
    return a->worst.flux != b->worst.flux ? a->worst.flux < b->worst.flux
                                          : a->worst_tag < b->worst_tag;
}

static void join_negative(void *context, void *accumulator, const void *values, int64_t count)
{
    (void)context;
    struct negative_cells *total = accumulator;
    for (const struct negative_cells *more = values; count > 0; count--, more++) {
        int64_t both = total->count + more->count;
        if (is_worse(more, total))
            *total = *more;
        total->count = both;
    }
}

static int fold_negative(void *context, const tdw_span *span, void *total)
{
    const struct solver *solver = context;
    TDW_FOR_EACH(index, span) {
        const struct cell *cell = &solver->domain->cells[index];
        struct negative_cells one = {1, cell->tag, {.flux = mean_flux_of(solver, index)}};
        if (one.worst.flux >= 0)
            continue;
        for (int k = 0; k < 4 * 3; k++)
            one.worst.point[k % 3] += cell->shape.vertex[k / 3][k % 3] / 4;
        join_negative(NULL, total, &one, 1);
    }
    return 0;
}

bool find_negative_cells(const struct solver *solver, struct negative_cells *negative)
{
    static const struct negative_cells none = {0};
    tdw_monoid monoid = {.size = sizeof none, .identity = &none, .fold = join_negative};
    return succeeded(tdw_loop_reduce(solver->runtime, TDW_SCOPE_RANKS,
                                     (tdw_range){0, solver->data.cell_count, 1}, fold_negative,
                                     (void *)solver, &monoid, NULL, negative));
}

bool gather_mean_flux(struct solver *solver, double **mean_flux)
{
    for (int64_t cell = 0; cell < solver->data.cell_count; cell++)
        solver->terms[cell] = mean_flux_of(solver, cell);
    return domain_gather(solver->domain, solver->terms, mean_flux);
}
