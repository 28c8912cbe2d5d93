// tideway-bench: picks the targets that fit the launch, and measures them.
#include "matrix_files.h"
#include "versions.h"

#include <cstdio>
#include <omp.h>

using namespace bench;

namespace {

// Null if the target can be measured in this launch.
const char *launch_needed(const Target &target, const Harness &harness)
{
    switch (target.layout) {
    case Layout::one_rank:
        return harness.ranks == 1 ? nullptr : "one process: start it without mpirun";
    case Layout::several_ranks:
        return harness.ranks > 1 ? nullptr : "several ranks: start it under mpirun -np 2";
    case Layout::several_hosts:
        return harness.placement.hosts > 1 ? nullptr
                                           : "ranks on two hosts: ./dev bench emulates them";
    default:
        return nullptr;
    }
}

// A bad file is better found now than after minutes of other cases.
void check_matrices(const Harness &harness)
{
    for_each_matrix(harness, [](const std::string &, const Dag &) {});
}

// Each pattern must select something, or a typing error would pass for a finished measurement.
void reject_idle_patterns(const Harness &harness)
{
    for (const std::string &pattern : harness.options.targets.patterns) {
        std::string problem = "there is no target '" + pattern + "': see --help";
        for (const Target &target : targets) {
            if (problem.empty() || !Filter{{pattern}}.matches(target.id))
                continue;
            const char *needed = launch_needed(target, harness);
            problem = needed ? std::string(target.id) + " needs " + needed : "";
        }
        if (!problem.empty())
            throw SharedError(problem);
    }
}

void measure(const Options &options)
{
    if (omp_get_proc_bind() != omp_proc_bind_false)
        throw SharedError("OpenMP has pinned this thread, which leaves Tideway one core. Unset "
                          "OMP_PROC_BIND and OMP_PLACES: the benchmark pins the peers itself");
    Harness harness(options);
    reject_idle_patterns(harness);
    check_matrices(harness);
    report_versions(harness);
    for (const Target &target : targets) {
        if (options.targets.matches(target.id) && !launch_needed(target, harness)) {
            harness.report.begin(target);
            target.measure(harness);
        }
    }
    if (harness.report.empty())
        throw SharedError("--case matches no case of these targets: --smoke shows their names");
    harness.report.summarise();
}

} // namespace

int main(int argc, char **argv)
{
    Options options;
    const std::string problem = parse_options(argc, argv, options);

    // More than FUNNELED, because StarPU calls MPI from a thread of its own.
    int provided = 0, rank = 0, ranks = 0, status = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    try {
        if (!problem.empty())
            throw SharedError(problem);
        measure(options);
    } catch (const std::exception &error) {
        bool shared = ranks == 1 || dynamic_cast<const SharedError *>(&error);
        if (rank == 0 || !shared)
            std::fprintf(stderr, "tideway-bench: %s\n", error.what());
        if (!shared)
            MPI_Abort(MPI_COMM_WORLD, 1);
        status = 1;
    }
    MPI_Finalize();
    return status;
}
