/* A program that starts MPI by MPI_Session_init alone. It is skipped where MPI has no sessions. */
#include "support/support.h"

#ifdef MPI_SESSION_NULL

FORGIVE_LEAKED_MPI_HANDLES

static MPI_Session session;
static MPI_Comm all;
static int rank, ranks;

static tdw_runtime *runtime_by(tdw_transport transport)
{
    tdw_runtime *runtime = NULL;
    assert_ok(tdw_runtime_create(all, &(tdw_runtime_options){.threads = 2, .transport = transport},
                                 &runtime));
    return runtime;
}

static int count_on(void *context, const tdw_batch *batch)
{
    int64_t *count = context;
    TDW_FOR_EACH_NODE(node, batch)
        count[node] = count[1] + 1;
    return 0;
}

/* Each rank has one node, which follows that of the rank before. */
static void check_chain(tdw_runtime *runtime)
{
    int64_t row_start[] = {0, rank > 0}, after = rank - 1, count[2] = {0};
    tdw_graph *graph;
    assert_ok(tdw_graph_create(
        runtime, &(tdw_graph_spec){.nodes = 1, .row_start = row_start, .after = &after}, &graph));
    assert_ok(tdw_graph_carry(graph, count, sizeof *count));
    assert_ok(tdw_graph_run(graph, count_on, count));
    assert_int_equal(count[0], rank + 1);
    assert_ok(tdw_graph_destroy(&graph));
}

static void graphs_and_reductions_reach_every_rank(void **state)
{
    (void)state;
    const tdw_transport transports[] = {TDW_TRANSPORT_AUTO, TDW_TRANSPORT_MESSAGE};
    for (int k = 0; k < 2; k++) {
        tdw_runtime *runtime = runtime_by(transports[k]);
        double mine = rank + 1, result = 0;
        assert_int_equal(tdw_runtime_ranks(runtime), ranks);
        assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS, &mine, 1, &result));
        assert_int_equal(2 * (int)result, ranks * (ranks + 1));
        /* This one needs an operation of the library's own. */
        assert_ok(tdw_max(runtime, TDW_SCOPE_RANKS, &mine, 1, &result));
        assert_int_equal((int)result, ranks);
        check_chain(runtime);
        assert_ok(tdw_runtime_destroy(&runtime));
    }
}

static void rank_that_abandons_a_runtime_fails_the_others(void **state)
{
    (void)state;
    tdw_runtime *runtime = runtime_by(TDW_TRANSPORT_MESSAGE);
    if (rank > 0)
        assert_fails(tdw_runtime_statistics(runtime, NULL, NULL), TDW_ERROR_USAGE, "has left");
    assert_ok(tdw_runtime_abandon(&runtime));
}

/* As a C++ Runtime does, if it is declared in main(). */
static void runtime_may_outlive_the_session(void **state)
{
    (void)state;
    tdw_runtime *runtime = runtime_by(TDW_TRANSPORT_AUTO);
    tdw_runtime *abandoned = runtime_by(TDW_TRANSPORT_MESSAGE);
    assert_ok(tdw_runtime_abandon(&abandoned));
    MPI_Comm_free(&all);
    MPI_Session_finalize(&session);
    assert_ok(tdw_runtime_destroy(&runtime));
}

int main(void)
{
    MPI_Info info;
    MPI_Group group;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "tests", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    MPI_Group_free(&group);
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &ranks);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphs_and_reductions_reach_every_rank),
        cmocka_unit_test(rank_that_abandons_a_runtime_fails_the_others),
        cmocka_unit_test(runtime_may_outlive_the_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}

#else

int main(void)
{
    return 77;
}

#endif
