/* The exact sum of doubles, as one long integer in units of the least subnormal, 2^-1074.
 *
 * The integer has signed digits in base 2^32, each in a 64-bit word, so carries can wait. Arrays go
 * through vector kernels, which cut a tile's values into slices of 52 bits at common positions:
 * adding 1.5 * 2^(52 + p) to a smaller value rounds it to a multiple of 2^p and leaves that
 * multiple in the low bits, where integers add it up. Two slices hold most tiles completely. */
#include "numeric/exact.h"

#include "numeric/number.h"

enum {
    DIGIT_BITS = 32,
    DIGITS = 68,   /* 2^63 doubles have a sum below 2^2161 units */
    NANS = DIGITS, /* the next three words are non-zero once such a value was added */
    PLUS_INFINITIES,
    MINUS_INFINITIES,
    UNCARRIED, /* additions since the last carry, each of which moves a digit by under 2^32 */
    WORDS,

    MOST_UNCARRIED = 1 << 29,
    FRACTION_BITS = 52,
    NOT_FINITE = 0x7ff,                /* as a biased exponent */
    HIGHEST_TO_SLICE = NOT_FINITE - 4, /* above it, the shifter could overflow */
    MOST_ROUNDS = 5,                   /* after these, value by value is quicker */
    HEADROOM = 3,                      /* from one tile's top exponent to the guess for the next */
    FEWEST_TO_SLICE = 16,
    TILE = TDW_TILE_BYTES / sizeof(double)
};
_Static_assert(sizeof(tdw_exact_sum) == WORDS * sizeof(int64_t), "the public size is right");
_Static_assert(TILE <= 1 << 11, "a tile's slices, each up to 2^51, add up within 63 bits");

#define DIGIT_MASK INT64_C(0xffffffff)
#define HIDDEN_BIT (UINT64_C(1) << FRACTION_BITS)

void tdw_exact_carry(tdw_exact_sum *sum)
{
    for (int k = 0; k < DIGITS - 1; k++) {
        sum->words[k + 1] += sum->words[k] >> DIGIT_BITS;
        sum->words[k] &= DIGIT_MASK;
    }
    sum->words[UNCARRIED] = 1;
}

static void count_additions(tdw_exact_sum *sum, int64_t additions)
{
    if ((sum->words[UNCARRIED] += additions) >= MOST_UNCARRIED)
        tdw_exact_carry(sum);
}

/* Add `multiple * 2^position` units. */
static inline void add_multiple(tdw_exact_sum *sum, int64_t multiple, unsigned position)
{
    int64_t *digit = &sum->words[position / DIGIT_BITS];
    unsigned shift = position % DIGIT_BITS;
    int64_t above = multiple >> (DIGIT_BITS - shift);
    digit[0] += (uint32_t)((uint64_t)multiple << shift);
    digit[1] += above & DIGIT_MASK;
    digit[2] += above >> DIGIT_BITS;
}

static inline void add_each(tdw_exact_sum *sum, const char *values, int64_t count)
{
    for (int64_t k = 0; k < count; k++) {
        uint64_t bits = 0;
        memcpy(&bits, values + k * (int64_t)sizeof bits, sizeof bits);
        unsigned exponent = bits >> FRACTION_BITS & NOT_FINITE;
        uint64_t fraction = bits & (HIDDEN_BIT - 1);
        int64_t sign = -(int64_t)(bits >> 63);
        if (exponent == NOT_FINITE) {
            sum->words[fraction ? NANS : sign ? MINUS_INFINITIES : PLUS_INFINITIES] = 1;
            continue;
        }
        int64_t magnitude = (int64_t)(exponent ? fraction | HIDDEN_BIT : fraction);
        add_multiple(sum, (magnitude ^ sign) - sign, exponent - (exponent != 0));
    }
    count_additions(sum, count);
}

/* Add the two slices below the exponent `bound`, unless a value turns out to be above it. Leave in
 * `slices` what is still to be added, and return whether that is nothing. */
static bool add_slices(tdw_exact_sum *sum, const tdw_kernel_set *set, tdw_slices *slices, int bound)
{
    const int positions[2] = {bound + 1, TDW_MAX(bound + 1 - FRACTION_BITS, 0)};
    for (int level = 0; level < 2; level++)
        slices->shifters[level] = (uint64_t)(positions[level] + 1) * HIDDEN_BIT + HIDDEN_BIT / 2;
    bool remains = set->slice(slices);
    if (slices->top > bound)
        return false;
    for (int level = 0; level < 2; level++)
        add_multiple(sum, slices->sums[level], (unsigned)positions[level]);
    count_additions(sum, 2);
    slices->values = (const char *)slices->remainders;
    slices->factors = NULL;
    return !remains;
}

static int guess_after(int top)
{
    return top + HEADROOM <= HIGHEST_TO_SLICE ? top + HEADROOM : 0;
}

void tdw_exact_add_tile(tdw_exact_sum *sum, tdw_exact_tiles *tiles, const char *values,
                        const char *factors, int64_t count)
{
    alignas(TDW_LINE) double remainders[TILE];
    const tdw_kernel_set *set = tiles->set;
    /* Slicing needs rounding to nearest, with subnormals. */
    const bool slices_well = count >= FEWEST_TO_SLICE && tdw_arithmetic_is_default();
    const int64_t whole = slices_well ? count - count % TDW_SLICE_MULTIPLE : 0;
    const bool guesses = tiles->guess > 0 && whole == TILE;
    tdw_slices slices = {.values = values,
                         .factors = factors,
                         .remainders = remainders,
                         .count = whole,
                         .ahead = {tiles->ahead[0], tiles->ahead[1]}};
    if (guesses) {
        bool done = add_slices(sum, set, &slices, tiles->guess);
        tiles->guess = guess_after(slices.top);
        if (done)
            return;
    }
    if (slices.factors) {
        set->kernels[TDW_OP_PRODUCT][TDW_TYPE_DOUBLE]->combine(remainders, values, factors, count);
        slices.values = (const char *)remainders;
        slices.factors = NULL;
    }
    add_each(sum, slices.values + whole * (int64_t)sizeof(double), count - whole);
    for (int round = 0; whole > 0 && round < MOST_ROUNDS; round++) {
        int top = set->top_exponent(slices.values, whole);
        if (round == 0 && !guesses)
            tiles->guess = guess_after(top);
        if (top > HIGHEST_TO_SLICE)
            break;
        if (add_slices(sum, set, &slices, top))
            return;
    }
    add_each(sum, slices.values, whole);
}

void tdw_exact_fold(void *context, void *accumulator, const void *values, int64_t count)
{
    (void)context;
    tdw_exact_sum *sum = accumulator;
    for (const tdw_exact_sum *other = values; count > 0; count--, other++) {
        for (int k = 0; k < DIGITS; k++)
            sum->words[k] += other->words[k];
        for (int k = NANS; k <= MINUS_INFINITIES; k++)
            sum->words[k] |= other->words[k];
        count_additions(sum, other->words[UNCARRIED]);
    }
}

void tdw_exact_sum_add(tdw_exact_sum *sum, double value)
{
    add_each(sum, (const char *)&value, 1);
}

void tdw_exact_sum_add_array(tdw_exact_sum *sum, const double *values, int64_t count)
{
    tdw_exact_tiles tiles = {0};
    (void)tdw_kernels_get(&tiles.set);
    for (; count > 0; values += TDW_MIN(count, TILE), count -= TILE) {
        int64_t ahead = count / TILE > TDW_EXACT_TILES_AHEAD ? TDW_EXACT_TILES_AHEAD * TILE : 0;
        tiles.ahead[0] = tiles.ahead[1] = (const char *)(values + ahead);
        tdw_exact_add_tile(sum, &tiles, (const char *)values, NULL, TDW_MIN(count, TILE));
    }
}

/* The bits of the double nearest to a carried, non-negative integer. Integer arithmetic keeps the
 * rounding mode out of it. */
static uint64_t nearest_bits(const int64_t *digits)
{
    int top = DIGITS - 1;
    while (top > 1 && digits[top] == 0)
        top--;
    uint64_t leading = (uint64_t)digits[top] << DIGIT_BITS | (uint64_t)digits[top - 1];
    if (top == 1 && leading < 2 * HIDDEN_BIT)
        return leading; /* subnormal or just above, and exact */

    /* Take the highest 64 bits, and note in the last of them whether any bit below is set. */
    int zeros = __builtin_clzll(leading);
    uint64_t next = top > 1 ? (uint64_t)digits[top - 2] << zeros : 0;
    leading = leading << zeros | next >> DIGIT_BITS | ((uint32_t)next != 0);
    for (int k = 0; k < top - 2; k++)
        leading |= digits[k] != 0;

    const int dropped = 63 - FRACTION_BITS;
    const uint64_t half = UINT64_C(1) << (dropped - 1), infinity = NOT_FINITE * HIDDEN_BIT;
    uint64_t significand = leading >> dropped, rest = leading & (2 * half - 1);
    significand += rest > half || (rest == half && significand % 2 == 1);
    int position = (top - 1) * DIGIT_BITS - zeros + dropped;
    return TDW_MIN((uint64_t)position * HIDDEN_BIT + significand, infinity);
}

double tdw_exact_sum_round(const tdw_exact_sum *sum)
{
    const int64_t *words = sum->words;
    if (words[NANS] || (words[PLUS_INFINITIES] && words[MINUS_INFINITIES]))
        return NAN;
    if (words[PLUS_INFINITIES] || words[MINUS_INFINITIES])
        return words[PLUS_INFINITIES] ? INFINITY : -INFINITY;

    tdw_exact_sum magnitude = *sum;
    tdw_exact_carry(&magnitude);
    bool negative = magnitude.words[DIGITS - 1] < 0;
    if (negative) {
        for (int k = 0; k < DIGITS; k++)
            magnitude.words[k] = -magnitude.words[k];
        tdw_exact_carry(&magnitude);
    }
    uint64_t bits = nearest_bits(magnitude.words) | (uint64_t)negative << 63;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}
