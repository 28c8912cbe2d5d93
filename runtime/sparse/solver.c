/* The public handle: checking each call's arguments, and keeping track of what is up to date. */
#include "sparse/agreement.h"
#include "sparse/transpose.h"

#include <inttypes.h>

struct tdw_sparse {
    struct factors factors, transposed;
    bool is_factored, is_transposed; /* whether those have the latest values */
    int64_t global_entries;
};

enum call { CREATE = 1, UPDATE, TRANSPOSE };

static tdw_status check_options(const tdw_sparse_options *given, tdw_sparse_options *options)
{
    *options = given ? *given : (tdw_sparse_options){0};
    bool is_triangular = options->method >= TDW_SPARSE_LOWER;
    TRY(tdw_check_reserved(options->reserved, TDW_COUNT(options->reserved), "tdw_sparse_options"));
    if ((unsigned)options->method > TDW_SPARSE_UPPER)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%d is not a tdw_sparse_method", (int)options->method);
    if ((unsigned)options->ordering > TDW_ORDERING_INTERFACE)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%d is not a tdw_ordering", (int)options->ordering);
    if (options->relaxation == 0)
        options->relaxation = 1;
    if (!(options->relaxation > 0 && options->relaxation < 2))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the relaxation factor is %g, not between 0 and 2",
                        options->relaxation);
    if (options->relaxation != 1 && (is_triangular || options->method == TDW_SPARSE_ILU))
        return tdw_fail(TDW_ERROR_ARGUMENT, "only Gauss-Seidel and SSOR have a relaxation factor");
    if (options->unit_diagonal && !is_triangular)
        return tdw_fail(TDW_ERROR_ARGUMENT, "only a triangular solve can have a unit diagonal");
    if (options->ordering == TDW_ORDERING_INTERFACE && is_triangular)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a triangular solve is always in natural order. For a Gauss-Seidel sweep, "
                        "use TDW_SPARSE_FORWARD or TDW_SPARSE_BACKWARD");
    if (is_triangular)
        options->ordering = TDW_ORDERING_NATURAL;
    return TDW_OK;
}

static uint64_t hash_of(const tdw_sparse_options *options, const struct matrix *matrix)
{
    uint64_t relaxation, hash = CREATE;
    memcpy(&relaxation, &options->relaxation, sizeof relaxation);
    const uint64_t words[] = {options->method, options->ordering, options->unit_diagonal != 0,
                              matrix->value_type, relaxation};
    for (size_t k = 0; k < TDW_COUNT(words); k++)
        hash = tdw_mix(hash + words[k]);
    return hash;
}

static int64_t entries_of(const struct factors *factors)
{
    const struct structure *structure = &factors->structure;
    return structure->pattern.entries[LOWER] + structure->pattern.entries[UPPER] +
           structure->numbering.rows;
}

static tdw_status build(const struct matrix *matrix, int64_t global_rows, tdw_sparse *solver)
{
    const struct structure *structure = &solver->factors.structure;
    TRY(tdw_sparse_analyse(matrix, global_rows, NULL, &solver->factors));
    TRY(tdw_sparse_factor(matrix, &solver->factors));
    int64_t entries = entries_of(&solver->factors);
    solver->is_factored = true;
    return tdw_sum(structure->runtime, TDW_SCOPE_RANKS, &entries, 1, &solver->global_entries);
}

tdw_status tdw_sparse_create(tdw_runtime *runtime, const tdw_sparse_matrix *given,
                             const tdw_sparse_options *given_options, tdw_sparse **handle)
{
    if (handle)
        *handle = NULL;
    if (!runtime)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the runtime is NULL", __func__);
    struct matrix matrix = {0};
    tdw_sparse_options options;
    tdw_sparse *solver = NULL;
    tdw_status status = check_options(given_options, &options);
    if (status == TDW_OK)
        status = handle ? tdw_sparse_check_matrix(given, __func__, &matrix)
                        : tdw_fail(TDW_ERROR_ARGUMENT, "%s: the handle is NULL", __func__);
    if (status == TDW_OK)
        status = TDW_NEW(solver, 1);
    struct agreement all = {.arguments = hash_of(&options, &matrix), .sum = {matrix.rows}};
    status = tdw_sparse_agree(runtime, status, &all);
    if (status == TDW_OK) {
        solver->factors.structure.runtime = runtime;
        solver->factors.options = options;
        status = build(&matrix, (int64_t)all.sum[0], solver);
    }
    if (status == TDW_OK)
        *handle = solver;
    else
        (void)tdw_sparse_destroy(&solver);
    return status;
}

static tdw_status check_same_rows(const struct matrix *matrix, const struct factors *factors)
{
    const struct numbering *numbering = &factors->structure.numbering;
    if (matrix->rows != numbering->rows)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the matrix has %d rows, but the solver has %d",
                        matrix->rows, numbering->rows);
    if (matrix->value_type != factors->type)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the matrix and the solver differ in their value_type");
    for (int32_t row = 0; row < matrix->rows && matrix->ids; row++)
        if (index_at(matrix->ids, matrix->id_type, row, matrix->base) != id_of(numbering, row))
            return tdw_fail(TDW_ERROR_ARGUMENT, "row %" PRId64 " has another id than at creation",
                            id_of(numbering, row) + matrix->base);
    return TDW_OK;
}

tdw_status tdw_sparse_update(tdw_sparse *solver, const tdw_sparse_matrix *given)
{
    if (!solver)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the solver is NULL", __func__);
    struct matrix matrix = {0};
    tdw_status status = tdw_sparse_check_matrix(given, __func__, &matrix);
    if (status == TDW_OK)
        status = check_same_rows(&matrix, &solver->factors);
    TRY(tdw_sparse_agree(solver->factors.structure.runtime, status,
                         &(struct agreement){.arguments = UPDATE}));
    status = tdw_sparse_factor(&matrix, &solver->factors);
    solver->is_factored = status == TDW_OK;
    solver->is_transposed = false;
    return status;
}

/* Fill in the defaults, too. */
static tdw_status check_vectors(const struct factors *factors, const void *b, const void *x,
                                int64_t length, tdw_solve_options *options)
{
    int64_t rows = factors->structure.numbering.rows, needed, bytes;
    options->vectors += options->vectors == 0;
    options->stride = options->stride == 0 || options->vectors == 1 ? rows : options->stride;
    TRY(tdw_check_reserved(options->reserved, TDW_COUNT(options->reserved), "tdw_solve_options"));
    if (options->vectors < 0 || options->vectors > TDW_MAX_VECTORS)
        return tdw_fail(options->vectors < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                        "tdw_sparse_solve: %d vectors are not between 1 and %d", options->vectors,
                        TDW_MAX_VECTORS);
    if (rows == 0)
        return TDW_OK;
    if (!b || !x)
        return tdw_fail(TDW_ERROR_ARGUMENT, "tdw_sparse_solve: %s is NULL", b ? "x" : "b");
    if (options->stride < rows)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "tdw_sparse_solve: a stride of %" PRId64 " is less than the %" PRId64
                        " rows",
                        options->stride, rows);
    if (__builtin_mul_overflow(options->stride, options->vectors - 1, &needed) ||
        __builtin_add_overflow(needed, rows, &needed) ||
        __builtin_mul_overflow(needed, scalar_size(factors->type), &bytes) || length < needed)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "tdw_sparse_solve: a length of %" PRId64
                        " is too short for %d vector%s of %" PRId64 " rows",
                        length, options->vectors, options->vectors == 1 ? "" : "s", rows);
    uintptr_t distance = TDW_MAX((uintptr_t)b, (uintptr_t)x) - TDW_MIN((uintptr_t)b, (uintptr_t)x);
    if (distance != 0 && distance < (uintptr_t)bytes)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "tdw_sparse_solve: b and x overlap, but are not one array");
    return TDW_OK;
}

tdw_status tdw_sparse_solve(tdw_sparse *solver, const void *b, void *x, int64_t length,
                            const tdw_solve_options *given)
{
    if (!solver)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the solver is NULL", __func__);
    if (!solver->is_factored)
        return tdw_fail(TDW_ERROR_USAGE, "%s: the solver's last update failed", __func__);
    tdw_solve_options options = given ? *given : (tdw_solve_options){0};
    if (options.transposed && !solver->is_transposed) {
        TRY(tdw_sparse_agree(solver->factors.structure.runtime, TDW_OK,
                             &(struct agreement){.arguments = TRANSPOSE}));
        TRY(tdw_sparse_transpose(&solver->factors, &solver->transposed));
        solver->is_transposed = true;
    }
    tdw_status status = check_vectors(&solver->factors, b, x, length, &options);
    return tdw_sparse_substitute(options.transposed ? &solver->transposed : &solver->factors,
                                 status, b, x, options.vectors, options.stride);
}

tdw_status tdw_sparse_describe(const tdw_sparse *solver, tdw_sparse_info *info)
{
    if (!solver || !info)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the %s is NULL", __func__,
                        solver ? "info" : "solver");
    const struct factors *factors = &solver->factors;
    *info = (tdw_sparse_info){
        .global_rows = factors->structure.numbering.global_rows,
        .global_entries = solver->global_entries,
        .entries = entries_of(factors),
        .bytes = tdw_sparse_factors_bytes(factors) + tdw_sparse_factors_bytes(&solver->transposed),
        .rows = factors->structure.numbering.rows,
        .ghosts = factors->structure.numbering.ghosts,
        .ordering = factors->options.ordering,
        .colours = factors->structure.colouring.colours,
        .ordering_reason = factors->ordering_reason,
    };
    return TDW_OK;
}

tdw_status tdw_sparse_destroy(tdw_sparse **handle)
{
    if (!handle || !*handle)
        return TDW_OK;
    tdw_sparse *solver = *handle;
    tdw_status status = tdw_sparse_free_factors(&solver->transposed);
    if (solver->transposed.sweeps > 0)
        return status;
    solver->is_transposed = false;
    status = tdw_sparse_free_factors(&solver->factors);
    if (solver->factors.sweeps > 0)
        return status;
    tdw_free(solver);
    *handle = NULL;
    return status;
}
