/* Making the factors' values. With two sides, that is a run of the forward sweep's graph, in which
 * rows of U travel. A single triangle's rows need nothing of each other. */
#include "sparse/agreement.h"
#include "sparse/factors.h"

#include <inttypes.h>

struct job {
    const struct factors *factors;
    struct factoring factoring;
    struct payloads payloads;
    int32_t workers;
    struct workspace *workspace; /* per worker */
};

/* The pivot's inverse and, for ILU, the rest of the row. */
static int64_t row_length(const void *context, int32_t slot)
{
    const struct factors *factors = context;
    const struct structure *structure = &factors->structure;
    int64_t length = factors->options.method != TDW_SPARSE_ILU ? 0
                     : slot >= 0
                         ? structure->pattern.shape[slot]->length[UPPER]
                         : factors->ghost_rows.row[slot + structure->numbering.ghosts].length;
    return 1 + length;
}

/* A received row stays in its payload. */
static void move_rows(const struct job *job, int32_t node)
{
    const struct factors *factors = job->factors;
    const struct sweep *sweep = &factors->sweep[0];
    const struct triangle *upper = job->factoring.upper;
    const int32_t *slots;
    int32_t count = message_of(sweep, sweep->tasks.at[node], &slots)->count;
    char *payload = payload_of(sweep, &job->payloads, node);
    for (int32_t k = 0; k < count; k++) {
        size_t bytes = (size_t)row_length(factors, slots[k]) * scalar_size(factors->type);
        if (slots[k] < 0)
            job->factoring.ghost_values[slots[k] + factors->structure.numbering.ghosts] = payload;
        else
            memcpy(payload,
                   (char *)upper->values +
                       (size_t)upper->first_value[slots[k]] * scalar_size(factors->type),
                   bytes);
        payload += bytes;
    }
}

static void factor_tile(const struct job *job, int32_t tile, int32_t worker)
{
    job->factors->kernels->factor(&job->factoring, &job->factors->sweep[0].triangle, tile,
                                  &job->workspace[worker]);
}

static int factor_nodes(void *context, const tdw_batch *batch)
{
    const struct job *job = context;
    TDW_FOR_EACH_NODE(node, batch) {
        struct task task = job->factors->sweep[0].tasks.at[node];
        if (task.kind == SOLVE_TILE)
            factor_tile(job, task.number, batch->worker);
        else
            move_rows(job, node);
    }
    return 0;
}

static int factor_tiles(void *context, const tdw_span *span)
{
    TDW_FOR_EACH(tile, span)
        factor_tile(context, (int32_t)tile, span->worker);
    return 0;
}

/* A row's entries lie within a bandwidth of it and its fill within two, so in a ring of more than
 * three no fill lands on an entry. */
static tdw_status make_workspaces(const struct matrix *matrix, struct job *job)
{
    const struct structure *structure = &job->factors->structure;
    int64_t rows = structure->numbering.rows, ghosts = structure->numbering.ghosts, ring = 1;
    while (ring <= 3 * (int64_t)structure->pattern.bandwidth && ring < rows)
        ring *= 2;
    job->factoring.ring_mask = (int32_t)(ring - 1);
    size_t cells = (size_t)(ghosts + TDW_MIN(ring, rows));
    TRY(TDW_NEW(job->factoring.ghost_values, ghosts));
    TRY(TDW_NEW(job->workspace, tdw_runtime_workers(structure->runtime)));
    job->workers = tdw_runtime_workers(structure->runtime);
    for (int32_t worker = 0; worker < job->workers; worker++) {
        struct workspace *workspace = &job->workspace[worker];
        TRY(TDW_NEW(workspace->holder, cells));
        TRY(TDW_NEW(workspace->slots, matrix->longest_row));
        workspace->cells =
            tdw_allocate(cells, scalar_size(matrix->value_type), alignof(max_align_t));
        if (!workspace->cells)
            return TDW_ERROR_MEMORY;
    }
    return TDW_OK;
}

static tdw_status explain_fault(const struct job *job, int64_t *id)
{
    enum fault fault = NO_FAULT;
    for (int32_t worker = 0; worker < job->workers; worker++) {
        const struct workspace *workspace = &job->workspace[worker];
        if (workspace->fault != NO_FAULT && (fault == NO_FAULT || workspace->fault_id < *id)) {
            fault = workspace->fault;
            *id = workspace->fault_id;
        }
    }
    int64_t row = *id + job->factoring.matrix->base;
    if (fault == NO_FAULT)
        return TDW_OK;
    if (fault == NEW_ENTRY)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "row %" PRId64
                        " has an entry that it lacked when the solver was created. A "
                        "new pattern needs a new solver",
                        row);
    if (fault == NO_DIAGONAL)
        return tdw_fail(TDW_ERROR_PIVOT, "row %" PRId64 " has no diagonal entry", row);
    return tdw_fail(TDW_ERROR_PIVOT, "the %s of row %" PRId64 " is %s",
                    job->factoring.ghost_rows ? "pivot" : "diagonal entry", row,
                    fault == ZERO_PIVOT   ? "zero"
                    : fault == TINY_PIVOT ? "too small to invert"
                                          : "not finite");
}

static tdw_status run_job(const struct matrix *matrix, struct job *job)
{
    const struct factors *factors = job->factors;
    tdw_runtime *runtime = factors->structure.runtime;
    tdw_status status = make_workspaces(matrix, job);
    if (factors->sweeps == 2) {
        struct sweep_run run = {&factors->sweep[0], &job->payloads, factor_nodes, job};
        if (status == TDW_OK)
            status = tdw_sparse_place_payloads(run.sweep, row_length, factors, &job->payloads);
        if (status == TDW_OK)
            status =
                tdw_sparse_size_payloads(run.sweep, scalar_size(factors->type), &job->payloads);
        TRY(tdw_sparse_run(runtime, factors->runs, status, &run, 1));
    } else if (status == TDW_OK) {
        status = tdw_loop_run(runtime, (tdw_range){0, factors->sweep[0].triangle.tiles, 1}, NULL,
                              factor_tiles, job);
    }
    struct agreement lowest = {0};
    if (status == TDW_OK)
        status = explain_fault(job, &lowest.row);
    return tdw_sparse_agree(runtime, status, &lowest);
}

tdw_status tdw_sparse_factor(const struct matrix *matrix, struct factors *factors)
{
    struct job job = {
        .factors = factors,
        .factoring = {
            .matrix = matrix,
            .structure = &factors->structure,
            .upper = factors->sweeps == 2 ? &factors->sweep[1].triangle : NULL,
            .ghost_rows = factors->options.method == TDW_SPARSE_ILU ? &factors->ghost_rows : NULL,
            .relaxation = factors->options.relaxation,
        }};
    tdw_status status = run_job(matrix, &job);
    for (int32_t worker = 0; worker < job.workers; worker++) {
        tdw_free(job.workspace[worker].cells);
        tdw_free(job.workspace[worker].holder);
        tdw_free(job.workspace[worker].slots);
    }
    tdw_free(job.workspace);
    tdw_free(job.factoring.ghost_values);
    tdw_sparse_free_payloads(&job.payloads);
    return status;
}
