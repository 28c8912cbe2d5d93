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
    int32_t *rows;
    bool padded;    /* that list has a place for every id of each block, after an empty block */
    bool ascending; /* the ids are */
} tdw_id_map;

/* Fail if an id repeats, naming its rows from `base`. Free the map whatever this returns. */
tdw_status tdw_id_map_create(tdw_id_map *map, const int64_t *ids, int32_t count, int32_t base);
void tdw_id_map_free(tdw_id_map *map);

/* A zeroed map also serves as a set. Add ids, which may repeat, and then give them their places,
 * which returns their number. */
tdw_status tdw_id_map_add(tdw_id_map *map, int64_t id);
int32_t tdw_id_map_number(tdw_id_map *map);

/* A place in a table of `mask + 1` cells, two or more. Fibonacci hashing spreads evenly spaced keys
 * with hardly a collision. */
static inline uint64_t tdw_hash_index(uint64_t key, uint64_t mask)
{
    return key * 0x9e3779b97f4a7c15U >> __builtin_clzll(mask);
}

/* A block's cell, or the empty one where it would go. */
static inline tdw_id_block *tdw_id_map_cell(const tdw_id_map *map, uint64_t number)
{
    for (uint64_t at = tdw_hash_index(number, map->mask);; at++) {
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

/* An id's place in a list that is not padded, or -1. */
static inline int32_t tdw_id_map_place(const tdw_id_map *map, int64_t id)
{
    const tdw_id_block *cell = tdw_id_map_cell(map, (uint64_t)id / TDW_BLOCK_IDS);
    uint64_t bit = UINT64_C(1) << (uint64_t)id % TDW_BLOCK_IDS;
    return cell->present & bit ? cell->first + tdw_count_bits(cell->present & (bit - 1)) : -1;
}

static inline int32_t tdw_id_map_padded_place(const tdw_id_map *map, int64_t id)
{
    return tdw_id_map_cell(map, (uint64_t)id / TDW_BLOCK_IDS)->first +
           (int32_t)((uint64_t)id % TDW_BLOCK_IDS);
}

/* An id's row, or -1. */
static inline int32_t tdw_id_map_find(const tdw_id_map *map, int64_t id)
{
    if (map->padded)
        return map->rows[tdw_id_map_padded_place(map, id)];
    int32_t place = tdw_id_map_place(map, id);
    return place >= 0 ? map->rows[place] : place;
}

#endif
