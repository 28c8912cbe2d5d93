/* Groups: the nodes of a connected rank that may share a cluster.
 *
 * Three labels never fall along an edge, so sorting by them keeps a topological order.
 * - The stage rises along every cross-rank edge. Clusters of one stage cannot deadlock.
 * - The deadline is the first boundary node that needs the node. It gets notices out early.
 * - The arrival is the last ghost that the node needs. It lets work start on the first notices.
 * Deadlines and arrivals are coarsened to a few chunks of equal work: the pipeline's steps. Groups
 * also keep to blocks. */
#include "plan/passes.h"

#include "base/memory.h"
#include "base/sort.h"
#include "topology/boundary_order.h"

#include <math.h>

enum { MOST_CHUNKS = 128, TRIAL_CHUNKS = 16, FEWEST_SAMPLES = 2048, NODES_PER_SAMPLE = 64 };
enum { DEADLINE, ARRIVAL, LABELS };

struct grouper {
    int32_t *label[LABELS]; /* per node. The deadline's array later holds the group. */
    int32_t values[LABELS];
    int32_t *nodes_with[LABELS], *chunk[LABELS]; /* per value */
    int32_t *stage_due;                          /* per deadline: that of its boundary node */

    /* The keys that have been seen, and a table of their numbers plus one. */
    uint64_t *keys;
    int32_t *size, *cell;
    int64_t key_capacity, size_capacity;
    uint64_t mask;
    int32_t count;
    int32_t *order;
};

static void free_grouper(void *state)
{
    struct grouper *grouper = state;
    for (int kind = 0; kind < LABELS; kind++) {
        tdw_free(grouper->label[kind]);
        tdw_free(grouper->nodes_with[kind]);
        tdw_free(grouper->chunk[kind]);
    }
    tdw_free(grouper->stage_due);
    tdw_free(grouper->keys);
    tdw_free(grouper->size);
    tdw_free(grouper->cell);
    tdw_free(grouper->order);
    tdw_free(grouper);
}

static tdw_status start(const tdw_topology *topology, struct grouper *grouper)
{
    const tdw_boundary *boundary = &topology->boundary;
    grouper->values[DEADLINE] = boundary->count + 1;
    grouper->values[ARRIVAL] = topology->dag.ghosts + 1;
    for (int kind = 0; kind < LABELS; kind++) {
        TRY(TDW_NEW_RAW(grouper->label[kind], topology->dag.nodes));
        TRY(TDW_NEW(grouper->nodes_with[kind], grouper->values[kind]));
        TRY(TDW_NEW_RAW(grouper->chunk[kind], grouper->values[kind]));
    }
    TRY(TDW_NEW_RAW(grouper->stage_due, boundary->count + 1));
    for (int32_t place = 0; place < boundary->count; place++)
        grouper->stage_due[place] = topology->stage[boundary->nodes[place]];
    grouper->stage_due[boundary->count] = -1;
    tdw_deadlines_start(boundary, topology->dag.nodes, grouper->label[DEADLINE]);
    return TDW_OK;
}

static tdw_status find_deadlines(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_topology *topology = work->problem.topology;
    struct grouper *grouper;
    TDW_START_STATE(grouper, work, from, free_grouper);
    if (from == 0)
        TRY(start(topology, grouper));
    if (topology->boundary.count > 0)
        tdw_deadlines_pass_back(topology, work->dag.nodes - to, work->dag.nodes - from,
                                grouper->label[DEADLINE]);
    return TDW_OK;
}

/* Neighbouring nodes mostly have the same label, so they are counted together. */
static void count_labels(const int32_t *label, const int32_t *order, int32_t from, int32_t to,
                         int32_t *nodes_with)
{
    for (int32_t end = from; from < to; from = end) {
        int32_t value = label[order[from]];
        while (end < to && label[order[end]] == value)
            end++;
        nodes_with[value] += end - from;
    }
}

/* Zero for a node that needs no ghost. */
static tdw_status find_arrivals(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_topology *topology = work->problem.topology;
    const tdw_dag dag = work->dag;
    struct grouper *grouper = work->state;
    int32_t *restrict arrival = grouper->label[ARRIVAL];
    for (int32_t k = from; k < to; k++) {
        int32_t node = topology->order[k], latest = 0;
        if (dag.ghosts > 0)
            TDW_FOR_EACH_EDGE(edge, dag.row_start, node) {
                int32_t slot = dag.slots[edge];
                if (tdw_dag_is_node(&dag, slot))
                    latest = TDW_MAX(latest, arrival[slot]);
                else if (tdw_dag_orders(&dag, slot))
                    latest = TDW_MAX(latest, topology->arrival[slot - dag.nodes] + 1);
            }
        arrival[node] = latest;
    }
    for (int kind = 0; kind < LABELS; kind++)
        count_labels(grouper->label[kind], topology->order, from, to, grouper->nodes_with[kind]);
    return TDW_OK;
}

/* A chunk may start at any value, or only at those that `may_start` marks. */
static void cut_into_chunks(struct grouper *grouper, int kind, int32_t nodes, int32_t chunks,
                            const bool *may_start)
{
    int64_t before = 0;
    for (int32_t value = 0, chunk = 0; value < grouper->values[kind]; value++) {
        while ((!may_start || may_start[value]) && chunk + 1 < chunks &&
               (chunk + 1) * (int64_t)nodes <= before * chunks)
            chunk++;
        grouper->chunk[kind][value] = chunk;
        before += grouper->nodes_with[kind][value];
    }
}

static inline uint64_t key_of(const struct grouper *grouper, const int32_t *stages, int32_t node)
{
    int32_t deadline = grouper->label[DEADLINE][node], due = grouper->stage_due[deadline];
    /* A node that no export needs is on no path between ranks, so its stage does not matter. */
    int32_t stage = due < 0 ? 0 : stages[node];
    /* What no export of its own stage needs can run while that stage's notices travel. */
    bool can_wait = due != stage;
    return (uint64_t)grouper->chunk[DEADLINE][deadline] << 48 | (uint64_t)stage << 17 |
           (uint64_t)can_wait << 16 |
           (uint64_t)grouper->chunk[ARRIVAL][grouper->label[ARRIVAL][node]] << 8;
}

static int32_t samples_of(int32_t nodes)
{
    return TDW_MIN(nodes, TDW_MAX(FEWEST_SAMPLES, nodes / NODES_PER_SAMPLE));
}

/* One node at random from each equal part. */
static int32_t sampled_node(int32_t nodes, int32_t sample)
{
    uint64_t part = (uint64_t)(nodes / samples_of(nodes));
    return (int32_t)((uint64_t)sample * part + ((tdw_mix((uint64_t)sample) >> 32) * part >> 32));
}

/* About how many combinations of a deadline's chunk and an arrival's chunk have nodes. */
static int32_t count_crossings(const struct grouper *grouper, int32_t nodes)
{
    bool seen[MOST_CHUNKS + 1][MOST_CHUNKS] = {0};
    int32_t crossings = 0;
    for (int32_t sample = 0; sample < samples_of(nodes); sample++) {
        int32_t node = sampled_node(nodes, sample);
        bool *crossing = &seen[grouper->chunk[DEADLINE][grouper->label[DEADLINE][node]]]
                              [grouper->chunk[ARRIVAL][grouper->label[ARRIVAL][node]]];
        crossings += !*crossing;
        *crossing = true;
    }
    return crossings;
}

/* Where a rank has neighbours along several axes, arrivals may cut across deadlines. The groups and
 * their notices would then number the square of the chunks, so arrivals get fewer. Whole slabs need
 * none, as each reads just the same slab of its neighbours. */
static void set_chunks(const tdw_planning *work, struct grouper *grouper, int32_t chunks)
{
    int32_t nodes = work->dag.nodes;
    const bool *starts_slab = work->problem.topology->boundary.starts_slab;
    cut_into_chunks(grouper, DEADLINE, nodes, chunks, starts_slab);
    grouper->chunk[DEADLINE][grouper->values[DEADLINE] - 1] = chunks;
    for (int32_t cuts = starts_slab ? 1 : chunks;;) {
        cut_into_chunks(grouper, ARRIVAL, nodes, cuts, NULL);
        if (cuts == 1 || work->problem.topology->stages <= 2)
            return;
        /* Cuts that run side by side cross less than twice per chunk. */
        int32_t crossings = count_crossings(grouper, nodes);
        if (crossings < 2 * chunks)
            return;
        cuts = TDW_MAX(TDW_MIN(cuts / 2, cuts * chunks / crossings), 1);
    }
}

/* About how often the key changes from one node to the next, with this many chunks. */
static double count_breaks(const tdw_planning *work, struct grouper *grouper, int32_t chunks)
{
    const int32_t *stages = work->problem.topology->stage;
    int32_t nodes = work->dag.nodes, breaks = 0;
    set_chunks(work, grouper, chunks);
    for (int32_t sample = 0; sample < samples_of(nodes); sample++) {
        int32_t node = sampled_node(nodes, sample);
        breaks += node > 0 && key_of(grouper, stages, node) != key_of(grouper, stages, node - 1);
    }
    return (double)breaks * nodes / samples_of(nodes);
}

/* More chunks fill the pipeline sooner, and each costs a notice and some locality. */
static void choose_chunks(const tdw_planning *work, struct grouper *grouper)
{
    const tdw_problem *problem = &work->problem;
    double fill_ns = work->dag.nodes * problem->node_ns / problem->workers * problem->pipeline;
    double chunks = sqrt(fill_ns / problem->notice_ns);
    if (chunks >= 2) {
        double breaks = count_breaks(work, grouper, TRIAL_CHUNKS) - count_breaks(work, grouper, 1);
        chunks = sqrt(fill_ns / (problem->notice_ns +
                                 fmax(breaks, 0) / TRIAL_CHUNKS * tdw_break_ns(&work->dag)));
    }
    /* A chunk that straddles two of a neighbour's waits for both. Powers of two line up, even if
     * the ranks have measured different costs. */
    if (problem->topology->boundary.starts_slab)
        chunks = exp2(floor(log2(fmax(chunks, 1))));
    set_chunks(work, grouper, (int32_t)fmax(fmin(chunks, MOST_CHUNKS), 1));
}

static int32_t *cell_of(const struct grouper *grouper, uint64_t key)
{
    uint64_t at = tdw_mix(key) & grouper->mask;
    while (grouper->cell[at] && grouper->keys[grouper->cell[at] - 1] != key)
        at = (at + 1) & grouper->mask;
    return &grouper->cell[at];
}

static tdw_status find_group(struct grouper *grouper, uint64_t key, int32_t *group)
{
    if (2 * (uint64_t)grouper->count >= grouper->mask) {
        tdw_free(grouper->cell);
        grouper->mask = 4 * grouper->mask | 255;
        TRY(TDW_NEW(grouper->cell, grouper->mask + 1));
        for (int32_t k = 0; k < grouper->count; k++)
            *cell_of(grouper, grouper->keys[k]) = k + 1;
    }
    int32_t *cell = cell_of(grouper, key);
    if (*cell == 0) {
        TRY(TDW_GROW(grouper->keys, grouper->key_capacity, grouper->count + 1));
        TRY(TDW_GROW(grouper->size, grouper->size_capacity, grouper->count + 1));
        grouper->keys[grouper->count] = key;
        grouper->size[grouper->count] = 0;
        *cell = ++grouper->count;
    }
    *group = *cell - 1;
    return TDW_OK;
}

static tdw_status find_groups(tdw_planning *work, int32_t from, int32_t to)
{
    const tdw_topology *topology = work->problem.topology;
    struct grouper *grouper = work->state;
    if (from == 0)
        choose_chunks(work, grouper);
    int32_t block = tdw_group_at(&work->groups, from), group = 0, counted = from;
    uint64_t previous = UINT64_MAX;
    for (int32_t k = from; k < to; k++) {
        block += k == work->groups.first[block + 1];
        uint64_t key = key_of(grouper, topology->stage, topology->order[k]) | (uint64_t)block;
        if (key != previous) {
            if (k > counted)
                grouper->size[group] += k - counted;
            counted = k;
            TRY(find_group(grouper, previous = key, &group));
        }
        grouper->label[DEADLINE][topology->order[k]] = group;
    }
    grouper->size[group] += to - counted;
    return TDW_OK;
}

/* Each group's size becomes the place for its next node. */
static tdw_status sort_groups(tdw_planning *work, struct grouper *grouper)
{
    tdw_groups *groups = &work->groups;
    int32_t *sorted = grouper->cell;
    for (int32_t k = 0; k < grouper->count; k++)
        sorted[k] = k;
    TRY(tdw_sort_by_key(sorted, grouper->count, grouper->keys));
    tdw_free(groups->first);
    TRY(TDW_NEW(groups->first, grouper->count + 1));
    groups->count = grouper->count;
    groups->independent = false;
    for (int32_t k = 0; k < groups->count; k++) {
        groups->first[k + 1] = groups->first[k] + grouper->size[sorted[k]];
        grouper->size[sorted[k]] = groups->first[k];
    }
    /* The arrivals have served. */
    grouper->order = grouper->label[ARRIVAL];
    grouper->label[ARRIVAL] = NULL;
    return TDW_OK;
}

static tdw_status order_by_group(tdw_planning *work, int32_t from, int32_t to)
{
    const int32_t *order = work->problem.topology->order;
    struct grouper *grouper = work->state;
    if (from == 0)
        TRY(sort_groups(work, grouper));
    const int32_t *group_of = grouper->label[DEADLINE];
    for (int32_t k = from; k < to;) {
        int32_t group = group_of[order[k]], place = grouper->size[group];
        for (; k < to && group_of[order[k]] == group; k++)
            grouper->order[place++] = order[k];
        grouper->size[group] = place;
    }
    if (to == work->dag.nodes) {
        work->groups.order = grouper->order;
        grouper->order = NULL;
    }
    return TDW_OK;
}

tdw_pass *const tdw_grouping_passes[] = {find_deadlines, find_arrivals, find_groups, order_by_group,
                                         NULL};
