// D3: the minimum effective task granularity (METG) of a 1-D stencil with one column per rank. It
// is the time per task at which half of that time is the task's own work.
#include "rank_case.h"
#include "shapes.h"
#include "starpu_stencil.h"

#include <map>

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

// One contender's search, over tasks that grow until they are half of its time.
struct Search {
    double work = 0, overhead = 0; // Of the latest task that was too small, in ns.
    double granularity = 0;        // Zero until it is found.

    void add(double new_work, double time)
    {
        const double new_overhead = time - new_work;
        if (new_overhead <= new_work) {
            const double before = overhead - work, after = new_work - new_overhead;
            granularity = 2 * (work + (new_work - work) * before / (before + after));
        }
        work = new_work;
        overhead = new_overhead;
    }
};

using Searches = std::map<std::string, Search>;

// Twice the last, or more if every contender that is left needs far more. Zero if none is left.
double next_work(const Searches &searches, double work)
{
    double least = INFINITY;
    for (const auto &[name, search] : searches)
        if (search.granularity == 0)
            least = std::min(least, search.overhead);
    return std::isinf(least) ? 0 : std::max(2 * work, least / 2);
}

} // namespace

void measure_granularity(Harness &harness)
{
    if (!harness.wants_case("stencil"))
        return;
    const int32_t steps = harness.options.smoke ? 10 : int32_t(harness.size(1000));
    const Dag dag = stencil(harness.ranks, steps);
    const Partition partition(dag, cyclic(dag, harness.ranks), harness.rank);
#ifdef HAVE_STARPU
    std::optional<StarpuStencil> starpu;
    if (harness.options.peers.matches("starpu"))
        starpu.emplace(harness.rank, harness.ranks);
#endif

    Searches searches;
    auto searching = [&](const char *name) {
        return searches.count(name) == 0 || searches[name].granularity == 0;
    };
    // On a busy machine no task is ever large enough.
    const double most_work = harness.options.smoke ? 1000 : 250000;
    Result result;
    for (double work = 10; work > 0 && work <= most_work; work = next_work(searches, work)) {
        const BusyBody body(work);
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
        result = sweep.comparison.time();
        if (searching("tideway"))
            result.peers.push_back({"tideway", result.ours});
        for (const auto &[name, per_node] : result.peers)
            searches[name].add(body.steps * step_nanoseconds(), per_node * harness.ranks);
    }

    for (auto &[name, search] : searches) {
        if (search.granularity == 0) {
            search.granularity = search.work + search.overhead;
            result.note += name + " stayed below 50%. ";
        }
    }
    result.ours = searches.extract("tideway").mapped().granularity;
    result.peers.clear();
    for (const auto &[name, search] : searches)
        result.peers.push_back({name, search.granularity});
    harness.report.add(result);
}

} // namespace bench
