/* Random graphs with ports and lagged edges, whose rows are given in any of the spec's forms. */
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "support/model.h"

struct sample {
    tdw_graph_spec spec;
    int32_t ports;
    uint64_t id_sum; /* over all ranks, of sample_term() */

    struct part part;
    int32_t *row_start_32, *after_32, *entry_ports;
    uint8_t *lagged;
    double *weights;

    /* Once it has its graph. */
    tdw_graph *graph;
    tdw_graph_info info;
    tdw_port *described; /* by tdw_graph_ports() */
    int32_t *slot;       /* per entry, from 0, or -1 where it is no edge */
};

/* This rank's rows of a model. Edges that do not come from a lower node are lagged. `seed` is the
 * same on every rank, here and below. */
void sample_describe(struct sample *sample, const struct model *model, struct layout layout,
                     int32_t ports, uint64_t seed);

/* Take over the graph of those rows, and check its slots and ports. */
void sample_adopt(struct sample *sample, tdw_graph *graph);

/* Create that graph, and adopt it. */
void sample_build(struct sample *sample, tdw_runtime *runtime);

/* A model in which, if it `lags`, some edges come from any node. */
struct model sample_model(uint64_t *seed, int32_t nodes, bool lags);

/* Describe and build a random graph of up to `most_nodes`. */
void sample_create(struct sample *sample, tdw_runtime *runtime, uint64_t *seed, int32_t most_nodes);

/* Make this rank run the graph in a random way from now on. */
void sample_force_any_way(const struct sample *sample, uint64_t *own_seed);

void sample_free(struct sample *sample);

static inline int64_t sample_id(const struct sample *sample, int32_t row)
{
    return sample->part.id[sample->part.node[row]];
}

static inline int64_t sample_row_start(const struct sample *sample, int32_t row)
{
    return sample->part.spec.row_start[row] - sample->spec.base;
}

/* From 0, or -1 where the entry is no edge. */
static inline int32_t sample_port(const struct sample *sample, int64_t entry)
{
    return sample->entry_ports[entry] - sample->spec.base;
}

/* What a node adds to a fold. */
static inline uint64_t sample_term(int64_t id)
{
    return (uint64_t)id % 1000003 + 1;
}

#endif
