/* No run waits for a thread that sleeps, or for a rank that has moved on. Each of these would hang.
 */
#include "support/trial.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

FORGIVE_LEAKED_MPI_HANDLES

enum { LARGE_BYTES = 1 << 20, UNTIL_ASLEEP_US = 30000 };

static int do_nothing(void *context, const tdw_batch *batch)
{
    (void)context, (void)batch;
    return 0;
}

static void barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    wait_for(&request);
}

static void test_until_done(tdw_run_set *set)
{
    for (int32_t done = 0; !done;)
        assert_ok(tdw_run_set_test(set, &done));
}

/* One node on each rank. Those of other ranks run after rank 0's. */
static tdw_graph *new_fan(tdw_runtime *runtime)
{
    int64_t row_start[] = {0, tdw_runtime_rank(runtime) > 0}, after[] = {0};
    tdw_graph *graph;
    assert_ok(tdw_graph_create(
        runtime, &(tdw_graph_spec){.nodes = 1, .row_start = row_start, .after = after}, &graph));
    return graph;
}

static int finish_slowly(void *context, int32_t buffer)
{
    (void)context, (void)buffer;
    pause_for(UNTIL_ASLEEP_US);
    return 0;
}

static int await_other_finishers(void *to_come, int32_t buffer)
{
    (void)buffer;
    atomic_fetch_sub((_Atomic int *)to_come, 1);
    while (atomic_load((_Atomic int *)to_come) > 0)
        pause_for(100);
    return 0;
}

/* One worker falls asleep during the first finisher, after which two more become due together. */
static void finishers_run_side_by_side_and_wake_a_worker(void **state)
{
    (void)state;
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_SELF, 2, 0);
    tdw_graph *graph = new_fan(runtime);
    _Atomic int to_come = tdw_runtime_workers(runtime);
    tdw_run_spec spec = {.body = do_nothing, .finish = finish_slowly, .context = (void *)&to_come};
    tdw_run_set *set;
    assert_ok(tdw_run_set_create(runtime, &(tdw_run_set_options){.concurrent_finishers = 1}, &set));
    assert_ok(tdw_graph_start(graph, set, &spec, NULL));
    spec.finish = await_other_finishers;
    spec.finishes_after = 1;
    for (int32_t k = 0; k < tdw_runtime_workers(runtime); k++)
        assert_ok(tdw_graph_start(graph, set, &spec, NULL));
    assert_ok(tdw_run_set_wait(set));
    assert_int_equal(to_come, 0);
    assert_ok(tdw_run_set_destroy(&set));
    assert_ok(tdw_graph_destroy(&graph));
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void rank_whose_start_failed_may_block_once_it_is_done(void **state)
{
    tdw_graph *graph = new_fan(*state);
    tdw_run_set *set;
    assert_ok(tdw_run_set_create(*state, NULL, &set));
    tdw_run_spec spec = {.body = world_rank() == 0 ? NULL : do_nothing};
    assert_ok(tdw_graph_start(graph, set, &spec, NULL));
    test_until_done(set);
    barrier();
    assert_fails(tdw_run_set_wait(set), TDW_ERROR_ARGUMENT, "body is NULL");
    assert_ok(tdw_run_set_destroy(&set));
    assert_ok(tdw_graph_destroy(&graph));
}

static int cancel(void *context, const tdw_batch *batch)
{
    (void)context, (void)batch;
    return 1;
}

/* Rank 0 has room for its stop only once the others have read the earlier runs' notices. */
static void rank_that_stops_with_a_full_ring_may_block_once_it_is_done(void **state)
{
    (void)state;
    enum { RUNS = 100 };
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 1, 512);
    tdw_graph *graph = new_fan(runtime);
    tdw_run_set *set;
    assert_ok(tdw_run_set_create(runtime, NULL, &set));
    for (int run = 1; run <= RUNS; run++)
        assert_ok(tdw_graph_start(graph, set,
                                  &(tdw_run_spec){.body = run == 20 ? cancel : do_nothing}, NULL));
    if (world_rank() > 0)
        pause_for(UNTIL_ASLEEP_US);
    test_until_done(set);
    barrier();
    assert_fails(tdw_run_set_wait(set), TDW_CANCELLED, "");
    assert_ok(tdw_run_set_destroy(&set));
    assert_ok(tdw_graph_destroy(&graph));
    assert_ok(tdw_runtime_destroy(&runtime));
}

static int take_long_on_rank_0(void *context, const tdw_batch *batch)
{
    (void)batch;
    if (*(const int *)context == 0)
        pause_for(UNTIL_ASLEEP_US);
    return 0;
}

/* Rank 0 has been granted the run, and hears of its end only after sending. */
static void large_value_for_a_destroyed_set_is_still_taken(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 1, 0);
    tdw_graph *graph = new_fan(runtime);
    char *values = zeroed(2, LARGE_BYTES);
    int rank = world_rank();
    int32_t done;
    tdw_run_set *set;
    assert_ok(tdw_graph_carry(graph, values, LARGE_BYTES));
    assert_ok(tdw_run_set_create(runtime, NULL, &set));
    assert_ok(tdw_graph_start(
        graph, set, &(tdw_run_spec){.body = take_long_on_rank_0, .context = &rank}, NULL));
    if (rank > 0)
        assert_ok(tdw_run_set_test(set, &done));
    barrier();
    if (rank == 0) {
        assert_ok(tdw_run_set_test(set, &done));
        assert_fails(tdw_run_set_wait(set), TDW_ERROR_USAGE, "not waited for");
    } else {
        pause_for(UNTIL_ASLEEP_US / 3);
    }
    assert_ok(tdw_run_set_destroy(&set));
    if (rank > 0)
        assert_fails(tdw_graph_run(graph, do_nothing, NULL), TDW_ERROR_USAGE, "not waited for");
    assert_ok(tdw_graph_run(graph, do_nothing, NULL));
    assert_ok(tdw_graph_destroy(&graph));
    assert_ok(tdw_runtime_destroy(&runtime));
    free(values);
}

/* The library never frees these, so the list keeps them from counting as leaks. */
static _Atomic(unsigned char *) packed[8];
static _Atomic int packed_count;

static int pack_ones(void *context, const tdw_port *port, void *payload, int64_t *bytes)
{
    (void)context, (void)port;
    *bytes = LARGE_BYTES;
    memset(payload, 1, LARGE_BYTES);
    packed[packed_count] = payload;
    packed_count++;
    return 0;
}

static int check_ones(void *context, const tdw_port *port, const void *payload, int64_t bytes)
{
    (void)context, (void)port;
    assert_true(bytes == LARGE_BYTES && *(const int64_t *)payload == 0x0101010101010101);
    return 0;
}

static void *destroy_set(void *set)
{
    return tdw_run_set_destroy(set) == TDW_OK ? set : NULL;
}

/* Another thread cannot wait for the message, which goes straight from where it was packed. */
static void packed_value_outlives_a_set_that_is_destroyed_while_it_is_sent(void **state)
{
    (void)state;
    if (world_size() != 2 || threads_allowed(2) < 2)
        skip();
    tdw_runtime *runtime = runtime_like_the_tests(MPI_COMM_WORLD, 2 - world_rank(), 0);
    tdw_graph *graph = new_fan(runtime);
    tdw_payload payload = {
        .size = LARGE_BYTES, .pack = pack_ones, .unpack = check_ones, .concurrent = 1};
    int32_t done, before = packed_count;
    tdw_run_set *set;
    assert_ok(tdw_run_set_create(runtime, NULL, &set));
    assert_ok(tdw_graph_start(graph, set, &(tdw_run_spec){.body = do_nothing, .payload = &payload},
                              NULL));
    if (world_rank() == 1)
        assert_ok(tdw_run_set_test(set, &done));
    barrier();
    if (world_rank() == 0) {
        for (int tests = 0; tests<10; tests += packed_count> before, pause_for(1000))
            assert_ok(tdw_run_set_test(set, &done));
        pthread_t stranger;
        void *destroyed;
        assert_int_equal(pthread_create(&stranger, NULL, destroy_set, &set), 0);
        pthread_join(stranger, &destroyed);
        assert_non_null(destroyed);
    }
    barrier();
    assert_fails(set ? tdw_run_set_wait(set) : tdw_graph_run(graph, do_nothing, NULL),
                 TDW_ERROR_USAGE, "not waited for");
    assert_ok(tdw_run_set_destroy(&set));
    assert_ok(tdw_graph_destroy(&graph));
    assert_ok(tdw_runtime_destroy(&runtime));
}

/* Rank 0 never starts the run, so the other ranks' workers watch their rings for it. */
static void finalising_stops_the_runs_in_flight(void **state)
{
    (void)state;
    tdw_runtime *runtime = new_runtime(2, TDW_TRANSPORT_AUTO);
    tdw_graph *graph = new_fan(runtime);
    tdw_run_set *set;
    assert_ok(tdw_run_set_create(runtime, NULL, &set));
    if (world_rank() > 0)
        assert_ok(tdw_graph_start(graph, set, &(tdw_run_spec){.body = do_nothing}, NULL));
    MPI_Finalize();
    pause_for(UNTIL_ASLEEP_US);
    assert_fails(tdw_run_set_wait(set), TDW_ERROR_USAGE, "after MPI_Finalize");
    assert_ok(tdw_run_set_destroy(&set));
    assert_ok(tdw_graph_abandon(&graph));
    assert_ok(tdw_runtime_abandon(&runtime));
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finishers_run_side_by_side_and_wake_a_worker),
        cmocka_unit_test(rank_whose_start_failed_may_block_once_it_is_done),
        cmocka_unit_test(rank_that_stops_with_a_full_ring_may_block_once_it_is_done),
        cmocka_unit_test(large_value_for_a_destroyed_set_is_still_taken),
        cmocka_unit_test(packed_value_outlives_a_set_that_is_destroyed_while_it_is_sent),
    };
    const struct CMUnitTest last[] = {cmocka_unit_test(finalising_stops_the_runs_in_flight)};
    int failures = run_on_each_transport(tests, (tdw_runtime_options){.threads = 2});
    return failures + cmocka_run_group_tests(last, NULL, NULL) != 0;
}
