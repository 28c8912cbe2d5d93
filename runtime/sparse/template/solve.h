/* Solving a tile's rows. The order of a row's sum depends on its length alone, and not on the kind
 * of its segment, so neither the partition nor the tiling changes the result's bits. */
#ifndef TDW_SPARSE_TEMPLATE_SOLVE_H
#define TDW_SPARSE_TEMPLATE_SOLVE_H

#include "sparse/kernels.h"
#include "sparse/template/scalar.h"

enum { LANES = 4 };

INLINE const scalar *address_of(const struct operands *operands, ptrdiff_t slot)
{
    return (const scalar *)(slot < 0 ? operands->ghosts : operands->x) + slot;
}

/* The unknown that a row's entry multiplies. Short stencils, which may read ghosts, come as chains.
 */
INLINE scalar unknown(const struct operands *operands, enum segment_kind kind, ptrdiff_t row,
                      const void *offsets, ptrdiff_t entry)
{
    ptrdiff_t offset = index_in(offsets, kind, entry);
    return kind == GHOSTED || kind == CHAIN ? *address_of(operands, row + offset)
                                            : ((const scalar *)operands->x + row)[offset];
}

/* Rows of any kind, with their offsets at hand. Long ones are summed in lanes, which overlap. */
INLINE const scalar *solve_rows(const struct segment *segment, const scalar *value,
                                struct operands operands, enum segment_kind kind, int32_t length)
{
    const char *offsets = (const char *)(segment + 1);
    const ptrdiff_t first_row = segment->first_row;
    for (ptrdiff_t k = 0, rows = segment->rows; k < rows; k++) {
        ptrdiff_t row =
            first_row + (has_one_list(kind) ? k * segment->step : index_in(offsets, kind, 0));
        if (is_ragged(kind))
            length = index_in(offsets, kind, 1);
        offsets += (size_t)head_length(kind) * index_bytes(kind);
        prefetch_values(value, __builtin_constant_p(length) ? length : 0);
        __builtin_prefetch(offsets + INDICES_AHEAD);
        scalar sum = ((const scalar *)operands.b)[row];
        if (operands.is_scaled)
            sum = times(*value++, sum);
        ptrdiff_t entry = 0;
        if (length > LONGEST_PLAIN_SUM) {
            scalar lane[LANES] = {0};
            for (; entry + LANES < length; entry += LANES) {
                prefetch_values(value + entry, 0);
                __builtin_prefetch(offsets + (size_t)entry * index_bytes(kind) + INDICES_AHEAD);
#pragma GCC unroll 4
                for (int l = 0; l < LANES; l++)
                    lane[l] +=
                        times(value[entry + l], unknown(&operands, kind, row, offsets, entry + l));
            }
            sum -= (lane[0] + lane[2]) + (lane[1] + lane[3]);
        }
        if (__builtin_constant_p(length)) {
#pragma GCC unroll 16
            for (; entry < length; entry++)
                sum -= times(value[entry], unknown(&operands, kind, row, offsets, entry));
        }
        for (; entry < length; entry++) {
            prefetch_values(value + entry, 0);
            sum -= times(value[entry], unknown(&operands, kind, row, offsets, entry));
        }
        ((scalar *)operands.x)[row] = sum;
        value += length;
        offsets += has_one_list(kind) ? 0 : (size_t)length * index_bytes(kind);
    }
    return value;
}

/* Short rows of one shape: each entry reads a stream. In a chain, the row before stays in a
 * register, so that only a product and a difference lie between one row and the next. */
INLINE const scalar *solve_stencil(const struct segment *segment, const scalar *value,
                                   struct operands operands, enum segment_kind kind, int32_t length)
{
    const int32_t *offsets = (const void *)(segment + 1);
    const ptrdiff_t step = segment->step, end = segment->rows * step;
    const scalar *b = (const scalar *)operands.b + segment->first_row, *stream[LONGEST_UNROLLED];
    scalar *x = (scalar *)operands.x + segment->first_row;
    const int32_t streams = kind == CHAIN && length > 0 ? length - 1 : length;
#pragma GCC unroll 16
    for (int32_t entry = 0; entry < streams; entry++)
        stream[entry] = address_of(&operands, segment->first_row + offsets[entry]);
    scalar before = streams < length ? *address_of(&operands, segment->first_row - step) : 0;
    for (ptrdiff_t k = 0; k != end; k += step) {
        prefetch_values(value, length);
        __builtin_prefetch(b + k + ROWS_AHEAD * step);
        __builtin_prefetch(x + k + ROWS_AHEAD * step);
        scalar sum = operands.is_scaled ? times(*value++, b[k]) : b[k];
#pragma GCC unroll 16
        for (int32_t entry = 0; entry < streams; entry++)
            sum -= times(value[entry], stream[entry][k]);
        x[k] = before = streams < length ? sum - times(value[streams], before) : sum;
        value += length;
    }
    return value;
}

/* A block's rows share the load of each unknown, and their sums overlap. */
INLINE const scalar *solve_block(const struct segment *segment, const scalar *value,
                                 const scalar *b, scalar *x, bool is_scaled, int32_t size)
{
    const int32_t *offsets = (const void *)(segment + 1);
    const ptrdiff_t step = segment->step, length = segment->length;
    const scalar *row[LARGEST_BLOCK];
    scalar sum[LARGEST_BLOCK];
#pragma GCC unroll 6
    for (ptrdiff_t k = 0; k < size; k++) {
        sum[k] = is_scaled ? times(*value++, b[k * step]) : b[k * step];
        row[k] = value;
        value += length + k;
    }
    for (ptrdiff_t entry = 0; entry < length; entry++) {
        const scalar known = x[offsets[entry]];
        prefetch_values(row[0] + entry * size, 0);
#pragma GCC unroll 6
        for (ptrdiff_t k = 0; k < size; k++)
            sum[k] -= times(row[k][entry], known);
    }
#pragma GCC unroll 6
    for (ptrdiff_t k = 0; k < size; k++) {
#pragma GCC unroll 6
        for (ptrdiff_t earlier = 0; earlier < k; earlier++)
            sum[k] -= times(row[k][length + earlier], sum[earlier]);
        x[k * step] = sum[k];
    }
    return value;
}

INLINE const scalar *solve_blocks(const struct segment *segment, const scalar *value,
                                  struct operands operands, int32_t size)
{
    for (ptrdiff_t k = 0; k < segment->rows; k += size) {
        const ptrdiff_t row = segment->first_row + k * segment->step;
        value = solve_block(segment, value, (const scalar *)operands.b + row,
                            (scalar *)operands.x + row, operands.is_scaled, size);
    }
    return value;
}

static const scalar *block_of_any(const struct segment *segment, const scalar *value,
                                  const struct operands *operands)
{
    switch (segment->block_rows) {
    case 2:
        return solve_blocks(segment, value, *operands, 2);
    case 3:
        return solve_blocks(segment, value, *operands, 3);
    case 4:
        return solve_blocks(segment, value, *operands, 4);
    case 5:
        return solve_blocks(segment, value, *operands, 5);
    default:
        return solve_blocks(segment, value, *operands, LARGEST_BLOCK);
    }
}

/* It returns the next segment's values. */
typedef const scalar *segment_kernel(const struct segment *segment, const scalar *value,
                                     const struct operands *operands);

#define DEFINE_KERNEL(name, solve, kind, length)                                                   \
    static const scalar *name(const struct segment *segment, const scalar *value,                  \
                              const struct operands *operands)                                     \
    {                                                                                              \
        return solve(segment, value, *operands, kind, length);                                     \
    }

DEFINE_KERNEL(stencil_of_any, solve_rows, STENCIL, segment->length)
DEFINE_KERNEL(narrow_of_any, solve_rows, NARROW, segment->length)
DEFINE_KERNEL(wide_of_any, solve_rows, WIDE, segment->length)
DEFINE_KERNEL(ghosted_of_any, solve_rows, GHOSTED, segment->length)
DEFINE_KERNEL(ragged_narrow, solve_rows, RAGGED_NARROW, segment->length)
DEFINE_KERNEL(ragged_wide, solve_rows, RAGGED_WIDE, segment->length)
#define LISTED_OF(length)                                                                          \
    narrow_of_##length, wide_of_##length, ghosted_of_##length, ragged_narrow, ragged_wide

/* clang-format off */
#define FOR_EACH_LENGTH(apply)                                                                     \
    apply(0) apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(7) apply(8)               \
    apply(9) apply(10) apply(11) apply(12) apply(13) apply(14) apply(15) apply(16)
/* clang-format on */

#if IS_COMPLEX
/* A complex entry is enough work to hide its loop. */
DEFINE_KERNEL(stencil_of_few, solve_rows, CHAIN, segment->length)
#define KERNELS_OF(length) {stencil_of_few, block_of_any, stencil_of_few, LISTED_OF(any)},
#else
#define DEFINE_KERNELS(length)                                                                     \
    DEFINE_KERNEL(stencil_of_##length, solve_stencil, STENCIL, length)                             \
    DEFINE_KERNEL(chain_of_##length, solve_stencil, CHAIN, length)                                 \
    DEFINE_KERNEL(narrow_of_##length, solve_rows, NARROW, length)                                  \
    DEFINE_KERNEL(wide_of_##length, solve_rows, WIDE, length)                                      \
    DEFINE_KERNEL(ghosted_of_##length, solve_rows, GHOSTED, length)
FOR_EACH_LENGTH(DEFINE_KERNELS)
#define KERNELS_OF(length)                                                                         \
    {stencil_of_##length, block_of_any, chain_of_##length, LISTED_OF(length)},
#endif

static segment_kernel *const segment_kernels[LONGEST_UNROLLED + 2][SEGMENT_KINDS] = {
    FOR_EACH_LENGTH(KERNELS_OF){stencil_of_any, block_of_any, NULL, LISTED_OF(any)}};

static void solve_tile(const struct triangle *triangle, int32_t tile,
                       const struct operands *operands)
{
    const scalar *value = (const scalar *)triangle->values + triangle->tile[tile].first_value;
    for (int32_t k = 0; k < triangle->tile[tile].lines; k++) {
        __builtin_prefetch((const scalar *)operands->b + triangle->tile[tile].line[k], 0, 2);
        __builtin_prefetch((const scalar *)operands->x + triangle->tile[tile].line[k], 0, 2);
    }
    FOR_EACH_SEGMENT(segment, &triangle->tile[tile])
        value = segment_kernels[TDW_MIN(segment->length, LONGEST_UNROLLED + 1)][segment->kind](
            segment, value, operands);
}

static void gather(const void *x, const int32_t *slots, int32_t count, void *payload)
{
    for (int32_t k = 0; k < count; k++)
        ((scalar *)payload)[k] = ((const scalar *)x)[slots[k]];
}

static void scatter(const void *payload, const int32_t *slots, int32_t count, void *ghosts)
{
    for (int32_t k = 0; k < count; k++)
        ((scalar *)ghosts)[slots[k]] = ((const scalar *)payload)[k];
}

#endif
