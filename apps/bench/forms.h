// The work of R6 as its peers see it: iterations that may be cut anywhere.
#ifndef BENCH_FORMS_H
#define BENCH_FORMS_H

#include "comparison.h"

namespace bench {

/// The loop over a part is inside `fold`, where it is inlined and vectorised.
struct Divisible {
    int64_t count;
    int64_t grain;                ///< Iterations that are worth a task.
    std::vector<double> identity; ///< Empty if the iterations write their own results.
    std::function<void(int64_t first, int64_t end, double *totals)> fold;
    std::function<void(double *left, const double *right)> join;
    double *results;
};

namespace native_openmp {
void add_form(Comparison &comparison, const Divisible &work);
} // namespace native_openmp

namespace llvm_openmp {
void add_form(Comparison &comparison, const Divisible &work);
} // namespace llvm_openmp

/// oneTBB, and the standard library's algorithms under par_unseq, which run on it.
void add_tbb_form(Comparison &comparison, const Divisible &work);

} // namespace bench

#endif
