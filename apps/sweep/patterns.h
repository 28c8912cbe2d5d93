/* The sweep's graphs. Directions that enter every cell through the same faces have one *pattern*,
 * and share its graph. A node is a cell, a port is a face, and a cell runs after those upwind. */
#ifndef SWEEP_PATTERNS_H
#define SWEEP_PATTERNS_H

#include "sweep/domain.h"
#include "sweep/kernel.h"

#include <tideway.h>

struct sweep_spec {
    tdw_runtime *runtime;
    const struct domain *domain;
    const struct kernel_data *data;
    const struct quadrature *quadrature;
    tdw_priority priority;
    int32_t most_open; /* The directions whose angular flux a rank keeps at once: at least 1. */
    bool plain_loop;   /* Run the cells in order on this thread, to measure what the graphs gain. */
};

struct pattern {
    int32_t direction;                   /* The first that has it. */
    uint32_t *inflow;                    /* Each cell's inflow word. */
    int32_t incoming;                    /* The records that those refer to. */
    int32_t *record_of;                  /* For each ghost and lagged slot, its incoming record. */
    int32_t lagged_values, *lagged_cell; /* Faces that a cycle is cut at, and whose they are. */
};

struct patterns {
    int32_t count, *of_direction;
    struct pattern *items;
    tdw_graph **graphs;
    int64_t levels; /* The most that a graph has. */
    int64_t bytes;  /* What this rank's graphs hold. */
};

/* Collective. They need patterns_destroy() even if this fails. */
bool patterns_create(const struct sweep_spec *spec, struct patterns *patterns);

/* Collective. */
void patterns_destroy(struct patterns *patterns);

#endif
