// D1, D2 and D4: a chain and triangular solves across ranks.
#include "matrix_files.h"
#include "rank_case.h"
#include "shapes.h"

namespace bench {
namespace {

void pass_along(SumBody &body, const Partition &partition, int rank, int ranks)
{
    body.next_run();
    const int32_t last = partition.owner.count() - 1;
    for (int32_t node = 0; node < partition.own.count(); node++) {
        for (int32_t ghost : partition.rows.row(node))
            MPI_Recv(&body.value[ghost], 1, MPI_UINT64_T, (rank + ranks - 1) % ranks, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        body(node);
        if (partition.own[node] < last)
            MPI_Send(&body.value[node], 1, MPI_UINT64_T, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    }
}

} // namespace

void measure_hops(Harness &harness)
{
    if (!harness.wants_case("chain"))
        return;
    const Dag dag = chain(harness.size(10000));
    const Partition partition(dag, cyclic(dag, harness.ranks), harness.rank);
    RankCase<SumBody> hops(harness, "chain", dag, partition, {}, {});
    hops.comparison.peer("mpi/send-recv", caller_team, [&] {
        pass_along(hops.peer_body, partition, harness.rank, harness.ranks);
    });
    hops.comparison.measure(hops.add_ours());
}

void compare_solves(Harness &harness, const std::string &name, const Dag &dag, Owners owners)
{
    const Partition partition(dag, std::move(owners), harness.rank);
    const Coefficients whole = laplacian(dag), share = partition.share_of(dag, whole);
    RankCase solve(harness, name, dag, partition, SolveBody(whole), SolveBody(share));
    solve.add_level_exchange();
    solve.comparison.measure(solve.add_ours());
}

void measure_solves(Harness &harness)
{
    auto compare = [&](const std::string &name, const Dag &dag) {
        compare_solves(harness, name, dag, in_blocks(dag, harness.ranks));
    };
    const NamedShape generated[] = {
        {"grid2d", grid2d}, {"grid3d", grid3d}, {"mesh-morton", mesh_in_morton_order}};
    for (const auto &[name, shape] : generated)
        if (harness.wants_case(name))
            compare(name, shape(harness.size(usual_nodes)));
    // With an odd side, a rank ends in the middle of a plane.
    if (harness.wants_case("grid3d-odd"))
        compare("grid3d-odd", grid3d(harness.size(1030301)));
    for_each_matrix(harness, compare);
}

} // namespace bench
