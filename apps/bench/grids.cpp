// G6 and D5: grids, against code that knows that they are grids.
#include "rank_case.h"
#include "shapes.h"

#include <atomic>
#include <omp.h>

namespace bench {
namespace {

// Where part number `part` of `parts` starts.
int32_t part_start(int32_t count, int part, int parts)
{
    return int32_t(int64_t(count) * part / parts);
}

// Each thread has the same part of every plane, and follows the thread before it.
class Wavefront {
public:
    /// A thread publishes its progress once in @p planes_per_flag planes.
    Wavefront(const Grid &grid, int32_t planes_per_flag)
        : planes_(grid.planes()), plane_(grid.plane()), planes_per_flag_(planes_per_flag),
          flags_(size_t(team_size()))
    {
    }

    template <class Body> void run(Body &body)
    {
        body.next_run();
        for (Flag &flag : flags_)
            flag.planes_done.store(0, std::memory_order_relaxed);
#pragma omp parallel
        sweep(body, omp_get_thread_num(), omp_get_num_threads());
    }

private:
    struct alignas(128) Flag {
        std::atomic<int32_t> planes_done;

        // Yields only after a wait that no thread with a core of its own would cause.
        int32_t wait_for(int32_t planes) const
        {
            for (int64_t spins = 0;; spins++) {
                // Acquire: pairs with the release in sweep().
                if (int32_t done = planes_done.load(std::memory_order_acquire); done >= planes)
                    return done;
                if (spins > 1000000)
                    sched_yield();
            }
        }
    };

    template <class Body> void sweep(const Body &body, int thread, int threads)
    {
        const int32_t planes = planes_, size = plane_, first = part_start(size, thread, threads),
                      last = part_start(size, thread + 1, threads);
        for (int32_t plane = 0, allowed = thread == 0 ? planes : 0; plane < planes;) {
            const int32_t end = std::min(plane + planes_per_flag_, planes);
            if (allowed < end)
                allowed = flags_[size_t(thread - 1)].wait_for(end);
            for (; plane < end; plane++)
                run_range(body, plane * size + first, plane * size + last);
            flags_[size_t(thread)].planes_done.store(end, std::memory_order_release);
        }
    }

    int32_t planes_, plane_, planes_per_flag_;
    std::vector<Flag> flags_;
};

template <class Body>
void compare_with_wavefront(Harness &harness, const std::string &name, const Grid &grid,
                            const Dag &dag, Body body)
{
    Answers answers(body, dag);
    Comparison comparison(harness, name, dag.nodes());
    answers.check(comparison);
    for (int32_t planes_per_flag : {1, 4, 16})
        comparison.peer("wavefront/" + std::to_string(planes_per_flag), native_openmp::team,
                        [&body, peer = std::make_shared<Wavefront>(grid, planes_per_flag)] {
                            peer->run(body);
                        });
    comparison.baseline([&] { run_serial(body, dag.nodes()); });
    const OurGraph graph(harness.runtime(), GraphInput(dag));
    comparison.measure(graph.enter(harness, comparison, body));
}

// A rank owns a slab of planes. It takes one strip through all of them, and sends that strip of the
// last. The ghosts are the plane before the slab, in order, so strips travel in place.
void solve_in_strips(SolveBody &body, const Harness &harness, int32_t rows, int32_t plane,
                     std::vector<MPI_Request> &requests)
{
    body.next_run();
    const int strips = int(requests.size()) / 2,
              below = harness.rank > 0 ? harness.rank - 1 : MPI_PROC_NULL,
              above = harness.rank + 1 < harness.ranks ? harness.rank + 1 : MPI_PROC_NULL;
    MPI_Request *receives = requests.data(), *sends = receives + strips;
    auto start = [&](int strip) { return part_start(plane, strip, strips); };
    for (int strip = 0; strip < strips; strip++)
        MPI_Irecv(body.value + rows + (harness.rank > 0 ? start(strip) : 0),
                  start(strip + 1) - start(strip), MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
                  &receives[strip]);
    for (int strip = 0; strip < strips; strip++) {
        const int32_t first = start(strip), count = start(strip + 1) - first;
        MPI_Wait(&receives[strip], MPI_STATUS_IGNORE);
        for (int32_t corner = first; corner < rows; corner += plane)
            run_range(body, corner, corner + count);
        MPI_Isend(body.value + rows - plane + first, count, MPI_DOUBLE, above, 0, MPI_COMM_WORLD,
                  &sends[strip]);
    }
    MPI_Waitall(strips, sends, MPI_STATUSES_IGNORE);
    // Otherwise the ranks would work on different solves, and need no pipeline.
    MPI_Barrier(MPI_COMM_WORLD);
}

void compare_with_pipeline(Harness &harness, const std::string &name, Grid grid)
{
    grid.sides[0] = std::max(grid.planes(), harness.ranks);
    const Dag dag = grid.dag();
    const int32_t plane = grid.plane();
    auto slab_of = [&](int64_t node) { return node / plane * harness.ranks / grid.planes(); };
    const Partition partition(dag, owners_by(dag, slab_of), harness.rank);
    const int32_t rows = partition.own.count();
    Nodes slots = partition.rows.after;
    for (int32_t &slot : slots)
        if (slot >= rows)
            slot = rows + partition.ghosts[slot - rows] % plane;

    const Coefficients whole = laplacian(dag), share = partition.share_of(dag, whole);
    RankCase solve(harness, name, dag, partition, SolveBody(whole), SolveBody(share));
    solve.peer_body.slot = slots.data();
    for (size_t strips : {4U, 8U, 16U, 32U, 64U})
        solve.comparison.peer("mpi/" + std::to_string(strips) + "-strips", caller_team,
                              [&, requests = std::vector<MPI_Request>(2 * strips)]() mutable {
                                  solve_in_strips(solve.peer_body, harness, rows, plane, requests);
                              });
    solve.add_baseline();
    solve.comparison.measure(solve.add_ours());
}

const struct {
    std::string name;
    int64_t nodes;
    int axes;
} grid_cases[] = {{"grid2d/large", large_graph, 2},
                  {"grid2d/small", small_graph, 2},
                  {"grid3d/large", large_graph, 3},
                  {"grid3d/small", small_graph, 3}};

} // namespace

void measure_against_wavefront(Harness &harness)
{
    for (const auto &[name, nodes, axes] : grid_cases) {
        const Grid grid(harness.size(nodes), axes);
        if (harness.wants_case(name + "/tiny"))
            compare_with_wavefront(harness, name + "/tiny", grid, grid.dag(), SumBody());
        if (harness.wants_case(name + "/solve")) {
            const Dag dag = grid.dag();
            compare_with_wavefront(harness, name + "/solve", grid, dag, SolveBody(laplacian(dag)));
        }
    }
}

void measure_against_pipeline(Harness &harness)
{
    for (const auto &[name, nodes, axes] : grid_cases)
        if (harness.wants_case(name))
            compare_with_pipeline(harness, name, Grid(harness.size(nodes), axes));
}

} // namespace bench
