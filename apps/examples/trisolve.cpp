// Solve L x = b across ranks and threads, where L is the lower triangle of the 5-point Laplacian.
//
//     mpirun -np 2 trisolve_cpp
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <tideway.hpp>
#include <vector>

namespace {

constexpr int64_t side = 300, order = side * side;
constexpr double diagonal = 4;

double exact(int64_t id)
{
    return double(1 + id % 5);
}

// This rank's rows of L without its diagonal, in CRS form with global columns.
struct System {
    std::vector<size_t> row_start{0};
    std::vector<int64_t> column;
    std::vector<double> value, b;

    void add_entry(int64_t id)
    {
        column.push_back(id);
        value.push_back(-1);
        b.back() -= exact(id);
    }

    explicit System(tdw_range ids)
    {
        for (int64_t id = ids.start; id < ids.stop; id++) {
            b.push_back(diagonal * exact(id));
            if (id >= side)
                add_entry(id - side);
            if (id % side > 0)
                add_entry(id - 1);
            row_start.push_back(column.size());
        }
    }
};

double solve()
{
    tideway::Runtime runtime(MPI_COMM_WORLD);
    const tdw_range mine = tideway::Range(0, order).block(runtime.rank(), runtime.ranks()).indices;
    const System s(mine);

    tideway::Graph graph(runtime, s.row_start, s.column);
    const int32_t *slot = graph.slots();
    std::vector<double> x(graph.slot_count());
    graph.carry(x);

    tideway::parallel_for(graph, [&](size_t row) {
        double sum = s.b[row];
        for (size_t e = s.row_start[row]; e < s.row_start[row + 1]; e++)
            sum -= s.value[e] * x[size_t(slot[e])];
        x[row] = sum / diagonal;
    });

    double error = 0;
    tideway::parallel_reduce(
        runtime.all_ranks(), s.b.size(),
        [&](size_t row, double &largest) {
            largest = std::max(largest, std::abs(x[row] - exact(mine.start + int64_t(row))));
        },
        tideway::Max(error));

    if (runtime.rank() == 0)
        std::printf("%d rows in %d levels: the largest error is %.1f\n", int(order),
                    int(graph.describe().levels), error);
    return error;
}

} // namespace

int main(int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    double error = 0;
    try {
        error = solve();
    } catch (const std::exception &problem) {
        std::fprintf(stderr, "trisolve: %s\n", problem.what());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Finalize();
    return error != 0;
}
