// The peers' threads: pinned and awake during their turn, and out of the way otherwise.
#ifndef BENCH_TEAM_H
#define BENCH_TEAM_H

#include <sched.h>
#include <string>

namespace bench {

/// Give every team @p threads threads, one per core of @p processors (such as "0-3,8").
/// Null stands for all that this thread may use.
void place_teams(const char *processors, int threads);

/// The threads of a team, the calling one included: as many as Tideway has workers.
int team_size();

/// Pin the current thread to the core of a team's member.
void pin_member(int member);

/// Return once this thread is the only one of the process that runs.
void wait_until_others_sleep();

/// The threads of one runtime. Member 0 is the calling thread, which Turn pins.
struct Team {
    void (*start)(); ///< Start the other members and have them pinned.
    void (*stop)();  ///< Make them stop spinning.
};

/// The calling thread alone, or with threads that pin themselves and soon sleep.
extern const Team caller_team;

/// For a peer that runs on Tideway itself, and so is placed just as Tideway is.
extern const Team tideway_team;

/// oneTBB's default arena. Only with HAVE_TBB.
extern const Team tbb_team;
std::string tbb_version();

/// The OpenMP runtime that the program itself is linked with.
namespace native_openmp {
extern const Team team;
std::string name(); ///< Such as "libgomp".
std::string file(); ///< Its shared library, whose path is all that tells its version.
} // namespace native_openmp

/// LLVM's OpenMP runtime, behind a shared library of its own. Only with HAVE_LIBOMP.
namespace llvm_openmp {
extern const Team team;
std::string name();
std::string file();
} // namespace llvm_openmp

/// Gives a team the cores. At its end the caller's mask is restored and all other threads sleep.
class Turn {
public:
    /// A null @p team is Tideway's, which places its own workers and leaves the caller unpinned.
    explicit Turn(const Team *team);
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn();

private:
    const Team *team_;
    cpu_set_t mask_{};
};

} // namespace bench

#endif
