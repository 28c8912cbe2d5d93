/* Each rank spreads values as far as it can, tells its neighbours what changed at its border, and
 * goes on with what they tell it. The least values go first, so that a vertex changes at most once
 * in each such step. */
#include "topology/propagation.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

tdw_status tdw_network_list_successors(tdw_network *network)
{
    tdw_successors_free(&network->successors);
    return tdw_dag_transpose(&network->dag, network->topology->exports,
                             network->topology->export_count[TDW_DIRECT], &network->successors);
}

tdw_status tdw_network_create(tdw_network *network, tdw_comm *comm, const tdw_topology *topology)
{
    const tdw_dag *dag = &topology->dag;
    *network = (tdw_network){
        .comm = comm, .topology = topology, .dag = *dag, .vertices = dag->nodes + dag->ghosts};
    TRY(TDW_NEW_RAW(network->dag.slots, tdw_dag_entries(dag)));
    memcpy(network->dag.slots, dag->slots, (size_t)tdw_dag_entries(dag) * sizeof *dag->slots);
    TRY(TDW_NEW_RAW(network->changed, network->vertices));
    TRY(TDW_NEW_RAW(network->colour, network->vertices));
    for (int32_t vertex = 0; vertex < network->vertices; vertex++)
        network->colour[vertex] = 1;
    TRY(tdw_border_create(&network->border, topology));
    return tdw_network_list_successors(network);
}

void tdw_network_free(tdw_network *network)
{
    tdw_free(network->dag.slots);
    tdw_successors_free(&network->successors);
    tdw_free(network->colour);
    tdw_free(network->changed);
    tdw_border_free(&network->border);
}

/* Deal with seeds that other ranks sent. */
typedef void seed_taker(tdw_network *network, uint64_t step, tdw_seed *seeds, int32_t count,
                        uint64_t *values);

/* Pass the changes at the border on, until no rank has any. */
static tdw_status settle(tdw_network *network, seed_taker *take, uint64_t step, uint64_t *values)
{
    tdw_border *border = &network->border;
    tdw_diffusion diffusion = tdw_diffusion_start(network->comm);
    while (!diffusion.has_ended) {
        bool has_more;
        int32_t count;
        TRY(tdw_border_send(border, &diffusion, values, &has_more));
        TRY(tdw_border_receive(border, &diffusion, &count));
        if (count > 0)
            take(network, step, border->inbox, count, values);
        else
            TRY(tdw_diffusion_pause(&diffusion, has_more));
    }
    return network->comm->ranks > 1
               ? tdw_comm_wait(network->comm, network->topology->neighbours, border->sending)
               : TDW_OK;
}

static void copy_seeds(tdw_network *network, uint64_t step, tdw_seed *seeds, int32_t count,
                       uint64_t *values)
{
    (void)network, (void)step;
    for (int32_t k = 0; k < count; k++)
        values[seeds[k].vertex] = seeds[k].value;
}

tdw_status tdw_network_share(tdw_network *network, tdw_status status, uint64_t *values)
{
    TRY(tdw_comm_agree(network->comm, status));
    network->border.direction = TDW_DOWNSTREAM;
    for (int32_t link = 0; link < network->topology->export_count[TDW_DIRECT]; link++)
        tdw_border_note_change(&network->border, link);
    return settle(network, copy_seeds, 0, values);
}

/* Exports are the complements at the end of a node's successors. */
static void note_change(tdw_network *network, int32_t vertex)
{
    tdw_border *border = &network->border;
    if (border->direction == TDW_UPSTREAM) {
        if (vertex >= network->dag.nodes)
            tdw_border_note_change(border, vertex - network->dag.nodes);
        return;
    }
    tdw_adjacent after = tdw_network_adjacent(network, vertex, TDW_DOWNSTREAM);
    while (after.end > after.next && *--after.end < 0)
        tdw_border_note_change(border, ~*after.end);
}

/* A breadth-first search that each seed joins when its value comes up. */
static void spread(tdw_network *network, uint64_t step, const tdw_seed *seed, int32_t count,
                   uint64_t *values)
{
    const tdw_direction direction = network->border.direction;
    int32_t *queue = network->changed, head = 0, tail = 0;
    for (const tdw_seed *end = seed + count; seed < end || head < tail;) {
        if (head == tail || (seed < end && seed->value <= values[queue[head]])) {
            if (network->colour[seed->vertex] != 0 && seed->value < values[seed->vertex])
                values[queue[tail++] = (int32_t)seed->vertex] = seed->value;
            seed++;
            continue;
        }
        int32_t vertex = queue[head++];
        uint64_t value = values[vertex] + step;
        for (tdw_adjacent other = tdw_network_adjacent(network, vertex, direction);
             other.next < other.end; other.next++)
            if (tdw_network_joins(network, vertex, *other.next) && value < values[*other.next])
                values[queue[tail++] = *other.next] = value;
    }
    for (int32_t k = 0; k < tail && network->border.links > 0; k++)
        note_change(network, queue[k]);
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = ((const tdw_seed *)left)->value, b = ((const tdw_seed *)right)->value;
    return (a > b) - (a < b);
}

static void spread_seeds(tdw_network *network, uint64_t step, tdw_seed *seeds, int32_t count,
                         uint64_t *values)
{
    qsort(seeds, (size_t)count, sizeof *seeds, by_value);
    spread(network, step, seeds, count, values);
}

tdw_status tdw_network_propagate(tdw_network *network, tdw_direction direction, uint64_t step,
                                 const tdw_seed *seeds, int32_t count, uint64_t *values)
{
    TRY(tdw_comm_agree(network->comm, TDW_OK));
    network->border.direction = direction;
    memset(values, 0xff, (size_t)network->vertices * sizeof *values);
    spread(network, step, seeds, count, values);
    return settle(network, spread_seeds, step, values);
}
