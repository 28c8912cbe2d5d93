// Rows and run sets in C++: what they check, what they keep alive, and where exceptions come out.
#include "languages/fixtures.hpp"

#include <numeric>
#include <thread>

using namespace tideway;

namespace {

// This rank's rows of a tridiagonal matrix.
template <class Index> struct Tridiagonal {
    std::vector<Index> row_start{0}, column;

    Tridiagonal()
    {
        for (int64_t id = first_id(); id < first_id() + length; id++) {
            for (int64_t k = std::max<int64_t>(id - 1, 0); k <= std::min(id + 1, all_nodes() - 1);
                 k++)
                column.push_back(Index(k));
            row_start.push_back(Index(column.size()));
        }
    }
};

// Each node gets one more than its predecessor has.
auto counter(const Graph &graph, std::vector<int64_t> &x)
{
    x.assign(graph.slot_count(), 0);
    return [&x, start = graph.row_start(), slot = graph.slots()](size_t node) {
        x[node] = 1;
        for (int edge = start[node]; edge < start[node + 1]; edge++)
            x[node] += slot[edge] >= 0 ? x[size_t(slot[edge])] : 0;
    };
}

int64_t first_count(Graph &graph)
{
    std::vector<int64_t> x;
    const auto body = counter(graph, x);
    graph.carry(x);
    parallel_for(graph, body);
    return x[0];
}

void a_triangle_is_taken_from_rows_of_any_type(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const Tridiagonal<int> narrow;
    const Tridiagonal<size_t> wide;
    tdw_graph_spec spec{};
    spec.rows = TDW_ROWS_LEND;
    spec.triangle = TDW_TRIANGLE_LOWER;
    Graph lower(runtime, Rows(narrow.row_start, wide.column, spec).weights(std::vector(length, 2)));
    assert_ptr_equal(lower.row_start(), narrow.row_start.data());
    assert_int_equal(first_count(lower), first_id() + 1);

    // Lent temporaries last as long as the graph and its reverse.
    std::vector<int64_t> ids(length);
    std::iota(ids.begin(), ids.end(), first_id());
    spec.triangle = TDW_TRIANGLE_UPPER;
    Graph upper(runtime, Rows(Tridiagonal<int>().row_start, Tridiagonal<unsigned>().column, spec)
                             .ids(std::move(ids)));
    assert_int_equal(first_count(upper), all_nodes() - first_id());
    upper = upper.reverse();
    assert_int_equal(first_count(upper), first_id() + 1);
    assert_int_equal(upper.ids()[5], first_id() + 5);
    assert_int_equal(upper.reversed_entries()[upper.row_start()[5]], 2);
}

void a_fault_in_one_ranks_rows_is_thrown_on_all(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const Tridiagonal<int> matrix;
    const std::vector<int64_t> per_row(length - is_last_rank());
    const std::vector<int64_t> per_entry(matrix.column.size() - is_last_rank());
    const std::vector<int64_t> huge(matrix.column.size(), is_last_rank() ? int64_t(1) << 32 : 0);
    auto rows = [&] { return Rows(matrix.row_start, matrix.column); };
    auto refuses = [&](const Rows &given, const char *text) {
        return thrown_by([&] { Graph(runtime, given); }, text) == TDW_ERROR_ARGUMENT;
    };
    assert_true(refuses(rows().ids(per_row), "ids has 999"));
    assert_true(refuses(rows().weights(per_row), "weights has 999"));
    assert_true(refuses(rows().priorities(per_row), "priorities has 999"));
    assert_true(refuses(rows().ports(per_entry), "entries of ports"));
    assert_true(refuses(rows().lagged(per_entry), "entries of lagged"));
    assert_true(refuses(rows().edge_weights(per_entry), "entries of edge_weights"));
    assert_true(refuses(rows().ports(huge), "does not fit"));
}

void edge_weights_choose_where_a_ring_is_cut(void ** /*state*/)
{
    std::vector<int64_t> row_start(length + 1), after(length);
    std::vector<float> strength(length, 1);
    std::iota(row_start.begin(), row_start.end(), 0);
    for (int row = 0; row < length; row++)
        after[size_t(row)] = (first_id() + row + all_nodes() - 1) % all_nodes();
    strength[77] = is_last_rank() ? 0.001F : 1;
    tdw_graph_spec spec{};
    spec.cycles = TDW_CYCLES_LAG;
    const Graph ring(threaded_runtime(), Rows(row_start, after, spec).edge_weights(strength));
    assert_int_equal(ring.describe().global_lagged_edges, 1);
    if (is_last_rank())
        assert_int_equal(ring.ports().back().id, first_id() + 76);
}

// Graph k joins each node to the one k + 1 before it.
void give_stride(int index, Rows &rows)
{
    std::vector<int> row_start{0}, after;
    for (int id = int(first_id()); id < first_id() + length; id++) {
        if (id > index)
            after.push_back(id - index - 1);
        row_start.push_back(int(after.size()));
    }
    rows.assign(row_start, std::move(after));
}

void many_graphs_come_from_local_arrays(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    std::vector<int> ids(length);
    std::iota(ids.begin(), ids.end(), int(first_id()));
    std::vector<Graph> graphs = Graph::create_many(runtime, 3, ids, give_stride);
    for (int k = 0; k < 3; k++)
        assert_int_equal(first_count(graphs[size_t(k)]), first_id() / (k + 1) + 1);

    tdw_graph_spec spec{};
    spec.rows = TDW_ROWS_DISCARD;
    spec.expected_runs = 10;
    graphs = Graph::create_many(runtime, 2, length, give_stride, spec);
    assert_null(graphs[1].slots());
    int64_t nodes = 0;
    parallel_reduce(
        graphs[1], [](int, int64_t &sum) { sum++; }, nodes);
    assert_int_equal(nodes, all_nodes());

    auto short_weights = [](int index, Rows &rows) {
        give_stride(index, rows);
        rows.weights(std::vector<double>(length - (index == 1 && is_last_rank())));
    };
    auto throws = [](int index, Rows &rows) {
        return index == 1 && is_last_rank() ? throw Mine{42} : give_stride(index, rows);
    };
    assert_int_equal(
        thrown_by([&] { Graph::create_many(runtime, 3, length, short_weights); }, "weights"),
        TDW_ERROR_ARGUMENT);
    assert_int_equal(thrown_by([&] { Graph::create_many(runtime, 3, length, throws); }),
                     is_last_rank() ? 42 : TDW_CANCELLED);
    assert_int_equal(thrown_by([&] { Graph::create_many(runtime, 3, length + 1, give_stride); }),
                     TDW_ERROR_ARGUMENT);
}

void a_set_keeps_its_graphs_and_bodies_until_the_wait(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    std::vector<int64_t> up, down;
    std::weak_ptr<int> watched;
    int64_t total = -1, highest = -1;
    RunSet set(runtime);
    {
        const Graph forward = chain(runtime), backward = forward.reverse();
        const auto count_up = counter(forward, up), count_down = counter(backward, down);
        const auto token = std::make_shared<int>(1);
        watched = token;
        const Run first = set.start(forward, count_up, RunOptions().payload(Payload(up)));
        auto add = [&up, &down, count_down, token](size_t node, int64_t &sum, int64_t &most) {
            count_down(node);
            sum += *token * (up[node] + down[node]);
            most = std::max(most, down[node]);
        };
        const Run second = set.start_reduce(
            backward, add, RunOptions().payload(Payload(down)).follows(first).follows(Run()), total,
            Max(highest));
        assert_int_equal(second.number(), 2);
    }
    RunSet moved = std::move(set);
    while (!moved.test())
        std::this_thread::yield();
    assert_false(watched.expired());
    moved.wait();
    assert_true(watched.expired());
    assert_int_equal(total, all_nodes() * (all_nodes() + 1));
    assert_int_equal(highest, all_nodes());
}

void an_exception_comes_out_of_the_wait_and_names_its_node(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const Graph graph = chain(runtime);
    RunSet set(runtime, 2);
    auto nothing = [](int) {};
    auto wait = [&] { set.wait(); };
    int result = -1;
    set.start_reduce(
        graph, [](int, int &sum) { sum++; }, {}, result);
    set.start(graph, [](int node) {
        if (is_last_rank() && node == 7)
            throw Error(TDW_ERROR_PIVOT, "a zero pivot");
    });
    assert_int_equal(thrown_by(wait, "a zero pivot"),
                     is_last_rank() ? TDW_ERROR_PIVOT : TDW_CANCELLED);
    const tdw_cancellation why = runtime.cancellation().value();
    assert_int_equal(why.id, all_nodes() - length + 7);
    assert_int_equal(why.run, 2);
    assert_string_equal(why.reason, "a zero pivot");
    assert_int_equal(result, -1);

    set.start(graph, nothing, RunOptions().finish([](int) {
        if (is_last_rank())
            throw Mine{42};
    }));
    assert_int_equal(thrown_by(wait), is_last_rank() ? 42 : TDW_CANCELLED);
    assert_false(runtime.cancellation().has_value());

    auto pack = [](const tdw_port &, ArrayView<int>) { throw Mine{43}; };
    auto unpack = [](const tdw_port &, ArrayView<const int>) {};
    set.start(graph, nothing, RunOptions().payload(Payload<int>(1, pack, unpack)));
    assert_int_equal(thrown_by(wait), world_size() == 1   ? TDW_OK
                                      : world_rank() == 0 ? 43
                                                          : TDW_CANCELLED);

    RunSet other(runtime);
    set.start(graph, nothing, RunOptions().follows(other.start(graph, nothing)));
    assert_int_equal(thrown_by(wait, "another RunSet"), TDW_ERROR_ARGUMENT);
    other.wait();
}

void a_set_that_never_cancels_takes_only_bodies_that_cannot_throw(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const Graph graph = chain(runtime);
    tdw_run_set_options options{};
    options.never_cancels = 1;
    RunSet set(runtime, options);
    set.start(graph, [](int) {});
    assert_int_equal(thrown_by([&] { set.wait(); }, "noexcept"), TDW_ERROR_ARGUMENT);
    std::atomic<int> nodes{0};
    set.start(graph, [&](int) noexcept { nodes++; });
    set.start(graph, [&](auto, Worker) noexcept { nodes++; });
    set.wait();
    assert_int_equal(nodes, 2 * length);
}

void a_driven_run_can_name_its_node(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    Graph graph = chain(runtime);
    graph.begin_run();
    if (is_last_rank())
        graph.cancel(3, "no flux");
    for (int32_t node = 0; graph.pop_ready(node) != TDW_POP_DONE;)
        std::this_thread::yield();
    assert_int_equal(thrown_by([&] { graph.end_run(); }, "no flux"), TDW_CANCELLED);
    assert_int_equal(runtime.cancellation().value().node, 3);
}

void a_set_that_dies_before_its_wait_stops_its_runs(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const Graph graph = chain(runtime);
    for (const bool elsewhere : {false, true}) {
        std::optional<RunSet> set(runtime);
        set->start(graph, [seen = std::make_shared<int>()](int node) { *seen = node; });
        elsewhere ? std::thread([&] { set.reset(); }).join() : set.reset();
        auto run = [&] { parallel_for(graph, [](int) {}); };
        assert_int_equal(thrown_by(run, "not waited for"),
                         world_size() > 1 ? TDW_ERROR_USAGE : TDW_OK);
        assert_int_equal(thrown_by(run), TDW_OK);
    }
}

// The other ranks are outside Tideway until the thrower has reached its handler.
void unwinding_abandons_runs_without_the_other_ranks(void ** /*state*/)
{
    for (const bool driven : {false, true}) {
        auto work = [driven] {
            const Runtime runtime = threaded_runtime();
            Graph graph = chain(runtime);
            RunSet set(runtime);
            driven ? graph.begin_run() : void(set.start(graph, [](int) {}));
            if (world_rank() == 0)
                throw Mine{42};
            barrier();
            for (int32_t node = 0; driven && graph.pop_ready(node) == TDW_POP_NODE;)
                graph.complete(node);
            driven ? graph.end_run() : set.wait();
        };
        const int caught = thrown_by(work);
        if (world_rank() == 0)
            barrier();
        assert_true(world_rank() == 0 ? caught == 42 : caught != TDW_OK);
        barrier();
    }
}

} // namespace

FORGIVE_LEAKED_MPI_HANDLES

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_triangle_is_taken_from_rows_of_any_type),
        cmocka_unit_test(a_fault_in_one_ranks_rows_is_thrown_on_all),
        cmocka_unit_test(edge_weights_choose_where_a_ring_is_cut),
        cmocka_unit_test(many_graphs_come_from_local_arrays),
        cmocka_unit_test(a_set_keeps_its_graphs_and_bodies_until_the_wait),
        cmocka_unit_test(an_exception_comes_out_of_the_wait_and_names_its_node),
        cmocka_unit_test(a_set_that_never_cancels_takes_only_bodies_that_cannot_throw),
        cmocka_unit_test(a_driven_run_can_name_its_node),
        cmocka_unit_test(a_set_that_dies_before_its_wait_stops_its_runs),
        cmocka_unit_test(unwinding_abandons_runs_without_the_other_ranks),
    };
    start_mpi();
    return stop_mpi(cmocka_run_group_tests(tests, nullptr, nullptr));
}
