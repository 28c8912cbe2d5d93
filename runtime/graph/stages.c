/* Walking the whole graph once, to find its levels and stages, or that a cycle blocks it.
 *
 * The walk uses the graph's own notices, so a path may change rank any number of times without a
 * collective. Idle ranks add up what was sent and received in the background. The walk has ended
 * when nothing is left, or when two counts in a row balance and agree. */
#include "graph/create.h"

#include "base/memory.h"
#include "base/sort.h"
#include "plan/walk.h"

#include <string.h>

enum { NODES_PER_POLL = 4096, IDLE_BEFORE_COUNT_NS = 100000 };
enum { COUNT_SENT, COUNT_RECEIVED, COUNT_UNFINISHED, COUNT_FAILED, COUNTS };

struct mark {
    int64_t level; /* zero until it is reached */
    int32_t stage;
    uint32_t place; /* how far along its rank's departures it is, in 2^-16ths */
};

struct survey {
    tdw_graph *graph;
    tdw_walk walk;
    struct mark *mark; /* per node and ghost */
    tdw_cargo cargo;
    int32_t posted;
    tdw_status status;
};

static void ghosts_arrived(void *walk, int32_t first_slot, int32_t count)
{
    for (int32_t k = 0; k < count; k++)
        tdw_walk_release(walk, first_slot + k);
}

static void visit(struct survey *survey, int32_t node)
{
    const tdw_dag *dag = &survey->graph->dag;
    struct mark *mark = &survey->mark[node];
    TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
        int32_t slot = dag->slots[edge];
        if (slot >= dag->nodes + dag->ghosts)
            continue;
        int32_t stage = survey->mark[slot].stage + (slot >= dag->nodes);
        mark->level = TDW_MAX(mark->level, survey->mark[slot].level);
        mark->stage = TDW_MAX(mark->stage, stage);
    }
    mark->level++;
    if (mark->stage == INT32_MAX - 1)
        survey->status = tdw_fail(TDW_ERROR_LIMIT, "a path changes rank 2^31 times");
    TDW_FOR_EACH_EDGE(edge, dag->successor_start, node)
        if (dag->successors[edge] < 0) {
            tdw_notices_post(&survey->graph->notices, &dag->successors[edge], edge_end - edge);
            survey->posted += edge_end - edge;
            break;
        }
}

/* Say whether anything happened. */
static bool advance(struct survey *survey)
{
    tdw_notices *notices = &survey->graph->notices;
    bool moved = false;
    if (survey->status == TDW_OK)
        survey->status = tdw_notices_receive(notices, &moved);
    for (int32_t k = 0, node; k < NODES_PER_POLL && survey->status == TDW_OK &&
                              (node = tdw_walk_next(&survey->walk)) >= 0;
         k++, moved = true)
        visit(survey, node);
    if (survey->status == TDW_OK)
        survey->status = tdw_notices_send(notices, &moved);
    return moved;
}

static void add_counts(void *context, const void *earlier, void *later, int64_t count)
{
    (void)context, (void)count;
    for (int k = 0; k < COUNTS; k++)
        ((int64_t *)later)[k] += ((const int64_t *)earlier)[k];
}

/* Notices count as sent once they are posted, so that those which wait for room are in flight. */
static tdw_status cast_counts(struct survey *survey, tdw_agreement *ballot)
{
    tdw_graph *graph = survey->graph;
    const int64_t counts[COUNTS] = {[COUNT_SENT] = survey->posted,
                                    [COUNT_RECEIVED] = graph->notices.received,
                                    [COUNT_UNFINISHED] = graph->dag.nodes - survey->walk.visited,
                                    [COUNT_FAILED] = survey->status != TDW_OK};
    return tdw_agreement_start_with(
        &graph->runtime->comm, ballot, TDW_OK, TDW_CALL_STEP, 0,
        &(tdw_enclosure){.value = counts, .bytes = sizeof counts, .join = add_counts});
}

static tdw_status walk_all_ranks(struct survey *survey, bool *blocked)
{
    tdw_graph *graph = survey->graph;
    tdw_comm *comm = &graph->runtime->comm;
    graph->notices.has_one_thread = true;
    tdw_notices_begin(&graph->notices, comm->agreements, &survey->cargo, ghosts_arrived,
                      &survey->walk);
    tdw_agreement ballot = {0};
    int64_t previous[COUNTS] = {-1};
    for (tdw_wait wait = {0};;) {
        if (advance(survey)) {
            wait = (tdw_wait){0};
            continue;
        }
        if (tdw_comm_pause(comm, &wait))
            tdw_comm_report_stall(comm, &wait, "it waits for other ranks to check a new graph");
        if (!ballot.open && survey->walk.visited < graph->dag.nodes &&
            wait.backoff.waited < IDLE_BEFORE_COUNT_NS)
            continue;
        if (!ballot.open)
            TRY(cast_counts(survey, &ballot));
        TRY(tdw_agreement_test(comm, &ballot));
        if (ballot.open)
            continue;

        const int64_t *count = (const int64_t *)ballot.all.enclosed;
        *blocked = count[COUNT_UNFINISHED] > 0;
        if (count[COUNT_FAILED] > 0 || !*blocked ||
            (count[COUNT_SENT] == count[COUNT_RECEIVED] &&
             memcmp(count, previous, sizeof previous) == 0))
            return tdw_comm_agree(comm, survey->status);
        memcpy(previous, count, sizeof previous);
    }
}

static tdw_status prepare(struct survey *survey)
{
    tdw_graph *graph = survey->graph;
    int32_t nodes = graph->dag.nodes;
    const tdw_notices *notices = &graph->notices;
    tdw_readers readers = {notices->neighbours, notices->export_neighbour, notices->export_waiting};
    tdw_departures *departures = &graph->departures;
    if (graph->order && notices->neighbours > 0)
        TRY(tdw_departures_list(&graph->dag, graph->order, readers, departures));
    TRY(tdw_walk_start(&survey->walk, &graph->dag, true));
    TRY(TDW_NEW(survey->mark, nodes + graph->dag.ghosts));
    for (int64_t k = 0; k < departures->count; k++)
        survey->mark[departures->nodes[k]].place = (uint32_t)((k << 16) / departures->count);
    survey->cargo = (tdw_cargo){.size = sizeof *survey->mark, .array = (char *)survey->mark};
    return tdw_cargo_reserve(&survey->cargo, graph->notices.neighbours, graph->lagged_slots);
}

static tdw_status list_blocked(const struct survey *survey, bool **blocked)
{
    int32_t count = survey->graph->dag.nodes + survey->graph->dag.ghosts;
    TRY(TDW_NEW(*blocked, count));
    for (int32_t slot = 0; slot < count; slot++)
        (*blocked)[slot] = survey->mark[slot].level == 0;
    return TDW_OK;
}

/* Owners finish their exports by stage, and within one in the order of their departures. */
static tdw_status order_ghosts(const struct survey *survey)
{
    tdw_graph *graph = survey->graph;
    const struct mark *mark = survey->mark + graph->dag.nodes;
    int32_t ghosts = graph->dag.ghosts, *sorted = NULL;
    uint64_t *keys;
    TRY(TDW_NEW(graph->ghost_turn, ghosts));
    TRY(TDW_NEW(keys, ghosts));
    for (int32_t ghost = 0; ghost < ghosts; ghost++)
        keys[ghost] = (uint64_t)mark[ghost].stage << 16 | mark[ghost].place;
    tdw_status status = tdw_sorted_indices(&sorted, ghosts, keys);
    for (int32_t turn = 0; turn < ghosts && status == TDW_OK; turn++)
        graph->ghost_turn[sorted[turn]] = turn;
    tdw_free(sorted);
    tdw_free(keys);
    return status;
}

static tdw_status keep_stages(const struct survey *survey)
{
    tdw_graph *graph = survey->graph;
    if (graph->notices.neighbours == 0)
        return TDW_OK;
    int32_t count = graph->dag.nodes + graph->dag.ghosts;
    TRY(TDW_NEW(graph->stage, count));
    for (int32_t slot = 0; slot < count; slot++)
        graph->stage[slot] = survey->mark[slot].stage;
    TRY(order_ghosts(survey));
    return tdw_graph_align_notices(graph);
}

static tdw_status take_survey(struct survey *survey, tdw_status status, bool **blocked)
{
    tdw_graph *graph = survey->graph;
    tdw_comm *comm = &graph->runtime->comm;
    bool is_blocked = false;
    TRY(tdw_comm_agree(comm, status == TDW_OK ? prepare(survey) : status));
    TRY(walk_all_ranks(survey, &is_blocked));
    if (is_blocked)
        return tdw_comm_agree(comm, list_blocked(survey, blocked));

    int64_t deepest[2] = {0};
    for (int32_t node = 0; node < graph->dag.nodes; node++) {
        deepest[0] = TDW_MAX(deepest[0], survey->mark[node].level);
        deepest[1] = TDW_MAX(deepest[1], survey->mark[node].stage + 1);
    }
    TRY(tdw_comm_combine(comm, deepest, 2, MPI_MAX));
    graph->levels = deepest[0];
    graph->stages = (int32_t)deepest[1];
    return tdw_comm_agree(comm, keep_stages(survey));
}

tdw_status tdw_graph_find_stages(tdw_graph *graph, bool **blocked)
{
    tdw_status status = tdw_dag_order(&graph->dag, &graph->order);
    if (status == TDW_OK && graph->order) {
        status = tdw_dag_levels(&graph->dag, graph->order, &graph->local_levels);
        graph->levels = graph->local_levels;
        if (graph->runtime->comm.ranks == 1)
            return status;
    }
    struct survey survey = {.graph = graph};
    status = take_survey(&survey, status, blocked);
    tdw_walk_end(&survey.walk);
    tdw_cargo_free(&survey.cargo);
    tdw_free(survey.mark);
    return status;
}
