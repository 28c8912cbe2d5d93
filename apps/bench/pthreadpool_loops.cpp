// pthreadpool's threads as a team, and its tiled loop.
#include "loops.h"

#include <pthreadpool.h>

namespace bench {
namespace {

pthreadpool_t pool;

// No thread leaves before all have come, so each takes its own item.
void pin_and_wait(void *absent, size_t member)
{
    if (member > 0)
        pin_member(int(member));
    std::atomic<int> &count = *static_cast<std::atomic<int> *>(absent);
    for (count--; count > 0;)
        sched_yield();
}

void start()
{
    std::atomic<int> absent{team_size()};
    pool = pthreadpool_create(size_t(team_size()));
    pthreadpool_parallelize_1d(pool, pin_and_wait, &absent, size_t(team_size()), 0);
}

void run_tile(void *context, size_t first, size_t count)
{
    const UniformLoop loop = *static_cast<const UniformLoop *>(context);
    for (size_t index = first; index < first + count; index++)
        loop(int64_t(index));
}

} // namespace

const Team pthreadpool_team = {start, [] { pthreadpool_destroy(pool); }};

Call pthreadpool_loop(const UniformLoop &loop, int64_t tile)
{
    return [held = loop, tile]() mutable {
        pthreadpool_parallelize_1d_tile_1d(pool, run_tile, &held, size_t(held.count), size_t(tile),
                                           0);
    };
}

} // namespace bench
