/* Whole graphs that every rank generates alike, and each rank's part of them. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "support/support.h"

/* Unless it is meant to have cycles, a node runs only after lower ones. */
struct model {
    int32_t nodes;
    int64_t *row_start;
    int32_t *after;
};

/* Build a model row by row: add a node, then its predecessors. */
struct model model_create(int64_t most_nodes, int64_t most_edges);
void model_add_node(struct model *model);
void model_add_edge(struct model *model, int64_t after);
void model_free(struct model *model);

/* Up to `degree` predecessors among the `reach` nodes before, unsorted and with repeats. */
struct model model_random(uint64_t *seed, int32_t nodes, int32_t degree, int32_t reach);
struct model model_grid(int32_t width, int32_t height, int32_t depth);
struct model model_tree(int32_t nodes);
struct model model_layers(uint64_t *seed, int32_t width, int32_t layers);

enum partition { BLOCKS, CYCLIC, SCATTERED, LAST_RANK_ONLY, CYCLIC_DOWN, PARTITIONS };
enum naming { BY_RANK, BY_NUMBER, SPARSE, NAMINGS };

struct layout {
    enum partition partition;
    enum naming naming;
    bool shuffled; /* the rows, so that their order is not topological */
    int32_t base;
};

struct layout layout_random(uint64_t *seed);

struct part {
    tdw_graph_spec spec;
    int32_t *node; /* per row */
    int64_t *id;   /* per node of the model */
};

struct part part_create(const struct model *model, struct layout layout, uint64_t seed, int rank,
                        int ranks);
void part_free(struct part *part);

#endif
