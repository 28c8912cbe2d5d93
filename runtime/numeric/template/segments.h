/* Short segments on vectors, for any operation.
 *
 * A plain loop mispredicts the end of each segment whose length varies. Here a segment of up to two
 * cache lines is padded to that size, so it takes no branch. Until one needs more, they are
 * padded only to one line, which gives the same bits. */
#ifndef TDW_NUMERIC_TEMPLATE_SEGMENTS_H
#define TDW_NUMERIC_TEMPLATE_SEGMENTS_H

#include "numeric/template/fold.h"
#include "numeric/template/scan.h"

/* Longer segments are worth a call of the kernel for a whole tile. */
enum { SHORT_SEGMENT_BYTES = 1024, PADDED_SEGMENT_BYTES = 128 };

/* In bytes from the tile's first value. */
INLINE int64_t segment_start(const tdw_segment_tile *tile, int64_t segment, int size)
{
    uint32_t word = 0;
    memcpy(&word, tile->low_words + segment * tile->word_stride, sizeof word);
    return (int64_t)(word - tile->origin) * size;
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

/* Where a kernel has got to. */
typedef struct segment_cursor {
    int64_t segment, first, end; /* its bytes */
    vector all;
} segment_cursor;

/* Whether there is a segment at the cursor, with at most `limit` bytes. Each size has a loop of its
 * own, as a call inside would take the constants out of their registers. */
INLINE bool next_fits(const tdw_segment_tile *tile, segment_cursor *at, int size, int64_t limit)
{
    if (at->segment == tile->segments)
        return false;
    at->end = segment_start(tile, at->segment + 1, size);
    return at->end - at->first <= limit;
}

INLINE void pass_segment(combiner *combine, int size, char *totals, segment_cursor *at,
                         vector total)
{
    at->all = combine(at->all, total);
    if (totals)
        store_first(totals + at->segment * size, total, size);
    at->first = at->end;
    at->segment++;
}

INLINE void reduce_short_segments(combiner *combine, int size, const tdw_segment_tile *tile,
                                  segment_cursor *at, vector padding, int64_t limit, bool one_line)
{
    const vector initial = repeat(tile->initial, size);
    while (next_fits(tile, at, size, limit))
        pass_segment(combine, size, tile->totals, at,
                     combine(initial, fold_short_segment(combine, size, tile->values + at->first,
                                                         at->end - at->first, padding, one_line)));
}

INLINE void reduce_segments(combiner *combine, const void *identity, int size,
                            void (*reduce)(void *, const void *, int64_t, bool),
                            const tdw_segment_tile *arguments)
{
    const tdw_segment_tile tile = *arguments; /* a copy, which stores cannot alias */
    const vector padding = repeat(identity, size);
    segment_cursor at = {.first = segment_start(&tile, 0, size), .all = padding};
    while (at.segment < tile.segments) {
        reduce_short_segments(combine, size, &tile, &at, padding, 64, true);
        reduce_short_segments(combine, size, &tile, &at, padding, SHORT_SEGMENT_BYTES, false);
        if (at.segment < tile.segments) {
            vector folded = padding;
            reduce(&folded, tile.values + at.first, (at.end - at.first) / size, false);
            pass_segment(combine, size, tile.totals, &at,
                         combine(repeat(tile.initial, size), repeat(&folded, size)));
        }
    }
    store_first(tile.all, at.all, size);
}

INLINE tdw_scan_tile segment_to_scan(const tdw_segment_tile *tile, const segment_cursor *at,
                                     int size)
{
    return (tdw_scan_tile){.values = tile->values + at->first,
                           .prefixes = tile->prefixes + at->first,
                           .count = (int64_t)((uint64_t)(at->end - at->first) / (uint64_t)size),
                           .base = tile->initial + at->segment * tile->initial_stride,
                           .exclusive = tile->exclusive};
}

INLINE void scan_short_segments(OPERATION, const tdw_segment_tile *tile, segment_cursor *at,
                                int64_t limit, bool one_line)
{
    const vector padding = repeat(identity, size);
    while (next_fits(tile, at, size, limit)) {
        const tdw_scan_tile piece = segment_to_scan(tile, at, size);
        scan_state state = {.base = repeat(piece.base, size),
                            .running = padding,
                            .windows = {padding, padding, padding, padding}};
        state.previous = state.base;
        int64_t done = 0;
        do
            write_group(SAME_OPERATION, &piece, &state, done,
                        (scan_options){.exclusive = piece.exclusive, .one_line = one_line});
        while (!one_line && (done += group_bytes(order)) < at->end - at->first);
        /* Only by windows do the lanes of `running` differ. */
        pass_segment(
            combine, size, tile->totals, at,
            combine(state.base, order == EXACT ? repeat_last(state.running, size) : state.running));
    }
}

INLINE void scan_segments(OPERATION, void (*scan_long)(const tdw_scan_tile *),
                          const tdw_segment_tile *arguments)
{
    const tdw_segment_tile tile = *arguments;
    segment_cursor at = {.first = segment_start(&tile, 0, size), .all = repeat(identity, size)};
    while (at.segment < tile.segments) {
        scan_short_segments(SAME_OPERATION, &tile, &at, 64, true);
        scan_short_segments(SAME_OPERATION, &tile, &at, SHORT_SEGMENT_BYTES, false);
        if (at.segment < tile.segments) {
            vector running = repeat(identity, size);
            tdw_scan_tile piece = segment_to_scan(&tile, &at, size);
            piece.running = &running;
            scan_long(&piece);
            pass_segment(combine, size, tile.totals, &at,
                         combine(repeat(piece.base, size), repeat(&running, size)));
        }
    }
    store_first(tile.all, at.all, size);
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
