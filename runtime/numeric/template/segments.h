/* Short segments on vectors, for any operation.
 *
 * A plain loop mispredicts the end of each segment whose length varies. Here a segment of up to two
 * cache lines is padded to that size, so it takes no branch. */
#ifndef TDW_NUMERIC_TEMPLATE_SEGMENTS_H
#define TDW_NUMERIC_TEMPLATE_SEGMENTS_H

#include "numeric/template/fold.h"
#include "numeric/template/scan.h"

/* Longer segments are worth a call of the kernel for a whole tile. */
enum { SHORT_SEGMENT_BYTES = 1024, PADDED_SEGMENT_BYTES = 128 };

INLINE int64_t segment_start(const tdw_segment_tile *tile, int64_t segment)
{
    return tdw_offset_at(tile->offsets, tile->wide, segment) - tile->origin;
}

INLINE vector fold_short_segment(combiner *combine, int size, const char *values, int64_t end,
                                 vector padding)
{
    enum { VECTORS = PADDED_SEGMENT_BYTES / VECTOR_BYTES };
    vector row[VECTORS];
    load_group(row, VECTORS, values, 0, end, false, padding);
    for (int64_t at = PADDED_SEGMENT_BYTES; at < end; at += PADDED_SEGMENT_BYTES) {
        UNROLLED
        for (int v = 0; v < VECTORS; v++)
            row[v] =
                combine(row[v], load_part(values, at + (int64_t)v * VECTOR_BYTES, end, padding));
    }
    UNROLLED
    for (int half = VECTORS / 2; half > 0; half /= 2) {
        UNROLLED
        for (int v = 0; v < half; v++)
            row[v] = combine(row[v], row[v + half]);
    }
    return fold_lanes(combine, size, row[0]);
}

INLINE int64_t reduce_segments(combiner *combine, const void *identity, int size,
                               void (*reduce)(void *, const void *, int64_t, bool),
                               const tdw_segment_tile *arguments)
{
    const tdw_segment_tile tile = *arguments; /* a copy, which stores cannot alias */
    const vector padding = repeat(identity, size), initial = repeat(tile.initial, size);
    int64_t segment = 0;
    for (int64_t first = segment_start(&tile, 0); segment < tile.segments; segment++) {
        const int64_t end = segment_start(&tile, segment + 1);
        if (end > tile.count)
            break;
        const char *values = tile.values + first * size;
        const int64_t bytes = (end - first) * size;
        char *total = tile.totals + segment * size;
        if (__builtin_expect(bytes <= SHORT_SEGMENT_BYTES, 1)) {
            const vector folded = fold_short_segment(combine, size, values, bytes, padding);
            store_first(total, combine(initial, folded), size);
        } else {
            store_first(total, initial, size);
            reduce(total, values, end - first, false);
        }
        first = end;
    }
    return segment;
}

/* Each gets the bits of a scan of its own. */
INLINE int64_t scan_segments(OPERATION, void (*scan_long)(const tdw_scan_tile *),
                             const tdw_segment_tile *arguments)
{
    const tdw_segment_tile tile = *arguments;
    const vector padding = repeat(identity, size);
    int64_t segment = 0;
    for (int64_t first = segment_start(&tile, 0); segment < tile.segments; segment++) {
        const int64_t end = segment_start(&tile, segment + 1);
        if (end > tile.count)
            break;
        const tdw_scan_tile piece = {.values = tile.values + first * size,
                                     .prefixes = tile.prefixes + first * size,
                                     .count = end - first,
                                     .base = tile.initial + segment * tile.initial_stride,
                                     .exclusive = tile.exclusive};
        scan_state state = {.base = repeat(piece.base, size),
                            .running = padding,
                            .windows = {padding, padding, padding, padding}};
        if (__builtin_expect(piece.count * size <= SHORT_SEGMENT_BYTES, 1)) {
            int64_t at = 0;
            state.previous = combine(state.base, padding);
            do
                write_group(SAME_OPERATION, &piece, &state, at,
                            (scan_options){.exclusive = tile.exclusive});
            while ((at += group_bytes(order)) < piece.count * size);
        } else {
            vector running = padding;
            tdw_scan_tile whole = piece;
            whole.running = &running;
            scan_long(&whole);
            state.running = repeat(&running, size);
        }
        if (tile.totals)
            store_first(tile.totals + segment * size,
                        combine(state.base, repeat_last(state.running, size)), size);
        first = end;
    }
    return segment;
}

KERNEL bool offsets_decrease(const char *starts, bool wide, int64_t count, bool strictly)
{
    typedef VECTOR_OF(int64_t) vector_int64;
    const int64_t size = wide ? 8 : 4, end = count * size;
    vector any = {0};
    int64_t at = 0;
    for (; !strictly && at + VECTOR_BYTES <= end; at += VECTOR_BYTES) {
        const vector here = load(starts + at), next = load(starts + at + size);
        any |= wide ? (vector)((vector_int64)here > (vector_int64)next) : here > next;
    }
    bool found = fold_lanes(bit_or, WORD, any)[0] != 0;
    for (int64_t k = at / size; k < count; k++) {
        const int64_t here = tdw_offset_at(starts, wide, k);
        const int64_t next = tdw_offset_at(starts, wide, k + 1);
        found |= here > next || (strictly && here == next);
    }
    return found;
}

#endif
