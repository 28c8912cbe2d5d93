/* The built-in operations on vectors, lane by lane. */
#ifndef TDW_NUMERIC_TEMPLATE_OPERATIONS_H
#define TDW_NUMERIC_TEMPLATE_OPERATIONS_H

#include "numeric/template/vector.h"

typedef vector combiner(vector left, vector right);

/* Where the order of combining matters, it is laid out in bytes, not in vectors, so that it is the
 * same at every vector width. */
typedef enum rounding {
    EXACT,  /* any order gives the same result */
    ROUNDS, /* the order matters */
    SPREADS /* and so does combining with the identity: (1 + 0i)(Inf + 0i) has a NaN */
} rounding;

/* The template's parameters. They are not a struct, as compilers see through arguments sooner. */
#define OPERATION combiner *combine, const void *identity, int size, rounding order
#define SAME_OPERATION combine, identity, size, order

/* Define a function of two vectors by what it does to lanes `a` and `b` of a type. */
#define LANEWISE(name, type, expression)                                                           \
    static inline TARGET vector name(vector left, vector right)                                    \
    {                                                                                              \
        VECTOR_OF(type) a = (VECTOR_OF(type))left, b = (VECTOR_OF(type))right;                     \
        return (vector)(expression);                                                               \
    }

/* Signed integers use the unsigned sum and product, which wrap to the same bits. */
#define ARITHMETIC(name, type)                                                                     \
    LANEWISE(sum_##name, type, a + b)                                                              \
    LANEWISE(product_##name, type, (a) * (b))

ARITHMETIC(uint32, uint32_t)
ARITHMETIC(uint64, uint64_t)
ARITHMETIC(float, float)
ARITHMETIC(double, double)
LANEWISE(bit_and, int32_t, (a) & (b))
LANEWISE(bit_or, int32_t, a | b)
LANEWISE(bit_xor, int32_t, a ^ b)

/* `a < b ? a : b` and `a > b ? a : b`, which compilers do not recognise as single instructions. */
#if VECTOR_BYTES == 64
#define ORDER(lesser, greater, type, native, suffix)                                               \
    LANEWISE(lesser, type, _mm512_min_##suffix((native)a, (native)b))                              \
    LANEWISE(greater, type, _mm512_max_##suffix((native)a, (native)b))
#else
#define ORDER(lesser, greater, type, native, suffix)                                               \
    LANEWISE(lesser, type, choose((vector)(a < b), left, right))                                   \
    LANEWISE(greater, type, choose((vector)(a > b), left, right))
#endif

ORDER(min_int32, max_int32, int32_t, __m512i, epi32)
ORDER(min_int64, max_int64, int64_t, __m512i, epi64)
ORDER(min_uint32, max_uint32, uint32_t, __m512i, epu32)
ORDER(min_uint64, max_uint64, uint64_t, __m512i, epu64)

/* Narrower vectors have such instructions only for reals. */
#if defined(__x86_64__) && VECTOR_BYTES < 64
#undef ORDER
#if VECTOR_BYTES == 32
#define NATIVE(name) _mm256_##name
#else
#define NATIVE(name) _mm_##name
#endif
#define ORDER(lesser, greater, type, native, suffix)                                               \
    LANEWISE(lesser, type, NATIVE(min_##suffix)(a, b))                                             \
    LANEWISE(greater, type, NATIVE(max_##suffix)(a, b))
#endif

ORDER(lesser_float, greater_float, float, __m512, ps)
ORDER(lesser_double, greater_double, double, __m512d, pd)

/* Comparing both ways round gives both operands exactly when they are zeros or one is a NaN. The
 * union of their bits is then -0, or a NaN. For the maximum, a sign bit must be in both. */
#define REAL_ORDER(type)                                                                           \
    static inline TARGET vector min_##type(vector a, vector b)                                     \
    {                                                                                              \
        b = pinned(b);                                                                             \
        return lesser_##type(a, b) | lesser_##type(b, a);                                          \
    }                                                                                              \
    static inline TARGET vector max_##type(vector a, vector b)                                     \
    {                                                                                              \
        b = pinned(b);                                                                             \
        return majority(greater_##type(a, b), greater_##type(b, a),                                \
                        ~repeat(&(type){-0.0F}, sizeof(type)));                                    \
    }

REAL_ORDER(float)
REAL_ORDER(double)

/* (p + qi)(r + si) = p(r + si) + q(-s + ri). */
#define COMPLEX_PRODUCT(type)                                                                      \
    static inline TARGET vector product_##type##_complex(vector a, vector b)                       \
    {                                                                                              \
        static const type real_sign[] = {-0.0F, 0};                                                \
        const int part = sizeof(type);                                                             \
        vector real = pick(a, a, offsets() & ~part), imaginary = pick(a, a, offsets() | part);     \
        vector turned = pick(b, b, offsets() ^ part) ^ repeat(real_sign, 2 * part);                \
        return sum_##type(product_##type(real, b), product_##type(imaginary, turned));             \
    }

COMPLEX_PRODUCT(float)
COMPLEX_PRODUCT(double)

#endif
