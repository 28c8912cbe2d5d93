/* Generating and partitioning graphs. */
#include "support/model.h"

#include "base/common.h"

#include <stdlib.h>

struct model model_create(int64_t most_nodes, int64_t most_edges)
{
    return (struct model){0, zeroed(most_nodes + 1, sizeof(int64_t)),
                          zeroed(most_edges, sizeof(int32_t))};
}

void model_add_node(struct model *model)
{
    model->nodes++;
    model->row_start[model->nodes] = model->row_start[model->nodes - 1];
}

void model_add_edge(struct model *model, int64_t after)
{
    model->after[model->row_start[model->nodes]++] = (int32_t)after;
}

void model_free(struct model *model)
{
    free(model->row_start);
    free(model->after);
}

struct model model_random(uint64_t *seed, int32_t nodes, int32_t degree, int32_t reach)
{
    struct model model = model_create(nodes, (int64_t)nodes * degree);
    for (int32_t node = 0; node < nodes; node++) {
        model_add_node(&model);
        for (int64_t k = node > 0 ? random_below(seed, degree + 1) : 0; k > 0; k--)
            model_add_edge(&model, node - 1 - random_below(seed, TDW_MIN(reach, node)));
    }
    return model;
}

struct model model_grid(int32_t width, int32_t height, int32_t depth)
{
    int64_t plane = (int64_t)width * height, nodes = plane * depth;
    struct model model = model_create(nodes, 3 * nodes);
    for (int64_t node = 0; node < nodes; node++) {
        model_add_node(&model);
        if (node >= plane)
            model_add_edge(&model, node - plane);
        if (node % plane >= width)
            model_add_edge(&model, node - width);
        if (node % width > 0)
            model_add_edge(&model, node - 1);
    }
    return model;
}

struct model model_tree(int32_t nodes)
{
    struct model model = model_create(nodes, nodes);
    for (int32_t node = 0; node < nodes; node++) {
        model_add_node(&model);
        if (node > 0)
            model_add_edge(&model, (node - 1) / 2);
    }
    return model;
}

struct model model_layers(uint64_t *seed, int32_t width, int32_t layers)
{
    int64_t nodes = (int64_t)width * layers;
    struct model model = model_create(nodes, 3 * nodes);
    for (int64_t node = 0; node < nodes; node++) {
        model_add_node(&model);
        for (int k = 0; k < 3 && node >= width; k++)
            model_add_edge(&model, (node / width - 1) * width + random_below(seed, width));
    }
    return model;
}

struct layout layout_random(uint64_t *seed)
{
    struct layout layout = {.partition = (enum partition)(random_below(seed, 8) % PARTITIONS)};
    layout.naming = (enum naming)random_below(seed, NAMINGS);
    layout.shuffled = random_below(seed, 2);
    layout.base = random_below(seed, 4) == 0;
    return layout;
}

static int owner_of(int32_t node, int32_t nodes, enum partition partition, uint64_t seed, int ranks)
{
    switch (partition) {
    case BLOCKS:
        return (int)((int64_t)node * ranks / nodes);
    case CYCLIC:
        return node % ranks;
    case CYCLIC_DOWN:
        return ranks - 1 - node % ranks;
    case SCATTERED:
        return (int)(tdw_mix(seed + (uint64_t)node / (1 + seed % 9)) % (uint64_t)ranks);
    default:
        return ranks - 1;
    }
}

static int32_t *row_order(int32_t nodes, bool shuffled, uint64_t seed)
{
    int32_t *order = zeroed(nodes, sizeof *order);
    for (int32_t k = 0; k < nodes; k++) {
        int64_t other = shuffled ? random_below(&seed, k + 1) : k;
        order[k] = order[other];
        order[other] = k;
    }
    return order;
}

struct part part_create(const struct model *model, struct layout layout, uint64_t seed, int rank,
                        int ranks)
{
    int32_t nodes = model->nodes, rows = 0, *order = row_order(nodes, layout.shuffled, seed);
    struct part part = {.node = zeroed(nodes, sizeof(int32_t)),
                        .id = zeroed(nodes, sizeof(int64_t))};
    int64_t next_id = layout.base;
    for (int owner = 0; owner < ranks; owner++)
        for (int32_t k = 0; k < nodes; k++) {
            int32_t node = order[k];
            if (owner_of(node, nodes, layout.partition, seed, ranks) != owner)
                continue;
            part.id[node] = layout.naming == BY_RANK     ? next_id++
                            : layout.naming == BY_NUMBER ? node
                                                         : (int64_t)tdw_mix((uint64_t)node);
            if (owner == rank)
                part.node[rows++] = node;
        }
    free(order);

    int64_t *row_start = zeroed(rows + 1, sizeof *row_start), *ids = zeroed(rows, sizeof *ids);
    int64_t *after = zeroed(model->row_start[nodes], sizeof *after), edges = 0;
    row_start[0] = layout.base;
    for (int32_t row = 0; row < rows; row++) {
        int32_t node = part.node[row];
        for (int64_t edge = model->row_start[node]; edge < model->row_start[node + 1]; edge++)
            after[edges++] = part.id[model->after[edge]];
        row_start[row + 1] = edges + layout.base;
        ids[row] = part.id[node];
    }
    if (layout.naming == BY_RANK) {
        free(ids);
        ids = NULL;
    }
    part.spec = (tdw_graph_spec){
        .nodes = rows, .row_start = row_start, .after = after, .ids = ids, .base = layout.base};
    return part;
}

void part_free(struct part *part)
{
    free((void *)part->spec.row_start);
    free((void *)part->spec.after);
    free((void *)part->spec.ids);
    free(part->node);
    free(part->id);
}
