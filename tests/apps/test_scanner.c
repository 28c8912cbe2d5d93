/* Strict numbers and the tokenizer. */
#include "apps/input.h"
#include "common/number.h"

static void expect_same_as_strtod(const char *text)
{
    double ours = 0, theirs = strtod(text, NULL);
    const char *end = read_real(text, &ours);
    require(end && !*end && ours == theirs && signbit(ours) == signbit(theirs), "%s gave %.17g",
            text, ours);
}

static void reals_are_rounded_like_strtod(void **state)
{
    (void)state;
    static const char *const edges[] = {"0",
                                        "-0.0",
                                        "+.5",
                                        "5.",
                                        "1E+2",
                                        "1e22",
                                        "1e23",
                                        "9007199254740993",
                                        "9007199254740993.001",
                                        "9999999999999999999",
                                        "18446744073709551616",
                                        "4.9e-324",
                                        "1e-400",
                                        "1.7976931348623157e308",
                                        "0e999",
                                        "0.000000000000000000000000001",
                                        "00000000000000000000001.5",
                                        "1.00000000000000011102230246251565404236316680908203126"};
    for (size_t k = 0; k < COUNT_OF(edges); k++)
        expect_same_as_strtod(edges[k]);
    uint64_t seed = 1;
    for (int k = 0; k < 300000; k++) {
        char text[64];
        uint64_t digits = random_next(&seed) >> random_below(&seed, 16);
        snprintf(text, sizeof text, "%llue%d", (unsigned long long)digits,
                 (int)random_below(&seed, 50) - 25);
        expect_same_as_strtod(text);
    }
}

static bool scan_one_real(const char *text, size_t size, double *value)
{
    struct scanner scanner;
    bool fine = scan_memory(&scanner, text, size) && scan_line(&scanner) &&
                scan_real(&scanner, "a value", value) && scan_line_end(&scanner);
    scanner_close(&scanner);
    return fine;
}

static void what_is_not_a_decimal_number_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1.0D+01", "exponent with E"},
        {"2,5", "decimal point"},
        {"0x10", "found '0x10'"},
        {"inf", "found 'inf'"},
        {"nan", "found 'nan'"},
        {"1e999", "found '1e999'"},
        {"1e", "found '1e'"},
        {".", "found '.'"},
        {"-", "found '-'"},
        {"1.2.3", "found '1.2.3'"},
        {"1 2", "the end of the line"},
        {"\n\n\x1b[0m", "line 3: expected a value, found '?[0m'"},
        {" \n", "the file ends"},
        {"\x1f\x8b", "gunzip"},
        {"\xff\xfe", "UTF-16"}};
    double value = 0;
    for (size_t k = 0; k < COUNT_OF(cases); k++)
        assert_refused(scan_one_real(cases[k][0], strlen(cases[k][0]), &value), cases[k][1]);
    assert_refused(scan_one_real("1\0002", 3, &value), "zero byte");
}

static void integers_do_not_wrap(void **state)
{
    (void)state;
    int64_t value = 0;
    assert_non_null(read_integer("-9223372036854775807", &value));
    assert_true(value == -INT64_MAX);
    assert_null(read_integer("9223372036854775808", &value));
    assert_null(read_integer("18446744073709551617", &value));
}

static void long_lines_are_read_up_to_the_limit(void **state)
{
    (void)state;
    char *text = memset(zeroed(SCANNER_LONGEST_LINE + 1, 1), ' ', SCANNER_LONGEST_LINE + 1);
    double value = 0;
    text[SCANNER_LONGEST_LINE - 2] = '7';
    assert_works(scan_one_real(text, SCANNER_LONGEST_LINE - 1, &value));
    assert_near(value, 7, 0);
    assert_refused(scan_one_real(text, SCANNER_LONGEST_LINE + 1, &value),
                   "line 1: the line is longer");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_are_rounded_like_strtod),
        cmocka_unit_test(what_is_not_a_decimal_number_is_refused_with_its_cause),
        cmocka_unit_test(integers_do_not_wrap),
        cmocka_unit_test(long_lines_are_read_up_to_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
