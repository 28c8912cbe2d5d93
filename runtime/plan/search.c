/* Trying a few ways to cluster, and keeping the one with the least predicted time. */
#include "plan/plan.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* A shorter cluster drowns in its own cost. A longer one gains nothing, and leaves less to steal.
 */
enum { SHORTEST_NS = 300, LONGEST_NS = 100000, CLUSTERS_PER_WORKER = 4 };

enum { REACH_SAMPLES = 256 };

/* A plan this near to perfect ends the search. */
static const double GOOD_ENOUGH = 1.03;

struct search {
    const tdw_problem *problem;
    tdw_groups groups;
    tdw_clusters clusters;
    tdw_plan *best;
    double latest_ns; /* of the last candidate */
};

static int32_t nodes_in(const tdw_problem *problem, double ns)
{
    return (int32_t)fmax(fmin(ns / problem->node_ns, problem->dag->nodes), 1);
}

/* Methods number rounds on from group to group, but independent groups can all start at once. */
static void overlap_rounds(struct search *search)
{
    tdw_clusters *clusters = &search->clusters;
    const tdw_groups *groups = &search->groups;
    for (int32_t group = groups->count - 1, end = clusters->count; group > 0; group--) {
        /* A group's clusters are consecutive, and its first node is in the first round. */
        int32_t offset = clusters->round[clusters->of_node[groups->order[groups->first[group]]]];
        for (; end > 0 && clusters->round[end - 1] >= offset; end--)
            clusters->round[end - 1] -= offset;
    }
}

static bool is_nearly_serial(const tdw_clusters *clusters)
{
    int32_t last_round = 0;
    for (int32_t cluster = 0; cluster < clusters->count; cluster++)
        last_round = TDW_MAX(last_round, clusters->round[cluster]);
    return clusters->count < 1.1 * (last_round + 1);
}

/* Score the clusters, unless they are meant to run in `parallel` and plainly will not. */
static tdw_status consider(struct search *search, bool parallel)
{
    search->latest_ns = INFINITY;
    if (search->clusters.count == 0)
        return TDW_OK;
    if (search->groups.independent)
        overlap_rounds(search);
    if (parallel && is_nearly_serial(&search->clusters))
        return TDW_OK;
    tdw_plan plan;
    tdw_status status = tdw_plan_build(search->problem, &search->groups, &search->clusters, &plan);
    search->latest_ns = plan.predicted_ns;
    if (status == TDW_OK &&
        (!search->best->nodes || plan.predicted_ns < search->best->predicted_ns)) {
        tdw_plan beaten = *search->best;
        *search->best = plan;
        plan = beaten;
    }
    tdw_plan_free(&plan);
    return status;
}

static tdw_status try_groups(struct search *search, int32_t largest)
{
    tdw_clusters *clusters = &search->clusters;
    const tdw_groups *groups = &search->groups;
    clusters->count = 0;
    for (int32_t group = 0; group < groups->count; group++)
        TDW_FOR_EACH_EDGE(k, groups->first, group) {
            if ((k - groups->first[group]) % largest == 0) {
                clusters->round[clusters->count] = clusters->count;
                clusters->count++;
            }
            clusters->of_node[groups->order[k]] = clusters->count - 1;
        }
    return consider(search, false);
}

/* How far back a typical node reaches: a row of a 2-D grid, or a plane of a 3-D one. */
static int32_t typical_reach(const tdw_dag *dag)
{
    /* The majority's, if there is one, by the vote of Boyer and Moore. */
    int32_t leader = 0, lead = 0;
    for (uint64_t sample = 0; sample < REACH_SAMPLES; sample++) {
        int32_t node = (int32_t)(tdw_mix(sample) % (uint64_t)dag->nodes), reach = 0;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            if (dag->slots[edge] < dag->nodes)
                reach = TDW_MAX(reach, abs(node - dag->slots[edge]));
        leader = lead == 0 ? reach : leader;
        lead += reach == leader ? 1 : -1;
    }
    return lead > REACH_SAMPLES / 4 ? leader : 0;
}

/* Clusters that divide the reach evenly line up, so that a worker keeps to its own columns. */
static int32_t first_size(const struct search *search, int32_t smallest, int32_t largest)
{
    int32_t workers = search->problem->workers;
    /* Independent groups share the workers, so each needs only enough columns for its part. */
    if (search->groups.independent && workers > 2)
        workers = TDW_MAX((workers - 1) / search->groups.count + 1, 2);
    int32_t size = (typical_reach(search->problem->dag) + workers - 1) / workers;
    while (size > largest)
        size = (size + 1) / 2;
    return size >= smallest ? size : largest;
}

static bool is_good_enough(const struct search *search)
{
    const tdw_problem *problem = search->problem;
    return search->best->nodes && search->best->predicted_ns * problem->workers <
                                      GOOD_ENOUGH * problem->dag->nodes * problem->node_ns;
}

/* Halve the size until that has stopped helping a plan that already runs in parallel. */
static tdw_status try_growing(struct search *search, int32_t smallest, int32_t largest)
{
    const tdw_problem *problem = search->problem;
    double serial_ns = problem->dag->nodes * problem->node_ns, least_ns = INFINITY;
    if (is_good_enough(search))
        return TDW_OK;
    int32_t size = first_size(search, smallest, largest);
    for (int32_t worse = 0; size >= smallest && worse < 2; size /= 2) {
        TRY(tdw_cluster_by_growing(problem, &search->groups, size, &search->clusters));
        TRY(consider(search, true));
        worse = search->latest_ns > least_ns && least_ns < 0.8 * serial_ns ? worse + 1 : 0;
        least_ns = fmin(least_ns, search->latest_ns);
        if (search->clusters.count == 0 || is_good_enough(search))
            break;
    }
    return TDW_OK;
}

static tdw_status try_methods(struct search *search, unsigned methods)
{
    const tdw_problem *problem = search->problem;
    int32_t nodes = problem->dag->nodes;
    int32_t unbroken = problem->stage ? nodes_in(problem, problem->polling_ns) : nodes;
    int32_t smallest = nodes_in(problem, SHORTEST_NS);
    int32_t largest = TDW_MIN(TDW_MIN(nodes_in(problem, LONGEST_NS), unbroken),
                              (nodes - 1) / (CLUSTERS_PER_WORKER * problem->workers) + 1);
    largest = TDW_MAX(largest, smallest);

    TRY(tdw_groups_form(problem, &search->groups));
    /* Where clusters would hold under four nodes each, the nodes themselves serve as well. */
    search->clusters.capacity = (int32_t)TDW_MIN(
        (int64_t)search->groups.count + TDW_MAX(nodes / 4, nodes / unbroken) + 1024, nodes);
    TRY(TDW_NEW(search->clusters.of_node, nodes));
    TRY(TDW_NEW(search->clusters.round, search->clusters.capacity));

    if (methods & TDW_METHOD_GROUPS)
        TRY(try_groups(search, unbroken));
    /* Whole groups side by side need no hand-offs, and pieces of them can still be stolen. */
    if ((methods & TDW_METHOD_GROW) && search->groups.count >= problem->workers &&
        search->groups.count + nodes / largest < search->clusters.capacity)
        TRY(try_groups(search, largest));
    if (methods & TDW_METHOD_GROW)
        TRY(try_growing(search, smallest, largest));
    if (methods & TDW_METHOD_LEVELS) {
        TRY(tdw_cluster_by_levels(problem, &search->groups, smallest, largest, &search->clusters));
        TRY(consider(search, true));
    }
    return TDW_OK;
}

tdw_status tdw_plan_search(const tdw_problem *problem, unsigned methods, tdw_plan *plan)
{
    *plan = (tdw_plan){0};
    if (problem->dag->nodes == 0)
        return TDW_OK;
    struct search search = {.problem = problem, .best = plan};
    tdw_status status = try_methods(&search, methods);
    tdw_groups_free(&search.groups);
    tdw_free(search.clusters.of_node);
    tdw_free(search.clusters.round);
    return status;
}
