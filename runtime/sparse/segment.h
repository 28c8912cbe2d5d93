/* How a triangle is stored. A tile is a sequence of segments, each of which has one kernel.
 *
 * Values lie row after row in the order of solving: the inverse of the row's pivot if the triangle
 * is scaled, and then its entries. A row is solved as x = inverse * b - sum of entry * x. */
#ifndef TDW_SPARSE_SEGMENT_H
#define TDW_SPARSE_SEGMENT_H

#include "sparse/pattern.h"

/* Rows up to this long have a kernel for their length. */
enum { LONGEST_UNROLLED = 16 };

/* Successive rows overlap in the processor, unless they are longer than this. */
enum { LONGEST_PLAIN_SUM = 96 };

/* A block is some rows that read the same unknowns, and each the block's rows before it, as those
 * of a point with several unknowns do. */
enum { LARGEST_BLOCK = 6 };

enum { LINE_BYTES = 64 }; /* of the cache */

/* What follows a segment's header. */
enum segment_kind {
    STENCIL,       /* one list of offsets, for rows that are `step` apart */
    BLOCK,         /* the same, for the first row of each of some blocks */
    CHAIN,         /* a stencil whose last offset leads to the row before */
    NARROW,        /* for each row, its distance from the first and then its offsets, in 16 bits */
    WIDE,          /* the same in 32 bits */
    GHOSTED,       /* the same, where some may lead to ghosts */
    RAGGED_NARROW, /* for each row, its distance, its length and its offsets, in 16 bits */
    RAGGED_WIDE,   /* the same in 32 bits */
    SEGMENT_KINDS
};

struct segment {
    uint8_t kind;
    uint8_t block_rows;
    int16_t step;
    int32_t length; /* of each row, a block's first, or all together if they are ragged */
    int32_t rows, first_row;
};

struct tile {
    struct segment *segments;
    const struct segment *end;
    int64_t first_value, work;
    /* Unless it is made of stencils: a row in each cache line of a vector, to prefetch. */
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

static inline bool has_one_list(enum segment_kind kind)
{
    return kind <= CHAIN;
}

static inline bool is_ragged(enum segment_kind kind)
{
    return kind >= RAGGED_NARROW;
}

/* The indices that come before each row's offsets. */
static inline int32_t head_length(enum segment_kind kind)
{
    return has_one_list(kind) ? 0 : is_ragged(kind) ? 2 : 1;
}

static inline size_t index_bytes(enum segment_kind kind)
{
    return kind == NARROW || kind == RAGGED_NARROW ? sizeof(int16_t) : sizeof(int32_t);
}

static inline int32_t index_in(const void *list, enum segment_kind kind, ptrdiff_t k)
{
    return index_bytes(kind) == sizeof(int16_t) ? ((const int16_t *)list)[k]
                                                : ((const int32_t *)list)[k];
}

/* The header and what follows it, which ends on a multiple of four bytes. */
static inline size_t segment_bytes(const struct segment *segment)
{
    size_t rows = (size_t)segment->rows, length = (size_t)segment->length;
    size_t indices = has_one_list(segment->kind) ? length
                     : is_ragged(segment->kind)  ? 2 * rows + length
                                                 : rows * (length + 1);
    return sizeof *segment + tdw_round_up(indices * index_bytes(segment->kind), sizeof(int32_t));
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

/* The segment's next row. `at` is its place in the list: zero at first, and then moved on. */
static inline int32_t next_row(const struct segment *segment, ptrdiff_t *at)
{
    if (has_one_list(segment->kind))
        return segment->first_row + (int32_t)(*at)++ * segment->step;
    int32_t row = segment->first_row + index_in(segment + 1, segment->kind, *at);
    *at += 1 + (is_ragged(segment->kind) ? 1 + index_in(segment + 1, segment->kind, *at + 1)
                                         : segment->length);
    return row;
}

#endif
