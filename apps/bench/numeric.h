// The work of R1 to R5, with the vectorised serial loops that every peer is built from.
#ifndef BENCH_NUMERIC_H
#define BENCH_NUMERIC_H

#include "comparison.h"

#include <algorithm>
#include <limits>
#include <variant>

#define PRAGMA(text) _Pragma(#text)

namespace bench {

/// Small whole numbers, whose sums are exact in any order.
template <class Value> std::vector<Value> whole_numbers(int64_t count)
{
    std::vector<Value> values(size_t(count), 0);
    for (size_t k = 0; k < values.size(); k++)
        values[k] = Value(1 + (k + 1) * 2654435761U % 1021);
    return values;
}

struct Arrays {
    int64_t count;
    const double *x, *y;
    double *result;
};

struct Sum : Arrays {
    static constexpr tdw_operation operation = TDW_OP_SUM;
    static constexpr double identity = 0;
    static constexpr std::plus<> combine{};
    double at(int64_t k) const { return x[k]; }
};

struct Dot : Sum {
    double at(int64_t k) const { return x[k] * y[k]; }
};

struct Min : Arrays {
    static constexpr tdw_operation operation = TDW_OP_MIN;
    static constexpr double identity = std::numeric_limits<double>::infinity();
    static constexpr auto combine = [](double a, double b) { return b < a ? b : a; };
    double at(int64_t k) const { return x[k]; }
};

template <class Work, class Value> Value fold(Work work, int64_t first, int64_t end, Value total)
{
    if constexpr (Work::operation == TDW_OP_MIN) {
#pragma omp simd reduction(min : total)
        for (int64_t k = first; k < end; k++)
            total = Work::combine(total, work.at(k));
    } else {
#pragma omp simd reduction(+ : total)
        for (int64_t k = first; k < end; k++)
            total += work.at(k);
    }
    return total;
}

template <class Element, bool Exclusive> struct Scan {
    using Value = Element;
    static constexpr tdw_operation operation = TDW_OP_SUM;
    static constexpr bool exclusive = Exclusive;
    int64_t count;
    const Value *x;
    Value *prefixes;
    Value at(int64_t k) const { return x[k]; }
};

// The body of a function that scans [first, end) of `work` from `carry`, under an OpenMP directive.
#define SCAN_UNDER(directive)                                                                      \
    const auto *x = work.x;                                                                        \
    auto *prefixes = work.prefixes;                                                                \
    if constexpr (Work::exclusive) {                                                               \
        PRAGMA(omp directive reduction(inscan, + : carry))                                         \
        for (int64_t k = first; k < end; k++) {                                                    \
            prefixes[k] = carry;                                                                   \
            PRAGMA(omp scan exclusive(carry))                                                      \
            carry += x[k];                                                                         \
        }                                                                                          \
    } else {                                                                                       \
        PRAGMA(omp directive reduction(inscan, + : carry))                                         \
        for (int64_t k = first; k < end; k++) {                                                    \
            carry += x[k];                                                                         \
            PRAGMA(omp scan inclusive(carry))                                                      \
            prefixes[k] = carry;                                                                   \
        }                                                                                          \
    }                                                                                              \
    return carry

template <class Work, class Value> Value scan(Work work, int64_t first, int64_t end, Value carry)
{
    SCAN_UNDER(simd); // NOLINT(bugprone-branch-clone): it does not see that directives differ.
}

using Reduction = std::variant<Sum, Dot, Min>;
using AnyScan = std::variant<Scan<int64_t, false>, Scan<int64_t, true>, Scan<double, false>,
                             Scan<double, true>>;

namespace native_openmp {
void add_numeric(Comparison &comparison, const Reduction &reduction);
void add_numeric(Comparison &comparison, const AnyScan &any_scan);
} // namespace native_openmp

namespace llvm_openmp {
void add_numeric(Comparison &comparison, const Reduction &reduction);
void add_numeric(Comparison &comparison, const AnyScan &any_scan);
} // namespace llvm_openmp

/// oneTBB, and the standard library's algorithms under par_unseq, which run on it.
void add_tbb_numeric(Comparison &comparison, const Reduction &reduction);
void add_tbb_numeric(Comparison &comparison, const AnyScan &any_scan);

} // namespace bench

#endif
