/* Colouring the interface rows in rounds: each takes the lowest colour that its neighbours on
 * higher ranks do not have. Any colours give a correct ordering, and good ones keep its chains
 * short. */
#include "sparse/colouring.h"

#include "sparse/agreement.h"
#include "sparse/exchange.h"

/* A round settles one more rank of those that meet at a point, and boxes meet in eights. Only parts
 * that are one row thick need more rounds. Their rows get a colour drawn from the rank instead. */
enum { MOST_ROUNDS = 8, GREEDY_COLOURS = 31, DRAWN_COLOURS = 8 };

/* Bring the ghosts' colours up to date. `told` has what each export's reader knows. */
static tdw_status share(tdw_runtime *runtime, tdw_status status, const struct coupling *coupling,
                        int8_t *told, struct colouring *colouring)
{
    record_list records = {0};
    for (int64_t k = 0; k < coupling->exports.count && status == TDW_OK; k++) {
        struct exported_row exported = coupling->exports.at[k];
        if (told[k] == colouring->of_row[exported.row])
            continue;
        told[k] = colouring->of_row[exported.row];
        status = LIST_ADD(records, (struct record){exported.rank, 0, {exported.ghost, told[k]}});
    }
    status = tdw_sparse_exchange(runtime, status, &records);
    for (int64_t k = 0; k < records.count && status == TDW_OK; k++)
        colouring->of_ghost[records.at[k].word[0]] = (int8_t)records.at[k].word[1];
    tdw_free(records.at);
    return status;
}

static tdw_status allocate(const struct numbering *numbering, const struct coupling *coupling,
                           struct colouring *colouring, int8_t **told)
{
    TRY(TDW_NEW(colouring->of_row, numbering->rows));
    TRY(TDW_NEW(colouring->of_ghost, numbering->ghosts));
    return TDW_NEW(*told, coupling->exports.count);
}

/* ILU loses most at a row that is eliminated before its neighbours on both sides. So a rank with no
 * interface rows of its own works towards its neighbours', backwards if they are at its start. On
 * two slabs that is the twisted factorisation, which converges as the serial one does. */
static bool is_better_reversed(const struct numbering *numbering)
{
    double cut = 0, all = 0;
    for (int64_t k = 0; k < numbering->cut.count; k++)
        cut += (double)id_of(numbering, numbering->cut.at[k].row);
    for (int32_t row = 0; row < numbering->rows; row++)
        all += (double)id_of(numbering, row);
    return cut * numbering->rows < all * (double)numbering->cut.count;
}

static void mark_interface(int32_t rank, const struct numbering *numbering,
                           const struct coupling *coupling, struct colouring *colouring)
{
    for (int64_t k = 0; k < numbering->cut.count; k++)
        if (coupling->owner[numbering->cut.at[k].ghost] > rank)
            colouring->of_row[numbering->cut.at[k].row] = 1;
    for (int64_t k = 0; k < coupling->exports.count; k++)
        if (coupling->exports.at[k].rank > rank)
            colouring->of_row[coupling->exports.at[k].row] = 1;
    colouring->colours = memchr(colouring->of_row, 1, (size_t)numbering->rows) != NULL;
    if (colouring->colours == 0 && is_better_reversed(numbering))
        memset(colouring->of_row, REVERSED, (size_t)numbering->rows);
}

/* Return whether any row's colour changed. */
static bool recolour(int32_t rank, const struct numbering *numbering,
                     const struct coupling *coupling, bool is_last, struct colouring *colouring)
{
    const struct cut_entry *cut = numbering->cut.at;
    bool changed = false;
    for (int64_t k = 0; k < numbering->cut.count;) {
        int32_t row = cut[k].row, colour = 1;
        uint64_t taken = 0;
        for (; k < numbering->cut.count && cut[k].row == row; k++)
            if (coupling->owner[cut[k].ghost] > rank && colouring->of_ghost[cut[k].ghost] > 0)
                taken |= UINT64_C(1) << colouring->of_ghost[cut[k].ghost];
        while (colour < GREEDY_COLOURS && (taken >> colour & 1))
            colour++;
        if (colouring->of_row[row] <= INTERIOR || colouring->of_row[row] == colour)
            continue;
        if (is_last)
            colour = MOST_ROUNDS + (int32_t)(tdw_mix((uint64_t)rank) % DRAWN_COLOURS);
        colouring->of_row[row] = (int8_t)colour;
        colouring->colours = TDW_MAX(colouring->colours, colour);
        changed = true;
    }
    return changed;
}

tdw_status tdw_sparse_colour(tdw_runtime *runtime, const struct numbering *numbering,
                             const struct coupling *coupling, struct colouring *colouring)
{
    int32_t rank = tdw_runtime_rank(runtime);
    int8_t *told = NULL;
    tdw_status status = allocate(numbering, coupling, colouring, &told);
    if (status == TDW_OK)
        mark_interface(rank, numbering, coupling, colouring);
    status = share(runtime, status, coupling, told, colouring);
    for (int32_t round = 1; round <= MOST_ROUNDS && status == TDW_OK; round++) {
        bool changed = recolour(rank, numbering, coupling, round == MOST_ROUNDS, colouring);
        struct agreement any = {.max = {changed, colouring->colours}};
        status = tdw_sparse_agree(runtime, status, &any);
        colouring->colours = (int32_t)any.max[1];
        if (status != TDW_OK || any.max[0] == 0)
            break;
        status = share(runtime, status, coupling, told, colouring);
    }
    tdw_free(told);
    return status;
}

tdw_status tdw_sparse_copy_colours(tdw_runtime *runtime, const struct numbering *numbering,
                                   const struct coupling *coupling, const struct colouring *given,
                                   struct colouring *colouring)
{
    int8_t *told = NULL;
    tdw_status status = allocate(numbering, coupling, colouring, &told);
    if (status == TDW_OK)
        memcpy(colouring->of_row, given->of_row, (size_t)numbering->rows);
    colouring->colours = given->colours;
    status = share(runtime, status, coupling, told, colouring);
    tdw_free(told);
    return status;
}

void tdw_sparse_free_colouring(struct colouring *colouring)
{
    tdw_free(colouring->of_row);
    tdw_free(colouring->of_ghost);
}
