// R1 to R5: reductions and scans.
#include "numeric.h"

#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace bench {
namespace {

struct Size {
    const char *name;
    int64_t count;
};

constexpr Size small{"1e3", 1000}, cached{"1e5", 100000}, large{"1e7", 10000000},
    huge{"1e8", 100000000};

template <class Value>
constexpr tdw_type type_of = std::is_integral_v<Value> ? TDW_TYPE_INT64 : TDW_TYPE_DOUBLE;

template <class Work>
void reduce_with_tideway(tdw_runtime *runtime, tdw_scope scope, Work work, tdw_operation operation)
{
    tdw_input input{};
    input.count = work.count;
    input.x = work.x;
    input.y = std::is_same_v<Work, Dot> ? work.y : nullptr;
    tdw_monoid monoid{};
    monoid.operation = operation;
    monoid.type = TDW_TYPE_DOUBLE;
    require(tdw_reduce(runtime, scope, &input, &monoid, nullptr, work.result));
}

template <class Work> void scan_with_tideway(tdw_runtime *runtime, tdw_scope scope, Work work)
{
    tdw_input input{};
    input.count = work.count;
    input.x = work.x;
    tdw_monoid monoid{};
    monoid.operation = TDW_OP_SUM;
    monoid.type = type_of<typename Work::Value>;
    tdw_output output{work.prefixes, work.count, 0, {}};
    require((Work::exclusive ? tdw_exclusive_scan : tdw_inclusive_scan)(
        runtime, scope, &input, &monoid, nullptr, &output, nullptr));
}

template <class Work, class Value> void scan_one_by_one(Work work, Value carry)
{
    for (int64_t k = 0; k < work.count; k++) {
        Value before = std::exchange(carry, carry + work.x[k]);
        work.prefixes[k] = Work::exclusive ? before : carry;
    }
}

// The directive's own scan, which only the compiler's own runtime can run.
template <class Work, class Value>
Value scan_in_parallel(Work work, int64_t first, int64_t end, Value carry)
{
#ifdef __clang_analyzer__ // clang-tidy 14 crashes on the directive in a template.
    return scan(work, first, end, carry);
#else
    SCAN_UNDER(parallel for simd);
#endif
}

template <class Any> void add_threaded_peers(Comparison &comparison, const Any &work)
{
    native_openmp::add_numeric(comparison, work);
#ifdef HAVE_LIBOMP
    llvm_openmp::add_numeric(comparison, work);
#else
    comparison.missing("libomp");
#endif
#ifdef HAVE_TBB
    add_tbb_numeric(comparison, work);
#else
    comparison.missing("tbb");
    comparison.missing("par_unseq");
#endif
}

void expect(Comparison &comparison, double *result, double expected, double tolerance = 0)
{
    comparison.check([=] { *result = NAN; },
                     [=] { return std::abs(*result - expected) <= tolerance; });
}

template <class Work, class Value>
void expect_prefixes(Comparison &comparison, Work work, Value start)
{
    auto spoil = [work] {
        for (int64_t k = 0; k < work.count; k += 61)
            work.prefixes[k] = -1;
    };
    comparison.check(spoil, [work, start] {
        bool right = work.prefixes[0] == start + (Work::exclusive ? 0 : work.x[0]);
        int64_t wrong = 0;
        for (int64_t k = 1; k < work.count; k++)
            wrong += work.prefixes[k] != work.prefixes[k - 1] + work.x[k - Work::exclusive];
        return right && wrong == 0;
    });
}

// A case whose arrays exist only if it is wanted.
template <class Compare>
void with_case(Harness &harness, const char *name, Size size, Compare compare)
{
    const std::string full_name = std::string(name) + "/" + size.name;
    if (!harness.wants_case(full_name))
        return;
    Comparison comparison(harness, full_name, 1);
    compare(comparison, harness.fixed_size(size.count));
}

template <class Work> void compare_reduction(Harness &harness, const char *name, Size size)
{
    with_case(harness, name, size, [&](Comparison &comparison, int64_t count) {
        const auto x = whole_numbers<double>(count);
        const auto y = whole_numbers<double>(std::is_same_v<Work, Dot> ? count : 0);
        double result = 0, expected = Work::identity;
        Work work{};
        static_cast<Arrays &>(work) = {count, x.data(), y.data(), &result};
        for (int64_t k = 0; k < count; k++)
            expected = Work::combine(expected, work.at(k));
        expect(comparison, &result, expected);
        comparison.ours([&harness, work] {
            reduce_with_tideway(harness.runtime(), TDW_SCOPE_THREADS, work, Work::operation);
        });
        comparison.peer("serial/simd", caller_team,
                        [work] { *work.result = fold(work, 0, work.count, Work::identity); });
        add_threaded_peers(comparison, Reduction(work));
        comparison.measure();
    });
}

void compare_reductions(Harness &harness, Size size)
{
    compare_reduction<Sum>(harness, "sum", size);
    compare_reduction<Dot>(harness, "dot", size);
    compare_reduction<Min>(harness, "min", size);
}

template <class Value, bool Exclusive>
void compare_scan(Harness &harness, const char *name, Size size)
{
    with_case(harness, name, size, [&](Comparison &comparison, int64_t count) {
        const auto x = whole_numbers<Value>(count);
        auto prefixes = x;
        const Scan<Value, Exclusive> work{count, x.data(), prefixes.data()};
        expect_prefixes(comparison, work, Value(0));
        comparison.ours(
            [&harness, work] { scan_with_tideway(harness.runtime(), TDW_SCOPE_THREADS, work); });
        comparison.peer("serial/simd", caller_team,
                        [work] { scan(work, 0, work.count, Value(0)); });
        comparison.peer("serial/plain", caller_team, [work] { scan_one_by_one(work, Value(0)); });
        comparison.peer(native_openmp::name() + "/inscan", native_openmp::team,
                        [work] { scan_in_parallel(work, 0, work.count, Value(0)); });
        add_threaded_peers(comparison, AnyScan(work));
        comparison.measure();
    });
}

void compare_scans(Harness &harness, Size size)
{
    compare_scan<int64_t, false>(harness, "inclusive-int64", size);
    compare_scan<int64_t, true>(harness, "exclusive-int64", size);
    compare_scan<double, false>(harness, "inclusive-double", size);
    compare_scan<double, true>(harness, "exclusive-double", size);
}

// Values with full significands and both signs, over twelve binary orders of magnitude.
std::vector<double> measurements(int64_t count, unsigned seed)
{
    std::mt19937_64 random(seed);
    std::vector<double> values(size_t(count), 0);
    for (double &value : values) {
        uint64_t bits = random();
        value = double(int64_t(bits)) * 0x1p-63 * double(1U << bits % 12);
    }
    return values;
}

template <class Work> void compare_reproducible(Harness &harness, const char *name)
{
    with_case(harness, name, huge, [&](Comparison &comparison, int64_t count) {
        const auto x = measurements(count, 1);
        const auto y = measurements(std::is_same_v<Work, Dot> ? count : 0, 2);
        double result = 0, magnitude = 0;
        long double expected = 0;
        Work work{};
        static_cast<Arrays &>(work) = {count, x.data(), y.data(), &result};
        for (int64_t k = 0; k < count; k++) {
            expected += work.at(k);
            magnitude += std::abs(work.at(k));
        }
        expect(comparison, &result, double(expected), 1e-13 * magnitude);
        auto with = [&harness, work](tdw_operation operation) {
            return [=, &harness] {
                reduce_with_tideway(harness.runtime(), TDW_SCOPE_THREADS, work, operation);
            };
        };
        comparison.ours(with(TDW_OP_REPRODUCIBLE_SUM));
        comparison.peer("tideway/plain", caller_team, with(TDW_OP_SUM));
        comparison.measure();
    });
}

// What a careful program adds to a collective step, and Tideway always does.
void agree_on_status()
{
    int status = 0;
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

void compare_global_sum(Harness &harness, Size size)
{
    with_case(harness, "sum", size, [&](Comparison &comparison, int64_t count) {
        const auto x = whole_numbers<double>(count);
        double result = 0;
        const Sum work{{count, x.data(), nullptr, &result}};
        expect(comparison, &result, harness.ranks * std::accumulate(x.begin(), x.end(), 0.0));
        comparison.ours([&harness, work] {
            reduce_with_tideway(harness.runtime(), TDW_SCOPE_RANKS, work, TDW_OP_SUM);
        });
        comparison.peer("mpi", caller_team, [work] {
            double mine = fold(work, 0, work.count, 0.0);
            agree_on_status();
            MPI_Allreduce(&mine, work.result, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        });
        comparison.peer("mpi/status-in-sum", caller_team, [work] {
            double sum_and_failures[2] = {fold(work, 0, work.count, 0.0), 0};
            MPI_Allreduce(MPI_IN_PLACE, sum_and_failures, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
            *work.result = sum_and_failures[0];
        });
        comparison.measure();
    });
}

void compare_global_scan(Harness &harness, Size size)
{
    with_case(harness, "scan", size, [&](Comparison &comparison, int64_t count) {
        const auto x = whole_numbers<double>(count);
        auto prefixes = x;
        const Scan<double, false> work{count, x.data(), prefixes.data()};
        expect_prefixes(comparison, work, harness.rank * std::accumulate(x.begin(), x.end(), 0.0));
        comparison.ours(
            [&harness, work] { scan_with_tideway(harness.runtime(), TDW_SCOPE_RANKS, work); });
        comparison.peer("mpi", caller_team, [work, first = harness.rank == 0] {
            double mine = fold(work, 0, work.count, 0.0), carry = 0;
            agree_on_status();
            MPI_Exscan(&mine, &carry, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
            scan(work, 0, work.count, first ? 0 : carry);
        });
        comparison.measure();
    });
}

} // namespace

void measure_small_inputs(Harness &harness)
{
    compare_reductions(harness, small);
    compare_scans(harness, small);
}

void measure_scans(Harness &harness)
{
    compare_scans(harness, cached);
    compare_scans(harness, huge);
}

void measure_reductions(Harness &harness)
{
    compare_reductions(harness, cached);
    compare_reductions(harness, huge);
}

void measure_reproducible(Harness &harness)
{
    compare_reproducible<Sum>(harness, "sum");
    compare_reproducible<Dot>(harness, "dot");
}

void measure_over_ranks(Harness &harness)
{
    for (Size size : {small, large}) {
        compare_global_sum(harness, size);
        compare_global_scan(harness, size);
    }
}

} // namespace bench
