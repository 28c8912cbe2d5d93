/* Each rank spreads values as far as it can, and then the ranks swap what changed at their borders.
 * The least values go first, so that a vertex changes at most once in each such step. */
#include "topology/propagation.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(tdw_seed) == 2 * sizeof(int64_t), "seeds travel as records");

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
    return tdw_network_list_successors(network);
}

void tdw_network_free(tdw_network *network)
{
    tdw_free(network->dag.slots);
    tdw_successors_free(&network->successors);
    tdw_free(network->colour);
    tdw_free(network->changed);
}

/* Until the updates have room, this only counts. */
static void add_update(tdw_records *updates, int32_t rank, int32_t number, uint64_t value)
{
    if (updates->words)
        *(tdw_seed *)tdw_records_add(updates, rank) = (tdw_seed){value, number};
    else
        updates->count++;
}

/* Address the changed vertices' values to their ghosts, or upstream to their owners. */
static void address_updates(const tdw_network *network, tdw_direction direction,
                            const uint64_t *values, tdw_records *updates)
{
    const tdw_topology *topology = network->topology;
    for (int32_t k = 0; k < network->changes && tdw_topology_is_connected(topology); k++) {
        int32_t vertex = network->changed[k], ghost = vertex - network->dag.nodes;
        if (direction == TDW_UPSTREAM && ghost >= 0) {
            int32_t rank = topology->imports[ghost].owner;
            const tdw_neighbour *owner =
                &topology->neighbour[tdw_topology_find_neighbour(topology, rank)];
            add_update(updates, rank, ghost - owner->first_import[TDW_DIRECT], values[vertex]);
        }
        tdw_adjacent after = tdw_network_adjacent(network, vertex, TDW_DOWNSTREAM);
        while (direction == TDW_DOWNSTREAM && after.end > after.next && *--after.end < 0) {
            const tdw_neighbour *reader =
                &topology->neighbour[tdw_topology_reader(topology, ~*after.end)];
            add_update(updates, reader->rank, ~*after.end - reader->first_export[TDW_DIRECT],
                       values[vertex]);
        }
    }
}

/* Collective. Afterwards each record is a seed for one of this rank's vertices. */
static tdw_status swap_updates(tdw_network *network, tdw_status status, tdw_direction direction,
                               const uint64_t *values, tdw_records *updates)
{
    const tdw_topology *topology = network->topology;
    tdw_records_free(updates);
    if (status == TDW_OK) {
        address_updates(network, direction, values, updates);
        status = tdw_records_create(updates, updates->count, 2);
    }
    if (status == TDW_OK)
        address_updates(network, direction, values, updates);
    TRY(tdw_exchange(network->comm, status, updates));
    const tdw_neighbour *sender = topology->neighbour;
    for (int32_t k = 0; k < updates->count; k++) {
        while (sender->rank != updates->rank[k])
            sender++;
        int64_t *vertex = &((tdw_seed *)updates->words)[k].vertex;
        *vertex = direction == TDW_DOWNSTREAM
                      ? network->dag.nodes + sender->first_import[TDW_DIRECT] + *vertex
                      : topology->exports[sender->first_export[TDW_DIRECT] + *vertex].node;
    }
    return TDW_OK;
}

tdw_status tdw_network_share(tdw_network *network, tdw_status status, uint64_t *values)
{
    tdw_records updates = {0};
    for (network->changes = 0; status == TDW_OK && network->changes < network->dag.nodes;
         network->changes++)
        network->changed[network->changes] = network->changes;
    status = swap_updates(network, status, TDW_DOWNSTREAM, values, &updates);
    for (int32_t k = 0; k < updates.count && status == TDW_OK; k++) {
        const tdw_seed *update = &((const tdw_seed *)updates.words)[k];
        values[update->vertex] = update->value;
    }
    tdw_records_free(&updates);
    return status;
}

/* A breadth-first search that each seed joins when its value comes up. */
static void spread(tdw_network *network, tdw_direction direction, uint64_t step,
                   const tdw_seed *seed, int32_t count, uint64_t *values)
{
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
    network->changes = tail;
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = ((const tdw_seed *)left)->value, b = ((const tdw_seed *)right)->value;
    return (a > b) - (a < b);
}

tdw_status tdw_network_propagate(tdw_network *network, tdw_status status, tdw_direction direction,
                                 uint64_t step, const tdw_seed *seeds, int32_t count,
                                 uint64_t *values)
{
    tdw_records updates = {0};
    if (status == TDW_OK) {
        memset(values, 0xff, (size_t)network->vertices * sizeof *values);
        spread(network, direction, step, seeds, count, values);
    }
    for (int64_t travelling = 1; travelling > 0;) {
        if ((status = swap_updates(network, status, direction, values, &updates)) != TDW_OK)
            break;
        travelling = updates.count;
        if ((status = tdw_comm_combine(network->comm, &travelling, 1, MPI_SUM)) != TDW_OK)
            break;
        qsort(updates.words, (size_t)updates.count, sizeof(tdw_seed), by_value);
        spread(network, direction, step, (const tdw_seed *)updates.words, updates.count, values);
    }
    tdw_records_free(&updates);
    return status;
}
