/* Forward and backward substitution. A tile is solved for every vector while it is in the cache. */
#include "sparse/agreement.h"
#include "sparse/factors.h"

struct substitution {
    const struct factors *factors;
    const struct sweep *sweep;
    const struct payloads *payloads;
    const char *b;
    char *x;
    size_t stride; /* in bytes */
};

static void run_node(const struct substitution *job, int32_t node, int32_t vector)
{
    const struct factors *factors = job->factors;
    const struct sweep *sweep = job->sweep;
    struct task task = sweep->tasks.at[node];
    size_t size = scalar_size(factors->type), before = (size_t)vector;
    struct operands operands = {
        job->b + before * job->stride, job->x + before * job->stride,
        factors->ghost_values + (before + 1) * (size_t)factors->structure.numbering.ghosts * size,
        sweep->triangle.is_scaled};
    if (task.kind == SOLVE_TILE) {
        factors->kernels->solve(&sweep->triangle, task.number, &operands);
        return;
    }
    const int32_t *slots;
    int32_t count = message_of(sweep, task, &slots)->count;
    char *payload = (char *)payload_of(sweep, job->payloads, node) + before * (size_t)count * size;
    if (task.kind == SEND)
        factors->kernels->gather(operands.x, slots, count, payload);
    else
        factors->kernels->scatter(payload, slots, count, operands.ghosts);
}

static int run_nodes(void *context, const tdw_batch *batch)
{
    const struct substitution *job = context;
    for (int32_t k = 0; k < batch->count; k++)
        for (int32_t vector = 0; vector < job->factors->vectors; vector++)
            run_node(job, batch->nodes[k], vector);
    return 0;
}

static int64_t value_bytes(const void *context, int32_t slot)
{
    (void)slot;
    return *(const int64_t *)context;
}

static tdw_status make_room(struct factors *factors, int32_t vectors)
{
    int64_t bytes = vectors * (int64_t)scalar_size(factors->type);
    factors->vectors = 0;
    for (int32_t k = 0; k < factors->sweeps; k++)
        TRY(tdw_sparse_place_payloads(factors->structure.runtime, &factors->sweep[k], value_bytes,
                                      &bytes, &factors->payloads[k]));
    tdw_free(factors->ghost_values);
    TRY(TDW_NEW(factors->ghost_values, factors->structure.numbering.ghosts * bytes));
    factors->vectors = vectors;
    return TDW_OK;
}

tdw_status tdw_sparse_substitute(struct factors *factors, tdw_status status, const void *b, void *x,
                                 int32_t vectors, int64_t stride)
{
    if (vectors != factors->vectors)
        TRY(make_room(factors, vectors));
    struct substitution jobs[SIDES];
    struct sweep_run runs[SIDES];
    for (int32_t k = 0; k < factors->sweeps; k++) {
        jobs[k] = (struct substitution){factors,
                                        &factors->sweep[k],
                                        &factors->payloads[k],
                                        k == 0 ? b : x,
                                        x,
                                        (size_t)stride * scalar_size(factors->type)};
        runs[k] = (struct sweep_run){jobs[k].sweep, jobs[k].payloads, run_nodes, &jobs[k]};
    }
    return tdw_sparse_run(factors->structure.runtime, status, runs, factors->sweeps);
}
