// oneTBB's threads as a team.
#include "team.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>
#include <oneapi/tbb/version.h>

namespace bench {
namespace {

struct Pinner : tbb::task_scheduler_observer {
    Pinner() { observe(); }

    void on_scheduler_entry(bool is_worker) override
    {
        thread_local int pinned_as = 0;
        int member = tbb::this_task_arena::current_thread_index();
        if (is_worker && member != pinned_as) {
            pin_member(member);
            pinned_as = member;
        }
    }
};

void start()
{
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                           size_t(team_size()));
    static Pinner pinner;
}

} // namespace

const Team tbb_team = {start, [] {}};

std::string tbb_version()
{
    return TBB_runtime_version();
}

} // namespace bench
