// The search for the minimum effective task granularity.
#include "granularity.h"

#include "work.h"

#include <map>

namespace bench {
namespace {

// One contender's search, over tasks that grow until they are half of its time.
struct Search {
    double work = 0, overhead = 0; // Of the latest task that was too small, in ns.
    double granularity = 0;        // Zero until it is found.

    void add(double new_work, double time)
    {
        const double new_overhead = time - new_work;
        if (new_overhead <= new_work && work == 0) {
            granularity = time;
        } else if (new_overhead <= new_work) {
            const double before = overhead - work, after = new_work - new_overhead;
            granularity = 2 * (work + (new_work - work) * before / (before + after));
        }
        work = new_work;
        overhead = new_overhead;
    }
};

using Searches = std::map<std::string, Search>;

// Twice the last, or more if every contender that is left needs far more. Zero if none is left.
double next_work(const Searches &searches, double work)
{
    double least = INFINITY;
    for (const auto &[name, search] : searches)
        if (search.granularity == 0)
            least = std::min(least, search.overhead);
    return std::isinf(least) ? 0 : std::max(2 * work, least / 2);
}

} // namespace

void report_granularity(Harness &harness, const TaskTimer &time_tasks)
{
    Searches searches;
    auto searching = [&](const std::string &name) {
        return searches.count(name) == 0 || searches[name].granularity == 0;
    };
    // On a busy machine no task is ever large enough.
    const double most_work = harness.options.smoke ? 1000 : 250000;
    Result result;
    for (double work = 4; work > 0 && work <= most_work; work = next_work(searches, work)) {
        const int32_t steps = std::max(steps_lasting(work), 1);
        result = time_tasks(steps, searching);
        if (searching("tideway"))
            result.peers.push_back({"tideway", result.ours});
        for (const auto &[name, per_node] : result.peers)
            searches[name].add(steps * step_nanoseconds(), per_node * harness.ranks);
    }

    for (auto &[name, search] : searches) {
        if (search.granularity == 0) {
            search.granularity = search.work + search.overhead;
            result.note += name + " stayed below 50%. ";
        }
    }
    result.ours = searches.extract("tideway").mapped().granularity;
    result.peers.clear();
    for (const auto &[name, search] : searches)
        result.peers.push_back({name, search.granularity});
    harness.report.add(result);
}

} // namespace bench
