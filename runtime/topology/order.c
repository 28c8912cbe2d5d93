/* Putting a rank's nodes in a topological order, as near to that of the rows as it can be. */
#include "topology/draft.h"

static bool has_loop(const tdw_dag *dag)
{
    bool found = false;
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            found |= dag->slots[edge] == node;
    return found;
}

tdw_status tdw_draft_order_nodes(tdw_draft *draft)
{
    tdw_topology *topology = draft->topology;
    int32_t nodes = topology->dag.nodes, backward = draft->backward_edges;
    int32_t forward = draft->forward_edges;
    draft->slope |= (backward > 0 ? TDW_FROM_LOWER : 0U) | (forward > 0 ? TDW_FROM_HIGHER : 0U);
    topology->in_order = forward == 0 && draft->slope != TDW_FROM_HIGHER;
    if (!topology->in_order && backward == 0 && !has_loop(&topology->dag)) {
        for (int32_t k = 0; k < nodes; k++)
            topology->order[k] = nodes - 1 - k;
    } else if (!topology->in_order) {
        draft->slope = TDW_EITHER_WAY;
        TRY(tdw_dag_order(&topology->dag, backward >= forward, topology->order, &draft->cyclic));
        for (int32_t k = 0; k < nodes && draft->cyclic; k++)
            topology->order[k] = k;
    }
    if (!draft->ids_ascend)
        draft->slope = TDW_EITHER_WAY;
    return TDW_OK;
}
