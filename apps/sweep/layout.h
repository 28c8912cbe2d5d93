/* Storing the nodes in the order of the graph's plan. Across ranks that order is far from the one
 * they were numbered in, and the kernel is twice as fast if it streams through memory. */
#ifndef SWEEP_LAYOUT_H
#define SWEEP_LAYOUT_H

#include "sweep/kernel.h"

#include <tideway.h>

struct layout {
    kernel_function *kernel;
    const struct kernel_data *data;
    int32_t *place_of; /* From the graph's numbers to the kernel's. */
};

/* Renumber data->nodes, and make the graph carry psi from and to its new places. Ghosts and lagged
 * slots keep theirs. The layout needs layout_free() even if this fails. */
bool layout_create(tdw_graph *graph, kernel_function *kernel, struct kernel_data *data,
                   struct layout *layout);

/* The body of a graph whose plan is fixed. Its context is the layout. */
tdw_graph_body layout_run_batch;

void layout_free(struct layout *layout);

#endif
