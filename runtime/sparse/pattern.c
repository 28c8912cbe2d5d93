/* Finding each row's shape. */
#include "sparse/pattern.h"

#include "sparse/parallel.h"

#include <stdlib.h>

enum { CHUNK_ROWS = 4096, FIRST_PAGE_BYTES = 4096, SHORT_ROW = 48, KNOWN_SHAPES = 256 };

struct pattern_part {
    alignas(TDW_LINE) LIST_OF(char *) pages; /* shapes never move, so they fill page after page */
    char *unused;
    size_t room, total;
    int64_t entries[SIDES], shapes;
    int32_t bandwidth;
    int32_t *slots;                          /* of the row in hand */
    uint64_t *keys;                          /* likewise: the place above the slot */
    const struct shape *known[KNOWN_SHAPES]; /* the latest without ghosts, by a hash */
};

struct search {
    const struct matrix *matrix;
    const struct numbering *numbering;
    const int32_t *place;
    struct pattern *pattern;
};

static int by_key(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Sort and drop repeats, and return how many are left. Most rows come sorted, one way or the other.
 */
static int32_t sort_row(uint64_t *keys, int32_t count)
{
    if (count > 1 && keys[0] > keys[count - 1])
        for (int32_t low = 0, high = count - 1; low < high; low++, high--) {
            uint64_t key = keys[low];
            keys[low] = keys[high];
            keys[high] = key;
        }
    int32_t sorted = 1;
    while (sorted < count && keys[sorted - 1] < keys[sorted])
        sorted++;
    if (sorted >= count)
        return count;
    if (count > SHORT_ROW)
        qsort(keys, (size_t)count, sizeof *keys, by_key);
    else
        for (int32_t k = sorted, to; k < count; k++) {
            uint64_t key = keys[k];
            for (to = k; to > 0 && keys[to - 1] > key; to--)
                keys[to] = keys[to - 1];
            keys[to] = key;
        }
    int32_t kept = 1;
    for (int32_t k = 1; k < count; k++)
        if (keys[k] != keys[kept - 1])
            keys[kept++] = keys[k];
    return kept;
}

static size_t shape_bytes(int64_t entries)
{
    return sizeof(struct shape) + (size_t)entries * sizeof(int32_t);
}

static tdw_status make_room(struct pattern_part *part, size_t bytes)
{
    if (bytes <= part->room)
        return TDW_OK;
    size_t room = TDW_MAX(bytes, FIRST_PAGE_BYTES + part->total / 4);
    TRY(LIST_RESERVE(part->pages, 1));
    TRY(TDW_NEW(part->unused, room));
    part->pages.at[part->pages.count++] = part->unused;
    part->room = room;
    part->total += room;
    return TDW_OK;
}

/* Fill one side from `length` keys, `step` apart. Return whether the next row may share the shape:
 * not if its offsets would lead from the last ghost to the first row. */
static inline bool fill_side(struct shape *shape, enum side side, int32_t row, const uint64_t *keys,
                             int32_t length, int32_t step, struct pattern_part *part)
{
    int32_t *offsets = shape->offsets + (side == UPPER ? shape->length[LOWER] : 0), width = 0;
    bool has_ghosts = false, may_be_shared = true;
    for (int32_t k = 0; k < length; k++) {
        int32_t slot = (int32_t)(uint32_t)keys[(ptrdiff_t)k * step];
        offsets[k] = slot - row;
        has_ghosts |= slot < 0;
        may_be_shared &= slot != -1;
        width = TDW_MAX(width, slot < 0 ? 0 : abs(slot - row));
    }
    shape->length[side] = length;
    shape->has_ghosts[side] = has_ghosts;
    shape->is_wide[side] = width > INT16_MAX;
    part->bandwidth = TDW_MAX(part->bandwidth, width);
    part->entries[side] += length;
    return may_be_shared;
}

static bool are_alike(const struct shape *a, const struct shape *b)
{
    if (a->length[LOWER] != b->length[LOWER] || a->length[UPPER] != b->length[UPPER])
        return false;
    for (int32_t k = 0; k < a->length[LOWER] + a->length[UPPER]; k++)
        if (a->offsets[k] != b->offsets[k])
            return false;
    return true;
}

static uint64_t hash_of(const struct shape *shape)
{
    uint64_t hash = (uint64_t)shape->length[LOWER];
    for (int32_t k = 0; k < shape->length[LOWER] + shape->length[UPPER]; k++)
        hash = 3 * hash + (uint64_t)shape->offsets[k];
    return tdw_mix(hash);
}

/* `ghosted` is the shape with ghosts that this row may share, and then the one that the next may.
 */
static tdw_status find_shape(const struct search *search, struct pattern_part *part, int32_t row,
                             const struct shape **ghosted)
{
    const bool *keeps = search->pattern->keeps;
    uint64_t *keys = part->keys;
    int32_t count = 0, below = 0, place = search->place[row];
    for (int32_t block = 0; block < search->matrix->blocks; block++)
        count += tdw_sparse_read_slots(search->matrix, search->numbering, block, row,
                                       part->slots + count);
    for (int32_t k = 0; k < count; k++)
        keys[k] = (uint64_t)search->place[part->slots[k]] << 32 | (uint32_t)part->slots[k];
    count = sort_row(keys, count);
    for (int32_t k = 0; k < count; k++)
        below += keys[k] < (uint64_t)place << 32;
    int32_t above = count - below - (below < count && keys[below] >> 32 == (uint64_t)place);

    TRY(make_room(part, shape_bytes(count)));
    struct shape *shape = (struct shape *)(void *)part->unused;
    bool may_be_shared = fill_side(shape, LOWER, row, keys, keeps[LOWER] ? below : 0, 1, part);
    may_be_shared &= fill_side(shape, UPPER, row, keys + TDW_MAX(count - 1, 0),
                               keeps[UPPER] ? above : 0, -1, part);
    const struct shape **twin = shape->has_ghosts[LOWER] || shape->has_ghosts[UPPER]
                                    ? ghosted
                                    : &part->known[hash_of(shape) % KNOWN_SHAPES];
    if (!*twin || !are_alike(shape, *twin)) {
        size_t bytes = shape_bytes(shape->length[LOWER] + shape->length[UPPER]);
        part->unused += bytes;
        part->room -= bytes;
        part->shapes++;
        *twin = shape;
    }
    search->pattern->shape[row] = *twin;
    if (!may_be_shared || twin != ghosted)
        *ghosted = NULL;
    return TDW_OK;
}

static tdw_status find_shapes(void *context, int32_t chunk, int32_t worker)
{
    const struct search *search = context;
    struct pattern_part *part = &search->pattern->part[worker];
    const struct shape *ghosted = NULL;
    if (!part->slots)
        TRY(TDW_NEW(part->slots, search->matrix->longest_row));
    if (!part->keys)
        TRY(TDW_NEW(part->keys, search->matrix->longest_row));
    int32_t first = chunk * CHUNK_ROWS, end = TDW_MIN(first + CHUNK_ROWS, search->matrix->rows);
    for (int32_t row = first; row < end; row++)
        TRY(find_shape(search, part, row, &ghosted));
    return TDW_OK;
}

tdw_status tdw_sparse_find_pattern(tdw_runtime *runtime, const struct matrix *matrix,
                                   const struct numbering *numbering,
                                   const struct ordering *ordering, struct pattern *pattern)
{
    struct search search = {matrix, numbering, ordering->place, pattern};
    TRY(TDW_NEW(pattern->shape, matrix->rows));
    TRY(TDW_NEW(pattern->part, tdw_runtime_workers(runtime)));
    pattern->workers = tdw_runtime_workers(runtime);
    tdw_status status = tdw_sparse_for_each(runtime, (matrix->rows + CHUNK_ROWS - 1) / CHUNK_ROWS,
                                            find_shapes, &search);
    for (int32_t worker = 0; worker < pattern->workers; worker++) {
        const struct pattern_part *part = &pattern->part[worker];
        pattern->entries[LOWER] += part->entries[LOWER];
        pattern->entries[UPPER] += part->entries[UPPER];
        pattern->shapes += part->shapes;
        pattern->bandwidth = TDW_MAX(pattern->bandwidth, part->bandwidth);
        tdw_free(part->slots);
        tdw_free(part->keys);
    }
    return status;
}

void tdw_sparse_free_pattern(struct pattern *pattern)
{
    for (int32_t worker = 0; worker < pattern->workers; worker++) {
        for (int64_t page = 0; page < pattern->part[worker].pages.count; page++)
            tdw_free(pattern->part[worker].pages.at[page]);
        tdw_free(pattern->part[worker].pages.at);
    }
    tdw_free(pattern->part);
    tdw_free(pattern->shape);
}

int64_t tdw_sparse_pattern_bytes(const struct pattern *pattern)
{
    int64_t bytes = tdw_allocated(pattern->shape);
    for (int32_t worker = 0; worker < pattern->workers; worker++)
        bytes += (int64_t)pattern->part[worker].total;
    return bytes;
}
