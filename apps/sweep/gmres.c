/* A source iteration maps the state x, which is the flux and the lagged values, to A x + b. GMRES
 * solves (I - A) x = b. Each cycle starts with a source iteration, which gives the true residual
 * and tests it cell by cell.
 *
 * A cell's unknowns are divided by the size of its flux, so that a faint cell counts as much as a
 * bright one. A size that is still far off would stall the solve, so all are raised by a floor.
 * That starts at the peak, and falls as the residual does. */
#include "sweep/gmres.h"

#include "common/program.h"
#include "sweep/memory.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { RESTART = 30 };

/* Sizes are trusted down to this many times the residual. */
#define TRUSTED_OVER_RESIDUAL 100

/* The true residual is scaled a little differently, so a cycle aims below the tolerance. */
#define MARGIN 0.5

struct gmres {
    struct solver *solver;
    int64_t length;
    double floor;
    double *storage, *start, *scale, *residual, *basis[RESTART + 1];

    /* The Hessenberg matrix by columns, its rotations to a triangle, and the rotated right side. */
    double column[RESTART][RESTART + 1], cosine[RESTART], sine[RESTART], side[RESTART + 1];
};

/* The state is in pieces: each cell's flux, and then the lagged values. */
static int64_t count_pieces(const struct solver *solver)
{
    return solver->data.cell_count + solver->sweeper.lagged.count;
}

static struct lagged_values piece_at(const struct solver *solver, int64_t index)
{
    const struct lagged_values *lagged = solver->sweeper.lagged.items;
    int32_t cells = solver->data.cell_count, record = 4 * solver->data.groups;
    return index < cells
               ? (struct lagged_values){solver->flux + index * record, record, (int32_t)index}
               : lagged[index - cells];
}

static void copy_state(const struct solver *solver, double *vector, bool out)
{
    for (int64_t index = 0; index < count_pieces(solver); index++) {
        struct lagged_values piece = piece_at(solver, index);
        for (int32_t k = 0; k < piece.count; k++, vector++)
            *(out ? vector : &piece.values[k]) = out ? piece.values[k] : *vector;
    }
}

/* The directions of a face together weigh about as much as one scalar flux. */
static void set_scale(const struct gmres *gmres)
{
    const struct solver *solver = gmres->solver;
    double *scale = gmres->scale, angular = sqrt(solver->quadrature.count) / (4 * M_PI);
    for (int64_t index = 0; index < count_pieces(solver); index++) {
        struct lagged_values piece = piece_at(solver, index), flux = piece_at(solver, piece.cell);
        double size = 0;
        for (int32_t k = 0; k < flux.count; k++)
            size = larger(size, fabs(flux.values[k]));
        size = (size + gmres->floor) * (index < solver->data.cell_count ? 1 : angular);
        for (int32_t k = 0; k < piece.count; k++)
            *scale++ = size;
    }
}

/* y = a y + b x */
struct update {
    double a, *y, b;
    const double *x;
};

static int update_span(void *context, const tdw_span *span)
{
    const struct update update = *(const struct update *)context;
    for (int64_t k = span->first; k < span->first + span->count; k++)
        update.y[k] = update.a * update.y[k] + update.b * update.x[k];
    return 0;
}

static bool combine(const struct gmres *gmres, struct update update)
{
    return succeeded(tdw_loop_run(gmres->solver->runtime, (tdw_range){0, gmres->length, 1}, NULL,
                                  update_span, &update));
}

static bool inner_product(const struct gmres *gmres, const double *x, const double *y, double *sum)
{
    return succeeded(
        tdw_reproducible_dot(gmres->solver->runtime, TDW_SCOPE_RANKS, x, y, gmres->length, sum));
}

static bool normalise(const struct gmres *gmres, double *vector, double *norm)
{
    CHECK(inner_product(gmres, vector, vector, norm));
    *norm = sqrt(*norm);
    return *norm == 0 || combine(gmres, (struct update){1 / *norm, vector, 0, vector});
}

static double largest_residual(const struct gmres *gmres)
{
    double largest = 0;
    for (int64_t k = 0; k < gmres->length; k++)
        largest = larger(largest, fabs(gmres->residual[k]));
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return largest;
}

/* Apply I - A to a vector of the basis, and orthogonalise the result by modified Gram-Schmidt. */
static bool extend_basis(struct gmres *gmres, int step, struct convergence *convergence)
{
    double *last = gmres->basis[step], *next = gmres->basis[step + 1];
    double *column = gmres->column[step];
    for (int64_t k = 0; k < gmres->length; k++)
        next[k] = last[k] * gmres->scale[k];
    copy_state(gmres->solver, next, false);
    CHECK(scatter_once(gmres->solver, convergence));
    copy_state(gmres->solver, next, true);
    for (int64_t k = 0; k < gmres->length; k++)
        next[k] = last[k] - next[k] / gmres->scale[k];
    for (int row = 0; row <= step; row++)
        CHECK(inner_product(gmres, gmres->basis[row], next, &column[row]) &&
              combine(gmres, (struct update){1, next, -column[row], gmres->basis[row]}));
    return normalise(gmres, next, &column[step + 1]);
}

/* Bring the new column into the triangle. It fails where that is singular or has overflowed. */
static bool rotate_column(struct gmres *gmres, int step)
{
    double *column = gmres->column[step];
    for (int row = 0; row < step; row++) {
        double upper = column[row], lower = column[row + 1];
        column[row] = gmres->cosine[row] * upper + gmres->sine[row] * lower;
        column[row + 1] = gmres->cosine[row] * lower - gmres->sine[row] * upper;
    }
    double diagonal = hypot(column[step], column[step + 1]);
    CHECK(isnormal(diagonal));
    gmres->cosine[step] = column[step] / diagonal;
    gmres->sine[step] = column[step + 1] / diagonal;
    column[step] = diagonal;
    gmres->side[step + 1] = -gmres->sine[step] * gmres->side[step];
    gmres->side[step] *= gmres->cosine[step];
    return true;
}

/* Adding the residual too is a source iteration without its sweep. */
static bool correct_state(struct gmres *gmres, int steps)
{
    double *weights = gmres->side, *correction = gmres->residual;
    for (int step = steps - 1; step >= 0; step--) {
        weights[step] /= gmres->column[step][step];
        for (int row = 0; row < step; row++)
            weights[row] -= gmres->column[step][row] * weights[step];
        CHECK(combine(gmres, (struct update){1, correction, weights[step], gmres->basis[step]}));
    }
    for (int64_t k = 0; k < gmres->length; k++)
        gmres->start[k] += gmres->scale[k] * correction[k];
    copy_state(gmres->solver, gmres->start, false);
    return true;
}

/* The solver's state is one source iteration past gmres->start. One sweep is kept for the next. */
static bool run_cycle(struct gmres *gmres, struct convergence *convergence)
{
    double *residual = gmres->residual, largest = 1;
    gmres->floor = larger(fmin(gmres->floor, gmres->solver->peak), DBL_MIN / DBL_EPSILON);
    set_scale(gmres);
    copy_state(gmres->solver, residual, true);
    for (int64_t k = 0; k < gmres->length; k++)
        gmres->basis[0][k] = residual[k] = (residual[k] - gmres->start[k]) / gmres->scale[k];
    CHECK(normalise(gmres, gmres->basis[0], &gmres->side[0]));
    int steps = 0;
    while (steps < RESTART && sweeps_left(convergence) > 1 &&
           largest > MARGIN * convergence->tolerance) {
        CHECK(extend_basis(gmres, steps, convergence));
        bool usable = rotate_column(gmres, steps);
        if (usable) {
            double sine = gmres->sine[steps], cosine = gmres->cosine[steps];
            steps++;
            CHECK(combine(gmres, (struct update){sine * sine, residual, cosine * gmres->side[steps],
                                                 gmres->basis[steps]}));
        }
        report_residual(convergence, largest = largest_residual(gmres));
        if (!usable)
            break;
    }
    gmres->floor *= fmin(1, TRUSTED_OVER_RESIDUAL * larger(largest, DBL_EPSILON));
    return correct_state(gmres, steps);
}

static bool allocate_vectors(struct gmres *gmres)
{
    enum { OTHERS = 3, VECTORS = OTHERS + RESTART + 1 };
    for (int64_t index = 0; index < count_pieces(gmres->solver); index++)
        gmres->length += piece_at(gmres->solver, index).count;
    CHECK(require_on_each_rank(gmres->solver->runtime,
                               (double)gmres->length * VECTORS * sizeof(double), "--solver gmres"));
    CHECK(ALLOCATE(gmres->storage, VECTORS * gmres->length));
    gmres->start = gmres->storage;
    gmres->scale = gmres->storage + gmres->length;
    gmres->residual = gmres->storage + 2 * gmres->length;
    for (int k = 0; k <= RESTART; k++)
        gmres->basis[k] = gmres->storage + (OTHERS + k) * gmres->length;
    return true;
}

bool iterate_gmres(struct solver *solver, struct convergence *convergence)
{
    struct gmres gmres = {.solver = solver, .floor = INFINITY};
    bool fine = agree(allocate_vectors(&gmres));
    while (fine && sweeps_left(convergence) > 0)
        fine = iterate_once(solver, convergence) &&
               (sweeps_left(convergence) < 2 || run_cycle(&gmres, convergence));
    free(gmres.storage);
    return fine;
}
