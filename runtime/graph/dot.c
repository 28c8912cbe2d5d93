/* Drawing a graph or its plan for Graphviz. */
#include "graph/graph.h"

#include "base/memory.h"
#include "comm/exchange.h"
#include "comm/ordered_writer.h"

#include <inttypes.h>
#include <stdlib.h>

enum { COLOURS = 12 };

static void draw_nodes(const tdw_graph *graph, tdw_writer *writer)
{
    const tdw_dag *dag = &graph->dag;
    for (int32_t node = 0; node < dag->nodes; node++)
        tdw_writer_print(writer, "    \"%" PRId64 "\";\n", tdw_graph_id_of(graph, node));
    tdw_writer_print(writer, "  }\n");
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            tdw_writer_print(writer, "  \"%" PRId64 "\" -> \"%" PRId64 "\"%s;\n",
                             tdw_graph_id_of(graph, dag->slots[edge]), tdw_graph_id_of(graph, node),
                             dag->slots[edge] < dag->nodes + dag->ghosts
                                 ? ""
                                 : " [style=dashed, constraint=false]");
}

/* The current plan, even where that is one batch or one node per task. */
struct picture {
    const int32_t *nodes;
    int32_t clusters;
    int32_t *first;
    int32_t *cluster_of; /* per node and ghost, on its own rank */
    uint64_t *drawn;     /* one cluster's predecessors, as rank and cluster */
    tdw_records exports;
};

static tdw_status find_clusters(const tdw_graph *graph, struct picture *picture)
{
    const tdw_plan *plan = graph->holder && graph->holder->plan.nodes ? &graph->holder->plan : NULL;
    const tdw_notices *notices = &graph->notices;
    int32_t nodes = graph->dag.nodes;
    double parallelism;
    picture->clusters = tdw_planning_clusters(graph, &parallelism);
    picture->nodes = plan ? plan->nodes : graph->order;
    TRY(TDW_NEW(picture->first, picture->clusters + 1));
    TRY(TDW_NEW(picture->cluster_of, nodes + graph->dag.ghosts));
    TRY(TDW_NEW(picture->drawn, tdw_dag_edges(&graph->dag)));
    for (int32_t cluster = 0; cluster < picture->clusters; cluster++) {
        picture->first[cluster + 1] = plan                     ? plan->first[cluster + 1]
                                      : picture->clusters == 1 ? nodes
                                                               : cluster + 1;
        TDW_FOR_EACH_EDGE(k, picture->first, cluster)
            picture->cluster_of[picture->nodes[k]] = cluster;
    }
    TRY(tdw_records_create(&picture->exports, notices->exports, 1));
    for (int32_t k = 0; k < notices->exports; k++)
        *tdw_records_add(&picture->exports, notices->neighbour_rank[notices->export_neighbour[k]]) =
            picture->cluster_of[notices->export_node[k]];
    return TDW_OK;
}

/* Exports come in the order of the imports. */
static tdw_status picture_plan(const tdw_graph *graph, struct picture *picture)
{
    TRY(tdw_exchange(&graph->runtime->comm, find_clusters(graph, picture), &picture->exports));
    for (int32_t k = 0; k < picture->exports.count; k++)
        if (graph->notices.import_slot[k] < graph->notices.first_lagged_slot)
            picture->cluster_of[graph->notices.import_slot[k]] =
                (int32_t)*tdw_record_at(&picture->exports, k);
    return TDW_OK;
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void draw_edges_into(const tdw_graph *graph, const struct picture *picture, int32_t cluster,
                            tdw_writer *writer)
{
    const tdw_dag *dag = &graph->dag;
    int32_t rank = writer->comm->rank;
    size_t count = 0;
    TDW_FOR_EACH_EDGE(k, picture->first, cluster)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, picture->nodes[k]) {
            int32_t slot = dag->slots[edge];
            if (slot >= dag->nodes + dag->ghosts ||
                (slot < dag->nodes && picture->cluster_of[slot] == cluster))
                continue;
            int32_t owner = slot < dag->nodes ? rank : graph->origin[slot - dag->nodes].rank;
            picture->drawn[count++] = (uint64_t)owner << 32 | (uint64_t)picture->cluster_of[slot];
        }
    qsort(picture->drawn, count, sizeof *picture->drawn, by_value);
    for (size_t k = 0; k < count; k++) {
        int32_t owner = (int32_t)(picture->drawn[k] >> 32);
        if (k == 0 || picture->drawn[k] != picture->drawn[k - 1])
            tdw_writer_print(writer, "  r%dc%d -> r%dc%d%s;\n", owner, (int32_t)picture->drawn[k],
                             rank, cluster, owner == rank ? "" : " [color=red]");
    }
}

static void draw_plan(const tdw_graph *graph, const struct picture *picture, tdw_writer *writer)
{
    bool has_homes = graph->holder && graph->holder->plan.nodes;
    for (int32_t cluster = 0; cluster < picture->clusters; cluster++) {
        int32_t home = has_homes ? tdw_schedule_home(graph->holder, cluster) : 0;
        tdw_writer_print(
            writer,
            "    r%dc%d [label=\"%d\", tooltip=\"worker %d\", shape=box, style=filled, "
            "fillcolor=\"/set312/%d\"];\n",
            writer->comm->rank, cluster, picture->first[cluster + 1] - picture->first[cluster],
            home, home % COLOURS + 1);
    }
    tdw_writer_print(writer, "  }\n");
    for (int32_t cluster = 0; cluster < picture->clusters; cluster++)
        draw_edges_into(graph, picture, cluster, writer);
}

static tdw_status draw(const tdw_graph *graph, tdw_view view, const char *path,
                       struct picture *picture)
{
    tdw_comm *comm = &graph->runtime->comm;
    tdw_writer writer;
    if (view == TDW_VIEW_PLAN)
        TRY(picture_plan(graph, picture));
    TRY(tdw_writer_open(&writer, comm, path));
    tdw_writer_print(&writer, "%s  subgraph cluster_%d {\n    label=\"rank %d\";\n",
                     comm->rank == 0 ? "digraph tideway {\n" : "", comm->rank, comm->rank);
    if (view == TDW_VIEW_PLAN)
        draw_plan(graph, picture, &writer);
    else
        draw_nodes(graph, &writer);
    return tdw_writer_close(&writer, "}\n");
}

tdw_status tdw_graph_write_dot(const tdw_graph *graph, tdw_view view, const char *path)
{
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_comm *comm = &graph->runtime->comm;
    tdw_status status = TDW_OK;
    if ((unsigned)view > TDW_VIEW_PLAN || (comm->rank == 0 && !path))
        status = tdw_fail(TDW_ERROR_ARGUMENT, "%s: give a tdw_view and a path", __func__);
    TRY(tdw_comm_agree_on(comm, status, TDW_CALL_GRAPH_WRITE, graph->serial * 2 + view,
                          "the graph or the view"));
    struct picture picture = {0};
    status = draw(graph, view, path, &picture);
    tdw_free(picture.first);
    tdw_free(picture.cluster_of);
    tdw_free(picture.drawn);
    tdw_records_free(&picture.exports);
    return status;
}
