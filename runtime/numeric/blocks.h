/* Cutting elements into blocks. The cuts depend only on the length and the monoid, and the blocks'
 * partials combine in their order, so no result depends on who ran which. */
#ifndef TDW_NUMERIC_BLOCKS_H
#define TDW_NUMERIC_BLOCKS_H

#include "numeric/algebra.h"

typedef struct tdw_blocks {
    int64_t elements, size, count;
} tdw_blocks;

enum {
    TDW_MOST_BLOCKS = 1024,  /* enough to balance 64 workers */
    TDW_SLOT_BYTES = 1 << 20 /* that the blocks' partials may take, unless that leaves too few */
};

static inline tdw_blocks tdw_blocks_of(int64_t elements, int64_t size)
{
    return (tdw_blocks){elements, size, elements > size ? (elements - 1) / size + 1 : elements > 0};
}

static inline int64_t tdw_block_start(const tdw_blocks *blocks, int64_t block)
{
    return block < blocks->count ? block * blocks->size : blocks->elements;
}

/* For an input: the shortest blocks of a power of two tiles, of which there are not too many. */
static inline tdw_blocks tdw_blocks_of_tiles(const tdw_algebra *algebra, int64_t elements,
                                             int tile_shift)
{
    enum { FEWEST_TILES = 4, FEWEST_BLOCKS = 16, ENOUGH_BLOCKS = 64, FEWEST_ELEMENTS = 128 };
    tdw_blocks blocks = tdw_blocks_of(elements, (int64_t)FEWEST_TILES << tile_shift);
    while (blocks.count > TDW_MOST_BLOCKS ||
           (blocks.count > FEWEST_BLOCKS && blocks.size < FEWEST_ELEMENTS) ||
           (blocks.count > ENOUGH_BLOCKS && (size_t)blocks.count * algebra->size > TDW_SLOT_BYTES))
        blocks = tdw_blocks_of(elements, 2 * blocks.size);
    return blocks;
}

/* For a body, of whose cost nothing is known. About half the square root of the length is enough
 * blocks for workers to share slow iterations, and adds little to quick ones. Each block also
 * clears and joins an accumulator, so large ones get fewer, unless the user has `asked`. */
static inline tdw_blocks tdw_blocks_of_loop(size_t accumulator_bytes, int64_t iterations,
                                            int32_t asked)
{
    enum { FEWEST = 16, FEWEST_LARGE = 8, ENOUGH = 128, LONG = 4096, VECTOR = 16 };
    enum { ITERATIONS_PER_BYTE = 8, FREE_BYTES = 8192 };
    const uint64_t length = (uint64_t)iterations;
    const int half_root_shift = TDW_MAX((64 - __builtin_clzll(length | 1)) / 2 - 1, 0);
    uint64_t count = TDW_MIN(TDW_MAX(UINT64_C(1) << half_root_shift, FEWEST), TDW_MOST_BLOCKS);
    while ((count > ENOUGH && count > length / LONG) ||
           (count > FEWEST_LARGE &&
            count * accumulator_bytes > length / ITERATIONS_PER_BYTE + FREE_BYTES))
        count /= 2;
    if (asked > 0)
        return tdw_blocks_of(iterations, (iterations - 1) / asked + 1 + (iterations == 0));
    const uint64_t size = TDW_MAX((length + count - 1) >> __builtin_ctzll(count), 1);
    return tdw_blocks_of(iterations, (int64_t)(size < VECTOR ? size : tdw_round_up(size, VECTOR)));
}

#endif
