/* Looking into a topology, and freeing it. */
#include "topology/topology.h"

#include "base/memory.h"
#include "base/sort.h"

tdw_port tdw_topology_import_port(const tdw_topology *topology, int32_t import)
{
    const tdw_import *from = &topology->imports[import];
    int32_t base = topology->base;
    return (tdw_port){.id = from->id,
                      .port = from->port + base,
                      .slot = topology->dag.nodes + import + base,
                      .reader = from->reader + base,
                      .entry = from->entry + base};
}

tdw_port tdw_topology_export_port(const tdw_topology *topology, int32_t export, int32_t buffer)
{
    tdw_export from = topology->exports[export];
    int32_t base = topology->base;
    return (tdw_port){.id = tdw_topology_id(topology, from.node),
                      .port = from.port + base,
                      .slot = from.node + base,
                      .reader = base - 1,
                      .entry = base - 1,
                      .buffer = buffer};
}

tdw_status tdw_topology_count_levels(tdw_topology *topology)
{
    if (topology->levels > 0 || topology->dag.nodes == 0)
        return TDW_OK;
    return tdw_dag_levels(&topology->dag, topology->order, &topology->levels);
}

#define DROP(array) (tdw_free(array), (array) = NULL)

void tdw_topology_discard_rows(tdw_topology *topology)
{
    tdw_free(topology->lent_row_start ? NULL : topology->dag.row_start);
    tdw_free(topology->lent_slots ? NULL : topology->dag.slots);
    topology->dag.row_start = topology->dag.slots = NULL;
    DROP(topology->order);
    topology->in_order = false;
    DROP(topology->weights);
    DROP(topology->waiting);
    DROP(topology->stage);
    DROP(topology->arrival);
    DROP(topology->boundary.nodes);
    DROP(topology->boundary.starts_slab);
    DROP(topology->based_row_start);
    DROP(topology->based_slots);
    tdw_ranking_free(&topology->ranking);
}

void tdw_ids_release(tdw_ids *ids)
{
    if (!ids || --ids->users > 0)
        return;
    tdw_free(ids->lent ? NULL : ids->of_node);
    tdw_free(ids);
}

void tdw_topology_free(tdw_topology *topology)
{
    tdw_topology_discard_rows(topology);
    tdw_ids_release(topology->ids);
    tdw_free(topology->neighbour);
    tdw_free(topology->imports);
    tdw_free(topology->exports);
    tdw_free(topology->lagged_value);
    tdw_free(topology->reversed_entries);
    *topology = (tdw_topology){0};
}

int64_t tdw_topology_bytes(const tdw_topology *topology)
{
    const void *const arrays[] = {topology->lent_row_start ? NULL : topology->dag.row_start,
                                  topology->lent_slots ? NULL : topology->dag.slots,
                                  topology->order,
                                  topology->weights,
                                  topology->ranking.position,
                                  topology->ranking.item,
                                  topology->neighbour,
                                  topology->imports,
                                  topology->exports,
                                  topology->lagged_value,
                                  topology->waiting,
                                  topology->stage,
                                  topology->arrival,
                                  topology->boundary.nodes,
                                  topology->boundary.starts_slab,
                                  topology->based_row_start,
                                  topology->based_slots,
                                  topology->reversed_entries};
    const tdw_ids *ids = topology->ids;
    int64_t bytes = !ids || ids->lent ? 0 : tdw_allocated(ids->of_node) / ids->users;
    for (size_t k = 0; k < TDW_COUNT(arrays); k++)
        bytes += tdw_allocated(arrays[k]);
    return bytes;
}

static bool pattern_is_valid(const tdw_topology *topology)
{
    const tdw_neighbour *neighbour = topology->neighbour, *end = neighbour + topology->neighbours;
    if (topology->neighbours == 0)
        return tdw_topology_imports(topology) == 0 &&
               tdw_topology_first_lagged_value(topology) == 0;
    bool valid = end->first_import[TDW_DIRECT] == topology->dag.ghosts &&
                 end->first_import[TDW_LAGGED] == tdw_topology_imports(topology) &&
                 end->first_export[TDW_DIRECT] == topology->export_count[TDW_DIRECT] &&
                 end->first_export[TDW_LAGGED] == tdw_topology_first_lagged_value(topology);
    for (; neighbour < end; neighbour++)
        for (tdw_edge_kind kind = 0; kind < TDW_EDGE_KINDS; kind++) {
            valid &= neighbour + 1 == end || neighbour[0].rank < neighbour[1].rank;
            for (int32_t k = neighbour->first_import[kind]; k < neighbour[1].first_import[kind];
                 k++)
                valid &= topology->imports[k].owner == neighbour->rank;
            for (int32_t k = neighbour->first_export[kind]; k < neighbour[1].first_export[kind];
                 k++)
                valid &= tdw_dag_is_node(&topology->dag, topology->exports[k].node) &&
                         topology->exports[k].port < topology->ports;
        }
    return valid;
}

bool tdw_topology_is_valid(const tdw_topology *topology)
{
    const tdw_dag *dag = &topology->dag;
    bool valid = pattern_is_valid(topology);
    for (int32_t k = 0; k < tdw_topology_imports(topology); k++)
        valid &=
            dag->slots[dag->row_start[topology->imports[k].reader] + topology->imports[k].entry] ==
            dag->nodes + k;
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t slot = dag->slots[edge];
            valid &= slot >= TDW_NO_SLOT && slot < dag->nodes + tdw_topology_imports(topology);
            if (tdw_dag_is_node(dag, slot))
                valid &= (!topology->in_order || slot < node) &&
                         (!topology->stage || topology->stage[slot] <= topology->stage[node]);
        }
    return valid;
}

tdw_status tdw_ranking_create(tdw_ranking *ranking, const uint64_t *keys, int32_t count)
{
    bool in_order = true;
    for (int32_t item = 1; item < count; item++)
        in_order &= keys[item - 1] <= keys[item];
    if (in_order)
        return TDW_OK;
    TRY(tdw_sorted_indices(&ranking->item, count, keys));
    TRY(TDW_NEW_RAW(ranking->position, count));
    for (int32_t position = 0; position < count; position++)
        ranking->position[ranking->item[position]] = position;
    return TDW_OK;
}

void tdw_ranking_free(tdw_ranking *ranking)
{
    DROP(ranking->position);
    DROP(ranking->item);
}
