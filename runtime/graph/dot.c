/* Drawing a graph or its plan for Graphviz. */
#include "graph/graph.h"

#include "base/memory.h"
#include "comm/exchange.h"
#include "comm/ordered_writer.h"

#include <inttypes.h>
#include <stdlib.h>

enum { COLOURS = 12 };

static void draw_nodes(const tdw_topology *topology, tdw_writer *writer)
{
    const tdw_dag *dag = &topology->dag;
    for (int32_t node = 0; node < dag->nodes; node++)
        tdw_writer_print(writer, "    \"%" PRId64 "\";\n", tdw_topology_id(topology, node));
    tdw_writer_print(writer, "  }\n");
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            if (dag->slots[edge] != TDW_NO_SLOT)
                tdw_writer_print(
                    writer, "  \"%" PRId64 "\" -> \"%" PRId64 "\"%s;\n",
                    tdw_topology_id(topology, dag->slots[edge]), tdw_topology_id(topology, node),
                    tdw_dag_orders(dag, dag->slots[edge]) ? ""
                                                          : " [style=dashed, constraint=false]");
}

/* The current plan, even where that is one batch or one node per task. */
struct picture {
    const tdw_topology *topology;
    tdw_plan *plan;
    int32_t *first;
    int32_t *cluster_of; /* per node and ghost, on its own rank */
    uint64_t *drawn;     /* one cluster's predecessors, as rank and cluster */
    tdw_records exports;
};

static tdw_status find_clusters(struct picture *picture)
{
    const tdw_topology *topology = picture->topology;
    const tdw_plan *plan = picture->plan;
    int32_t nodes = topology->dag.nodes, exports = topology->export_count[TDW_DIRECT];
    TRY(TDW_NEW(picture->first, plan->tasks + 1));
    TRY(TDW_NEW(picture->cluster_of, nodes + topology->dag.ghosts));
    TRY(TDW_NEW(picture->drawn, topology->edges));
    for (int32_t cluster = 0; cluster < plan->tasks; cluster++) {
        picture->first[cluster + 1] = plan->first                   ? plan->first[cluster + 1]
                                      : plan->way == TDW_WAY_SERIAL ? nodes
                                                                    : cluster + 1;
        TDW_FOR_EACH_EDGE(k, picture->first, cluster)
            picture->cluster_of[plan->nodes[k]] = cluster;
    }
    TRY(tdw_records_create(&picture->exports, exports, 1));
    for (int32_t k = 0; k < exports; k++)
        *tdw_records_add(&picture->exports,
                         topology->neighbour[tdw_topology_reader(topology, k)].rank) =
            picture->cluster_of[topology->exports[k].node];
    return TDW_OK;
}

/* Exports come in the order of the ghosts. */
static tdw_status picture_plan(tdw_comm *comm, struct picture *picture)
{
    TRY(tdw_exchange(comm, find_clusters(picture), &picture->exports));
    for (int32_t k = 0; k < picture->exports.count; k++)
        picture->cluster_of[picture->topology->dag.nodes + k] =
            (int32_t)*tdw_record_at(&picture->exports, k);
    return TDW_OK;
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void draw_edges_into(const struct picture *picture, int32_t cluster, tdw_writer *writer)
{
    const tdw_dag *dag = &picture->topology->dag;
    int32_t rank = writer->comm->rank;
    size_t count = 0;
    TDW_FOR_EACH_EDGE(k, picture->first, cluster)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, picture->plan->nodes[k]) {
            int32_t slot = dag->slots[edge];
            if (!tdw_dag_orders(dag, slot) ||
                (slot < dag->nodes && picture->cluster_of[slot] == cluster))
                continue;
            int32_t owner =
                slot < dag->nodes ? rank : picture->topology->imports[slot - dag->nodes].owner;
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

static void draw_plan(const struct picture *picture, tdw_writer *writer)
{
    for (int32_t cluster = 0; cluster < picture->plan->tasks; cluster++) {
        int32_t home = picture->plan->home ? picture->plan->home[cluster] : 0;
        tdw_writer_print(
            writer,
            "    r%dc%d [label=\"%d\", tooltip=\"worker %d\", shape=box, style=filled, "
            "fillcolor=\"/set312/%d\"];\n",
            writer->comm->rank, cluster, picture->first[cluster + 1] - picture->first[cluster],
            home, home % COLOURS + 1);
    }
    tdw_writer_print(writer, "  }\n");
    for (int32_t cluster = 0; cluster < picture->plan->tasks; cluster++)
        draw_edges_into(picture, cluster, writer);
}

static tdw_status draw(const tdw_graph *graph, tdw_view view, const char *path,
                       struct picture *picture)
{
    tdw_comm *comm = &graph->runtime->comm;
    tdw_writer writer;
    if (view == TDW_VIEW_PLAN)
        TRY(picture_plan(comm, picture));
    TRY(tdw_writer_open(&writer, comm, path));
    tdw_writer_print(&writer, "%s  subgraph cluster_%d {\n    label=\"rank %d\";\n",
                     comm->rank == 0 ? "digraph tideway {\n" : "", comm->rank, comm->rank);
    if (view == TDW_VIEW_PLAN)
        draw_plan(picture, &writer);
    else
        draw_nodes(picture->topology, &writer);
    return tdw_writer_close(&writer, "}\n");
}

tdw_status tdw_graph_write_dot(const tdw_graph *graph, tdw_view view, const char *path)
{
    TRY(tdw_graph_check_collective(graph, __func__));
    tdw_comm *comm = &graph->runtime->comm;
    tdw_status status = tdw_graph_check_rows(graph, __func__);
    if ((unsigned)view > TDW_VIEW_PLAN || (comm->rank == 0 && !path))
        status = tdw_fail(TDW_ERROR_ARGUMENT, "%s: give a tdw_view and a path", __func__);
    TRY(tdw_comm_agree_on(comm, status, TDW_CALL_GRAPH_WRITE, graph->executable.serial * 2 + view,
                          "the graph or the view"));
    tdw_executable *executable = (tdw_executable *)&graph->executable;
    struct picture picture = {.topology = tdw_topology_of(graph)};
    tdw_executable_lock(executable);
    picture.plan = tdw_plan_retain(executable->tuner.held[executable->tuner.current].plan);
    tdw_executable_unlock(executable);
    status = draw(graph, view, path, &picture);
    tdw_executable_lock(executable);
    tdw_plan_release(&picture.plan);
    tdw_executable_unlock(executable);
    tdw_free(picture.first);
    tdw_free(picture.cluster_of);
    tdw_free(picture.drawn);
    tdw_records_free(&picture.exports);
    return status;
}
