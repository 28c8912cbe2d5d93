/* Building the map from ids to rows. */
#include "topology/id_map.h"

#include "base/memory.h"

#include <inttypes.h>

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

static tdw_status list_rows(tdw_id_map *map, const int64_t *ids, int32_t count)
{
    int32_t first = 0, *rows;
    TRY(TDW_NEW_RAW(rows, count));
    for (uint64_t at = 0; at <= map->mask; at++) {
        map->cells[at].first = first;
        first += tdw_count_bits(map->cells[at].present);
    }
    for (int32_t row = 0; row < count; row++)
        rows[tdw_id_map_place(map, ids[row])] = row;
    map->rows = rows;
    return TDW_OK;
}

tdw_status tdw_id_map_create(tdw_id_map *map, const int64_t *ids, int32_t count, int32_t base)
{
    *map = (tdw_id_map){0};
    TRY(enlarge(map));
    bool ascending = true;
    for (int32_t row = 0; row < count;) {
        if (2 * (uint64_t)map->blocks > map->mask)
            TRY(enlarge(map));
        uint64_t number = (uint64_t)ids[row] / TDW_BLOCK_IDS;
        tdw_id_block *cell = tdw_id_map_cell(map, number);
        uint64_t present = cell->present;
        if (present == 0) {
            *cell = (tdw_id_block){.number = number, .first = row};
            map->blocks++;
        }
        for (; row < count && (uint64_t)ids[row] / TDW_BLOCK_IDS == number; row++) {
            uint64_t bit = UINT64_C(1) << (uint64_t)ids[row] % TDW_BLOCK_IDS;
            if (present & bit)
                return refuse_repeat(ids, row, base);
            present |= bit;
            ascending &= row == 0 || ids[row - 1] < ids[row];
        }
        cell->present = present;
    }
    return ascending ? TDW_OK : list_rows(map, ids, count);
}

void tdw_id_map_free(tdw_id_map *map)
{
    tdw_free(map->cells);
    tdw_free(map->rows);
    *map = (tdw_id_map){0};
}
