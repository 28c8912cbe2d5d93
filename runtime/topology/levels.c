/* Walking whole graphs once, to find their levels and stages, or that a cycle blocks one.
 *
 * Levels go straight to the ranks that read them, so a path may change rank any number of times
 * without a collective. Idle ranks add up what was sent and received in the background. The walk
 * has ended when nothing is left, and is stuck when two counts in a row balance and agree.
 *
 * Where no two ranks read each other, or the ids are a topological order, waiting for each ghost is
 * quicker than deferring nodes. Ranks then try that first. */
#include "topology/walk.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/channel.h"
#include "topology/run_order.h"
#include "topology/side_by_side.h"

#include <string.h>

/* Messages stay under 4 KiB, which MPI libraries send without a handshake. */
enum { LONGEST_MESSAGE = 240, IDLE_BEFORE_COUNT_NS = 100000 };

/* After a count that finds levels on their way, the walk goes on until it is this many times as
 * old, so that a long one takes hardly more counts than a short one. */
enum { COUNT_BACKOFF = 4 };
enum { COUNT_SENT, COUNT_RECEIVED, COUNT_UNFINISHED, COUNTS };

struct walker {
    const tdw_builder *builder;
    tdw_comm *comm;
    tdw_walk *walks;
    int32_t count;
    int32_t *active, active_count;
    int64_t sent, received;
    int32_t unfinished; /* walks */
    bool has_ordered;
    tdw_report inbox[LONGEST_MESSAGE];
};

static bool is_finished(const tdw_walk *walk)
{
    return walk->visited == walk->draft->topology->dag.nodes;
}

static void activate(struct walker *walker, tdw_walk *walk)
{
    if (!walk->is_active && !is_finished(walk)) {
        walk->is_active = true;
        walker->active[walker->active_count++] = walk->graph;
    }
}

/* Sends are not waited for. The end of the walk proves that they were received. */
static tdw_status send_reports(struct walker *walker, tdw_walk *walk)
{
    const tdw_topology *topology = walk->draft->topology;
    walk->has_reports = false;
    for (int32_t k = 0; k < topology->neighbours; k++)
        for (tdw_report_queue *queue = &walk->queue[k]; queue->sent < queue->written;) {
            int32_t count = TDW_MIN(queue->written - queue->sent, LONGEST_MESSAGE);
            MPI_Request request;
            TRY(TDW_MPI(MPI_Isend(&walk->reports[queue->sent], count * (int)sizeof(tdw_report),
                                  MPI_BYTE, topology->neighbour[k].rank, TDW_TAG_WALK,
                                  walker->comm->all, &request)));
            TRY(TDW_MPI(MPI_Request_free(&request)));
            queue->sent += count;
            walker->sent += count;
        }
    return TDW_OK;
}

static tdw_status receive_reports(struct walker *walker, int *found)
{
    int bytes;
    MPI_Message message;
    MPI_Status from;
    TRY(TDW_MPI(
        MPI_Improbe(MPI_ANY_SOURCE, TDW_TAG_WALK, walker->comm->all, found, &message, &from)));
    if (!*found)
        return TDW_OK;
    MPI_Get_count(&from, MPI_BYTE, &bytes);
    TRY(TDW_MPI(MPI_Mrecv(walker->inbox, bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE)));
    tdw_walk *walk = &walker->walks[walker->inbox->graph];
    int32_t count = bytes / (int)sizeof(tdw_report);
    tdw_walk_take_reports(walk, from.MPI_SOURCE, walker->inbox, count);
    activate(walker, walk);
    walker->received += count;
    return TDW_OK;
}

static tdw_status take_steps(void *context, int32_t k)
{
    const struct walker *walker = context;
    tdw_walk_take_steps(&walker->walks[walker->active[k]]);
    return TDW_OK;
}

/* A message for each graph is taken first, if they have come, so that the workers all get one. */
static tdw_status advance(struct walker *walker, bool *moved)
{
    for (int k = 0, found = walker->comm->ranks > 1; found && k < walker->count; k++)
        TRY(receive_reports(walker, &found));
    int32_t active = walker->active_count;
    *moved = active > 0;
    TRY(tdw_side_by_side(walker->builder->runtime, active, take_steps, walker));
    walker->active_count = 0;
    for (int32_t k = 0; k < active; k++) {
        tdw_walk *walk = &walker->walks[walker->active[k]];
        if (walk->has_reports)
            TRY(send_reports(walker, walk));
        if (is_finished(walk))
            walker->unfinished--;
        else if (walk->is_active)
            walker->active[walker->active_count++] = walk->graph;
    }
    return TDW_OK;
}

/* Say whether any walk was waiting, which is the same on all ranks. */
static bool stop_waiting(struct walker *walker)
{
    bool waited = false;
    for (tdw_walk *walk = walker->walks; walk < walker->walks + walker->count; walk++) {
        waited |= walk->waits;
        walk->waits = false;
        activate(walker, walk);
    }
    return waited;
}

static tdw_status walk_until_stuck(struct walker *walker, bool *finished)
{
    tdw_comm *comm = walker->comm;
    MPI_Request counting = MPI_REQUEST_NULL;
    int64_t count[COUNTS], previous[COUNTS] = {-1}, start_ns = tdw_now(), due_ns = 0;
    for (tdw_wait wait = {0};;) {
        bool moved;
        TRY(advance(walker, &moved));
        if (moved) {
            wait = (tdw_wait){0};
            continue;
        }
        if (comm->ranks == 1)
            return TDW_OK;
        if (walker->unfinished == 0 && !walker->has_ordered) {
            walker->has_ordered = true;
            tdw_drafts_order_early(walker->builder, walker->walks[0].draft, walker->count);
        }
        if (tdw_comm_pause(comm, &wait))
            tdw_comm_report_stall(comm, &wait, "it waits for other ranks to check a new graph");
        if (counting == MPI_REQUEST_NULL) {
            if (walker->unfinished > 0 &&
                (wait.backoff.waited < IDLE_BEFORE_COUNT_NS || tdw_now() < due_ns))
                continue;
            count[COUNT_SENT] = walker->sent;
            count[COUNT_RECEIVED] = walker->received;
            count[COUNT_UNFINISHED] = walker->unfinished;
            TRY(TDW_MPI(MPI_Iallreduce(MPI_IN_PLACE, count, COUNTS, MPI_INT64_T, MPI_SUM, comm->all,
                                       &counting)));
        }
        int counted;
        TRY(TDW_MPI(MPI_Test(&counting, &counted, MPI_STATUS_IGNORE)));
        if (!counted)
            continue;
        *finished = count[COUNT_UNFINISHED] == 0;
        if (*finished || (count[COUNT_SENT] == count[COUNT_RECEIVED] &&
                          memcmp(count, previous, sizeof previous) == 0))
            return TDW_OK;
        if (count[COUNT_SENT] != count[COUNT_RECEIVED])
            due_ns = start_ns + COUNT_BACKOFF * (tdw_now() - start_ns);
        memcpy(previous, count, sizeof previous);
    }
}

static tdw_status walk_all_ranks(struct walker *walker)
{
    bool finished = false;
    do
        TRY(walk_until_stuck(walker, &finished));
    while (!finished && stop_waiting(walker));
    return TDW_OK;
}

/* What the ranks combine for each graph: sums before the walk, and maxima after it. */
enum { EDGES, LAGGED_EDGES, FROM_LOWER, FROM_HIGHER, MUTUAL, FACTS };
enum { BLOCKED, LEVELS, STAGES, RAGGED_STAGES };

static bool has_mutual_neighbour(const tdw_topology *topology)
{
    bool found = false;
    for (int32_t k = 0; k < topology->neighbours; k++) {
        const tdw_neighbour *own = &topology->neighbour[k], *next = own + 1;
        found |= own->first_import[TDW_DIRECT] < next->first_import[TDW_DIRECT] &&
                 own->first_export[TDW_DIRECT] < next->first_export[TDW_DIRECT];
    }
    return found;
}

static tdw_status count_edges(struct walker *walker, int64_t (*facts)[FACTS])
{
    for (int32_t k = 0; k < walker->count; k++) {
        const tdw_draft *draft = walker->walks[k].draft;
        facts[k][EDGES] = draft->topology->edges;
        facts[k][LAGGED_EDGES] = draft->lagged_edges;
        facts[k][FROM_LOWER] = (draft->slope & TDW_FROM_LOWER) != 0;
        facts[k][FROM_HIGHER] = (draft->slope & TDW_FROM_HIGHER) != 0;
        facts[k][MUTUAL] = has_mutual_neighbour(draft->topology);
    }
    TRY(tdw_comm_combine(walker->comm, facts[0], walker->count * FACTS, MPI_SUM));
    for (int32_t k = 0; k < walker->count; k++) {
        tdw_walk *walk = &walker->walks[k];
        walk->draft->topology->global_edges = facts[k][EDGES];
        walk->draft->topology->global_lagged_edges = facts[k][LAGGED_EDGES];
        walk->waits = !facts[k][FROM_LOWER] || !facts[k][FROM_HIGHER] || !facts[k][MUTUAL];
        walk->is_ragged = 2 * facts[k][MUTUAL] > walker->comm->ranks;
    }
    return TDW_OK;
}

static tdw_status keep_results(struct walker *walker, int64_t (*facts)[FACTS])
{
    for (int32_t k = 0; k < walker->count; k++) {
        const tdw_walk *walk = &walker->walks[k];
        facts[k][RAGGED_STAGES] =
            walk->is_ragged && is_finished(walk) ? tdw_first_stage(walk->draft->topology) : 0;
        facts[k][BLOCKED] = !is_finished(walk);
        facts[k][LEVELS] = walk->deepest;
        facts[k][STAGES] = walk->last_stage + 1;
    }
    TRY(tdw_comm_combine(walker->comm, facts[0], walker->count * FACTS, MPI_MAX));
    for (int32_t k = 0; k < walker->count; k++) {
        const tdw_walk *walk = &walker->walks[k];
        tdw_topology *topology = walk->draft->topology;
        if (facts[k][LEVELS] == UINT32_MAX || facts[k][STAGES] == INT32_MAX)
            return tdw_fail(TDW_ERROR_LIMIT, "a path has 2^32 nodes, or changes rank 2^31 times");
        walk->draft->cyclic = facts[k][BLOCKED];
        topology->levels = facts[k][LEVELS];
        topology->stages = (int32_t)facts[k][STAGES];
        topology->ragged_stages = (int32_t)facts[k][RAGGED_STAGES];
        if (!walk->draft->cyclic)
            topology->run_order =
                walk->is_ragged
                    ? tdw_run_order_by_levels(topology, walk->draft->level)
                    : tdw_run_order_by_ranks(topology, walker->comm->rank, walker->comm->ranks,
                                             walker->builder->runtime->pool->workers);
    }
    return TDW_OK;
}

static tdw_status start_walk(void *walks, int32_t graph)
{
    return tdw_walk_start(&((tdw_walk *)walks)[graph]);
}

static tdw_status prepare(struct walker *walker, tdw_draft *drafts, int32_t count,
                          int64_t (**facts)[FACTS])
{
    TRY(TDW_NEW(*facts, count));
    TRY(TDW_NEW(walker->active, count));
    TRY(TDW_NEW(walker->walks, count));
    for (walker->count = 0; walker->count < count; walker->count++) {
        tdw_walk *walk = &walker->walks[walker->count];
        *walk = (tdw_walk){.draft = &drafts[walker->count], .graph = walker->count};
        activate(walker, walk);
    }
    walker->unfinished = walker->active_count;
    return tdw_side_by_side(walker->builder->runtime, count, start_walk, walker->walks);
}

static tdw_status walk_together(const tdw_builder *builder, tdw_draft *drafts, int32_t count)
{
    tdw_comm *comm = builder->comm;
    struct walker walker = {.builder = builder, .comm = comm};
    int64_t(*facts)[FACTS] = NULL;
    tdw_status status = tdw_comm_agree(comm, prepare(&walker, drafts, count, &facts));
    if (status == TDW_OK)
        status = count_edges(&walker, facts);
    if (status == TDW_OK)
        status = walk_all_ranks(&walker);
    if (status == TDW_OK)
        status = keep_results(&walker, facts);
    for (int32_t k = 0; k < walker.count; k++)
        tdw_walk_end(&walker.walks[k]);
    tdw_free(walker.walks);
    tdw_free(walker.active);
    tdw_free(facts);
    return status;
}

tdw_status tdw_drafts_walk(const tdw_builder *builder, tdw_draft *drafts, int32_t count)
{
    if (builder->comm->ranks > 1)
        return walk_together(builder, drafts, count);
    for (tdw_draft *draft = drafts; draft < drafts + count; draft++) {
        draft->topology->global_edges = draft->topology->edges;
        draft->topology->global_lagged_edges = draft->lagged_edges;
        if (draft->cyclic || draft->keeps_levels)
            TRY(walk_together(builder, draft, 1));
    }
    return TDW_OK;
}
