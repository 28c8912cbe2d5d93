/* From clusters to a plan: their graph, and their homes and run time by simulation. */
#include "plan/plan.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* Rough costs on current servers. Where a graph is on one rank, timed runs have the last word. */
enum { CLUSTER_NS = 60, HAND_OFF_NS = 200, CACHED_NODES = 30000 };
static const double REMOTE_READ_NS = 0.5;

double tdw_break_ns(const tdw_dag *dag)
{
    return dag->nodes > CACHED_NODES ? 20 : 2;
}

/* Number the clusters round by round, which is a topological order. */
static tdw_status renumber(tdw_clusters *clusters, int32_t nodes, tdw_plan *plan)
{
    int32_t count = clusters->count, *start, *number = clusters->round;
    TRY(TDW_NEW(plan->round, count));
    TRY(TDW_NEW(start, count + 1));
    for (int32_t cluster = 0; cluster < count; cluster++)
        start[clusters->round[cluster] + 1]++;
    for (int32_t round = 0; round < count; round++)
        start[round + 1] += start[round];
    for (int32_t cluster = 0; cluster < count; cluster++) {
        int32_t round = clusters->round[cluster];
        plan->round[number[cluster] = start[round]++] = round;
    }
    for (int32_t node = 0; node < nodes; node++)
        clusters->of_node[node] = number[clusters->of_node[node]];
    tdw_free(start);
    return TDW_OK;
}

static tdw_status list_nodes(const tdw_groups *groups, const tdw_clusters *clusters, int32_t nodes,
                             tdw_plan *plan)
{
    TRY(TDW_NEW(plan->nodes, nodes));
    TRY(TDW_NEW(plan->first, clusters->count + 2));
    int32_t *next = plan->first + 1;
    for (int32_t node = 0; node < nodes; node++)
        next[clusters->of_node[node] + 1]++;
    for (int32_t cluster = 0; cluster < clusters->count; cluster++)
        next[cluster + 1] += next[cluster];
    for (int32_t k = 0; k < nodes; k++)
        plan->nodes[next[clusters->of_node[groups->order[k]]]++] = groups->order[k];
    return TDW_OK;
}

struct simulation {
    struct link {
        int32_t from, edges;
    } * links;      /* the predecessors of the cluster in hand */
    int32_t *place; /* per cluster and ghost: its index in links, if that entry agrees */
    struct timing {
        double finish;
        int32_t depth; /* in nodes */
    } * timing;
    double *free_at; /* per worker */
    int32_t *reads;  /* per worker: edges from its clusters into the one in hand */
    int32_t capacity;
    int32_t round_first, round_end; /* the clusters of the round in hand */
};

/* List a cluster's predecessors, once each, and count the breaks in its run of nodes. */
static int32_t gather_links(const tdw_dag *dag, const tdw_plan *plan, const int32_t *of_node,
                            int32_t cluster, struct simulation *simulation, int32_t *breaks)
{
    int32_t count = 0;
    TDW_FOR_EACH_EDGE(k, plan->first, cluster) {
        int32_t node = plan->nodes[k];
        *breaks += node == 0 || of_node[node - 1] != cluster;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t slot = dag->slots[edge];
            int32_t from = slot < dag->nodes ? of_node[slot] : slot - dag->nodes + plan->dag.nodes;
            if (from == cluster || slot >= dag->nodes + dag->ghosts)
                continue;
            int32_t *place = &simulation->place[from];
            if (*place >= count || simulation->links[*place].from != from)
                simulation->links[ *place = count++] = (struct link){from, 0};
            simulation->links[*place].edges++;
        }
    }
    return count;
}

static tdw_status append_row(tdw_dag *dag, int32_t cluster, struct simulation *simulation,
                             int32_t count)
{
    int32_t used = dag->row_start[cluster];
    if (!dag->slots || count > simulation->capacity - used) {
        int32_t *larger;
        simulation->capacity = (int32_t)TDW_MIN(((int64_t)used + count) * 3 / 2 + 64, INT32_MAX);
        TRY(TDW_NEW(larger, simulation->capacity));
        if (dag->slots)
            memcpy(larger, dag->slots, (size_t)used * sizeof *larger);
        tdw_free(dag->slots);
        dag->slots = larger;
    }
    for (int32_t k = 0; k < count; k++)
        dag->slots[used + k] = simulation->links[k].from;
    dag->row_start[cluster + 1] = used + count;
    return TDW_OK;
}

/* A wide round is dealt out in contiguous blocks, so that each worker keeps to its part of the
 * data. Return the cluster's worker, or -1 if its round is narrow. */
static int32_t dealt_home(const tdw_plan *plan, int32_t cluster, struct simulation *simulation,
                          int32_t workers)
{
    if (cluster == simulation->round_end)
        for (simulation->round_first = cluster;
             simulation->round_end < plan->dag.nodes &&
             plan->round[simulation->round_end] == plan->round[cluster];)
            simulation->round_end++;
    int64_t width = simulation->round_end - simulation->round_first;
    bool even = width % workers == 0 || width > 8 * (int64_t)workers;
    return width > workers && even
               ? (int32_t)((cluster - simulation->round_first) * (int64_t)workers / width)
               : -1;
}

/* Give a cluster to the worker that would finish it first, counting what it reads from others. */
static void place_cluster(const tdw_problem *problem, tdw_plan *plan, int32_t cluster,
                          struct simulation *simulation, int32_t links, int32_t breaks)
{
    /* The latest predecessor's worker hears of it at once, and needs only the others' results. */
    double ready = 0, ready_there = 0;
    int32_t there = -1, depth = 0, reads = 0;
    for (const struct link *link = simulation->links; link < simulation->links + links; link++) {
        if (link->from >= plan->dag.nodes)
            continue;
        struct timing timing = simulation->timing[link->from];
        int32_t home = plan->home[link->from];
        double heard = timing.finish + HAND_OFF_NS;
        if (home != there)
            ready_there = fmax(ready_there, fmin(heard, ready));
        there = heard > ready ? home : there;
        ready = fmax(ready, heard);
        depth = TDW_MAX(depth, timing.depth);
        simulation->reads[home] += link->edges;
        reads += link->edges;
    }

    double best = INFINITY;
    int32_t dealt = dealt_home(plan, cluster, simulation, problem->workers);
    for (int32_t worker = 0; worker < problem->workers; worker++) {
        double free_at = simulation->free_at[worker], wait = worker == there ? ready_there : ready;
        double start =
            TDW_MAX(free_at, wait) + (reads - simulation->reads[worker]) * REMOTE_READ_NS;
        simulation->reads[worker] = 0;
        if (dealt < 0 ? start < best : worker == dealt) {
            best = start;
            plan->home[cluster] = worker;
        }
    }
    int32_t size = plan->first[cluster + 1] - plan->first[cluster];
    double finish =
        best + CLUSTER_NS + size * problem->node_ns + breaks * tdw_break_ns(problem->dag);
    simulation->free_at[plan->home[cluster]] = finish;
    simulation->timing[cluster] = (struct timing){finish, depth + size};
    plan->predicted_ns = fmax(plan->predicted_ns, finish);
    plan->parallelism = fmin(plan->parallelism, (double)problem->dag->nodes / (depth + size));
}

static tdw_status simulate(const tdw_problem *problem, const tdw_clusters *clusters, tdw_plan *plan,
                           struct simulation *simulation)
{
    int32_t count = clusters->count, sources = count + problem->dag->ghosts;
    TRY(TDW_NEW(plan->dag.row_start, count + 1));
    TRY(TDW_NEW(plan->home, count));
    TRY(TDW_NEW(simulation->links, sources));
    TRY(TDW_NEW(simulation->place, sources));
    TRY(TDW_NEW(simulation->timing, count));
    TRY(TDW_NEW(simulation->free_at, problem->workers));
    TRY(TDW_NEW(simulation->reads, problem->workers));
    for (int32_t cluster = 0; cluster < count; cluster++) {
        int32_t breaks = 0;
        int32_t links =
            gather_links(problem->dag, plan, clusters->of_node, cluster, simulation, &breaks);
        TRY(append_row(&plan->dag, cluster, simulation, links));
        place_cluster(problem, plan, cluster, simulation, links, breaks);
    }
    return TDW_OK;
}

static tdw_status list_successors(const tdw_problem *problem, const tdw_clusters *clusters,
                                  tdw_plan *plan)
{
    int32_t *exported;
    TRY(TDW_NEW(exported, problem->exports));
    for (int32_t outgoing = 0; outgoing < problem->exports; outgoing++)
        exported[outgoing] = clusters->of_node[problem->exported[outgoing]];
    tdw_status status = tdw_dag_transpose(&plan->dag, exported, problem->exports);
    tdw_free(exported);
    return status;
}

tdw_status tdw_plan_build(const tdw_problem *problem, const tdw_groups *groups,
                          tdw_clusters *clusters, tdw_plan *plan)
{
    *plan = (tdw_plan){.dag = {.nodes = clusters->count, .ghosts = problem->dag->ghosts},
                       .parallelism = INFINITY};
    TRY(renumber(clusters, problem->dag->nodes, plan));
    TRY(list_nodes(groups, clusters, problem->dag->nodes, plan));
    struct simulation simulation = {0};
    tdw_status status = simulate(problem, clusters, plan, &simulation);
    tdw_free(simulation.links);
    tdw_free(simulation.place);
    tdw_free(simulation.timing);
    tdw_free(simulation.free_at);
    tdw_free(simulation.reads);
    TRY(status);
    return list_successors(problem, clusters, plan);
}

void tdw_plan_free(tdw_plan *plan)
{
    tdw_dag_free(&plan->dag);
    tdw_free(plan->nodes);
    tdw_free(plan->first);
    tdw_free(plan->round);
    tdw_free(plan->home);
    *plan = (tdw_plan){0};
}
