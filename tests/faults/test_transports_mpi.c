/* What the library asks of MPI: which transport carries the notices, what happens when windows
 * fail, and that a rank's traffic and memory follow its neighbours. */
#include "base/common.h"
#include "faults/shortage.h"
#include "faults/spy.h"
#include "support/trial.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int64_t handles_before;

static int note_handles(void **state)
{
    (void)state;
    handles_before = spy.handles;
    return 0;
}

static int repair_mpi(void **state)
{
    (void)state;
    spy.refuse_shared_windows = spy.refuse_rma_windows = spy.lose_puts = spy.delay_sends = false;
    assert_int_equal(spy.handles, handles_before);
    assert_int_equal(spy.wildcard_receives, 0);
    return 0;
}

static tdw_runtime_info job_info(void)
{
    tdw_runtime *runtime = new_runtime(1, TDW_TRANSPORT_MESSAGE);
    tdw_runtime_info info;
    assert_ok(tdw_runtime_describe(runtime, &info));
    assert_ok(tdw_runtime_destroy(&runtime));
    return info;
}

struct traffic {
    tdw_graph_info graph;
    int64_t sends, puts; /* in the runs alone */
};

/* Run a grid in which each rank's neighbours are the ranks before and after it, in a ring. */
static struct traffic run_ring_and_destroy(tdw_runtime *runtime)
{
    struct trial trial;
    trial_of_grid(&trial, runtime, 3 * world_size() + 1, 4, CYCLIC);
    int64_t sends = spy.sends, puts = spy.puts;
    for (int run = 0; run < 3; run++)
        assert_ok(trial_run(&trial));
    struct traffic traffic = {trial.info, spy.sends - sends, spy.puts - puts};
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
    return traffic;
}

static void assert_only_messages(struct traffic traffic)
{
    assert_int_equal(traffic.graph.shared_neighbours + traffic.graph.rma_neighbours, 0);
    assert_true(traffic.graph.message_neighbours > 0 && traffic.sends > 0);
}

static void assert_refused(tdw_transport transport, const char *text)
{
    tdw_runtime *runtime;
    assert_fails(tdw_runtime_create(MPI_COMM_WORLD, &(tdw_runtime_options){.transport = transport},
                                    &runtime),
                 TDW_ERROR_UNSUPPORTED, text);
    assert_null(runtime);
}

static void auto_takes_messages_where_no_window_opens(void **state)
{
    (void)state;
    tdw_runtime_info info;
    spy.refuse_shared_windows = spy.refuse_rma_windows = true;
    tdw_runtime *runtime = new_runtime(2, TDW_TRANSPORT_AUTO);
    assert_ok(tdw_runtime_describe(runtime, &info));
    assert_non_null(strstr(info.transport_reason, "windows do not work"));
    assert_only_messages(run_ring_and_destroy(runtime));
}

static void forced_transport_refuses_where_no_window_opens(void **state)
{
    (void)state;
    spy.refuse_shared_windows = spy.refuse_rma_windows = true;
    assert_refused(TDW_TRANSPORT_SHARED, "the shared transport cannot work here, so use auto");
    assert_refused(TDW_TRANSPORT_RMA, "the rma transport cannot work here, so use auto");
}

/* MPICH has only 2,048 of those. */
static void live_graphs_take_no_communicator_or_window(void **state)
{
    (void)state;
    int64_t count = setting("TEST_GRAPHS", 20);
    struct model chain = model_grid(world_size(), 1, 1);
    struct trial *trials = zeroed(count, sizeof *trials);
    tdw_runtime *runtime = new_runtime(1, TDW_TRANSPORT_AUTO);
    int64_t handles = spy.handles, window_bytes = spy.window_bytes;
    for (int64_t k = 0; k < count; k++)
        trial_of_model(&trials[k], runtime, &chain, (struct layout){0}, 8);
    assert_int_equal(spy.handles, handles);
    assert_int_equal(spy.window_bytes, window_bytes);
    for (int64_t k = 0; k < count; k++) {
        assert_ok(trial_run(&trials[k]));
        trial_end(&trials[k]);
    }
    assert_ok(tdw_runtime_destroy(&runtime));
    free(trials);
    model_free(&chain);
}

static const char *const FILLER = "/dev/shm/filler";

static void leave_shared_memory(int64_t bytes)
{
    struct statvfs system;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) {
        int file = open(FILLER, O_CREAT | O_WRONLY | O_TRUNC | O_CLOEXEC, 0600);
        assert_int_equal(fstatvfs(file, &system), 0);
        int64_t room = (int64_t)(system.f_bavail * system.f_frsize);
        assert_true(room <= bytes || posix_fallocate(file, 0, room - bytes) == 0);
        close(file);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* It runs short before the runtime starts, when rings can still be made smaller, or only before the
 * first graph. */
static void auto_works_where_shared_memory_is_short(void **state)
{
    (void)state;
    static const int64_t rooms[] = {0, 1 << 16, 1 << 18, 1 << 20, 1 << 22};
    if (!getenv("TEST_OWN_SHM"))
        skip();
    for (size_t k = 0; k < 2 * TDW_COUNT(rooms); k++) {
        leave_shared_memory(k % 2 ? INT64_MAX : rooms[k / 2]);
        tdw_runtime *runtime = new_runtime(1, TDW_TRANSPORT_AUTO);
        leave_shared_memory(rooms[k / 2]);
        struct traffic traffic = run_ring_and_destroy(runtime);
        if (k / 2 == 0)
            assert_only_messages(traffic);
        if (rooms[k / 2] >= (k % 2 ? 1 << 22 : 1 << 20))
            assert_int_equal(traffic.graph.message_neighbours, 0);
    }
}

static void window_that_loses_puts_is_not_trusted(void **state)
{
    (void)state;
    if (!transport_works(TDW_TRANSPORT_RMA))
        skip();
    spy.lose_puts = world_rank() == 0;
    assert_refused(TDW_TRANSPORT_RMA, "lost a test put between ranks 0 and");
    assert_int_equal(run_ring_and_destroy(new_runtime(2, TDW_TRANSPORT_AUTO)).puts, 0);
}

static void ring_that_loses_puts_gives_way_to_messages(void **state)
{
    (void)state;
    if (!transport_works(TDW_TRANSPORT_RMA))
        skip();
    tdw_runtime *runtime = new_runtime(2, TDW_TRANSPORT_RMA);
    spy.lose_puts = true;
    assert_only_messages(run_ring_and_destroy(runtime));
}

static void rma_carries_notices_by_puts_alone(void **state)
{
    (void)state;
    if (!transport_works(TDW_TRANSPORT_RMA))
        skip();
    struct traffic traffic = run_ring_and_destroy(new_runtime(2, TDW_TRANSPORT_RMA));
    assert_int_equal(traffic.graph.shared_neighbours + traffic.graph.message_neighbours, 0);
    assert_int_equal(traffic.sends, 0);
    assert_true(traffic.puts > 0);
}

/* With two ranks on each host, each has one neighbour at home and one away. */
static struct traffic run_mixed_ring(bool slow_messages)
{
    tdw_runtime_info info = job_info();
    if (info.hosts == 1 || info.host_ranks != 2)
        skip();
    spy.delay_sends = slow_messages;
    tdw_runtime *runtime = new_runtime(2, TDW_TRANSPORT_AUTO);
    spy.delay_sends = false;
    struct traffic traffic = run_ring_and_destroy(runtime);
    assert_int_equal(traffic.graph.shared_neighbours, 1);
    assert_int_equal(traffic.graph.rma_neighbours + traffic.graph.message_neighbours, 1);
    /* Notices go to the next rank, which for an odd one is away. */
    assert_int_equal(traffic.sends + traffic.puts > 0, world_rank() % 2);
    return traffic;
}

static void auto_mixes_transports_in_one_job(void **state)
{
    (void)state;
    run_mixed_ring(false);
}

static void auto_takes_rma_between_hosts_where_messages_are_slow(void **state)
{
    (void)state;
    if (!transport_works(TDW_TRANSPORT_RMA))
        skip();
    struct traffic traffic = run_mixed_ring(true);
    assert_int_equal(traffic.graph.rma_neighbours, 1);
    assert_int_equal(traffic.sends, 0);
}

static void hosts_set_their_clocks_with_no_wildcard_receive(void **state)
{
    (void)state;
    if (job_info().hosts == 1)
        skip();
    tdw_runtime *runtime;
    tdw_runtime_options options = {.threads = 1, .trace = "/dev/null"};
    assert_ok(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime));
    assert_ok(tdw_runtime_destroy(&runtime));
    assert_int_equal(spy.wildcard_receives, 0);
}

static int tell_bystander(void *context, const tdw_batch *batch)
{
    struct trial *trial = context;
    TDW_FOR_EACH_NODE(node, batch)
        if (trial->id[node] == trial->info.global_nodes - 1)
            MPI_Send(NULL, 0, MPI_BYTE, world_size() - 1, 0, MPI_COMM_WORLD);
    return trial_body(trial, batch);
}

/* The last rank owns nothing, and joins the run only once the others have run every level. Any
 * collective that a level waited for would therefore never complete. */
static void no_level_waits_for_a_collective(void **state)
{
    (void)state;
    enum { LEVELS = 500 };
    if (world_size() < 3)
        skip();
    tdw_runtime *runtime = new_runtime(1, TDW_TRANSPORT_AUTO);
    struct model chain = model_grid(LEVELS, 1, 1);
    struct part part =
        part_create(&chain, (struct layout){.partition = CYCLIC, .naming = BY_NUMBER}, 1,
                    world_rank(), world_size() - 1);
    tdw_graph *graph;
    struct trial trial;
    assert_ok(tdw_graph_create(runtime, &part.spec, &graph));
    trial_start(&trial, graph, 0, 8, false);
    for (int run = 0; run < 2; run++) {
        MPI_Request told = MPI_REQUEST_NULL;
        if (is_last_rank())
            MPI_Irecv(NULL, 0, MPI_BYTE, (LEVELS - 1) % world_rank(), 0, MPI_COMM_WORLD, &told);
        wait_for(&told);
        trial_prepare(&trial);
        assert_ok(trial_check(&trial, tdw_graph_run(graph, tell_bystander, &trial)));
        assert_ok(tdw_graph_plan(graph, 0));
    }
    trial_end(&trial);
    part_free(&part);
    model_free(&chain);
    assert_ok(tdw_runtime_destroy(&runtime));
}

enum { HEAP_BYTES, WINDOW_BYTES, SENDS, COSTS };

static int pass(void *context, const tdw_batch *batch)
{
    (void)context;
    (void)batch;
    return 0;
}

/* The most that any rank spends on building and running a chain with 100 nodes on each. */
static void measure_chain(MPI_Comm communicator, tdw_transport transport, int64_t cost[COSTS])
{
    enum { NODES = 100 };
    tdw_runtime *runtime;
    tdw_graph *graph;
    assert_ok(tdw_runtime_create(
        communicator, &(tdw_runtime_options){.threads = 1, .transport = transport}, &runtime));
    int64_t first = (int64_t)tdw_runtime_rank(runtime) * NODES, row_start[NODES + 1] = {0};
    int64_t after[NODES];
    for (int64_t row = 0; row < NODES; row++) {
        after[row_start[row]] = first + row - 1;
        row_start[row + 1] = row_start[row] + (first + row > 0);
    }
    tdw_graph_spec spec = {.nodes = NODES, .row_start = row_start, .after = after};
    heap.requested_bytes = spy.window_bytes = spy.sends = 0;
    assert_ok(tdw_graph_create(runtime, &spec, &graph));
    assert_ok(tdw_graph_run(graph, pass, NULL));
    assert_ok(tdw_graph_destroy(&graph));
    cost[HEAP_BYTES] = heap.requested_bytes;
    cost[WINDOW_BYTES] = spy.window_bytes;
    cost[SENDS] = spy.sends;
    assert_ok(tdw_runtime_destroy(&runtime));
    MPI_Allreduce(MPI_IN_PLACE, cost, COSTS, MPI_INT64_T, MPI_MAX, communicator);
}

static void memory_and_messages_follow_the_neighbours_not_the_job(void **state)
{
    (void)state;
    enum { FEW = 4 };
    if (world_size() <= FEW || job_info().hosts > 1)
        skip();
    MPI_Comm few;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() / FEW, 0, &few);
    const tdw_transport transports[] = {TDW_TRANSPORT_SHARED, TDW_TRANSPORT_MESSAGE};
    for (size_t k = 0; k < TDW_COUNT(transports); k++) {
        int64_t small[COSTS], whole[COSTS];
        measure_chain(few, transports[k], small);
        measure_chain(MPI_COMM_WORLD, transports[k], whole);
        for (int cost = 0; cost < COSTS && world_rank() == 0; cost++) {
            static const char *const names[] = {"bytes allocated", "bytes of windows", "messages"};
            print_message("%s by %s: %lld on %d ranks, %lld on %d\n", names[cost],
                          tdw_transport_name(transports[k]), (long long)small[cost], FEW,
                          (long long)whole[cost], world_size());
            assert_in_range(whole[cost], 0, small[cost]);
        }
    }
    MPI_Comm_free(&few);
}

#define spied_test(test) cmocka_unit_test_setup_teardown(test, note_handles, repair_mpi)

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        spied_test(auto_takes_messages_where_no_window_opens),
        spied_test(forced_transport_refuses_where_no_window_opens),
        spied_test(live_graphs_take_no_communicator_or_window),
        spied_test(auto_works_where_shared_memory_is_short),
        spied_test(window_that_loses_puts_is_not_trusted),
        spied_test(ring_that_loses_puts_gives_way_to_messages),
        spied_test(rma_carries_notices_by_puts_alone),
        spied_test(auto_mixes_transports_in_one_job),
        spied_test(auto_takes_rma_between_hosts_where_messages_are_slow),
        spied_test(hosts_set_their_clocks_with_no_wildcard_receive),
        spied_test(no_level_waits_for_a_collective),
        spied_test(memory_and_messages_follow_the_neighbours_not_the_job),
    };
    return stop_mpi(world_size() > 1 && cmocka_run_group_tests(tests, NULL, NULL));
}
