/* Reductions and scans over ranks. */
#include "numeric/model.h"

#include <math.h>
#include <stdlib.h>

static tdw_runtime *runtime;
static const tdw_monoid sum_of_integers = {.operation = TDW_OP_SUM, .type = TDW_TYPE_INT64};

static void every_algorithm_matches_a_serial_fold(void **state)
{
    (void)state;
    for (algorithm kind = REDUCE; kind <= EXCLUSIVE_SCAN; kind++) {
        numeric_trial trial = {runtime, TDW_SCOPE_RANKS, kind,
                               (uint64_t)(100 * world_size()) + kind};
        check_builtins(&trial, 1);
        check_custom_monoids(&trial, 6);
    }
}

static void the_initial_value_is_applied_once(void **state)
{
    (void)state;
    static const int64_t x[] = {1, 1, 2, 2, 3, 3, 4, 4}, initial = 100;
    static const int64_t expected[] = {101, 102, 104, 106, 109, 112, 116, 120};
    numeric_trial trial = {runtime, TDW_SCOPE_RANKS, INCLUSIVE_SCAN, 1};
    for (int round = 0; round < 10; round++) {
        tdw_range part = my_part(&trial, 8);
        int64_t mine = part.stop - part.start, out[8], total = 0;
        assert_ok(run_algorithm(&trial, TDW_ARRAY(x + part.start, mine), &sum_of_integers, &initial,
                                &(tdw_output){.data = out, .count = 8}, &total));
        assert_memory_equal(out, expected + part.start, (size_t)mine * sizeof *out);
        assert_int_equal(total, 120);
    }
}

static void the_reproducible_sum_ignores_distribution_and_order(void **state)
{
    (void)state;
    enum { COUNT = 20000 };
    static double x[COUNT];
    numeric_trial trial = {runtime, TDW_SCOPE_RANKS, REDUCE, 2};
    for (int k = 0; k < COUNT; k++)
        x[k] = k % 2 && k > 5 ? -x[k - 1] : random_double(&trial.random, k > 5 ? 300 : 1);
    double expected[2], got[2];
    assert_ok(tdw_reproducible_sum(NULL, TDW_SCOPE_SERIAL, x, 6, &expected[0]));
    assert_ok(tdw_reproducible_dot(NULL, TDW_SCOPE_SERIAL, x, x, COUNT, &expected[1]));
    for (int round = 0; round < 8; round++) {
        for (int k = 1; k < COUNT; k++) {
            double *other = &x[random_below(&trial.random, k + 1)], swapped = *other;
            *other = x[k];
            x[k] = swapped;
        }
        tdw_range part = my_part(&trial, COUNT);
        const double *mine = x + part.start;
        int64_t count = part.stop - part.start;
        assert_ok(tdw_reproducible_sum(runtime, TDW_SCOPE_RANKS, mine, count, &got[0]));
        assert_ok(tdw_reproducible_dot(runtime, TDW_SCOPE_RANKS, mine, mine, count, &got[1]));
        assert_same_bits(got, expected);
    }
}

static void nan_and_signed_zero_on_one_rank_decide_for_all(void **state)
{
    (void)state;
    static const struct {
        tdw_operation operation;
        double odd, others, result;
    } cases[] = {{TDW_OP_MIN, -0.0, 0.0, -0.0},
                 {TDW_OP_MAX, 0.0, -0.0, 0.0},
                 {TDW_OP_SUM, -0.0, -0.0, 0.0},
                 {TDW_OP_MIN, -NAN, -INFINITY, NAN},
                 {TDW_OP_MAX, -NAN, INFINITY, NAN},
                 {TDW_OP_SUM, -NAN, 1, NAN},
                 {TDW_OP_REPRODUCIBLE_SUM, -NAN, INFINITY, NAN},
                 {TDW_OP_REPRODUCIBLE_SUM, -INFINITY, 1e308, -INFINITY}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        for (int odd = 0; odd < world_size(); odd++) {
            double mine = world_rank() == odd ? cases[k].odd : cases[k].others, result = 1;
            assert_ok(TDW_REDUCE(runtime, TDW_SCOPE_RANKS, TDW_ARRAY(&mine, 1), cases[k].operation,
                                 &result));
            assert_same_bits(result, cases[k].result);
        }
    }
}

static int add_indices(void *context, const tdw_span *span, void *accumulator)
{
    TDW_FOR_EACH(index, span)
        *(int64_t *)accumulator += index;
    return context != NULL;
}

static void a_range_is_reduced_over_the_ranks(void **state)
{
    tdw_range mine;
    int64_t sum = 0;
    assert_ok(tdw_range_block((tdw_range){1, 2000, 2}, world_rank(), world_size(), &mine));
    assert_ok(tdw_loop_reduce(runtime, TDW_SCOPE_RANKS, mine, add_indices, NULL, &sum_of_integers,
                              &(int64_t){5}, &sum));
    assert_int_equal(sum, 1000005);
    assert_fails(tdw_loop_reduce(runtime, TDW_SCOPE_RANKS, mine, add_indices,
                                 is_last_rank() ? state : NULL, &sum_of_integers, NULL, &sum),
                 TDW_CANCELLED, "");
}

static int count_down(void *context, const tdw_span *span, const void *x, const void *y,
                      void *values)
{
    (void)span, (void)x, (void)y;
    *(int64_t *)values = 1;
    return --*(int *)context == 0;
}

static void one_ranks_failure_is_every_ranks(void **state)
{
    (void)state;
    int64_t x[2] = {1, 1}, result[2] = {-1, -1};
    tdw_located located[2];
    const tdw_monoid *least = TDW_MONOID(TDW_OP_MIN_LOCATION, *x);
    assert_fails(tdw_sum(runtime, TDW_SCOPE_RANKS, x, is_last_rank() ? -1 : 2, result),
                 TDW_ERROR_ARGUMENT, "negative");
    assert_fails(tdw_inclusive_scan(runtime, TDW_SCOPE_RANKS, TDW_ARRAY(x, 2), &sum_of_integers,
                                    NULL, &(tdw_output){.data = x, .count = is_last_rank() ? 1 : 2},
                                    result),
                 TDW_ERROR_ARGUMENT, "room for 1");
    assert_fails(tdw_inclusive_scan(runtime, TDW_SCOPE_RANKS, TDW_ARRAY(x, 2), least, NULL,
                                    &(tdw_output){.data = located, .count = is_last_rank() ? 1 : 2},
                                    NULL),
                 TDW_ERROR_ARGUMENT, "room for 1");
    tdw_monoid no_identity;
    assert_ok(tdw_monoid_builtin(TDW_OP_SUM, TDW_TYPE_INT64, &no_identity));
    no_identity = (tdw_monoid){.size = sizeof *x, .fold = no_identity.fold};
    assert_fails(tdw_reduce(runtime, TDW_SCOPE_RANKS, &(tdw_input){0}, &no_identity, NULL, result),
                 TDW_ERROR_ARGUMENT, "no identity");
    assert_true(x[1] == 1 && result[0] == -1);

    for (int pass = 1; pass <= (world_size() > 1 ? 2 : 1); pass++) {
        int calls = is_last_rank() ? pass : -1;
        tdw_input input = {.count = 1, .transform = count_down, .context = &calls};
        assert_fails(tdw_inclusive_scan(runtime, TDW_SCOPE_RANKS, &input, &sum_of_integers, NULL,
                                        &(tdw_output){.data = x, .count = 1}, NULL),
                     TDW_CANCELLED, "transform");
    }
}

static void ranks_that_disagree_are_told_so(void **state)
{
    (void)state;
    if (world_size() == 1)
        skip();
    int64_t x[1] = {1}, result[2], initial = world_rank();
    numeric_trial trial = {runtime, TDW_SCOPE_RANKS, REDUCE, 0};
    const tdw_input *input = TDW_ARRAY(x, 1);
    const tdw_output output = {.data = x, .count = 1};
    const tdw_monoid *varied = TDW_MONOID(is_last_rank() ? TDW_OP_MIN_LOCATION : TDW_OP_SUM, *x);
    assert_fails(run_algorithm(&trial, input, varied, NULL, NULL, result), TDW_ERROR_ARGUMENT,
                 "disagree on the monoid");
    assert_fails(run_algorithm(&trial, input, &sum_of_integers, &initial, NULL, result),
                 TDW_ERROR_ARGUMENT, "initial value");
    trial.algorithm = is_last_rank() ? INCLUSIVE_SCAN : REDUCE;
    assert_fails(run_algorithm(&trial, input, &sum_of_integers, NULL, &output, result),
                 TDW_ERROR_USAGE, "same collective calls");
    trial.algorithm = is_last_rank() ? INCLUSIVE_SCAN : EXCLUSIVE_SCAN;
    assert_fails(run_algorithm(&trial, input, &sum_of_integers, NULL, &output, result),
                 TDW_ERROR_ARGUMENT, "kind of scan");
    trial.algorithm = EXCLUSIVE_SCAN;
    assert_fails(run_algorithm(&trial, input, &sum_of_integers, NULL, &output,
                               is_last_rank() ? result : NULL),
                 TDW_ERROR_ARGUMENT, "a total");
    assert_int_equal(x[0], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_algorithm_matches_a_serial_fold),
        cmocka_unit_test(the_initial_value_is_applied_once),
        cmocka_unit_test(the_reproducible_sum_ignores_distribution_and_order),
        cmocka_unit_test(nan_and_signed_zero_on_one_rank_decide_for_all),
        cmocka_unit_test(a_range_is_reduced_over_the_ranks),
        cmocka_unit_test(one_ranks_failure_is_every_ranks),
        cmocka_unit_test(ranks_that_disagree_are_told_so),
    };
    start_mpi();
    return stop_mpi(run_with_and_without_shared_memory(tests, sizeof tests / sizeof *tests,
                                                       1 + world_rank() % 2, &runtime));
}
