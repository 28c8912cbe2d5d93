/* The vector part of the exact sum. exact.c explains it. */
#ifndef TDW_NUMERIC_TEMPLATE_SLICES_H
#define TDW_NUMERIC_TEMPLATE_SLICES_H

#include "numeric/template/operations.h"

enum { SLICE_BYTES = TDW_SLICE_MULTIPLE * sizeof(double), INTO_L2 = 2 };

/* Keep the greater biased exponent in the high word of each double. */
INLINE vector raise_top(vector top, vector values)
{
    return max_int32(top, values & repeat(&(uint64_t){UINT64_C(0x7ff) << 52}, sizeof(double)));
}

INLINE int top_of(vector top)
{
    UNROLLED
    for (int step = 0; step < 4; step++)
        if (WORD << step < VECTOR_BYTES)
            top = max_int32(top, pick(top, top, offsets() ^ (WORD << step)));
    return top[0] >> 20;
}

KERNEL int top_exponent(const char *values, int64_t count)
{
    vector top = {0};
    for (int64_t at = 0; at < count * (int64_t)sizeof(double); at += VECTOR_BYTES)
        top = raise_top(top, load(values + at));
    return top_of(top);
}

KERNEL bool slice(tdw_slices *arguments)
{
    const tdw_slices slices = *arguments;
    const int64_t end = slices.count * (int64_t)sizeof(double);
    vector top = {0};
    vector_uint64 sums[2] = {{0}}, left_over = {0};
    for (int64_t at = 0; at < end;) {
        __builtin_prefetch(slices.ahead[0] + at, 0, INTO_L2);
        __builtin_prefetch(slices.ahead[1] + at, 0, INTO_L2);
        UNROLLED
        for (int v = 0; v < SLICE_BYTES / VECTOR_BYTES; v++, at += VECTOR_BYTES) {
            vector_double remainder = (vector_double)pinned(load(slices.values + at));
            if (slices.factors)
                remainder *= (vector_double)load(slices.factors + at);
            top = pinned(raise_top(top, (vector)remainder));
            UNROLLED
            for (int level = 0; level < 2; level++) {
                vector_double shifter = (vector_double)repeat(&slices.shifters[level], 8);
                vector_double shifted = remainder + shifter;
                sums[level] += (vector_uint64)shifted;
                remainder -= shifted - shifter;
            }
            store((char *)slices.remainders + at, (vector)remainder);
            left_over |= (vector_uint64)remainder;
        }
    }
    arguments->top = top_of(top);
    uint64_t any = 0;
    UNROLLED
    for (int level = 0; level < 2; level++) {
        uint64_t sum = 0 - slices.shifters[level] * (uint64_t)slices.count;
        UNROLLED
        for (int lane = 0; lane < WORDS / 2; lane++) {
            sum += sums[level][lane];
            any |= left_over[lane];
        }
        arguments->sums[level] = (int64_t)sum;
    }
    return any << 1 != 0; /* -0 leaves -0 */
}

#endif
