/* The monoids on tdw_located: an extreme value and where it is. */
#ifndef TDW_NUMERIC_LOCATION_H
#define TDW_NUMERIC_LOCATION_H

#include "numeric/kernels.h"

typedef struct tdw_locator {
    tdw_located identity;
    tdw_fold *fold;
    tdw_fold_prefixes *fold_prefixes;
    /* Fold in plain values that start at `location`, after all that `best` has seen. `extreme` is
     * theirs, as a vector kernel found it. */
    void (*find)(tdw_located *best, const void *extreme, const char *values, int64_t location);
} tdw_locator;

/* For the minimum and for the maximum. NULL where a type has no order. */
extern const tdw_locator *const tdw_locators[TDW_TYPES];

#endif
