// The loops of L1 to L3, whose bodies Tideway and every peer inline.
#ifndef BENCH_LOOPS_H
#define BENCH_LOOPS_H

#include "comparison.h"
#include "work.h"

#include <algorithm>
#include <atomic>
#include <pthread.h>
#include <variant>

namespace bench {

/// One iteration per thread, each of which waits until the next has started: the cheapest body
/// that keeps one thread from running the whole loop.
class alignas(128) Meeting {
public:
    explicit Meeting(int64_t threads) : places_(size_t(threads)) {}

    int64_t count() const { return int64_t(places_.size()); }

    void operator()(int64_t index)
    {
        Place &own = places_[size_t(index)];
        const pthread_t thread = pthread_self();
        const int64_t visit = ++own.visits;
        own.thread = thread;
        // Release: pairs with the acquire below, in the previous iteration, which reads thread.
        own.started.store(visit, std::memory_order_release);
        if (index + 1 == count())
            return;
        const Place &next = places_[size_t(index + 1)];
        while (next.started.load(std::memory_order_acquire) < visit)
            continue;
        own.visits_alone += next.thread == thread;
    }

    void reset() { places_ = std::vector<Place>(places_.size()); }

    /// Whether all iterations ran equally often, and on different threads. One loop in a thousand
    /// is let off, as a thread may run two while another has lost its core.
    bool all_took_part() const
    {
        return std::all_of(places_.begin(), places_.end(), [&](const Place &place) {
            return place.visits > 0 && place.visits == places_[0].visits &&
                   place.visits_alone <= 1 + place.visits / 1000;
        });
    }

private:
    struct Place {
        alignas(128) int64_t visits = 0;
        int64_t visits_alone = 0;
        alignas(128) std::atomic<int64_t> started{0};
        pthread_t thread{};
    };
    std::vector<Place> places_;
};

/// Each index does the same few operations, which vectorise.
struct UniformLoop {
    int64_t count;
    const double *in;
    double *out;
    static constexpr int64_t stride = 1;

    void operator()(int64_t index) const
    {
        double x = in[index];
        out[index] = 1 + x * (1 + x * (0.5 + x * (0.17 + x * 0.04)));
    }
};

struct StridedLoop : UniformLoop {
    static constexpr int64_t stride = 3;
};

/// Each index has a cost of its own.
struct UnevenLoop {
    int64_t count;
    const double *in;
    double *out;
    const int32_t *steps;
    static constexpr int64_t stride = 1;

    void operator()(int64_t index) const { out[index] = churn(in[index], steps[index]); }
};

/// A few rows of different lengths. Only sharing the inner loops too can balance them.
struct NestedLoop {
    int64_t rows;
    const int64_t *row_start;
    UnevenLoop inner;
};

/// The arrays behind a loop.
struct LoopData {
    std::vector<double> in, out, expected;
    std::vector<int32_t> steps;

    explicit LoopData(int64_t count) : in(size_t(count)), out(in), steps(in.size())
    {
        for (size_t k = 0; k < in.size(); k++)
            in[k] = 1 / double(1 + k % 1000);
    }

    int64_t count() const { return int64_t(in.size()); }

    UniformLoop uniform() { return {count(), in.data(), out.data()}; }

    /// Have @p comparison check every turn against what @p serial writes.
    void check(Comparison &comparison, const Call &serial)
    {
        auto spoil = [this] { std::fill(out.begin(), out.end(), 0.0); };
        spoil();
        serial();
        expected = out;
        comparison.check(spoil, [this] { return agree(expected, out.data()); });
    }

    template <class Steps> UnevenLoop uneven(Steps steps_of)
    {
        for (size_t k = 0; k < steps.size(); k++)
            steps[k] = int32_t(steps_of(int64_t(k)));
        return {count(), in.data(), out.data(), steps.data()};
    }
};

/// A flat loop's indices are 0, stride, ... (count - 1) * stride.
using Loop = std::variant<UniformLoop, StridedLoop, UnevenLoop, NestedLoop>;

/// Run @p body on Tideway, with default options. Like the peers, it has its stride compiled in.
template <int64_t stride = 1, class Body>
void tideway_for(tdw_runtime *runtime, int64_t start, int64_t stop, Body &body)
{
    auto run_span = [](void *context, const tdw_span *span) {
        Body &inlined = *static_cast<Body *>(context);
        const int64_t first = span->first, count = span->count;
        for (int64_t k = 0; k < count; k++)
            inlined(first + k * stride);
        return 0;
    };
    require(tdw_loop_run(runtime, {start, stop, stride}, nullptr, run_span,
                         const_cast<std::remove_const_t<Body> *>(&body)));
}

namespace native_openmp {
void add_fork_join(Comparison &comparison, Meeting &meeting);
void add_loops(Comparison &comparison, const Loop &loop);
Call static_loop(const UniformLoop &loop);
} // namespace native_openmp

namespace llvm_openmp {
void add_fork_join(Comparison &comparison, Meeting &meeting);
void add_loops(Comparison &comparison, const Loop &loop);
Call static_loop(const UniformLoop &loop);
} // namespace llvm_openmp

void add_tbb_loops(Comparison &comparison, const Loop &loop);

/// Only with HAVE_PTHREADPOOL. The loop runs in tiles of @p tile, during the team's turn.
extern const Team pthreadpool_team;
Call pthreadpool_loop(const UniformLoop &loop, int64_t tile);

} // namespace bench

#endif
