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

/* Each chunk writes where its rows end, and reads where its first begins from the spec. */
static bool read_offsets(const struct reader *reader, int32_t from, int32_t to)
{
    const tdw_graph_spec spec = *reader->spec;
    int64_t previous = start_of(&spec, from);
    bool fine = previous >= spec.base && start_of(&spec, to) <= reader->entries + spec.base;
    if (reader->topology->lent_row_start)
        return fine && offsets_ascend(spec.row_start_32, from, to);
    int32_t *restrict start = reader->topology->dag.row_start;
    for (int32_t row = from + 1; row <= to; row++) {
        int64_t given = start_of(&spec, row);
        fine &= given >= previous;
        start[row] = (int32_t)((uint64_t)given - (uint64_t)spec.base);
        previous = given;
    }
    return fine;
}

/* The loop is compiled once for each use, so that the usual ones test nothing else. */
enum form { WIDE, NARROW, IN_PLACE, GENERAL };

static inline __attribute__((always_inline)) void read_entries(const struct reader *reader,
                                                               int32_t from, int32_t to,
                                                               enum form form,
                                                               struct findings *findings)
{
    const tdw_graph_spec spec = *reader->spec;
    const tdw_builder builder = *reader->builder;
    const int32_t *start = reader->topology->dag.row_start;
    int32_t *restrict slots = reader->topology->dag.slots;
    const uint64_t first_id = (uint64_t)builder.ids->first, nodes = (uint64_t)builder.nodes;
    struct findings found = {0};
    for (int32_t row = from, entry = (int32_t)(start_of(&spec, from) - spec.base); row < to; row++)
        for (int32_t end = start[row + 1]; entry < end; entry++) {
            int64_t id = form == GENERAL ? id_at(&spec, entry)
                         : form == WIDE  ? spec.after[entry]
                                         : spec.after_32[entry];
            uint64_t slot = (uint64_t)id - first_id;
            if (form == GENERAL) {
                int64_t own = tdw_topology_id(reader->topology, row);
                if ((spec.triangle == TDW_TRIANGLE_LOWER && id >= own) ||
                    (spec.triangle == TDW_TRIANGLE_UPPER && id <= own) ||
                    (spec.ports && spec.ports[entry] < spec.base)) {
                    slots[entry] = TDW_NO_SLOT;
                    found.absent++;
                    continue;
                }
                bool lagged = spec.lagged && spec.lagged[entry];
                found.lagged += lagged;
                slot = lagged ? UINT64_MAX : (uint64_t)tdw_builder_find(&builder, id);
            }
            found.backward += slot < (uint64_t)row;
            found.foreign += slot >= nodes;
            if (form != IN_PLACE)
                slots[entry] = slot < nodes ? (int32_t)slot : UNRESOLVED;
        }
    *findings = found;
}

static bool is_plain(const struct reader *reader)
{
    const tdw_graph_spec *spec = reader->spec;
    return !reader->builder->own_ids && !spec->triangle && !spec->ports && !spec->lagged;
}

static int read_chunks(void *context, const tdw_span *chunks)
{
    const struct reader *reader = context;
    for (int64_t k = chunks->first; k < chunks->first + chunks->count; k++) {
        struct findings *findings = &reader->chunk[k];
        int32_t from = (int32_t)(k * CHUNK_ROWS);
        int32_t to = (int32_t)TDW_MIN((k + 1) * CHUNK_ROWS, reader->builder->nodes);
        count_up(reader->topology->order, from, to);
        if (!read_offsets(reader, from, to))
            findings->malformed = true;
        else if (start_of(reader->spec, from) == start_of(reader->spec, to))
            *findings = (struct findings){0};
        else if (!is_plain(reader))
            read_entries(reader, from, to, GENERAL, findings);
        else if (reader->topology->lent_slots)
            read_entries(reader, from, to, IN_PLACE, findings);
        else if (reader->spec->after_32)
            read_entries(reader, from, to, NARROW, findings);
        else
            read_entries(reader, from, to, WIDE, findings);
    }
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
    topology->lent_slots =
        lends && spec->after_32 && is_plain(reader) && reader->builder->ids->first == 0;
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
    for (uint64_t at = tdw_mix((uint64_t)wanted.id + tdw_mix((uint64_t)wanted.port));; at++) {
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

static void resolve_row(const tdw_graph_spec *spec, tdw_draft *draft, struct import_set *set,
                        int32_t row)
{
    tdw_topology *topology = draft->topology;
    tdw_dag *dag = &topology->dag;
    TDW_FOR_EACH_EDGE(entry, dag->row_start, row) {
        if (dag->slots[entry] != UNRESOLVED)
            continue;
        bool lagged = spec->lagged && spec->lagged[entry];
        tdw_import wanted = {.id = id_at(spec, entry),
                             .port = spec->ports ? spec->ports[entry] - spec->base : 0,
                             .owner = lagged ? TDW_LAGGED : TDW_DIRECT,
                             .reader = row,
                             .entry = entry - dag->row_start[row]};
        int32_t import = find_import(set, topology->imports, wanted);
        draft->foreign_entry[draft->foreign_entries++] = entry;
        dag->slots[entry] = (int32_t)((uint32_t)dag->nodes + (uint32_t)import);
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
    for (int64_t k = 0; k < chunks_of(reader); k++)
        for (int64_t row = k * CHUNK_ROWS, end = TDW_MIN(row + CHUNK_ROWS, topology->dag.nodes);
             reader->chunk[k].foreign > 0 && row < end; row++)
            resolve_row(reader->spec, draft, set, (int32_t)row);
    for (int32_t k = 0; k < set->count; k++)
        topology->lagged_slots += topology->imports[k].owner == TDW_LAGGED;
    topology->dag.ghosts = set->count - topology->lagged_slots;
    if (set->count > TDW_MAX_GRAPH_SIZE - topology->dag.nodes)
        return tdw_fail(TDW_ERROR_LIMIT, "a rank needs more than %d slots. Use more ranks",
                        TDW_MAX_GRAPH_SIZE);
    return TDW_OK;
}

static bool has_loop(const tdw_dag *dag)
{
    bool found = false;
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            found |= dag->slots[edge] == node;
    return found;
}

/* Of the edges between this rank's nodes, `backward` come from lower rows and `others` do not. */
static tdw_status order_nodes(const tdw_builder *builder, int32_t backward, int32_t others,
                              tdw_draft *draft)
{
    tdw_topology *topology = draft->topology;
    int32_t nodes = topology->dag.nodes;
    draft->slope |= (backward > 0 ? TDW_FROM_LOWER : 0U) | (others > 0 ? TDW_FROM_HIGHER : 0U);
    topology->in_order = others == 0 && draft->slope != TDW_FROM_HIGHER;
    if (!topology->in_order && backward == 0 && !has_loop(&topology->dag)) {
        for (int32_t k = 0; k < nodes; k++)
            topology->order[k] = nodes - 1 - k;
    } else if (!topology->in_order) {
        draft->slope = TDW_EITHER_WAY;
        TRY(tdw_dag_order(&topology->dag, backward >= others, topology->order, &draft->cyclic));
        if (draft->cyclic)
            count_up(topology->order, 0, nodes);
    }
    if (builder->id_map.rows)
        draft->slope = TDW_EITHER_WAY;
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
    TRY(order_nodes(reader->builder, total.backward,
                    topology->edges - total.foreign - total.backward, draft));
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
    struct import_set set = {0};
    tdw_status status = read_rows(&reader, draft, &set);
    tdw_free(reader.chunk);
    tdw_free(set.cell);
    tdw_free(set.last_reader);
    return status;
}
