/* Reading the user's rows. One pass, which the workers share, checks and narrows them. In the usual
 * case it also proves that their own order is a topological one. */
#include "topology/draft.h"

#include "base/memory.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>
#include <tideway/loop.h>

enum { CHUNK_ROWS = 4096, UNRESOLVED = -2 };

/* What the pass found in a chunk of rows. */
struct findings {
    int32_t foreign, absent, lagged; /* entries */
    int32_t backward;                /* edges between this rank's nodes from a lower row */
    bool malformed;
};

struct reader {
    const tdw_builder *builder;
    const tdw_graph_spec *spec;
    tdw_topology *topology;
    int32_t entries;
    struct findings *chunk;
};

static inline int64_t start_of(const tdw_graph_spec *spec, int64_t row)
{
    return spec->row_start_32 ? spec->row_start_32[row] : spec->row_start[row];
}

static inline int64_t id_at(const tdw_graph_spec *spec, int32_t entry)
{
    return spec->after_32 ? spec->after_32[entry] : spec->after[entry];
}

tdw_status tdw_check_graph_size(int64_t count, const char *what)
{
    if (count <= TDW_MAX_GRAPH_SIZE)
        return TDW_OK;
    return tdw_fail(TDW_ERROR_LIMIT,
                    "a rank has %" PRId64 " %s, and the limit is %d. Use more ranks", count, what,
                    TDW_MAX_GRAPH_SIZE);
}

static tdw_status refuse_offsets(const tdw_graph_spec *spec)
{
    int64_t row = 0;
    while (start_of(spec, row + 1) >= start_of(spec, row))
        row++;
    return tdw_fail(TDW_ERROR_ARGUMENT,
                    "row_start falls from %" PRId64 " to %" PRId64 " at row %" PRId64,
                    start_of(spec, row), start_of(spec, row + 1), row + spec->base);
}

static tdw_status check_arrays(const tdw_graph_spec *spec)
{
    if ((spec->row_start && spec->row_start_32) || (spec->after && spec->after_32))
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the spec has both a 64-bit and a 32-bit form of an array: give one");
    if (spec->nodes == 0)
        return TDW_OK;
    if (!spec->row_start && !spec->row_start_32)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec's row_start is NULL");
    if (start_of(spec, 0) != spec->base)
        return tdw_fail(TDW_ERROR_ARGUMENT, "row_start begins with %" PRId64 ", and must with %d",
                        start_of(spec, 0), spec->base);
    int64_t end = start_of(spec, spec->nodes);
    if (end < spec->base)
        return refuse_offsets(spec);
    TRY(tdw_check_graph_size(end - spec->base, "edges"));
    if (!spec->after && !spec->after_32 && end > spec->base)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the spec's after is NULL, but its rows have entries");
    return TDW_OK;
}

/* Fixed groups, which the compiler vectorises. */
enum { GROUP = 8 };

static void count_up(int32_t *numbers, int32_t from, int32_t to)
{
    for (; to - from >= GROUP; from += GROUP)
        for (int32_t k = 0; k < GROUP; k++)
            numbers[from + k] = from + k;
    for (; from < to; from++)
        numbers[from] = from;
}

static bool offsets_ascend(const int32_t *start, int32_t from, int32_t to)
{
    int falls = 0;
    for (; to - from >= GROUP; from += GROUP)
        for (int32_t k = 0; k < GROUP; k++)
            falls |= start[from + k + 1] < start[from + k];
    for (; from < to; from++)
        falls |= start[from + 1] < start[from];
    return !falls;
}

/* Point `start` at the offsets of a chunk's rows and of the next, which may be put in `room`. Each
 * chunk writes to the topology where its rows end. */
static bool read_offsets(const struct reader *reader, int32_t from, int32_t to, int32_t *room,
                         const int32_t **start)
{
    const tdw_graph_spec spec = *reader->spec;
    int32_t *row_start = reader->topology->dag.row_start;
    int64_t previous = start_of(&spec, from);
    bool fine = previous >= spec.base && start_of(&spec, to) <= reader->entries + spec.base;
    *start = reader->topology->lent_row_start ? &row_start[from] : room;
    if (*start != room)
        return fine && offsets_ascend(row_start, from, to);
    room[0] = (int32_t)((uint64_t)previous - (uint64_t)spec.base);
    for (int32_t row = from; row < to; row++) {
        int64_t given = start_of(&spec, row + 1);
        fine &= given >= previous;
        room[row - from + 1] = (int32_t)((uint64_t)given - (uint64_t)spec.base);
        previous = given;
    }
    memcpy(&row_start[from + 1], &room[1], (size_t)(to - from) * sizeof *room);
    return fine;
}

static inline int32_t slot_in_range(int64_t id, int64_t first_id, int32_t nodes)
{
    uint64_t slot = (uint64_t)id - (uint64_t)first_id;
    return (int32_t)(slot < (uint64_t)nodes ? slot : (uint64_t)UNRESOLVED);
}

static void find_slots(const struct reader *reader, int32_t entry, int32_t end)
{
    const int32_t *narrow = reader->spec->after_32, nodes = reader->builder->nodes;
    const int64_t *wide = reader->spec->after, first_id = reader->builder->ids->first;
    const tdw_id_map map = reader->builder->id_map;
    int32_t *restrict slots = reader->topology->dag.slots;
    if (reader->builder->own_ids)
        for (; entry < end; entry++) {
            int32_t slot = tdw_id_map_find(&map, narrow ? narrow[entry] : wide[entry]);
            slots[entry] = slot < 0 ? UNRESOLVED : slot;
        }
    else if (narrow)
        for (; entry < end; entry++)
            slots[entry] = slot_in_range(narrow[entry], first_id, nodes);
    else
        for (; entry < end; entry++)
            slots[entry] = slot_in_range(wide[entry], first_id, nodes);
}

enum { LANES = 4 };
typedef int32_t lanes __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint32_t unsigned_lanes __attribute__((vector_size(sizeof(lanes))));

/* Rows' lengths may be too irregular for the processor to predict. So a row is read `width` entries
 * at a time, and those past its end are masked. */
static inline __attribute__((always_inline)) int32_t
count_backward(const int32_t *slots, int32_t from, int32_t to, const int32_t *start, int32_t width)
{
    lanes found = {0};
    int32_t row = from, count = 0;
    for (int32_t last = start[to - from] - width; row < to && start[row - from + 1] <= last; row++)
        for (int32_t entry = start[row - from], end = start[row - from + 1];;) {
#pragma GCC unroll 4
            for (int32_t k = 0; k < width; k += LANES) {
                unsigned_lanes slot;
                memcpy(&slot, &slots[entry + k], sizeof slot);
                found -= (slot < (uint32_t)row) & ((lanes){0, 1, 2, 3} + k < end - entry);
            }
            if ((entry += width) >= end)
                break;
        }
    for (; row < to; row++)
        TDW_FOR_EACH_EDGE(entry, start, row - from)
            count += (uint32_t)slots[entry] < (uint32_t)row;
    return count + found[0] + found[1] + found[2] + found[3];
}

static struct findings count_entries(const tdw_dag *dag, int32_t from, int32_t to,
                                     const int32_t *start)
{
    int32_t entry = start[0], end = start[to - from], foreign = 0;
    struct findings found = {0};
    if (end - entry > (LANES - 1) * (to - from))
        found.backward = count_backward(dag->slots, from, to, start, 3 * LANES);
    else if (end > entry)
        found.backward = count_backward(dag->slots, from, to, start, LANES);
    if (found.backward < end - entry)
        for (; entry < end; entry++)
            foreign += !tdw_dag_is_node(dag, dag->slots[entry]);
    found.foreign = foreign;
    return found;
}

/* For rows in which some entries are no edges, or lagged ones. */
static struct findings select_entries(const struct reader *reader, int32_t from, int32_t to,
                                      const int32_t *start)
{
    const tdw_graph_spec spec = *reader->spec;
    const tdw_builder builder = *reader->builder;
    int32_t *restrict slots = reader->topology->dag.slots;
    struct findings found = {0};
    for (int32_t row = from; row < to; row++)
        TDW_FOR_EACH_EDGE(entry, start, row - from) {
            int64_t id = id_at(&spec, entry), own = tdw_topology_id(reader->topology, row);
            if ((spec.triangle == TDW_TRIANGLE_LOWER && id >= own) ||
                (spec.triangle == TDW_TRIANGLE_UPPER && id <= own) ||
                (spec.ports && spec.ports[entry] < spec.base)) {
                slots[entry] = TDW_NO_SLOT;
                found.absent++;
                continue;
            }
            bool lagged = spec.lagged && spec.lagged[entry];
            int32_t slot = lagged ? -1 : tdw_builder_find(&builder, id);
            found.lagged += lagged;
            found.backward += (uint32_t)slot < (uint32_t)row;
            found.foreign += slot < 0;
            slots[entry] = slot < 0 ? UNRESOLVED : slot;
        }
    return found;
}

static bool selects(const tdw_graph_spec *spec)
{
    return spec->triangle || spec->ports || spec->lagged;
}

static struct findings read_chunk(const struct reader *reader, int32_t from, int32_t to)
{
    const tdw_topology *topology = reader->topology;
    int32_t room[CHUNK_ROWS + 1];
    const int32_t *start;
    count_up(topology->order, from, to);
    if (!read_offsets(reader, from, to, room, &start))
        return (struct findings){.malformed = true};
    if (!topology->lent_slots) {
        tdw_prefault(&topology->dag.slots[start[0]],
                     (size_t)(start[to - from] - start[0]) * sizeof(int32_t));
        if (selects(reader->spec))
            return select_entries(reader, from, to, start);
        find_slots(reader, start[0], start[to - from]);
    }
    return count_entries(&topology->dag, from, to, start);
}

static int read_chunks(void *context, const tdw_span *chunks)
{
    const struct reader *reader = context;
    int64_t nodes = reader->builder->nodes, first = chunks->first * CHUNK_ROWS;
    size_t bytes = (size_t)TDW_MIN(chunks->count * CHUNK_ROWS, nodes - first) * sizeof(int32_t);
    tdw_prefault(&reader->topology->order[first], bytes);
    if (!reader->topology->lent_row_start)
        tdw_prefault(&reader->topology->dag.row_start[first], bytes);
    for (int64_t k = chunks->first; k < chunks->first + chunks->count; k++)
        reader->chunk[k] = read_chunk(reader, (int32_t)(k * CHUNK_ROWS),
                                      (int32_t)TDW_MIN((k + 1) * CHUNK_ROWS, nodes));
    return 0;
}

static int32_t chunks_of(const struct reader *reader)
{
    return (int32_t)(((int64_t)reader->builder->nodes + CHUNK_ROWS - 1) / CHUNK_ROWS);
}

static tdw_status read_all_chunks(struct reader *reader, struct findings *total)
{
    int32_t chunks = chunks_of(reader);
    if (!reader->topology->lent_slots)
        TRY(TDW_NEW_RAW(reader->topology->dag.slots, reader->entries));
    if (chunks > 1)
        TRY(tdw_loop_run(reader->builder->runtime, (tdw_range){0, chunks, 1}, NULL, read_chunks,
                         reader));
    else
        read_chunks(reader, &(tdw_span){.count = chunks});
    *total = (struct findings){0};
    for (int32_t k = 0; k < chunks; k++)
        if (reader->chunk[k].malformed)
            return refuse_offsets(reader->spec);
    for (const struct findings *each = reader->chunk; each < reader->chunk + chunks; each++) {
        total->foreign += each->foreign;
        total->absent += each->absent;
        total->lagged += each->lagged;
        total->backward += each->backward;
    }
    return TDW_OK;
}

static tdw_status read_slots(struct reader *reader, struct findings *total)
{
    const tdw_graph_spec *spec = reader->spec;
    tdw_topology *topology = reader->topology;
    int32_t nodes = topology->dag.nodes;
    bool lends = spec->rows == TDW_ROWS_LEND && spec->base == 0 && nodes > 0;
    topology->lent_row_start = lends && spec->row_start_32;
    topology->lent_slots = lends && spec->after_32 && !selects(spec) && !reader->builder->own_ids &&
                           reader->builder->ids->first == 0;
    topology->dag.slots = topology->lent_slots ? (int32_t *)spec->after_32 : NULL;
    if (topology->lent_row_start) {
        topology->dag.row_start = (int32_t *)spec->row_start_32;
    } else {
        TRY(TDW_NEW_RAW(topology->dag.row_start, nodes + 1));
        topology->dag.row_start[0] = 0;
    }
    TRY(TDW_NEW_RAW(topology->order, nodes + 1));
    topology->order[nodes] = nodes;
    TRY(TDW_NEW(reader->chunk, chunks_of(reader)));
    TRY(read_all_chunks(reader, total));
    if (!topology->lent_slots || total->foreign == 0)
        return TDW_OK;
    topology->lent_slots = false;
    return read_all_chunks(reader, total);
}

/* Imports as they are first seen, by open addressing. */
struct import_set {
    int32_t *cell; /* an import's number plus one */
    uint64_t mask;
    int32_t count;
    int32_t *last_reader;
};

/* Until linking, an import's owner says whether it is lagged. */
static int32_t find_import(struct import_set *set, tdw_import *imports, tdw_import wanted)
{
    uint64_t key = (uint64_t)wanted.id + ((uint64_t)wanted.port << 40);
    for (uint64_t at = tdw_hash_index(key, set->mask);; at++) {
        int32_t *cell = &set->cell[at & set->mask];
        if (*cell == 0) {
            imports[set->count] = wanted;
            set->last_reader[set->count] = -1;
            *cell = ++set->count;
        }
        const tdw_import *seen = &imports[*cell - 1];
        if (seen->id == wanted.id && seen->port == wanted.port && seen->owner == wanted.owner)
            return *cell - 1;
    }
}

static void resolve_chunk(const tdw_graph_spec *spec, tdw_draft *draft, struct import_set *set,
                          int32_t row, int32_t foreign)
{
    tdw_topology *topology = draft->topology;
    const tdw_dag dag = topology->dag;
    for (int32_t entry = dag.row_start[row]; foreign > 0; foreign--, entry++) {
        while (dag.slots[entry] != UNRESOLVED)
            entry++;
        while (dag.row_start[row + 1] <= entry)
            row++;
        bool lagged = spec->lagged && spec->lagged[entry];
        tdw_import wanted = {.id = id_at(spec, entry),
                             .port = spec->ports ? spec->ports[entry] - spec->base : 0,
                             .owner = lagged ? TDW_LAGGED : TDW_DIRECT,
                             .reader = row,
                             .entry = entry - dag.row_start[row]};
        int32_t import = find_import(set, topology->imports, wanted);
        draft->foreign_entry[draft->foreign_entries++] = entry;
        dag.slots[entry] = (int32_t)((uint32_t)dag.nodes + (uint32_t)import);
        if (lagged)
            continue;
        draft->slope |=
            wanted.id < tdw_topology_id(topology, row) ? TDW_FROM_LOWER : TDW_FROM_HIGHER;
        draft->import_waiting[import] += set->last_reader[import] != row;
        set->last_reader[import] = row;
    }
}

static tdw_status list_imports(const struct reader *reader, int32_t foreign, tdw_draft *draft,
                               struct import_set *set)
{
    tdw_topology *topology = draft->topology;
    while (set->mask < 2 * (uint64_t)foreign)
        set->mask = 2 * set->mask + 1;
    TRY(TDW_NEW(set->cell, set->mask + 1));
    TRY(TDW_NEW_RAW(set->last_reader, foreign));
    TRY(TDW_NEW_RAW(topology->imports, foreign));
    TRY(TDW_NEW_RAW(draft->foreign_entry, foreign));
    TRY(TDW_NEW(draft->import_waiting, foreign));
    for (int32_t k = 0; k < chunks_of(reader); k++)
        resolve_chunk(reader->spec, draft, set, k * CHUNK_ROWS, reader->chunk[k].foreign);
    for (int32_t k = 0; k < set->count; k++)
        topology->lagged_slots += topology->imports[k].owner == TDW_LAGGED;
    topology->dag.ghosts = set->count - topology->lagged_slots;
    if (set->count > TDW_MAX_GRAPH_SIZE - topology->dag.nodes)
        return tdw_fail(TDW_ERROR_LIMIT, "a rank needs more than %d slots. Use more ranks",
                        TDW_MAX_GRAPH_SIZE);
    return TDW_OK;
}

/* Narrow weights, scaled to a mean of 1 unless all are zero. */
static tdw_status copy_weights(const double *given, int32_t count, int32_t base, float **weights)
{
    double mean = 0;
    for (int32_t k = 0; k < count; k++) {
        if (!__builtin_isgreaterequal(given[k], 0) || given[k] > DBL_MAX)
            return tdw_fail(TDW_ERROR_ARGUMENT, "the weight of row %d is %g: give zero or more",
                            k + base, given[k]);
        mean += given[k] / count;
    }
    if (mean == 0)
        return TDW_OK;
    TRY(TDW_NEW_RAW(*weights, count));
    for (int32_t k = 0; k < count; k++)
        (*weights)[k] = (float)(given[k] / mean);
    return TDW_OK;
}

/* Edge weights are compared across ranks, so they keep their scale. */
static tdw_status keep_for_lagging(const tdw_graph_spec *spec, int32_t entries, tdw_draft *draft)
{
    if (spec->ports) {
        TRY(TDW_NEW_RAW(draft->ports, entries));
        memcpy(draft->ports, spec->ports, (size_t)entries * sizeof *draft->ports);
    }
    if (!spec->edge_weights)
        return TDW_OK;
    TRY(TDW_NEW_RAW(draft->edge_weights, entries));
    for (int32_t k = 0; k < entries; k++) {
        double weight = draft->topology->dag.slots[k] == TDW_NO_SLOT ? 0 : spec->edge_weights[k];
        if (!__builtin_isgreaterequal(weight, 0))
            return tdw_fail(TDW_ERROR_ARGUMENT, "the weight of entry %d is %g: give zero or more",
                            k + spec->base, weight);
        draft->edge_weights[k] = (float)TDW_MIN(weight, FLT_MAX);
    }
    return TDW_OK;
}

static tdw_status read_rows(struct reader *reader, tdw_draft *draft, struct import_set *set)
{
    const tdw_graph_spec *spec = reader->spec;
    tdw_topology *topology = draft->topology;
    struct findings total;
    TRY(read_slots(reader, &total));
    topology->edges = reader->entries - total.absent;
    draft->lagged_edges = total.lagged;
    if (total.foreign > 0)
        TRY(list_imports(reader, total.foreign, draft, set));
    draft->backward_edges = total.backward;
    draft->forward_edges = topology->edges - total.foreign - total.backward;
    draft->ids_ascend = !reader->builder->own_ids || reader->builder->id_map.ascending;
    if (spec->weights)
        TRY(copy_weights(spec->weights, topology->dag.nodes, spec->base, &topology->weights));
    return spec->cycles == TDW_CYCLES_LAG ? keep_for_lagging(spec, reader->entries, draft) : TDW_OK;
}

tdw_status tdw_rows_read(const tdw_builder *builder, const tdw_graph_spec *spec, tdw_draft *draft)
{
    tdw_topology *topology = draft->topology;
    topology->dag.nodes = builder->nodes;
    topology->base = builder->base;
    topology->global_nodes = builder->global_nodes;
    topology->ids = builder->ids;
    builder->ids->users++;
    TRY(check_arrays(spec));
    struct reader reader = {.builder = builder, .spec = spec, .topology = topology};
    reader.entries = spec->nodes > 0 ? (int32_t)(start_of(spec, spec->nodes) - spec->base) : 0;
    struct import_set set = {.mask = 1};
    tdw_status status = read_rows(&reader, draft, &set);
    tdw_free(reader.chunk);
    tdw_free(set.cell);
    tdw_free(set.last_reader);
    return status;
}
