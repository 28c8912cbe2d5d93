// Calibrating burn(), and comparing results.
#include "work.h"

#include <algorithm>
#include <cmath>
#include <mpi.h>

namespace bench {
namespace {

// The best of several tries, as interruptions only ever add time.
double time_step()
{
    constexpr int32_t steps = 100000;
    double seconds = INFINITY;
    for (int attempt = 0; attempt < 20; attempt++) {
        double start = MPI_Wtime();
        burn(steps);
        seconds = std::min(seconds, MPI_Wtime() - start);
    }
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    return 1e9 * seconds / steps;
}

} // namespace

double step_nanoseconds()
{
    static const double nanoseconds = time_step();
    return nanoseconds;
}

bool agree(const std::vector<double> &expected, const double *values)
{
    return std::equal(expected.begin(), expected.end(), values, [](double wanted, double found) {
        return std::abs(found - wanted) <= 1e-11 * std::abs(wanted);
    });
}

} // namespace bench
