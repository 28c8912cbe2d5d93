/* Reductions within a rank. */
#include "numeric/model.h"

#include "core/runtime.h"
#include "numeric/kernels.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

static tdw_runtime *runtime;
static const tdw_monoid sum_of_doubles = {.operation = TDW_OP_SUM, .type = TDW_TYPE_DOUBLE};
static const tdw_monoid sum_of_integers = {.operation = TDW_OP_SUM, .type = TDW_TYPE_INT64};

static void reductions_match_a_serial_fold(void **state)
{
    (void)state;
    for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_SERIAL; scope++) {
        numeric_trial trial = {runtime, scope, REDUCE, 1 + scope};
        check_builtins(&trial, 10);
        check_custom_monoids(&trial, 24);
    }
}

static void shorthands_take_their_types_from_the_arguments(void **state)
{
    (void)state;
    const int32_t large[] = {INT32_MAX, INT32_MAX, -4};
    int32_t narrow = 0;
    int64_t wide = 0;
    assert_ok(tdw_sum(runtime, TDW_SCOPE_THREADS, large, 3, &narrow));
    assert_int_equal(narrow, -6);
    assert_ok(tdw_sum(runtime, TDW_SCOPE_THREADS, large, 3, &wide));
    assert_int_equal(wide, 2 * (int64_t)INT32_MAX - 4);
    assert_ok(tdw_dot(runtime, TDW_SCOPE_THREADS, large, large, 1, &wide));
    assert_int_equal(wide, (int64_t)INT32_MAX * INT32_MAX);
    assert_ok(tdw_min(NULL, TDW_SCOPE_SERIAL, large, 3, &narrow));
    assert_int_equal(narrow, -4);
    assert_ok(tdw_max(NULL, TDW_SCOPE_SERIAL, (const uint32_t *)large, 3, &wide));
    assert_int_equal(wide, UINT32_MAX - 3);

    const float complex turns[] = {I, 2 * I};
    double complex product = 0;
    assert_ok(tdw_product(runtime, TDW_SCOPE_RANKS, turns, 2, &product));
    assert_true(product == -2);

    const struct {
        char name;
        float mass;
    } particles[] = {{'a', 1.5F}, {'b', 2}};
    double mass = 0;
    assert_ok(
        TDW_REDUCE(runtime, TDW_SCOPE_THREADS, TDW_FIELD(particles, mass, 2), TDW_OP_SUM, &mass));
    assert_true(mass == 3.5);
}

static void an_empty_input_gives_the_initial_value_or_the_identity(void **state)
{
    (void)state;
    const double *none = NULL, initial = 7;
    double result = 0;
    assert_ok(tdw_reduce(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(none, 0), &sum_of_doubles, &initial,
                         &result));
    assert_true(result == initial);
    assert_ok(tdw_min(runtime, TDW_SCOPE_THREADS, none, 0, &result));
    assert_true(result == INFINITY);

    tdw_monoid least;
    assert_ok(tdw_monoid_builtin(TDW_OP_MIN, TDW_TYPE_INT32, &least));
    assert_int_equal(*(const int32_t *)least.identity, INT32_MAX);
    int32_t lowest = 0;
    assert_ok(tdw_reduce(NULL, TDW_SCOPE_SERIAL, &(tdw_input){0}, &least, NULL, &lowest));
    assert_int_equal(lowest, INT32_MAX);

    const tdw_monoid no_identity = {.size = least.size, .fold = least.fold};
    assert_fails(
        tdw_reduce(runtime, TDW_SCOPE_THREADS, &(tdw_input){0}, &no_identity, NULL, &lowest),
        TDW_ERROR_ARGUMENT, "empty and the monoid has no identity");
}

static void floats_have_the_same_bits_on_any_threads_and_instruction_set(void **state)
{
    (void)state;
    enum { COUNT = 99999, KINDS = 2 * 4 * 2 };
    static const tdw_type types[] = {TDW_TYPE_FLOAT, TDW_TYPE_DOUBLE, TDW_TYPE_FLOAT_COMPLEX,
                                     TDW_TYPE_DOUBLE_COMPLEX};
    double *doubles = zeroed(2 * (int64_t)COUNT, sizeof *doubles), first[KINDS][2] = {{0}};
    float *floats = zeroed(2 * (int64_t)COUNT, sizeof *floats);
    uint64_t random = 3;
    for (int k = 0; k < 2 * COUNT; k++)
        floats[k] = (float)(doubles[k] = (k % 2 ? 0 : 1) + random_double(&random, 3) / 4096);
    for (int threads = 1; threads <= 8; threads++) {
        tdw_runtime *team = new_runtime(threads, TDW_TRANSPORT_DEFAULT);
        use_instruction_set(threads % 4);
        for (int kind = 0; kind < KINDS; kind++) {
            tdw_monoid monoid = {.operation = kind % 2 ? TDW_OP_SUM : TDW_OP_PRODUCT,
                                 .type = types[kind / 2 % 4]};
            bool real = monoid.type <= TDW_TYPE_DOUBLE, single = kind / 2 % 2 == 0;
            const void *x = single ? (void *)floats : doubles;
            int64_t stride = real && monoid.operation == TDW_OP_PRODUCT ? (single ? 8 : 16) : 0;
            tdw_input input = {.count = COUNT,
                               .x = x,
                               .y = kind < KINDS / 2 ? NULL : x,
                               .x_stride = stride,
                               .y_stride = stride};
            double result[2] = {0};
            assert_ok(tdw_reduce(team, TDW_SCOPE_THREADS, &input, &monoid, NULL,
                                 threads == 1 ? first[kind] : result));
            if (threads > 1)
                assert_same_bits(result, first[kind]);
        }
        assert_ok(tdw_runtime_destroy(&team));
    }
    use_instruction_set(3);
    free(doubles);
    free(floats);
}

static void a_dot_has_the_same_bits_at_any_alignment(void **state)
{
    (void)state;
    enum { LONGEST = 300, PLACES = 16, ROOM = LONGEST + PLACES };
    float values[2][LONGEST], x[ROOM], y[ROOM];
    uint64_t random = 5;
    for (int k = 0; k < 2 * LONGEST; k++)
        values[k % 2][k / 2] = (float)random_double(&random, 3);
    for (int count = 1; count <= LONGEST; count++) {
        float expected = 0, result = 0;
        use_instruction_set(0);
        assert_ok(tdw_dot(runtime, TDW_SCOPE_SERIAL, values[0], values[1], count, &expected));
        use_instruction_set(3);
        for (int place = 0; place < PLACES * PLACES; place++) {
            const float *left = memcpy(x + place / PLACES, values[0], sizeof values[0]);
            const float *right = memcpy(y + place % PLACES, values[1], sizeof values[1]);
            assert_ok(tdw_dot(runtime, TDW_SCOPE_SERIAL, left, right, count, &result));
            assert_memory_equal(&result, &expected, sizeof result);
        }
    }
}

static void a_sum_is_within_its_error_bound(void **state)
{
    (void)state;
    enum { COUNT = 300000 };
    float *x = zeroed(COUNT, sizeof *x), sum = 0;
    double exact = 0, magnitude = 0;
    uint64_t random = 4;
    for (int k = 0; k < COUNT; k++) {
        exact += x[k] = (float)(1 + random_double(&random, 1));
        magnitude += fabsf(x[k]);
    }
    assert_ok(tdw_sum(runtime, TDW_SCOPE_THREADS, x, COUNT, &sum));
    assert_true(fabs(sum - exact) <= 128 * FLT_EPSILON * magnitude);
    free(x);
}

static void expect_bits(tdw_operation operation, const double *x, int count, double expected)
{
    double result = 1;
    assert_ok(TDW_REDUCE(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, count), operation, &result));
    assert_same_bits(result, expected);
}

static void expect_location(tdw_operation operation, const double *x, int count, int64_t expected)
{
    tdw_located result;
    assert_ok(tdw_reduce(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, count), TDW_MONOID(operation, *x),
                         NULL, &result));
    assert_int_equal(result.location, expected);
}

static void nan_and_signed_zero_have_one_result_wherever_they_are(void **state)
{
    (void)state;
    enum { COUNT = 70 };
    double x[COUNT];
    for (int set = 0; use_instruction_set(set); set++) {
        for (int odd = 0; odd < COUNT; odd++) {
            for (int k = 0; k < COUNT; k++)
                x[k] = k == odd ? 0.0 : -0.0;
            expect_bits(TDW_OP_MAX, x, COUNT, 0.0);
            expect_bits(TDW_OP_MAX, x, odd, odd ? -0.0 : -INFINITY);
            expect_bits(TDW_OP_SUM, x, odd, 0.0);
            expect_location(TDW_OP_MAX_LOCATION, x, COUNT, odd);
            for (int k = 0; k < COUNT; k++)
                x[k] = -x[k];
            expect_bits(TDW_OP_MIN, x, COUNT, -0.0);
            expect_location(TDW_OP_MIN_LOCATION, x, COUNT, odd);

            for (int k = 0; k < COUNT; k++)
                x[k] = k == odd || k == COUNT - 1 ? -nan("0x123") : k % 2 ? -INFINITY : (double)k;
            for (tdw_operation operation = TDW_OP_SUM; operation <= TDW_OP_MAX; operation++)
                expect_bits(operation, x, odd + 1, NAN);
            expect_bits(TDW_OP_MAX, x, COUNT, NAN);
            expect_location(TDW_OP_MIN_LOCATION, x, COUNT, odd);
            expect_location(TDW_OP_MAX_LOCATION, x, COUNT, odd);
        }
        expect_location(TDW_OP_MIN_LOCATION, (double[]){INFINITY, INFINITY}, 2, 0);
    }
}

typedef struct cell {
    double value;
    const struct cell *next;
} cell;

static int read_list(void *context, void *values, int64_t *count)
{
    const cell **cursor = context;
    int64_t given = 0;
    for (; *cursor && given < TDW_MIN(*count, 100); *cursor = (*cursor)->next)
        ((double *)values)[given++] = (*cursor)->value;
    *count = given;
    return 0;
}

static void a_linked_list_is_read_through_a_source(void **state)
{
    (void)state;
    enum { COUNT = 10240 };
    cell *cells = zeroed(COUNT, sizeof *cells);
    for (int k = 0; k < COUNT; k++)
        cells[k] = (cell){k, k + 1 < COUNT ? &cells[k + 1] : NULL};
    const cell *cursor = NULL;
    tdw_input list = {.source = read_list, .context = &cursor};
    double sum = 0, *prefixes = zeroed(COUNT, sizeof *prefixes);
    for (int skipped = 0; skipped < 4; skipped++) {
        list.count = skipped % 2 ? COUNT - skipped : TDW_UNTIL_END;
        cursor = cells + skipped;
        assert_ok(tdw_reduce(NULL, TDW_SCOPE_SERIAL, &list, &sum_of_doubles, NULL, &sum));
        assert_true(2 * sum == COUNT * (COUNT - 1) - skipped * (skipped - 1));
    }
    tdw_output output = {.data = prefixes, .count = COUNT};
    list.count = COUNT;
    cursor = cells;
    assert_ok(
        tdw_inclusive_scan(runtime, TDW_SCOPE_SERIAL, &list, &sum_of_doubles, NULL, &output, NULL));
    for (int k = 0; k < COUNT; k++)
        assert_true(2 * prefixes[k] == k * (k + 1));

    cursor = cells + 1;
    assert_fails(tdw_reduce(runtime, TDW_SCOPE_SERIAL, &list, &sum_of_doubles, NULL, &sum),
                 TDW_ERROR_ARGUMENT, "ended after 10239 of the input's 10240");
    assert_fails(tdw_reduce(runtime, TDW_SCOPE_THREADS, &list, &sum_of_doubles, NULL, &sum),
                 TDW_ERROR_ARGUMENT, "TDW_SCOPE_SERIAL");
    list.count = TDW_UNTIL_END;
    assert_fails(
        tdw_inclusive_scan(NULL, TDW_SCOPE_SERIAL, &list, &sum_of_doubles, NULL, &output, NULL),
        TDW_ERROR_ARGUMENT, "needs its source's count");
    free(cells);
    free(prefixes);
}

/* The digits of a number in some base, and that base to the power of their count. */
typedef struct digits {
    uint64_t value, scale;
} digits;

static void append(void *context, digits *left, const digits *right)
{
    (void)context;
    *left = (digits){left->value * right->scale + right->value, left->scale * right->scale};
}
TDW_DEFINE_FOLDS(digits, digits, append)

static int append_indices(void *context, const tdw_span *span, void *accumulator)
{
    TDW_FOR_EACH(index, span)
        append(context, accumulator, &(digits){(uint64_t)index, 31});
    return 0;
}

static void a_range_is_folded_in_order(void **state)
{
    (void)state;
    static const struct {
        tdw_range range;
        int64_t count;
    } cases[] = {{{0, 0, 1}, 0},
                 {{5, 6, 1}, 1},
                 {{-10, 0, 3}, 4},
                 {{100000, -7, -3}, 33336},
                 {{INT64_MIN, INT64_MAX, INT64_MAX / 500}, 1001}};
    const tdw_monoid monoid = {
        .size = sizeof(digits), .identity = &(digits){0, 1}, .fold = digits_fold};
    for (size_t k = 0; k < TDW_COUNT(cases); k++) {
        tdw_range range = cases[k].range;
        digits initial = {9, 31}, expected = initial, result;
        for (uint64_t step = 0; step < (uint64_t)cases[k].count; step++)
            append(NULL, &expected,
                   &(digits){(uint64_t)range.start + step * (uint64_t)range.stride, 31});
        for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_RANKS; scope++) {
            assert_ok(tdw_loop_reduce(runtime, scope, range, append_indices, NULL, &monoid,
                                      &initial, &result));
            assert_same_bits(result, expected);
        }
    }
}

static int add_reciprocals(void *context, const tdw_span *span, void *accumulator)
{
    TDW_FOR_EACH(index, span) {
        if (context)
            tdw_exact_sum_add(accumulator, 1 / (double)index);
        else
            *(double *)accumulator += 1 / (double)index;
    }
    return 0;
}

static void a_range_gives_the_same_bits_on_any_threads(void **state)
{
    (void)state;
    for (int exact = 0; exact < 2; exact++) {
        double sums[2] = {0};
        const tdw_monoid *monoid = TDW_MONOID(exact ? TDW_OP_REPRODUCIBLE_SUM : TDW_OP_SUM, *sums);
        for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_SERIAL; scope++)
            assert_ok(tdw_loop_reduce(runtime, scope, (tdw_range){1, 1000001, 1}, add_reciprocals,
                                      exact ? sums : NULL, monoid, NULL, &sums[scope]));
        assert_same_bits(sums[0], sums[1]);
        assert_true(fabs(sums[0] - 14.392726722865724) < 1e-12);
    }
}

static int count_iterations(void *context, const tdw_span *span, void *accumulator)
{
    (void)context;
    *(int64_t *)accumulator += span->count;
    return 0;
}

static int write_indices(void *context, const tdw_span *span, const void *x, const void *y,
                         void *values)
{
    (void)x, (void)y;
    TDW_FOR_EACH(index, span)
        ((int64_t *)values)[index - span->first] = index;
    return context && span->first > 20000;
}

static void range_lengths_have_64_bits(void **state)
{
    (void)state;
    int64_t count = 0;
    assert_ok(tdw_loop_reduce(runtime, TDW_SCOPE_THREADS, (tdw_range){0, INT64_MAX, 1},
                              count_iterations, NULL, &sum_of_integers, NULL, &count));
    assert_int_equal(count, INT64_MAX);
    assert_fails(tdw_loop_reduce(runtime, TDW_SCOPE_THREADS, (tdw_range){-1, INT64_MAX, 1},
                                 count_iterations, NULL, &sum_of_integers, NULL, &count),
                 TDW_ERROR_LIMIT, "2^63");
}

static void array_lengths_have_64_bits(void **state)
{
    (void)state;
    /* Untouched pages take no memory, but TSan's record of reading them takes over 20 GB. */
#ifdef __SANITIZE_THREAD__
    skip();
#endif
    const int64_t length = (INT64_C(1) << 31) + 5;
    int32_t *x = mmap(NULL, (size_t)length * sizeof *x, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (x == MAP_FAILED)
        skip();
    madvise(x, (size_t)length * sizeof *x, MADV_HUGEPAGE);
    x[length - 2] = 7;
    tdw_located greatest;
    assert_ok(tdw_reduce(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, length),
                         TDW_MONOID(TDW_OP_MAX_LOCATION, *x), NULL, &greatest));
    assert_int_equal(greatest.location, length - 2);
    munmap(x, (size_t)length * sizeof *x);
}

static int reduce_inside(void *context, const tdw_span *span, void *accumulator)
{
    TDW_FOR_EACH(index, span) {
        int64_t sum = 0;
        tdw_input input = {.count = 20000 + index, .transform = write_indices};
        if (tdw_reduce(runtime, TDW_SCOPE_THREADS, &input, &sum_of_integers, NULL, &sum) !=
                TDW_OK ||
            tdw_reduce(runtime, TDW_SCOPE_RANKS, &input, &sum_of_integers, NULL, context) !=
                TDW_ERROR_USAGE)
            return 1;
        *(int64_t *)accumulator += 2 * sum == input.count * (input.count - 1);
    }
    return 0;
}

static void callbacks_may_reduce_locally_but_not_collectively(void **state)
{
    (void)state;
    for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_SERIAL; scope++) {
        int64_t right = 0, unused = 0;
        assert_ok(tdw_loop_reduce(runtime, scope, (tdw_range){0, 100, 1}, reduce_inside, &unused,
                                  &sum_of_integers, NULL, &right));
        assert_int_equal(right, 100);
    }
}

static void a_cancelled_reduction_writes_no_result(void **state)
{
    int64_t sum = -1;
    tdw_input input = {.count = 100000, .transform = write_indices, .context = state};
    for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_RANKS; scope++)
        assert_fails(tdw_reduce(runtime, scope, &input, &sum_of_integers, NULL, &sum),
                     TDW_CANCELLED, "");
    assert_int_equal(sum, -1);
}

static void small_inputs_do_not_wake_the_pool(void **state)
{
    (void)state;
    double x[4000] = {0}, sum = 0;
    while (atomic_load(&runtime->pool->sleepers) < runtime->pool->workers - 1)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    assert_ok(tdw_sum(runtime, TDW_SCOPE_THREADS, x, 4000, &sum));
    assert_ok(tdw_inclusive_scan(runtime, TDW_SCOPE_THREADS, TDW_ARRAY(x, 4000), &sum_of_doubles,
                                 NULL, &(tdw_output){.data = x, .count = 4000}, NULL));
    assert_int_equal(atomic_load(&runtime->pool->sleepers), runtime->pool->workers - 1);
}

static void bad_arguments_are_refused_with_a_reason(void **state)
{
    (void)state;
    static const double x[4];
    const struct {
        tdw_input input;
        tdw_monoid monoid;
        const char *text;
    } cases[] = {
        {{.count = -1, .x = x}, sum_of_doubles, "negative"},
        {{.count = 1}, sum_of_doubles, "x is NULL"},
        {{.count = 2, .x = x, .x_stride = 2}, sum_of_doubles, "strides count bytes"},
        {{.count = INT64_MAX, .x = x}, sum_of_doubles, "cannot have"},
        {{.count = 1, .x = x, .type = TDW_TYPE_DOUBLE}, sum_of_integers, "cannot be accumulated"},
        {{.count = 1, .x = x, .type = 99}, sum_of_doubles, "not a tdw_type"},
        {{.count = 1, .x = x, .conjugate = 1}, sum_of_doubles, "conjugate"},
        {{.reserved = {1}}, sum_of_doubles, "reserved"},
        {{0}, {0}, "neither an operation nor a fold"},
        {{0}, {.operation = 99}, "not a built-in one"},
        {{0}, {.operation = TDW_OP_SUM}, "needs a type"},
        {{0}, {.operation = TDW_OP_SUM, .type = 99}, "not a tdw_type"},
        {{0}, {.operation = TDW_OP_MIN, .type = TDW_TYPE_FLOAT_COMPLEX}, "integer or real"},
        {{0}, {.operation = TDW_OP_BIT_OR, .type = TDW_TYPE_DOUBLE}, "an integer type"},
        {{0}, {.operation = TDW_OP_REPRODUCIBLE_SUM, .type = TDW_TYPE_FLOAT}, "TDW_TYPE_DOUBLE"},
        {{0}, {.operation = TDW_OP_MIN, .type = TDW_TYPE_DOUBLE, .identity = x}, "initial value"},
        {{0}, {.fold = digits_fold}, "size is 0"},
        {{0}, {.fold = digits_fold, .size = 16, .type = TDW_TYPE_DOUBLE}, "not a type"},
        {{0}, {.fold = digits_fold, .size = 24, .alignment = 16}, "divides its size"},
        {{.count = 1, .x = x, .y = x}, {.fold = digits_fold, .size = 16}, "need a transform"},
        {{.count = 1, .x = x, .type = TDW_TYPE_INT32},
         {.fold = digits_fold, .size = 16},
         "transform"},
    };
    double result[2] = {5, 5};
    for (size_t k = 0; k < TDW_COUNT(cases); k++)
        assert_fails(
            tdw_reduce(runtime, TDW_SCOPE_THREADS, &cases[k].input, &cases[k].monoid, NULL, result),
            TDW_ERROR_ARGUMENT, cases[k].text);
    assert_fails(tdw_sum(NULL, TDW_SCOPE_THREADS, x, 4, result), TDW_ERROR_ARGUMENT, "runtime");
    assert_fails(tdw_sum(runtime, 4, x, 4, result), TDW_ERROR_ARGUMENT, "not a scope");
    assert_fails(tdw_sum(runtime, 0, x, 4, (double *)NULL), TDW_ERROR_ARGUMENT, "result is NULL");
    assert_fails(tdw_reduce(runtime, 0, NULL, &sum_of_doubles, NULL, result), TDW_ERROR_ARGUMENT,
                 "input is NULL");
    assert_fails(tdw_reduce(runtime, 0, TDW_ARRAY(x, 4), NULL, NULL, result), TDW_ERROR_ARGUMENT,
                 "monoid is NULL");
    assert_fails(tdw_loop_reduce(runtime, 0, (tdw_range){0, 1, 0}, count_iterations, NULL,
                                 &sum_of_integers, NULL, result),
                 TDW_ERROR_ARGUMENT, "stride is zero");
    assert_fails(tdw_loop_reduce(runtime, 0, (tdw_range){0, 1, 1}, append_indices, NULL,
                                 &(tdw_monoid){.fold = digits_fold, .size = 16}, NULL, result),
                 TDW_ERROR_ARGUMENT, "no identity");

    setenv("TIDEWAY_ISA", "mmx", 1);
    atomic_store(&tdw_chosen_kernels, NULL);
    assert_fails(tdw_sum(runtime, 0, x, 4, result), TDW_ERROR_ARGUMENT, "TIDEWAY_ISA");
    use_instruction_set(3);
    assert_true(result[0] == 5 && result[1] == 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_match_a_serial_fold),
        cmocka_unit_test(shorthands_take_their_types_from_the_arguments),
        cmocka_unit_test(an_empty_input_gives_the_initial_value_or_the_identity),
        cmocka_unit_test(floats_have_the_same_bits_on_any_threads_and_instruction_set),
        cmocka_unit_test(a_dot_has_the_same_bits_at_any_alignment),
        cmocka_unit_test(a_sum_is_within_its_error_bound),
        cmocka_unit_test(nan_and_signed_zero_have_one_result_wherever_they_are),
        cmocka_unit_test(a_linked_list_is_read_through_a_source),
        cmocka_unit_test(a_range_is_folded_in_order),
        cmocka_unit_test(a_range_gives_the_same_bits_on_any_threads),
        cmocka_unit_test(range_lengths_have_64_bits),
        cmocka_unit_test(array_lengths_have_64_bits),
        cmocka_unit_test(callbacks_may_reduce_locally_but_not_collectively),
        cmocka_unit_test(a_cancelled_reduction_writes_no_result),
        cmocka_unit_test(small_inputs_do_not_wake_the_pool),
        cmocka_unit_test(bad_arguments_are_refused_with_a_reason),
    };
    runtime = new_runtime(3, TDW_TRANSPORT_DEFAULT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return tdw_runtime_destroy(&runtime) != TDW_OK || failures;
}
