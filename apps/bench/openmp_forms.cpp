// OpenMP's ways to share R6's work. Compiled once for each runtime.
#include "forms.h"

#include <algorithm>
#include <omp.h>

namespace bench::OPENMP_RUNTIME {
namespace {

// What a reduction clause does, with private copies that need not fit a stack.
void run_static(const Divisible &work)
{
    std::copy(work.identity.begin(), work.identity.end(), work.results);
#pragma omp parallel
    {
        thread_local std::vector<double> totals;
        const int member = omp_get_thread_num(), members = omp_get_num_threads();
        totals = work.identity;
        work.fold(work.count * member / members, work.count * (member + 1) / members,
                  totals.data());
        if (!totals.empty()) {
#pragma omp critical
            work.join(work.results, totals.data());
        }
    }
}

void run_dynamic(const Divisible &work)
{
#pragma omp parallel for schedule(nonmonotonic : dynamic)
    for (int64_t first = 0; first < work.count; first += work.grain)
        work.fold(first, std::min(first + work.grain, work.count), nullptr);
}

} // namespace

void add_form(Comparison &comparison, const Divisible &work)
{
    comparison.peer(name() + "/static", team, [&work] { run_static(work); });
    if (work.identity.empty())
        comparison.peer(name() + "/dynamic", team, [&work] { run_dynamic(work); });
}

} // namespace bench::OPENMP_RUNTIME
