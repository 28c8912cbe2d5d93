/* The bits that arrays, structs, boxes and segments give, their special values, and their errors.
 */
#include "base/common.h"
#include "numeric/model.h"

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 120011, SEGMENTS = 9001, BINS = 5003 };

static const tdw_monoid sum = {.operation = TDW_OP_SUM, .type = TDW_TYPE_DOUBLE};
static double x[COUNT], out[COUNT];
static int64_t offsets[SEGMENTS + 1];

static uint64_t hash_of(uint64_t hash, const double *values, int64_t count)
{
    for (int64_t k = 0; k < count; k++) {
        uint64_t bits;
        memcpy(&bits, &values[k], sizeof bits);
        hash = tdw_mix(hash + bits);
    }
    return hash;
}

static int score(void *context, const tdw_span *span, void *accumulator)
{
    TDW_FOR_EACH(k, span)
        ((double *)accumulator)[k * 7 % *(const int64_t *)context] += x[k];
    return 0;
}

static int add_points(void *context, const tdw_tile *tile, void *accumulator)
{
    (void)context;
    TDW_FOR_EACH(i, &tile->axis[0])
        TDW_FOR_EACH(j, &tile->axis[1])
            TDW_FOR_EACH(k, &tile->axis[2])
                *(double *)accumulator += x[(i * 50 + j) * 47 + k];
    return 0;
}

/* Short loops often enough for them to be left to the caller. */
static uint64_t hash_of_bodies(tdw_runtime *runtime, tdw_scope scope)
{
    uint64_t hash = 0;
    static int64_t cases[][2] = {{COUNT, BINS}, {COUNT, 9}, {COUNT, 1}, {333, 1}};
    for (size_t k = 0; k < TDW_COUNT(cases); k++) {
        tdw_monoid bins = sum;
        bins.length = cases[k][1] > 1 ? cases[k][1] : 0;
        for (int run = 0; run < (cases[k][0] < 1000 ? 300 : 1); run++) {
            assert_ok(tdw_loop_reduce(runtime, scope, (tdw_range){0, cases[k][0], 1}, score,
                                      &cases[k][1], &bins, x, out));
            hash = hash_of(hash, out, cases[k][1]);
        }
    }
    assert_ok(tdw_loop_reduce_tiles(runtime, scope, 3,
                                    (tdw_range[]){{0, 51, 1}, {1, 50, 1}, {0, 46, 1}}, add_points,
                                    NULL, &sum, NULL, out));
    return hash_of(hash, out, 1);
}

static uint64_t hash_of_inputs(tdw_runtime *runtime, tdw_scope scope, uint64_t hash)
{
    static double totals[SEGMENTS];
    for (int64_t length = 1; length < 2000; length = 3 * length + 2) {
        tdw_monoid rows = sum;
        rows.length = length;
        assert_ok(tdw_reduce(runtime, scope, TDW_PRODUCTS(x, x + 1, (COUNT - 1) / length), &rows,
                             NULL, out));
        hash = hash_of(hash, out, length);
    }
    const tdw_monoid members[] = {sum, *TDW_MONOID(TDW_OP_REPRODUCIBLE_SUM, *x),
                                  *TDW_MONOID(TDW_OP_MIN, *x)};
    const tdw_input parts[] = {*TDW_PRODUCTS(x, x, COUNT), *TDW_ARRAY(x, COUNT),
                               *TDW_ARRAY(x, COUNT)};
    assert_ok(tdw_reduce(runtime, scope, &(tdw_input){.count = COUNT, .parts = parts},
                         &(tdw_monoid){.length = 3, .parts = members}, NULL, out));
    hash = hash_of(hash, out, 3);

    tdw_input input = *TDW_ARRAY(x, COUNT);
    const tdw_output output = {.data = out, .count = COUNT};
    const tdw_segments segments = {.count = SEGMENTS, .offsets = offsets};
    for (int segmented = 0; segmented < 2; segmented++, input.segments = &segments) {
        assert_ok(tdw_reduce(runtime, scope, &input, &sum, x, totals));
        hash = hash_of(hash, totals, segmented ? SEGMENTS : 1);
        assert_ok(tdw_exclusive_scan(runtime, scope, &input, &sum, x, &output, totals));
        hash = hash_of(hash_of(hash, totals, segmented ? SEGMENTS : 1), out, COUNT);
    }
    return hash;
}

/* ./dev aarch64 compares the line that this prints with another processor's. */
static void results_have_the_same_bits_on_any_threads_and_instruction_set(void **state)
{
    (void)state;
    uint64_t random = 11, expected = 0;
    for (int64_t k = 0; k < COUNT; k++)
        x[k] = random_double(&random, 12);
    for (int64_t s = 0; s < SEGMENTS; s++)
        offsets[s + 1] =
            offsets[s] + (s % 1500 == 7 ? 5000 : random_below(&random, s < 5000 ? 9 : 25));
    offsets[SEGMENTS] = COUNT;
    for (int round = 0; round < 4; round++) {
        tdw_runtime *runtime = new_runtime(round == 0 ? 1 : 5 - round, 0);
        use_instruction_set(round);
        for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_RANKS; scope++) {
            const uint64_t hash = hash_of_inputs(runtime, scope, hash_of_bodies(runtime, scope));
            assert_int_equal(hash, expected ? expected : hash);
            expected = hash;
        }
        assert_ok(tdw_runtime_destroy(&runtime));
    }
    print_message("hash of all results: %016" PRIx64 "\n", expected);
}

static void assert_canonical(tdw_operation operation, int64_t count)
{
    for (int64_t k = 0; k < count; k++)
        if (isnan(out[k]) || (out[k] == 0 && operation == TDW_OP_SUM))
            assert_same_bits(out[k], (double){isnan(out[k]) ? NAN : 0});
}

/* Whole and in segments, with the last prefix as the check that the case is what it should be. */
static void check_prefixes(tdw_runtime *runtime, tdw_operation operation, int64_t count,
                           double last)
{
    const int64_t cuts[] = {0, 0, count, count};
    const tdw_segments segments = {.count = 3, .offsets = cuts};
    tdw_input input = *TDW_ARRAY(x, count);
    for (int segmented = 0; segmented < 2; segmented++, input.segments = &segments) {
        for (tdw_scope scope = TDW_SCOPE_THREADS; scope <= TDW_SCOPE_SERIAL; scope++) {
            assert_ok(tdw_inclusive_scan(runtime, scope, &input, TDW_MONOID(operation, *x), NULL,
                                         &(tdw_output){.data = out, .count = count}, NULL));
            assert_canonical(operation, count);
            assert_same_bits(out[count - 1], last);
            assert_ok(tdw_reduce(runtime, scope, &input, TDW_MONOID(operation, *x), NULL, out));
            assert_same_bits(out[segmented], last);
        }
    }
}

static void prefixes_are_canonical_however_nan_or_zero_arises(void **state)
{
    (void)state;
    tdw_runtime *runtime = new_runtime(2, 0);
    for (int set = 0; set < 4; set++) {
        use_instruction_set(set);
        for (int64_t count = 4; count < COUNT; count = 5 * count - 2) {
            for (int64_t k = 0; k < count; k++)
                x[k] = k % 2 ? -1 : 1;
            fesetround(FE_DOWNWARD);
            check_prefixes(runtime, TDW_OP_SUM, count, 0);
            fesetround(FE_TONEAREST);
            x[0] = INFINITY;
            x[count - 2] = -INFINITY;
            check_prefixes(runtime, TDW_OP_SUM, count, NAN);
            x[count - 2] = 0;
            check_prefixes(runtime, TDW_OP_PRODUCT, count, NAN);
        }
    }
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void keep_later(void *context, double *left, const double *right)
{
    (void)context;
    *left = *right;
}
TDW_DEFINE_FOLDS(later, double, keep_later)

static void assert_refused(tdw_input input, tdw_monoid monoid, tdw_status status, const char *text)
{
    out[0] = out[1] = -1;
    assert_fails(tdw_reduce(NULL, TDW_SCOPE_SERIAL, &input, &monoid, NULL, out), status, text);
    assert_true(out[0] == -1 && out[1] == -1);
}

static void bad_monoids_and_parts_are_refused(void **state)
{
    (void)state;
    static const double zero;
    const tdw_monoid loose = {.size = 8, .identity = &zero, .fold = later_fold};
    const tdw_monoid pair = {.length = 2, .parts = (tdw_monoid[]){sum, sum}};
    tdw_monoid endless = {.length = 1, .parts = &endless};
    const tdw_input one = {.count = 1, .x = x}, parts[] = {one, {.count = 2, .x = x}};
    const tdw_status argument = TDW_ERROR_ARGUMENT;
    assert_refused(one, (tdw_monoid){.operation = TDW_OP_SUM, .length = -1}, argument, "negative");
    assert_refused(one, (tdw_monoid){.parts = &sum}, argument, "their number as its length");
    assert_refused(one, (tdw_monoid){.length = 1, .parts = &loose}, argument, "alignment");
    assert_refused(one, (tdw_monoid){.size = 8, .fold = later_fold, .length = 2}, argument,
                   "needs an identity");
    assert_refused(one, endless, TDW_ERROR_LIMIT, "16 parts");
    assert_refused(
        one, (tdw_monoid){.operation = TDW_OP_SUM, .type = TDW_TYPE_FLOAT, .length = INT64_MAX},
        TDW_ERROR_LIMIT, "bytes");
    assert_refused(*TDW_ARRAY(x, 1), pair, argument, "not the monoid's structs");
    assert_refused((tdw_input){.count = 1, .parts = parts}, pair, argument, "must be equal");
    assert_refused((tdw_input){.count = 1, .parts = (tdw_input[]){one, {.count = 1}}}, pair,
                   argument, "x is NULL");
    assert_refused((tdw_input){.count = 1, .x = x, .parts = parts}, pair, argument, "of its own");
    assert_fails(tdw_inclusive_scan(NULL, TDW_SCOPE_SERIAL, &(tdw_input){.parts = parts}, &pair,
                                    NULL, &(tdw_output){0}, NULL),
                 argument, "is for tdw_reduce");
}

static void bad_segments_are_refused_before_anything_is_written(void **state)
{
    (void)state;
    const struct {
        tdw_segments segments;
        const char *text;
    } cases[] = {{{.count = -1, .offsets = offsets}, "not negative"},
                 {{.count = 1}, "one offset more"},
                 {{.count = 1, .offsets = offsets, .type = TDW_TYPE_DOUBLE}, "TDW_TYPE_INT32"},
                 {{.count = 1, .offsets = (int64_t[]){2, 11}, .base = 2}, "0 or 1"},
                 {{.count = 1, .offsets = (int64_t[]){1, 10}}, "from 1 to 10"},
                 {{.count = 1, .offsets = (int64_t[]){0, 8}}, "from 0 to 8"},
                 {{.count = 3, .offsets = (int64_t[]){0, 1, INT64_MIN, 9}}, "segment 1 starts"}};
    for (size_t k = 0; k < TDW_COUNT(cases); k++)
        assert_refused((tdw_input){.count = 9, .x = x, .segments = &cases[k].segments}, sum,
                       TDW_ERROR_ARGUMENT, cases[k].text);

    const tdw_segments gapped = {.count = 3, .offsets = (int64_t[]){0, 2, 2, 3}};
    const tdw_input input = {.count = 3, .x = (double[]){1, 2, 3}, .segments = &gapped};
    const tdw_monoid no_identity = {.size = 8, .fold = later_fold};
    assert_refused(input, no_identity, TDW_ERROR_ARGUMENT, "segment 1 is empty");
    assert_ok(tdw_reduce(NULL, TDW_SCOPE_SERIAL, &input, &no_identity, &(double){7}, out));
    assert_true(out[0] == 2 && out[1] == 7 && out[2] == 3);

    /* Workers share the check of many offsets. */
    static int32_t many[COUNT + 1];
    tdw_runtime *runtime = new_runtime(3, 0);
    for (int32_t k = 0; k <= COUNT; k++)
        many[k] = k == COUNT - 100 ? 0 : k;
    out[0] = -1;
    assert_fails(tdw_reduce(runtime, TDW_SCOPE_THREADS,
                            &(tdw_input){.count = COUNT,
                                         .x = x,
                                         .segments = &(tdw_segments){.count = COUNT,
                                                                     .offsets = many,
                                                                     .type = TDW_TYPE_INT32}},
                            &sum, NULL, out),
                 TDW_ERROR_ARGUMENT, "segment 119910 starts");
    assert_true(out[0] == -1);
    assert_ok(tdw_runtime_destroy(&runtime));
}

static void short_parts_fill_a_struct_with_its_padding(void **state)
{
    (void)state;
    const float singles[] = {2, 7, 3};
    const int64_t integers[] = {4, -1, 9};
    const tdw_input parts[] = {*TDW_ARRAY(singles, 3), *TDW_PRODUCTS(integers, integers, 3),
                               *TDW_ARRAY(singles, 3)};
    const tdw_monoid members[] = {*TDW_MONOID(TDW_OP_MAX, *singles),
                                  *TDW_MONOID(TDW_OP_SUM, *integers),
                                  *TDW_MONOID(TDW_OP_PRODUCT, *singles)};
    struct {
        float greatest;
        int64_t squares;
        float product;
    } found;
    assert_ok(tdw_reduce(NULL, TDW_SCOPE_SERIAL, &(tdw_input){.count = 3, .parts = parts},
                         &(tdw_monoid){.length = 3, .parts = members}, NULL, &found));
    assert_true(found.greatest == 7 && found.squares == 98 && found.product == 42);
}

typedef struct huge {
    int64_t words[1 << 21]; /* more than a stack holds */
} huge;

static void add_first_words(void *context, huge *left, const huge *right)
{
    (void)context;
    left->words[0] += right->words[0];
}
TDW_DEFINE_FOLDS(huge, huge, add_first_words)

static void large_values_stay_off_the_stack(void **state)
{
    (void)state;
    huge *values = zeroed(3, sizeof *values);
    values[0].words[0] = 1;
    values[1].words[0] = 3;
    assert_ok(tdw_reduce(NULL, TDW_SCOPE_SERIAL, &(tdw_input){.count = 2, .x = values},
                         &(tdw_monoid){.size = sizeof(huge), .fold = huge_fold}, NULL, &values[2]));
    assert_int_equal(values[2].words[0], 4);
    free(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_have_the_same_bits_on_any_threads_and_instruction_set),
        cmocka_unit_test(prefixes_are_canonical_however_nan_or_zero_arises),
        cmocka_unit_test(bad_monoids_and_parts_are_refused),
        cmocka_unit_test(bad_segments_are_refused_before_anything_is_written),
        cmocka_unit_test(short_parts_fill_a_struct_with_its_padding),
        cmocka_unit_test(large_values_stay_off_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
