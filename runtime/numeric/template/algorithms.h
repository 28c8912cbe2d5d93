/* Fold and scan on vectors, for any operation.
 *
 * Where an operation rounds, the order of combining is laid out in bytes, not in vectors, so that
 * it is the same at every vector width. */
#ifndef TDW_NUMERIC_TEMPLATE_ALGORITHMS_H
#define TDW_NUMERIC_TEMPLATE_ALGORITHMS_H

#include "numeric/template/vector.h"

typedef vector combiner(vector left, vector right);

typedef enum rounding {
    EXACT,  /* any order gives the same result */
    ROUNDS, /* the order matters */
    SPREADS /* and so does combining with the identity: (1 + 0i)(Inf + 0i) has a NaN */
} rounding;

/* A fold keeps a row of independent accumulators. A scan works on a group at a time. */
enum { ROW_VECTORS = 256 / VECTOR_BYTES, EXACT_ROW_VECTORS = 8, GROUP_VECTORS = 64 / VECTOR_BYTES };

/* The template's parameters. They are not a struct, as compilers see through arguments sooner. */
#define OPERATION combiner *combine, const void *identity, int size, rounding order
#define SAME_OPERATION combine, identity, size, order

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

INLINE void fold(OPERATION, void *accumulator, const char *x, combiner *multiply, const char *y,
                 int64_t count)
{
    const int vectors = order == EXACT ? EXACT_ROW_VECTORS : ROW_VECTORS;
    const int64_t end = count * size, row_bytes = (int64_t)vectors * VECTOR_BYTES;
    const vector padding = repeat(identity, size);
    if (count == 1 && !multiply) {
        fold_one(combine, size, accumulator, repeat(x, size));
        return;
    }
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
    }
    for (; at + row_bytes <= end; at += row_bytes) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            row[v] = pinned(combine(row[v], terms(x, multiply, y, at + (int64_t)v * VECTOR_BYTES)));
    }
    if (order == EXACT) {
        for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES)
            row[0] = combine(row[0], terms(x, multiply, y, at));
        row[1] = combine(row[1], some_terms(x, multiply, y, at, end, padding));
    } else if (at < end) {
        UNROLLED
        for (int v = 0; v < vectors; v++, at += VECTOR_BYTES)
            row[v] = combine(row[v], some_terms(x, multiply, y, at, end, padding));
    }
    /* Combine the row's halves until one element is left. */
    UNROLLED
    for (int v = 0; v < vectors - 1; v++) {
        int upper = vectors - 1 - v, lower = upper - (1 << (31 - __builtin_clz((unsigned)upper)));
        row[lower] = combine(row[lower], row[upper]);
    }
    UNROLLED
    for (int step = 1; step <= 4; step++)
        if (VECTOR_BYTES >> step >= size)
            row[0] = combine(row[0], pick(row[0], row[0], offsets() ^ (VECTOR_BYTES >> step)));
    fold_one(combine, size, accumulator, row[0]);
}

INLINE int group_vectors(rounding order)
{
    return order == EXACT ? 1 : GROUP_VECTORS;
}

INLINE int64_t group_bytes(rounding order)
{
    return (int64_t)group_vectors(order) * VECTOR_BYTES;
}

/* Sklansky's scan: in runs of doubling length, the upper half takes in the lower half's last
 * prefix. Unlike other schemes it never lets a sum of non-negative values decrease. */
INLINE void scan_group(OPERATION, vector *group)
{
    const vector padding = repeat(identity, size);
    UNROLLED
    for (int v = 0; v < group_vectors(order); v++) {
        UNROLLED
        for (int step = 0; step < 4; step++) {
            const int half = size << step;
            if (half >= VECTOR_BYTES)
                continue;
            vector joined = combine(last_of_lower_halves(group[v], half, size, padding), group[v]);
            group[v] =
                order == SPREADS ? choose((offsets() & half) != 0, joined, group[v]) : joined;
        }
    }
    UNROLLED
    for (int half = 1; half <= 2; half++) {
        UNROLLED
        for (int v = 0; v < group_vectors(order); v++)
            if (v & half)
                group[v] = combine(repeat_last(group[(v & -2 * half) + half - 1], size), group[v]);
    }
}

/* Load and scan the group at `at`, and return its total in every lane. */
INLINE vector take_group(OPERATION, vector *group, const char *values, int64_t at, int64_t end,
                         bool whole)
{
    UNROLLED
    for (int v = 0; v < group_vectors(order); v++, at += VECTOR_BYTES)
        group[v] =
            whole ? pinned(load(values + at)) : load_part(values, at, end, repeat(identity, size));
    scan_group(SAME_OPERATION, group);
    return repeat_last(group[group_vectors(order) - 1], size);
}

INLINE void tally(OPERATION, void *accumulator, const char *values, int64_t count)
{
    const int64_t end = count * size;
    vector running = repeat(accumulator, size), group[GROUP_VECTORS];
    int64_t at = 0;
    for (; at + group_bytes(order) <= end; at += group_bytes(order))
        running =
            pinned(combine(running, take_group(SAME_OPERATION, group, values, at, end, true)));
    if (at < end)
        running = combine(running, take_group(SAME_OPERATION, group, values, at, end, false));
    store_first(accumulator, running, size);
}

typedef struct scan_state {
    vector base, running; /* in every lane */
    vector previous;      /* the latest inclusive prefixes */
} scan_state;

INLINE void write_group(OPERATION, const tdw_scan_tile *tile, scan_state *state, int64_t at,
                        bool whole, bool exclusive, bool streams)
{
    const int64_t end = tile->count * size;
    vector group[GROUP_VECTORS];
    vector total = take_group(SAME_OPERATION, group, tile->values, at, end, whole);
    UNROLLED
    for (int v = 0; v < group_vectors(order); v++, at += VECTOR_BYTES) {
        vector inclusive = combine(state->base, combine(state->running, group[v]));
        vector prefixes = exclusive ? shift_in(state->previous, inclusive, size) : inclusive;
        state->previous = inclusive;
        if (!whole)
            store_part(tile->prefixes, at, end, prefixes);
        else if (streams)
            stream(tile->prefixes + at, prefixes);
        else
            store(tile->prefixes + at, prefixes);
    }
    state->running = pinned(combine(state->running, total));
}

INLINE void scan(OPERATION, const tdw_scan_tile *arguments)
{
    const tdw_scan_tile tile = *arguments; /* a copy, which stores cannot alias */
    const int64_t end = tile.count * size, step = group_bytes(order);
    scan_state state = {.base = repeat(tile.base, size), .running = repeat(tile.running, size)};
    state.previous = combine(state.base, state.running);
    int64_t at = 0;
    /* In the cache, every instruction counts, so those loops test no options. */
    if (tile.ahead) {
        for (; at + step <= end; at += step) {
            prefetch(tile.ahead + at);
            write_group(SAME_OPERATION, &tile, &state, at, true, tile.exclusive, tile.stream);
        }
    } else if (tile.exclusive) {
        for (; at + step <= end; at += step)
            write_group(SAME_OPERATION, &tile, &state, at, true, true, false);
    } else {
        for (; at + step <= end; at += step)
            write_group(SAME_OPERATION, &tile, &state, at, true, false, false);
    }
    if (at < end)
        write_group(SAME_OPERATION, &tile, &state, at, false, tile.exclusive, false);
    store_first(tile.running, state.running, size);
}

INLINE void combine_arrays(combiner *combine, int size, char *results, const char *x, const char *y,
                           int64_t count)
{
    const int64_t end = count * size;
    const vector padding = {0};
    int64_t at = 0;
    for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES)
        store(results + at, combine(load(x + at), load(y + at)));
    store_part(results, at, end,
               combine(load_part(x, at, end, padding), load_part(y, at, end, padding)));
}

#endif
