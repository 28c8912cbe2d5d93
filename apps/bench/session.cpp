// Starting Tideway, and giving the peers the same cores.
#include "session.h"

#include "team.h"

#include <algorithm>

namespace bench {

Runtime create_runtime(int32_t threads)
{
    tdw_options options{};
    options.threads = threads;
    tdw_runtime *runtime = nullptr;
    if (tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime) != TDW_OK)
        throw SharedError(tdw_last_error());
    return Runtime(runtime);
}

Session::Session(const Options &chosen)
    : runtime_(create_runtime()), options(chosen), rank(tdw_runtime_rank(runtime())),
      ranks(tdw_runtime_ranks(runtime())), report(chosen.json, rank == 0)
{
    require(tdw_runtime_describe(runtime(), &placement));
    place_teams(placement.processors, tdw_runtime_workers(runtime()));
}

int64_t Session::fixed_size(int64_t usual) const
{
    constexpr int64_t smoke_size = 3000;
    return options.smoke ? std::min(usual, smoke_size) : usual;
}

} // namespace bench
