/* Finding the row that has an id. Ids are kept in blocks of 64, each with a bit for those present,
 * so ids that lie near each other take little memory and few cache misses. */
#ifndef TDW_TOPOLOGY_ID_MAP_H
#define TDW_TOPOLOGY_ID_MAP_H

#include "base/common.h"
#include "base/error.h"

enum { TDW_BLOCK_IDS = 64 };

typedef struct tdw_id_block {
    uint64_t number;  /* its ids over 64 */
    uint64_t present; /* zero if the cell is empty */
    int32_t first;    /* where its rows start in the map's list */
} tdw_id_block;

typedef struct tdw_id_map {
    tdw_id_block *cells; /* by open addressing */
    uint64_t mask;
    int32_t blocks;
    int32_t *rows; /* NULL if the ids ascend, as the list is then 0, 1, 2, ... */
} tdw_id_map;

/* Fail if an id repeats, naming its rows from `base`. Free the map whatever this returns. */
tdw_status tdw_id_map_create(tdw_id_map *map, const int64_t *ids, int32_t count, int32_t base);
void tdw_id_map_free(tdw_id_map *map);

/* A block's cell, or the empty one where it would go. */
static inline tdw_id_block *tdw_id_map_cell(const tdw_id_map *map, uint64_t number)
{
    for (uint64_t at = number * 0x9e3779b97f4a7c15U >> 32;; at++) {
        tdw_id_block *cell = &map->cells[at & map->mask];
        if (cell->number == number || cell->present == 0)
            return cell;
    }
}

/* Inline, as the built-in is a call unless the whole build targets newer processors. */
static inline int32_t tdw_count_bits(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return (int32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >> 56);
}

/* An id's place in the map's list, or -1. */
static inline int32_t tdw_id_map_place(const tdw_id_map *map, int64_t id)
{
    const tdw_id_block *cell = tdw_id_map_cell(map, (uint64_t)id / TDW_BLOCK_IDS);
    uint64_t bit = UINT64_C(1) << (uint64_t)id % TDW_BLOCK_IDS;
    if (cell->present == UINT64_MAX)
        return cell->first + (int32_t)((uint64_t)id % TDW_BLOCK_IDS);
    return cell->present & bit ? cell->first + tdw_count_bits(cell->present & (bit - 1)) : -1;
}

/* An id's row, or -1. */
static inline int32_t tdw_id_map_find(const tdw_id_map *map, int64_t id)
{
    int32_t place = tdw_id_map_place(map, id);
    return place >= 0 && map->rows ? map->rows[place] : place;
}

#endif
