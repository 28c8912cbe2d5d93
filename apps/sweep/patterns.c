/* Finding the directions' patterns, and building a graph for each. */
#include "sweep/patterns.h"

#include "common/program.h"
#include "sweep/memory.h"

#include <math.h>
#include <stdlib.h>

/* Rounding makes a face that is parallel to a direction lean either way, which could close a false
 * cycle. A flow below this share of the face's area is no dependency. */
#define GRAZING 1e-13

enum { MOST_INCOMING = 1 << (32 - FIRST_INCOMING_SHIFT) };

/* A plan's order and an inflow word, and a little for clusters. */
enum { BYTES_PER_CELL_AND_PATTERN = 9 };

struct builder {
    const struct sweep_spec *spec;
    struct patterns *patterns;
    struct signature {
        uint64_t hash;
        int64_t direction;
    } * signatures;

    /* The rows of the graph in hand. */
    int32_t *start, *after, *ports;
    double *flows;
};

/* A bit for each face through which the direction enters. */
static inline uint32_t entry_faces(const struct kernel_cell *cell, const double omega[3],
                                   double inflow[4])
{
    double least[4];
    for (int face = 0; face < 4; face++) {
        inflow[face] = -face_flow(cell, face, omega);
        least[face] = GRAZING * (fabs(cell->normal[0][face]) + fabs(cell->normal[1][face]) +
                                 fabs(cell->normal[2][face]));
    }
    return (uint32_t)((inflow[0] > least[0]) | (inflow[1] > least[1]) << 1 |
                      (inflow[2] > least[2]) << 2 | (inflow[3] > least[3]) << 3);
}

static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 32;
}

static int sign_directions(void *context, const tdw_span *directions)
{
    const struct builder *builder = context;
    const struct sweep_spec *spec = builder->spec;
    TDW_FOR_EACH(direction, directions) {
        const double *omega = spec->quadrature->directions[direction].omega;
        uint64_t hash = 0;
        for (int32_t cell = 0; cell < spec->domain->count; cell++)
            hash += mix((uint64_t)(spec->domain->first + cell) << 4 |
                        entry_faces(&spec->data->cells[cell], omega, (double[4]){0}));
        builder->signatures[direction].hash = hash;
    }
    return 0;
}

static int compare_signatures(const void *left, const void *right)
{
    const struct signature *a = left, *b = right;
    return a->hash != b->hash ? (a->hash > b->hash ? 1 : -1) : (int)(a->direction - b->direction);
}

/* A direction's hash is a sum over the cells of all ranks, so that all find the same patterns. */
static bool find_patterns(struct builder *builder)
{
    struct patterns *patterns = builder->patterns;
    int32_t directions = builder->spec->quadrature->count;
    CHECK(agree(ALLOCATE(builder->signatures, directions) &&
                ALLOCATE(patterns->of_direction, directions) &&
                ALLOCATE(patterns->items, directions) && ALLOCATE(patterns->graphs, directions) &&
                succeeded(tdw_loop_run(builder->spec->runtime, (tdw_range){0, directions, 1}, NULL,
                                       sign_directions, builder))));
    struct signature *sorted = builder->signatures;
    MPI_Allreduce(MPI_IN_PLACE, sorted, 2 * directions, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (int32_t k = 0; k < directions; k++)
        sorted[k].direction = k;
    qsort(sorted, (size_t)directions, sizeof *sorted, compare_signatures);
    for (int32_t k = 0; k < directions; k++) {
        if (k == 0 || sorted[k].hash != sorted[k - 1].hash)
            patterns->items[patterns->count++].direction = (int32_t)sorted[k].direction;
        patterns->of_direction[sorted[k].direction] = patterns->count - 1;
    }
    return true;
}

static bool allocate_rows(struct builder *builder)
{
    int64_t cells = builder->spec->domain->count;
    double bytes = (double)cells * builder->patterns->count * BYTES_PER_CELL_AND_PATTERN;
    CHECK(require_on_each_rank(builder->spec->runtime, bytes, "this mesh with this --order"));
    for (int32_t k = 0; k < builder->patterns->count; k++)
        CHECK(ALLOCATE(builder->patterns->items[k].inflow, cells));
    return ALLOCATE(builder->start, cells + 1) && ALLOCATE(builder->after, 4 * cells) &&
           ALLOCATE(builder->ports, 4 * cells) && ALLOCATE(builder->flows, 4 * cells);
}

/* A row lists a cell's upwind neighbours by face. Each face is written, and kept if it is one. */
static int list_rows(void *context, int32_t index, tdw_graph_spec *rows)
{
    const struct builder builder = *(const struct builder *)context;
    const struct domain domain = *builder.spec->domain;
    const struct kernel_cell *cells = builder.spec->data->cells;
    const struct pattern *pattern = &builder.patterns->items[index];
    const struct direction direction = builder.spec->quadrature->directions[pattern->direction];
    for (int32_t cell = 0, entry = 0; cell < domain.count; cell++) {
        double inflow[4];
        uint32_t faces = entry_faces(&cells[cell], direction.omega, inflow), word = 0;
#pragma GCC unroll 4
        for (int face = 0; face < 4; face++) {
            int32_t across = domain.cells[cell].neighbour[face];
            bool enters = faces >> face & 1;
            builder.after[entry] = across;
            builder.ports[entry] = far_face(&cells[cell], face);
            builder.flows[entry] = inflow[face];
            entry += enters & (across >= 0);
            int source =
                domain_owns(&domain, across) ? FROM_CELL : (across != VACUUM) * FROM_INCOMING;
            word |= (uint32_t)(enters * source) << face;
        }
        pattern->inflow[cell] = word;
        builder.start[cell + 1] = entry;
    }
    rows->row_start_32 = builder.start;
    rows->after_32 = builder.after;
    rows->ports = builder.ports;
    rows->edge_weights = builder.flows;
    return 0;
}

/* The face behind an entry of a cell's row. */
static int face_of_entry(const struct cell *cell, uint32_t inflow, int32_t entry)
{
    int face = 0;
    for (; face < 3; face++)
        if (cell->neighbour[face] >= 0 && inflow >> face & (FROM_CELL | FROM_INCOMING) &&
            entry-- == 0)
            break;
    return face;
}

static bool number_incoming(const struct domain *domain, const tdw_port *slots, int32_t count,
                            struct pattern *pattern)
{
    /* A lagged edge may lie within the rank. Its face then reads a record too. */
    for (int32_t k = 0; k < count; k++) {
        uint32_t *inflow = &pattern->inflow[slots[k].reader];
        int face = face_of_entry(&domain->cells[slots[k].reader], *inflow, slots[k].entry);
        *inflow = (*inflow & ~((uint32_t)FROM_CELL << face)) | (uint32_t)FROM_INCOMING << face;
        pattern->record_of[k] = face;
    }
    for (uint32_t *inflow = pattern->inflow; inflow < pattern->inflow + domain->count; inflow++) {
        if (!(*inflow & ANY_INCOMING))
            continue;
        if (pattern->incoming >= MOST_INCOMING)
            return failure("a direction enters a rank through over %d faces: use more ranks",
                           MOST_INCOMING);
        *inflow |= (uint32_t)pattern->incoming << FIRST_INCOMING_SHIFT;
        pattern->incoming += __builtin_popcount(*inflow & ANY_INCOMING);
    }
    for (int32_t k = 0; k < count; k++)
        pattern->record_of[k] =
            (int32_t)incoming_record(pattern->inflow[slots[k].reader], pattern->record_of[k]);
    return true;
}

/* Match a graph's ghosts and lagged values with the faces that they belong to. */
static bool read_graph(const struct domain *domain, struct patterns *patterns, int32_t index)
{
    struct pattern *pattern = &patterns->items[index];
    tdw_graph_info info;
    CHECK(succeeded(tdw_graph_describe(patterns->graphs[index], &info)));
    patterns->levels = info.levels > patterns->levels ? info.levels : patterns->levels;
    patterns->bytes += info.bytes;
    pattern->lagged_values = (int32_t)info.lagged_values;
    int32_t slots = info.ghosts + info.lagged_slots;
    tdw_port *ports = NULL;
    bool fine =
        ALLOCATE(ports, slots + info.lagged_values) && ALLOCATE(pattern->record_of, slots) &&
        ALLOCATE(pattern->lagged_cell, info.lagged_values) &&
        succeeded(tdw_graph_ports(patterns->graphs[index], ports, slots + info.lagged_values)) &&
        number_incoming(domain, ports, slots, pattern);
    for (int32_t k = 0; fine && k < pattern->lagged_values; k++)
        pattern->lagged_cell[k] = ports[slots + k].slot;
    free(ports);
    return fine;
}

bool patterns_create(const struct sweep_spec *spec, struct patterns *patterns)
{
    struct builder builder = {.spec = spec, .patterns = patterns};
    tdw_graph_spec shared = {.nodes = spec->domain->count,
                             .priority = spec->priority,
                             .cycles = TDW_CYCLES_LAG,
                             .rows = TDW_ROWS_DISCARD};
    *patterns = (struct patterns){0};
    bool fine = find_patterns(&builder) && agree(allocate_rows(&builder)) &&
                succeeded(tdw_graph_create_many(spec->runtime, &shared, patterns->count, list_rows,
                                                &builder, patterns->graphs));
    free(builder.signatures);
    free(builder.start);
    free(builder.after);
    free(builder.ports);
    free(builder.flows);
    CHECK(fine);
    for (int32_t k = 0; fine && k < patterns->count; k++)
        fine = read_graph(spec->domain, patterns, k);
    return agree(fine);
}

void patterns_destroy(struct patterns *patterns)
{
    for (int32_t k = 0; k < patterns->count; k++) {
        tdw_graph_destroy(&patterns->graphs[k]);
        free(patterns->items[k].inflow);
        free(patterns->items[k].record_of);
        free(patterns->items[k].lagged_cell);
    }
    free(patterns->of_direction);
    free(patterns->items);
    free(patterns->graphs);
    *patterns = (struct patterns){0};
}
