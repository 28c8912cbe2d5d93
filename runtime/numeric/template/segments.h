/* Short segments on vectors, for any operation.
 *
 * A plain loop mispredicts the end of each segment whose length varies. Here a segment of up to two
 * cache lines is padded to that size, so it takes no branch. Where nearly all fit one line, they
 * are padded only to that, which gives the same bits. */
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

/* The bytes up to which a segment takes the path for one line. Judging by the first few segments,
 * that is none unless the branch would be predicted. */
INLINE int64_t one_line_limit(const tdw_segment_tile *tile, int size)
{
    enum { SAMPLE = 12 };
    int longer = 0;
    for (int64_t segment = 0; segment < TDW_MIN(tile->segments, SAMPLE); segment++)
        longer += (segment_start(tile, segment + 1) - segment_start(tile, segment)) * size > 64;
    return longer <= 1 ? 64 : -1;
}

INLINE vector fold_short_segment(combiner *combine, int size, const char *values, int64_t end,
                                 vector padding, bool one_line)
{
    const int vectors = one_line ? LINE_VECTORS : GROUP_VECTORS;
    vector row[GROUP_VECTORS];
    load_group(row, vectors, values, 0, end, false, padding);
    for (int64_t at = PADDED_SEGMENT_BYTES; !one_line && at < end; at += PADDED_SEGMENT_BYTES) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            row[v] =
                combine(row[v], load_part(values, at + (int64_t)v * VECTOR_BYTES, end, padding));
    }
    return fold_row(combine, size, row, vectors);
}

INLINE int64_t reduce_segments(combiner *combine, const void *identity, int size,
                               void (*reduce)(void *, const void *, int64_t, bool),
                               const tdw_segment_tile *arguments)
{
    const tdw_segment_tile tile = *arguments; /* a copy, which stores cannot alias */
    const vector padding = repeat(identity, size), initial = repeat(tile.initial, size);
    const int64_t one_line = one_line_limit(&tile, size);
    vector all = padding;
    int64_t segment = 0;
    for (int64_t first = segment_start(&tile, 0); segment < tile.segments; segment++) {
        const int64_t end = segment_start(&tile, segment + 1);
        if (end > tile.count)
            break;
        const char *values = tile.values + first * size;
        const int64_t bytes = (end - first) * size;
        vector total;
        if (bytes <= one_line) {
            total = fold_short_segment(combine, size, values, bytes, padding, true);
        } else if (__builtin_expect(bytes <= SHORT_SEGMENT_BYTES, 1)) {
            total = fold_short_segment(combine, size, values, bytes, padding, false);
        } else {
            vector folded = padding;
            reduce(&folded, values, end - first, false);
            total = repeat(&folded, size);
        }
        total = combine(initial, total);
        all = combine(all, total);
        store_first(tile.totals + segment * size, total, size);
        first = end;
    }
    store_first(tile.all, all, size);
    return segment;
}

/* Each gets the bits of a scan of its own. */
INLINE int64_t scan_segments(OPERATION, void (*scan_long)(const tdw_scan_tile *),
                             const tdw_segment_tile *arguments)
{
    const tdw_segment_tile tile = *arguments;
    const vector padding = repeat(identity, size);
    const int64_t one_line = one_line_limit(&tile, size);
    vector all = padding;
    int64_t segment = 0;
    for (int64_t first = segment_start(&tile, 0); segment < tile.segments; segment++) {
        const int64_t end = segment_start(&tile, segment + 1);
        if (end > tile.count)
            break;
        const tdw_scan_tile piece = {.values = tile.values + first * size,
                                     .prefixes = tile.prefixes + first * size,
                                     .count = end - first};
        const char *base = tile.initial + segment * tile.initial_stride;
        scan_state state = {.base = repeat(base, size),
                            .running = padding,
                            .windows = {padding, padding, padding, padding}};
        state.previous = combine(state.base, padding);
        if (piece.count * size <= one_line) {
            write_group(SAME_OPERATION, &piece, &state, 0,
                        (scan_options){.exclusive = tile.exclusive, .one_line = true});
        } else if (__builtin_expect(piece.count * size <= SHORT_SEGMENT_BYTES, 1)) {
            int64_t at = 0;
            do
                write_group(SAME_OPERATION, &piece, &state, at,
                            (scan_options){.exclusive = tile.exclusive});
            while ((at += group_bytes(order)) < piece.count * size);
        } else {
            vector running = padding;
            scan_long(&(tdw_scan_tile){piece.values, piece.prefixes, piece.count, base, &running,
                                       NULL, tile.exclusive, false});
            state.running = repeat(&running, size);
        }
        /* Only by windows do the lanes of `running` differ. */
        const vector total =
            combine(state.base, order == EXACT ? repeat_last(state.running, size) : state.running);
        all = combine(all, total);
        if (tile.totals)
            store_first(tile.totals + segment * size, total, size);
        first = end;
    }
    store_first(tile.all, all, size);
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
    bool found = fold_row(bit_or, WORD, &any, 1)[0] != 0;
    for (int64_t k = at / size; k < count; k++) {
        const int64_t here = tdw_offset_at(starts, wide, k);
        const int64_t next = tdw_offset_at(starts, wide, k + 1);
        found |= here > next || (strictly && here == next);
    }
    return found;
}

#endif
