/* How a triangle is stored. A tile is a sequence of segments, each of which has rows of one length.
 *
 * Values lie row after row in the order of solving: the inverse of the row's pivot if the triangle
 * is scaled, and then its entries. A row is solved as x = inverse * b - sum of entry * x. */
#ifndef TDW_SPARSE_SEGMENT_H
#define TDW_SPARSE_SEGMENT_H

#include "sparse/pattern.h"

/* Rows up to this long have a kernel for their length. */
enum { LONGEST_UNROLLED = 16 };

enum { LINE_BYTES = 64 }; /* of the cache */

/* What follows a segment's header. */
enum segment_kind {
    STENCIL, /* one list of offsets, for rows that are `step` apart */
    CHAIN,   /* the same, where the last offset leads to the row before */
    NARROW,  /* for each row, its distance from the first and then its offsets, in 16 bits */
    WIDE,    /* the same in 32 bits */
    GHOSTED, /* the same, where some may lead to ghosts */
    SEGMENT_KINDS
};

struct segment {
    int16_t kind, step;
    int32_t length, rows, first_row;
};

struct tile {
    struct segment *segments;
    const struct segment *end;
    int64_t first_value;
    /* If its rows are out of order: one of them in each cache line of a vector, to prefetch. */
    int32_t *line, lines;
};

struct triangle {
    enum side side;
    bool is_scaled;
    int32_t tiles;
    struct tile *tile;
    void *values;
    int64_t *first_value; /* per row, where other rows need it to be factored */
};

/* The header and what follows it, which ends on a multiple of four bytes. */
static inline size_t segment_bytes(const struct segment *segment)
{
    size_t listed = (size_t)segment->rows * ((size_t)segment->length + 1);
    size_t words = segment->kind <= CHAIN    ? (size_t)segment->length
                   : segment->kind == NARROW ? (listed + 1) / 2
                                             : listed;
    return sizeof *segment + words * sizeof(int32_t);
}

static inline const struct segment *next_segment(const struct segment *segment)
{
    return (const void *)((const char *)segment + segment_bytes(segment));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): name is a declarator. */
#define FOR_EACH_SEGMENT(name, tile)                                                               \
    for (const struct segment *name = (tile)->segments; (name) != (tile)->end;                     \
         (name) = next_segment(name))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The number of the segment's row `k`. */
static inline int32_t segment_row(const struct segment *segment, int32_t k)
{
    const void *list = segment + 1;
    int64_t at = k * ((int64_t)segment->length + 1);
    return segment->first_row + (segment->kind <= CHAIN    ? k * segment->step
                                 : segment->kind == NARROW ? ((const int16_t *)list)[at]
                                                           : ((const int32_t *)list)[at]);
}

#endif
