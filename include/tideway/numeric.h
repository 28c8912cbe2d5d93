/** @file
 * Reductions and scans, on one thread, on this rank's workers, or over all ranks.
 *
 * The scope says how a call is marked. In TDW_SCOPE_RANKS it is collective, and ranks must give the
 * same monoid and initial value. In the others it is local, on the creating thread or in a callback
 * of the same runtime. In TDW_SCOPE_SERIAL the runtime may be NULL, and any thread may then call.
 *
 * An `initial` value may be NULL. It is applied once, to the left of all elements. It has the type
 * of the result: the monoid's value, a tdw_located, a double for the reproducible sum, or an array
 * or struct of those.
 *
 * Results have the same bits on every run, for any number of threads, on any instruction set and
 * at any address. A call that refuses its arguments writes nothing.
 */
#ifndef TIDEWAY_NUMERIC_H
#define TIDEWAY_NUMERIC_H

#include <tideway/loop.h>
#include <tideway/monoid.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Who takes part. */
typedef enum tdw_scope {
    TDW_SCOPE_THREADS = 0, /**< This rank's workers. */
    TDW_SCOPE_SERIAL = 1,  /**< The calling thread, which visits each element once and in order. */
    TDW_SCOPE_RANKS = 2,   /**< The workers of all ranks, whose inputs are joined in rank order. */
    TDW_SCOPE_RANKS_START = 3 /**< The same, for a reduction that tdw_reduce_wait() finishes. */
} tdw_scope;

/** The most reductions that may be started and not yet waited for. */
#define TDW_MAX_STARTED 16

/**
 * Write the values of a span's elements to `values[0]` onwards. Return non-zero to cancel.
 *
 * The span counts this rank's elements from 0. @p x and @p y point at its first element in the
 * input's arrays, or are NULL like them. The values have the monoid's type.
 */
typedef int tdw_transform(void *context, const tdw_span *span, const void *x, const void *y,
                          void *values);

/**
 * Write the next values of a sequence, at most `*count`, in the monoid's type.
 *
 * Set `*count` to the number written, which is zero only at the end. Return non-zero to cancel.
 */
typedef int tdw_reader(void *context, void *values, int64_t *count);

/** The count of a source that is reduced until it ends. */
#define TDW_UNTIL_END (-1)

/**
 * Consecutive runs of an input's elements, which are reduced or scanned apart, as CRS gives rows.
 *
 * Segment s has the elements from `offsets[s] - base` up to `offsets[s + 1] - base`, and may be
 * empty. Together they cover the input. Over ranks, all give the same count, and segment s is what
 * each holds of it, in rank order.
 */
typedef struct tdw_segments {
    int64_t count;       /**< The number of segments, which may be zero. */
    const void *offsets; /**< One more than that, and none lower than the one before. */
    tdw_type type;       /**< TDW_TYPE_INT32, or by default TDW_TYPE_INT64. */
    int32_t base;        /**< The first offset: 0, or 1 as in Fortran. */
    int64_t reserved[2]; /**< Zero. */
} tdw_segments;

/**
 * This rank's elements: those of x, the products of those of x and y, or what a callback gives.
 *
 * Arrays need no alignment. Their type may be narrower than the monoid's: a 32-bit integer under a
 * 64-bit one that holds it, or single precision under double. Elements are widened first.
 *
 * Under a monoid with a length, each element is a whole array or struct. Or else, for tdw_reduce(),
 * `parts` has that many inputs, which all have this one's count.
 */
typedef struct tdw_input {
    int64_t count;            /**< The number of elements, which may be zero. */
    const void *x;            /**< The first element. Optional with a transform. */
    const void *y;            /**< The first element of a second array, if there is one. */
    int64_t x_stride;         /**< Bytes to the next element, of either sign. Default: its size. */
    int64_t y_stride;         /**< Likewise. */
    tdw_type type;            /**< Of the elements of x and y. Default: the monoid's. */
    int32_t conjugate;        /**< Non-zero to conjugate x in the products with y. */
    tdw_transform *transform; /**< Computes the values from none, one or both of the arrays. */
    tdw_reader *source;       /**< In place of arrays and transform, in TDW_SCOPE_SERIAL. */
    void *context;            /**< Passed to either. */
    const struct tdw_input *parts; /**< In place of all of those, but not with segments. */
    const tdw_segments *segments;  /**< With these, results and totals are arrays: one for each. */
    int64_t reserved[2];           /**< Zero. */
} tdw_input;

/** Where a scan writes this rank's prefixes. */
typedef struct tdw_output {
    void *data;          /**< It may be the input's x or y, with the same stride. */
    int64_t count;       /**< The elements that there is room for: at least the input's. */
    int64_t stride;      /**< Bytes to the next element, of either sign. Default: its size. */
    int64_t reserved[2]; /**< Zero. */
} tdw_output;

/** Fold a span's iterations, in order, into @p accumulator. Return non-zero to cancel. */
typedef int tdw_loop_fold(void *context, const tdw_span *span, void *accumulator);

/** Fold a tile's points, with axis 2 fastest, into @p accumulator. Return non-zero to cancel. */
typedef int tdw_tile_fold(void *context, const tdw_tile *tile, void *accumulator);

/**
 * Combine the initial value and all elements, in order.
 *
 * Collective or local, by @p scope. Every rank gets the result. Each segment starts from the
 * initial value.
 *
 * @retval TDW_ERROR_ARGUMENT if there is no element, no initial value and no identity.
 * @retval TDW_CANCELLED if a callback returned non-zero. The result is not written, except that
 * some segments' may be in a local scope.
 */
TDW_API tdw_status tdw_reduce(tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                              const tdw_monoid *monoid, const void *initial, void *result);

/**
 * Write, for each element, the reduction of all elements up to and including it.
 *
 * Collective or local, by @p scope. @p total gets the reduction of all elements. It may be NULL, on
 * every rank or on none. Ranks also agree on whether there is a transform. Outside the serial
 * scope, a transform may run twice for an element.
 *
 * @retval TDW_CANCELLED if a callback returned non-zero. Part of the output may be written.
 */
TDW_API tdw_status tdw_inclusive_scan(tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                                      const tdw_monoid *monoid, const void *initial,
                                      const tdw_output *output, void *total);

/**
 * Like tdw_inclusive_scan(), without the element itself.
 *
 * Collective or local, by @p scope. It needs an identity or an initial value.
 */
TDW_API tdw_status tdw_exclusive_scan(tdw_runtime *runtime, tdw_scope scope, const tdw_input *input,
                                      const tdw_monoid *monoid, const void *initial,
                                      const tdw_output *output, void *total);

/**
 * Run every iteration of this rank's @p range once, and combine what @p body accumulates.
 *
 * Collective or local, by @p scope. The monoid needs an identity, from which accumulators start.
 * The accumulator of the reproducible sum is a tdw_exact_sum. A body sets locations itself.
 */
TDW_API tdw_status tdw_loop_reduce(tdw_runtime *runtime, tdw_scope scope, tdw_range range,
                                   tdw_loop_fold *body, void *context, const tdw_monoid *monoid,
                                   const void *initial, void *result);

/**
 * Like tdw_loop_reduce(), over the product of @p axes ranges (1 to 3).
 *
 * Collective or local, by @p scope. Points combine in the order of nested loops, with the last
 * range innermost.
 */
TDW_API tdw_status tdw_loop_reduce_tiles(tdw_runtime *runtime, tdw_scope scope, int32_t axes,
                                         const tdw_range *ranges, tdw_tile_fold *body,
                                         void *context, const tdw_monoid *monoid,
                                         const void *initial, void *result);

/**
 * Finish the oldest reduction that was started with this @p result, and write that.
 *
 * Collective. A reduction in TDW_SCOPE_RANKS_START does this rank's share, and returns without
 * waiting for the others. Only its result, and a custom monoid's context, must last until this
 * call. Its status comes from this call too: the start fails only if it is misplaced, or one more
 * than TDW_MAX_STARTED, and is then not to be waited for. Any other calls may come in between.
 */
TDW_API tdw_status tdw_reduce_wait(tdw_runtime *runtime, void *result);

/** The kernels in use: "avx512", "avx2" or "baseline". Local, on any thread. */
TDW_API const char *tdw_instruction_set(void);

#ifdef __cplusplus
}
#endif

#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/** The tdw_type of an expression, which is not evaluated. */
/* clang-format off */
#define TDW_TYPE_OF(value)                                                                         \
    _Generic((value),                                                                              \
        int: TDW_TYPE_INT32,                                                                       \
        long: sizeof(long) == 8 ? TDW_TYPE_INT64 : TDW_TYPE_INT32,                                 \
        long long: TDW_TYPE_INT64,                                                                 \
        unsigned: TDW_TYPE_UINT32,                                                                 \
        unsigned long: sizeof(long) == 8 ? TDW_TYPE_UINT64 : TDW_TYPE_UINT32,                      \
        unsigned long long: TDW_TYPE_UINT64,                                                       \
        float: TDW_TYPE_FLOAT,                                                                     \
        double: TDW_TYPE_DOUBLE,                                                                   \
        float _Complex: TDW_TYPE_FLOAT_COMPLEX,                                                    \
        double _Complex: TDW_TYPE_DOUBLE_COMPLEX)
/* clang-format on */

/** A pointer to the tdw_input for an array, with its type. */
#define TDW_ARRAY(array, length)                                                                   \
    (&(tdw_input){.count = (length), .x = (array), .type = TDW_TYPE_OF(*(array))})

/** A pointer to the tdw_input for the products of two arrays, which must have one type. */
#define TDW_PRODUCTS(first, second, length)                                                        \
    (&(tdw_input){.count = (length),                                                               \
                  .x = (first),                                                                    \
                  .y = (second),                                                                   \
                  .type = ((void)sizeof((first) - (second)), TDW_TYPE_OF(*(first)))})

/** A pointer to the tdw_input for one field of an array of structs. */
#define TDW_FIELD(array, field, length)                                                            \
    (&(tdw_input){.count = (length),                                                               \
                  .x = (length) > 0 ? &(array)->field : NULL,                                      \
                  .x_stride = sizeof *(array),                                                     \
                  .type = TDW_TYPE_OF((array)->field)})

/** A pointer to the built-in tdw_monoid that accumulates in the type of @p value. */
#define TDW_MONOID(op, value) (&(tdw_monoid){.operation = (op), .type = TDW_TYPE_OF(value)})

/** tdw_reduce() with no initial value, in the type that @p result points to. */
#define TDW_REDUCE(runtime, scope, input, op, result)                                              \
    tdw_reduce(runtime, scope, input, TDW_MONOID(op, *(result)), NULL, result)

/** @name Shorthands for contiguous arrays
 * @{ */
/** TDW_REDUCE() with the operation that the name gives. Collective or local, by scope. */
#define tdw_sum(runtime, scope, x, count, result)                                                  \
    TDW_REDUCE(runtime, scope, TDW_ARRAY(x, count), TDW_OP_SUM, result)
#define tdw_product(runtime, scope, x, count, result)                                              \
    TDW_REDUCE(runtime, scope, TDW_ARRAY(x, count), TDW_OP_PRODUCT, result)
#define tdw_min(runtime, scope, x, count, result)                                                  \
    TDW_REDUCE(runtime, scope, TDW_ARRAY(x, count), TDW_OP_MIN, result)
#define tdw_max(runtime, scope, x, count, result)                                                  \
    TDW_REDUCE(runtime, scope, TDW_ARRAY(x, count), TDW_OP_MAX, result)
#define tdw_dot(runtime, scope, x, y, count, result)                                               \
    TDW_REDUCE(runtime, scope, TDW_PRODUCTS(x, y, count), TDW_OP_SUM, result)
#define tdw_reproducible_sum(runtime, scope, x, count, result)                                     \
    TDW_REDUCE(runtime, scope, TDW_ARRAY(x, count), TDW_OP_REPRODUCIBLE_SUM, result)
#define tdw_reproducible_dot(runtime, scope, x, y, count, result)                                  \
    TDW_REDUCE(runtime, scope, TDW_PRODUCTS(x, y, count), TDW_OP_REPRODUCIBLE_SUM, result)
/** @} */

#endif

#endif
