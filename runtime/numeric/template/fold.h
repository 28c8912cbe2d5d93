/* Folding on vectors, for any operation. */
#ifndef TDW_NUMERIC_TEMPLATE_FOLD_H
#define TDW_NUMERIC_TEMPLATE_FOLD_H

#include "numeric/template/operations.h"

/* A fold keeps a row of independent accumulators. */
enum { ROW_VECTORS = 256 / VECTOR_BYTES, EXACT_ROW_VECTORS = 8 };

INLINE int row_vectors(rounding order)
{
    return order == EXACT ? EXACT_ROW_VECTORS : ROW_VECTORS;
}

INLINE void fold_one(combiner *combine, int size, void *accumulator, vector value)
{
    store_first(accumulator, combine(repeat(accumulator, size), value), size);
}

/* The elements of x from `at` on, or their products with y's if there is a `multiply`. */
INLINE vector terms(const char *x, combiner *multiply, const char *y, int64_t at)
{
    return multiply ? multiply(load(x + at), load(y + at)) : load(x + at);
}

INLINE vector some_terms(const char *x, combiner *multiply, const char *y, int64_t at, int64_t end,
                         vector padding)
{
    vector part = load_part(x, at, end, padding);
    return multiply ? multiply(part, load_part(y, at, end, padding)) : part;
}

INLINE void prefetch_terms(const char *x, combiner *multiply, const char *y, int64_t at)
{
    __builtin_prefetch(x + at + PREFETCH_DISTANCE);
    if (multiply)
        __builtin_prefetch(y + at + PREFETCH_DISTANCE);
}

/* Fold whole rows from `at` on, and return where they end. */
INLINE int64_t fold_rows(combiner *combine, rounding order, vector *row, const char *x,
                         combiner *multiply, const char *y, int64_t at, int64_t end, bool uncached)
{
    const int vectors = row_vectors(order);
    const int64_t row_bytes = (int64_t)vectors * VECTOR_BYTES;
    for (; at + row_bytes <= end; at += row_bytes) {
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            const int64_t here = at + (int64_t)v * VECTOR_BYTES;
            if (uncached && v % LINE_VECTORS == 0)
                prefetch_terms(x, multiply, y, here);
            row[v] = pinned(combine(row[v], terms(x, multiply, y, here)));
        }
    }
    for (int64_t rest = at; uncached && rest < end; rest += 64)
        prefetch_terms(x, multiply, y, rest);
    return at;
}

/* The same for products in the cache, where x is on a line's boundary and y is `skew` bytes past
 * one. Reading y's lines whole and shifting them is cheaper than loads that cross them. */
INLINE int64_t fold_skewed_rows(combiner *combine, rounding order, vector *row, const char *x,
                                combiner *multiply, const char *y, int64_t at, int64_t end,
                                int skew)
{
    const int vectors = row_vectors(order);
    const int64_t row_bytes = (int64_t)vectors * VECTOR_BYTES;
    const vector from = offsets() + skew, first = load(y + at);
    vector line = pick(first, first, (offsets() - skew) & (VECTOR_BYTES - 1));
    for (; at + row_bytes + VECTOR_BYTES <= end; at += row_bytes) {
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            const int64_t here = at + (int64_t)v * VECTOR_BYTES;
            const vector next = pinned(load(y + here + VECTOR_BYTES - skew));
            row[v] = pinned(combine(row[v], multiply(load(x + here), pick(line, next, from))));
            line = next;
        }
    }
    return at;
}

/* Combine a row's halves until one element is left. */
INLINE vector fold_row(combiner *combine, int size, vector *row, int vectors)
{
    UNROLLED
    for (int v = 0; v < vectors - 1; v++) {
        int upper = vectors - 1 - v, lower = upper - (1 << (31 - __builtin_clz((unsigned)upper)));
        row[lower] = combine(row[lower], row[upper]);
    }
    UNROLLED
    for (int step = 1; step <= 4; step++)
        if (VECTOR_BYTES >> step >= size)
            row[0] = combine(row[0], pick(row[0], row[0], offsets() ^ (VECTOR_BYTES >> step)));
    return row[0];
}

INLINE void fold(OPERATION, void *accumulator, const char *x, combiner *multiply, const char *y,
                 int64_t count, bool uncached)
{
    const int vectors = row_vectors(order);
    const int64_t end = count * size;
    const vector padding = repeat(identity, size);
    vector row[ROW_VECTORS + EXACT_ROW_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        row[v] = padding;

    /* A load across two cache lines costs double, so take the elements before a boundary as the end
     * of a row. That turns the row round, which does not change what its halves combine to. */
    int64_t at = 0;
    if (VECTOR_BYTES == 64 && order != SPREADS) {
        const int head = (int)(-(uintptr_t)x % VECTOR_BYTES) & -size;
        vector before = some_terms(x, multiply, y, 0, TDW_MIN(head, end), padding);
        row[vectors - 1] = pick(before, before, offsets() + head);
        at = head;
        const int skew = (int)(((uintptr_t)y + (uintptr_t)head) % VECTOR_BYTES);
        if (multiply && !uncached && skew != 0 && skew % WORD == 0 && at + VECTOR_BYTES <= end)
            at = fold_skewed_rows(combine, order, row, x, multiply, y, at, end, skew);
    }
    /* Prefetching pays on Zen 5, with AVX-512. On Zen 3, without, it costs a tenth or more. */
    at = VECTOR_BYTES == 64 && uncached
             ? fold_rows(combine, order, row, x, multiply, y, at, end, true)
             : fold_rows(combine, order, row, x, multiply, y, at, end, false);
    if (order == EXACT) {
        for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES)
            row[0] = combine(row[0], terms(x, multiply, y, at));
        row[1] = combine(row[1], some_terms(x, multiply, y, at, end, padding));
    } else if (at < end) {
        UNROLLED
        for (int v = 0; v < vectors; v++, at += VECTOR_BYTES)
            row[v] = combine(row[v], some_terms(x, multiply, y, at, end, padding));
    }
    fold_one(combine, size, accumulator, fold_row(combine, size, row, vectors));
}

INLINE void combine_arrays(combiner *combine, int size, char *results, const char *x, const char *y,
                           int64_t count)
{
    const int64_t end = count * size;
    int64_t at = 0;
    for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES)
        store(results + at, combine(load(x + at), load(y + at)));
    /* One by one, as a load cannot take its bytes from a recent masked store. */
    for (; at < end; at += size)
        store_first(results + at, combine(repeat(x + at, size), repeat(y + at, size)), size);
}

INLINE void fold_columns(combiner *combine, int size, char *totals, const char *rows, size_t stride,
                         int64_t length, int64_t count)
{
    const int64_t end = length * size;
    const vector padding = {0};
    int64_t at = 0;
    for (; at + 2 * (int64_t)VECTOR_BYTES <= end; at += 2 * (int64_t)VECTOR_BYTES) {
        vector low = load(totals + at), high = load(totals + at + VECTOR_BYTES);
        for (size_t row = 0; row < (size_t)count; row++) {
            low = combine(low, load(rows + row * stride + at));
            high = combine(high, load(rows + row * stride + at + VECTOR_BYTES));
        }
        store(totals + at, low);
        store(totals + at + VECTOR_BYTES, high);
    }
    for (; at < end; at += VECTOR_BYTES) {
        vector last = load_part(totals, at, end, padding);
        for (size_t row = 0; row < (size_t)count; row++)
            last = combine(last, load_part(rows + row * stride, at, end, padding));
        store_part(totals, at, end, last);
    }
}

#endif
