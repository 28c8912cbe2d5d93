// D3: the granularity of re-runs of a 1-D stencil with one column per rank.
#include "granularity.h"
#include "rank_case.h"
#include "shapes.h"
#include "starpu_stencil.h"

namespace bench {
namespace {

void step_with_mpi(BusyBody &body, const Partition &partition, int rank, int ranks)
{
    body.next_run();
    const int32_t steps = partition.own.count();
    for (int32_t step = 0; step + 1 < steps; step++) {
        MPI_Request requests[4];
        int count = 0;
        for (int32_t slot : partition.rows.row(step + 1))
            if (slot >= steps)
                MPI_Irecv(&body.value[slot], 1, MPI_UINT64_T, partition.owner_of_ghost(slot), 0,
                          MPI_COMM_WORLD, &requests[count++]);
        body(step);
        for (int neighbour : {rank - 1, rank + 1})
            if (neighbour >= 0 && neighbour < ranks)
                MPI_Isend(&body.value[step], 1, MPI_UINT64_T, neighbour, 0, MPI_COMM_WORLD,
                          &requests[count++]);
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    }
    body(steps - 1);
}

} // namespace

void measure_granularity(Harness &harness)
{
    if (!harness.wants_case("stencil"))
        return;
    const int32_t steps = harness.options.smoke ? 10 : int32_t(harness.size(997));
    const Dag dag = stencil(harness.ranks, steps);
    const Partition partition(dag, cyclic(dag, harness.ranks), harness.rank);
#ifdef HAVE_STARPU
    std::optional<StarpuStencil> starpu;
    if (harness.options.peers.matches("starpu"))
        starpu.emplace(harness.rank, harness.ranks);
#endif

    report_granularity(harness, [&](int32_t work, const Searching &searching) {
        BusyBody body(0);
        body.steps = work;
        RankCase sweep(harness, "stencil", dag, partition, body, body);
        if (searching("tideway"))
            sweep.add_ours();
        if (searching("mpi/non-blocking"))
            sweep.comparison.peer("mpi/non-blocking", caller_team, [&] {
                step_with_mpi(sweep.peer_body, partition, harness.rank, harness.ranks);
            });
#ifdef HAVE_STARPU
        if (searching("starpu"))
            sweep.comparison.peer("starpu", caller_team,
                                  [&] { starpu->run(sweep.peer_body, steps); });
#else
        sweep.comparison.missing("starpu");
#endif
        return sweep.comparison.time();
    });
}

} // namespace bench
