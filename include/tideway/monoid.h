/** @file
 * Monoids: an associative operation with its identity, built in or the user's own.
 */
#ifndef TIDEWAY_MONOID_H
#define TIDEWAY_MONOID_H

#include <stddef.h>
#include <stdint.h>
#include <tideway/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The largest value of a monoid, in bytes. */
#define TDW_MAX_VALUE_SIZE 1073741824

/** The most parts that a monoid may have. */
#define TDW_MAX_PARTS 16

/** The types that built-in operations work on. */
typedef enum tdw_type {
    TDW_TYPE_DEFAULT = 0, /**< None: a custom monoid's value, or an input of the monoid's type. */
    TDW_TYPE_INT32 = 1,
    TDW_TYPE_INT64 = 2,
    TDW_TYPE_UINT32 = 3,
    TDW_TYPE_UINT64 = 4,
    TDW_TYPE_FLOAT = 5,
    TDW_TYPE_DOUBLE = 6,
    TDW_TYPE_FLOAT_COMPLEX = 7,
    TDW_TYPE_DOUBLE_COMPLEX = 8
} tdw_type;

/**
 * The built-in operations.
 *
 * Integers wrap round. A floating-point sum is never -0. For min and max, -0 is below +0 and a NaN
 * wins over every number. Each NaN in a result is the positive quiet one, `NAN`.
 */
typedef enum tdw_operation {
    TDW_OP_CUSTOM = 0,
    TDW_OP_SUM = 1,
    TDW_OP_PRODUCT = 2,
    TDW_OP_MIN = 3,              /**< Not for complex types. The identity is +Inf or the highest. */
    TDW_OP_MAX = 4,              /**< Not for complex types. The identity is -Inf or the lowest. */
    TDW_OP_MIN_LOCATION = 5,     /**< Gives a tdw_located. Ties go to the lowest location. */
    TDW_OP_MAX_LOCATION = 6,     /**< Likewise. */
    TDW_OP_BIT_AND = 7,          /**< For integers. */
    TDW_OP_BIT_OR = 8,           /**< For integers. */
    TDW_OP_BIT_XOR = 9,          /**< For integers. */
    TDW_OP_REPRODUCIBLE_SUM = 10 /**< For double, and not for scans: exact, then rounded once. */
} tdw_operation;

/** The location in the identity of TDW_OP_MIN_LOCATION and TDW_OP_MAX_LOCATION. */
#define TDW_NO_LOCATION INT64_MAX

/** An extreme value and where it is. It is laid out like a struct of that type and an int64_t. */
typedef struct tdw_located {
    union {
        int32_t as_int32;
        int64_t as_int64;
        uint32_t as_uint32;
        uint64_t as_uint64;
        float as_float;
        double as_double;
    } value;          /**< In the member for the monoid's type. */
    int64_t location; /**< Counted from 0, and over all ranks in TDW_SCOPE_RANKS. */
} tdw_located;

/** For each of @p count values in turn, set `*accumulator = *accumulator op value`. */
typedef void tdw_fold(void *context, void *accumulator, const void *values, int64_t count);

/** Like tdw_fold, and copy the accumulator to `prefixes[k]` after value k. The arrays are apart. */
typedef void tdw_fold_prefixes(void *context, void *accumulator, const void *values, int64_t count,
                               void *prefixes);

/**
 * An operation and its identity.
 *
 * A built-in one needs only the first two fields. A custom one leaves those zero. Its values are
 * copied as bytes, between ranks too. Its callbacks run on several threads at once, get aligned
 * pointers and a count of at least 1, and may call neither this library's runtime nor MPI.
 *
 * With a `length`, a value is an array of that many, which combine element by element. With `parts`
 * too, it is a C struct with a member for each of those monoids, and the other fields stay zero. A
 * custom part must give its alignment.
 */
typedef struct tdw_monoid {
    tdw_operation operation;          /**< A built-in operation. */
    tdw_type type;                    /**< The type that it accumulates in. */
    int64_t size;                     /**< Of a value, in bytes. */
    int64_t alignment;                /**< Default: the largest power of two in size, up to 64. */
    const void *identity;             /**< NULL if there is none. */
    tdw_fold *fold;                   /**< The operation, which must be associative. */
    tdw_fold_prefixes *fold_prefixes; /**< For scans. Default: call fold for each value. */
    void *context;                    /**< Passed to both. */
    int32_t commutes;                 /**< Non-zero if the order of operands does not matter. */
    int32_t blocks;                   /**< Into which a loop is cut. Default: by its length. */
    int64_t length;                   /**< Of the array, or of `parts`. Default: a single value. */
    const struct tdw_monoid *parts;   /**< The monoid of each member. */
    int64_t reserved[2];              /**< Zero. */
} tdw_monoid;

/**
 * Define `name_fold` and `name_fold_prefixes` for a tdw_monoid, with the operation inlined.
 *
 * `combine(context, &left, &right)` is a function or macro that sets `left = left op right`.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): type is a type. */
#define TDW_DEFINE_FOLDS(name, type, combine)                                                      \
    static inline void name##_in_place_(void *context, type *running, const type *values,          \
                                        int64_t count, type *prefixes)                             \
    {                                                                                              \
        (void)context;                                                                             \
        for (int64_t k = 0; k < count; k++) {                                                      \
            combine(context, running, values + k);                                                 \
            if (prefixes)                                                                          \
                prefixes[k] = *running;                                                            \
        }                                                                                          \
    }                                                                                              \
    static inline void name##_in_registers_(void *context, type *accumulator, const type *values,  \
                                            int64_t count, type *prefixes)                         \
    {                                                                                              \
        type running = *accumulator;                                                               \
        name##_in_place_(context, &running, values, count, prefixes);                              \
        *accumulator = running;                                                                    \
    }                                                                                              \
    static inline void name##_fold_prefixes(void *context, void *accumulator, const void *values,  \
                                            int64_t count, void *prefixes)                         \
    {                                                                                              \
        (sizeof(type) <= 256 ? name##_in_registers_ : name##_in_place_)(                           \
            context, (type *)accumulator, (const type *)values, count, (type *)prefixes);          \
    }                                                                                              \
    static inline void name##_fold(void *context, void *accumulator, const void *values,           \
                                   int64_t count)                                                  \
    {                                                                                              \
        name##_fold_prefixes(context, accumulator, values, count, NULL);                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/**
 * Write every field of a built-in monoid, to read its identity or to build on its fold.
 *
 * Local, on any thread. The fields describe the accumulator: a tdw_located, a tdw_exact_sum, or
 * else a value of @p type.
 */
TDW_API tdw_status tdw_monoid_builtin(tdw_operation operation, tdw_type type, tdw_monoid *monoid);

/** A sum of doubles with no rounding: the accumulator of TDW_OP_REPRODUCIBLE_SUM. Zero is empty. */
typedef struct tdw_exact_sum {
    int64_t words[72]; /**< Private. */
} tdw_exact_sum;

/** Add one value. Local, on any thread. */
TDW_API void tdw_exact_sum_add(tdw_exact_sum *sum, double value);

/** Add @p count values, several times faster than one by one. Local, on any thread. */
TDW_API void tdw_exact_sum_add_array(tdw_exact_sum *sum, const double *values, int64_t count);

/**
 * The nearest double, with ties to even. Local, on any thread.
 *
 * It is NaN if a NaN was added, or infinities of both signs.
 */
TDW_API double tdw_exact_sum_round(const tdw_exact_sum *sum);

#ifdef __cplusplus
}
#endif

#endif
