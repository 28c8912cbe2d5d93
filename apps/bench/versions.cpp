// The lines that head a report.
#include "versions.h"

#include "graph_peers.h"
#include "starpu_stencil.h"

#include <cstring>
#include <fstream>

namespace bench {
namespace {

std::string processor_model()
{
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (line.rfind("model name", 0) == 0)
            return line.substr(line.find(':') + 2);
    return "an unnamed processor";
}

std::string mpi_version()
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(text, &length);
    return {text, std::strcspn(text, ",\n")};
}

std::string peer_versions()
{
    std::string text = "Peers: " + native_openmp::name() + " of the compiler";
#ifdef HAVE_LIBOMP
    text += ", " + llvm_openmp::name() + " (" + llvm_openmp::file() + ")";
#endif
#ifdef HAVE_TBB
    text += ", oneTBB " + tbb_version();
#endif
#ifdef HAVE_TASKFLOW
    text += ", Taskflow " + taskflow_version();
#endif
#ifdef HAVE_KOKKOS
    text += ", Kokkos " + kokkos_version();
#endif
#ifdef HAVE_STARPU
    text += ", StarPU " + starpu_version();
#endif
    return text;
}

} // namespace

void report_versions(const Harness &harness)
{
    using std::to_string;
    const tdw_runtime_info &placement = harness.placement;
    harness.report.remark(std::string("Tideway ") + tdw_version() + " on " + processor_model() +
                          "; compiler " __VERSION__ "; " + mpi_version());
    std::string layout = "Hosts: " + to_string(placement.hosts) +
                         ", ranks: " + to_string(harness.ranks) +
                         ", threads per rank: " + to_string(team_size());
    if (harness.ranks > 1)
        layout += std::string(", transport: ") +
                  tdw_transport_name(placement.hosts > 1 ? placement.transport_between
                                                         : placement.transport_on_host);
    harness.report.remark(layout);
    harness.report.remark(peer_versions());
}

} // namespace bench
