/* Sorting in linear time. */
#ifndef TDW_BASE_SORT_H
#define TDW_BASE_SORT_H

#include "base/common.h"
#include "base/error.h"

/* Reorder `items` so that keys[item] ascends. Equal keys keep their order. */
tdw_status tdw_sort_by_key(int32_t *items, int64_t count, const uint64_t *keys);

/* Point `items` at a new array of 0 to count - 1, sorted by key. */
tdw_status tdw_sorted_indices(int32_t **items, int64_t count, const uint64_t *keys);

/* A key that sorts as the signed value does. */
static inline uint64_t tdw_signed_key(int64_t value)
{
    return (uint64_t)value ^ (UINT64_C(1) << 63);
}

#endif
