/* Forward and backward substitution. A tile is solved for every vector while it is in the cache. */
#include "sparse/factors.h"

struct substitution {
    const struct factors *factors;
    const struct sweep *sweep;
    const char *b;
    char *x;
    size_t stride; /* in bytes */
    int32_t vectors;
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
    char *payload =
        (char *)payload_of(sweep, &sweep->unknowns, node) + before * (size_t)count * size;
    if (task.kind == SEND)
        factors->kernels->gather(operands.x, slots, count, payload);
    else
        factors->kernels->scatter(payload, slots, count, operands.ghosts);
}

static int run_nodes(void *context, const tdw_batch *batch)
{
    const struct substitution *job = context;
    for (int32_t k = 0; k < batch->count; k++)
        for (int32_t vector = 0; vector < job->vectors; vector++)
            run_node(job, batch->nodes[k], vector);
    return 0;
}

static tdw_status make_room(struct factors *factors, int32_t vectors)
{
    size_t bytes = (size_t)vectors * scalar_size(factors->type);
    for (int32_t k = 0; k < factors->sweeps; k++)
        TRY(tdw_sparse_size_payloads(&factors->sweep[k], bytes, &factors->sweep[k].unknowns));
    if (vectors <= factors->vectors)
        return TDW_OK;
    char *ghost_values;
    TRY(TDW_NEW(ghost_values, (size_t)factors->structure.numbering.ghosts * bytes));
    tdw_free(factors->ghost_values);
    factors->ghost_values = ghost_values;
    factors->vectors = vectors;
    return TDW_OK;
}

tdw_status tdw_sparse_substitute(struct factors *factors, tdw_status status, const void *b, void *x,
                                 int32_t vectors, int64_t stride)
{
    struct substitution jobs[SIDES];
    struct sweep_run runs[SIDES];
    if (status == TDW_OK)
        status = make_room(factors, vectors);
    for (int32_t k = 0; k < factors->sweeps; k++) {
        const struct sweep *sweep = &factors->sweep[k];
        jobs[k] = (struct substitution){
            factors, sweep, k == 0 ? b : x, x, (size_t)stride * scalar_size(factors->type),
            vectors};
        runs[k] = (struct sweep_run){sweep, &sweep->unknowns, run_nodes, &jobs[k]};
    }
    return tdw_sparse_run(factors->structure.runtime, factors->runs, status, runs, factors->sweeps);
}
