/* Components that lie within a rank are found there, by Kosaraju's two searches. The rest are found
 * by refining colours.
 *
 * Each node has a random label. In a round it learns the least label that reaches it, and the
 * least that it reaches, through nodes of its colour. Nodes of one component learn the same two,
 * so those go into its new colour. Once a round separates no edge's ends, each colour's least
 * node reaches the rest and is reached by them. That takes a logarithmic number of rounds. */
#include "topology/components.h"

#include "base/memory.h"
#include "base/sort.h"

#include <string.h>

/* A cycle through other ranks holds only nodes that are both fed by a ghost and feed an export. */
enum { FED = 1, FEEDS = 2, OPEN = FED | FEEDS, SEEN = 4, SETTLED = 8 };

struct finder {
    tdw_network *network;
    uint8_t *state;     /* per vertex */
    uint64_t *label[2]; /* per direction and vertex */
    int32_t *nodes, *progress;
    tdw_seed *seeds;
};

static uint64_t own_label(const tdw_network *network, int32_t node)
{
    return tdw_mix((uint64_t)tdw_topology_id(network->topology, node));
}

static void flag_reached(struct finder *finder, int32_t start, tdw_direction direction,
                         uint8_t flag)
{
    const tdw_network *network = finder->network;
    int32_t *stack = network->changed, count = 0;
    if (finder->state[start] & (flag | SETTLED))
        return;
    for (finder->state[stack[count++] = start] |= flag; count > 0;)
        for (tdw_adjacent other = tdw_network_adjacent(network, stack[--count], direction);
             other.next < other.end; other.next++)
            if (tdw_network_joins(network, start, *other.next) &&
                !(finder->state[*other.next] & flag))
                finder->state[stack[count++] = *other.next] |= flag;
}

static bool is_local(const struct finder *finder, int32_t vertex)
{
    return vertex < finder->network->dag.nodes && (finder->state[vertex] & OPEN) != OPEN &&
           !(finder->state[vertex] & SETTLED);
}

/* List the local nodes as a search downstream finishes them. */
static int32_t list_by_finish(struct finder *finder)
{
    const tdw_network *network = finder->network;
    int32_t *stack = network->changed, listed = 0;
    for (int32_t root = 0; root < network->dag.nodes; root++) {
        int32_t count = is_local(finder, root) && !(finder->state[root] & SEEN);
        for (stack[0] = root; count > 0;) {
            int32_t node = stack[count - 1];
            if (!(finder->state[node] & SEEN))
                finder->progress[node] = network->successors.start[node];
            finder->state[node] |= SEEN;
            if (finder->progress[node] == network->successors.start[node + 1]) {
                finder->nodes[listed++] = stack[--count];
                continue;
            }
            int32_t other = network->successors.list[finder->progress[node]++];
            if (tdw_network_joins(network, node, other) && is_local(finder, other) &&
                !(finder->state[other] & SEEN))
                stack[count++] = other;
        }
    }
    return listed;
}

/* What a search upstream from the last unsettled node finds is one component. */
static void settle_component(struct finder *finder, int32_t root)
{
    tdw_network *network = finder->network;
    int32_t *members = network->changed, count = 0;
    bool has_edge = false;
    finder->state[members[count++] = root] |= SETTLED;
    for (int32_t k = 0; k < count; k++)
        for (tdw_adjacent other = tdw_network_adjacent(network, members[k], TDW_UPSTREAM);
             other.next < other.end; other.next++) {
            has_edge |= *other.next == root;
            if (tdw_network_joins(network, root, *other.next) && is_local(finder, *other.next))
                finder->state[members[count++] = *other.next] |= SETTLED;
        }
    uint64_t colour = has_edge ? tdw_mix(network->colour[root] ^ own_label(network, root)) | 1 : 0;
    for (int32_t k = 0; k < count; k++)
        network->colour[members[k]] = colour;
}

static void settle_local_components(struct finder *finder)
{
    const tdw_network *network = finder->network;
    for (int32_t vertex = 0; vertex < network->vertices; vertex++)
        finder->state[vertex] = network->colour[vertex] ? finder->state[vertex] & SETTLED : SETTLED;
    for (int32_t ghost = network->dag.nodes; ghost < network->vertices; ghost++)
        flag_reached(finder, ghost, TDW_DOWNSTREAM, FED);
    for (int32_t k = 0; k < network->topology->export_count[TDW_DIRECT]; k++)
        flag_reached(finder, network->topology->exports[k].node, TDW_UPSTREAM, FEEDS);
    for (int32_t k = list_by_finish(finder) - 1; k >= 0; k--)
        if (is_local(finder, finder->nodes[k]))
            settle_component(finder, finder->nodes[k]);
}

static tdw_status list_seeds(struct finder *finder, int32_t *count)
{
    *count = 0;
    for (int32_t node = 0; node < finder->network->dag.nodes; node++)
        if (!(finder->state[node] & SETTLED)) {
            finder->label[0][node] = own_label(finder->network, node);
            finder->nodes[(*count)++] = node;
        }
    TRY(tdw_sort_by_key(finder->nodes, *count, finder->label[0]));
    for (int32_t k = 0; k < *count; k++)
        finder->seeds[k] = (tdw_seed){finder->label[0][finder->nodes[k]], finder->nodes[k]};
    return TDW_OK;
}

static tdw_status refine(struct finder *finder)
{
    tdw_network *network = finder->network;
    int32_t seeds;
    settle_local_components(finder);
    TRY(tdw_network_share(network, list_seeds(finder, &seeds), network->colour));
    for (tdw_direction way = TDW_DOWNSTREAM; way <= TDW_UPSTREAM; way++)
        TRY(tdw_network_propagate(network, way, 0, finder->seeds, seeds, finder->label[way]));
    for (int32_t k = 0; k < seeds; k++) {
        int32_t node = finder->nodes[k];
        uint64_t mixed = tdw_mix(network->colour[node] + finder->label[TDW_DOWNSTREAM][node]);
        network->colour[node] = tdw_mix(mixed + finder->label[TDW_UPSTREAM][node]) | 1;
    }
    return tdw_network_share(network, TDW_OK, network->colour);
}

static tdw_status allocate(struct finder *finder)
{
    const tdw_network *network = finder->network;
    TRY(TDW_NEW(finder->state, network->vertices));
    for (tdw_direction way = TDW_DOWNSTREAM; way <= TDW_UPSTREAM; way++)
        TRY(TDW_NEW_RAW(finder->label[way], network->vertices));
    TRY(TDW_NEW_RAW(finder->nodes, network->dag.nodes));
    TRY(TDW_NEW_RAW(finder->progress, network->dag.nodes));
    return TDW_NEW_RAW(finder->seeds, network->dag.nodes);
}

static tdw_status refine_until_stable(struct finder *finder, int64_t *edges)
{
    const tdw_network *network = finder->network;
    for (int64_t before = -1, rounds = 0;; before = *edges, rounds++) {
        *edges = 0;
        for (int32_t node = 0; node < network->dag.nodes; node++)
            TDW_FOR_EACH_EDGE(edge, network->dag.row_start, node)
                *edges += tdw_network_joins(network, node, network->dag.slots[edge]);
        TRY(tdw_comm_combine(network->comm, edges, 1, MPI_SUM));
        if (*edges == before || *edges == 0 || (rounds > 0 && network->comm->ranks == 1))
            return TDW_OK;
        TRY(refine(finder));
    }
}

tdw_status tdw_network_find_components(tdw_network *network, tdw_status status, int64_t *edges)
{
    struct finder finder = {.network = network};
    status = tdw_comm_agree(network->comm, status == TDW_OK ? allocate(&finder) : status);
    if (status == TDW_OK)
        status = refine_until_stable(&finder, edges);
    tdw_free(finder.state);
    tdw_free(finder.label[TDW_DOWNSTREAM]);
    tdw_free(finder.label[TDW_UPSTREAM]);
    tdw_free(finder.nodes);
    tdw_free(finder.progress);
    tdw_free(finder.seeds);
    return status;
}

/* A rank's part of a component, on its way to the keeper and back. */
struct part {
    int64_t colour, ticket;
    tdw_summary summary;
};

static void combine(tdw_summary *into, const tdw_summary *other)
{
    size_t k = 0;
    while (k + 1 < TDW_COUNT(into->least) && other->least[k] == into->least[k])
        k++;
    if (other->least[k] < into->least[k])
        memcpy(into->least, other->least, sizeof into->least);
    for (k = 0; k < TDW_COUNT(into->total); k++)
        into->total[k] += other->total[k];
}

static tdw_status list_parts(const tdw_network *network, tdw_summarise *summarise,
                             const void *context, tdw_summaries *summaries, tdw_records *parts)
{
    int32_t *nodes = network->changed, count = 0, colours = 0;
    const uint64_t *colour = network->colour;
    for (int32_t node = 0; node < network->dag.nodes; node++)
        if (colour[node] != 0)
            nodes[count++] = node;
    TRY(tdw_sort_by_key(nodes, count, colour));
    for (int32_t k = 0; k < count; k++)
        colours += k == 0 || colour[nodes[k]] != colour[nodes[k - 1]];
    TRY(TDW_NEW_RAW(summaries->of_node, network->dag.nodes));
    TRY(TDW_NEW_RAW(summaries->all, colours));
    TRY(tdw_records_create(parts, colours, sizeof(struct part) / sizeof(int64_t)));
    struct part *part = NULL;
    for (int32_t k = 0; k < count; k++) {
        tdw_summary own = summarise(context, nodes[k]);
        if (part && (uint64_t)part->colour == colour[nodes[k]]) {
            combine(&part->summary, &own);
        } else {
            part = (struct part *)tdw_records_add(
                parts, tdw_component_keeper(network->comm, colour[nodes[k]]));
            *part = (struct part){(int64_t)colour[nodes[k]], parts->count - 1, own};
        }
        summaries->of_node[nodes[k]] = parts->count - 1;
    }
    return TDW_OK;
}

static tdw_status combine_parts(const tdw_records *records)
{
    struct part *parts = (struct part *)records->words;
    int32_t *sorted = NULL;
    tdw_status status = tdw_records_sort(records, 0, &sorted);
    for (int32_t first = 0, end = 0; first < records->count && status == TDW_OK; first = end) {
        struct part *whole = &parts[sorted[end++]];
        for (; end < records->count && parts[sorted[end]].colour == whole->colour; end++)
            combine(&whole->summary, &parts[sorted[end]].summary);
        for (int32_t k = first + 1; k < end; k++)
            parts[sorted[k]].summary = whole->summary;
    }
    tdw_free(sorted);
    return status;
}

tdw_status tdw_components_summarise(const tdw_network *network, tdw_summarise *summarise,
                                    const void *context, tdw_summaries *summaries)
{
    tdw_records parts = {0};
    tdw_summaries_free(summaries);
    tdw_status status = tdw_exchange(
        network->comm, list_parts(network, summarise, context, summaries, &parts), &parts);
    if (status == TDW_OK && network->comm->ranks > 1)
        status = tdw_exchange(network->comm, combine_parts(&parts), &parts);
    for (int32_t k = 0; k < parts.count && status == TDW_OK; k++) {
        const struct part *part = (const struct part *)tdw_record_at(&parts, k);
        summaries->all[part->ticket] = part->summary;
    }
    tdw_records_free(&parts);
    return status;
}

void tdw_summaries_free(tdw_summaries *summaries)
{
    tdw_free(summaries->of_node);
    tdw_free(summaries->all);
    *summaries = (tdw_summaries){0};
}
