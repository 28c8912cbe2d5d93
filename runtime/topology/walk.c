/* Visiting nodes, deferring them and waking them. */
#include "topology/walk.h"

#include "base/memory.h"

enum { NODES_PER_STEP = 4096 };

static void add_waiter(tdw_walk *walk, uint32_t *list, uint32_t waiter)
{
    walk->next_waiter[waiter] = *list;
    *list = waiter + 1;
}

static void wake_waiters(tdw_walk *walk, int32_t slot)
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
        walk->reports[walk->queue[reader].written++] =
            (tdw_report){walk->graph, export - topology->neighbour[reader].first_export[TDW_DIRECT],
                         walk->draft->level[slot], topology->stage[slot]};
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
static inline uint32_t visit(tdw_walk *walk, const struct labels *labels, int32_t node)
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
static bool defer(tdw_walk *walk, int32_t node, int32_t entry)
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
static int32_t visit_woken(tdw_walk *walk, const struct labels *labels)
{
    int32_t steps = 0;
    for (; steps < NODES_PER_STEP && walk->woken; steps++) {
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

/* Whether the node at the cursor must wait. A long row is not read again for each message. */
static bool waits_at_cursor(tdw_walk *walk)
{
    const tdw_topology *topology = walk->draft->topology;
    const int32_t node = topology->order[walk->cursor], *row = &topology->dag.row_start[node];
    int32_t entry = first_unknown(&topology->dag, walk->draft->level, node, row[0] + walk->known);
    walk->known = entry < row[1] ? entry - row[0] : 0;
    return entry < row[1];
}

static int32_t visit_in_order(tdw_walk *walk, const struct labels labels)
{
    const int32_t *order = walk->draft->topology->order, first = walk->cursor;
    int32_t cursor = first, end = first + TDW_MIN(labels.dag.nodes - first, NODES_PER_STEP);
    if (walk->waits && cursor < end && waits_at_cursor(walk))
        return 0;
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

void tdw_walk_take_steps(tdw_walk *walk)
{
    const tdw_topology *topology = walk->draft->topology;
    const struct labels labels = {topology->dag, walk->draft->level, topology->stage,
                                  walk->first_waiter};
    walk->is_active = visit_woken(walk, &labels) == NODES_PER_STEP ||
                      visit_in_order(walk, labels) == NODES_PER_STEP || walk->woken;
}

/* The last is taken first, so that nodes are woken in the order of their ghosts. */
void tdw_walk_take_reports(tdw_walk *walk, int32_t rank, const tdw_report *reports, int32_t count)
{
    const tdw_topology *topology = walk->draft->topology;
    const tdw_neighbour *owner = &topology->neighbour[tdw_topology_find_neighbour(topology, rank)];
    for (int32_t k = count - 1; k >= 0; k--) {
        int32_t slot = topology->dag.nodes + owner->first_import[TDW_DIRECT] + reports[k].import;
        walk->draft->level[slot] = reports[k].level;
        topology->stage[slot] = reports[k].stage + (reports[k].stage < INT32_MAX - 1);
        walk->last_stage = TDW_MAX(walk->last_stage, topology->stage[slot]);
        wake_waiters(walk, slot);
    }
}

tdw_status tdw_walk_start(tdw_walk *walk)
{
    tdw_topology *topology = walk->draft->topology;
    int32_t nodes = topology->dag.nodes, slots = nodes + topology->dag.ghosts;
    int32_t exports = topology->export_count[TDW_DIRECT];
    TRY(TDW_NEW(walk->draft->level, slots));
    TRY(TDW_NEW_RAW(topology->stage, slots));
    TRY(TDW_NEW(walk->first_waiter, slots));
    TRY(TDW_NEW_RAW(walk->next_waiter, (int64_t)nodes + exports));
    TRY(TDW_NEW_RAW(walk->resume_at, nodes));
    TRY(TDW_NEW_RAW(walk->reports, exports));
    TRY(TDW_NEW(walk->queue, topology->neighbours));
    /* Ranks walk one after another, but all do this at once. */
    tdw_prefault(walk->draft->level, (size_t)slots * sizeof *walk->draft->level);
    tdw_prefault(topology->stage, (size_t)slots * sizeof *topology->stage);
    tdw_prefault(walk->first_waiter, (size_t)slots * sizeof *walk->first_waiter);
    for (int32_t k = 0; k < topology->neighbours; k++)
        walk->queue[k].written = walk->queue[k].sent =
            topology->neighbour[k].first_export[TDW_DIRECT];
    for (int32_t k = 0; k < exports; k++)
        add_waiter(walk, &walk->first_waiter[topology->exports[k].node],
                   (uint32_t)nodes + (uint32_t)k);
    return TDW_OK;
}

void tdw_walk_end(tdw_walk *walk)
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
    tdw_free(walk->queue);
}
