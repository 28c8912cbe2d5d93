/* Plain numbers: their types, and the canonical form that NaN and a zero sum take in results. */
#ifndef TDW_NUMERIC_NUMBER_H
#define TDW_NUMERIC_NUMBER_H

#include "numeric/kernels.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct tdw_type_facts {
    const char *name;
    size_t size;
    size_t real_size; /* of each floating-point part; zero for integers */
} tdw_type_facts;

/* In the header, so that the facts of a known type are constants. */
static const tdw_type_facts tdw_types[TDW_TYPES] = {
    [TDW_TYPE_DEFAULT] = {"TDW_TYPE_DEFAULT", 0, 0},
    [TDW_TYPE_INT32] = {"TDW_TYPE_INT32", 4, 0},
    [TDW_TYPE_INT64] = {"TDW_TYPE_INT64", 8, 0},
    [TDW_TYPE_UINT32] = {"TDW_TYPE_UINT32", 4, 0},
    [TDW_TYPE_UINT64] = {"TDW_TYPE_UINT64", 8, 0},
    [TDW_TYPE_FLOAT] = {"TDW_TYPE_FLOAT", 4, 4},
    [TDW_TYPE_DOUBLE] = {"TDW_TYPE_DOUBLE", 8, 8},
    [TDW_TYPE_FLOAT_COMPLEX] = {"TDW_TYPE_FLOAT_COMPLEX", 8, 4},
    [TDW_TYPE_DOUBLE_COMPLEX] = {"TDW_TYPE_DOUBLE_COMPLEX", 16, 8}};

/* Room for a number of any type. */
typedef struct tdw_number {
    alignas(double) char bytes[2 * sizeof(double)];
} tdw_number;

/* memcpy(), without a call for the commonest sizes. */
static inline void tdw_copy(void *to, const void *from, size_t size)
{
    if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else if (size == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, size);
}

static inline double tdw_real_part(const tdw_type_facts *type, const char *part)
{
    float single = 0;
    double value = 0;
    if (type->real_size == sizeof single)
        memcpy(&single, part, sizeof single);
    else
        memcpy(&value, part, sizeof value);
    return type->real_size == sizeof single ? single : value;
}

/* Whether arithmetic rounds to nearest, with subnormals. A program may have changed either: linking
 * with -ffast-math is enough. */
static inline bool tdw_arithmetic_is_default(void)
{
    static const volatile double one = 1, tiny = DBL_EPSILON / 16, least = DBL_TRUE_MIN;
    return FLT_EVAL_METHOD == 0 && one + tiny == one - tiny && least + least > 0;
}

/* Make a NaN the positive quiet one, and a sum's -0 positive. */
static inline void tdw_canonicalise(tdw_operation operation, tdw_type type, char *number)
{
    const tdw_type_facts *facts = &tdw_types[type];
    const size_t size = facts->real_size;
    for (size_t at = 0; size && at < facts->size; at += size) {
        const double part = tdw_real_part(facts, number + at);
        if (isnan(part))
            memcpy(number + at, size == sizeof(float) ? (void *)&(float){NAN} : &(double){NAN},
                   size);
        else if (part == 0 && operation == TDW_OP_SUM)
            memset(number + at, 0, size);
    }
}

/* The same for floating-point numbers, which are copied unless `to` is `from`. */
static inline void tdw_canonicalise_array(const tdw_kernel_set *set, tdw_operation operation,
                                          tdw_type type, char *to, const char *from, int64_t count)
{
    const tdw_type_facts *facts = &tdw_types[type];
    (facts->real_size == sizeof(float) ? set->canonicalise_floats : set->canonicalise_doubles)(
        to, from, count * (int64_t)facts->size, operation == TDW_OP_SUM);
}

/* Whether a tile's prefixes may need that, judging by the last one: `base op running`.
 *
 * A NaN stays in every later minimum or maximum. A sum makes a new one only from infinities, which
 * stay too, and gives -0 only if arithmetic is not the default. A product can overflow in one
 * prefix alone, and meet a zero there. */
static inline bool tdw_prefixes_may_be_uncanonical(tdw_operation operation, tdw_type type,
                                                   const char *base, const char *running)
{
    const tdw_type_facts *facts = &tdw_types[type];
    if (facts->real_size == 0)
        return false;
    for (size_t at = 0; at < facts->size; at += facts->real_size) {
        const double left = tdw_real_part(facts, base + at);
        const double right = tdw_real_part(facts, running + at);
        if (operation == TDW_OP_SUM ? !isfinite(left) || !isfinite(right)
                                    : isnan(left) || isnan(right))
            return true;
    }
    return operation == TDW_OP_PRODUCT || (operation == TDW_OP_SUM && !tdw_arithmetic_is_default());
}

#endif
