/* See test_openmp.sh. */
#include <omp.h>
#include <stdio.h>
#include <tideway.h>
#include <unistd.h>

enum { NODES = 60, ATTEMPTS = 200 };

static int mark, visits;
#pragma omp threadprivate(mark, visits)

static int visit(int32_t worker, int64_t count)
{
    visits += (int)count;
    usleep(200 * (unsigned)count);
    return omp_get_thread_num() != worker || mark != 100 + worker;
}

static int visit_batch(void *context, const tdw_batch *batch)
{
    (void)context;
    return visit(batch->worker, batch->count);
}

static int visit_span(void *context, const tdw_span *span)
{
    (void)context;
    return visit(span->worker, span->count);
}

/* A graph if there is one, and otherwise a loop. */
static int is_shared_by_the_team(tdw_runtime *runtime, tdw_graph *graph)
{
    int fewest = 0;
    for (int attempt = 0; attempt < ATTEMPTS && fewest < 2; attempt++) {
        int total = 0, threads = 0;
#pragma omp parallel
        {
            mark = 100 + omp_get_thread_num();
            visits = 0;
        }
        if (graph ? tdw_graph_run(graph, visit_batch, NULL)
                  : tdw_loop_run(runtime, (tdw_range){0, NODES, 1}, NULL, visit_span, NULL))
            return 0;
#pragma omp parallel reduction(+ : total, threads)
        {
            total += visits;
            threads += visits > 0;
        }
        threads *= total == NODES;
        MPI_Allreduce(&threads, &fewest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (fewest == 0)
            return 0;
    }
    return fewest >= 2;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED, &provided);
    /* Each rank's last node runs after node 0. */
    const int32_t row_start[NODES + 1] = {[NODES] = 1}, after[] = {0};
    const tdw_graph_spec spec = {.nodes = NODES, .row_start_32 = row_start, .after_32 = after};
    tdw_runtime *runtime;
    tdw_graph *graph = NULL;
    tdw_status status = tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime);
    if (provided == MPI_THREAD_SINGLE)
        return MPI_Finalize() || status != TDW_ERROR_UNSUPPORTED;
    if (status || tdw_runtime_workers(runtime) != omp_get_max_threads() ||
        tdw_graph_create(runtime, &spec, &graph) || !is_shared_by_the_team(runtime, graph) ||
        !is_shared_by_the_team(runtime, NULL)) {
        fprintf(stderr, "FAILED. Last error: %s\n", tdw_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    tdw_graph_destroy(&graph);
    tdw_runtime_destroy(&runtime);
    return MPI_Finalize();
}
