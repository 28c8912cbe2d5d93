// OpenMP's reductions and scans. Compiled once for each runtime.
#include "numeric.h"

#include <numeric>
#include <omp.h>

namespace bench::OPENMP_RUNTIME {
namespace {

// GCC makes far slower code of a combined "parallel for simd" than of a simd loop for each thread.
template <class Work> double fold_in_parallel(Work work)
{
    auto fold_my_part = [work](double total) {
        const int member = omp_get_thread_num(), members = omp_get_num_threads();
        return fold(work, work.count * member / members, work.count * (member + 1) / members,
                    total);
    };
    double total = Work::identity;
    if constexpr (Work::operation == TDW_OP_MIN) {
#pragma omp parallel reduction(min : total)
        total = fold_my_part(total);
    } else {
#pragma omp parallel reduction(+ : total)
        total += fold_my_part(0);
    }
    return total;
}

// The usual hand-written scan. The last thread's total is of no use, so it sits the first pass out.
template <class Work, class Value> void scan_in_two_passes(Work work, std::vector<Value> &totals)
{
#pragma omp parallel
    {
        const int member = omp_get_thread_num(), members = omp_get_num_threads();
        const int64_t first = work.count * member / members;
        const int64_t end = work.count * (member + 1) / members;
        if (member + 1 < members)
            totals[size_t(member)] = fold(work, first, end, Value(0));
#pragma omp barrier
        scan(work, first, end, std::accumulate(totals.begin(), totals.begin() + member, Value(0)));
    }
}

// A better one: with a part more than there are threads, the first part is scanned while the others
// are added up, and every thread has work in both passes.
template <class Work, class Value> void scan_staggered(Work work, std::vector<Value> &totals)
{
#pragma omp parallel
    {
        const int member = omp_get_thread_num(), parts = omp_get_num_threads() + 1;
        auto start = [&](int part) { return work.count * part / parts; };
        totals[size_t(member)] = member == 0
                                     ? scan(work, 0, start(1), Value(0))
                                     : fold(work, start(member), start(member + 1), Value(0));
#pragma omp barrier
        const int part = member == 0 ? parts - 1 : member; // what a thread has read stays with it
        scan(work, start(part), start(part + 1),
             std::accumulate(totals.begin(), totals.begin() + part, Value(0)));
    }
}

} // namespace

void add_numeric(Comparison &comparison, const Reduction &reduction)
{
    std::visit(
        [&](auto work) {
            comparison.peer(name(), team, [work] { *work.result = fold_in_parallel(work); });
        },
        reduction);
}

void add_numeric(Comparison &comparison, const AnyScan &any_scan)
{
    std::visit(
        [&](auto work) {
            std::vector<typename decltype(work)::Value> totals(size_t(team_size()), 0);
            comparison.peer(name() + "/two-pass", team,
                            [work, totals]() mutable { scan_in_two_passes(work, totals); });
            comparison.peer(name() + "/staggered", team,
                            [work, totals]() mutable { scan_staggered(work, totals); });
        },
        any_scan);
}

} // namespace bench::OPENMP_RUNTIME
