// Handles that die during unwinding, on another thread or in a forked child: the destructor does
// not wait, no worker is left, and no other rank hangs.
#include "languages/fixtures.hpp"

#include <filesystem>
#include <optional>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace tideway;

namespace {

// Agreements go through shared memory under the first, and through MPI under the second.
constexpr tdw_transport transports[] = {TDW_TRANSPORT_AUTO, TDW_TRANSPORT_MESSAGE};

Runtime runtime_on(MPI_Comm communicator, tdw_transport transport = TDW_TRANSPORT_AUTO)
{
    tdw_runtime_options options{};
    options.threads = threads_allowed(3);
    options.transport = transport;
    return Runtime(communicator, options);
}

int64_t count_threads()
{
    const std::filesystem::directory_iterator threads("/proc/self/task");
    return std::distance(begin(threads), end(threads));
}

// A thread that has been joined may stay in the list for a moment.
void assert_threads_fall_to(int64_t expected)
{
    for (int attempt = 0; attempt < 5000 && count_threads() > expected; attempt++)
        pause_for(1000);
    assert_true(count_threads() <= expected);
}

int sum_of_ones(const Runtime &runtime)
{
    const int one = 1;
    int sum = 0;
    reduce(runtime.all_ranks(), 1, &one, sum);
    return sum;
}

// The other ranks are outside Tideway until the thrower has reached its handler.
void unwinding_reaches_the_handler_without_the_other_ranks(void ** /*state*/)
{
    for (const tdw_transport transport : transports) {
        const int64_t threads = count_threads();
        auto work = [transport] {
            const Graph graph = chain(runtime_on(MPI_COMM_WORLD, transport));
            if (world_rank() == 0)
                throw Mine{42};
            barrier();
            parallel_for(graph, [](int) {});
        };
        const int caught = thrown_by(work, "rank 0 has left");
        if (world_rank() == 0)
            barrier();
        assert_int_equal(caught, world_rank() == 0 ? 42 : TDW_ERROR_USAGE);
        assert_threads_fall_to(threads);
        barrier();
    }
}

void an_array_without_room_for_ghosts_ends_every_rank(void ** /*state*/)
{
    auto work = [] {
        Graph graph = chain(threaded_runtime());
        std::vector<double> values(length);
        graph.carry(values);
        parallel_for(graph, [](int) {});
    };
    assert_int_equal(thrown_by(work, "too few"), world_size() > 1 ? TDW_ERROR_ARGUMENT : TDW_OK);
}

void a_rank_that_returns_early_strands_no_other(void ** /*state*/)
{
    for (const tdw_transport transport : transports) {
        const int64_t threads = count_threads();
        {
            const Runtime runtime = runtime_on(MPI_COMM_WORLD, transport);
            auto sum = [&] { sum_of_ones(runtime); };
            if (!is_last_rank()) {
                assert_int_equal(thrown_by(sum, "tdw_runtime_destroy"), TDW_ERROR_USAGE);
                assert_int_equal(thrown_by(sum, "has left"), TDW_ERROR_USAGE);
                assert_int_equal(thrown_by(sum, "has left"), TDW_ERROR_USAGE);
            }
        }
        assert_threads_fall_to(threads);
        barrier();
    }
}

int count_deletion(MPI_Comm /*communicator*/, int /*key*/, void *copies, void * /*context*/)
{
    --*static_cast<int *>(copies);
    return MPI_SUCCESS;
}

int count_copy(MPI_Comm /*old*/, int /*key*/, void * /*context*/, void *copies, void *copy,
               int *keep)
{
    ++*static_cast<int *>(copies);
    *static_cast<void **>(copy) = copies;
    *keep = 1;
    return MPI_SUCCESS;
}

// An attribute that follows every duplicate counts the communicators that are alive.
void abandoned_communicators_are_freed_by_the_next_runtime(void ** /*state*/)
{
    static int copies = 1;
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm counted = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &counted);
    MPI_Comm_create_keyval(count_copy, count_deletion, &key, nullptr);
    MPI_Comm_set_attr(counted, key, &copies);
    for (const tdw_transport transport : transports) {
        auto work = [&] {
            const Runtime runtime = runtime_on(counted, transport);
            assert_int_equal(sum_of_ones(runtime), world_size());
            throw Mine{42};
        };
        assert_int_equal(thrown_by(work), 42);
        assert_int_equal(thrown_by(work), 42);
    }
    assert_int_equal(sum_of_ones(runtime_on(counted)), world_size());
    MPI_Comm_free(&counted);
    MPI_Comm_free_keyval(&key);
    assert_int_equal(copies, 0);
}

void the_last_handle_may_die_on_another_thread(void ** /*state*/)
{
    std::thread([] {}).join(); // TSan starts a thread of its own with the first
    const int64_t threads = count_threads();
    for (const tdw_transport transport : transports) {
        std::optional<Runtime> alone = runtime_on(MPI_COMM_SELF);
        std::optional<Graph> graph = chain(runtime_on(MPI_COMM_WORLD, transport));
        std::thread([&] {
            alone.reset();
            graph.reset();
        }).join();
        assert_threads_fall_to(threads);
    }
    assert_int_equal(sum_of_ones(threaded_runtime()), world_size());
}

void a_forked_child_leaves_its_parents_runtime_alone(void ** /*state*/)
{
    std::optional<Runtime> runtime = threaded_runtime();
    std::optional<Graph> graph = chain(*runtime);
    int status = 0;
    if (world_rank() == 0) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(20);
            const int found = thrown_by([&] { sum_of_ones(*runtime); }, "forked child");
            graph.reset();
            runtime.reset();
            _exit(found == TDW_ERROR_USAGE ? 0 : 1);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
    }
    assert_int_equal(status, 0);
    parallel_for(*graph, [](int) {});
    assert_int_equal(sum_of_ones(*runtime), world_size());
}

} // namespace

FORGIVE_LEAKED_MPI_HANDLES

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(unwinding_reaches_the_handler_without_the_other_ranks),
        cmocka_unit_test(an_array_without_room_for_ghosts_ends_every_rank),
        cmocka_unit_test(a_rank_that_returns_early_strands_no_other),
        cmocka_unit_test(abandoned_communicators_are_freed_by_the_next_runtime),
        cmocka_unit_test(the_last_handle_may_die_on_another_thread),
        cmocka_unit_test(a_forked_child_leaves_its_parents_runtime_alone),
    };
    start_mpi();
    return stop_mpi(cmocka_run_group_tests(tests, nullptr, nullptr));
}
