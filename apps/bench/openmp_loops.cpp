// OpenMP's loops, under each schedule that could be the best. Compiled once for each runtime.
#include "loops.h"

namespace bench::OPENMP_RUNTIME {
namespace {

#define PRAGMA(text) _Pragma(#text)

// The schedule is fixed at compile time, so that a static one needs no call into the runtime.
#define DEFINE_SCHEDULE(Name, ...)                                                                 \
    struct Name {                                                                                  \
        int64_t chunk;                                                                             \
        template <class Flat> void share(Flat loop, int64_t first, int64_t end) const              \
        {                                                                                          \
            PRAGMA(omp for schedule(__VA_ARGS__) nowait)                                           \
            for (int64_t k = first; k < end; k++)                                                  \
                loop(k *Flat::stride);                                                             \
        }                                                                                          \
    }

DEFINE_SCHEDULE(Blocks, static);
DEFINE_SCHEDULE(Cyclic, static, chunk);
DEFINE_SCHEDULE(Dynamic, nonmonotonic : dynamic, chunk);
DEFINE_SCHEDULE(Guided, guided, chunk);

template <class Flat, class Schedule> void run(const Flat &loop, Schedule schedule)
{
#pragma omp parallel
    schedule.share(loop, 0, loop.count);
}

// One region in which the team shares each inner loop: far faster than nested regions.
template <class Schedule> void run(const NestedLoop &loop, Schedule schedule)
{
#pragma omp parallel
    for (int64_t row = 0; row < loop.rows; row++)
        schedule.share(loop.inner, loop.row_start[row], loop.row_start[row + 1]);
}

} // namespace

void add_fork_join(Comparison &comparison, Meeting &meeting)
{
    comparison.peer(name(), team, [&meeting] {
#pragma omp parallel for schedule(static)
        for (int64_t index = 0; index < meeting.count(); index++)
            meeting(index);
    });
}

Call static_loop(const UniformLoop &loop)
{
    return [loop] { run(loop, Blocks{}); };
}

void add_loops(Comparison &comparison, const Loop &loop)
{
    auto add = [&](const char *label, auto schedule) {
        std::visit(
            [&](const auto &shape) {
                comparison.peer(name() + "/" + label, team,
                                [&shape, schedule] { run(shape, schedule); });
            },
            loop);
    };
    add("static", Blocks{});
    add("static-64", Cyclic{64});
    add("dynamic-8", Dynamic{8});
    add("dynamic-64", Dynamic{64});
    add("dynamic-4096", Dynamic{4096});
    add("guided", Guided{1});
}

} // namespace bench::OPENMP_RUNTIME
