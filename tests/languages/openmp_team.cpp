// See test_openmp.sh.
#include <cstdio>
#include <omp.h>
#include <tideway.hpp>
#include <unistd.h>

namespace {

constexpr int nodes = 60, attempts = 200;

int mark, visits;
#pragma omp threadprivate(mark, visits)

void visit(int /*node*/, tideway::Worker worker)
{
    visits++;
    usleep(200);
    if (omp_get_thread_num() != worker.index || mark != 100 + worker.index)
        throw std::logic_error("the worker is not OpenMP's thread");
}

template <class Work> bool is_shared_by_the_team(const tideway::Runtime &runtime, const Work &work)
{
    int fewest = 1;
    for (int attempt = 0; attempt < attempts && fewest == 1; attempt++) {
        int total = 0, threads = 0;
#pragma omp parallel
        {
            mark = 100 + omp_get_thread_num();
            visits = 0;
        }
        work();
#pragma omp parallel reduction(+ : total, threads)
        {
            total += visits;
            threads += visits > 0;
        }
        threads *= total == nodes;
        tideway::reduce(runtime.all_ranks(), 1, &threads, tideway::Min(fewest));
    }
    return fewest >= 2;
}

bool passes()
{
    tdw_runtime_options options{};
    options.openmp = 1;
    tideway::Runtime runtime(MPI_COMM_WORLD, options);

    // Each rank's last node runs after node 0.
    std::vector<int> row_start(nodes + 1), after{0};
    row_start.back() = 1;
    const tideway::Graph graph(runtime, row_start, after);
    tideway::RunSet set(runtime);
    auto start_and_wait = [&] {
        set.start(graph, visit);
        set.wait();
    };
    return runtime.workers() == omp_get_max_threads() &&
           is_shared_by_the_team(runtime, start_and_wait) &&
           is_shared_by_the_team(runtime, [&] { parallel_for(graph, visit); }) &&
           is_shared_by_the_team(runtime, [&] { parallel_for(runtime, nodes, visit); });
}

} // namespace

int main(int argc, char **argv)
try {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    const bool passed = passes();
    MPI_Finalize();
    return passed ? 0 : 1;
} catch (const std::exception &problem) {
    std::fprintf(stderr, "FAILED: %s\n", problem.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
}
