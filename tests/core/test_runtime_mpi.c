/* A runtime over several ranks: agreement, cores, and the choice of transport. */
#include "support/support.h"

static void bad_option_on_one_rank_fails_every_rank(void **state)
{
    (void)state;
    tdw_runtime *runtime;
    tdw_runtime_options options = {.threads = is_last_rank() ? -7 : 1};
    assert_fails(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime), TDW_ERROR_ARGUMENT,
                 "threads is -7");
    assert_null(runtime);
    assert_fails(tdw_runtime_create(MPI_COMM_NULL, NULL, &runtime), TDW_ERROR_ARGUMENT,
                 "MPI_COMM_NULL");
}

static void ranks_must_agree_on_the_transport(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    tdw_runtime *runtime;
    tdw_runtime_options options = {.transport =
                                       is_last_rank() ? TDW_TRANSPORT_RMA : TDW_TRANSPORT_MESSAGE};
    assert_fails(tdw_runtime_create(MPI_COMM_WORLD, &options, &runtime), TDW_ERROR_ARGUMENT,
                 "disagree on the transport");
}

static void check_default_threads_fit(MPI_Comm communicator)
{
    tdw_runtime *runtime;
    tdw_runtime_info info;
    assert_ok(tdw_runtime_create(communicator, NULL, &runtime));
    assert_ok(tdw_runtime_describe(runtime, &info));
    MPI_Comm host;
    int threads = tdw_runtime_workers(runtime), ranks;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &ranks);
    MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_SUM, host);
    MPI_Comm_free(&host);
    assert_in_range(threads, ranks, ranks > info.host_cores ? ranks : info.host_cores);
    assert_true(info.oversubscribed || ranks <= info.host_cores);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void unbound_ranks_start_no_more_threads_than_cores(void **state)
{
    (void)state;
    check_default_threads_fit(MPI_COMM_WORLD);
    check_default_threads_fit(MPI_COMM_SELF);
}

static void chosen_transport_and_its_reason_are_reported(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    for (tdw_transport asked = TDW_TRANSPORT_AUTO; asked <= TDW_TRANSPORT_MESSAGE; asked++) {
        if (!transport_works(asked))
            continue;
        tdw_runtime *runtime = new_runtime(1, asked);
        tdw_runtime_info info;
        assert_ok(tdw_runtime_describe(runtime, &info));
        assert_int_equal(info.transport_on_host,
                         asked == TDW_TRANSPORT_AUTO ? TDW_TRANSPORT_SHARED : asked);
        assert_int_equal(info.transport_between == TDW_TRANSPORT_DEFAULT, info.hosts == 1);
        assert_string_not_equal(info.transport_reason, "");
        assert_ok(tdw_runtime_destroy(&runtime));
    }
}

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_option_on_one_rank_fails_every_rank),
        cmocka_unit_test(ranks_must_agree_on_the_transport),
        cmocka_unit_test(unbound_ranks_start_no_more_threads_than_cores),
        cmocka_unit_test(chosen_transport_and_its_reason_are_reported),
    };
    return stop_mpi(cmocka_run_group_tests(tests, NULL, NULL));
}
