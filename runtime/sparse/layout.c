/* A tile whose rows mostly repeat the shape before them keeps its order, and needs next to no
 * indices. So does one that is mostly blocks. Other short rows are sorted so that independent ones
 * of one length lie side by side: the processor then overlaps them, and seldom mispredicts where a
 * row ends. Long rows gain nothing by that. */
#include "sparse/layout.h"

#include "sparse/parallel.h"

#include <stdlib.h>

enum { SHORTEST_MEAN_STENCIL = 4, SHORTEST_HOISTED = 8, SMALLEST_MEAN_BLOCK = 2 };

enum form { STENCILS, BLOCKS, SORTED, RAGGED };

/* Rows that may share a segment are of one class: their length, or one of the two after that. */
enum {
    LONG_CLASS = LONGEST_UNROLLED + 1,
    GHOSTED_CLASS,
    CLASS_BITS = 5,
    CLASSES = 1 << CLASS_BITS
};

struct laying {
    const struct shape *const *shape;
    struct tiling *tiling;
    struct triangle *triangle;
    enum side side;
    uint32_t line_mask; /* the bits in which rows of different cache lines differ */
    int32_t *turn;      /* per row of a sorted tile: a round, above the row's class */
};

static int32_t step_of(const int32_t *rows, int32_t count)
{
    return count > 1 && rows[1] < rows[0] ? -1 : 1;
}

/* How many of `count` rows make a stencil, which is at least one. */
static int32_t stencil_rows(const struct laying *laying, const int32_t *rows, int32_t count)
{
    int32_t step = step_of(rows, count), alike = 1;
    while (alike < count && rows[alike] == rows[0] + alike * step &&
           laying->shape[rows[alike]] == laying->shape[rows[0]])
        alike++;
    return alike;
}

/* Whether `next` reads what `row` does, and then `row`. */
static bool extends_block(const struct laying *laying, int32_t row, int32_t next)
{
    const struct shape *shape = laying->shape[row], *longer = laying->shape[next];
    const int32_t *offsets = offsets_of(shape, laying->side);
    const int32_t *others = offsets_of(longer, laying->side), length = shape->length[laying->side];
    if (longer->length[laying->side] != length + 1 || length >= LONGEST_PLAIN_SUM ||
        longer->has_ghosts[laying->side])
        return false;
    int32_t same = 0;
    while (same < length && next + others[same] == row + offsets[same])
        same++;
    return same == length && next + others[length] == row;
}

/* How many of `count` rows make a block, which is at least one. */
static int32_t block_rows(const struct laying *laying, const int32_t *rows, int32_t count)
{
    int32_t step = step_of(rows, count), size = 1;
    while (size < TDW_MIN(count, LARGEST_BLOCK) && rows[size] == rows[0] + size * step &&
           extends_block(laying, rows[size - 1], rows[size]))
        size++;
    return size;
}

typedef int32_t run_length(const struct laying *laying, const int32_t *rows, int32_t count);

/* Whether the rows are in runs that have about this mean length, or more. */
static bool has_runs(const struct laying *laying, const int32_t *rows, int32_t count,
                     run_length *length, int32_t mean)
{
    int32_t allowed = count / mean + count / (8 * mean) + 1;
    for (int32_t k = 0; k < count && allowed >= 0; allowed--)
        k += length(laying, rows + k, count - k);
    return allowed >= 0;
}

static enum form form_of(const struct laying *laying, const int32_t *rows, int32_t count)
{
    if (has_runs(laying, rows, count, stencil_rows, SHORTEST_MEAN_STENCIL))
        return STENCILS;
    if (has_runs(laying, rows, count, block_rows, SMALLEST_MEAN_BLOCK))
        return BLOCKS;
    int64_t entries = 0;
    for (int32_t k = 0; k < count; k++)
        entries += laying->shape[rows[k]]->length[laying->side];
    return entries > (int64_t)count * LONGEST_MEAN_SORTED ? RAGGED : SORTED;
}

static bool reads_sorted_row(const struct laying *laying, int32_t tile, int32_t row)
{
    const struct shape *shape = laying->shape[row];
    for (int32_t entry = 0; entry < shape->length[laying->side]; entry++) {
        int32_t slot = row + offsets_of(shape, laying->side)[entry];
        if (slot >= 0 && laying->tiling->of_row[slot] == tile && laying->turn[slot] != 0)
            return true;
    }
    return false;
}

/* Put first the stretches of stencils that need no other rows of the tile, such as two of a box's
 * three faces. The others get a turn, to mark them. */
static tdw_status hoist_stencils(const struct laying *laying, int32_t tile, int32_t *rows,
                                 int32_t count, int32_t *hoisted)
{
    int32_t *others, kept = 0;
    TRY(TDW_NEW(others, count));
    for (int32_t k = 0, end = 0; k < count;) {
        while (++end < count && abs(rows[end] - rows[end - 1]) == 1)
            continue;
        bool is_stencil = end - k >= SHORTEST_HOISTED &&
                          has_runs(laying, rows + k, end - k, stencil_rows, SHORTEST_MEAN_STENCIL);
        for (; k < end; k++)
            if (is_stencil && !reads_sorted_row(laying, tile, rows[k]))
                rows[(*hoisted)++] = rows[k];
            else
                laying->turn[others[kept++] = rows[k]] = 1;
    }
    memcpy(rows + *hoisted, others, (size_t)kept * sizeof *rows);
    tdw_free(others);
    return TDW_OK;
}

/* Classes take turns, round after round, and a row takes its class's first turn after those of its
 * predecessors in the tile. Return the number of rounds. */
static int32_t assign_turns(const struct laying *laying, int32_t tile, const int32_t *rows,
                            int32_t count)
{
    int32_t last = 0;
    for (int32_t k = 0; k < count; k++) {
        const struct shape *shape = laying->shape[rows[k]];
        const int32_t *offsets = offsets_of(shape, laying->side);
        int32_t length = shape->length[laying->side], earliest = 0;
        int32_t class =
            shape->has_ghosts[laying->side] ? GHOSTED_CLASS : TDW_MIN(length, LONG_CLASS);
        for (int32_t entry = 0; entry < length; entry++) {
            int32_t slot = rows[k] + offsets[entry];
            /* Reading this row's own turn, which is only its mark, saves a branch. */
            slot = slot >= 0 && laying->tiling->of_row[slot] == tile ? slot : rows[k];
            earliest = TDW_MAX(earliest, laying->turn[slot] + 1);
        }
        laying->turn[rows[k]] = earliest + ((class - earliest) & (CLASSES - 1));
        last = TDW_MAX(last, laying->turn[rows[k]]);
    }
    return (last >> CLASS_BITS) + 1;
}

static tdw_status sort_by_turn(const struct laying *laying, int32_t tile, int32_t *rows,
                               int32_t count)
{
    int32_t rounds = assign_turns(laying, tile, rows, count), *by_round, turn_ends[CLASSES];
    TRY(TDW_NEW(by_round, count + rounds));
    int32_t *ends = by_round + count;
    sort_into_bins(rows, count, laying->turn, CLASS_BITS, 0, rounds, ends, by_round);
    for (int32_t round = 0, start = 0; round < rounds; start = ends[round++])
        sort_into_bins(by_round + start, ends[round] - start, laying->turn, 0, round << CLASS_BITS,
                       CLASSES, turn_ends, rows + start);
    tdw_free(by_round);
    return TDW_OK;
}

static enum segment_kind listed_kind(const struct laying *laying, int32_t row)
{
    const struct shape *shape = laying->shape[row];
    return shape->has_ghosts[laying->side] ? GHOSTED : shape->is_wide[laying->side] ? WIDE : NARROW;
}

static struct segment ragged_segment(const struct laying *laying, const int32_t *rows,
                                     int32_t count)
{
    struct segment segment = {.kind = RAGGED_NARROW, .first_row = rows[0]};
    for (; segment.rows < count; segment.rows++) {
        int32_t row = rows[segment.rows], length = laying->shape[row]->length[laying->side];
        enum segment_kind kind = listed_kind(laying, row);
        if (kind == GHOSTED || length > INT32_MAX - segment.length)
            break;
        if (kind == WIDE || TDW_MAX(abs(row - rows[0]), length) > INT16_MAX)
            segment.kind = RAGGED_WIDE;
        segment.length += length;
    }
    return segment;
}

static struct segment block_segment(const struct laying *laying, const int32_t *rows, int32_t count,
                                    int32_t size)
{
    int32_t step = step_of(rows, count), alike = size;
    while (alike < count && rows[alike] == rows[0] + alike * step &&
           laying->shape[rows[alike]] == laying->shape[rows[alike - size]])
        alike++;
    return (struct segment){.kind = BLOCK,
                            .block_rows = (uint8_t)size,
                            .step = (int16_t)step,
                            .length = laying->shape[rows[0]]->length[laying->side],
                            .rows = alike - alike % size,
                            .first_row = rows[0]};
}

/* The longest segment that starts at the first of `count` rows. */
static struct segment first_segment(const struct laying *laying, const int32_t *rows, int32_t count,
                                    enum form form)
{
    const struct shape *shape = laying->shape[rows[0]];
    struct segment segment = {.length = shape->length[laying->side], .first_row = rows[0]};
    enum segment_kind kind = listed_kind(laying, rows[0]);
    if (form == RAGGED && kind != GHOSTED)
        return ragged_segment(laying, rows, count);
    if (form == STENCILS && (segment.length <= LONGEST_UNROLLED || kind != GHOSTED)) {
        segment.rows = stencil_rows(laying, rows, count);
        segment.step = (int16_t)step_of(rows, segment.rows);
        bool is_chain = segment.length > 0 && segment.length <= LONGEST_UNROLLED &&
                        offsets_of(shape, laying->side)[segment.length - 1] == -segment.step;
        segment.kind = is_chain ? CHAIN : STENCIL;
        return segment;
    }
    int32_t size = form == BLOCKS ? block_rows(laying, rows, count) : 1;
    if (size > 1)
        return block_segment(laying, rows, count, size);
    for (segment.rows = 1; segment.rows < count; segment.rows++) {
        int32_t row = rows[segment.rows];
        enum segment_kind next = listed_kind(laying, row);
        if (laying->shape[row]->length[laying->side] != segment.length ||
            (next == GHOSTED) != (kind == GHOSTED) ||
            (form == BLOCKS && block_rows(laying, rows + segment.rows, count - segment.rows) > 1))
            break;
        if (kind == NARROW && (next == WIDE || abs(row - rows[0]) > INT16_MAX))
            kind = WIDE;
    }
    segment.kind = (uint8_t)kind;
    return segment;
}

static char *write_list(char *to, enum segment_kind kind, const int32_t *indices, int32_t count)
{
    if (index_bytes(kind) == sizeof *indices)
        memcpy(to, indices, (size_t)count * sizeof *indices);
    else
        for (int32_t k = 0; k < count; k++)
            ((int16_t *)(void *)to)[k] = (int16_t)indices[k];
    return to + (size_t)count * index_bytes(kind);
}

static void write_indices(const struct laying *laying, const int32_t *rows, struct segment *segment)
{
    enum segment_kind kind = segment->kind;
    char *to = (char *)(segment + 1);
    for (int32_t k = 0; k < (has_one_list(kind) ? 1 : segment->rows); k++) {
        const struct shape *shape = laying->shape[rows[k]];
        const int32_t head[] = {rows[k] - rows[0], shape->length[laying->side]};
        to = write_list(to, kind, head, head_length(kind));
        to = write_list(to, kind, offsets_of(shape, laying->side), head[1]);
    }
}

static tdw_status write_segments(const struct laying *laying, const int32_t *rows, int32_t count,
                                 int32_t hoisted, enum form form, struct tile *tile)
{
    LIST_OF(struct segment) headers = {0};
    tdw_status status = TDW_OK;
    size_t bytes = 0;
    for (int32_t k = 0; k < count && status == TDW_OK;) {
        struct segment header = k < hoisted ? first_segment(laying, rows + k, hoisted - k, STENCILS)
                                            : first_segment(laying, rows + k, count - k, form);
        status = LIST_ADD(headers, header);
        bytes += segment_bytes(&header);
        k += header.rows;
    }
    char *next = NULL;
    if (status == TDW_OK)
        status = TDW_NEW(next, bytes);
    tile->segments = (void *)next;
    for (int64_t k = 0; k < headers.count && status == TDW_OK; k++) {
        struct segment *segment = (void *)next;
        *segment = headers.at[k];
        write_indices(laying, rows, segment);
        rows += segment->rows;
        next += segment_bytes(segment);
    }
    tile->end = (void *)next;
    tdw_free(headers.at);
    return status;
}

static tdw_status list_lines(const struct laying *laying, const int32_t *rows, int32_t count,
                             struct tile *tile)
{
    int32_t lines = 1;
    for (int32_t k = 1; k < count; k++)
        lines += ((uint32_t)(rows[k] ^ rows[k - 1]) & laying->line_mask) != 0;
    TRY(TDW_NEW(tile->line, lines));
    for (int32_t k = 0; k < count; k++)
        if (k == 0 || (uint32_t)(rows[k] ^ rows[k - 1]) & laying->line_mask)
            tile->line[tile->lines++] = rows[k];
    return TDW_OK;
}

static tdw_status lay_out_tile(void *context, int32_t number, int32_t worker)
{
    const struct laying *laying = context;
    const struct triangle *triangle = laying->triangle;
    const int32_t *first = &laying->tiling->first.at[number];
    int32_t *rows = &laying->tiling->rows[first[0]], count = first[1] - first[0];
    enum form form = form_of(laying, rows, count);
    int32_t hoisted = 0;
    (void)worker;
    if (form == SORTED)
        TRY(hoist_stencils(laying, number, rows, count, &hoisted));
    if (form == SORTED || form == RAGGED)
        TRY(list_lines(laying, rows + hoisted, count - hoisted, &triangle->tile[number]));
    if (form == SORTED)
        TRY(sort_by_turn(laying, number, rows + hoisted, count - hoisted));
    int64_t value = triangle->tile[number].first_value;
    for (int32_t k = 0; k < count && triangle->first_value; k++) {
        triangle->first_value[rows[k]] = value;
        value += triangle->is_scaled + laying->shape[rows[k]]->length[laying->side];
    }
    return write_segments(laying, rows, count, hoisted, form, &triangle->tile[number]);
}

tdw_status tdw_sparse_lay_out(const struct structure *structure, struct tiling *tiling,
                              size_t scalar_bytes, struct triangle *triangle)
{
    struct laying laying = {structure->pattern.shape,
                            tiling,
                            triangle,
                            triangle->side,
                            -(uint32_t)(LINE_BYTES / scalar_bytes),
                            NULL};
    int64_t values = 0;
    TRY(TDW_NEW(triangle->tile, tiling->first.count - 1));
    triangle->tiles = (int32_t)tiling->first.count - 1;
    for (int32_t tile = 0; tile < triangle->tiles; tile++) {
        int64_t rows = tiling->first.at[tile + 1] - tiling->first.at[tile], entries = 0;
        for (int32_t k = tiling->first.at[tile]; k < tiling->first.at[tile + 1]; k++)
            entries += laying.shape[tiling->rows[k]]->length[triangle->side];
        triangle->tile[tile] =
            (struct tile){.first_value = values, .work = entries + ROW_WORK * rows};
        values += entries + triangle->is_scaled * rows;
    }
    if (!(triangle->values = tdw_allocate((size_t)values, scalar_bytes, alignof(max_align_t))))
        return TDW_ERROR_MEMORY;
    if (triangle->side == UPPER && structure->pattern.keeps[LOWER])
        TRY(TDW_NEW(triangle->first_value, structure->numbering.rows));
    TRY(TDW_NEW(laying.turn, structure->numbering.rows));
    tdw_status status =
        tdw_sparse_for_each(structure->runtime, triangle->tiles, lay_out_tile, &laying);
    tdw_free(laying.turn);
    return status;
}

void tdw_sparse_free_triangle(struct triangle *triangle)
{
    for (int32_t tile = 0; tile < triangle->tiles; tile++) {
        tdw_free(triangle->tile[tile].segments);
        tdw_free(triangle->tile[tile].line);
    }
    tdw_free(triangle->tile);
    tdw_free(triangle->values);
    tdw_free(triangle->first_value);
}

int64_t tdw_sparse_triangle_bytes(const struct triangle *triangle)
{
    int64_t bytes = tdw_allocated(triangle->tile) + tdw_allocated(triangle->values) +
                    tdw_allocated(triangle->first_value);
    for (int32_t tile = 0; tile < triangle->tiles; tile++)
        bytes +=
            tdw_allocated(triangle->tile[tile].segments) + tdw_allocated(triangle->tile[tile].line);
    return bytes;
}
