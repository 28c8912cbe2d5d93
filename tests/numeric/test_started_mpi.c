/* Reductions over ranks that are started and waited for, and how many agreements reductions take.
 */
#include "core/runtime.h"
#include "numeric/model.h"
#include "support/trial.h"

enum { LONG = 100 }; /* values that are too many to ride with an agreement */

static tdw_runtime *runtime;
static const tdw_monoid sum = {.operation = TDW_OP_SUM, .type = TDW_TYPE_INT64};

/* The least of each of `length` values, which are `first`, `first` + 1 and so on for rank 0. */
static void start_minima(int64_t first, int64_t length, double *results)
{
    double mine[LONG];
    for (int64_t k = 0; k < length; k++) {
        mine[k] = (double)(first + k + world_rank());
        results[k] = -1;
    }
    assert_ok(tdw_reduce(
        runtime, TDW_SCOPE_RANKS_START, TDW_ARRAY(mine, 1),
        &(tdw_monoid){.operation = TDW_OP_MIN, .type = TDW_TYPE_DOUBLE, .length = length}, NULL,
        results));
}

static void wait_for_minima(int64_t first, int64_t length, double *results)
{
    assert_true(results[0] == -1);
    assert_ok(tdw_reduce_wait(runtime, results));
    for (int64_t k = 0; k < length; k++)
        assert_true(results[k] == (double)(first + k));
}

static void started_reductions_outlast_runs_and_other_reductions(void **state)
{
    (void)state;
    static double results[TDW_MAX_STARTED][LONG];
    int64_t first[TDW_MAX_STARTED] = {0}, ranks = 0;
    uint64_t random = 7, own = (uint64_t)world_rank();
    struct trial trial;
    trial_of_grid(&trial, runtime, 3 * world_size() + 1, 4, CYCLIC);
    for (int64_t step = 1; step <= 300; step++) {
        const int64_t place = random_below(&random, TDW_MAX_STARTED), length = place % 3 ? 3 : LONG;
        if (random_below(&own, 100) == 0)
            pause_for(2000); /* so that others in a run report that they are busy */
        if (first[place])
            wait_for_minima(first[place], length, results[place]);
        else
            start_minima(step, length, results[place]);
        first[place] = first[place] ? 0 : step;
        if (step % 23 == 0)
            assert_ok(trial_run(&trial));
        if (step % 31 == 0)
            assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS, &(int64_t){1}, 1, &ranks));
    }
    for (int64_t place = 0; place < TDW_MAX_STARTED; place++)
        if (first[place])
            wait_for_minima(first[place], place % 3 ? 3 : LONG, results[place]);
    assert_int_equal(ranks, world_size());
    trial_end(&trial);
}

/* The others start only once the first rank has said that it has. */
static void a_start_waits_for_no_other_rank(void **state)
{
    (void)state;
    static double results[TDW_MAX_STARTED][LONG];
    int signal = 0;
    if (world_rank() > 0)
        broadcast_from(&signal, sizeof signal, 0);
    for (int64_t place = 0; place < TDW_MAX_STARTED; place++)
        start_minima(place, place % 2 ? 1 : LONG, results[place]);
    if (world_rank() == 0)
        broadcast_from(&signal, sizeof signal, 0);

    int64_t one = 1;
    assert_fails(tdw_sum(runtime, TDW_SCOPE_RANKS_START, &one, 1, &one), TDW_ERROR_LIMIT, "16");
    assert_fails(tdw_runtime_destroy(&runtime), TDW_ERROR_USAGE, "started reductions");
    for (int64_t place = TDW_MAX_STARTED - 1; place >= 0; place--)
        wait_for_minima(place, place % 2 ? 1 : LONG, results[place]);
    assert_fails(tdw_reduce_wait(runtime, results), TDW_ERROR_USAGE, "no reduction was started");
}

static void reductions_with_one_result_finish_oldest_first(void **state)
{
    (void)state;
    int64_t total = 0;
    for (int64_t value = 1; value <= 3; value++)
        assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS_START, &value, 1, &total));
    for (int64_t value = 1; value <= 3; value++) {
        assert_ok(tdw_reduce_wait(runtime, &total));
        assert_int_equal(total, value * world_size());
    }
}

static void one_ranks_failure_comes_from_every_ranks_wait(void **state)
{
    (void)state;
    int64_t one = 1, failed = -1, deferred = -1, total = 0;
    assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS_START, &one, is_last_rank() ? -1 : 1, &failed));
    if (is_last_rank())
        tdw_runtime_defer_error(runtime, TDW_ERROR_LIMIT, "too much");
    assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS_START, &one, 1, &deferred));
    assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS, &one, 1, &total));
    assert_fails(tdw_reduce_wait(runtime, &deferred), TDW_ERROR_LIMIT, "too much");
    assert_fails(tdw_reduce_wait(runtime, &failed), TDW_ERROR_ARGUMENT, "negative");
    assert_true(failed == -1 && deferred == -1 && total == world_size());
    assert_fails(tdw_inclusive_scan(runtime, TDW_SCOPE_RANKS_START, TDW_ARRAY(&one, 1), &sum, NULL,
                                    &(tdw_output){.data = &one, .count = 1}, NULL),
                 TDW_ERROR_ARGUMENT, "cannot be started");
}

static void ranks_that_differ_are_told_so(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    int64_t x[LONG] = {0}, results[LONG];
    tdw_monoid varied = sum;
    varied.length = is_last_rank() ? LONG : LONG - 1;
    assert_ok(tdw_reduce(runtime, TDW_SCOPE_RANKS_START, TDW_ARRAY(x, 1), &varied, NULL, results));
    assert_fails(tdw_reduce_wait(runtime, results), TDW_ERROR_ARGUMENT, "disagree on the monoid");

    tdw_input input = {.segments = &(tdw_segments){.count = world_rank(), .offsets = x}};
    assert_fails(tdw_reduce(runtime, TDW_SCOPE_RANKS, &input, &sum, NULL, results),
                 TDW_ERROR_ARGUMENT, "number of segments");

    struct trial trial;
    trial_of_grid(&trial, runtime, 3 * world_size() + 1, 4, CYCLIC);
    if (is_last_rank())
        assert_ok(tdw_sum(runtime, TDW_SCOPE_RANKS_START, x, 1, results));
    assert_fails(is_last_rank() ? tdw_reduce_wait(runtime, results) : trial_run(&trial),
                 TDW_ERROR_USAGE, "same collective calls");
    trial_end(&trial);
    trial_of_grid(&trial, runtime, 3 * world_size() + 1, 4, CYCLIC);
    assert_ok(trial_run(&trial));
    trial_end(&trial);
}

/* The collectives that may follow an agreement. */
static int other_collectives;

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    other_collectives++;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

int MPI_Iexscan(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                MPI_Request *request)
{
    other_collectives++;
    return PMPI_Iexscan(from, to, count, type, op, comm, request);
}

static void a_small_reduction_takes_one_agreement(void **state)
{
    (void)state;
    static const tdw_operation operations[] = {TDW_OP_SUM, TDW_OP_MIN, TDW_OP_MAX_LOCATION};
    const double mine = world_rank();
    tdw_located result;
    other_collectives = 0;
    for (size_t k = 0; k < TDW_COUNT(operations); k++) {
        const uint64_t before = runtime->comm.agreements;
        assert_ok(tdw_reduce(runtime, TDW_SCOPE_RANKS, TDW_ARRAY(&mine, 1),
                             TDW_MONOID(operations[k], mine), NULL, &result));
        assert_int_equal(runtime->comm.agreements - before, world_size() > 1);
        assert_int_equal(other_collectives, 0);
    }
    assert_int_equal(result.location, world_size() - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(started_reductions_outlast_runs_and_other_reductions),
        cmocka_unit_test(a_start_waits_for_no_other_rank),
        cmocka_unit_test(reductions_with_one_result_finish_oldest_first),
        cmocka_unit_test(one_ranks_failure_comes_from_every_ranks_wait),
        cmocka_unit_test(ranks_that_differ_are_told_so),
        cmocka_unit_test(a_small_reduction_takes_one_agreement),
    };
    start_mpi();
    return stop_mpi(run_with_and_without_shared_memory(tests, sizeof tests / sizeof *tests,
                                                       1 + world_rank() % 2, &runtime));
}
