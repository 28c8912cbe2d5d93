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

static bool move_nodes(const struct layout *layout, struct kernel_node *nodes, int32_t count)
{
    struct kernel_node *moved = NULL;
    CHECK(ALLOCATE(moved, count));
    for (int32_t place = 0; place < count; place++) {
        moved[place] = nodes[layout->node_at[place]];
        for (int face = 0; face < 4; face++)
            if (moved[place].upwind[face] < count)
                moved[place].upwind[face] = layout->place_of[moved[place].upwind[face]];
    }
    memcpy(nodes, moved, (size_t)count * sizeof *nodes);
    free(moved);
    return true;
}

bool layout_create(tdw_graph *graph, kernel_function *kernel, struct kernel_data *data,
                   struct layout *layout)
{
    int32_t count = data->node_count;
    *layout = (struct layout){.kernel = kernel, .data = data};
    CHECK(ALLOCATE(layout->node_at, count) && ALLOCATE(layout->place_of, count));
    CHECK(succeeded(tdw_graph_order(graph, layout->node_at)));
    for (int32_t place = 0; place < count; place++)
        layout->place_of[layout->node_at[place]] = place;
    return move_nodes(layout, data->nodes, count) &&
           succeeded(tdw_graph_carry_packed(graph, (int64_t)record_bytes(data), pack_psi,
                                            unpack_psi, layout));
}

/* Whether a batch is one piece of the plan, as it is unless the library has changed its mind. */
static bool is_in_place(const struct layout *layout, const tdw_batch *batch, int32_t first)
{
    return batch->count <= layout->data->node_count - first &&
           memcmp(batch->nodes, &layout->node_at[first],
                  (size_t)batch->count * sizeof *batch->nodes) == 0;
}

int layout_run_batch(void *context, const tdw_batch *batch)
{
    const struct layout *layout = context;
    int32_t first = layout->place_of[batch->nodes[0]];
    if (is_in_place(layout, batch, first))
        layout->kernel(layout->data, first, batch->count);
    else
        TDW_FOR_EACH_NODE(node, batch)
            layout->kernel(layout->data, layout->place_of[node], 1);
    return 0;
}

void layout_free(struct layout *layout)
{
    free(layout->node_at);
    free(layout->place_of);
}
