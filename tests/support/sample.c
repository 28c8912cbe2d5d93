/* Describing such graphs, and checking what the library says of them. */
#include "support/sample.h"

#include "graph/graph.h"

#include <stdlib.h>

static void describe_entries(struct sample *sample, const struct model *model, uint64_t seed)
{
    bool any_lagged = false;
    int32_t base = sample->spec.base;
    for (int32_t row = 0, entry = 0; row < sample->spec.nodes; row++) {
        int32_t node = sample->part.node[row];
        for (int64_t edge = model->row_start[node]; edge < model->row_start[node + 1];
             edge++, entry++) {
            uint64_t own = seed + tdw_mix((uint64_t)edge);
            bool absent = sample->ports > 1 && random_below(&own, 8) == 0;
            sample->entry_ports[entry] =
                base + (absent ? -1 : (int32_t)random_below(&own, sample->ports));
            any_lagged |= sample->lagged[entry] = model->after[edge] >= node;
            sample->after_32[entry] = (int32_t)sample->part.spec.after[entry];
        }
        sample->row_start_32[row + 1] = entry + base;
        sample->weights[row] = (double)(tdw_mix(seed + (uint64_t)node) % 50);
    }
    sample->row_start_32[0] = base;
    sample->spec.ports = sample->ports > 1 ? sample->entry_ports : NULL;
    sample->spec.lagged = any_lagged ? sample->lagged : NULL;
}

void sample_describe(struct sample *sample, const struct model *model, struct layout layout,
                     int32_t ports, uint64_t seed)
{
    struct part part = part_create(model, layout, seed, world_rank(), world_size());
    int64_t entries = model->row_start[model->nodes];
    *sample = (struct sample){.spec = part.spec,
                              .ports = ports,
                              .part = part,
                              .row_start_32 = zeroed(part.spec.nodes + 1, sizeof(int32_t)),
                              .after_32 = zeroed(entries, sizeof(int32_t)),
                              .entry_ports = zeroed(entries, sizeof(int32_t)),
                              .lagged = zeroed(entries, 1),
                              .weights = zeroed(part.spec.nodes, sizeof(double)),
                              .slot = zeroed(entries, sizeof(int32_t))};
    for (int32_t node = 0; node < model->nodes; node++)
        sample->id_sum += sample_term(part.id[node]);
    describe_entries(sample, model, seed);

    uint64_t own = seed + (uint64_t)world_rank();
    if (random_below(&own, 2)) {
        sample->spec.row_start = NULL;
        sample->spec.row_start_32 = sample->row_start_32;
    }
    if (random_below(&own, 2) && layout.naming != SPARSE) {
        sample->spec.after = NULL;
        sample->spec.after_32 = sample->after_32;
    }
    sample->spec.weights = random_below(&own, 3) == 0 ? sample->weights : NULL;
}

/* The one slot that an entry can have, or -1. */
static int32_t find_slot(const struct sample *sample, int64_t entry)
{
    int64_t id = sample->part.spec.after[entry];
    int32_t nodes = sample->info.nodes, ghosts = sample->info.ghosts;
    bool lagged = sample->lagged[entry];
    for (int32_t row = 0; row < nodes && !lagged; row++)
        if (sample_id(sample, row) == id)
            return row;
    for (int32_t k = lagged ? ghosts : 0; k < ghosts + lagged * sample->info.lagged_slots; k++)
        if (sample->described[k].id == id &&
            sample->described[k].port == sample->entry_ports[entry])
            return nodes + k;
    return -1;
}

/* Each import is read, and is described by its first reader. */
static void check_imports(const struct sample *sample)
{
    int32_t nodes = sample->info.nodes, base = sample->spec.base, seen = 0;
    int32_t imports = sample->info.ghosts + sample->info.lagged_slots;
    bool *is_read = zeroed(imports, sizeof *is_read);
    for (int32_t row = 0; row < nodes; row++)
        for (int64_t first = sample_row_start(sample, row), entry = first;
             entry < sample_row_start(sample, row + 1); entry++) {
            int32_t import = sample->slot[entry] - nodes;
            if (import < 0 || is_read[import])
                continue;
            is_read[import] = true;
            seen++;
            assert_int_equal(sample->described[import].slot, nodes + import + base);
            assert_int_equal(sample->described[import].reader, row + base);
            assert_int_equal(sample->described[import].entry, entry - first + base);
        }
    assert_int_equal(seen, imports);
    free(is_read);
}

void sample_adopt(struct sample *sample, tdw_graph *graph)
{
    sample->graph = graph;
    assert_ok(tdw_graph_describe(graph, &sample->info));
    int32_t imports = sample->info.ghosts + sample->info.lagged_slots, base = sample->spec.base;
    int64_t count = imports + sample->info.lagged_values;
    sample->described = zeroed(count, sizeof(tdw_port));
    assert_ok(tdw_graph_ports(graph, sample->described, count));
    const int32_t *slots = tdw_graph_slots(graph);
    bool discarded = sample->spec.rows == TDW_ROWS_DISCARD;
    assert_true(!discarded || (!slots && !tdw_graph_row_start(graph)));
    for (int64_t entry = 0; entry < sample_row_start(sample, sample->info.nodes); entry++) {
        bool is_edge = sample_port(sample, entry) >= 0;
        sample->slot[entry] = is_edge ? find_slot(sample, entry) : -1;
        assert_int_equal(sample->slot[entry] >= 0, is_edge);
        if (!discarded)
            assert_int_equal(slots[entry], sample->slot[entry] + base);
    }
    check_imports(sample);
    for (const tdw_port *port = sample->described + imports; port < sample->described + count;
         port++)
        assert_int_equal(port->id, sample_id(sample, port->slot - base));
}

void sample_build(struct sample *sample, tdw_runtime *runtime)
{
    tdw_graph *graph;
    assert_ok(tdw_graph_create(runtime, &sample->spec, &graph));
    sample_adopt(sample, graph);
}

struct model sample_model(uint64_t *seed, int32_t nodes, bool lags)
{
    int32_t degree = (int32_t)random_below(seed, 5), reach = 1 << random_below(seed, 9);
    struct model model = model_random(seed, nodes, degree, reach);
    for (int64_t edge = 0; lags && edge < model.row_start[nodes]; edge++)
        if (random_below(seed, 6) == 0)
            model.after[edge] = (int32_t)random_below(seed, nodes);
    return model;
}

void sample_create(struct sample *sample, tdw_runtime *runtime, uint64_t *seed, int32_t most_nodes)
{
    int32_t nodes = (int32_t)random_below(seed, most_nodes + 1);
    nodes >>= (int)random_below(seed, 4);
    bool lags = random_below(seed, 3) == 0;
    struct model model = sample_model(seed, nodes, lags);
    struct layout layout = layout_random(seed);
    int32_t ports = random_below(seed, 2) ? 1 : 3;
    sample_describe(sample, &model, layout, ports, random_next(seed));
    model_free(&model);
    sample->spec.rows = (tdw_row_storage)random_below(seed, 3);
    sample->spec.clustering = random_below(seed, 5) == 0;
    sample->spec.priority = (tdw_priority)(random_below(seed, 8) % 5 % 3);
    sample->spec.expected_runs = random_below(seed, 4) == 0 ? 1000 : 0;
    sample_build(sample, runtime);
}

void sample_force_any_way(const struct sample *sample, uint64_t *own_seed)
{
    tdw_way way = (tdw_way)TDW_MIN(random_below(own_seed, 4), TDW_WAY_CLUSTERS);
    bool interleaved = random_below(own_seed, 2);
    assert_ok(tdw_graph_force_way(sample->graph, way, interleaved,
                                  (double)(1 << random_below(own_seed, 14))));
}

void sample_free(struct sample *sample)
{
    assert_ok(tdw_graph_destroy(&sample->graph));
    part_free(&sample->part);
    free(sample->row_start_32);
    free(sample->after_32);
    free(sample->entry_ports);
    free(sample->lagged);
    free(sample->weights);
    free(sample->described);
    free(sample->slot);
}
