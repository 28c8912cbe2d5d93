// Arrays, several reducers, boxes, segments and started reductions, from C++.
#include "languages/fixtures.hpp"

#include <numeric>

using namespace tideway;

namespace {

// 1, 2, 3 and so on, over all ranks.
std::vector<double> counting()
{
    std::vector<double> x(length);
    std::iota(x.begin(), x.end(), double(first_id() + 1));
    return x;
}

double sum_to(int64_t last)
{
    return double(last) * double(last + 1) / 2;
}

void a_body_fills_an_array_of_any_length(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    auto score = [](int index, auto *bins) { bins[index % 5] += 0.5; };
    std::vector<double> bins(5), none;
    parallel_reduce(runtime.all_ranks(), length, score, Each(bins).from(1));
    assert_true(bins == std::vector<double>(5, 1 + world_size() * 100.0));
    parallel_reduce(runtime, length, score, Each(bins, ReproducibleSum));
    assert_true(bins == std::vector<double>(5, 100));
    parallel_reduce(
        runtime.all_ranks(), length, [](int, double *) {}, Each(none));

    // Each block has an accumulator of its own.
    double blocks = 0;
    parallel_reduce(
        runtime, length, [](int, double &seen) { seen = 1; }, Sum(blocks).in_blocks(250));
    assert_true(blocks == 250);

    const int32_t rows[][2] = {{1, 8}, {7, 2}, {3, 4}};
    int64_t greatest[2] = {};
    reduce_rows(runtime.all_ranks(), 3, &rows[0][0], Each(greatest, Max<int64_t>));
    assert_true(greatest[0] == 7 && greatest[1] == 8);
}

void several_dots_take_one_call(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const std::vector<double> x = counting(), ones(length, 1);
    const std::vector<const double *> basis = {x.data(), ones.data()};
    double dots[2] = {}, three[3] = {};
    dot(runtime.all_ranks(), length, basis, ones.data(), Each(dots));
    assert_true(dots[0] == sum_to(all_nodes()) && dots[1] == double(all_nodes()));
    assert_int_equal(
        thrown_by([&] { dot(runtime.all_ranks(), length, basis, basis, Each(three)); }, "as many"),
        TDW_ERROR_ARGUMENT);
}

void several_reducers_share_a_pass(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const std::vector<double> x = counting();
    double sum = 0, exact = 0;
    float greatest = 0;
    Located<double> least{};
    reduce(runtime.all_ranks(), length, x.data(), Max(greatest), Sum(sum).from(2),
           MinLocation(least), ReproducibleSum(exact));
    assert_true(greatest == float(all_nodes()) && sum == 2 + exact && exact == sum_to(all_nodes()));
    assert_true(least.value == 1 && least.location == 0);

    char last = 0;
    int parities[2] = {};
    auto keep_last = [](char left, char right) { return right ? right : left; };
    parallel_reduce(
        runtime.serial(), 26,
        [](int index, char &letter, int *counts, double &total) {
            letter = char('a' + index);
            counts[index % 2] += index;
            total += 1;
        },
        Associative(last, 0, keep_last), Each(parities), sum);
    assert_true(last == 'z' && parities[0] == 156 && parities[1] == 169 && sum == 26);

    auto fails = [](int index) { return index == 500 ? throw Mine{42} : 1; };
    assert_int_equal(thrown_by([&] { reduce(runtime, length, fails, sum, Max(greatest)); }), 42);
}

void boxes_reduce_in_two_and_three_dimensions(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    int64_t sum = 0, greatest = 0;
    parallel_reduce(
        runtime.all_ranks(), Box(Range(1, 11), 7), [](int i, int j, int64_t &to) { to += i + j; },
        sum);
    assert_int_equal(sum, world_size() * (7 * 55 + 10 * 21));
    parallel_reduce(
        runtime, Box(3, 4, Range(9, 0, -2)),
        [](auto i, auto j, auto k, auto &count, auto &most, Worker) {
            count++;
            most = std::max(most, 100 * i + 10 * j + k);
        },
        sum, Max(greatest));
    assert_true(sum == 60 && greatest == 239);
}

void segments_reduce_and_scan(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const std::vector<int> offsets = {0, 2, 2, 5};
    const double x[] = {1, 2, 3, 4, 5};
    std::vector<double> totals(3), prefixes(5), short_totals(2);
    reduce(runtime.all_ranks(), Segments(offsets), x, Each(totals).from(10));
    assert_true((totals == std::vector{10 + 3.0 * world_size(), 10.0, 10 + 12.0 * world_size()}));
    exclusive_scan(runtime, Segments(offsets), x, prefixes.data(), Each(totals));
    assert_true((prefixes == std::vector{0.0, 1.0, 0.0, 3.0, 7.0} && totals[2] == 12));
    inclusive_scan(
        runtime, Segments(offsets), [](int64_t k) { return double(k % 3); }, prefixes.data(),
        Max<double>);
    assert_true((prefixes == std::vector{0.0, 1.0, 2.0, 2.0, 2.0}));
    assert_int_equal(
        thrown_by([&] { reduce(runtime.all_ranks(), Segments(offsets), x, Each(short_totals)); },
                  "only 2 results"),
        TDW_ERROR_ARGUMENT);
}

void a_started_reduction_is_written_by_its_wait(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const std::vector<double> x = counting();
    double sum = -1, greatest = -1, product = -1;
    Pending both = reduce(runtime.all_ranks_start(), length, x.data(), sum, Max(greatest));
    Pending custom = reduce(
        runtime.all_ranks_start(), 1, [](int) { return 2.0; },
        Commutative(product, 1, std::multiplies<>()));
    assert_true(sum == -1 && product == -1);
    custom.wait();
    both.wait();
    both.wait();
    assert_true(sum == sum_to(all_nodes()) && greatest == double(all_nodes()));
    assert_true(product == double(1 << world_size()));

    reduce(runtime.all_ranks_start(), 1, x.data(), Min(sum)); // the temporary waits
    assert_true(sum == 1);

    auto fails = [](int, double &) {
        if (is_last_rank())
            throw Mine{42};
    };
    Pending failed = parallel_reduce(runtime.all_ranks_start(), 1, fails, sum);
    assert_int_equal(thrown_by([&] { failed.wait(); }), is_last_rank() ? 42 : TDW_CANCELLED);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_body_fills_an_array_of_any_length),
        cmocka_unit_test(several_dots_take_one_call),
        cmocka_unit_test(several_reducers_share_a_pass),
        cmocka_unit_test(boxes_reduce_in_two_and_three_dimensions),
        cmocka_unit_test(segments_reduce_and_scan),
        cmocka_unit_test(a_started_reduction_is_written_by_its_wait),
    };
    start_mpi();
    return stop_mpi(cmocka_run_group_tests(tests, nullptr, nullptr));
}
