/* Arithmetic on one type of value. */
#ifndef TDW_SPARSE_TEMPLATE_SCALAR_H
#define TDW_SPARSE_TEMPLATE_SCALAR_H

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

INLINE int is_finite(scalar value)
{
    return isfinite(__real__ value) && isfinite(__imag__ value);
}

#endif
