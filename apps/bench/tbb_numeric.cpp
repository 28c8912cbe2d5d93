// oneTBB's reductions and scans, and the standard library's on top of it.
#include "numeric.h"

#include <execution>
#include <numeric>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/parallel_scan.h>

namespace bench {
namespace {

// Long enough for the vector loops, and for a small input to stay on one thread.
tbb::blocked_range<int64_t> range_of(int64_t count)
{
    return {0, count, 8192};
}

template <class Work, class Partitioner> void reduce_with_tbb(Work work, Partitioner partitioner)
{
    auto fold_part = [work](const tbb::blocked_range<int64_t> &part, double total) {
        return fold(work, part.begin(), part.end(), total);
    };
    *work.result = tbb::parallel_reduce(range_of(work.count), work.identity, fold_part,
                                        work.combine, partitioner);
}

template <class Work> void reduce_with_standard(Work work)
{
    using std::execution::par_unseq;
    const double *end = work.x + work.count;
    if constexpr (std::is_same_v<Work, Dot>)
        *work.result = std::transform_reduce(par_unseq, work.x, end, work.y, 0.0);
    else if constexpr (std::is_same_v<Work, Sum>)
        *work.result = std::reduce(par_unseq, work.x, end); // vectorised only for std::plus<double>
    else
        *work.result = std::reduce(par_unseq, work.x, end, work.identity, work.combine);
}

template <class Work, class Value = typename Work::Value> void scan_with_tbb(Work work)
{
    auto pass = [work](const tbb::blocked_range<int64_t> &part, Value carry, bool writes) {
        return writes ? scan(work, part.begin(), part.end(), carry)
                      : fold(work, part.begin(), part.end(), carry);
    };
    tbb::parallel_scan(range_of(work.count), Value(0), pass, std::plus<Value>());
}

template <class Work, class Value = typename Work::Value> void scan_with_standard(Work work)
{
    using std::execution::par_unseq;
    const Value *end = work.x + work.count;
    if constexpr (Work::exclusive)
        std::exclusive_scan(par_unseq, work.x, end, work.prefixes, Value(0));
    else
        std::inclusive_scan(par_unseq, work.x, end, work.prefixes, std::plus<Value>(), Value(0));
}

} // namespace

void add_tbb_numeric(Comparison &comparison, const Reduction &reduction)
{
    std::visit(
        [&](auto work) {
            comparison.peer("tbb/auto", tbb_team,
                            [work] { reduce_with_tbb(work, tbb::auto_partitioner()); });
            comparison.peer("tbb/static", tbb_team,
                            [work] { reduce_with_tbb(work, tbb::static_partitioner()); });
            comparison.peer("par_unseq", tbb_team, [work] { reduce_with_standard(work); });
        },
        reduction);
}

void add_tbb_numeric(Comparison &comparison, const AnyScan &any_scan)
{
    std::visit(
        [&](auto work) {
            comparison.peer("tbb", tbb_team, [work] { scan_with_tbb(work); });
            comparison.peer("par_unseq", tbb_team, [work] { scan_with_standard(work); });
        },
        any_scan);
}

} // namespace bench
