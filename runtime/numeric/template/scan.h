/* Scanning on vectors, for any operation: a group of vectors at a time. */
#ifndef TDW_NUMERIC_TEMPLATE_SCAN_H
#define TDW_NUMERIC_TEMPLATE_SCAN_H

#include "numeric/template/operations.h"

enum {
    GROUP_VECTORS = 128 / VECTOR_BYTES,
    EXACT_GROUP_VECTORS = 2,
    DOUBLINGS = 4 /* from a word to the widest vector */
};

typedef struct scan_state {
    vector base;               /* in every lane */
    vector running;            /* at least in the last lane */
    vector previous;           /* the latest inclusive prefixes */
    vector windows[DOUBLINGS]; /* the latest of each width */
} scan_state;

INLINE int group_vectors(rounding order)
{
    return order == EXACT ? EXACT_GROUP_VECTORS : GROUP_VECTORS;
}

INLINE int64_t group_bytes(rounding order)
{
    return (int64_t)group_vectors(order) * VECTOR_BYTES;
}

INLINE void load_group(vector *group, int vectors, const char *values, int64_t at, int64_t end,
                       bool whole, vector padding)
{
    UNROLLED
    for (int v = 0; v < vectors; v++, at += VECTOR_BYTES)
        group[v] = whole ? pinned(load(values + at)) : load_part(values, at, end, padding);
}

/* Where order does not matter: each lane combines the window of elements since its last prefix. */
INLINE vector scan_by_windows(combiner *combine, int size, scan_state *state, vector window)
{
    UNROLLED
    for (int step = 0; step < DOUBLINGS; step++) {
        if (size << step < VECTOR_BYTES) {
            vector before = shift_in(state->windows[step], window, size << step);
            state->windows[step] = window;
            window = pinned(combine(before, window));
        }
    }
    return state->running = pinned(combine(state->running, window));
}

/* Sklansky's scan: in runs of doubling length, the upper half takes in the lower half's last
 * prefix. Unlike windows, it never lets a sum of non-negative values decrease. */
INLINE void scan_by_halves(OPERATION, scan_state *state, vector *group, int vectors)
{
    const vector padding = repeat(identity, size);
    UNROLLED
    for (int step = 0; step < DOUBLINGS; step++) {
        const int half = size << step;
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            if (half >= VECTOR_BYTES)
                continue;
            vector joined = combine(last_of_lower_halves(group[v], half, size, padding), group[v]);
            group[v] =
                order == SPREADS ? choose((offsets() & half) != 0, joined, group[v]) : joined;
        }
    }
    UNROLLED
    for (int step = 0; step < DOUBLINGS; step++) {
        const int half = 1 << step;
        UNROLLED
        for (int v = 0; v < vectors; v++)
            if (v & half)
                group[v] = combine(repeat_last(group[(v & -2 * half) + half - 1], size), group[v]);
    }
    vector total = repeat_last(group[vectors - 1], size);
    UNROLLED
    for (int v = 0; v < vectors; v++)
        group[v] = combine(state->running, group[v]);
    state->running = pinned(combine(state->running, total));
}

/* The last prefix of scan_by_halves() in every lane, for less work: it is a tree of neighbours. */
INLINE vector total_by_halves(combiner *combine, int size, vector *tree)
{
    const vector evens = (offsets() & (size - 1)) + 2 * (offsets() & -size);
    UNROLLED
    for (int v = 0; v < 2 * GROUP_VECTORS - 2; v += 2)
        tree[GROUP_VECTORS + v / 2] =
            combine(pick(tree[v], tree[v + 1], evens), pick(tree[v], tree[v + 1], evens + size));
    vector total = tree[2 * GROUP_VECTORS - 2];
    UNROLLED
    for (int step = 0; step < DOUBLINGS; step++)
        if (size << step < VECTOR_BYTES)
            total = combine(total, pick(total, total, offsets() ^ (size << step)));
    return total;
}

INLINE void upsweep(OPERATION, void *accumulator, const char *values, int64_t count, bool uncached)
{
    const int64_t end = count * size;
    vector running = repeat(accumulator, size), tree[2 * GROUP_VECTORS];
    for (int64_t at = 0; at < end; at += group_bytes(order)) {
        if (uncached) {
            __builtin_prefetch(values + at + PREFETCH_DISTANCE);
            __builtin_prefetch(values + at + PREFETCH_DISTANCE + 64);
        }
        if (__builtin_expect(at + group_bytes(order) <= end, 1))
            load_group(tree, GROUP_VECTORS, values, at, end, true, running);
        else
            load_group(tree, GROUP_VECTORS, values, at, end, false, repeat(identity, size));
        running = pinned(combine(running, total_by_halves(combine, size, tree)));
    }
    store_first(accumulator, running, size);
}

typedef struct scan_options {
    bool whole, uncached, exclusive, stream;
    bool one_line; /* holds all the values: the rest of the group would be padding */
} scan_options;

INLINE void write_group(OPERATION, const tdw_scan_tile *tile, scan_state *state, int64_t at,
                        scan_options options)
{
    const int vectors = options.one_line ? LINE_VECTORS : group_vectors(order);
    const int64_t end = tile->count * size;
    vector group[GROUP_VECTORS];
    load_group(group, vectors, tile->values, at, end, options.whole, repeat(identity, size));
    if (order != EXACT)
        scan_by_halves(SAME_OPERATION, state, group, vectors);
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        const int64_t here = at + (int64_t)v * VECTOR_BYTES;
        vector inclusive =
            combine(state->base,
                    order == EXACT ? scan_by_windows(combine, size, state, group[v]) : group[v]);
        vector prefixes =
            options.exclusive ? shift_in(state->previous, inclusive, size) : inclusive;
        state->previous = inclusive;
        if (options.uncached && v % LINE_VECTORS == 0)
            __builtin_prefetch(tile->ahead + here);
        if (!options.whole)
            store_part(tile->prefixes, here, end, prefixes);
        else if (options.stream)
            stream(tile->prefixes + here, prefixes);
        else
            store(tile->prefixes + here, prefixes);
    }
}

/* Write the whole groups, and return where they end. */
INLINE int64_t write_groups(OPERATION, const tdw_scan_tile *tile, scan_state *state,
                            scan_options options)
{
    int64_t at = 0;
    options.whole = true;
    for (; at + group_bytes(order) <= tile->count * size; at += group_bytes(order))
        write_group(SAME_OPERATION, tile, state, at, options);
    return at;
}

INLINE void scan(OPERATION, const tdw_scan_tile *arguments)
{
    const tdw_scan_tile tile = *arguments; /* a copy, which stores cannot alias */
    const vector padding = repeat(identity, size);
    scan_state state = {.base = repeat(tile.base, size),
                        .running = repeat(tile.running, size),
                        .windows = {padding, padding, padding, padding}};
    state.previous = combine(state.base, state.running);
    const scan_options far = {.uncached = true, .exclusive = tile.exclusive, .stream = tile.stream};
    /* In the cache, every instruction counts, so those loops test no options. */
    int64_t at = tile.ahead       ? write_groups(SAME_OPERATION, &tile, &state, far)
                 : tile.exclusive ? write_groups(SAME_OPERATION, &tile, &state,
                                                 (scan_options){.exclusive = true})
                                  : write_groups(SAME_OPERATION, &tile, &state, (scan_options){0});
    if (at < tile.count * size)
        write_group(SAME_OPERATION, &tile, &state, at, (scan_options){.exclusive = tile.exclusive});
    store_first(tile.running, repeat_last(state.running, size), size);
}

#endif
