/* The program around the library keeps its messages, handlers, threads and floating-point mode. */
#include "base/common.h"
#include "faults/spy.h"
#include "support/trial.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

/* Build, run, plan, drive and reduce. */
static void use_runtime(tdw_runtime *runtime)
{
    struct trial trial;
    int one = 1, ranks;
    trial_of_grid(&trial, runtime, 13, 7, CYCLIC);
    assert_ok(trial_run(&trial));
    assert_ok(tdw_graph_plan(trial.graph, 1e-6));
    assert_ok(trial_run(&trial));
    assert_ok(trial_drive(&trial, 0));
    trial_end(&trial);
    assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS, &one, 1, &ranks));
    assert_int_equal(ranks, tdw_runtime_ranks(runtime));
}

static void use_library(MPI_Comm communicator)
{
    tdw_runtime *runtime = runtime_like_the_tests(communicator, 2, 0);
    use_runtime(runtime);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void messages_are_neither_taken_nor_given(void **state)
{
    (void)state;
    enum { TAGS = 4 };
    int next = (world_rank() + 1) % world_size(), received = -1, arrived;
    const int tags[TAGS] = {0, 1, 2, 3};
    MPI_Request wildcard, sent[TAGS];
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
    use_library(MPI_COMM_WORLD);
    MPI_Test(&wildcard, &arrived, MPI_STATUS_IGNORE);
    assert_false(arrived);
    MPI_Cancel(&wildcard);
    wait_for(&wildcard);
    MPI_Barrier(MPI_COMM_WORLD);

    for (int tag = 0; tag < TAGS; tag++)
        MPI_Isend(&tags[tag], 1, MPI_INT, next, tag, MPI_COMM_WORLD, &sent[tag]);
    use_library(MPI_COMM_WORLD);
    for (int tag = 0; tag < TAGS; tag++) {
        MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
        wait_for(&wildcard);
        wait_for(&sent[tag]);
        assert_int_equal(received, tag);
    }
}

/* The last rank joins a run only when it has a message that needs the first rank to be in MPI. */
static void large_message_moves_while_its_sender_is_in_a_run(void **state)
{
    enum { PIECES = 1 << 16 };
    if (world_size() == 1)
        skip();
    struct trial trial;
    MPI_Datatype scattered;
    MPI_Type_vector(PIECES, 1, 2, MPI_DOUBLE, &scattered);
    MPI_Type_commit(&scattered);
    double *values = zeroed((int64_t)2 * PIECES, sizeof *values);
    trial_of_grid(&trial, *state, 13, 7, CYCLIC);
    for (int driven = 0; driven < 2; driven++) {
        MPI_Request sent = MPI_REQUEST_NULL, received = MPI_REQUEST_NULL;
        if (world_rank() == 0)
            MPI_Isend(values, 1, scattered, world_size() - 1, 0, MPI_COMM_WORLD, &sent);
        if (is_last_rank())
            MPI_Irecv(values, 1, scattered, 0, 0, MPI_COMM_WORLD, &received);
        wait_for(&received);
        assert_ok(driven ? trial_drive(&trial, 0) : trial_run(&trial));
        wait_for(&sent);
    }
    trial_end(&trial);
    free(values);
    MPI_Type_free(&scattered);
}

static int errors_handled;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature. */
static void count_error(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator;
    (void)code;
    errors_handled++;
}

static void error_handler_is_kept_and_hears_nothing_of_the_library(void **state)
{
    (void)state;
    MPI_Errhandler handler;
    tdw_runtime *runtime;
    errors_handled = 0;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    use_library(MPI_COMM_WORLD);
    spy.refuse_shared_windows = spy.refuse_rma_windows = true;
    runtime = new_runtime(2, TDW_TRANSPORT_AUTO);
    use_runtime(runtime);
    spy.refuse_shared_windows = spy.refuse_rma_windows = false;
    assert_int_equal(errors_handled, 0);
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
    assert_int_equal(errors_handled, 1);
    assert_ok(tdw_runtime_destroy(&runtime));
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

static void signal_handlers_and_mask_are_kept(void **state)
{
    (void)state;
    struct sigaction actions[2][NSIG] = {0};
    sigset_t masks[2];
    for (int after = 0; after < 2; after++) {
        if (after)
            use_library(MPI_COMM_WORLD);
        pthread_sigmask(SIG_BLOCK, NULL, &masks[after]);
        for (int number = 1; number < NSIG; number++)
            sigaction(number, NULL, &actions[after][number]);
    }
    for (int number = 1; number < NSIG; number++) {
        assert_true(actions[0][number].sa_handler == actions[1][number].sa_handler);
        assert_int_equal(actions[0][number].sa_flags, actions[1][number].sa_flags);
        assert_int_equal(sigismember(&masks[0], number), sigismember(&masks[1], number));
    }
}

static _Atomic int alarms;

static void count_alarm(int number)
{
    (void)number;
    alarms++;
}

static void signals_that_interrupt_waits_spoil_no_run(void **state)
{
    struct trial trial;
    trial_of_grid(&trial, *state, 13, 7, CYCLIC);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_alarm}, NULL);
    alarms = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (bool enough = false; !enough; broadcast_from(&enough, sizeof enough, 0)) {
        assert_ok(trial_run(&trial));
        enough = alarms > 30;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    trial_end(&trial);
}

struct meeting {
    int rounding;
    _Atomic int absent, strays;
};

/* No node finishes before every worker has one. */
static int check_rounding(void *context, const tdw_batch *batch)
{
    (void)batch;
    struct meeting *meeting = context;
    meeting->strays += fegetround() != meeting->rounding;
    for (meeting->absent--; meeting->absent > 0;)
        sched_yield();
    return 0;
}

static void nodes_round_as_the_caller_does(void **state)
{
    tdw_graph *graph;
    tdw_graph_spec spec = {.nodes = tdw_runtime_workers(*state),
                           .row_start = (int64_t[]){0, 0, 0},
                           .clustering = TDW_CLUSTERING_NONE};
    assert_ok(tdw_graph_create(*state, &spec, &graph));
    const int modes[] = {FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
    for (size_t k = 0; k < TDW_COUNT(modes); k++) {
        struct meeting meeting = {.rounding = modes[k], .absent = (int)spec.nodes};
        fesetround(modes[k]);
        assert_ok(tdw_graph_run(graph, check_rounding, &meeting));
        assert_int_equal(meeting.strays, 0);
        assert_int_equal(fegetround(), modes[k]);
    }
    assert_ok(tdw_graph_destroy(&graph));
}

static void runtimes_on_disjoint_communicators_work_at_once(void **state)
{
    (void)state;
    if (world_size() < 3)
        skip();
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
    tdw_runtime *runtime = runtime_like_the_tests(half, 1, 0);
    for (int64_t round = 0; round < setting("TEST_ROUNDS", 20); round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        use_runtime(runtime);
    }
    assert_ok(tdw_runtime_destroy(&runtime));
    MPI_Comm_free(&half);
}

static void *use_library_on_a_thread(void *communicator)
{
    use_library(*(MPI_Comm *)communicator);
    return NULL;
}

static void *try_to_create_a_runtime(void *status)
{
    tdw_runtime *runtime;
    *(tdw_status *)status = tdw_runtime_create(MPI_COMM_WORLD, NULL, &runtime);
    return NULL;
}

static void another_thread_has_a_runtime_of_its_own_if_mpi_allows(void **state)
{
    int level;
    pthread_t thread;
    MPI_Query_thread(&level);
    if (level == MPI_THREAD_SINGLE)
        skip();
    if (level == MPI_THREAD_FUNNELED) {
        tdw_status status;
        assert_int_equal(pthread_create(&thread, NULL, try_to_create_a_runtime, &status), 0);
        pthread_join(thread, NULL);
        assert_int_equal(status, TDW_ERROR_USAGE);
        return;
    }
    MPI_Comm own;
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    assert_int_equal(pthread_create(&thread, NULL, use_library_on_a_thread, &own), 0);
    if (level == MPI_THREAD_MULTIPLE)
        use_runtime(*state);
    pthread_join(thread, NULL);
    MPI_Comm_free(&own);
}

/* The caller holds one node back, as a stalled thread would, and still gets all the others. */
static void node_that_is_held_stops_no_other(void **state)
{
    enum { NODES = 200 };
    tdw_graph *graph;
    int32_t held, node, popped = 1;
    tdw_graph_spec spec = {.nodes = NODES, .row_start = (int64_t[NODES + 1]){0}};
    assert_ok(tdw_graph_create(*state, &spec, &graph));
    assert_ok(tdw_graph_begin(graph));
    assert_int_equal(tdw_graph_pop_ready(graph, &held), TDW_POP_NODE);
    for (; tdw_graph_pop_ready(graph, &node) == TDW_POP_NODE; popped++)
        assert_ok(tdw_graph_complete(graph, node));
    assert_int_equal(popped, NODES);
    assert_ok(tdw_graph_complete(graph, held));
    assert_ok(tdw_graph_end(graph));
    assert_ok(tdw_graph_destroy(&graph));
}

#ifdef _OPENMP
enum { TEAM = 3 };

static void openmp_region_pops_a_graph_across_ranks(void **state)
{
    struct trial trial;
    trial_of_grid(&trial, *state, 23, 11, SCATTERED);
    for (int run = 0; run < 3; run++) {
        trial_prepare(&trial);
        assert_ok(tdw_graph_begin(trial.graph));
#pragma omp parallel num_threads(threads_allowed(TEAM))
        trial_pop_until_done(&trial);
        assert_ok(trial_check(&trial, tdw_graph_end(trial.graph)));
    }
    trial_end(&trial);
}

static int open_region(void *trial, const tdw_batch *batch)
{
    int result = 0;
#pragma omp parallel num_threads(threads_allowed(2))
#pragma omp single
    result = trial_body(trial, batch);
    return result;
}

static void openmp_regions_may_enclose_a_run_or_lie_inside_it(void **state)
{
    struct trial trial;
    cpu_set_t before, after;
    _Atomic int threads = 0;
    sched_getaffinity(0, sizeof before, &before);
    trial_of_grid(&trial, *state, 5, 3, BLOCKS);
    trial_prepare(&trial);
    assert_ok(trial_check(&trial, tdw_graph_run(trial.graph, open_region, &trial)));
#pragma omp parallel num_threads(threads_allowed(TEAM))
    {
        threads++;
#pragma omp master
        assert_ok(trial_run(&trial));
    }
    sched_getaffinity(0, sizeof after, &after);
    assert_int_equal(threads, threads_allowed(TEAM));
    assert_true(CPU_EQUAL(&before, &after));
    trial_end(&trial);
}
#endif

int main(void)
{
    start_mpi();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_are_neither_taken_nor_given),
        cmocka_unit_test(large_message_moves_while_its_sender_is_in_a_run),
        cmocka_unit_test(error_handler_is_kept_and_hears_nothing_of_the_library),
        cmocka_unit_test(signal_handlers_and_mask_are_kept),
        cmocka_unit_test(signals_that_interrupt_waits_spoil_no_run),
        cmocka_unit_test(nodes_round_as_the_caller_does),
        cmocka_unit_test(runtimes_on_disjoint_communicators_work_at_once),
        cmocka_unit_test(another_thread_has_a_runtime_of_its_own_if_mpi_allows),
        cmocka_unit_test(node_that_is_held_stops_no_other),
#ifdef _OPENMP
        cmocka_unit_test(openmp_region_pops_a_graph_across_ranks),
        cmocka_unit_test(openmp_regions_may_enclose_a_run_or_lie_inside_it),
#endif
    };
    return stop_mpi(run_on_each_transport(tests, (tdw_runtime_options){.threads = 2}));
}
