// OpenMP's threads as a team. Compiled once for each runtime, into the namespace OPENMP_RUNTIME.
#include "team.h"

#include <climits>
#include <cstdlib>
#include <dlfcn.h>
#include <omp.h>

namespace bench::OPENMP_RUNTIME {
namespace {

void start()
{
    // LLVM's runtime reads these at its first call. They make it spin without yielding.
    setenv("KMP_LIBRARY", "turnaround", 0);
    setenv("KMP_USE_YIELD", "2", 0);
    omp_set_num_threads(team_size());
#pragma omp parallel
    if (omp_get_thread_num() > 0)
        pin_member(omp_get_thread_num());
}

void stop()
{
    omp_pause_resource_all(omp_pause_soft);
}

} // namespace

const Team team = {start, stop};

// Asking the dynamic linker means that a mistake in linking cannot mislabel a peer.
std::string file()
{
    Dl_info symbol{};
    dladdr(reinterpret_cast<void *>(omp_get_thread_num), &symbol);
    char path[PATH_MAX];
    return realpath(symbol.dli_fname, path) ? path : symbol.dli_fname;
}

std::string name()
{
    std::string path = file(), base = path.substr(path.rfind('/') + 1);
    return base.substr(0, base.find_first_of(".-"));
}

} // namespace bench::OPENMP_RUNTIME
