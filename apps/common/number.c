/* Strict decimal numbers. strtod() alone accepts too much, and takes most of a reader's time. */
#include "common/number.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* The largest power of ten that a double holds exactly, and the digits that fit in 64 bits. */
enum { EXACT_POWER = 22, MOST_DIGITS = 19 };

static const double powers_of_ten[EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

/* Append digits to *number, which wraps, and add those after leading zeros to *significant. */
static const char *read_digits(const char *text, uint64_t *number, int64_t *significant)
{
    while (*significant == 0 && *text == '0')
        text++;
    const char *first = text;
    uint64_t sum = *number;
    for (; is_digit(*text); text++)
        sum = 10 * sum + (uint64_t)(*text - '0');
    *number = sum;
    *significant += text - first;
    return text;
}

const char *read_integer(const char *text, int64_t *value)
{
    uint64_t magnitude = 0;
    int64_t significant = 0;
    const char *first = skip_sign(text), *end = read_digits(first, &magnitude, &significant);
    if (end == first || significant > MOST_DIGITS || magnitude > INT64_MAX)
        return NULL;
    *value = *text == '-' ? -(int64_t)magnitude : (int64_t)magnitude;
    return end;
}

/* Compute digits * 10^exponent if that can be done with a single rounding. */
static bool scale_exactly(uint64_t digits, int64_t exponent, double *value)
{
    if (exponent < -EXACT_POWER || exponent > EXACT_POWER)
        return false;
    double power = powers_of_ten[llabs(exponent)];
    if (digits <= UINT64_C(1) << 53) {
        *value = exponent < 0 ? (double)digits / power : (double)digits * power;
        return true;
    }
    /* Files written with 17 digits come here. Rounding twice is harmless unless the wider result
     * falls midway between two doubles, and then its mirror image is a double too. */
    long double wide = exponent < 0 ? (long double)digits / power : (long double)digits * power;
    *value = (double)wide;
    long double mirror = wide + (wide - *value);
    return (long double)(double)mirror != mirror;
}

const char *read_real(const char *text, double *value)
{
    uint64_t digits = 0;
    int64_t significant = 0, decimals = 0, exponent = 0;
    const char *first = skip_sign(text), *end = read_digits(first, &digits, &significant);
    if (*end == '.' && (end > first || is_digit(end[1]))) {
        const char *fraction = end + 1;
        end = read_digits(fraction, &digits, &significant);
        decimals = end - fraction;
    }
    if (end == first || ((*end == 'e' || *end == 'E') && !(end = read_integer(end + 1, &exponent))))
        return NULL;
    if (significant > MOST_DIGITS || exponent < INT32_MIN ||
        !scale_exactly(digits, exponent - decimals, value))
        *value = strtod(first, NULL);
    if (*text == '-')
        *value = -*value;
    return isfinite(*value) ? end : NULL;
}
