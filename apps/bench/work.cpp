// Calibrating churn(), and comparing results.
#include "work.h"

#include <algorithm>
#include <cmath>
#include <mpi.h>

namespace bench {
namespace {

// The best of several tries, as interruptions only ever add time.
double churn_nanoseconds(int32_t steps)
{
    const int32_t calls = 1 + 20000 / steps;
    double best = INFINITY;
    for (int attempt = 0; attempt < 5; attempt++) {
        double start = MPI_Wtime();
        for (int32_t call = 0; call < calls; call++) {
            volatile double result = churn(call, steps);
            (void)result;
        }
        best = std::min(best, MPI_Wtime() - start);
    }
    return 1e9 * best / calls;
}

} // namespace

int32_t steps_lasting(double nanoseconds)
{
    // The processor overlaps short chains, so time is not proportional to the steps.
    int32_t steps = 1;
    while (churn_nanoseconds(steps) < nanoseconds || churn_nanoseconds(steps + 1) < nanoseconds)
        steps += 1 + steps / 32;
    MPI_Bcast(&steps, 1, MPI_INT32_T, 0, MPI_COMM_WORLD);
    return steps;
}

bool agree(const std::vector<double> &expected, const double *values)
{
    return std::equal(expected.begin(), expected.end(), values, [](double wanted, double found) {
        return std::abs(found - wanted) <= 1e-11 * std::abs(wanted);
    });
}

} // namespace bench
