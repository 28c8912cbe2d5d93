// Arguments of awkward types and sizes give the right answer in C++, or an Error on every rank.
#include "languages/fixtures.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <pthread.h>

using namespace tideway;

namespace {

// How many indices a reduction visits, and their sum.
template <class Extent> std::array<int64_t, 2> visit(const Runtime &runtime, Extent extent)
{
    int64_t count = 0, sum = 0;
    parallel_reduce(
        runtime, extent, [](auto, auto &partial) { partial++; }, count);
    parallel_reduce(
        runtime, extent, [](auto index, auto &&partial) { partial += int64_t(index); }, sum);
    return {count, sum};
}

void ranges_of_mixed_signedness_keep_every_index(void ** /*state*/)
{
    using Found = std::array<int64_t, 2>;
    const Runtime runtime = threaded_runtime();
    assert_true((visit(runtime, Range(-2, size_t(1002))) == Found{1004, 501498}));
    assert_true((visit(runtime, Range(-500, 500U)) == Found{1000, -500}));
    assert_true((visit(runtime, Range(size_t(3), -2, -1)) == Found{5, 5}));
    assert_true((visit(runtime, Range<unsigned>(9, -3, -3)) == Found{4, 18}));
    assert_true((visit(runtime, Range<uint8_t>(0, 256)) == Found{256, 32640}));
    assert_true((visit(runtime, Range<int>(INT_MAX, INT_MAX + int64_t(1))) == Found{1, INT_MAX}));
    assert_true((visit(runtime, Range<unsigned>(-1, -1)) == Found{0, 0}));

    std::atomic<int> sum{0};
    parallel_for(runtime, Box(Range(-1, 2U), 2U), [&](int i, unsigned) { sum += 10 + i; });
    assert_int_equal(sum, 60);
}

void indices_that_do_not_fit_are_refused_before_any_runs(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const int64_t many = int64_t(1) << 32;
    const size_t wrapped = std::vector<int>().size() - 1;
    std::atomic<int> calls{0};
    auto loop = [&](auto extent, const auto &body) {
        return thrown_by([&] { parallel_for(runtime, extent, body); }, "fit");
    };
    assert_int_equal(loop(many, [&](int) { calls++; }), TDW_ERROR_ARGUMENT);
    assert_int_equal(loop(many, [&](int, Worker) { calls++; }), TDW_ERROR_ARGUMENT);
    assert_int_equal(loop(Range(-1, 5), [&](size_t) { calls++; }), TDW_ERROR_ARGUMENT);
    assert_int_equal(loop(Range<short>(0, 40000), [&](auto) { calls++; }), TDW_ERROR_ARGUMENT);
    assert_int_equal(loop(Box(2, many), [&](auto, int) { calls++; }), TDW_ERROR_ARGUMENT);
    assert_int_equal(loop(wrapped, [&](size_t) { calls++; }), TDW_ERROR_LIMIT);
    assert_int_equal(calls, 0);

    int sum = -1;
    auto fold = [&] {
        parallel_reduce(
            runtime.all_ranks(), is_last_rank() ? many : 1, [](int, auto &n) { n++; }, sum);
    };
    auto read = [&] {
        reduce(
            runtime.all_ranks(), is_last_rank() ? wrapped : 1, [](size_t) { return 1; }, sum);
    };
    assert_int_equal(thrown_by(fold, "fit"), TDW_ERROR_ARGUMENT);
    assert_int_equal(thrown_by(read, "fit"), TDW_ERROR_LIMIT);
    assert_int_equal(sum, -1);
}

void elements_are_converted_to_the_type_of_the_result(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const int64_t stock[] = {20, 21, 9};
    double total = 0;
    reduce(runtime.all_ranks(), 3, stock, Commutative(total, 0, std::plus<double>()));
    assert_true(total == 50 * world_size());
    reduce(runtime, 3, stock, Max(total));
    assert_true(total == 21);

    const float levels[] = {1, 5, 2};
    std::array<int, 3> highest{};
    int last = 0;
    inclusive_scan(runtime, 3, levels, highest.data(),
                   Associative(last, 0, [](int a, int b) { return std::max(a, b); }));
    assert_true((highest == std::array{1, 5, 5}));

    const bool flags[] = {true, false, true};
    reduce(runtime, 3, flags, last);
    assert_int_equal(last, 2);
}

void elements_that_an_integer_cannot_hold_are_refused(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    auto refused = [&](auto element, auto result) {
        auto source = [element](int) { return element; };
        const int status = thrown_by([&] { reduce(runtime, 1, source, Max(result)); }, "hold");
        return status == TDW_ERROR_ARGUMENT && result == 7;
    };
    assert_true(refused(0.5, 7) && refused(2147483648.0F, 7) && refused(std::nan(""), 7));
    assert_true(refused(-1, 7U) && refused(-1, size_t(7)) && refused(int64_t(1) << 40, 7));
    assert_true(refused(UINT_MAX, 7) && refused(SIZE_MAX, int64_t(7)));
    assert_false(refused(-2147483648.0, 7) || refused(size_t(INT_MAX), 7) || refused(0, 7U));
}

void arrays_that_are_too_short_are_refused_on_every_rank(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const Scope all = runtime.all_ranks();
    const int count = is_last_rank() ? 3 : 2;
    int two[2] = {1, 1}, three[3] = {5, 5, 5}, total = -1;
    auto refused = [](const auto &work) { return thrown_by(work, "only 2") == TDW_ERROR_ARGUMENT; };
    assert_true(refused([&] { reduce(all, count, two, total); }));
    assert_true(refused([&] { dot(all, count, three, two, total); }));
    assert_true(refused([&] { inclusive_scan(all, count, three, two, total); }));
    assert_true(refused([&] { exclusive_scan(runtime, 3, two, three, total); }));
    assert_true(two[1] == 1 && three[0] == 5 && total == -1);

    const int *null = nullptr;
    assert_int_equal(thrown_by([&] { dot(all, 2, two, null, total); }, "null"), TDW_ERROR_ARGUMENT);
}

// Twice the size of the stack on which use_large_values() runs.
constexpr size_t small_stack = 1 << 20;
struct Tally {
    int64_t bin[2 * small_stack / sizeof(int64_t)];
};

Tally merge(const Tally &left, const Tally &right)
{
    Tally both = left;
    std::transform(both.bin, both.bin + 4, right.bin, both.bin, std::plus<>());
    return both;
}

void use_large_values(std::vector<int64_t> &found)
{
    const Runtime runtime(MPI_COMM_SELF);
    std::vector<Tally> tallies(3), prefixes(2);
    Tally &result = tallies[0], &zero = tallies[1], &start = tallies[2];
    start.bin[0] = 100;
    parallel_reduce(
        runtime, 16, [](int i, Tally &tally) { tally.bin[i % 4]++; },
        Commutative(result, zero, merge).from(start));
    found.push_back(result.bin[0]);
    inclusive_scan(
        runtime, 2, [&](int) -> const Tally & { return start; }, prefixes.data(),
        Associative(result, zero, merge));
    found.push_back(prefixes[1].bin[0]);

    // The one node reads itself through a lagged edge, so its payload is packed and unpacked.
    tdw_graph_spec spec{};
    spec.cycles = TDW_CYCLES_LAG;
    Graph graph(runtime, std::array{0, 1}, std::array{0}, spec);
    graph.carry_packed([&](int) { return merge(start, result); },
                       [&](int, const Tally &tally) { found.push_back(tally.bin[0]); });
    parallel_for(graph, [](int) {});
}

// This runs before MPI starts, so any thread may have a runtime.
void large_values_stay_off_the_stack(void ** /*state*/)
{
    std::vector<int64_t> found;
    pthread_attr_t attributes;
    pthread_t thread{};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, small_stack);
    auto work = [](void *context) -> void * {
        thrown_by([&] { use_large_values(*static_cast<std::vector<int64_t> *>(context)); });
        return nullptr;
    };
    assert_int_equal(pthread_create(&thread, &attributes, work, &found), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    assert_true((found == std::vector<int64_t>{104, 200, 300}));
}

} // namespace

int main()
{
    const CMUnitTest before_mpi[] = {cmocka_unit_test(large_values_stay_off_the_stack)};
    const CMUnitTest tests[] = {
        cmocka_unit_test(ranges_of_mixed_signedness_keep_every_index),
        cmocka_unit_test(indices_that_do_not_fit_are_refused_before_any_runs),
        cmocka_unit_test(elements_are_converted_to_the_type_of_the_result),
        cmocka_unit_test(elements_that_an_integer_cannot_hold_are_refused),
        cmocka_unit_test(arrays_that_are_too_short_are_refused_on_every_rank),
    };
    const int failures = cmocka_run_group_tests(before_mpi, nullptr, nullptr);
    start_mpi();
    return stop_mpi(failures + cmocka_run_group_tests(tests, nullptr, nullptr));
}
