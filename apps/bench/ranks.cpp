// D1, D2, D4 and D7: a chain and triangular solves across ranks.
#include "matrix_files.h"
#include "rank_case.h"
#include "shapes.h"

namespace bench {
namespace {

constexpr int64_t hop_count = 10007;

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

// Such as "openmpi4/ucx": each launch gives one case.
std::string one_sided_stack()
{
#ifdef OMPI_MAJOR_VERSION
    const char *component = std::getenv("OMPI_MCA_osc");
    return "openmpi" + std::to_string(OMPI_MAJOR_VERSION) + "/" +
           (component ? component : "default");
#else
    return "mpi/default";
#endif
}

} // namespace

void measure_hops(Harness &harness)
{
    if (!harness.wants_case("chain"))
        return;
    const Dag dag = chain(harness.size(hop_count));
    const Partition partition(dag, cyclic(dag, harness.ranks), harness.rank);
    RankCase<SumBody> hops(harness, "chain", dag, partition, {}, {});
    hops.comparison.peer("mpi/send-recv", caller_team, [&] {
        pass_along(hops.peer_body, partition, harness.rank, harness.ranks);
    });
    hops.add_baseline();
    hops.comparison.measure(hops.add_ours());
}

void measure_one_sided_hops(Harness &harness)
{
    const std::string name = one_sided_stack();
    if (!harness.wants_case(name))
        return;
    const Runtime two_sided = create_runtime(0, TDW_TRANSPORT_MESSAGE);
    Runtime one_sided;
    try {
        one_sided = create_runtime(0, TDW_TRANSPORT_RMA);
    } catch (const SharedError &error) {
        harness.report.remark("D7 " + name + " is missing: " + error.what());
        return;
    }
    const Dag dag = chain(harness.size(hop_count));
    const Partition partition(dag, cyclic(dag, harness.ranks), harness.rank);
    const GraphInput input = partition.input(dag);
    RankCase<SumBody> hops(harness, name, dag, partition, {}, {});
    const OurGraph by_messages(two_sided.get(), input);
    by_messages.connect(hops.peer_body, 1);
    auto run_by_messages = [&] { by_messages.run(hops.peer_body); };
    by_messages.settle(harness, run_by_messages);
    hops.comparison.peer("tideway/message", tideway_team, run_by_messages);
    hops.add_baseline();
    hops.comparison.measure(hops.add_ours(OurGraph(one_sided.get(), input), 1));
}

void compare_solves(Harness &harness, const std::string &name, const Dag &dag, Owners owners)
{
    const Partition partition(dag, std::move(owners), harness.rank);
    const Coefficients whole = laplacian(dag), share = partition.share_of(dag, whole);
    const int solves = 2 * std::clamp(500000 / dag.nodes(), 4, 32);
    RankCase solve(harness, name, dag, partition, SolveBody(whole), SolveBody(share), solves);
    solve.add_baseline();
    solve.add_level_exchange();
    solve.comparison.measure(solve.add_ours());
}

void for_each_large_solve(const Harness &harness,
                          const std::function<bool(const std::string &)> &wants,
                          const std::function<void(const std::string &, const Dag &)> &measure)
{
    const NamedShape generated[] = {
        {"grid2d", grid2d}, {"grid3d", grid3d}, {"mesh-morton", mesh_in_morton_order}};
    for (const auto &[name, shape] : generated)
        if (wants(name))
            measure(name, shape(harness.size(large_graph)));
    // With an odd side, a rank ends in the middle of a plane.
    if (wants("grid3d-odd"))
        measure("grid3d-odd", grid3d(harness.size(1030301)));
}

void measure_solves(Harness &harness)
{
    auto compare = [&](const std::string &name, const Dag &dag) {
        compare_solves(harness, name, dag, in_blocks(dag, harness.ranks));
    };
    for_each_large_solve(
        harness, [&](const std::string &name) { return harness.wants_case(name); }, compare);
    for_each_matrix(harness, compare);
}

} // namespace bench
