/* Strongly connected components across ranks, by refining colours.
 *
 * Each node has a random label. In a round it learns the least label that reaches it, and the
 * least that it reaches, through nodes of its colour. Nodes of one component learn the same two,
 * so those go into its new colour. Once a round separates no edge's ends, each colour's least
 * node reaches the rest and is reached by them. That takes a logarithmic number of rounds. */
#include "graph/create.h"

#include "base/memory.h"
#include "base/sort.h"

#include <stdlib.h>

enum direction { DOWNSTREAM, UPSTREAM };
enum { NEWS_WHERE, NEWS_VALUE, NEWS_WORDS };

struct finder {
    tdw_graph *graph;
    const tdw_dag *dag;
    uint64_t *colour;
    uint64_t *label[2]; /* per direction */
    int32_t *degree[2];
    int32_t *changed, changes; /* vertices, each at most once */
    int32_t *seeds;
    tdw_records news;
};

/* A vertex's neighbours in a direction. A ghost has none upstream. */
struct row {
    const int32_t *next, *end;
};

static struct row row_of(const tdw_dag *dag, int32_t vertex, enum direction direction)
{
    if (direction == DOWNSTREAM)
        return (struct row){&dag->successors[dag->successor_start[vertex]],
                            &dag->successors[dag->successor_start[vertex + 1]]};
    if (vertex >= dag->nodes)
        return (struct row){0};
    return (struct row){&dag->slots[dag->row_start[vertex]],
                        &dag->slots[dag->row_start[vertex + 1]]};
}

static bool joined(const struct finder *finder, int32_t vertex, int32_t other)
{
    return tdw_same_component(finder->dag, finder->colour, vertex, other);
}

/* A node with no edge in, or none out, is on no cycle. An export counts as an edge out. */
static void trim(struct finder *finder)
{
    const tdw_dag *dag = finder->dag;
    int32_t *dead = finder->changed, count = 0;
    for (int32_t node = 0; node < dag->nodes; node++) {
        if (finder->colour[node] == 0)
            continue;
        for (enum direction way = DOWNSTREAM; way <= UPSTREAM; way++) {
            finder->degree[way][node] = 0;
            for (struct row row = row_of(dag, node, way); row.next < row.end; row.next++)
                finder->degree[way][node] += *row.next < 0 || joined(finder, node, *row.next);
        }
        if (finder->degree[DOWNSTREAM][node] == 0 || finder->degree[UPSTREAM][node] == 0)
            dead[count++] = node;
    }
    while (count > 0) {
        int32_t node = dead[--count];
        for (enum direction way = DOWNSTREAM; way <= UPSTREAM; way++)
            for (struct row row = row_of(dag, node, way); row.next < row.end; row.next++) {
                int32_t other = *row.next;
                if (other < dag->nodes && joined(finder, node, other) &&
                    --finder->degree[!way][other] == 0 && finder->degree[way][other] > 0)
                    dead[count++] = other;
            }
        finder->colour[node] = 0;
    }
}

/* Until the news has room, this only counts. */
static void add_news(tdw_records *news, int32_t rank, int32_t where, uint64_t value)
{
    if (!news->words) {
        news->count++;
        return;
    }
    int64_t *record = tdw_records_add(news, rank);
    record[NEWS_WHERE] = where;
    record[NEWS_VALUE] = (int64_t)value;
}

static void tell_readers(struct finder *finder, int32_t vertex, uint64_t value)
{
    const tdw_notices *notices = &finder->graph->notices;
    TDW_FOR_EACH_EDGE(edge, finder->dag->successor_start, vertex) {
        int32_t outgoing = ~finder->dag->successors[edge];
        if (outgoing < 0 || notices->export_waiting[outgoing] == 0)
            continue;
        int32_t number = notices->export_neighbour[outgoing];
        add_news(&finder->news, notices->neighbour_rank[number],
                 outgoing - notices->neighbour[number].first_export, value);
    }
}

/* Address the changed vertices' values to their ghosts, or upstream to their owners. */
static void address_news(struct finder *finder, const uint64_t *values, enum direction direction)
{
    for (int32_t k = 0; k < finder->changes; k++) {
        int32_t vertex = finder->changed[k], ghost = vertex - finder->dag->nodes;
        if (direction == DOWNSTREAM)
            tell_readers(finder, vertex, values[vertex]);
        else if (ghost >= 0)
            add_news(&finder->news, finder->graph->origin[ghost].rank,
                     finder->graph->origin[ghost].node, values[vertex]);
    }
}

/* Collective. Afterwards each record says where its value belongs among this rank's vertices. */
static tdw_status swap_news(struct finder *finder, tdw_status status, const uint64_t *values,
                            enum direction direction)
{
    const tdw_notices *notices = &finder->graph->notices;
    tdw_records *news = &finder->news;
    tdw_records_free(news);
    address_news(finder, values, direction);
    if (status == TDW_OK)
        status = tdw_records_create(news, news->count, NEWS_WORDS);
    if (status == TDW_OK)
        address_news(finder, values, direction);
    TRY(tdw_exchange(&finder->graph->runtime->comm, status, news));
    for (int32_t k = 0, number = 0; k < news->count && direction == DOWNSTREAM; k++) {
        while (notices->neighbour_rank[number] != news->rank[k])
            number++;
        int64_t *where = &tdw_record_at(news, k)[NEWS_WHERE];
        *where = notices->import_slot[notices->neighbour[number].first_import + *where];
    }
    return TDW_OK;
}

static tdw_status colour_ghosts(struct finder *finder)
{
    for (finder->changes = 0; finder->changes < finder->dag->nodes; finder->changes++)
        finder->changed[finder->changes] = finder->changes;
    TRY(swap_news(finder, TDW_OK, finder->colour, DOWNSTREAM));
    for (int32_t k = 0; k < finder->news.count; k++) {
        const int64_t *record = tdw_record_at(&finder->news, k);
        finder->colour[record[NEWS_WHERE]] = (uint64_t)record[NEWS_VALUE];
    }
    return TDW_OK;
}

/* Give a label to a vertex, and to all that it leads to, unless they have a lesser one. */
static void flood(struct finder *finder, enum direction direction, int32_t seed, uint64_t value)
{
    uint64_t *label = finder->label[direction];
    if (finder->colour[seed] == 0 || label[seed] <= value)
        return;
    int32_t k = finder->changes;
    label[finder->changed[finder->changes++] = seed] = value;
    for (; k < finder->changes; k++)
        for (struct row row = row_of(finder->dag, finder->changed[k], direction);
             row.next < row.end; row.next++)
            if (joined(finder, seed, *row.next) && label[*row.next] > value)
                label[finder->changed[finder->changes++] = *row.next] = value;
}

static uint64_t own_label(const struct finder *finder, int32_t node)
{
    return tdw_mix((uint64_t)tdw_graph_id_of(finder->graph, node));
}

/* The least labels go first, here and in spread(), so that a vertex changes once per step. */
static tdw_status sort_seeds(struct finder *finder, int32_t *count)
{
    *count = 0;
    for (int32_t node = 0; node < finder->dag->nodes; node++)
        if (finder->colour[node] != 0) {
            finder->label[0][node] = own_label(finder, node);
            finder->seeds[(*count)++] = node;
        }
    return tdw_sort_by_key(finder->seeds, *count, finder->label[0]);
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = ((const uint64_t *)left)[NEWS_VALUE], b = ((const uint64_t *)right)[NEWS_VALUE];
    return (a > b) - (a < b);
}

static tdw_status spread(struct finder *finder, tdw_status status, enum direction direction,
                         int32_t seeds)
{
    tdw_records *news = &finder->news;
    for (int32_t vertex = 0; vertex < finder->dag->nodes + finder->dag->ghosts; vertex++)
        finder->label[direction][vertex] = UINT64_MAX;
    finder->changes = 0;
    for (int32_t k = 0; k < seeds && status == TDW_OK; k++)
        flood(finder, direction, finder->seeds[k], own_label(finder, finder->seeds[k]));
    for (int64_t travelling = 1; travelling > 0;) {
        TRY(swap_news(finder, status, finder->label[direction], direction));
        travelling = news->count;
        TRY(tdw_comm_combine(&finder->graph->runtime->comm, &travelling, 1, MPI_SUM));
        qsort(news->words, (size_t)news->count, NEWS_WORDS * sizeof *news->words, by_value);
        finder->changes = 0;
        for (int32_t k = 0; k < news->count; k++)
            flood(finder, direction, (int32_t)tdw_record_at(news, k)[NEWS_WHERE],
                  (uint64_t)tdw_record_at(news, k)[NEWS_VALUE]);
    }
    return TDW_OK;
}

static tdw_status refine(struct finder *finder)
{
    int32_t seeds;
    trim(finder);
    TRY(colour_ghosts(finder));
    tdw_status status = sort_seeds(finder, &seeds);
    TRY(spread(finder, status, DOWNSTREAM, seeds));
    TRY(spread(finder, TDW_OK, UPSTREAM, seeds));
    for (int32_t k = 0; k < seeds; k++) {
        int32_t node = finder->seeds[k];
        uint64_t mixed = tdw_mix(finder->colour[node] + finder->label[DOWNSTREAM][node]);
        finder->colour[node] = tdw_mix(mixed + finder->label[UPSTREAM][node]) | 1;
    }
    return colour_ghosts(finder);
}

static tdw_status allocate(struct finder *finder)
{
    int32_t vertices = finder->dag->nodes + finder->dag->ghosts;
    for (enum direction way = DOWNSTREAM; way <= UPSTREAM; way++) {
        TRY(TDW_NEW(finder->label[way], vertices));
        TRY(TDW_NEW(finder->degree[way], finder->dag->nodes));
    }
    TRY(TDW_NEW(finder->changed, vertices));
    return TDW_NEW(finder->seeds, finder->dag->nodes);
}

static tdw_status refine_until_stable(struct finder *finder)
{
    const tdw_dag *dag = finder->dag;
    tdw_comm *comm = &finder->graph->runtime->comm;
    TRY(tdw_comm_agree(comm, allocate(finder)));
    for (int64_t before = -1;;) {
        int64_t edges = 0;
        for (int32_t node = 0; node < dag->nodes; node++)
            TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
                edges += joined(finder, node, dag->slots[edge]);
        TRY(tdw_comm_combine(comm, &edges, 1, MPI_SUM));
        if (edges == before)
            return TDW_OK;
        before = edges;
        TRY(refine(finder));
    }
}

tdw_status tdw_graph_find_components(tdw_graph *graph, const bool *blocked, uint64_t *colour)
{
    struct finder finder = {.graph = graph, .dag = &graph->dag, .colour = colour};
    for (int32_t vertex = 0; vertex < graph->dag.nodes + graph->dag.ghosts; vertex++)
        colour[vertex] = blocked[vertex];
    tdw_status status = refine_until_stable(&finder);
    for (enum direction way = DOWNSTREAM; way <= UPSTREAM; way++) {
        tdw_free(finder.label[way]);
        tdw_free(finder.degree[way]);
    }
    tdw_free(finder.changed);
    tdw_free(finder.seeds);
    tdw_records_free(&finder.news);
    return status;
}
