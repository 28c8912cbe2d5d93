/* Walking the whole graph once, to find its levels and stages, or that a cycle blocks it.
 *
 * A rank takes its nodes in order. One with a predecessor that has no level yet is deferred to that
 * predecessor's list, so no successor lists are needed. Where no two ranks read each other, or the
 * ids are a topological order, it is quicker to wait for the ghost, and ranks try that first.
 *
 * Levels go straight to the ranks that read them, so a path may change rank any number of times
 * without a collective. Idle ranks add up what was sent and received in the background. The walk
 * has ended when nothing is left, and is stuck when two counts in a row balance and agree. */
#include "topology/draft.h"

#include "base/memory.h"
#include "comm/channel.h"

#include <string.h>

/* Messages stay under 4 KiB, which MPI libraries send without a handshake. */
enum { NODES_PER_POLL = 4096, LONGEST_MESSAGE = 240, IDLE_BEFORE_COUNT_NS = 100000 };
enum { COUNT_SENT, COUNT_RECEIVED, COUNT_UNFINISHED, COUNTS };

/* What a rank learns of one ghost. */
struct report {
    int32_t graph, import; /* the import counts from the sender's first */
    uint32_t level;
    int32_t stage;
};

struct outbox {
    int32_t written, sent; /* positions among the exports */
};

/* Lists hold a node or, counting on from the nodes, an export. A link is that number plus one. */
struct walk {
    tdw_draft *draft;
    int32_t graph;
    bool waits; /* for each ghost, and defers no node */
    int32_t cursor, visited;
    int32_t *stage;
    uint32_t *first_waiter; /* per node and ghost */
    uint32_t *next_waiter;
    int32_t *resume_at; /* per node that has waited: the entry for which it did */
    uint32_t woken;
    struct report *reports; /* per export, in the order of their visits */
    struct outbox *outbox;  /* per neighbour */
    bool has_reports;
    uint32_t deepest;
    int32_t last_stage;
};

struct walker {
    tdw_comm *comm;
    struct walk *walks;
    int32_t count;
    int64_t sent, received, unfinished;
    MPI_Request receiving;
    struct report inbox[LONGEST_MESSAGE];
};

static void add_waiter(struct walk *walk, uint32_t *list, uint32_t waiter)
{
    walk->next_waiter[waiter] = *list;
    *list = waiter + 1;
}

static void wake_waiters(struct walk *walk, int32_t slot)
{
    const tdw_topology *topology = walk->draft->topology;
    uint32_t nodes = (uint32_t)topology->dag.nodes;
    for (uint32_t link = walk->first_waiter[slot], next; link != 0; link = next) {
        next = walk->next_waiter[link - 1];
        if (link <= nodes) {
            add_waiter(walk, &walk->woken, link - 1);
            continue;
        }
        int32_t export = (int32_t)(link - 1 - nodes),
                reader = tdw_topology_reader(topology, export);
        walk->reports[walk->outbox[reader].written++] = (struct report){
            walk->graph, export - topology->neighbour[reader].first_export[TDW_DIRECT],
            walk->draft->level[slot], walk->stage[slot]};
        walk->has_reports = true;
    }
}

/* The first entry of a row, from `entry` on, whose slot has no level yet, or the row's end. */
static int32_t first_unknown(const tdw_dag *dag, const uint32_t *level, int32_t node, int32_t entry)
{
    while (entry < dag->row_start[node + 1] &&
           (!tdw_dag_orders(dag, dag->slots[entry]) || level[dag->slots[entry]] != 0))
        entry++;
    return entry;
}

/* What a visit reads, copied so that the compiler keeps it in registers. */
struct labels {
    tdw_dag dag;
    uint32_t *level;
    int32_t *stage;
    const uint32_t *first_waiter;
};

/* Give a node its level and stage, and return the level, or zero if a predecessor has none. A
 * ghost's stage counts its edge. */
static inline uint32_t visit(struct walk *walk, const struct labels *labels, int32_t node)
{
    uint32_t below = 0;
    int32_t stage = 0;
    TDW_FOR_EACH_EDGE(entry, labels->dag.row_start, node) {
        int32_t slot = labels->dag.slots[entry];
        if (!tdw_dag_orders(&labels->dag, slot))
            continue;
        if (labels->level[slot] == 0)
            return 0;
        below = TDW_MAX(below, labels->level[slot]);
        stage = TDW_MAX(stage, labels->stage[slot]);
    }
    uint32_t level = labels->level[node] = below + (below < UINT32_MAX);
    labels->stage[node] = stage;
    if (labels->first_waiter[node])
        wake_waiters(walk, node);
    return level;
}

/* Say whether the node has to wait for an entry from `entry` on. */
static bool defer(struct walk *walk, int32_t node, int32_t entry)
{
    const tdw_dag *dag = &walk->draft->topology->dag;
    entry = first_unknown(dag, walk->draft->level, node, entry);
    if (entry == dag->row_start[node + 1])
        return false;
    walk->resume_at[node] = entry;
    add_waiter(walk, &walk->first_waiter[dag->slots[entry]], (uint32_t)node);
    return true;
}

/* Each of these returns how many nodes it looked at. */
static int32_t visit_woken(struct walk *walk, const struct labels *labels)
{
    int32_t steps = 0;
    for (; steps < NODES_PER_POLL && walk->woken; steps++) {
        int32_t node = (int32_t)walk->woken - 1;
        walk->woken = walk->next_waiter[node];
        if (defer(walk, node, walk->resume_at[node]))
            continue;
        uint32_t level = visit(walk, labels, node);
        walk->deepest = TDW_MAX(walk->deepest, level);
        walk->visited++;
    }
    return steps;
}

static int32_t visit_in_order(struct walk *walk, const struct labels labels)
{
    const int32_t *order = walk->draft->topology->order, first = walk->cursor;
    int32_t cursor = first, end = first + TDW_MIN(labels.dag.nodes - first, NODES_PER_POLL);
    uint32_t deepest = walk->deepest;
    for (; cursor < end; cursor++) {
        uint32_t level = visit(walk, &labels, order[cursor]);
        deepest = TDW_MAX(deepest, level);
        if (level > 0)
            continue;
        if (walk->waits)
            break;
        defer(walk, order[cursor], labels.dag.row_start[order[cursor]]);
        walk->visited--;
    }
    walk->cursor = cursor;
    walk->deepest = deepest;
    walk->visited += cursor - first;
    return cursor - first;
}

static bool take_steps(struct walk *walk)
{
    const struct labels labels = {walk->draft->topology->dag, walk->draft->level, walk->stage,
                                  walk->first_waiter};
    return visit_woken(walk, &labels) > 0 || visit_in_order(walk, labels) > 0;
}

/* Sends are not waited for. The end of the walk proves that they were received. */
static tdw_status send_reports(struct walker *walker, struct walk *walk)
{
    const tdw_topology *topology = walk->draft->topology;
    walk->has_reports = false;
    for (int32_t k = 0; k < topology->neighbours; k++)
        for (struct outbox *outbox = &walk->outbox[k]; outbox->sent < outbox->written;) {
            int32_t count = TDW_MIN(outbox->written - outbox->sent, LONGEST_MESSAGE);
            MPI_Request request;
            TRY(TDW_MPI(MPI_Isend(&walk->reports[outbox->sent], count * (int)sizeof(struct report),
                                  MPI_BYTE, topology->neighbour[k].rank, TDW_TAG_WALK,
                                  walker->comm->all, &request)));
            TRY(TDW_MPI(MPI_Request_free(&request)));
            outbox->sent += count;
            walker->sent += count;
        }
    return TDW_OK;
}

static tdw_status post_receive(struct walker *walker)
{
    return TDW_MPI(MPI_Irecv(walker->inbox, sizeof walker->inbox, MPI_BYTE, MPI_ANY_SOURCE,
                             TDW_TAG_WALK, walker->comm->all, &walker->receiving));
}

static tdw_status receive_reports(struct walker *walker, bool *moved)
{
    const struct report *reports = walker->inbox;
    int found, bytes;
    MPI_Status from;
    TRY(TDW_MPI(MPI_Test(&walker->receiving, &found, &from)));
    if (!found)
        return TDW_OK;
    MPI_Get_count(&from, MPI_BYTE, &bytes);
    struct walk *walk = &walker->walks[reports[0].graph];
    const tdw_topology *topology = walk->draft->topology;
    const tdw_neighbour *owner =
        &topology->neighbour[tdw_topology_find_neighbour(topology, from.MPI_SOURCE)];
    for (int k = bytes / (int)sizeof *reports - 1; k >= 0; k--, walker->received++) {
        int32_t slot = topology->dag.nodes + owner->first_import[TDW_DIRECT] + reports[k].import;
        walk->draft->level[slot] = reports[k].level;
        walk->stage[slot] = reports[k].stage + (reports[k].stage < INT32_MAX - 1);
        walk->last_stage = TDW_MAX(walk->last_stage, walk->stage[slot]);
        wake_waiters(walk, slot);
    }
    *moved = true;
    return post_receive(walker);
}

static tdw_status advance(struct walker *walker, bool *moved)
{
    *moved = false;
    if (walker->comm->ranks > 1)
        TRY(receive_reports(walker, moved));
    walker->unfinished = 0;
    for (struct walk *walk = walker->walks; walk < walker->walks + walker->count; walk++) {
        *moved |= take_steps(walk);
        walker->unfinished += walk->draft->topology->dag.nodes - walk->visited;
        if (walk->has_reports)
            TRY(send_reports(walker, walk));
    }
    return TDW_OK;
}

/* Say whether any walk was waiting, which is the same on all ranks. */
static bool stop_waiting(struct walker *walker)
{
    bool waited = false;
    for (struct walk *walk = walker->walks; walk < walker->walks + walker->count; walk++) {
        waited |= walk->waits;
        walk->waits = false;
    }
    return waited;
}

static tdw_status walk_until_stuck(struct walker *walker, bool *finished)
{
    tdw_comm *comm = walker->comm;
    MPI_Request counting = MPI_REQUEST_NULL;
    int64_t count[COUNTS], previous[COUNTS] = {-1};
    for (tdw_wait wait = {0};;) {
        bool moved;
        TRY(advance(walker, &moved));
        if (moved) {
            wait = (tdw_wait){0};
            continue;
        }
        if (comm->ranks == 1)
            return TDW_OK;
        if (walker->unfinished == 0)
            tdw_drafts_order_early(walker->walks[0].draft, walker->count);
        if (tdw_comm_pause(comm, &wait))
            tdw_comm_report_stall(comm, &wait, "it waits for other ranks to check a new graph");
        if (counting == MPI_REQUEST_NULL) {
            if (walker->unfinished > 0 && wait.backoff.waited < IDLE_BEFORE_COUNT_NS)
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
        memcpy(previous, count, sizeof previous);
    }
}

/* A receive is always posted, as that is quicker than probing. In the end the rank sends itself an
 * empty message to complete it. */
static tdw_status walk_all_ranks(struct walker *walker)
{
    tdw_comm *comm = walker->comm;
    bool finished = false;
    if (comm->ranks > 1)
        TRY(post_receive(walker));
    do
        TRY(walk_until_stuck(walker, &finished));
    while (!finished && stop_waiting(walker));
    if (comm->ranks == 1)
        return TDW_OK;
    TRY(TDW_MPI(MPI_Send(NULL, 0, MPI_BYTE, comm->rank, TDW_TAG_WALK, comm->all)));
    return tdw_comm_wait(comm, 1, &walker->receiving);
}

static tdw_status start_walk(struct walk *walk)
{
    tdw_topology *topology = walk->draft->topology;
    int32_t nodes = topology->dag.nodes, slots = nodes + topology->dag.ghosts;
    int32_t exports = topology->export_count[TDW_DIRECT];
    TRY(TDW_NEW(walk->draft->level, slots));
    TRY(TDW_NEW_RAW(topology->stage, slots));
    walk->stage = topology->stage;
    TRY(TDW_NEW(walk->first_waiter, slots));
    TRY(TDW_NEW_RAW(walk->next_waiter, (int64_t)nodes + exports));
    TRY(TDW_NEW_RAW(walk->resume_at, nodes));
    TRY(TDW_NEW_RAW(walk->reports, exports));
    TRY(TDW_NEW(walk->outbox, topology->neighbours));
    /* Ranks walk one after another, but all do this at once. */
    tdw_prefault(walk->draft->level, (size_t)slots * sizeof *walk->draft->level);
    tdw_prefault(walk->stage, (size_t)slots * sizeof *walk->stage);
    tdw_prefault(walk->first_waiter, (size_t)slots * sizeof *walk->first_waiter);
    for (int32_t k = 0; k < topology->neighbours; k++)
        walk->outbox[k].written = walk->outbox[k].sent =
            topology->neighbour[k].first_export[TDW_DIRECT];
    for (int32_t k = 0; k < exports; k++)
        add_waiter(walk, &walk->first_waiter[topology->exports[k].node],
                   (uint32_t)nodes + (uint32_t)k);
    return TDW_OK;
}

static void end_walk(struct walk *walk)
{
    tdw_topology *topology = walk->draft->topology;
    if (!tdw_topology_is_connected(topology)) {
        tdw_free(topology->stage);
        topology->stage = NULL;
    }
    tdw_free(walk->first_waiter);
    tdw_free(walk->next_waiter);
    tdw_free(walk->resume_at);
    tdw_free(walk->reports);
    tdw_free(walk->outbox);
}

/* What the ranks combine for each graph: sums before the walk, and maxima after it. */
enum { EDGES, LAGGED_EDGES, FROM_LOWER, FROM_HIGHER, MUTUAL, FACTS };
enum { BLOCKED, LEVELS, STAGES };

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
        struct walk *walk = &walker->walks[k];
        walk->draft->topology->global_edges = facts[k][EDGES];
        walk->draft->topology->global_lagged_edges = facts[k][LAGGED_EDGES];
        walk->waits = !facts[k][FROM_LOWER] || !facts[k][FROM_HIGHER] || !facts[k][MUTUAL];
    }
    return TDW_OK;
}

static tdw_status keep_results(struct walker *walker, int64_t (*facts)[FACTS])
{
    for (int32_t k = 0; k < walker->count; k++) {
        const struct walk *walk = &walker->walks[k];
        facts[k][BLOCKED] = walk->visited < walk->draft->topology->dag.nodes;
        facts[k][LEVELS] = walk->deepest;
        facts[k][STAGES] = walk->last_stage + 1;
    }
    TRY(tdw_comm_combine(walker->comm, facts[0], walker->count * FACTS, MPI_MAX));
    for (int32_t k = 0; k < walker->count; k++) {
        const struct walk *walk = &walker->walks[k];
        tdw_topology *topology = walk->draft->topology;
        if (facts[k][LEVELS] == UINT32_MAX || facts[k][STAGES] == INT32_MAX)
            return tdw_fail(TDW_ERROR_LIMIT, "a path has 2^32 nodes, or changes rank 2^31 times");
        walk->draft->cyclic = facts[k][BLOCKED];
        topology->levels = facts[k][LEVELS];
        topology->stages = (int32_t)facts[k][STAGES];
    }
    return TDW_OK;
}

static tdw_status prepare(struct walker *walker, tdw_draft *drafts, int32_t count,
                          int64_t (**facts)[FACTS])
{
    TRY(TDW_NEW(*facts, count));
    TRY(TDW_NEW(walker->walks, count));
    for (walker->count = 0; walker->count < count;) {
        struct walk *walk = &walker->walks[walker->count];
        *walk = (struct walk){.draft = &drafts[walker->count], .graph = walker->count};
        walker->count++;
        TRY(start_walk(walk));
    }
    return TDW_OK;
}

static tdw_status walk_together(tdw_comm *comm, tdw_draft *drafts, int32_t count)
{
    struct walker walker = {.comm = comm};
    int64_t(*facts)[FACTS] = NULL;
    tdw_status status = tdw_comm_agree(comm, prepare(&walker, drafts, count, &facts));
    if (status == TDW_OK)
        status = count_edges(&walker, facts);
    if (status == TDW_OK)
        status = walk_all_ranks(&walker);
    if (status == TDW_OK)
        status = keep_results(&walker, facts);
    for (int32_t k = 0; k < walker.count; k++)
        end_walk(&walker.walks[k]);
    tdw_free(walker.walks);
    tdw_free(facts);
    return status;
}

tdw_status tdw_drafts_walk(const tdw_builder *builder, tdw_draft *drafts, int32_t count)
{
    if (builder->comm->ranks > 1)
        return walk_together(builder->comm, drafts, count);
    for (tdw_draft *draft = drafts; draft < drafts + count; draft++) {
        draft->topology->global_edges = draft->topology->edges;
        draft->topology->global_lagged_edges = draft->lagged_edges;
        if (draft->cyclic || draft->keeps_levels)
            TRY(walk_together(builder->comm, draft, 1));
    }
    return TDW_OK;
}
