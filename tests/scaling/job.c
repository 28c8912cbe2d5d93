/* Listing a job's runs, and making each distinct part once. */
#include "scaling/job.h"

#include "base/memory.h"
#include "topology/boundary_order.h"

/* With a graph per octant, a rank's part depends only on how near it is to the grid's faces. */
static int32_t first_alike(const struct job *job, int32_t rank)
{
    enum { DISTINCT_LAYERS = 2 };
    const int32_t *ranks = job->workload->ranks;
    for (int32_t axis = 0; axis < AXES && !job->workload->one_graph; axis++) {
        int32_t beyond = distance_to(ranks, rank, 2 * axis) - DISTINCT_LAYERS;
        if (beyond > 0 && distance_to(ranks, rank, 2 * axis + 1) >= DISTINCT_LAYERS)
            rank -= beyond * stride_along(ranks, axis);
    }
    return rank;
}

struct part *job_part(const struct job *job, int32_t rank, int32_t graph)
{
    return &job->parts[first_alike(job, rank) * job->graphs + graph];
}

static tdw_status list_runs(struct job *job, int32_t most_sets)
{
    TRY(TDW_NEW(job->runs, job->workload->directions));
    for (int32_t graph = 0; graph < job->graphs; graph++) {
        int32_t directions = job->workload->one_graph ? 1 : directions_in(job->workload, graph);
        for (int32_t sets = TDW_MIN(most_sets, directions), set = 0; set < sets; set++)
            job->runs[job->run_count++] = (struct job_run){graph, (directions + set) / sets};
    }
    return TDW_OK;
}

tdw_status job_create(struct job *job, int32_t sets, part_maker *make, const void *context)
{
    const struct workload *workload = job->workload;
    job->graphs = workload->one_graph ? 1 : TDW_MIN(workload->directions, OCTANTS);
    TRY(list_runs(job, sets));
    TRY(TDW_NEW(job->parts, volume(workload->ranks) * job->graphs));
    for (int32_t rank = 0; rank < volume(workload->ranks); rank++)
        for (int32_t graph = 0; graph < job->graphs && first_alike(job, rank) == rank; graph++) {
            struct part *part = job_part(job, rank, graph);
            part->block =
                (struct block){.cells = workload->cells,
                               .ranks = workload->ranks,
                               .rank = rank,
                               .first_direction = graph,
                               .directions = workload->one_graph ? workload->directions : 1};
            TRY(make(job, part, context));
        }
    return TDW_OK;
}

void job_free(struct job *job)
{
    for (int32_t k = 0; job->parts && k < volume(job->workload->ranks) * job->graphs; k++) {
        tdw_plan_release(&job->parts[k].plan);
        block_free(&job->parts[k].block);
        tdw_free(job->parts[k].body_ns);
        tdw_free(job->parts[k].edges);
    }
    tdw_free(job->parts);
    tdw_free(job->runs);
}

double job_break_ns(const struct job *job)
{
    return tdw_break_ns(
        &(tdw_dag){.nodes = volume(job->workload->cells) * job->workload->directions});
}
