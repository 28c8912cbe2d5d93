/* Runtimes that are made before MPI_Init, and a rank that calls MPI_Finalize with runtimes alive.
 */
#include "support/trial.h"

FORGIVE_LEAKED_MPI_HANDLES

static tdw_runtime *early_world, *early_self;

static void runtime_from_before_mpi_gives_no_local_result_as_global(void **state)
{
    (void)state;
    int ten = 10, sum = -1;
    tdw_graph *graph;
    tdw_status status = tdw_sum(early_world, TDW_SCOPE_RANKS, &ten, 1, &sum);
    if (world_size() > 1) {
        assert_fails(status, TDW_ERROR_USAGE, "created before MPI started");
        assert_fails(tdw_graph_create(early_world, &(tdw_graph_spec){0}, &graph), TDW_ERROR_USAGE,
                     "created before MPI started");
    }
    assert_int_equal(sum, world_size() > 1 ? -1 : 10);
    assert_ok(tdw_sum(early_world, TDW_SCOPE_THREADS, &ten, 1, &sum));
    assert_ok(tdw_sum(early_self, TDW_SCOPE_RANKS, &ten, 1, &sum));
    assert_int_equal(sum, 10);
    assert_ok(tdw_runtime_destroy(&early_world));
    assert_ok(tdw_runtime_destroy(&early_self));
}

static void deferred_error_of_one_rank_fails_the_next_call_of_all(void **state)
{
    (void)state;
    tdw_runtime *runtime = new_runtime(2, TDW_TRANSPORT_AUTO);
    struct trial trial;
    int one = 1, sum = -1;
    trial_of_grid(&trial, runtime, 10, 10, CYCLIC);
    assert_fails(tdw_runtime_defer_error(runtime, TDW_OK, ""), TDW_ERROR_ARGUMENT, "a failure");
    if (is_last_rank()) {
        assert_fails(tdw_runtime_defer_error(runtime, TDW_ERROR_PIVOT, "100%s"), TDW_ERROR_PIVOT,
                     "100%s");
        tdw_runtime_defer_error(runtime, TDW_ERROR_SYSTEM, "second");
    }
    assert_ok(tdw_sum(runtime, TDW_SCOPE_THREADS, &one, 1, &sum));
    assert_fails(trial_run(&trial), TDW_ERROR_PIVOT, "100%s");
    assert_ok(trial_run(&trial));
    assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS, &one, 1, &sum));
    assert_int_equal(sum, world_size());
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
}

/* The others have several agreements open by then, which the rank that leaves never started. */
static void rank_that_abandons_fails_started_reductions(void **state)
{
    (void)state;
    const tdw_transport transports[] = {TDW_TRANSPORT_AUTO, TDW_TRANSPORT_MESSAGE};
    for (int k = 0; k < 2; k++) {
        tdw_runtime *runtime = new_runtime(1, transports[k]);
        int one = 1, sum[3] = {0}, count = is_last_rank() ? 1 : 2 + world_rank() % 2, go = 0;
        for (int n = 0; n < count; n++)
            assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS_START, &one, 1, &sum[n]));
        assert_fails(tdw_runtime_abandon(&runtime), TDW_ERROR_USAGE, "started reductions");
        assert_ok(tdw_reduce_wait(runtime, &sum[0]));
        assert_int_equal(sum[0], world_size());
        for (int n = 1; n < count; n++)
            assert_fails(tdw_reduce_wait(runtime, &sum[n]), TDW_ERROR_USAGE, "has left");
        assert_ok(tdw_runtime_abandon(&runtime));
        assert_null(runtime);
        broadcast_from(&go, sizeof go, 0);
    }
}

/* The others use the runtimes in the order opposite to that in which MPI would delete attributes.
 */
static void rank_that_finalizes_early_fails_the_calls_of_the_others(void **state)
{
    (void)state;
    tdw_runtime *runtime[] = {new_runtime(1, TDW_TRANSPORT_AUTO),
                              new_runtime(1, TDW_TRANSPORT_MESSAGE)};
    struct trial trial[2];
    int one = 1, sum = -1;
    for (int k = 0; k < 2; k++)
        trial_of_grid(&trial[k], runtime[k], 10, 10, CYCLIC);
    if (world_rank() == 0)
        MPI_Finalize();
    const char *text = world_rank() == 0 ? "after MPI_Finalize" : "rank 0 has left";
    for (int k = 0; k < 2; k++) {
        assert_fails(trial_run(&trial[k]), TDW_ERROR_USAGE, text);
        assert_fails(tdw_sum(runtime[k], TDW_SCOPE_RANKS, &one, 1, &sum), TDW_ERROR_USAGE, text);
        assert_fails(tdw_graph_destroy(&trial[k].graph), TDW_ERROR_USAGE, text);
        trial_end(&trial[k]);
        assert_fails(tdw_runtime_destroy(&runtime[k]), TDW_ERROR_USAGE, text);
        assert_null(runtime[k]);
    }
    if (world_rank() != 0)
        MPI_Finalize();
}

int main(void)
{
    const tdw_runtime_options options = {.threads = 1};
    if (tdw_runtime_create(MPI_COMM_WORLD, &options, &early_world) != TDW_OK ||
        tdw_runtime_create(MPI_COMM_SELF, &options, &early_self) != TDW_OK)
        return 1;
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runtime_from_before_mpi_gives_no_local_result_as_global),
        cmocka_unit_test(deferred_error_of_one_rank_fails_the_next_call_of_all),
        cmocka_unit_test(rank_that_abandons_fails_started_reductions),
        cmocka_unit_test(rank_that_finalizes_early_fails_the_calls_of_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
