/* The operations of PETSc's PC type "tideway". */
#include "rows.h"
#include "runtimes.h"
#include "tideway_petsc.h"

#include <petsc/private/pcimpl.h>

#if PETSC_VERSION_GE(3, 23, 0)
typedef PetscOptionItems option_items;
#else
typedef PetscOptionItems *option_items;
#endif

/* Indexed by tdw_sparse_method and by tdw_ordering. */
static const char *const types[] = {"ilu", "ssor"};
static const char *const orderings[] = {"auto", "natural", "interface"};

struct preconditioner {
    PetscInt type, ordering;
    PetscReal omega;
    tdw_runtime *runtime;
    tdw_sparse *solver;
    PetscBool has_factors; /* not after a zero pivot */
    double flops;          /* of a solve */
};

static PetscErrorCode check(PC pc, tdw_status status)
{
    return tdw_petsc_check(PetscObjectComm((PetscObject)pc), status);
}

static PetscErrorCode reset(PC pc)
{
    struct preconditioner *self = pc->data;
    self->has_factors = PETSC_FALSE;
    return check(pc, tdw_sparse_destroy(&self->solver));
}

static PetscErrorCode destroy(PC pc)
{
    struct preconditioner *self = pc->data;
    PetscFunctionBegin;
    PetscCall(reset(pc));
    PetscCall(tdw_petsc_return_runtime(PetscObjectComm((PetscObject)pc), &self->runtime));
    PetscCall(PetscFree(pc->data));
    PetscFunctionReturn(0);
}

static tdw_status factor(struct preconditioner *self, const tdw_sparse_matrix *matrix)
{
    tdw_sparse_options options = {.method = (tdw_sparse_method)self->type,
                                  .ordering = (tdw_ordering)self->ordering,
                                  .relaxation = self->type == TDW_SPARSE_SSOR ? self->omega : 1};
    return self->solver ? tdw_sparse_update(self->solver, matrix)
                        : tdw_sparse_create(self->runtime, matrix, &options, &self->solver);
}

/* As in PETSc's own factorisations, a zero pivot is a reason for the solver to stop, not an error.
 */
static PetscErrorCode set_up(PC pc)
{
    struct preconditioner *self = pc->data;
    struct rows rows;
    tdw_sparse_info info;
    PetscFunctionBegin;
    if (!self->runtime)
        PetscCall(tdw_petsc_borrow_runtime(PetscObjectComm((PetscObject)pc), &self->runtime));
    if (!pc->setupcalled || pc->flag != SAME_NONZERO_PATTERN)
        PetscCall(reset(pc));
    PetscCall(tdw_petsc_get_rows(pc->pmat, &rows));
    tdw_status status = factor(self, &rows.matrix);
    if (status == TDW_ERROR_ARGUMENT && self->solver) { /* a conversion may have dropped zeros */
        PetscCall(reset(pc));
        status = factor(self, &rows.matrix);
    }
    PetscCall(tdw_petsc_restore_rows(&rows));
    self->has_factors = status == TDW_OK ? PETSC_TRUE : PETSC_FALSE;
    pc->failedreason = status == TDW_ERROR_PIVOT ? PC_FACTOR_NUMERIC_ZEROPIVOT : PC_NOERROR;
    if (status == TDW_ERROR_PIVOT && !pc->erroriffailure)
        PetscCall(PetscInfo(pc, "Tideway: %s\n", tdw_last_error()));
    else
        PetscCall(check(pc, status));
    if (self->has_factors) {
        PetscCall(check(pc, tdw_sparse_describe(self->solver, &info)));
        self->flops = 2 * (double)info.entries - info.rows;
    }
    PetscFunctionReturn(0);
}

static PetscErrorCode solve(PC pc, const PetscScalar *b, PetscScalar *x, PetscInt rows,
                            tdw_solve_options options)
{
    struct preconditioner *self = pc->data;
    PetscFunctionBegin;
    if (!self->has_factors) {
        for (int64_t vector = 0; vector < options.vectors; vector++)
            for (PetscInt row = 0; row < rows; row++)
                x[vector * options.stride + row] = INFINITY;
        PetscFunctionReturn(0);
    }
    PetscCall(check(pc, tdw_sparse_solve(self->solver, b, x,
                                         (options.vectors - 1) * options.stride + rows, &options)));
    PetscCall(PetscLogFlops(options.vectors * self->flops));
    PetscFunctionReturn(0);
}

static PetscErrorCode solve_vector(PC pc, Vec b, Vec x, int32_t transposed)
{
    const PetscScalar *from = NULL;
    PetscScalar *to = NULL;
    PetscInt rows = 0;
    PetscFunctionBegin;
    PetscCall(VecGetLocalSize(b, &rows));
    PetscCall(VecGetArrayRead(b, &from));
    PetscCall(VecGetArrayWrite(x, &to));
    PetscCall(
        solve(pc, from, to, rows, (tdw_solve_options){.vectors = 1, .transposed = transposed}));
    PetscCall(VecRestoreArrayWrite(x, &to));
    PetscCall(VecRestoreArrayRead(b, &from));
    PetscFunctionReturn(0);
}

static PetscErrorCode apply(PC pc, Vec b, Vec x)
{
    return solve_vector(pc, b, x, 0);
}

static PetscErrorCode apply_transposed(PC pc, Vec b, Vec x)
{
    return solve_vector(pc, b, x, 1);
}

/* The two matrices may differ in their leading dimension, so the solve is in place. */
static PetscErrorCode apply_to_columns(PC pc, Mat b, Mat x)
{
    PetscScalar *values = NULL;
    PetscInt rows = 0, columns = 0, stride = 0;
    PetscFunctionBegin;
    PetscCall(MatCopy(b, x, SAME_NONZERO_PATTERN));
    PetscCall(MatGetLocalSize(x, &rows, NULL));
    PetscCall(MatGetSize(x, NULL, &columns));
    PetscCall(MatDenseGetLDA(x, &stride));
    PetscCall(MatDenseGetArray(x, &values));
    for (PetscInt first = 0; first < columns; first += TDW_MAX_VECTORS) {
        PetscScalar *part = values + (int64_t)first * stride;
        int32_t count = (int32_t)PetscMin(columns - first, TDW_MAX_VECTORS);
        PetscCall(
            solve(pc, part, part, rows, (tdw_solve_options){.vectors = count, .stride = stride}));
    }
    PetscCall(MatDenseRestoreArray(x, &values));
    PetscFunctionReturn(0);
}

static PetscErrorCode set_from_options(PC pc, option_items PetscOptionsObject)
{
    struct preconditioner *self = pc->data, before = *self;
    PetscFunctionBegin;
    PetscOptionsHeadBegin(PetscOptionsObject, "Tideway options");
    PetscCall(PetscOptionsEList("-pc_tideway_type", "The preconditioner", NULL, types, 2,
                                types[self->type], &self->type, NULL));
    PetscCall(PetscOptionsEList("-pc_tideway_ordering", "The order of elimination", NULL, orderings,
                                3, orderings[self->ordering], &self->ordering, NULL));
    PetscCall(PetscOptionsReal("-pc_tideway_omega", "SSOR's relaxation factor", NULL, self->omega,
                               &self->omega, NULL));
    PetscOptionsHeadEnd();
    PetscCheck(self->omega > 0 && self->omega < 2, PetscObjectComm((PetscObject)pc),
               PETSC_ERR_ARG_OUTOFRANGE, "-pc_tideway_omega is %g, not between 0 and 2",
               (double)self->omega);
    if (self->type != before.type || self->ordering != before.ordering ||
        self->omega != before.omega)
        pc->setupcalled = 0;
    PetscFunctionReturn(0);
}

static PetscErrorCode view(PC pc, PetscViewer viewer)
{
    const struct preconditioner *self = pc->data;
    PetscBool is_text = PETSC_FALSE;
    tdw_sparse_info info;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    if (!is_text)
        PetscFunctionReturn(0);
    if (self->type == TDW_SPARSE_SSOR)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  SSOR, omega = %g\n", (double)self->omega));
    else
        PetscCall(PetscViewerASCIIPrintf(viewer, "  ILU(0)\n"));
    if (!self->solver) {
        PetscCall(PetscViewerASCIIPrintf(viewer, "  ordering: %s\n", orderings[self->ordering]));
        PetscFunctionReturn(0);
    }
    PetscCall(check(pc, tdw_sparse_describe(self->solver, &info)));
    PetscCall(PetscViewerASCIIPrintf(viewer, "  ordering: %s, as %s\n", orderings[info.ordering],
                                     info.ordering_reason));
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  entries in the factors: %lld, interface colours: %d, threads on rank 0: %d\n",
        (long long)info.global_entries, info.colours, tdw_runtime_workers(self->runtime)));
    PetscFunctionReturn(0);
}

static PetscErrorCode create(PC pc)
{
    struct preconditioner *self = NULL;
    PetscFunctionBegin;
    PetscCall(PetscNew(&self));
    self->omega = 1;
    pc->data = self;
    pc->ops->setup = set_up;
    pc->ops->apply = apply;
    pc->ops->applytranspose = apply_transposed;
    pc->ops->matapply = apply_to_columns;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    PetscFunctionReturn(0);
}

PetscErrorCode tdw_petsc_register(void)
{
    return PCRegister(PCTIDEWAY, create);
}

/* What -dll_append calls, by the library's name. */
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_tideway_petsc(void);

PetscErrorCode PetscDLLibraryRegister_tideway_petsc(void)
{
    return tdw_petsc_register();
}
