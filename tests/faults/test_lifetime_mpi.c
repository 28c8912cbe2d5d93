/* MPI's start and end: a program that asks for no threads, and one that finalises too early. */
#include "support/trial.h"

#include <stdlib.h>

FORGIVE_LEAKED_MPI_HANDLES

static void thread_single_has_one_worker_and_refuses_more(void **state)
{
    (void)state;
    tdw_runtime *runtime;
    struct trial trial;
    assert_fails(tdw_runtime_create(MPI_COMM_WORLD,
                                    &(tdw_runtime_options){.threads = 1 + is_last_rank()},
                                    &runtime),
                 TDW_ERROR_UNSUPPORTED, "Start it with MPI_Init_thread and MPI_THREAD_FUNNELED");
    assert_ok(tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime));
    assert_int_equal(tdw_runtime_workers(runtime), 1);
    trial_of_grid(&trial, runtime, 10, 10, CYCLIC);
    assert_ok(trial_run(&trial));
    trial_end(&trial);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void intercommunicator_is_refused(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    MPI_Comm side, inter;
    tdw_runtime *runtime;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() == 0, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, world_rank() == 0, 0, &inter);
    assert_fails(tdw_runtime_create(inter, NULL, &runtime), TDW_ERROR_ARGUMENT,
                 "intercommunicator");
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

#define assert_too_late(call) assert_fails(call, TDW_ERROR_USAGE, "after MPI_Finalize")

static void use_too_late(tdw_runtime *runtime, struct trial *trial)
{
    tdw_graph *graph;
    int one = 1, sum = 0;
    assert_too_late(trial_run(trial));
    assert_too_late(tdw_graph_begin(trial->graph));
    assert_too_late(tdw_graph_reverse(trial->graph, &graph));
    assert_too_late(tdw_graph_create(runtime, &(tdw_graph_spec){0}, &graph));
    assert_too_late(tdw_sum(runtime, TDW_SCOPE_RANKS, &one, 1, &sum));
    assert_ok(tdw_sum(runtime, TDW_SCOPE_THREADS, &one, 1, &sum));
    assert_int_equal(sum, 1);
    assert_too_late(tdw_graph_destroy(&trial->graph));
    assert_null(trial->graph);
    trial_end(trial);
    assert_too_late(tdw_runtime_destroy(&runtime));
    assert_null(runtime);
}

static void use_after_finalize_is_an_error_and_frees_all_the_same(void **state)
{
    (void)state;
    tdw_runtime *runtimes[TDW_TRANSPORT_MESSAGE], *runtime;
    struct trial trials[TDW_TRANSPORT_MESSAGE];
    int count = 0;
    for (tdw_transport transport = TDW_TRANSPORT_AUTO; transport <= TDW_TRANSPORT_MESSAGE;
         transport++) {
        if (!transport_works(transport))
            continue;
        runtimes[count] = new_runtime(1, transport);
        trial_of_grid(&trials[count], runtimes[count], 10, 10, CYCLIC);
        assert_ok(trial_run(&trials[count]));
        trial_prepare(&trials[count]);
        assert_ok(tdw_graph_begin(trials[count++].graph));
    }
    MPI_Finalize();
    assert_too_late(tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime));
    while (count-- > 0) {
        trial_pop_until_done(&trials[count]);
        assert_too_late(tdw_graph_end(trials[count].graph));
        use_too_late(runtimes[count], &trials[count]);
    }
}

int main(void)
{
    setenv("TEST_THREAD_LEVEL", "single", 1);
    unsetenv("TIDEWAY_THREADS");
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thread_single_has_one_worker_and_refuses_more),
        cmocka_unit_test(intercommunicator_is_refused),
        cmocka_unit_test(use_after_finalize_is_an_error_and_frees_all_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
