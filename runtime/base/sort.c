/* A radix sort that skips the bits in which all keys agree. */
#include "base/sort.h"

#include "base/memory.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(int32_t *items, int64_t count, const uint64_t *keys)
{
    for (int64_t k = 1; k < count; k++) {
        int32_t item = items[k];
        int64_t at = k;
        for (; at > 0 && keys[items[at - 1]] > keys[item]; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const int32_t *from, int32_t *to, int64_t count, const uint64_t *keys,
                          int shift)
{
    int32_t start[DIGITS + 1] = {0};
    for (int64_t k = 0; k < count; k++)
        start[(keys[from[k]] >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++)
        start[digit + 1] += start[digit];
    for (int64_t k = 0; k < count; k++)
        to[start[(keys[from[k]] >> shift) % DIGITS]++] = from[k];
}

tdw_status tdw_sort_by_key(int32_t *items, int64_t count, const uint64_t *keys)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (int64_t k = 1; k < count; k++) {
        varying |= keys[items[k]] ^ keys[items[0]];
        sorted &= keys[items[k - 1]] <= keys[items[k]];
    }
    if (sorted)
        return TDW_OK;
    if (count <= FEW) {
        insertion_sort(items, count, keys);
        return TDW_OK;
    }

    int32_t *spare;
    TRY(TDW_NEW_RAW(spare, count));
    int32_t *from = items, *to = spare;
    while (varying) {
        int shift = __builtin_ctzll(varying);
        sort_by_digit(from, to, count, keys, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        int32_t *done = to;
        to = from;
        from = done;
    }
    if (from != items)
        memcpy(items, from, (size_t)count * sizeof *items);
    tdw_free(spare);
    return TDW_OK;
}

tdw_status tdw_sorted_indices(int32_t **items, int64_t count, const uint64_t *keys)
{
    TRY(TDW_NEW_RAW(*items, count));
    for (int32_t k = 0; k < count; k++)
        (*items)[k] = k;
    return tdw_sort_by_key(*items, count, keys);
}
