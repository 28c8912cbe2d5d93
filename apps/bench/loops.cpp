// L1 and L2: fork and join, and loops of several shapes.
#include "loops.h"

#include <algorithm>
#include <random>

namespace bench {
namespace {

template <class Flat> void run_serial(const Flat &loop)
{
    for (int64_t k = 0; k < loop.count; k++)
        loop(k * Flat::stride);
}

void run_serial(const NestedLoop &loop)
{
    run_serial(loop.inner);
}

template <class Flat> void run_ours(tdw_runtime *runtime, const Flat &loop)
{
    tideway_for<Flat::stride>(runtime, 0, loop.count * Flat::stride, loop);
}

void run_ours(tdw_runtime *runtime, const NestedLoop &loop)
{
    auto run_row = [&](int64_t row) {
        tideway_for(runtime, loop.row_start[row], loop.row_start[row + 1], loop.inner);
    };
    tideway_for(runtime, 0, loop.rows, run_row);
}

void compare(Harness &harness, const char *name, LoopData &data, int64_t count, const Loop &loop)
{
    if (!harness.wants_case(name))
        return;
    Comparison comparison(harness, name, double(count));
    const Call serial = [&] { std::visit([](const auto &shape) { run_serial(shape); }, loop); };
    data.check(comparison, serial);
    comparison.baseline(serial);
    std::visit(
        [&](const auto &shape) { comparison.ours([&] { run_ours(harness.runtime(), shape); }); },
        loop);
    native_openmp::add_loops(comparison, loop);
#ifdef HAVE_LIBOMP
    llvm_openmp::add_loops(comparison, loop);
#else
    comparison.missing("libomp");
#endif
#ifdef HAVE_TBB
    add_tbb_loops(comparison, loop);
#else
    comparison.missing("tbb");
#endif
    comparison.measure();
}

} // namespace

void measure_fork_join(Harness &harness)
{
    if (!harness.wants_case("fork-join"))
        return;
    Meeting meeting(team_size());
    Comparison comparison(harness, "fork-join", 1);
    comparison.check([&] { meeting.reset(); }, [&] { return meeting.all_took_part(); });
    comparison.ours([&] { tideway_for(harness.runtime(), 0, meeting.count(), meeting); });
    native_openmp::add_fork_join(comparison, meeting);
#ifdef HAVE_LIBOMP
    llvm_openmp::add_fork_join(comparison, meeting);
#else
    comparison.missing("libomp");
#endif
    comparison.measure();
}

void measure_loops(Harness &harness)
{
    LoopData light(harness.size(1000000));
    const int64_t all = light.count(), third = all / StridedLoop::stride;
    compare(harness, "uniform", light, all, light.uniform());
    compare(harness, "strided", light, third,
            StridedLoop{{third, light.in.data(), light.out.data()}});

    LoopData heavy(harness.size(10000));
    const int64_t count = heavy.count();
    compare(harness, "triangular", heavy, count,
            heavy.uneven([&](int64_t index) { return 400 * index / count; }));

    std::mt19937 random(1);
    compare(harness, "spiky", heavy, count,
            heavy.uneven([&](int64_t) { return random() % 200 == 0 ? 20000 : 20; }));

    const int64_t row_start[] = {0, count / 20, count / 8, count / 5, count / 3, count};
    compare(harness, "nested", heavy, count,
            NestedLoop{5, row_start, heavy.uneven([](int64_t) { return 50; })});
}

} // namespace bench
