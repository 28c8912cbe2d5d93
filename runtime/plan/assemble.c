/* From clusters to a plan: their nodes and edges, and their homes and run time by simulation. */
#include "plan/passes.h"

#include "base/memory.h"
#include "topology/boundary_order.h"

#include <math.h>
#include <string.h>

static const double REMOTE_READ_NS = 0.5;

/* Consecutive nodes get a call of the body to themselves if there are this many. */
enum { LONG_RUN = 48 };

struct link {
    int32_t from, edges;
};

struct timing {
    double finish;
    int32_t depth; /* in nodes */
};

struct assembler {
    int32_t *next;   /* per cluster as the method numbered it: its size, then where its nodes go */
    int32_t *number; /* likewise: its number in the plan */
    int32_t *round;  /* per cluster: those of one round are independent */
    tdw_dag tasks;
    int64_t edge_capacity, stretch_capacity;
    int32_t cluster, stretches; /* so far */

    struct link *links; /* the predecessors of the cluster in hand */
    int32_t link_count, breaks;
    int32_t *edges; /* per cluster and ghost: those into the cluster in hand */
    struct timing *timing;
    double *free_at;                /* per worker */
    int32_t *reads;                 /* per worker: edges from its clusters into the one in hand */
    int32_t round_first, round_end; /* the clusters of the round in hand */
};

static void free_assembler(void *state)
{
    struct assembler *assembler = state;
    void *const arrays[] = {assembler->next,
                            assembler->number,
                            assembler->round,
                            assembler->links,
                            assembler->tasks.row_start,
                            assembler->tasks.slots,
                            assembler->edges,
                            assembler->timing,
                            assembler->free_at,
                            assembler->reads,
                            assembler};
    for (size_t k = 0; k < TDW_COUNT(arrays); k++)
        tdw_free(arrays[k]);
}

static tdw_status count_nodes(tdw_planning *work, int32_t from, int32_t to)
{
    const int32_t *of_node = work->clusters.of_node;
    struct assembler *assembler;
    TDW_START_STATE(assembler, work, from, free_assembler);
    if (from == 0)
        TRY(TDW_NEW(assembler->next, work->clusters.count));
    for (int32_t end = from; from < to; from = end) {
        while (end < to && of_node[end] == of_node[from])
            end++;
        assembler->next[of_node[from]] += end - from;
    }
    return TDW_OK;
}

/* Number the clusters that have nodes round by round, which is a topological order. */
static tdw_status number_clusters(tdw_planning *work, struct assembler *assembler)
{
    const tdw_clusters *clusters = &work->clusters;
    int32_t count = clusters->count, *size = assembler->next;
    tdw_plan *plan = work->plan;
    TRY(TDW_NEW(assembler->edges, count + 1 + work->dag.ghosts));
    TRY(TDW_NEW_RAW(assembler->number, count));
    TRY(TDW_NEW_RAW(assembler->round, count));
    int32_t *start = assembler->edges;
    for (int32_t cluster = 0; cluster < count; cluster++)
        start[clusters->round[cluster] + 1] += size[cluster] > 0;
    for (int32_t round = 0; round < count; round++)
        start[round + 1] += start[round];
    plan->tasks = start[count];
    TRY(TDW_NEW(plan->first, plan->tasks + 1));
    TRY(TDW_NEW_RAW(plan->home, plan->tasks));
    for (int32_t cluster = 0; cluster < count; cluster++)
        if (size[cluster] > 0) {
            int32_t number = assembler->number[cluster] = start[clusters->round[cluster]]++;
            assembler->round[number] = clusters->round[cluster];
            plan->first[number + 1] = size[cluster];
            plan->home[number] = (int16_t)(clusters->home ? clusters->home[cluster] : -1);
        }
    for (int32_t number = 0; number < plan->tasks; number++)
        plan->first[number + 1] += plan->first[number];
    for (int32_t cluster = 0; cluster < count; cluster++)
        if (size[cluster] > 0)
            assembler->next[cluster] = plan->first[assembler->number[cluster]];
    memset(start, 0, (size_t)(count + 1) * sizeof *start);
    return TDW_OK;
}

static tdw_status list_nodes(tdw_planning *work, int32_t from, int32_t to)
{
    struct assembler *assembler = work->state;
    if (from == 0) {
        TRY(TDW_NEW(work->plan, 1));
        *work->plan = (tdw_plan){.users = 1,
                                 .way = TDW_WAY_CLUSTERS,
                                 .workers = work->problem.workers,
                                 .owns_nodes = true,
                                 .owns_ranking = true,
                                 .parallelism = INFINITY};
        TRY(TDW_NEW_RAW(work->plan->nodes, work->dag.nodes));
        TRY(number_clusters(work, assembler));
    }
    const int32_t *order = work->groups.order;
    int32_t *restrict of_node = work->clusters.of_node, *restrict nodes = work->plan->nodes;
    for (int32_t k = from; k < to;) {
        int32_t cluster = of_node[order[k]], place = assembler->next[cluster];
        for (int32_t number = assembler->number[cluster]; k < to && of_node[order[k]] == cluster;
             k++)
            of_node[nodes[place++] = order[k]] = number;
        assembler->next[cluster] = place;
    }
    return TDW_OK;
}

/* List a cluster's predecessors, once each. Consecutive nodes' rows are read as one. */
static void gather_links(const tdw_planning *work, struct assembler *assembler, int32_t cluster)
{
    const tdw_dag dag = work->dag;
    const int32_t *of_node = work->clusters.of_node, *nodes = work->plan->nodes;
    int32_t *restrict edges = assembler->edges, tasks = work->plan->tasks, count = 0;
    struct link *restrict links = assembler->links;
    for (int32_t k = work->plan->first[cluster], end = work->plan->first[cluster + 1]; k < end;
         k++) {
        int32_t edge = dag.row_start[nodes[k]];
        while (k + 1 < end && nodes[k + 1] == nodes[k] + 1)
            k++;
        for (int32_t last = dag.row_start[nodes[k] + 1]; edge < last; edge++) {
            int32_t slot = dag.slots[edge];
            int32_t from = tdw_dag_is_node(&dag, slot)  ? of_node[slot]
                           : tdw_dag_orders(&dag, slot) ? slot - dag.nodes + tasks
                                                        : cluster;
            if (edges[from]++ == 0)
                links[count++].from = from;
        }
    }
    assembler->link_count = 0;
    for (int32_t k = 0; k < count; k++) {
        int32_t from = links[k].from;
        if (from != cluster)
            links[assembler->link_count++] = (struct link){from, edges[from]};
        edges[from] = 0;
    }
}

static tdw_status append_row(struct assembler *assembler, int32_t cluster)
{
    tdw_dag *tasks = &assembler->tasks;
    int32_t used = tasks->row_start[cluster];
    TRY(TDW_GROW(tasks->slots, assembler->edge_capacity, (int64_t)used + assembler->link_count));
    for (int32_t k = 0; k < assembler->link_count; k++)
        tasks->slots[used + k] = assembler->links[k].from;
    tasks->row_start[cluster + 1] = used + assembler->link_count;
    return TDW_OK;
}

/* Cut a cluster where a long run of consecutive nodes starts or ends, and count the breaks in its
 * data. Descending nodes break nothing. */
static tdw_status cut_stretches(tdw_planning *work, struct assembler *assembler, int32_t cluster)
{
    tdw_plan *plan = work->plan;
    const int32_t *nodes = plan->nodes;
    bool scattered = false;
    assembler->breaks = 0;
    for (int32_t from = plan->first[cluster], to, end = plan->first[cluster + 1]; from < end;
         from = to) {
        for (to = from + 1; to < end && nodes[to] == nodes[to - 1] + 1;)
            to++;
        assembler->breaks += nodes[from] == 0 || work->clusters.of_node[nodes[from] - 1] != cluster;
        bool is_long = to - from >= LONG_RUN;
        if (plan->first_stretch && (is_long || !scattered)) {
            TRY(TDW_GROW(plan->stretches, assembler->stretch_capacity, assembler->stretches + 2));
            plan->stretches[assembler->stretches++] =
                (tdw_stretch){from, is_long ? nodes[from] : -1};
            plan->stretches[assembler->stretches].offset = end;
        }
        scattered = !is_long;
    }
    if (plan->first_stretch)
        plan->first_stretch[cluster + 1] = assembler->stretches;
    return TDW_OK;
}

/* A wide round is dealt out in contiguous blocks, so that each worker keeps to its part of the
 * data. Return the cluster's worker, or -1 if its round is narrow. */
static int32_t dealt_home(struct assembler *assembler, int32_t cluster, int32_t workers)
{
    if (cluster == assembler->round_end)
        for (assembler->round_first = cluster;
             assembler->round_end < assembler->tasks.nodes &&
             assembler->round[assembler->round_end] == assembler->round[cluster];)
            assembler->round_end++;
    int64_t width = assembler->round_end - assembler->round_first;
    bool even = width % workers == 0 || width > 8 * (int64_t)workers;
    return width > workers && even
               ? (int32_t)((cluster - assembler->round_first) * (int64_t)workers / width)
               : -1;
}

/* Give a cluster to the worker that would finish it first, counting what it reads from others. */
static void place_cluster(const tdw_planning *work, struct assembler *assembler, int32_t cluster)
{
    const tdw_problem *problem = &work->problem;
    tdw_plan *plan = work->plan;
    /* The latest predecessor's worker hears of it at once, and needs only the others' results. */
    double ready = 0, ready_there = 0;
    int32_t there = -1, depth = 0, reads = 0;
    for (int32_t k = 0; k < assembler->link_count; k++) {
        struct link link = assembler->links[k];
        if (link.from >= plan->tasks)
            continue;
        struct timing timing = assembler->timing[link.from];
        int32_t home = plan->home[link.from];
        double heard = timing.finish + TDW_HAND_OFF_NS;
        if (home != there)
            ready_there = TDW_MAX(ready_there, TDW_MIN(heard, ready));
        there = heard > ready ? home : there;
        ready = TDW_MAX(ready, heard);
        depth = TDW_MAX(depth, timing.depth);
        assembler->reads[home] += link.edges;
        reads += link.edges;
    }

    double best = INFINITY;
    int32_t dealt = plan->home[cluster] >= 0 ? plan->home[cluster]
                                             : dealt_home(assembler, cluster, problem->workers);
    for (int32_t worker = 0; worker < problem->workers; worker++) {
        double free_at = assembler->free_at[worker], wait = worker == there ? ready_there : ready;
        double start = TDW_MAX(free_at, wait) + (reads - assembler->reads[worker]) * REMOTE_READ_NS;
        assembler->reads[worker] = 0;
        if (dealt < 0 ? start < best : worker == dealt) {
            best = start;
            plan->home[cluster] = (int16_t)worker;
        }
    }
    int32_t size = plan->first[cluster + 1] - plan->first[cluster];
    double finish = best + TDW_CLUSTER_NS + plan->load[cluster] * problem->node_ns +
                    assembler->breaks * tdw_break_ns(&work->dag);
    assembler->free_at[plan->home[cluster]] = finish;
    assembler->timing[cluster] = (struct timing){finish, depth + size};
    plan->predicted_ns = TDW_MAX(plan->predicted_ns, finish);
    plan->parallelism = TDW_MIN(plan->parallelism, (double)work->dag.nodes / (depth + size));
}

static float load_of(const tdw_planning *work, int32_t cluster)
{
    const tdw_plan *plan = work->plan;
    if (!work->problem.weights)
        return (float)(plan->first[cluster + 1] - plan->first[cluster]);
    double load = 0;
    TDW_FOR_EACH_EDGE(k, plan->first, cluster)
        load += work->problem.weights[plan->nodes[k]];
    return (float)load;
}

static tdw_status start_simulation(tdw_planning *work, struct assembler *assembler)
{
    tdw_plan *plan = work->plan;
    int32_t count = plan->tasks, workers = work->problem.workers;
    assembler->tasks = (tdw_dag){.nodes = count, .ghosts = work->dag.ghosts};
    TRY(TDW_NEW(assembler->tasks.row_start, count + 1));
    TRY(TDW_NEW_RAW(assembler->links, count + work->dag.ghosts));
    TRY(TDW_NEW_RAW(assembler->timing, count));
    TRY(TDW_NEW(assembler->free_at, workers));
    TRY(TDW_NEW(assembler->reads, workers));
    TRY(TDW_NEW_RAW(plan->load, count));
    return work->dag.nodes / LONG_RUN >= count ? TDW_NEW(plan->first_stretch, count + 1) : TDW_OK;
}

/* A cluster has the priority of its most urgent node. By default, the rounds come in order, and
 * within one the cluster that most others wait for comes first. */
static uint64_t urgency(const tdw_planning *work, const int32_t *round, int32_t cluster)
{
    const tdw_topology *topology = work->problem.topology;
    const tdw_plan *plan = work->plan;
    if (!topology->prioritised) {
        const int32_t *start = &plan->successors.start[cluster];
        return (uint64_t)round[cluster] << 8 | (uint64_t)(255 - TDW_MIN(start[1] - start[0], 255));
    }
    int32_t first = INT32_MAX;
    TDW_FOR_EACH_EDGE(k, plan->first, cluster)
        first = TDW_MIN(first, tdw_ranking_position(&topology->ranking, plan->nodes[k]));
    return (uint64_t)first;
}

static tdw_status finish_plan(tdw_planning *work, struct assembler *assembler)
{
    tdw_plan *plan = work->plan;
    uint64_t *keys;
    TRY(tdw_plan_link(plan, work->problem.topology, &assembler->tasks, work->clusters.of_node));
    TRY(TDW_NEW_RAW(keys, plan->tasks));
    for (int32_t cluster = 0; cluster < plan->tasks; cluster++)
        keys[cluster] = urgency(work, assembler->round, cluster);
    tdw_status status = tdw_ranking_create(&plan->ranking, keys, plan->tasks);
    tdw_free(keys);
    return status;
}

static tdw_status simulate(tdw_planning *work, int32_t from, int32_t to)
{
    struct assembler *assembler = work->state;
    tdw_plan *plan = work->plan;
    if (from == 0)
        TRY(start_simulation(work, assembler));
    for (; assembler->cluster < plan->tasks && plan->first[assembler->cluster] < to;
         assembler->cluster++) {
        int32_t cluster = assembler->cluster;
        gather_links(work, assembler, cluster);
        TRY(append_row(assembler, cluster));
        TRY(cut_stretches(work, assembler, cluster));
        plan->load[cluster] = load_of(work, cluster);
        place_cluster(work, assembler, cluster);
    }
    return to == work->dag.nodes ? finish_plan(work, assembler) : TDW_OK;
}

tdw_pass *const tdw_assembling_passes[] = {count_nodes, list_nodes, simulate, NULL};
