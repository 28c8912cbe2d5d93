/* Finding an id's index in an array of ids, by open addressing. */
#ifndef TDW_GRAPH_ID_MAP_H
#define TDW_GRAPH_ID_MAP_H

#include "base/memory.h"

typedef struct tdw_id_map {
    const int64_t *ids;
    int32_t *cells; /* an index plus one, or zero */
    uint64_t mask;
    bool dense; /* no two ids share a cell, so near ids can have near cells */
} tdw_id_map;

/* For up to `capacity` of `ids`, which differ by at most `spread`. Free its cells afterwards. */
static inline tdw_status tdw_id_map_create(tdw_id_map *map, const int64_t *ids, int32_t capacity,
                                           uint64_t spread)
{
    uint64_t cells = 2;
    while (cells < (uint64_t)capacity * 3 / 2 + 1)
        cells *= 2;
    *map = (tdw_id_map){.ids = ids, .mask = cells - 1, .dense = spread < cells};
    return TDW_NEW(map->cells, cells);
}

/* The id's cell, which is zero if the id is absent. In a dense map, another id's may be returned
 * for an id that is out of range, so check with tdw_id_map_find(). */
static inline int32_t *tdw_id_map_cell(const tdw_id_map *map, int64_t id)
{
    if (map->dense)
        return &map->cells[(uint64_t)id & map->mask];
    for (uint64_t at = tdw_mix((uint64_t)id);; at++) {
        int32_t *cell = &map->cells[at & map->mask];
        if (*cell == 0 || map->ids[*cell - 1] == id)
            return cell;
    }
}

/* The id's index, or -1. */
static inline int32_t tdw_id_map_find(const tdw_id_map *map, int64_t id)
{
    int32_t index = *tdw_id_map_cell(map, id) - 1;
    return index >= 0 && map->ids[index] == id ? index : -1;
}

#endif
