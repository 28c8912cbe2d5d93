// Starting Tideway, and giving the peers the same cores.
#include "harness.h"

#include "draws.h"
#include "team.h"

#include <algorithm>
#include <cmath>

namespace bench {

bool on_all_ranks(bool condition)
{
    MPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
    return condition;
}

bool unwinding_alone()
{
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks > 1 && std::uncaught_exceptions() > 0;
}

void RuntimeDeleter::operator()(tdw_runtime *runtime) const
{
    if (!unwinding_alone())
        tdw_runtime_destroy(&runtime);
}

Runtime create_runtime(int32_t threads, tdw_transport transport)
{
    tdw_runtime_options options{};
    options.threads = threads;
    options.transport = transport;
    tdw_runtime *runtime = nullptr;
    if (tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime) != TDW_OK)
        throw SharedError(tdw_last_error());
    return Runtime(runtime);
}

Harness::Harness(const Options &chosen)
    : runtime_(create_runtime()), options(chosen), rank(tdw_runtime_rank(runtime())),
      ranks(tdw_runtime_ranks(runtime())), report(chosen.json, rank == 0)
{
    require(tdw_runtime_describe(runtime(), &placement));
    const int32_t workers = tdw_runtime_workers(runtime());
    place_teams(workers > placement.cores ? nullptr : placement.processors, workers);
    seed_draws(options.seed);
}

int64_t Harness::size(int64_t usual) const
{
    if (options.size)
        return options.size;
    return std::llround(double(fixed_size(usual)) * Draws(usual).factor(0.25, 2));
}

int64_t Harness::fixed_size(int64_t usual) const
{
    constexpr int64_t smoke_size = 1000;
    return options.smoke ? std::min(usual, smoke_size) : usual;
}

} // namespace bench
