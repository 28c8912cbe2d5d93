/* Generating a block's rows, ghosts, exports and stages, and ordering them by the library's rules.
 */
#include "scaling/block.h"

#include "base/memory.h"
#include "base/sort.h"
#include "topology/boundary_order.h"
#include "topology/priority.h"

static int32_t face_area(const struct block *block, int32_t face)
{
    bool has_neighbour = distance_to(block->ranks, block->rank, face) > 0;
    return has_neighbour ? volume(block->cells) / block->cells[face / 2] : 0;
}

static int32_t direction_of(const struct block *block, int32_t number)
{
    return (block->first_direction + number) ^ (block->reversed ? OCTANTS - 1 : 0);
}

static tdw_status list_neighbours(struct block *block)
{
    tdw_topology *topology = &block->topology;
    TRY(TDW_NEW(topology->neighbour, FACES + 1));
    topology->neighbours = FACES;
    for (int32_t face = 0; face < FACES; face++) {
        topology->neighbour[face].rank = step_to(block->ranks, block->rank, face);
        for (int32_t k = 0; k < block->directions; k++) {
            bool enters = inflow_face(direction_of(block, k), face / 2) == face;
            *(enters ? &topology->dag.ghosts : &topology->export_count[TDW_DIRECT]) +=
                face_area(block, face);
        }
        topology->neighbour[face + 1].first_import[TDW_DIRECT] = topology->dag.ghosts;
        topology->neighbour[face + 1].first_export[TDW_DIRECT] = topology->export_count[TDW_DIRECT];
    }
    return TDW_OK;
}

/* Both sides of a face meet its values in the same order, so counting them numbers them alike. */
static void link_nodes(struct block *block, uint32_t *level)
{
    tdw_topology *topology = &block->topology;
    tdw_dag *dag = &topology->dag;
    int32_t imported[FACES] = {0}, exported[FACES] = {0}, cells = volume(block->cells);
    for (int32_t node = 0; node < dag->nodes; node++) {
        int32_t direction = direction_of(block, node / cells), cell = node % cells;
        for (int32_t axis = 0; axis < AXES; axis++) {
            int32_t in = inflow_face(direction, axis), out = in ^ 1;
            int32_t depth = distance_to(block->cells, cell, in);
            int32_t ranks_upwind = distance_to(block->ranks, block->rank, in);
            topology->stage[node] += ranks_upwind;
            level[node] += (uint32_t)(ranks_upwind * block->cells[axis] + depth + (axis == 0));
            if (depth > 0) {
                dag->slots[topology->edges++] = step_to(block->cells, node, in);
            } else if (ranks_upwind > 0) {
                int32_t ghost = topology->neighbour[in].first_import[TDW_DIRECT] + imported[in]++;
                topology->imports[ghost].reader = node;
                dag->slots[topology->edges++] = dag->nodes + ghost;
            }
            if (depth == block->cells[axis] - 1 && ranks_upwind < block->ranks[axis] - 1) {
                int32_t export =
                    topology->neighbour[out].first_export[TDW_DIRECT] + exported[out]++;
                topology->exports[export].node = node;
                topology->waiting[export] = 1;
            }
        }
        dag->row_start[node + 1] = topology->edges;
    }
}

static tdw_status order_nodes(tdw_topology *topology)
{
    const tdw_dag *dag = &topology->dag;
    int32_t backward = 0, forward = 0;
    for (int32_t node = 0; node < dag->nodes; node++) {
        topology->order[node + 1] = node + 1;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            backward += dag->slots[edge] < node;
            forward += dag->slots[edge] > node && dag->slots[edge] < dag->nodes;
        }
    }
    bool cyclic;
    topology->in_order = forward == 0;
    return forward == 0 ? TDW_OK
                        : tdw_dag_order(dag, backward >= forward, topology->order, &cyclic);
}

/* Each face's exports go in the boundary's order. */
static tdw_status sort_exports(struct block *block, uint32_t *place, uint64_t *keys)
{
    tdw_topology *topology = &block->topology;
    const tdw_boundary *boundary = &topology->boundary;
    int32_t count = topology->export_count[TDW_DIRECT];
    for (int32_t k = 0; k < boundary->count; k++)
        place[boundary->nodes[k]] = (uint32_t)k;
    for (int32_t k = 0; k < count; k++)
        keys[k] =
            (uint64_t)tdw_topology_reader(topology, k) << 32 | place[topology->exports[k].node];
    TRY(tdw_sorted_indices(&block->ghost, count, keys));
    TRY(TDW_NEW(block->due, count));
    for (int32_t k = 0; k < count; k++) {
        uint64_t key = keys[block->ghost[k]];
        topology->exports[k].node = boundary->nodes[(uint32_t)key];
        block->due[k] = (int32_t)(((int64_t)(uint32_t)key << 16) / boundary->count);
        block->ghost[k] -= topology->neighbour[key >> 32].first_export[TDW_DIRECT];
    }
    return TDW_OK;
}

/* `level` gets those of the nodes and ghosts. */
static tdw_status make_rows(struct block *block, uint32_t **level)
{
    tdw_topology *topology = &block->topology;
    int32_t nodes = topology->dag.nodes = volume(block->cells) * block->directions;
    topology->stages = block->ranks[0] + block->ranks[1] + block->ranks[2] - 2;
    TRY(list_neighbours(block));
    int32_t exports = topology->export_count[TDW_DIRECT];
    TRY(TDW_NEW(topology->dag.row_start, nodes + 1));
    TRY(TDW_NEW_RAW(topology->dag.slots, (size_t)nodes * AXES));
    TRY(TDW_NEW(topology->order, nodes + 1));
    TRY(TDW_NEW(topology->stage, nodes));
    TRY(TDW_NEW(topology->exports, exports));
    TRY(TDW_NEW(topology->imports, topology->dag.ghosts));
    TRY(TDW_NEW(topology->waiting, exports));
    TRY(TDW_NEW(*level, nodes + topology->dag.ghosts));
    link_nodes(block, *level);
    for (int32_t ghost = 0; ghost < topology->dag.ghosts; ghost++)
        (*level)[nodes + ghost] = (*level)[topology->imports[ghost].reader] - 1;
    return order_nodes(topology);
}

static tdw_status generate(struct block *block, uint32_t **level, uint64_t **keys)
{
    tdw_topology *topology = &block->topology;
    TRY(make_rows(block, level));
    TRY(TDW_NEW(*keys, topology->export_count[TDW_DIRECT]));
    if (!tdw_topology_is_connected(topology))
        return TDW_OK;
    TRY(tdw_boundary_choose_order(topology, *level));
    return sort_exports(block, *level, *keys);
}

tdw_status block_generate(struct block *block)
{
    uint32_t *level = NULL;
    uint64_t *keys = NULL;
    tdw_status status = generate(block, &level, &keys);
    tdw_free(level);
    tdw_free(keys);
    return status;
}

/* A rank's block of the same graph, yet to be generated. */
static struct block like(const struct block *block, int32_t rank)
{
    return (struct block){.cells = block->cells,
                          .ranks = block->ranks,
                          .rank = rank,
                          .first_direction = block->first_direction,
                          .directions = block->directions};
}

/* Key the ghosts of one face by their stage, and then by when their owner finishes them. */
static tdw_status key_ghosts(const struct block *block, int32_t face, uint64_t *keys)
{
    struct block owner = like(block, step_to(block->ranks, block->rank, face));
    tdw_status status = block_generate(&owner);
    const tdw_topology *topology = &owner.topology;
    for (int32_t k = 0; status == TDW_OK && k < topology->export_count[TDW_DIRECT]; k++)
        if (tdw_topology_reader(topology, k) == (face ^ 1))
            keys[owner.ghost[k]] =
                (uint64_t)topology->stage[topology->exports[k].node] << 16 | (uint64_t)owner.due[k];
    block_free(&owner);
    return status;
}

tdw_status block_order_arrivals(struct block *block)
{
    tdw_topology *topology = &block->topology;
    int32_t ghosts = topology->dag.ghosts, *sorted = NULL;
    uint64_t *keys;
    TRY(TDW_NEW(topology->arrival, ghosts));
    TRY(TDW_NEW(keys, ghosts));
    tdw_status status = TDW_OK;
    for (int32_t face = 0; face < FACES && status == TDW_OK; face++) {
        int32_t first = topology->neighbour[face].first_import[TDW_DIRECT];
        if (first < topology->neighbour[face + 1].first_import[TDW_DIRECT])
            status = key_ghosts(block, face, keys + first);
    }
    if (status == TDW_OK)
        status = tdw_sorted_indices(&sorted, ghosts, keys);
    for (int32_t place = 0; place < ghosts && status == TDW_OK; place++)
        topology->arrival[sorted[place]] = place;
    tdw_free(sorted);
    tdw_free(keys);
    return status;
}

tdw_status block_prioritise(struct block *block, tdw_priority rule)
{
    struct block back = like(block, block->rank);
    uint32_t *b_level = NULL;
    back.reversed = true;
    for (int32_t axis = 0; axis < AXES; axis++)
        back.topology.levels += (int64_t)block->cells[axis] * block->ranks[axis] - (axis > 0);
    block->topology.rule = rule;
    block->topology.prioritised = true;
    tdw_status status = make_rows(&back, &b_level);
    if (status == TDW_OK)
        status = tdw_rank_by_rule(rule, &back.topology, b_level, &block->topology.ranking);
    tdw_free(b_level);
    block_free(&back);
    return status;
}

void block_free(struct block *block)
{
    tdw_topology_free(&block->topology);
    tdw_free(block->ghost);
    tdw_free(block->due);
}
