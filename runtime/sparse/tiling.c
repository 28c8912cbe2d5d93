/* Cutting windows and bands. */
#include "sparse/tiling.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_TILE_WORK = 2048, MOST_TILE_WORK = 32768, TILES_PER_WORKER = 64 };
enum { LEAST_SORTED_TILE_WORK = 16384, SERIES_TILE_WORK = 131072, LEAST_SHARED_WORK = 32768 };
enum { FEWEST_BANDS = 8, MOST_BANDS = 512, BANDS_PER_WORKER = 4 };

/* A level rises by one from a row to its neighbour in memory, so a band's border seldom parts rows
 * that are cheapest to solve in one stream. It stays the same along the longest edges, which lead
 * from window to window, so a band has the same lines of every plane and soon reaches the next
 * rank. Along other edges it rises by this. */
enum { LEVEL_STEP = 8, HIGHEST_LEVEL = INT32_MAX - LEVEL_STEP };

struct cutting {
    const struct structure *structure;
    enum side side;
    int64_t tile_work, window_work;
    int32_t *order; /* of solving */
    int32_t *level; /* per row */
    struct tiling *tiling;
};

static void find_levels(const struct cutting *cutting)
{
    const struct structure *structure = cutting->structure;
    int32_t far = structure->pattern.bandwidth / 2;
    for (int32_t k = 0; k < structure->numbering.rows; k++) {
        int32_t row = cutting->order[k], level = 0;
        const struct shape *shape = structure->pattern.shape[row];
        const int32_t *offsets = offsets_of(shape, cutting->side);
        for (int32_t entry = 0; entry < shape->length[cutting->side]; entry++) {
            int32_t distance = abs(offsets[entry]), rise = distance == 1    ? 1
                                                           : distance > far ? 0
                                                                            : LEVEL_STEP;
            if (row + offsets[entry] >= 0)
                level = TDW_MAX(level, cutting->level[row + offsets[entry]] + rise);
        }
        cutting->level[row] = TDW_MIN(level, HIGHEST_LEVEL);
    }
}

/* A window reads only ghosts that come before its first row. Then every edge between ranks leads to
 * a window that starts later, and there is no cycle, however the ranks' rows interleave. */
static bool may_join(const struct cutting *cutting, int32_t first, int32_t row)
{
    const struct structure *structure = cutting->structure;
    const struct shape *shape = structure->pattern.shape[row];
    const int8_t *colour = structure->colouring.of_row;
    const int32_t *place = structure->ordering.place, *offsets = offsets_of(shape, cutting->side);
    if (colour && colour[row] != colour[first])
        return false;
    if (shape->has_ghosts[cutting->side])
        for (int32_t entry = 0; entry < shape->length[cutting->side]; entry++)
            if (row + offsets[entry] < 0 &&
                (place[row + offsets[entry]] > place[first]) == (cutting->side == LOWER))
                return false;
    return true;
}

static tdw_status end_tile(const struct cutting *cutting, int32_t end)
{
    struct tiling *tiling = cutting->tiling;
    TRY(LIST_ADD(tiling->level,
                 cutting->level[tiling->rows[tiling->first.at[tiling->first.count - 1]]]));
    return LIST_ADD(tiling->first, end);
}

/* A band's height is a power of two, so that windows of unlike heights still share borders. A short
 * window has as many as the others, or it would hold up a pipeline. */
static tdw_status cut_bands(const struct cutting *cutting, int32_t start, int32_t end, int64_t work)
{
    struct tiling *tiling = cutting->tiling;
    int64_t bands =
        3 * TDW_MIN(cutting->window_work / cutting->tile_work, work / LEAST_TILE_WORK) / 2;
    if (tiling->in_series || bands <= 1) {
        memcpy(&tiling->rows[start], &cutting->order[start], (size_t)(end - start) * sizeof start);
        return end_tile(cutting, end);
    }
    int32_t lowest = INT32_MAX, highest = 0, shift = 0, ends[MOST_BANDS];
    for (int32_t k = start; k < end; k++) {
        lowest = TDW_MIN(lowest, cutting->level[cutting->order[k]]);
        highest = TDW_MAX(highest, cutting->level[cutting->order[k]]);
    }
    while ((highest >> shift) - (lowest >> shift) >= bands)
        shift++;
    sort_into_bins(&cutting->order[start], end - start, cutting->level, shift, lowest >> shift,
                   (int32_t)bands, ends, &tiling->rows[start]);
    for (int32_t band = 0; band < bands; band++)
        if (start + ends[band] > tiling->first.at[tiling->first.count - 1])
            TRY(end_tile(cutting, start + ends[band]));
    return TDW_OK;
}

/* Each piece of an interface colour sends its own messages, so it is cut only for other workers. */
static int64_t most_work(const struct cutting *cutting, int32_t first)
{
    const int8_t *colour = cutting->structure->colouring.of_row;
    return cutting->tiling->in_series && colour && !is_interior(colour[first])
               ? SERIES_TILE_WORK
               : cutting->window_work;
}

static tdw_status cut_windows(const struct cutting *cutting)
{
    const struct structure *structure = cutting->structure;
    const int32_t *order = cutting->order;
    TRY(LIST_ADD(cutting->tiling->first, 0));
    for (int32_t start = 0, end = 0; start < structure->numbering.rows; start = end) {
        int64_t work = 0, most = most_work(cutting, order[start]);
        do
            work += ROW_WORK + structure->pattern.shape[order[end++]]->length[cutting->side];
        while (end < structure->numbering.rows && work < most &&
               may_join(cutting, order[start], order[end]));
        TRY(cut_bands(cutting, start, end, work));
    }
    return TDW_OK;
}

/* Tiles are small enough to keep the workers and a pipeline of ranks busy, and otherwise as large
 * as stays in the cache. A square table of them would have the longest antidiagonal. */
static void choose_sizes(struct cutting *cutting)
{
    const struct structure *structure = cutting->structure;
    int32_t workers = tdw_runtime_workers(structure->runtime);
    int64_t work =
        structure->pattern.entries[cutting->side] + (int64_t)ROW_WORK * structure->numbering.rows;
    cutting->tiling->is_pipelined =
        !structure->colouring.of_row &&
        (structure->numbering.ghosts > 0 || structure->coupling.exports.count > 0);
    cutting->tiling->in_series =
        (workers == 1 || work < LEAST_SHARED_WORK) && !cutting->tiling->is_pipelined;
    /* The ranks agree on a solve's status during its last sweep, by a step after each tile. */
    int64_t pauses = cutting->side == UPPER || !structure->pattern.keeps[UPPER]
                         ? 1 + 3 * ilogb(tdw_runtime_ranks(structure->runtime)) / 2
                         : 1;
    int64_t share = cutting->tiling->in_series
                        ? TDW_MIN(work / pauses, SERIES_TILE_WORK)
                        : TDW_MIN(work / workers / TILES_PER_WORKER, MOST_TILE_WORK);
    /* Short rows that are all unlike get sorted, and a small tile has few to put side by side. */
    int64_t rows = structure->numbering.rows;
    bool sorts = !cutting->tiling->is_pipelined && 2 * structure->pattern.shapes > rows &&
                 work <= (ROW_WORK + LONGEST_MEAN_SORTED) * rows;
    cutting->tile_work = TDW_MAX(share, sorts ? LEAST_SORTED_TILE_WORK : LEAST_TILE_WORK);
    int64_t square = (int64_t)sqrt((double)work / (double)cutting->tile_work);
    int64_t bands =
        TDW_MIN(TDW_MIN((int64_t)BANDS_PER_WORKER * workers, 2 * square), MOST_BANDS / 2);
    cutting->window_work =
        cutting->tile_work * (cutting->tiling->in_series ? 1 : TDW_MAX(bands, FEWEST_BANDS));
}

tdw_status tdw_sparse_tile(const struct structure *structure, enum side side, struct tiling *tiling)
{
    int32_t rows = structure->numbering.rows;
    struct cutting cutting = {.structure = structure, .side = side, .tiling = tiling};
    choose_sizes(&cutting);
    TRY(TDW_NEW(tiling->rows, rows));
    TRY(TDW_NEW(tiling->of_row, rows));
    TRY(TDW_NEW(cutting.order, rows));
    for (int32_t k = 0; k < rows; k++)
        cutting.order[k] = structure->ordering.rows[side == LOWER ? k : rows - 1 - k];
    cutting.level = tiling->of_row; /* which is not needed until the levels are done with */
    if (!tiling->in_series)
        find_levels(&cutting);
    tdw_status status = cut_windows(&cutting);
    tdw_free(cutting.order);
    for (int32_t tile = 0; tile < tiling->first.count - 1; tile++)
        for (int32_t k = tiling->first.at[tile]; k < tiling->first.at[tile + 1]; k++)
            tiling->of_row[tiling->rows[k]] = tile;
    return status;
}

void tdw_sparse_free_tiling(struct tiling *tiling)
{
    tdw_free(tiling->first.at);
    tdw_free(tiling->level.at);
    tdw_free(tiling->rows);
    tdw_free(tiling->of_row);
}
