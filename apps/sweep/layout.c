/* Storing the nodes in the order of the graph's plan. */
#include "sweep/layout.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

static size_t record_bytes(const struct kernel_data *data)
{
    return 4 * (size_t)data->groups * sizeof(double);
}

static double *psi_at(const struct kernel_data *data, int64_t place)
{
    return data->psi + 4 * place * data->groups;
}

static int pack_psi(void *context, int32_t node, void *payload)
{
    const struct layout *layout = context;
    memcpy(payload, psi_at(layout->data, layout->place_of[node]), record_bytes(layout->data));
    return 0;
}

static int unpack_psi(void *context, int32_t slot, const void *payload)
{
    const struct layout *layout = context;
    memcpy(psi_at(layout->data, slot), payload, record_bytes(layout->data));
    return 0;
}

static bool move_nodes(const int32_t *node_at, int32_t *place_of, struct kernel_node *nodes,
                       int32_t count)
{
    struct kernel_node *moved = NULL;
    CHECK(ALLOCATE(moved, count));
    for (int32_t place = 0; place < count; place++)
        place_of[node_at[place]] = place;
    for (int32_t place = 0; place < count; place++) {
        moved[place] = nodes[node_at[place]];
        for (int face = 0; face < 4; face++)
            if (moved[place].upwind[face] < count)
                moved[place].upwind[face] = place_of[moved[place].upwind[face]];
    }
    memcpy(nodes, moved, (size_t)count * sizeof *nodes);
    free(moved);
    return true;
}

bool layout_create(tdw_graph *graph, kernel_function *kernel, struct kernel_data *data,
                   struct layout *layout)
{
    int32_t count = data->node_count, *node_at = NULL;
    *layout = (struct layout){.kernel = kernel, .data = data};
    bool fine = ALLOCATE(node_at, count) && ALLOCATE(layout->place_of, count) &&
                succeeded(tdw_graph_order(graph, node_at)) &&
                move_nodes(node_at, layout->place_of, data->nodes, count);
    free(node_at);
    return fine && succeeded(tdw_graph_carry_packed(graph, (int64_t)record_bytes(data), pack_psi,
                                                    unpack_psi, layout));
}

int layout_run_batch(void *context, const tdw_batch *batch)
{
    const struct layout *layout = context;
    layout->kernel(layout->data, layout->place_of[batch->nodes[0]], batch->count);
    return 0;
}

void layout_free(struct layout *layout)
{
    free(layout->place_of);
}
