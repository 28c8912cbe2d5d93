/* Filling in a topology as graph creation would. */
#include "plan/topology.h"

#include "base/memory.h"
#include "topology/boundary_order.h"

#include <stdlib.h>

static void copy_rows(const struct model *model, int32_t kept, tdw_topology *topology)
{
    tdw_dag *dag = &topology->dag;
    assert_ok(TDW_NEW(dag->row_start, dag->nodes + 1));
    assert_ok(TDW_NEW(dag->slots, model->row_start[kept] * (dag->nodes / kept)));
    assert_ok(TDW_NEW(topology->order, dag->nodes + 1));
    for (int32_t node = 0; node < dag->nodes; node++) {
        int32_t row = node % kept;
        for (int64_t edge = model->row_start[row]; edge < model->row_start[row + 1]; edge++)
            dag->slots[topology->edges++] = node - row + model->after[edge];
        dag->row_start[node + 1] = topology->edges;
        topology->order[node + 1] = node + 1;
    }
}

static void list_exports(const struct model *model, int32_t kept, tdw_topology *topology)
{
    int32_t nodes = topology->dag.nodes, count = 0;
    int32_t *readers = zeroed(model->nodes, sizeof *readers);
    for (int64_t edge = model->row_start[kept]; edge < model->row_start[model->nodes]; edge++)
        readers[model->after[edge]]++;
    assert_ok(TDW_NEW(topology->exports, nodes));
    assert_ok(TDW_NEW(topology->waiting, nodes));
    assert_ok(TDW_NEW(topology->neighbour, 2));
    for (int32_t node = 0; node < nodes; node++)
        if (readers[node % kept] > 0) {
            topology->waiting[count] = readers[node % kept];
            topology->exports[count++].node = node;
        }
    topology->neighbours = topology->neighbour->rank = 1;
    topology->export_count[TDW_DIRECT] = topology->neighbour[1].first_export[TDW_DIRECT] = count;
    free(readers);
}

static void order_boundary(tdw_topology *topology)
{
    const tdw_dag *dag = &topology->dag;
    uint32_t *level = zeroed(dag->nodes, sizeof *level);
    for (int32_t node = 0; node < dag->nodes; node++) {
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            level[node] = TDW_MAX(level[node], level[dag->slots[edge]]);
        level[node]++;
    }
    topology->stages = 2;
    assert_ok(TDW_NEW(topology->stage, dag->nodes));
    assert_ok(tdw_boundary_choose_order(topology, level));
    free(level);
}

tdw_topology topology_of_first(const struct model *model, int32_t kept, int32_t copies)
{
    tdw_topology topology = {.dag = {.nodes = kept * copies}, .in_order = true};
    copy_rows(model, kept, &topology);
    if (kept < model->nodes) {
        list_exports(model, kept, &topology);
        order_boundary(&topology);
    }
    return topology;
}
