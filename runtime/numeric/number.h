/* Plain numbers: their types, and the one form that NaN and a zero sum take in results. */
#ifndef TDW_NUMERIC_NUMBER_H
#define TDW_NUMERIC_NUMBER_H

#include "numeric/kernels.h"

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

/* Whether a part of a number is a NaN, or else a zero if `zero_counts`. */
static inline bool tdw_is_unsettled(tdw_type type, const char *number, bool zero_counts)
{
    const tdw_type_facts *facts = &tdw_types[type];
    for (size_t at = 0; facts->real_size && at < facts->size; at += facts->real_size) {
        double part = tdw_real_part(facts, number + at);
        if (isnan(part) || (zero_counts && part == 0))
            return true;
    }
    return false;
}

/* Rewrite each NaN, and each -0 from a sum, in numbers that are `stride` bytes apart. */
void tdw_settle_all(tdw_operation operation, tdw_type type, char *numbers, size_t stride,
                    int64_t count);

static inline void tdw_settle(tdw_operation operation, tdw_type type, char *result)
{
    if (tdw_is_unsettled(type, result, operation == TDW_OP_SUM))
        tdw_settle_all(operation, type, result, 0, 1);
}

/* A NaN from the input stays in every later prefix, so the last one, `base op running`, tells. */
static inline bool tdw_prefixes_are_unsettled(tdw_type type, const char *base, const char *running)
{
    return tdw_is_unsettled(type, running, false) || tdw_is_unsettled(type, base, false);
}

#endif
