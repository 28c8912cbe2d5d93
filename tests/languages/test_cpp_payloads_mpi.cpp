// Seeded graphs with ports, ragged values and lagged edges, run under a bound on every transport,
// against a serial loop.
#include "languages/fixtures.hpp"

using namespace tideway;

namespace {

constexpr int ports = 3, entries = 3, longest = 3, runs = 5, sweeps = 3;

// The whole problem, which every rank knows.
struct Problem {
    uint64_t seed;
    int nodes = 30 * world_size();

    int draw(int a, int b, int bound) const
    {
        uint64_t state = (seed * 1000 + uint64_t(a)) * 1000 + uint64_t(b);
        return int(random_below(&state, bound));
    }
    int owner(int id) const { return draw(id, 0, world_size()); }
    int after(int id, int entry) const { return draw(id, 10 + entry, nodes); }
    int port(int id, int entry) const { return draw(id, 20 + entry, ports + 1) - 1; }
    bool lags(int id, int entry) const { return after(id, entry) >= id; }
    int size(int id, int at) const { return draw(id, 30 + at, longest + 1); }

    static int element(int inflow, int id, int at, int k, int run)
    {
        return (inflow + id + 7 * at + 3 * k + run) % 10007;
    }

    // What flows into each node in each sweep. A lagged value starts as its node's id.
    std::vector<std::vector<int>> inflows(int run) const
    {
        std::vector<std::vector<int>> found(sweeps, std::vector<int>(size_t(nodes)));
        for (int sweep = 0; sweep < sweeps; sweep++)
            for (int id = 0; id < nodes; id++)
                for (int entry = 0; entry < entries; entry++) {
                    const int from = after(id, entry), at = port(id, entry);
                    const int read = sweep - lags(id, entry);
                    for (int k = 0; at >= 0 && k < size(from, at); k++)
                        found[size_t(sweep)][size_t(id)] +=
                            read < 0 ? from
                                     : element(found[size_t(read)][size_t(from)], from, at, k, run);
                }
        return found;
    }
};

struct Part {
    const Problem &problem;
    std::vector<int> ids;
    Graph graph;
    std::vector<int> offsets{0}; // of each node's values, then of the other slots'
    int own = 0;                 // elements in one buffer

    static std::vector<int> ids_here(const Problem &problem)
    {
        std::vector<int> ids;
        for (int id = 0; id < problem.nodes; id++)
            if (problem.owner(id) == world_rank())
                ids.push_back(id);
        return ids;
    }

    Graph build(const Runtime &runtime) const
    {
        std::vector<int> row_start{0}, after, port, lagged;
        for (const int id : ids) {
            for (int entry = 0; entry < entries; entry++) {
                after.push_back(problem.after(id, entry));
                port.push_back(problem.port(id, entry));
                lagged.push_back(256 * problem.lags(id, entry));
            }
            row_start.push_back(int(after.size()));
        }
        return {runtime, Rows(row_start, after).ids(ids).ports(port).lagged(lagged)};
    }

    Part(const Runtime &runtime, const Problem &whole)
        : problem(whole), ids(ids_here(whole)), graph(build(runtime))
    {
        for (const int id : ids)
            for (int at = 0; at < ports; at++)
                offsets.push_back(offsets.back() + problem.size(id, at));
        own = offsets.back();
        const std::vector<tdw_port> others = graph.ports();
        for (size_t k = 0; k < graph.slot_count() - ids.size(); k++)
            offsets.push_back(offsets.back() + problem.size(int(others[k].id), others[k].port));
    }

    // A packer's values all have room for the longest.
    std::vector<int> first_lagged_values(bool packed) const
    {
        std::vector<int> values;
        const std::vector<tdw_port> all = graph.ports();
        for (size_t k = graph.slot_count() - ids.size(); k < all.size(); k++) {
            const int size = problem.size(int(all[k].id), all[k].port);
            values.insert(values.end(), size_t(size), int(all[k].id));
            values.insert(values.end(), size_t(packed ? longest - size : 0), 0);
        }
        return values;
    }
};

struct Direction {
    const Part &part;
    int run;
    std::vector<int> &values; // shared by all, a part for each buffer
    std::vector<int> ghosts, lagged;

    ArrayView<int> value(int slot, int at, int buffer)
    {
        const int nodes = int(part.ids.size());
        const auto number = size_t(slot < nodes ? slot * ports + at : nodes * ports + slot - nodes);
        const int start = part.offsets[number];
        return {slot < nodes ? values.data() + (buffer * part.own + start)
                             : ghosts.data() + (start - part.own),
                size_t(part.offsets[number + 1] - start)};
    }

    void solve(int node, int buffer)
    {
        const int id = part.ids[size_t(node)];
        int inflow = 0;
        for (int entry = 0; entry < entries; entry++)
            if (const int slot = part.graph.slots()[node * entries + entry]; slot >= 0)
                for (const int element : value(slot, part.problem.port(id, entry), buffer))
                    inflow += element;
        for (int at = 0; at < ports; at++)
            for (int k = 0; k < part.problem.size(id, at); k++)
                value(node, at, buffer)[size_t(k)] = Problem::element(inflow, id, at, k, run);
    }

    int count_wrong(const std::vector<int> &inflow, int buffer)
    {
        int wrong = 0;
        for (int node = 0; node < int(part.ids.size()); node++)
            for (int id = part.ids[size_t(node)], at = 0; at < ports; at++)
                for (int k = 0; k < part.problem.size(id, at); k++)
                    wrong += value(node, at, buffer)[size_t(k)] !=
                             Problem::element(inflow[size_t(id)], id, at, k, run);
        return wrong;
    }

    Payload<int> payload(bool packed)
    {
        auto pack = [this](const tdw_port &port, ArrayView<int> room) {
            const ArrayView<int> from = value(port.slot, port.port, port.buffer);
            return std::copy(from.begin(), from.end(), room.begin()) - room.begin();
        };
        auto unpack = [this](const tdw_port &port, ArrayView<const int> arrived) {
            const ArrayView<int> to = value(port.slot, port.port, 0);
            std::copy_n(arrived.begin(), std::min(to.size(), arrived.size()), to.begin());
        };
        if (packed)
            return Payload<int>(longest, pack, unpack).lagged(lagged).concurrent();
        auto locate = [this](const tdw_port &at) { return value(at.slot, at.port, at.buffer); };
        return Payload<int>::in_place(locate).lagged(lagged);
    }
};

void check_problem(const Runtime &runtime, const Problem &problem, int most_open, bool packed)
{
    const Part part(runtime, problem);
    std::vector<int> values(size_t(most_open) * size_t(part.own)), finished;
    std::vector<Direction> directions;
    directions.reserve(runs);
    for (int run = 0; run < runs; run++)
        directions.push_back({part, run, values,
                              std::vector<int>(size_t(part.offsets.back() - part.own)),
                              part.first_lagged_values(packed)});
    int wrong = 0;

    RunSet set(runtime, most_open);
    Run previous;
    for (int sweep = 0; sweep < sweeps; sweep++) {
        for (Direction &direction : directions) {
            auto finish = [&, inflow = problem.inflows(direction.run)[size_t(sweep)]](int buffer) {
                wrong += buffer >= most_open ? 1 : direction.count_wrong(inflow, buffer);
                finished.push_back(direction.run);
            };
            previous = set.start(
                part.graph, [&](int node, Worker worker) { direction.solve(node, worker.buffer); },
                RunOptions()
                    .payload(direction.payload(packed))
                    .finish(finish)
                    .finishes_after(previous));
        }
        set.wait();
        assert_int_equal(wrong, 0);
        assert_true(std::exchange(finished, {}) == std::vector<int>({0, 1, 2, 3, 4}));
    }
}

void ragged_and_lagged_ports_match_a_serial_loop(void ** /*state*/)
{
    for (const tdw_transport transport :
         {TDW_TRANSPORT_SHARED, TDW_TRANSPORT_RMA, TDW_TRANSPORT_MESSAGE}) {
        if (!transport_works(transport))
            continue;
        tdw_runtime_options options{};
        options.threads = threads_allowed(2);
        options.transport = transport;
        const Runtime runtime(MPI_COMM_WORLD, options);
        for (int seed = 0; seed < 6; seed++)
            check_problem(runtime, {uint64_t(10 * transport + seed)}, 1 + seed % 3, seed % 2 != 0);
        const tdw_statistics job = runtime.statistics().job;
        assert_in_range(job.most_open_runs, 1, 3);
        assert_int_equal(runtime.statistics().rank.waits, 6 * sweeps);
    }
}

void a_short_array_fails_the_run_on_every_rank(void ** /*state*/)
{
    Graph graph = chain(threaded_runtime());
    std::vector<double> own(length), room(length + 1), none;
    auto run_with = [&](const Payload<double> &payload, const char *text) {
        graph.carry(payload);
        return thrown_by([&] { parallel_for(graph, [](int) {}); }, text);
    };
    const int without_ghosts = world_size() > 1 ? TDW_ERROR_ARGUMENT : TDW_OK;
    assert_int_equal(run_with(Payload(own), "values"), without_ghosts);
    assert_int_equal(run_with(Payload(room).ghosts(none), "ghosts"), without_ghosts);
    assert_int_equal(run_with(Payload(room, 2), "too short"), TDW_ERROR_ARGUMENT);
    assert_int_equal(run_with(Payload(room, -5), "size"), TDW_ERROR_ARGUMENT);
    assert_int_equal(run_with(Payload(room, INT64_MAX), "size"), TDW_ERROR_LIMIT);
    assert_int_equal(run_with(Payload(ArrayView(own.data(), own.size())).ghosts(room), ""), TDW_OK);

    auto overfill = [](const tdw_port &, ArrayView<double>) { return SIZE_MAX; };
    auto ignore = [](const tdw_port &, ArrayView<const double>) {};
    assert_int_equal(run_with(Payload<double>(2, overfill, ignore), "packer"), without_ghosts);
}

void a_locators_exception_comes_out_of_the_run(void ** /*state*/)
{
    if (world_size() == 1)
        skip();
    Graph graph = chain(threaded_runtime());
    std::vector<double> value(2);
    graph.carry(Payload<double>::in_place([&](const tdw_port &) -> auto & {
        if (world_rank() == 0)
            throw Error(TDW_ERROR_LIMIT, "the locator threw");
        return value;
    }));
    assert_int_equal(thrown_by([&] { parallel_for(graph, [](int) {}); }, "the locator"),
                     world_rank() == 0 ? TDW_ERROR_LIMIT : TDW_ERROR_ARGUMENT);
}

// Each rank has one node, between the faces rank and rank + 1.
void faces_are_matched_in_containers_of_one_length(void ** /*state*/)
{
    const Runtime runtime = threaded_runtime();
    const std::vector<int64_t> faces{world_rank(), world_rank() + 1};
    std::vector<int64_t> nodes(2, world_rank());
    std::vector<int32_t> sides{0, 1};
    match_faces(runtime, faces, nodes, sides);
    assert_int_equal(nodes[0], std::max(world_rank() - 1, 0));
    assert_int_equal(sides[0], world_rank() > 0 ? 1 : -1);
    sides.resize(is_last_rank() ? 1 : 2);
    assert_int_equal(thrown_by([&] { match_faces(runtime, faces, nodes, sides); }, "differ"),
                     TDW_ERROR_ARGUMENT);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(ragged_and_lagged_ports_match_a_serial_loop),
        cmocka_unit_test(a_short_array_fails_the_run_on_every_rank),
        cmocka_unit_test(a_locators_exception_comes_out_of_the_run),
        cmocka_unit_test(faces_are_matched_in_containers_of_one_length),
    };
    start_mpi();
    return stop_mpi(cmocka_run_group_tests(tests, nullptr, nullptr));
}
