/* Scans within a rank. */
#include "numeric/model.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Enough doubles to go along the chain on 3 workers, and to be streamed. */
enum { LARGE = 3200003 };

static tdw_runtime *runtime;
static const tdw_monoid sum_of_doubles = {.operation = TDW_OP_SUM, .type = TDW_TYPE_DOUBLE};
static const tdw_monoid sum_of_integers = {.operation = TDW_OP_SUM, .type = TDW_TYPE_INT64};

static void scans_match_a_serial_fold(void **state)
{
    (void)state;
    for (algorithm kind = INCLUSIVE_SCAN; kind <= EXCLUSIVE_SCAN; kind++) {
        for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_SERIAL; scope++) {
            numeric_trial trial = {runtime, scope, kind, 10 * kind + scope};
            check_builtins(&trial, 6);
            check_custom_monoids(&trial, 16);
        }
    }
}

static void add(void *context, double *left, const double *right)
{
    (void)context;
    *left += *right;
}
TDW_DEFINE_FOLDS(addition, double, add)

static void floats_have_the_same_bits_on_any_threads_and_instruction_set(void **state)
{
    (void)state;
    const tdw_monoid monoids[] = {
        sum_of_doubles,
        {.operation = TDW_OP_SUM, .type = TDW_TYPE_FLOAT},
        {.operation = TDW_OP_PRODUCT, .type = TDW_TYPE_FLOAT_COMPLEX},
        {.size = 8, .fold = addition_fold, .fold_prefixes = addition_fold_prefixes}};
    enum { COUNT = 700001 }; /* a chain on 2 workers, and two passes on more */
    double *doubles = zeroed(3 * (int64_t)COUNT, sizeof *doubles);
    double *first = doubles + COUNT, *again = first + COUNT;
    float *floats = zeroed(2 * (int64_t)COUNT, sizeof *floats);
    uint64_t random = 5;
    for (int k = 0; k < 2 * COUNT; k++)
        floats[k] = (float)((k % 2 ? 0 : 1) + (doubles[k / 2] = random_double(&random, 3)) / 65536);
    for (size_t kind = 0; kind < sizeof monoids / sizeof *monoids; kind++) {
        tdw_input input = {.count = COUNT, .x = kind % 3 ? (void *)floats : doubles};
        double totals[2] = {0};
        for (int threads = 1; threads <= 4; threads++) {
            tdw_runtime *team = new_runtime(threads, TDW_TRANSPORT_DEFAULT);
            use_instruction_set(threads - 1);
            memset(threads == 1 ? first : again, 0, COUNT * sizeof *first);
            tdw_output output = {.data = threads == 1 ? first : again, .count = COUNT};
            assert_ok(tdw_inclusive_scan(team, TDW_SCOPE_THREADS, &input, &monoids[kind], NULL,
                                         &output, &totals[threads > 1]));
            assert_true(threads == 1 ||
                        memcmp((char *)first, (char *)again, COUNT * sizeof *first) == 0);
            assert_memory_equal(&totals[0], &totals[threads > 1], sizeof *totals);
            assert_ok(tdw_runtime_destroy(&team));
        }
    }
    free(doubles);
    free(floats);
}

static void sums_of_weights_never_decrease_and_end_at_the_total(void **state)
{
    (void)state;
    double *x = zeroed(LARGE, sizeof *x), *inclusive = zeroed(LARGE, sizeof *x), total = 0;
    uint64_t random = 6;
    for (int k = 0; k < LARGE; k++)
        x[k] = fabs(random_double(&random, 30));
    assert_ok(tdw_inclusive_scan(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, LARGE), &sum_of_doubles,
                                 NULL, &(tdw_output){.data = inclusive, .count = LARGE}, &total));
    long double serial = 0;
    for (int k = 0; k < LARGE; k++) {
        serial += x[k];
        if (fabsl(serial - inclusive[k]) > (k + 1) * DBL_EPSILON * serial)
            fail_msg("prefix %d is out of bounds", k);
    }
    assert_ok(tdw_exclusive_scan(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, LARGE), &sum_of_doubles,
                                 NULL, &(tdw_output){.data = x, .count = LARGE}, NULL));
    for (int k = 1; k < LARGE; k++)
        if (inclusive[k] < inclusive[k - 1] || x[k] != inclusive[k - 1])
            fail_msg("prefix %d does not follow the one before", k);
    assert_true(x[0] == 0 && total == inclusive[LARGE - 1]);
    free(x);
    free(inclusive);
}

/* Ones, until the call that *context counts down to. */
static int write_ones(void *context, const tdw_span *span, const void *x, const void *y,
                      void *values)
{
    (void)x, (void)y;
    for (int64_t k = 0; k < span->count; k++)
        ((int64_t *)values)[k] = 1;
    return atomic_fetch_sub((atomic_int *)context, 1) == 0;
}

static void a_large_scan_can_be_cancelled_and_run_again(void **state)
{
    (void)state;
    int64_t *out = zeroed(LARGE, sizeof *out), total = -1;
    atomic_int calls_left = 0;
    tdw_input ones = {.count = LARGE, .transform = write_ones, .context = &calls_left};
    tdw_output output = {.data = out, .count = LARGE};
    for (int calls = 0; calls < 200; calls += 7) {
        atomic_store(&calls_left, calls);
        assert_fails(tdw_exclusive_scan(runtime, TDW_SCOPE_THREADS, &ones, &sum_of_integers, NULL,
                                        &output, &total),
                     TDW_CANCELLED, "");
    }
    assert_int_equal(total, -1);
    for (int set = 0; use_instruction_set(set); set++) {
        const int64_t initial = set;
        assert_ok(tdw_exclusive_scan(runtime, TDW_SCOPE_THREADS, &ones, &sum_of_integers, &initial,
                                     &output, &total));
        for (int64_t k = 0; k < LARGE; k++)
            if (out[k] != initial + k)
                fail_msg("prefix %lld is wrong", (long long)k);
        assert_int_equal(total, initial + LARGE);
    }
    free(out);
}

static void every_prefix_after_a_nan_is_the_one_nan(void **state)
{
    (void)state;
    enum { COUNT = 30000, AT = 1234 };
    static double x[COUNT], out[COUNT];
    const double expected = NAN;
    x[AT] = -nan("0x77");
    for (int set = 0; use_instruction_set(set); set++) {
        for (tdw_operation operation = TDW_OP_SUM; operation <= TDW_OP_MAX; operation++) {
            assert_ok(tdw_inclusive_scan(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, COUNT),
                                         TDW_MONOID(operation, *x), NULL,
                                         &(tdw_output){.data = out, .count = COUNT}, NULL));
            for (int k = 0; k < COUNT; k++)
                assert_memory_equal(&out[k], k < AT ? &x[0] : &expected, sizeof expected);
        }
    }
}

static void one_field_is_scanned_into_another(void **state)
{
    (void)state;
    struct {
        int32_t length;
        int64_t offset;
    } rows[] = {{3, -1}, {0, -1}, {2, -1}};
    tdw_output offsets = {.data = &rows->offset, .count = 3, .stride = sizeof *rows};
    assert_ok(tdw_exclusive_scan(NULL, TDW_SCOPE_SERIAL, TDW_FIELD(rows, length, 3),
                                 &sum_of_integers, NULL, &offsets, NULL));
    assert_true(rows[0].offset == 0 && rows[1].offset == 3 && rows[2].offset == 3);
    assert_true(rows[0].length == 3 && rows[1].length == 0 && rows[2].length == 2);
}

static void bad_arguments_leave_the_output_untouched(void **state)
{
    (void)state;
    double x[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    const tdw_monoid no_identity = {.size = 8, .fold = addition_fold};
    const struct {
        tdw_output output;
        const tdw_monoid *monoid;
        const char *text;
    } cases[] = {
        {{.data = x, .count = 3}, &sum_of_doubles, "room for 3 elements, but the input has 4"},
        {{.count = 4}, &sum_of_doubles, "data is NULL"},
        {{.data = x + 1, .count = 4}, &sum_of_doubles, "overlaps"},
        {{.data = x, .count = 4, .stride = 16}, &sum_of_doubles, "overlaps"},
        {{.data = x + 4, .count = 4, .stride = 1}, &sum_of_doubles, "strides count bytes"},
        {{.data = x, .count = 4, .reserved = {1}}, &sum_of_doubles, "reserved"},
        {{.data = x, .count = 4}, TDW_MONOID(TDW_OP_REPRODUCIBLE_SUM, *x), "no scan"},
        {{.data = x, .count = 4}, &no_identity, "no first prefix"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        assert_fails(tdw_exclusive_scan(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, 4),
                                        cases[k].monoid, NULL, &cases[k].output, &x[7]),
                     TDW_ERROR_ARGUMENT, cases[k].text);
    assert_fails(tdw_inclusive_scan(runtime, 0, TDW_ARRAY(x, 4), &sum_of_doubles, NULL, NULL, NULL),
                 TDW_ERROR_ARGUMENT, "output is NULL");
    assert_fails(tdw_inclusive_scan(runtime, 0, TDW_ARRAY(x, 0), &no_identity, NULL,
                                    &(tdw_output){0}, &x[7]),
                 TDW_ERROR_ARGUMENT, "no identity");
    for (int k = 0; k < 8; k++)
        assert_true(x[k] == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scans_match_a_serial_fold),
        cmocka_unit_test(floats_have_the_same_bits_on_any_threads_and_instruction_set),
        cmocka_unit_test(sums_of_weights_never_decrease_and_end_at_the_total),
        cmocka_unit_test(a_large_scan_can_be_cancelled_and_run_again),
        cmocka_unit_test(every_prefix_after_a_nan_is_the_one_nan),
        cmocka_unit_test(one_field_is_scanned_into_another),
        cmocka_unit_test(bad_arguments_leave_the_output_untouched),
    };
    runtime = new_runtime(3, TDW_TRANSPORT_DEFAULT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return tdw_runtime_destroy(&runtime) != TDW_OK || failures;
}
