// The C++ interface: lambdas, reducers, ownership and exceptions, on any number of ranks.
#include "languages/fixtures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

using namespace tideway;

namespace {

// A body that gives each node one more than its predecessor has.
auto counter(const Graph &graph, std::vector<int64_t> &values, int base = 0)
{
    values.assign(graph.slot_count(), 0);
    return [start = graph.row_start(), slot = graph.slots(), x = values.data(), base](int node) {
        const int row = node - base;
        x[row] = start[row] == start[row + 1] ? 1 : x[slot[start[row] - base] - base] + 1;
    };
}

void assert_counts_along(Graph &graph, int64_t last, int base = 0)
{
    std::vector<int64_t> values;
    auto body = counter(graph, values, base);
    graph.carry(values);
    parallel_for(graph, body);
    graph.carry(values, 0);
    assert_int_equal(values[length - 1], last);
}

void loops_visit_each_index_once(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    std::vector<int> visits(length);
    parallel_for(runtime, visits.size(), [&](size_t i) { visits[i] += 1; });
    parallel_for(runtime, Range(length - 1, -1, -3), [&](int i, Worker worker) {
        visits[size_t(i)] += worker.index < runtime.workers() && worker.depth == 0 ? 10 : 0;
    });
    parallel_for(runtime, Box(10, Range(0, 100, 2)),
                 [&](int64_t i, int64_t j) { visits[size_t(100 * i + j)] += 100; });
    parallel_for(runtime, Box(10, 10, 10),
                 [&](size_t i, size_t j, size_t k) { visits[100 * i + 10 * j + k] += 1000; });
    parallel_for(runtime, 0, [&](int) { visits.clear(); });
    for (size_t i = 0; i < length; i++)
        assert_int_equal(visits[i], 1001 + (i % 3 == 0 ? 10 : 0) + (i % 2 == 0 ? 100 : 0));
}

void reducers_combine_over_threads_and_ranks(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    const Range mine(first_id(), first_id() + length);
    auto add = [](int64_t i, int64_t &partial) { partial += i; };
    int64_t sum = -1;
    parallel_reduce(runtime, length, add, sum);
    assert_int_equal(sum, length * (length - 1) / 2);
    parallel_reduce(runtime.all_ranks(), mine, add, Sum<int64_t>(sum).from(7));
    assert_int_equal(sum, 7 + all_nodes() * (all_nodes() - 1) / 2);

    float least = 0;
    parallel_reduce(
        runtime.serial(), 0, [](int, float &) {}, Min(least));
    assert_true(std::isinf(least) && least > 0);

    double exact = 0;
    parallel_reduce(
        runtime.all_ranks(), 3,
        [](int i, ExactSum &partial) { partial += i == 1 ? 1.0 : (i - 1) * 1e100; },
        ReproducibleSum(exact));
    assert_true(exact == world_size());

    Located<float> peak{};
    reduce(
        runtime.all_ranks(), length, [](int i) { return i == 77 ? world_rank() + 1 : 0; },
        MaxLocation(peak));
    assert_true(peak.value == float(world_size()));
    assert_int_equal(peak.location, all_nodes() - length + 77);
}

void arrays_are_reduced_in_the_type_of_the_result(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    const std::vector<int> large(length, 1 << 30);
    int64_t sum = 0;
    reduce(runtime, large.size(), large.data(), sum);
    assert_int_equal(sum, int64_t(length) << 30);

    const unsigned bits[] = {7, 14, 6};
    unsigned common = 0, any = 0, odd = 0, product = 0;
    reduce(runtime, 3, bits, BitAnd(common));
    reduce(runtime, 3, bits, BitOr(any));
    reduce(runtime, 2, bits, BitXor(odd));
    reduce(runtime, 3, bits, Product(product));
    assert_true(common == 6 && any == 15 && odd == 9 && product == 588);

    const std::vector<std::complex<double>> units(length, {0, 1});
    std::complex<double> square;
    dot(runtime.all_ranks(), length, units.data(), units.data(), square);
    assert_true(square == double(-all_nodes()));
}

// x -> scale * x + shift, modulo 2^64. Composing these does not commute.
struct Affine {
    uint64_t scale, shift;
};

Affine compose(const Affine &first, const Affine &second)
{
    return {first.scale * second.scale, first.shift * second.scale + second.shift};
}

void scans_keep_the_order_of_all_ranks(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    std::vector<int> ones(length, 1);
    int total = 0;
    exclusive_scan(runtime.all_ranks(), length, ones.data(), ones.data(), Sum(total).from(5));
    assert_int_equal(ones[3], first_id() + 8);
    assert_int_equal(total, all_nodes() + 5);

    auto map_of = [](int64_t id) { return Affine{3, uint64_t(id)}; };
    std::vector<Affine> prefixes(length);
    Affine whole{}, expected{1, 0};
    inclusive_scan(
        runtime.all_ranks(), length, [&](int i) { return map_of(first_id() + i); }, prefixes.data(),
        Associative(whole, {1, 0}, compose));
    for (int64_t id = 0; id < all_nodes(); id++) {
        expected = compose(expected, map_of(id));
        if (id / length == world_rank())
            assert_int_equal(prefixes[size_t(id % length)].shift, expected.shift);
    }
    assert_int_equal(whole.shift, expected.shift);
}

void graphs_run_however_they_were_built(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    for (int base = 0; base < 2; base++) {
        tdw_graph_spec spec{};
        spec.base = base;
        Graph listed = chain(runtime, spec);
        assert_counts_along(listed, first_id() + length, base);
        listed.plan();
        assert_counts_along(listed, first_id() + length, base);
        assert_int_equal(listed.order().back(), length - 1 + base);
        assert_int_equal(listed.ids().front(), first_id() + base);

        Graph reversed = listed.reverse();
        assert_counts_along(reversed, all_nodes() - first_id() - length + 1, base);

        Graph generated = Graph::generate(
            runtime, length, [&](int row) { return first_id() + row > base; },
            [&](int row, int64_t *after) {
                std::fill_n(after, first_id() + row > base, first_id() + row - 1);
            },
            spec);
        assert_counts_along(generated, first_id() + length, base);
    }
}

void a_graph_reduces_over_all_ranks(void ** /*state*/)
{
    Graph graph = chain(threaded_runtime());
    int64_t nodes = 0;
    parallel_reduce(
        graph, [](int, int64_t &count, Worker) { count++; }, nodes);
    assert_int_equal(nodes, all_nodes());

    using Pair = std::array<int64_t, 2>;
    Pair by_parity{};
    auto add = [](const Pair &a, const Pair &b) { return Pair{a[0] + b[0], a[1] + b[1]}; };
    parallel_reduce(
        graph, [](size_t node, Pair &counts) { counts[node % 2]++; },
        Commutative(by_parity, {}, add));
    assert_true(by_parity[0] == all_nodes() / 2 && by_parity[1] == all_nodes() / 2);
}

void packed_payloads_follow_a_graph_that_moves(void ** /*state*/)
{
    Graph first = chain(threaded_runtime());
    std::vector<int64_t> values;
    auto body = counter(first, values);
    bool throws = true;
    first.carry_packed([&](size_t node) { return throws ? throw Mine{42} : -values[node]; },
                       [&](size_t slot, int64_t negated) { values[slot] = -negated; });
    const Graph moved = std::move(first);
    if (world_size() > 1)
        assert_int_equal(thrown_by([&] { parallel_for(moved, body); }),
                         world_rank() == 0 ? 42 : TDW_CANCELLED);
    throws = false;
    parallel_for(moved, body);
    assert_int_equal(values[length - 1], first_id() + length);
}

void the_caller_can_drive_a_graph(void ** /*state*/)
{
    Graph graph = chain(threaded_runtime());
    int32_t node = 0, next = 0;
    graph.begin_run();
    for (tdw_pop found; (found = graph.pop_ready(node)) != TDW_POP_DONE;) {
        if (found == TDW_POP_NODE) {
            assert_int_equal(node, next++);
            graph.complete(node);
        }
    }
    graph.end_run();
    assert_int_equal(next, length);

    graph.begin_run();
    graph.cancel();
    assert_int_equal(thrown_by([&] { graph.end_run(); }), TDW_CANCELLED);
}

void an_exception_during_a_driven_run_strands_no_rank(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    auto drive = [&] {
        Graph graph = chain(runtime);
        graph.begin_run();
        for (int32_t node = 0; graph.pop_ready(node) != TDW_POP_DONE;)
            if (world_rank() == 0)
                throw Mine{42};
        graph.end_run();
    };
    assert_int_equal(thrown_by(drive), world_rank() == 0 ? 42 : TDW_ERROR_USAGE);
    // The others' end_run() met the thrower's next collective call.
    if (world_rank() == 0 && world_size() > 1)
        assert_int_equal(thrown_by([&] { chain(runtime); }), TDW_ERROR_USAGE);
    Graph next = chain(runtime);
    assert_counts_along(next, first_id() + length);
}

void an_exception_cancels_the_call_and_reaches_the_caller(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    const bool is_last = is_last_rank();
    const int expected = is_last ? 42 : TDW_CANCELLED;
    auto last_throws = [&](int index) { return is_last && index == 5 ? throw Mine{42} : index; };

    Graph graph = chain(runtime);
    int highest = -1, sum = -1;
    auto run = [&] { parallel_for(graph, [&](int node) { highest = last_throws(node); }); };
    assert_int_equal(thrown_by(run), expected);
    assert_true(!is_last || highest == 4);
    assert_counts_along(graph, first_id() + length);

    auto add = [&](int index, int &partial) { partial += last_throws(index); };
    assert_int_equal(thrown_by([&] { parallel_reduce(graph, add, sum); }), expected);
    assert_int_equal(thrown_by([&] { parallel_reduce(runtime.all_ranks(), 9, add, sum); }),
                     expected);
    assert_int_equal(thrown_by([&] { reduce(runtime.all_ranks(), 9, last_throws, sum); }),
                     expected);
    assert_int_equal(sum, -1);

    auto inner = [&](int) { parallel_for(runtime, 100, [](int) { throw Mine{43}; }); };
    assert_int_equal(thrown_by([&] { parallel_for(runtime, 100, inner); }), 43);
}

void a_runtime_and_its_graphs_can_be_inspected(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    {
        Graph graph = chain(runtime);
        assert_counts_along(graph, first_id() + length);
        auto write = [&] { graph.write_dot(TDW_VIEW_PLAN, "no/such/folder.dot"); };
        assert_int_equal(thrown_by(write, "no/such/folder.dot"), TDW_ERROR_SYSTEM);
        assert_int_equal(thrown_by([&] { runtime.destroy(); }, "graphs"), TDW_ERROR_USAGE);
    }
    const Statistics totals = runtime.statistics();
    assert_int_equal(totals.rank.nodes, length);
    assert_int_equal(totals.job.nodes, all_nodes());
    assert_true(runtime.describe().host_ranks > 0);
    const Runtime copy = runtime;
    runtime.destroy();
    assert_null(copy.get());
}

void bad_input_throws_on_every_rank(void ** /*state*/)
{
    Runtime runtime = threaded_runtime();
    const std::vector<int64_t> one_row{0, 1}, own_id{world_rank()}, none;
    assert_int_equal(thrown_by([&] { Graph(runtime, one_row, own_id); }, "cycle"), TDW_ERROR_CYCLE);

    const std::vector<int64_t> overrun{0, world_rank() == 0 ? 2 : 0};
    assert_int_equal(thrown_by([&] { Graph(runtime, overrun, own_id); }, "after"),
                     TDW_ERROR_ARGUMENT);
    assert_int_equal(Graph(runtime, none, none).ids().size(), 0);

    Graph graph = chain(runtime);
    std::vector<double> one_per_slot(graph.slot_count());
    double too_short[length - 1];
    auto refuses = [&](auto &array, int64_t width, const char *text) {
        bool ran = false;
        auto carry_and_run = [&] {
            graph.carry(array, is_last_rank() ? width : 0);
            parallel_for(graph, [&](int) { ran = true; });
        };
        const int status = thrown_by(carry_and_run, text);
        assert_false(ran && is_last_rank());
        assert_counts_along(graph, first_id() + length);
        return status;
    };
    assert_int_equal(refuses(one_per_slot, 2, "too few"), TDW_ERROR_ARGUMENT);
    assert_int_equal(refuses(too_short, 1, "too few"), TDW_ERROR_ARGUMENT);
    assert_int_equal(refuses(one_per_slot, int64_t(1) << 61, "width"), TDW_ERROR_LIMIT);

    if (is_last_rank())
        runtime.defer_error(TDW_ERROR_SYSTEM, "no input");
    assert_int_equal(thrown_by([&] { runtime.statistics(); }, "no input"), TDW_ERROR_SYSTEM);
    assert_int_equal(
        thrown_by([&] { parallel_for(runtime, Range(0, 5, 0), [](int) {}); }, "stride"),
        TDW_ERROR_ARGUMENT);
}

} // namespace

FORGIVE_LEAKED_MPI_HANDLES

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(loops_visit_each_index_once),
        cmocka_unit_test(reducers_combine_over_threads_and_ranks),
        cmocka_unit_test(arrays_are_reduced_in_the_type_of_the_result),
        cmocka_unit_test(scans_keep_the_order_of_all_ranks),
        cmocka_unit_test(graphs_run_however_they_were_built),
        cmocka_unit_test(a_graph_reduces_over_all_ranks),
        cmocka_unit_test(packed_payloads_follow_a_graph_that_moves),
        cmocka_unit_test(the_caller_can_drive_a_graph),
        cmocka_unit_test(an_exception_during_a_driven_run_strands_no_rank),
        cmocka_unit_test(an_exception_cancels_the_call_and_reaches_the_caller),
        cmocka_unit_test(a_runtime_and_its_graphs_can_be_inspected),
        cmocka_unit_test(bad_input_throws_on_every_rank),
    };
    start_mpi();
    try {
        // As in many a user's main(), this is destroyed after MPI_Finalize().
        const Graph outlives_mpi = chain(threaded_runtime());
        return stop_mpi(cmocka_run_group_tests(tests, nullptr, nullptr));
    } catch (const std::exception &) {
        return 1;
    }
}
