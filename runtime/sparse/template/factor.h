/* Making rows of the factors from the caller's values.
 *
 * With both sides kept, M = (I + L) D (I + U), and the upper triangle is scaled. With one,
 * M = D (I + L) or D (I + U). */
#ifndef TDW_SPARSE_TEMPLATE_FACTOR_H
#define TDW_SPARSE_TEMPLATE_FACTOR_H

#include "sparse/kernels.h"
#include "sparse/template/scalar.h"

#include <stdlib.h>

/* A row of U that is this many times longer than the row in hand is searched, not read through. */
enum { SEARCH_RATIO = 16 };

/* The row in hand. */
struct spread_row {
    const struct factoring *factoring;
    struct workspace *workspace;
    const struct shape *shape;
    scalar *cells;
    int32_t *holder;
    int32_t row, ring_mask;
};

/* A row of U. Entry k has the slot `row + offsets[k]`. */
struct pivot_row {
    const scalar *values; /* the pivot's inverse, and then the entries */
    const int32_t *offsets;
    const int32_t *entries; /* for a ghost: each offset's place among those */
    int32_t row, length;
    bool may_have_ghosts;
};

/* A ghost's slot is negative, and is its cell. */
INLINE ptrdiff_t cell_of(const struct spread_row *spread, int32_t slot)
{
    return slot & (spread->ring_mask | -(slot < 0));
}

INLINE bool has_entry(const struct spread_row *spread, int32_t slot)
{
    return slot != NO_SLOT && spread->holder[cell_of(spread, slot)] == spread->row + 1 &&
           (slot < 0 || abs(slot - spread->row) <= spread->factoring->structure->pattern.bandwidth);
}

static void note_fault(const struct factoring *factoring, struct workspace *workspace, int32_t row,
                       enum fault fault)
{
    int64_t id = id_of(&factoring->structure->numbering, row);
    if (workspace->fault == NO_FAULT || id < workspace->fault_id) {
        workspace->fault = fault;
        workspace->fault_id = id;
    }
}

INLINE void clear_cell(const struct spread_row *spread, int32_t slot)
{
    spread->cells[cell_of(spread, slot)] = 0;
    spread->holder[cell_of(spread, slot)] = spread->row + 1;
}

/* Add the caller's entries into the cells, and return whether the diagonal is among them. */
INLINE bool spread_values(const struct spread_row *spread)
{
    const struct matrix *matrix = spread->factoring->matrix;
    const struct structure *structure = spread->factoring->structure;
    const int32_t row = spread->row, *place = structure->ordering.place;
    int32_t *slots = spread->workspace->slots;
    bool has_diagonal = false;
    clear_cell(spread, row);
    for (int32_t k = 0, end = spread->shape->length[LOWER] + spread->shape->length[UPPER]; k < end;
         k++)
        clear_cell(spread, row + spread->shape->offsets[k]);
    for (int32_t block = 0; block < matrix->blocks; block++) {
        int32_t count = tdw_sparse_read_slots(matrix, &structure->numbering, block, row, slots);
        const scalar *values = matrix->block[block].values;
        int64_t start = row_start(matrix, block, row);
        if (count > 0)
            prefetch_values(values + start, count);
        for (int32_t k = 0; k < count; k++) {
            int32_t slot = slots[k];
            has_diagonal |= slot == row;
            if (has_entry(spread, slot))
                spread->cells[cell_of(spread, slot)] += values[start + k];
            else if (slot == NO_SLOT || structure->pattern.keeps[place[slot] > place[row]])
                note_fault(spread->factoring, spread->workspace, row, NEW_ENTRY);
        }
    }
    return has_diagonal;
}

INLINE struct pivot_row pivot_row_of(const struct factoring *factoring, int32_t slot)
{
    if (slot >= 0) {
        const struct shape *shape = factoring->structure->pattern.shape[slot];
        return (struct pivot_row){(const scalar *)factoring->upper->values +
                                      factoring->upper->first_value[slot],
                                  offsets_of(shape, UPPER),
                                  NULL,
                                  slot,
                                  shape->length[UPPER],
                                  shape->has_ghosts[UPPER]};
    }
    const struct ghost_rows *rows = factoring->ghost_rows;
    int32_t ghost = slot + factoring->structure->numbering.ghosts;
    struct pivot_row pivot = {.values = factoring->ghost_values[ghost], .may_have_ghosts = true};
    if (rows && rows->row[ghost].kept > 0) {
        pivot.offsets = &rows->slots.at[rows->row[ghost].first];
        pivot.entries = &rows->entries.at[rows->row[ghost].first];
        pivot.length = rows->row[ghost].kept;
    }
    return pivot;
}

/* The entry of a row of U that has this slot, or -1. Places fall along the row. */
static int32_t search_pivot_row(const struct pivot_row *pivot, const int32_t *place, int32_t slot)
{
    int32_t low = 0, high = pivot->length - 1;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (place[pivot->row + pivot->offsets[middle]] > place[slot])
            low = middle + 1;
        else
            high = middle;
    }
    return pivot->row + pivot->offsets[low] == slot ? low : -1;
}

INLINE void subtract_entry(const struct spread_row *spread, const struct pivot_row *pivot,
                           int32_t k, scalar factor)
{
    spread->cells[cell_of(spread, pivot->row + pivot->offsets[k])] -=
        times(factor, pivot->values[1 + (pivot->entries ? pivot->entries[k] : k)]);
}

/* Fill from another of this rank's rows lands in cells that are never read, which costs less than
 * testing for it. A ghost's row may reach round the ring, so near ghosts it is tested for. */
INLINE void subtract_row(const struct spread_row *spread, const struct pivot_row *pivot,
                         scalar factor)
{
    int32_t length = spread->shape->length[LOWER] + spread->shape->length[UPPER];
    if (pivot->length / SEARCH_RATIO > length) {
        for (int32_t entry = -1; entry < length; entry++) {
            int32_t slot = spread->row + (entry < 0 ? 0 : spread->shape->offsets[entry]);
            int32_t k = search_pivot_row(pivot, spread->factoring->structure->ordering.place, slot);
            if (k >= 0)
                subtract_entry(spread, pivot, k, factor);
        }
    } else if (pivot->may_have_ghosts) {
        for (int32_t k = 0; k < pivot->length; k++)
            if (has_entry(spread, pivot->row + pivot->offsets[k]))
                subtract_entry(spread, pivot, k, factor);
    } else {
#pragma GCC unroll 4
        for (ptrdiff_t k = 0; k < pivot->length; k++)
            spread
                ->cells[(uint32_t)(pivot->row + pivot->offsets[k]) & (uint32_t)spread->ring_mask] -=
                times(factor, pivot->values[1 + k]);
    }
}

/* Write the row of L. ILU also subtracts the rows of U that it names, and SSOR does not. */
INLINE void eliminate(const struct spread_row *spread, scalar *lower)
{
    const struct factoring *factoring = spread->factoring;
    const REAL undo_relaxation = (REAL)(1 / (2 - factoring->relaxation));
    for (int32_t k = 0; k < spread->shape->length[LOWER]; k++) {
        int32_t slot = spread->row + spread->shape->offsets[k];
        struct pivot_row pivot = pivot_row_of(factoring, slot);
        scalar entry = spread->cells[cell_of(spread, slot)];
        if (factoring->ghost_rows)
            subtract_row(spread, &pivot, entry);
        lower[k] = times(entry, pivot.values[0]) * undo_relaxation;
    }
}

/* Write a row of the scaled triangle. A faulty one is zero, so that it spoils no other. */
INLINE void divide_by_pivot(const struct spread_row *spread, const struct triangle *triangle,
                            bool has_diagonal, scalar *values)
{
    const struct factoring *factoring = spread->factoring;
    const int32_t *offsets = offsets_of(spread->shape, triangle->side);
    int32_t length = spread->shape->length[triangle->side];
    scalar pivot = spread->cells[cell_of(spread, spread->row)], inverse = 1;
    if (triangle->is_scaled) {
        enum fault fault = !has_diagonal       ? NO_DIAGONAL
                           : pivot == 0        ? ZERO_PIVOT
                           : !is_finite(pivot) ? NON_FINITE_PIVOT
                                               : NO_FAULT;
        if (fault == NO_FAULT && !is_finite(inverse = (REAL)factoring->relaxation / pivot))
            fault = TINY_PIVOT;
        if (fault != NO_FAULT) {
            note_fault(factoring, spread->workspace, spread->row, fault);
            memset(values, 0, ((size_t)length + 1) * sizeof *values);
            return;
        }
        *values++ = factoring->upper ? inverse * (REAL)(2 - factoring->relaxation) : inverse;
    }
    for (int32_t k = 0; k < length; k++)
        values[k] = times(spread->cells[cell_of(spread, spread->row + offsets[k])], inverse);
}

static void factor_tile(const struct factoring *factoring, const struct triangle *triangle,
                        int32_t tile, struct workspace *workspace)
{
    const struct structure *structure = factoring->structure;
    const struct triangle *upper = factoring->upper;
    struct spread_row spread = {.factoring = factoring,
                                .workspace = workspace,
                                .cells = (scalar *)workspace->cells + structure->numbering.ghosts,
                                .holder = workspace->holder + structure->numbering.ghosts,
                                .ring_mask = factoring->ring_mask};
    scalar *values = (scalar *)triangle->values + triangle->tile[tile].first_value;
    FOR_EACH_SEGMENT(segment, &triangle->tile[tile])
        for (ptrdiff_t k = 0, at = 0; k < segment->rows; k++) {
            spread.row = next_row(segment, &at);
            spread.shape = structure->pattern.shape[spread.row];
            prefetch_values(values, spread.shape->length[triangle->side]);
            bool has_diagonal = spread_values(&spread);
            if (upper)
                eliminate(&spread, values);
            divide_by_pivot(&spread, upper ? upper : triangle, has_diagonal,
                            upper ? (scalar *)upper->values + upper->first_value[spread.row]
                                  : values);
            values += triangle->is_scaled + spread.shape->length[triangle->side];
        }
}

#endif
