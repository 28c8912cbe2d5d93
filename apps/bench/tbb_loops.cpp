// oneTBB's parallel_for, under each partitioner that needs no grain size.
#include "loops.h"

#include <oneapi/tbb/parallel_for.h>

namespace bench {
namespace {

template <class Flat, class Partitioner>
void run_part(const Flat &loop, int64_t first, int64_t end, Partitioner &&partitioner)
{
    tbb::parallel_for(
        tbb::blocked_range<int64_t>(first, end),
        [&loop](const tbb::blocked_range<int64_t> &range) {
            for (int64_t k = range.begin(); k < range.end(); k++)
                loop(k * Flat::stride);
        },
        partitioner);
}

template <class Flat, class Partitioner> void run(const Flat &loop, Partitioner &&partitioner)
{
    run_part(loop, 0, loop.count, partitioner);
}

template <class Partitioner> void run(const NestedLoop &loop, Partitioner &&partitioner)
{
    tbb::parallel_for(
        int64_t(0), loop.rows,
        [&](int64_t row) {
            run_part(loop.inner, loop.row_start[row], loop.row_start[row + 1],
                     std::decay_t<Partitioner>());
        },
        partitioner);
}

template <class Partitioner> void add(Comparison &comparison, const char *name, const Loop &loop)
{
    auto partitioner = std::make_shared<Partitioner>();
    std::visit(
        [&](const auto &shape) {
            comparison.peer(name, tbb_team, [&shape, partitioner] { run(shape, *partitioner); });
        },
        loop);
}

} // namespace

void add_tbb_loops(Comparison &comparison, const Loop &loop)
{
    add<tbb::auto_partitioner>(comparison, "tbb/auto", loop);
    add<tbb::static_partitioner>(comparison, "tbb/static", loop);
    add<tbb::affinity_partitioner>(comparison, "tbb/affinity", loop);
}

} // namespace bench
