/* Sorting slots by colour and id. Most are already in order, so only the others are sorted. */
#include "sparse/ordering.h"

#include "base/sort.h"

enum { ID_BITS = 56 };

struct sorting {
    const struct numbering *numbering;
    const struct colouring *colouring;
    LIST_OF(int32_t) slots; /* those that need sorting */
    uint64_t *keys;
    int32_t *sorted;
};

static int32_t colour_of(const struct sorting *sorting, int32_t slot)
{
    const struct colouring *colouring = sorting->colouring;
    if (!colouring->of_row)
        return INTERIOR;
    return slot < 0 ? colouring->of_ghost[slot + sorting->numbering->ghosts]
                    : colouring->of_row[slot];
}

static inline uint64_t key_of(const struct sorting *sorting, int32_t slot)
{
    int32_t colour = colour_of(sorting, slot);
    int64_t id = id_of(sorting->numbering, slot);
    return (uint64_t)(colour - REVERSED) << ID_BITS |
           (uint64_t)(colour == REVERSED ? sorting->numbering->global_rows - id : id);
}

static bool needs_sorting(const struct sorting *sorting, int32_t slot)
{
    return slot < 0 || sorting->numbering->ids || !is_interior(colour_of(sorting, slot));
}

static tdw_status sort(struct sorting *sorting)
{
    for (int32_t slot = -sorting->numbering->ghosts; slot < sorting->numbering->rows; slot++)
        if (needs_sorting(sorting, slot))
            TRY(LIST_ADD(sorting->slots, slot));
    TRY(TDW_NEW(sorting->keys, sorting->slots.count));
    for (int64_t k = 0; k < sorting->slots.count; k++)
        sorting->keys[k] = key_of(sorting, sorting->slots.at[k]);
    return tdw_sorted_indices(&sorting->sorted, sorting->slots.count, sorting->keys);
}

static void merge(const struct sorting *sorting, struct ordering *ordering)
{
    int32_t rows = sorting->numbering->rows, placed = 0, rows_placed = 0, next = 0;
    bool reversed = rows > 0 && colour_of(sorting, 0) == REVERSED;
    for (int32_t k = 0; k <= rows; k++) {
        int32_t row = reversed ? rows - 1 - k : k;
        if (k < rows && needs_sorting(sorting, row))
            continue;
        uint64_t key = k < rows ? key_of(sorting, row) : UINT64_MAX;
        for (; next < sorting->slots.count && sorting->keys[sorting->sorted[next]] < key; next++) {
            int32_t slot = sorting->slots.at[sorting->sorted[next]];
            ordering->place[slot] = placed++;
            if (slot >= 0)
                ordering->rows[rows_placed++] = slot;
        }
        if (k < rows) {
            ordering->place[row] = placed++;
            ordering->rows[rows_placed++] = row;
        }
    }
}

tdw_status tdw_sparse_order(const struct numbering *numbering, const struct colouring *colouring,
                            struct ordering *ordering)
{
    struct sorting sorting = {.numbering = numbering, .colouring = colouring};
    TRY(TDW_NEW(ordering->rows, numbering->rows));
    TRY(TDW_NEW(ordering->storage, numbering->ghosts + numbering->rows));
    ordering->place = ordering->storage + numbering->ghosts;
    tdw_status status = sort(&sorting);
    if (status == TDW_OK)
        merge(&sorting, ordering);
    tdw_free(sorting.slots.at);
    tdw_free(sorting.keys);
    tdw_free(sorting.sorted);
    return status;
}

void tdw_sparse_free_ordering(struct ordering *ordering)
{
    tdw_free(ordering->rows);
    tdw_free(ordering->storage);
}
