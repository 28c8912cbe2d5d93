// oneTBB's ways to share R6's work, and the standard library's on top of it.
#include "forms.h"

#include <execution>
#include <numeric>
#include <oneapi/tbb/parallel_reduce.h>

namespace bench {
namespace {

// The imperative form, which copies the totals only when work is stolen.
struct Totals {
    const Divisible &work;
    std::vector<double> values;

    explicit Totals(const Divisible &divisible) : work(divisible), values(work.identity) {}
    Totals(const Totals &other, tbb::split /*tag*/) : Totals(other.work) {}

    void operator()(const tbb::blocked_range<int64_t> &part)
    {
        work.fold(part.begin(), part.end(), values.data());
    }

    void join(const Totals &right) { work.join(values.data(), right.values.data()); }
};

template <class Partitioner> void run_with_tbb(const Divisible &work, Partitioner partitioner)
{
    Totals totals(work);
    tbb::parallel_reduce(tbb::blocked_range<int64_t>(0, work.count, size_t(work.grain)), totals,
                         partitioner);
    std::copy(totals.values.begin(), totals.values.end(), work.results);
}

// Over parts, as a vector of totals for each iteration would be absurd.
void run_with_standard(const Divisible &work, std::vector<Totals> &parts)
{
    const auto count = int64_t(parts.size());
    std::for_each(std::execution::par_unseq, parts.begin(), parts.end(), [&](Totals &part) {
        const int64_t number = &part - parts.data();
        std::copy(work.identity.begin(), work.identity.end(), part.values.begin());
        part({work.count * number / count, work.count * (number + 1) / count});
    });
    std::copy(parts[0].values.begin(), parts[0].values.end(), work.results);
    for (size_t k = 1; k < parts.size(); k++)
        work.join(work.results, parts[k].values.data());
}

} // namespace

void add_tbb_form(Comparison &comparison, const Divisible &work)
{
    comparison.peer("tbb/auto", tbb_team, [&work] { run_with_tbb(work, tbb::auto_partitioner()); });
    comparison.peer("tbb/static", tbb_team,
                    [&work] { run_with_tbb(work, tbb::static_partitioner()); });
    const int64_t count = work.identity.empty() ? work.count / work.grain + 1 : team_size();
    comparison.peer("par_unseq", tbb_team,
                    [&work, parts = std::vector<Totals>(size_t(count), Totals(work))]() mutable {
                        run_with_standard(work, parts);
                    });
}

} // namespace bench
