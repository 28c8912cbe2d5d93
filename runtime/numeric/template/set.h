/* Instantiate every kernel for one instruction set. The including file defines KERNEL_SET,
 * KERNEL_SET_NAME, VECTOR_BYTES and TARGET. */
#include "numeric/template/fold.h"
#include "numeric/template/scan.h"
#include "numeric/template/segments.h"
#include "numeric/template/slices.h"

#include <math.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */

/* Every operation's kernels, with `extra` fields. The identity is `parts` values of `type`. */
#define KERNELS(name, combining, order, type, parts, first_part, extra)                            \
    static const type identity_##name[parts] = {first_part};                                       \
    KERNEL __attribute__((noinline)) void reduce_##name(void *accumulator, const void *x,          \
                                                        int64_t count, bool uncached)              \
    {                                                                                              \
        fold(combining, identity_##name, sizeof identity_##name, order, accumulator, x, NULL,      \
             NULL, count, uncached);                                                               \
    }                                                                                              \
    KERNEL void fold_##name(void *context, void *accumulator, const void *values, int64_t count)   \
    {                                                                                              \
        (void)context;                                                                             \
        if (count == 1)                                                                            \
            fold_one(combining, sizeof identity_##name, accumulator,                               \
                     repeat(values, sizeof identity_##name));                                      \
        else                                                                                       \
            reduce_##name(accumulator, values, count, false);                                      \
    }                                                                                              \
    KERNEL __attribute__((noinline)) void scan_##name(const tdw_scan_tile *tile)                   \
    {                                                                                              \
        scan(combining, identity_##name, sizeof identity_##name, order, tile);                     \
    }                                                                                              \
    KERNEL void upsweep_##name(void *running, const void *values, int64_t count, bool uncached)    \
    {                                                                                              \
        if (order == EXACT)                                                                        \
            reduce_##name(running, values, count, uncached);                                       \
        else                                                                                       \
            upsweep(combining, identity_##name, sizeof identity_##name, order, running, values,    \
                    count, uncached);                                                              \
    }                                                                                              \
    KERNEL void combine_##name(void *results, const void *x, const void *y, int64_t count)         \
    {                                                                                              \
        combine_arrays(combining, sizeof identity_##name, results, x, y, count);                   \
    }                                                                                              \
    KERNEL void fold_rows_##name(char *totals, const char *rows, size_t stride, int64_t length,    \
                                 int64_t count)                                                    \
    {                                                                                              \
        fold_columns(combining, sizeof identity_##name, totals, rows, stride, length, count);      \
    }                                                                                              \
    KERNEL void reduce_segments_##name(const tdw_segment_tile *tile)                               \
    {                                                                                              \
        reduce_segments(combining, identity_##name, sizeof identity_##name, reduce_##name, tile);  \
    }                                                                                              \
    KERNEL void scan_segments_##name(const tdw_segment_tile *tile)                                 \
    {                                                                                              \
        scan_segments(combining, identity_##name, sizeof identity_##name, order, scan_##name,      \
                      tile);                                                                       \
    }                                                                                              \
    static const tdw_kernels kernels_##name = {.identity = identity_##name,                        \
                                               .fold = fold_##name,                                \
                                               .reduce = reduce_##name,                            \
                                               .scan = scan_##name,                                \
                                               .upsweep = upsweep_##name,                          \
                                               .combine = combine_##name,                          \
                                               .fold_rows = fold_rows_##name,                      \
                                               .reduce_segments = reduce_segments_##name,          \
                                               .scan_segments = scan_segments_##name,              \
                                               extra};

#define REAL_SUM(name, order, type)                                                                \
    KERNEL void dot_##name(void *accumulator, const void *x, const void *y, int64_t count,         \
                           bool uncached)                                                          \
    {                                                                                              \
        fold(sum_##name, &(type){0}, sizeof(type), order, accumulator, x, product_##name, y,       \
             count, uncached);                                                                     \
    }                                                                                              \
    KERNELS(sum_##name, sum_##name, order, type, 1, 0, .dot = dot_##name)

#define PRODUCT(name, order, type, parts)                                                          \
    KERNELS(product_##name, product_##name, order, type, parts, 1, )

#define ORDERED(name, type, lowest, highest)                                                       \
    KERNELS(min_##name, min_##name, EXACT, type, 1, highest, )                                     \
    KERNELS(max_##name, max_##name, EXACT, type, 1, lowest, )

#define UNSIGNED(name, type, highest)                                                              \
    REAL_SUM(name, EXACT, type)                                                                    \
    PRODUCT(name, EXACT, type, 1)                                                                  \
    ORDERED(name, type, 0, highest)                                                                \
    KERNELS(bit_and_##name, bit_and, EXACT, type, 1, highest, )                                    \
    KERNELS(bit_or_##name, bit_or, EXACT, type, 1, 0, )                                            \
    KERNELS(bit_xor_##name, bit_xor, EXACT, type, 1, 0, )

#define FLOATING(type)                                                                             \
    REAL_SUM(type, ROUNDS, type)                                                                   \
    PRODUCT(type, ROUNDS, type, 1)                                                                 \
    ORDERED(type, type, -INFINITY, INFINITY)                                                       \
    KERNELS(sum_##type##_complex, sum_##type, ROUNDS, type, 2, 0, )                                \
    PRODUCT(type##_complex, SPREADS, type, 2)

UNSIGNED(uint32, uint32_t, UINT32_MAX)
UNSIGNED(uint64, uint64_t, UINT64_MAX)
ORDERED(int32, int32_t, INT32_MIN, INT32_MAX)
ORDERED(int64, int64_t, INT64_MIN, INT64_MAX)
FLOATING(float)
FLOATING(double)

/* Convert `parts` values of type `from` in each element. */
#define WIDEN(name, from, to, parts)                                                               \
    KERNEL void widen_##name(void *wide, const char *narrow, ptrdiff_t stride, int64_t count)      \
    {                                                                                              \
        from __attribute__((vector_size(VECTOR_BYTES / 2))) half;                                  \
        const int64_t size = sizeof(from[parts]), lanes = sizeof half / sizeof(from[parts]);       \
        int64_t k = 0;                                                                             \
        for (; stride == size && k + lanes <= count; k += lanes) {                                 \
            memcpy(&half, narrow + k * size, sizeof half);                                         \
            store((to *)wide + k * (parts),                                                        \
                  (vector) __builtin_convertvector(half, VECTOR_OF(to)));                          \
        }                                                                                          \
        for (; k < count; k++) {                                                                   \
            from element[parts];                                                                   \
            memcpy(element, narrow + k * stride, sizeof element);                                  \
            for (int part = 0; part < (parts); part++)                                             \
                ((to *)wide)[k * (parts) + part] = element[part];                                  \
        }                                                                                          \
    }

WIDEN(int32, int32_t, int64_t, 1)
WIDEN(uint32, uint32_t, uint64_t, 1)
WIDEN(float, float, double, 1)
WIDEN(float_complex, float, double, 2)

#define CANONICALISE(type)                                                                         \
    INLINE vector canonical_##type(vector value, vector sums)                                      \
    {                                                                                              \
        const VECTOR_OF(type) real = (VECTOR_OF(type))value;                                       \
        return choose((vector)(real != real), repeat(&(type){NAN}, sizeof(type)),                  \
                      value & ~((vector)(real == 0) & sums));                                      \
    }                                                                                              \
    KERNEL void canonicalise_##type##s(char *to, const char *from, int64_t bytes, bool sums)       \
    {                                                                                              \
        const vector mask = (vector){0} - (int32_t)sums;                                           \
        int64_t at = 0;                                                                            \
        for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)                                     \
            store(to + at, canonical_##type(load(from + at), mask));                               \
        store_part(to, at, bytes,                                                                  \
                   canonical_##type(load_part(from, at, bytes, (vector){0}), mask));               \
    }

CANONICALISE(float)  /* NOLINT(misc-redundant-expression): only a NaN differs from itself. */
CANONICALISE(double) /* NOLINT(misc-redundant-expression) */

/* NOLINTEND(bugprone-macro-parentheses) */

#define INTEGERS(operation, int32, int64)                                                          \
    [TDW_TYPE_INT32] = &kernels_##operation##_##int32,                                             \
    [TDW_TYPE_INT64] = &kernels_##operation##_##int64,                                             \
    [TDW_TYPE_UINT32] = &kernels_##operation##_uint32,                                             \
    [TDW_TYPE_UINT64] = &kernels_##operation##_uint64
#define REALS(operation)                                                                           \
    [TDW_TYPE_FLOAT] = &kernels_##operation##_float, [TDW_TYPE_DOUBLE] =                           \
                                                         &kernels_##operation##_double
#define COMPLEXES(operation)                                                                       \
    [TDW_TYPE_FLOAT_COMPLEX] = &kernels_##operation##_float_complex,                               \
    [TDW_TYPE_DOUBLE_COMPLEX] = &kernels_##operation##_double_complex

const tdw_kernel_set KERNEL_SET = {
    .name = KERNEL_SET_NAME,
    .kernels =
        {
            [TDW_OP_SUM] = {INTEGERS(sum, uint32, uint64), REALS(sum), COMPLEXES(sum)},
            [TDW_OP_PRODUCT] = {INTEGERS(product, uint32, uint64), REALS(product),
                                COMPLEXES(product)},
            [TDW_OP_MIN] = {INTEGERS(min, int32, int64), REALS(min)},
            [TDW_OP_MAX] = {INTEGERS(max, int32, int64), REALS(max)},
            [TDW_OP_BIT_AND] = {INTEGERS(bit_and, uint32, uint64)},
            [TDW_OP_BIT_OR] = {INTEGERS(bit_or, uint32, uint64)},
            [TDW_OP_BIT_XOR] = {INTEGERS(bit_xor, uint32, uint64)},
        },
    .widen =
        {
            [TDW_TYPE_INT32] = widen_int32,
            [TDW_TYPE_UINT32] = widen_uint32,
            [TDW_TYPE_FLOAT] = widen_float,
            [TDW_TYPE_FLOAT_COMPLEX] = widen_float_complex,
        },
    .canonicalise_floats = canonicalise_floats,
    .canonicalise_doubles = canonicalise_doubles,
    .offsets_decrease = offsets_decrease,
    .top_exponent = top_exponent,
    .slice = slice,
};
