/* Loops over a box of indices: one shared loop whose iterations are tiles. */
#include "loop/range.h"
#include "loop/share.h"

/* A default tile has long rows, for the vector units and the prefetcher, and few enough points that
 * a stencil's neighbouring planes stay in cache. */
enum { TILE_ROW = 1024, TILE_POINTS = 16384, TILES_PER_WORKER = 8 };

struct tiling {
    tdw_range range[3];
    uint64_t count[3], size[3], tiles[3];
    tdw_tile_body *body;
    void *context;
};

static int run_tiles(void *context, const tdw_span *span)
{
    const struct tiling *tiling = context;
    TDW_FOR_EACH(number, span) {
        tdw_tile tile;
        uint64_t rest = (uint64_t)number;
        for (int axis = 2; axis >= 0; axis--) {
            tdw_range range = tiling->range[axis];
            uint64_t first = rest % tiling->tiles[axis] * tiling->size[axis];
            rest /= tiling->tiles[axis];
            tile.axis[axis] = *span;
            tile.axis[axis].first = tdw_index_at(range.start, range.stride, first);
            tile.axis[axis].stride = range.stride;
            tile.axis[axis].count =
                (int64_t)TDW_MIN(tiling->size[axis], tiling->count[axis] - first);
        }
        if (tiling->body(tiling->context, &tile) != 0)
            return 1;
    }
    return 0;
}

/* Fill a tile from the innermost axis out, leaving enough tiles for the workers to share. */
static void choose_sizes(struct tiling *tiling, int32_t axes, const int64_t *given, int32_t workers)
{
    double points = (double)tiling->count[0] * (double)tiling->count[1] * (double)tiling->count[2];
    uint64_t room = (uint64_t)TDW_MIN(points / (TILES_PER_WORKER * workers), TILE_POINTS);
    for (int axis = 2; axis >= 0; axis--) {
        uint64_t size = axis == axes - 1 ? TDW_MIN(room, TILE_ROW) : room;
        if (given && given[axis] > 0)
            size = (uint64_t)given[axis];
        size = TDW_MIN(size, tdw_longest_span(tiling->range[axis].stride));
        size = TDW_MAX(TDW_MIN(size, tiling->count[axis]), 1);
        tiling->size[axis] = size;
        tiling->tiles[axis] = (tiling->count[axis] - 1) / size + 1;
        room /= size;
    }
}

tdw_status tdw_loop_tiles(tdw_runtime *runtime, int32_t axes, const tdw_range *ranges,
                          const tdw_loop_options *options, tdw_tile_body *body, void *context)
{
    tdw_worker *worker;
    TRY(tdw_loop_check(runtime, __func__, axes, ranges, options, body != NULL, &worker));
    struct tiling tiling = {.body = body, .context = context};
    for (int axis = 0; axis < 3; axis++) {
        tiling.range[axis] = axis < axes ? ranges[axis] : (tdw_range){0, 1, 1};
        tiling.count[axis] = tdw_range_count(tiling.range[axis]);
        if (tiling.count[axis] == 0)
            return TDW_OK;
    }
    choose_sizes(&tiling, axes, options ? options->tile : NULL, worker->pool->workers);

    int64_t tiles = 1;
    for (int axis = 0; axis < 3; axis++)
        if (__builtin_mul_overflow(tiles, tiling.tiles[axis], &tiles))
            return tdw_fail(TDW_ERROR_LIMIT, "%s: the ranges make 2^63 tiles or more", __func__);
    return tdw_loop_share(
        worker,
        &(tdw_loop){.stride = 1,
                    .count = (uint64_t)tiles,
                    .split = options ? options->split : 0,
                    .site = tdw_loop_site((uintptr_t)body,
                                          tiling.count[0] * tiling.count[1] * tiling.count[2]),
                    .body = run_tiles,
                    .context = &tiling});
}
