/* The reproducible sum and dot, against exact arithmetic. */
#include "numeric/model.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { LEAST_EXPONENT = -1074, BITS = 2200 };

static tdw_runtime *runtime;

/* Schoolbook arithmetic, with a counter for each binary place. */
static double exact_sum(const double *x, int64_t count, int sign)
{
    int64_t place[BITS + 1] = {0};
    for (int64_t k = 0; k < count; k++) {
        int exponent = 0;
        uint64_t digits = (uint64_t)ldexp(frexp(fabs(x[k]), &exponent), DBL_MANT_DIG);
        for (int bit = exponent - DBL_MANT_DIG - LEAST_EXPONENT; digits; digits /= 2, bit++)
            if (digits % 2)
                place[bit] += x[k] < 0 ? -sign : sign;
    }
    int top = 0;
    for (int bit = 0; bit < BITS; bit++) {
        place[bit + 1] += (place[bit] - (place[bit] & 1)) / 2;
        place[bit] &= 1;
        top = place[bit] ? bit : top;
    }
    if (place[BITS] < 0)
        return -exact_sum(x, count, -sign);

    int last = top >= DBL_MANT_DIG ? top - DBL_MANT_DIG + 1 : 0;
    int64_t kept = 0, below_half = 0;
    for (int bit = top; bit >= last; bit--)
        kept = 2 * kept + place[bit];
    for (int bit = 0; bit < last - 1; bit++)
        below_half |= place[bit];
    kept += last > 0 && place[last - 1] && (below_half || kept % 2);
    return ldexp((double)kept, last + LEAST_EXPONENT);
}

static void expect_sum(const double *x, int64_t count, double expected)
{
    tdw_exact_sum each = {{0}};
    for (int64_t k = 0; k < count; k++)
        tdw_exact_sum_add(&each, x[k]);
    double sum = tdw_exact_sum_round(&each);
    assert_same_bits(sum, expected);
    for (int set = 0; use_instruction_set(set); set++) {
        assert_ok(tdw_reproducible_sum(runtime, TDW_SCOPE_THREADS, x, count, &sum));
        assert_same_bits(sum, expected);
        tdw_exact_sum all = {{0}};
        tdw_exact_sum_add_array(&all, x, count);
        sum = tdw_exact_sum_round(&all);
        assert_same_bits(sum, expected);
    }
}

static void sums_are_exact_at_any_scale_and_spread(void **state)
{
    (void)state;
    static const int spreads[] = {0, 3, 30, 60, 200, 1000};
    uint64_t random = 1;
    for (int round = 0; round < 400; round++) {
        int spread = spreads[round % 6];
        int lowest = LEAST_EXPONENT + spread, highest = DBL_MAX_EXP - 1 - spread;
        int scale = round % 5 == 0   ? lowest + (int)random_below(&random, 60) % (highest - lowest)
                    : round % 5 == 1 ? highest - (int)random_below(&random, 6)
                                     : lowest + (int)random_below(&random, highest - lowest);
        int64_t count = random_below(&random, round % 23 ? 1500 : 30000);
        double *x = zeroed(count, sizeof *x);
        for (int64_t k = 0; k < count; k++)
            x[k] = ldexp(random_double(&random, spread), scale);
        /* Cancel all but a few, or make all pull the same way. */
        for (int64_t k = 0; k < count / 2 - 1 && round % 7 < 3; k++)
            x[count - 1 - k] = -x[k];
        for (int64_t k = 0; k < count && round % 7 == 3; k++)
            x[k] = fabs(x[k]);
        expect_sum(x, count, exact_sum(x, count, 1));
        free(x);
    }
}

static void edge_cases_round_once_to_nearest_even(void **state)
{
    (void)state;
    static const struct {
        double terms[4], sum;
    } cases[] = {
        {{1e308, 1, -1e308}, 1},
        {{1, 0x1p-53}, 1},
        {{1, 0x1p-53, DBL_TRUE_MIN}, 1 + 0x1p-52},
        {{1 + 0x1p-52, 0x1p-53}, 1 + 0x1p-51},
        {{-1, 0x1p-54, DBL_TRUE_MIN}, -1 + 0x1p-53},
        {{DBL_MIN, -DBL_TRUE_MIN}, DBL_MIN - DBL_TRUE_MIN},
        {{DBL_MAX, DBL_MAX, -DBL_MAX}, DBL_MAX},
        {{DBL_MAX, 0x1p970, -DBL_TRUE_MIN}, DBL_MAX},
        {{DBL_MAX, 0x1p970}, INFINITY},
        {{-DBL_MAX, -DBL_MAX, -DBL_MAX}, -INFINITY},
        {{-0.0, -0.0, -0.0, -0.0}, 0.0},
        {{-INFINITY, DBL_MAX, DBL_MAX}, -INFINITY},
        {{INFINITY, 1, -INFINITY}, NAN},
        {{1, -NAN, INFINITY}, NAN},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        double among_zeros[100] = {0};
        for (size_t term = 0; term < 4; term++)
            among_zeros[term * 29] = cases[k].terms[term];
        expect_sum(cases[k].terms, 4, cases[k].sum);
        expect_sum(among_zeros, 100, cases[k].sum);
    }
}

static void a_dot_rounds_each_product_and_then_the_sum(void **state)
{
    (void)state;
    enum { COUNT = 62001 };
    double *x = zeroed(3 * (int64_t)COUNT, sizeof *x), *y = x + COUNT, *products = y + COUNT;
    uint64_t random = 2;
    for (int k = 0; k < COUNT; k++) {
        /* The scale jumps up and down, and large products cancel, so that the small ones show. */
        const int spread = k / 3000 % 3 * 60;
        const bool cancels = k % 2 && fabs(x[k - 1]) > 4;
        x[k] = cancels ? -x[k - 1] : random_double(&random, k % 2 ? 0 : spread);
        y[k] = cancels ? y[k - 1] : random_double(&random, 2);
        products[k] = x[k] * y[k];
    }
    double expected = exact_sum(products, COUNT, 1), dot = 0;
    for (int set = 0; use_instruction_set(set); set++) {
        assert_ok(tdw_reproducible_dot(runtime, TDW_SCOPE_THREADS, x, y, COUNT, &dot));
        assert_same_bits(dot, expected);
    }
    free(x);
}

static void the_floating_point_mode_changes_nothing(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    static double x[COUNT];
    uint64_t random = 3;
    for (int k = 0; k < COUNT; k++)
        x[k] = ldexp(random_double(&random, 30), -1030);
    const double expected = exact_sum(x, COUNT, 1);
    fenv_t usual;
    fegetenv(&usual);
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (size_t k = 0; k < sizeof modes / sizeof *modes; k++) {
        fesetround(modes[k]);
        expect_sum(x, COUNT, expected);
    }
#ifdef __x86_64__
    fesetenv(&usual);
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() |
                           0x8040); /* no subnormals, as in -ffast-math */
    expect_sum(x, COUNT, expected);
#endif
    fesetenv(&usual);
}

static void digits_do_not_overflow_in_long_sums(void **state)
{
    (void)state;
    tdw_monoid monoid;
    assert_ok(tdw_monoid_builtin(TDW_OP_REPRODUCIBLE_SUM, TDW_TYPE_DOUBLE, &monoid));
    const double term = -(2 - DBL_EPSILON);
    tdw_exact_sum sum = {{0}};
    tdw_exact_sum_add(&sum, term);
    for (int doublings = 1; doublings <= 62; doublings++) {
        tdw_exact_sum copy = sum;
        monoid.fold(NULL, &sum, &copy, 1);
        assert_true(tdw_exact_sum_round(&sum) == ldexp(term, doublings));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_are_exact_at_any_scale_and_spread),
        cmocka_unit_test(edge_cases_round_once_to_nearest_even),
        cmocka_unit_test(a_dot_rounds_each_product_and_then_the_sum),
        cmocka_unit_test(the_floating_point_mode_changes_nothing),
        cmocka_unit_test(digits_do_not_overflow_in_long_sums),
    };
    runtime = new_runtime(3, TDW_TRANSPORT_DEFAULT);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return tdw_runtime_destroy(&runtime) != TDW_OK || failures;
}
