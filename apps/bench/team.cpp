// Pinning the peers' threads, and keeping one contender's threads out of another's time.
#include "team.h"

#include <cstdio>
#include <fstream>
#include <glob.h>
#include <hwloc.h>
#include <unistd.h>
#include <vector>

namespace bench {
namespace {

std::vector<unsigned> member_processors;

int running_threads()
{
    glob_t files{};
    glob("/proc/self/task/*/stat", GLOB_NOSORT, nullptr, &files);
    int running = 0;
    for (size_t k = 0; k < files.gl_pathc; k++) {
        std::string line;
        std::getline(std::ifstream(files.gl_pathv[k]), line);
        running += line.find(") R ") != std::string::npos;
    }
    globfree(&files);
    return running;
}

} // namespace

void wait_until_others_sleep()
{
    for (int attempt = 0; attempt < 2000; attempt++) {
        if (running_threads() <= 1)
            return;
        usleep(200);
    }
    std::fputs("tideway-bench: a thread still spins after its turn, which slows the next "
               "contender. Unset OMP_WAIT_POLICY and the like.\n",
               stderr);
}

const Team caller_team = {[] {}, [] {}};
const Team tideway_team = {};

void place_teams(const char *processors, int threads)
{
    hwloc_topology_t topology = nullptr;
    hwloc_topology_init(&topology);
    hwloc_topology_load(topology);
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    if (processors)
        hwloc_bitmap_list_sscanf(cores, processors);
    else
        hwloc_get_cpubind(topology, cores, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_singlify_per_core(topology, cores, 0);
    for (int processor = -1; int(member_processors.size()) < threads;) {
        processor = hwloc_bitmap_next(cores, processor);
        if (processor < 0)
            processor = hwloc_bitmap_first(cores);
        member_processors.push_back(unsigned(processor));
    }
    hwloc_bitmap_free(cores);
    hwloc_topology_destroy(topology);
}

int team_size()
{
    return int(member_processors.size());
}

void pin_member(int member)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(member_processors[size_t(member % team_size())], &mask);
    sched_setaffinity(0, sizeof mask, &mask);
}

Turn::Turn(const Team *team) : team_(team == &tideway_team ? nullptr : team)
{
    if (!team_)
        return;
    sched_getaffinity(0, sizeof mask_, &mask_);
    // The caller is pinned last, as runtimes count their cores from its mask when they start.
    team->start();
    pin_member(0);
}

Turn::~Turn()
{
    if (team_) {
        team_->stop();
        sched_setaffinity(0, sizeof mask_, &mask_);
    }
    wait_until_others_sleep();
}

} // namespace bench
