/* Groups: the nodes that may share a cluster.
 *
 * Three labels never fall along an edge, so sorting by them keeps a topological order.
 * - The stage rises along every cross-rank edge. Clusters of one stage cannot deadlock.
 * - The deadline is the first export that needs the node. It gets notices out early.
 * - The arrival is the last ghost that the node needs. It lets work start on the first notices.
 * Deadlines and arrivals are coarsened to a few chunks of equal work: the pipeline's steps.
 *
 * Groups also keep to blocks: long stretches of the order that no edge enters or leaves, such as a
 * sweep's directions. A cluster that mixed two would make each wait for the other. */
#include "plan/plan.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

enum { MOST_CHUNKS = 128, TRIAL_CHUNKS = 16, MOST_BLOCKS = 255, SHORTEST_BLOCK_NS = 20000 };

struct labels {
    int32_t *deadline, *arrival; /* per node */
    int32_t *turn_stage;         /* per deadline: the stage of its export */
    int32_t *chunk[2];           /* per deadline, and per arrival */
    int32_t turns[2];
    uint64_t *key;
    uint8_t *block; /* per node */
};

/* Set `first` to where each block starts in the order, and where the last one ends. Return how many
 * there are. */
static int32_t find_blocks(const tdw_problem *problem, int32_t *first)
{
    const tdw_dag *dag = problem->dag;
    double shortest =
        fmax((double)dag->nodes / (MOST_BLOCKS - 1), SHORTEST_BLOCK_NS / problem->node_ns);
    int32_t blocks = first[0] = 0;
    for (int32_t k = 0, crossing = 0; k < dag->nodes; k++) {
        if (crossing == 0 && k - first[blocks] >= shortest && dag->nodes - k >= shortest)
            first[++blocks] = k;
        int32_t node = problem->order[k];
        crossing -= tdw_dag_needs(dag, node, dag->nodes);
        TDW_FOR_EACH_EDGE(edge, dag->successor_start, node)
            crossing += dag->successors[edge] >= 0;
    }
    first[++blocks] = dag->nodes;
    return blocks;
}

/* Departures take turns by stage and then in their own order, as their readers expect. */
static tdw_status find_deadlines(const tdw_problem *problem, struct labels *labels)
{
    tdw_departures turns = {problem->departures.count, labels->turn_stage};
    for (int32_t k = 0; k < turns.count; k++) {
        int32_t node = turns.nodes[k] = problem->departures.nodes[k];
        labels->key[node] = (uint64_t)problem->stage[node];
    }
    TRY(tdw_sort_by_key(turns.nodes, turns.count, labels->key));
    tdw_departures_set_deadlines(&turns, problem->dag, problem->order, labels->deadline);
    for (int32_t turn = 0; turn < turns.count; turn++)
        labels->turn_stage[turn] = problem->stage[turns.nodes[turn]];
    labels->turn_stage[turns.count] = -1;
    return TDW_OK;
}

/* Zero for a node that needs no ghost. */
static void find_arrivals(const tdw_problem *problem, int32_t *arrival)
{
    const tdw_dag *dag = problem->dag;
    for (int32_t k = 0; k < dag->nodes; k++) {
        int32_t node = problem->order[k], latest = 0;
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
            int32_t slot = dag->slots[edge];
            if (slot < dag->nodes)
                latest = TDW_MAX(latest, arrival[slot]);
            else if (slot < dag->nodes + dag->ghosts)
                latest = TDW_MAX(latest, problem->ghost_turn[slot - dag->nodes] + 1);
        }
        arrival[node] = latest;
    }
}

static void cut_into_chunks(const int32_t *label, int32_t nodes, int32_t turns, int32_t chunks,
                            int32_t *chunk)
{
    memset(chunk, 0, (size_t)turns * sizeof *chunk);
    for (int32_t node = 0; node < nodes; node++)
        chunk[label[node]]++;
    for (int64_t turn = 0, before = 0; turn < turns; turn++) {
        int32_t work = chunk[turn];
        chunk[turn] = (int32_t)(before * chunks / (nodes + 1));
        before += work;
    }
}

/* How many combinations of a deadline's chunk and an arrival's chunk have nodes. */
static int32_t count_crossings(const struct labels *labels, int32_t nodes)
{
    bool seen[MOST_CHUNKS + 1][MOST_CHUNKS] = {0};
    int32_t crossings = 0;
    for (int32_t node = 0; node < nodes; node++) {
        bool *crossing = &seen[labels->chunk[0][labels->deadline[node]]]
                              [labels->chunk[1][labels->arrival[node]]];
        crossings += !*crossing;
        *crossing = true;
    }
    return crossings;
}

/* Where a rank has neighbours along several axes, arrivals may cut across deadlines. The groups and
 * their notices would then number the square of the chunks, so arrivals get fewer. */
static void cut_arrivals(const tdw_problem *problem, struct labels *labels, int32_t chunks)
{
    int32_t nodes = problem->dag->nodes;
    for (int32_t cuts = chunks;;) {
        cut_into_chunks(labels->arrival, nodes, labels->turns[1], cuts, labels->chunk[1]);
        if (cuts == 1 || problem->pipeline < 2)
            return;
        /* Cuts that run side by side cross less than twice per chunk. */
        int32_t crossings = count_crossings(labels, nodes);
        if (crossings < 2 * chunks)
            return;
        cuts = TDW_MAX(TDW_MIN(cuts / 2, cuts * chunks / crossings), 1);
    }
}

/* Return how often the key changes from one node to the next. */
static int32_t make_keys(const tdw_problem *problem, struct labels *labels, int32_t chunks)
{
    int32_t nodes = problem->dag->nodes, breaks = 0;
    cut_into_chunks(labels->deadline, nodes, labels->turns[0], chunks, labels->chunk[0]);
    labels->chunk[0][problem->departures.count] = chunks;
    cut_arrivals(problem, labels, chunks);
    for (int32_t node = 0; node < nodes; node++) {
        int32_t deadline = labels->deadline[node];
        /* A node that no export needs is on no path between ranks, so its stage does not matter. */
        int32_t stage = deadline == problem->departures.count ? 0 : problem->stage[node];
        /* What no export of its own stage needs can run while that stage's notices travel. */
        bool can_wait = labels->turn_stage[deadline] != stage;
        labels->key[node] = (uint64_t)labels->chunk[0][deadline] << 48 | (uint64_t)stage << 17 |
                            (uint64_t)can_wait << 16 |
                            (uint64_t)labels->chunk[1][labels->arrival[node]] << 8 |
                            labels->block[node];
        breaks += node > 0 && labels->key[node] != labels->key[node - 1];
    }
    return breaks;
}

/* More chunks fill the pipeline sooner, and each costs a notice and some locality. */
static void choose_keys(const tdw_problem *problem, struct labels *labels)
{
    double breaks = make_keys(problem, labels, TRIAL_CHUNKS) - make_keys(problem, labels, 1);
    double chunk_ns =
        problem->notice_ns + fmax(breaks, 0) / TRIAL_CHUNKS * tdw_break_ns(problem->dag);
    double busy_ns = problem->dag->nodes * problem->node_ns / problem->workers;
    double chunks = sqrt(busy_ns * problem->pipeline / chunk_ns);
    if (chunks >= 2)
        make_keys(problem, labels, (int32_t)fmin(chunks, MOST_CHUNKS));
}

static tdw_status sort_into_groups(const tdw_problem *problem, tdw_groups *groups,
                                   struct labels *labels)
{
    int32_t nodes = problem->dag->nodes;
    labels->turns[0] = problem->departures.count + 1;
    labels->turns[1] = problem->dag->ghosts + 1;
    TRY(TDW_NEW(labels->deadline, nodes));
    TRY(TDW_NEW(labels->arrival, nodes));
    TRY(TDW_NEW(labels->key, nodes));
    TRY(TDW_NEW(labels->turn_stage, labels->turns[0]));
    TRY(TDW_NEW(labels->chunk[0], labels->turns[0]));
    TRY(TDW_NEW(labels->chunk[1], labels->turns[1]));
    TRY(TDW_NEW(labels->block, nodes));
    for (int32_t block = 0; block < groups->count; block++)
        TDW_FOR_EACH_EDGE(k, groups->first, block)
            labels->block[problem->order[k]] = (uint8_t)block;
    TRY(find_deadlines(problem, labels));
    find_arrivals(problem, labels->arrival);
    choose_keys(problem, labels);
    TRY(tdw_sort_by_key(groups->order, nodes, labels->key));

    /* The deadlines have served, so their array lists where groups start until the count is known.
     */
    int32_t *starts = labels->deadline;
    groups->count = 0;
    tdw_free(groups->first);
    for (int32_t k = 0; k < nodes; k++)
        if (k == 0 || labels->key[groups->order[k]] != labels->key[groups->order[k - 1]])
            starts[groups->count++] = k;
    TRY(TDW_NEW(groups->first, groups->count + 1));
    memcpy(groups->first, starts, (size_t)groups->count * sizeof *starts);
    groups->first[groups->count] = nodes;
    return TDW_OK;
}

tdw_status tdw_groups_form(const tdw_problem *problem, tdw_groups *groups)
{
    int32_t nodes = problem->dag->nodes;
    *groups = (tdw_groups){0};
    TRY(TDW_NEW(groups->order, nodes));
    memcpy(groups->order, problem->order, (size_t)nodes * sizeof *groups->order);
    TRY(TDW_NEW(groups->first, MOST_BLOCKS + 1));
    groups->count = find_blocks(problem, groups->first);
    groups->independent = !problem->stage;
    if (groups->independent)
        return TDW_OK;

    struct labels labels = {0};
    tdw_status status = sort_into_groups(problem, groups, &labels);
    tdw_free(labels.deadline);
    tdw_free(labels.arrival);
    tdw_free(labels.key);
    tdw_free(labels.block);
    tdw_free(labels.turn_stage);
    tdw_free(labels.chunk[0]);
    tdw_free(labels.chunk[1]);
    return status;
}

void tdw_groups_free(tdw_groups *groups)
{
    tdw_free(groups->order);
    tdw_free(groups->first);
}
