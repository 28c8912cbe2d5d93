// Arithmetic of a chosen duration, and the check of its results.
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <cstdint>
#include <vector>

namespace bench {

/// A chain of dependent steps that touches no memory. The result keeps @p x visible in it.
inline double churn(double x, int32_t steps)
{
    for (int32_t step = 0; step < steps; step++)
        x = x * 0.9999999 + 1e-9;
    return x;
}

/// The steps that take about @p nanoseconds when independent calls follow each other. Collective.
int32_t steps_lasting(double nanoseconds);

/// Whether @p values starts with @p expected, up to the rounding of fused multiply-adds.
bool agree(const std::vector<double> &expected, const double *values);

} // namespace bench

#endif
