// tideway-bench: picks the targets that fit the launch, and measures them.
#include "session.h"
#include "versions.h"

#include <algorithm>
#include <cstdio>
#include <omp.h>

using namespace bench;

namespace {

// Null if the target can be measured in this launch.
const char *launch_needed(const Target &target, const Session &session)
{
    switch (target.layout) {
    case Layout::one_rank:
        return session.ranks == 1 ? nullptr : "one process: start it without mpirun";
    case Layout::several_ranks:
        return session.ranks > 1 ? nullptr : "several ranks: start it under mpirun -np 2";
    case Layout::several_hosts:
        return session.placement.hosts > 1 ? nullptr
                                           : "ranks on two hosts: ./dev bench emulates them";
    default:
        return nullptr;
    }
}

// Each pattern must select something, or a typing error would pass for a finished measurement.
void reject_idle_patterns(const Session &session)
{
    for (const std::string &pattern : session.options.targets.patterns) {
        std::string problem = "there is no target '" + pattern + "': see --help";
        for (const Target &target : targets) {
            if (problem.empty() || !Filter{{pattern}}.matches(target.id))
                continue;
            const char *needed = launch_needed(target, session);
            problem = needed ? std::string(target.id) + " needs " + needed : "";
        }
        if (!problem.empty())
            throw SharedError(problem);
    }
}

void print_help()
{
    std::printf("%s\nTargets:\n", usage);
    for (const Target &target : targets)
        std::printf("  %-3s %s\n", target.id, target.title);
}

void measure(const Options &options)
{
    if (omp_get_proc_bind() != omp_proc_bind_false)
        throw SharedError("OpenMP has pinned this thread, which leaves Tideway one core. Unset "
                          "OMP_PROC_BIND and OMP_PLACES: the benchmark pins the peers itself");
    Session session(options);
    reject_idle_patterns(session);
    report_versions(session);
    for (const Target &target : targets) {
        if (options.targets.matches(target.id) && !launch_needed(target, session)) {
            session.report.begin(target);
            target.measure(session);
        }
    }
    if (session.report.empty())
        throw SharedError("--case matches no case of these targets: --smoke shows their names");
    session.report.summarise();
}

} // namespace

int main(int argc, char **argv)
{
    int provided = 0, rank = 0, ranks = 0, status = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    try {
        Options options = parse_options(argc, argv);
        if (!options.help)
            measure(options);
        else if (rank == 0)
            print_help();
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
