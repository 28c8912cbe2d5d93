// Arithmetic of a chosen duration, and the check of its results.
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <algorithm>
#include <cmath>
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

/// Take a time in proportion to @p steps. Each call continues the thread's last chain, so the
/// processor cannot overlap calls, and no order of the nodes makes them cheaper than another.
inline void burn(int32_t steps)
{
    static thread_local volatile double state;
    state = churn(state, steps);
}

/// The time of one step of burn(), measured once. Collective.
double step_nanoseconds();

inline int32_t steps_lasting(double nanoseconds)
{
    return int32_t(std::lround(nanoseconds / step_nanoseconds()));
}

/// Whether @p values starts with @p expected, up to the rounding of fused multiply-adds.
bool agree(const std::vector<double> &expected, const double *values);

inline bool agree(const std::vector<uint64_t> &expected, const uint64_t *values)
{
    return std::equal(expected.begin(), expected.end(), values);
}

} // namespace bench

#endif
