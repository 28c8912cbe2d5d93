/* Arithmetic on one type of value, and fetching values ahead. */
#ifndef TDW_SPARSE_TEMPLATE_SCALAR_H
#define TDW_SPARSE_TEMPLATE_SCALAR_H

#include "sparse/segment.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

#if IS_COMPLEX
typedef REAL _Complex scalar;

/* C's own product calls a library function, to tell infinities from NaNs. */
INLINE scalar times(scalar a, scalar b)
{
    return __builtin_complex(__real__ a * __real__ b - __imag__ a * __imag__ b,
                             __real__ a * __imag__ b + __imag__ a * __real__ b);
}
#else
typedef REAL scalar;

INLINE scalar times(scalar a, scalar b)
{
    return a * b;
}
#endif

/* The kernels are bound by memory, and read too many streams for the processor to run far enough
 * ahead of each by itself. */
enum { VALUES_AHEAD = 4096, INDICES_AHEAD = 2048, ROWS_AHEAD = 128 };

INLINE void prefetch_values(const scalar *value, int32_t count)
{
    for (size_t at = 0; at <= (size_t)count * sizeof *value; at += LINE_BYTES)
        __builtin_prefetch((const char *)value + VALUES_AHEAD + at);
}

INLINE int is_finite(scalar value)
{
    return isfinite(__real__ value) && isfinite(__imag__ value);
}

#endif
