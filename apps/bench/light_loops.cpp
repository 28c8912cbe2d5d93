// L3: light vector loops, back to back, after serial work, and between OpenMP's regions.
#include "loops.h"

namespace bench {
namespace {

constexpr double serial_seconds = 0.001;

Call serial_loop(const UniformLoop &loop)
{
    return [loop] {
        for (int64_t index = 0; index < loop.count; index++)
            loop(index);
    };
}

// Each contender's loop is passed through `in_setting`.
template <class InSetting>
void add_contenders(Comparison &comparison, tdw_runtime *runtime, const UniformLoop &loop,
                    const InSetting &in_setting)
{
    comparison.ours(in_setting([runtime, loop] { tideway_for(runtime, 0, loop.count, loop); }));
    comparison.baseline(in_setting(serial_loop(loop)));
    comparison.peer(native_openmp::name() + "/static", native_openmp::team,
                    in_setting(native_openmp::static_loop(loop)));
#ifdef HAVE_PTHREADPOOL
    const int64_t share = (loop.count / team_size() + 63) / 64 * 64;
    comparison.peer("pthreadpool/static", pthreadpool_team,
                    in_setting(pthreadpool_loop(loop, share)));
    comparison.peer("pthreadpool/4096", pthreadpool_team, in_setting(pthreadpool_loop(loop, 4096)));
#else
    comparison.missing("pthreadpool");
#endif
}

// Only where the program has no regions of its own, which the other runtime would serve.
template <class InSetting>
void add_second_openmp([[maybe_unused]] Comparison &comparison,
                       [[maybe_unused]] const UniformLoop &loop,
                       [[maybe_unused]] const InSetting &in_setting)
{
#ifdef HAVE_LIBOMP
    comparison.peer(llvm_openmp::name() + "/static", llvm_openmp::team,
                    in_setting(llvm_openmp::static_loop(loop)));
#else
    comparison.missing("libomp");
#endif
}

template <class Compare>
void with_case(Harness &harness, const std::string &name, int64_t count, Compare compare)
{
    if (!harness.wants_case(name))
        return;
    LoopData data(harness.fixed_size(count));
    const UniformLoop loop = data.uniform();
    Comparison comparison(harness, name, 1);
    data.check(comparison, serial_loop(loop));
    compare(comparison, loop);
}

void compare_back_to_back(Harness &harness, const std::string &size, int64_t count)
{
    with_case(harness, "back-to-back/" + size, count, [&](auto &comparison, const auto &loop) {
        auto as_it_is = [](Call call) { return call; };
        add_contenders(comparison, harness.runtime(), loop, as_it_is);
        add_second_openmp(comparison, loop, as_it_is);
        comparison.measure();
    });
}

void compare_after_serial_work(Harness &harness, const std::string &size, int64_t count)
{
    with_case(harness, "after-1ms/" + size, count, [&](auto &comparison, const auto &loop) {
        double serial = 0;
        auto after_serial_work = [&serial](const Call &call) {
            return [&serial, call] {
                const double start = MPI_Wtime();
                double spent = 0;
                while (spent < serial_seconds)
                    spent = MPI_Wtime() - start;
                serial += spent;
                call();
            };
        };
        comparison.leave_out(&serial);
        add_contenders(comparison, harness.runtime(), loop, after_serial_work);
        add_second_openmp(comparison, loop, after_serial_work);
        comparison.measure();
    });
}

// The region counts too, as a second pool of threads may slow it.
void compare_between_regions(Harness &harness, const std::string &name, tdw_runtime *runtime,
                             int64_t count)
{
    with_case(harness, name, count, [&](auto &comparison, const auto &loop) {
        LoopData other(loop.count);
        auto after_region = [region =
                                 native_openmp::static_loop(other.uniform())](const Call &call) {
            return [region, call] {
                region();
                call();
            };
        };
        comparison.prepare(native_openmp::team.start);
        add_contenders(comparison, runtime, loop, after_region);
        comparison.measure();
    });
}

Runtime on_openmp_team()
{
    tdw_runtime_options options{};
    options.openmp = 1;
    options.threads = team_size();
    tdw_runtime *runtime = nullptr;
    require(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime));
    return Runtime(runtime);
}

} // namespace

void measure_light_loops(Harness &harness)
{
    const std::pair<const char *, int64_t> sizes[] = {
        {"1e4", 10007}, {"3e4", 30011}, {"1e5", 100003}, {"1e6", 1000003}};
    for (const auto &[size, count] : sizes)
        compare_back_to_back(harness, size, count);
    for (const auto &[size, count] : sizes)
        compare_after_serial_work(harness, size, count);
    for (const auto &[size, count] : sizes)
        compare_between_regions(harness, std::string("between-regions/") + size, harness.runtime(),
                                count);
    const Runtime on_team = on_openmp_team();
    for (const auto &[size, count] : sizes)
        compare_between_regions(harness, std::string("on-team/") + size, on_team.get(), count);
}

} // namespace bench
