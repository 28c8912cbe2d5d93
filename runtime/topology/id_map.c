/* Building the map from ids to rows. */
#include "topology/id_map.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_PLACES_PER_ID = 3 };

static tdw_status enlarge(tdw_id_map *map)
{
    tdw_id_map larger = {.mask = map->cells ? 4 * map->mask + 3 : 15, .blocks = map->blocks};
    TRY(TDW_NEW(larger.cells, larger.mask + 1));
    for (uint64_t at = 0; map->cells && at <= map->mask; at++)
        if (map->cells[at].present)
            *tdw_id_map_cell(&larger, map->cells[at].number) = map->cells[at];
    tdw_free(map->cells);
    *map = larger;
    return TDW_OK;
}

static tdw_status refuse_repeat(const int64_t *ids, int32_t row, int32_t base)
{
    int32_t earlier = 0;
    while (ids[earlier] != ids[row])
        earlier++;
    return tdw_fail(TDW_ERROR_ARGUMENT, "id %" PRId64 " is owned twice: by rows %d and %d",
                    ids[row], earlier + base, row + base);
}

int32_t tdw_id_map_number(tdw_id_map *map)
{
    int32_t first = 0;
    for (uint64_t at = 0; map->cells && at <= map->mask; at++) {
        map->cells[at].first = first;
        first += tdw_count_bits(map->cells[at].present);
    }
    return first;
}

static int32_t pad(tdw_id_map *map)
{
    int32_t first = 0;
    for (uint64_t at = 0; at <= map->mask; at++)
        map->cells[at].first = map->cells[at].present ? first += TDW_BLOCK_IDS : 0;
    return first + TDW_BLOCK_IDS;
}

/* Counting a block's bits takes most of a look-up, so blocks that are fairly full are padded. */
static tdw_status list_rows(tdw_id_map *map, const int64_t *ids, int32_t count)
{
    int64_t places = ((int64_t)map->blocks + 1) * TDW_BLOCK_IDS;
    bool padded = places <= TDW_MIN(MOST_PLACES_PER_ID * (int64_t)count, INT32_MAX);
    size_t length = (size_t)(padded ? pad(map) : tdw_id_map_number(map));
    TRY(TDW_NEW_RAW(map->rows, length));
    tdw_prefault(map->rows, length * sizeof *map->rows);
    memset(map->rows, -1, length * sizeof *map->rows);
    map->padded = padded;
    for (int32_t row = 0; row < count; row++)
        map->rows[padded ? tdw_id_map_padded_place(map, ids[row])
                         : tdw_id_map_place(map, ids[row])] = row;
    return TDW_OK;
}

/* A block's cell. The caller puts an id in it before the next call. */
static inline tdw_status claim_cell(tdw_id_map *map, uint64_t number, tdw_id_block **cell)
{
    if (2 * (uint64_t)map->blocks >= map->mask)
        TRY(enlarge(map));
    *cell = tdw_id_map_cell(map, number);
    if ((*cell)->present == 0) {
        (*cell)->number = number;
        map->blocks++;
    }
    return TDW_OK;
}

tdw_status tdw_id_map_add(tdw_id_map *map, int64_t id)
{
    tdw_id_block *cell;
    TRY(claim_cell(map, (uint64_t)id / TDW_BLOCK_IDS, &cell));
    cell->present |= UINT64_C(1) << (uint64_t)id % TDW_BLOCK_IDS;
    return TDW_OK;
}

tdw_status tdw_id_map_create(tdw_id_map *map, const int64_t *ids, int32_t count, int32_t base)
{
    *map = (tdw_id_map){0};
    TRY(enlarge(map));
    bool ascending = true;
    for (int32_t row = 0; row < count;) {
        uint64_t number = (uint64_t)ids[row] / TDW_BLOCK_IDS;
        tdw_id_block *cell;
        TRY(claim_cell(map, number, &cell));
        uint64_t present = cell->present;
        for (; row < count && (uint64_t)ids[row] / TDW_BLOCK_IDS == number; row++) {
            uint64_t bit = UINT64_C(1) << (uint64_t)ids[row] % TDW_BLOCK_IDS;
            if (present & bit)
                return refuse_repeat(ids, row, base);
            present |= bit;
            ascending &= row == 0 || ids[row - 1] < ids[row];
        }
        cell->present = present;
    }
    map->ascending = ascending;
    return list_rows(map, ids, count);
}

void tdw_id_map_free(tdw_id_map *map)
{
    tdw_free(map->cells);
    tdw_free(map->rows);
    *map = (tdw_id_map){0};
}
