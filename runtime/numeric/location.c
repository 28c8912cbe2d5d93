/* The monoids on tdw_located. */
#include "numeric/location.h"

#include <math.h>
#include <string.h>

/* Whether `a` is strictly more extreme than `b`, where `order` is < or >. */
#define INTEGER_BEATS(a, order, b) ((a)order(b))
#define REAL_BEATS(a, order, b)                                                                    \
    ((a)order(b) || (isnan(a) && !isnan(b)) || ((a) == (b) && (!signbit(a))order(!signbit(b))))

#define LOCATOR(name, member, type, beats, order)                                                  \
    static inline void keep_##name(void *context, tdw_located *best, const tdw_located *other)     \
    {                                                                                              \
        (void)context;                                                                             \
        type mine = best->value.member, theirs = other->value.member;                              \
        if (beats(theirs, order, mine) ||                                                          \
            (other->location < best->location && !beats(mine, order, theirs)))                     \
            *best = *other;                                                                        \
    }                                                                                              \
    TDW_DEFINE_FOLDS(name, tdw_located, keep_##name)                                               \
    static void find_##name(tdw_located *best, const void *extreme, const char *values,            \
                            int64_t location)                                                      \
    {                                                                                              \
        type wanted = *(const type *)extreme, value = 0;                                           \
        if (best->location != TDW_NO_LOCATION && !beats(wanted, order, best->value.member))        \
            return;                                                                                \
        for (;; location++, values += sizeof value) {                                              \
            memcpy(&value, values, sizeof value);                                                  \
            if (!beats(wanted, order, value))                                                      \
                break;                                                                             \
        }                                                                                          \
        best->value.member = value;                                                                \
        best->location = location;                                                                 \
    }

#define ENTRY(name, member, identity)                                                              \
    {                                                                                              \
        {{.member = (identity)}, TDW_NO_LOCATION}, name##_fold, name##_fold_prefixes, find_##name  \
    }

#define LOCATORS(name, type, beats, lowest, highest)                                               \
    LOCATOR(min_##name, as_##name, type, beats, <)                                                 \
    LOCATOR(max_##name, as_##name, type, beats, >)                                                 \
    static const tdw_locator name##_locators[] = {ENTRY(min_##name, as_##name, highest),           \
                                                  ENTRY(max_##name, as_##name, lowest)};

LOCATORS(int32, int32_t, INTEGER_BEATS, INT32_MIN, INT32_MAX)
LOCATORS(int64, int64_t, INTEGER_BEATS, INT64_MIN, INT64_MAX)
LOCATORS(uint32, uint32_t, INTEGER_BEATS, 0, UINT32_MAX)
LOCATORS(uint64, uint64_t, INTEGER_BEATS, 0, UINT64_MAX)
LOCATORS(float, float, REAL_BEATS, -INFINITY, INFINITY)
LOCATORS(double, double, REAL_BEATS, -INFINITY, INFINITY)

const tdw_locator *const tdw_locators[TDW_TYPES] = {
    [TDW_TYPE_INT32] = int32_locators,   [TDW_TYPE_INT64] = int64_locators,
    [TDW_TYPE_UINT32] = uint32_locators, [TDW_TYPE_UINT64] = uint64_locators,
    [TDW_TYPE_FLOAT] = float_locators,   [TDW_TYPE_DOUBLE] = double_locators};
