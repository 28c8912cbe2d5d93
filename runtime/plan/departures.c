/* Choosing between two orders of departures: that of the nodes, and that of the wavefront.
 *
 * The nodes' own order suits the cache, and takes a sweep's directions one by one. But where a rank
 * ends in the middle of a grid's plane, it starts in the middle of the boundary and then wraps
 * round. The next rank's first nodes would wait for this one's last. */
#include "plan/departures.h"

#include "base/memory.h"
#include "base/sort.h"
#include "plan/plan.h"
#include "plan/walk.h"

#include <math.h>
#include <string.h>

/* What orders are compared for, before anything is known of the body. */
enum { TYPICAL_CHUNKS = 8, TYPICAL_NODE_NS = 5 };

/* The wavefront's order wins a tie, as one late departure can hold up a whole rank. */
static const double TIE = 1.02;

struct choice {
    const tdw_dag *dag;
    const int32_t *order;
    tdw_readers readers;
    tdw_departures by_wavefront;
    uint64_t row;     /* about as many departures as a row of the boundary has */
    uint64_t *latest; /* per neighbour: a key */
    int32_t *label;   /* per node: its level, and later its deadline */
    int32_t *done;    /* per deadline: the nodes that have run by then */
    uint64_t *key;    /* per node */
};

void tdw_departures_set_deadlines(const tdw_departures *departures, const tdw_dag *dag,
                                  const int32_t *order, int32_t *deadline)
{
    for (int32_t node = 0; node < dag->nodes; node++)
        deadline[node] = departures->count;
    for (int32_t turn = 0; turn < departures->count; turn++)
        deadline[departures->nodes[turn]] = turn;
    for (int32_t k = dag->nodes - 1; k >= 0; k--) {
        int32_t node = order[k];
        TDW_FOR_EACH_EDGE(edge, dag->successor_start, node)
            if (dag->successors[edge] >= 0)
                deadline[node] = TDW_MIN(deadline[node], deadline[dag->successors[edge]]);
    }
}

static bool departs(const tdw_dag *dag, const int32_t *waiting, int32_t node)
{
    for (int32_t edge = dag->successor_start[node + 1] - 1;
         edge >= dag->successor_start[node] && dag->successors[edge] < 0; edge--)
        if (waiting[~dag->successors[edge]] > 0)
            return true;
    return false;
}

/* A departure's place in the wavefront, given that of the one before. Plain levels would cut a
 * grid's rows into diagonals. So the key falls with the level, but rises by only one level a row.
 */
static uint64_t next_key(const struct choice *choice, uint64_t previous, int32_t node)
{
    uint64_t by_level = (uint64_t)choice->label[node] * choice->row;
    return previous > 0 ? TDW_MIN(previous + 1, by_level) : by_level;
}

/* Whether the nodes' own order takes any one neighbour back to an earlier wavefront. */
static bool wraps_round(struct choice *choice, const tdw_departures *departures)
{
    const tdw_dag *dag = choice->dag;
    for (int32_t k = 0; k < departures->count; k++)
        TDW_FOR_EACH_EDGE(edge, dag->successor_start, departures->nodes[k]) {
            if (dag->successors[edge] >= 0)
                continue;
            uint64_t *latest = &choice->latest[choice->readers.neighbour[~dag->successors[edge]]];
            uint64_t key = next_key(choice, *latest, departures->nodes[k]);
            if (key + choice->row <= *latest)
                return true;
            *latest = key;
        }
    return false;
}

static tdw_status sort_by_wavefront(struct choice *choice, const tdw_departures *departures)
{
    TRY(TDW_NEW(choice->by_wavefront.nodes, departures->count));
    TRY(TDW_NEW(choice->key, choice->dag->nodes));
    uint64_t key = 0;
    for (int32_t k = 0; k < departures->count; k++) {
        int32_t node = choice->by_wavefront.nodes[k] = departures->nodes[k];
        choice->key[node] = key = next_key(choice, key, node);
    }
    return tdw_sort_by_key(choice->by_wavefront.nodes, departures->count, choice->key);
}

/* The work that is done before the average departure, with what its order costs in locality. This
 * leaves the deadlines in the labels. */
static double delay_of(struct choice *choice, const tdw_departures *departures)
{
    int32_t nodes = choice->dag->nodes, *deadline = choice->label, *done = choice->done;
    tdw_departures_set_deadlines(departures, choice->dag, choice->order, deadline);
    memset(done, 0, (size_t)(departures->count + 1) * sizeof *done);
    for (int32_t node = 0; node < nodes; node++)
        done[deadline[node]]++;
    for (int32_t turn = 1; turn <= departures->count; turn++)
        done[turn] += done[turn - 1];

    double work = 0;
    for (int32_t k = 0; k < departures->count; k++)
        work += done[deadline[departures->nodes[k]]];
    int32_t breaks = 0, chunk = nodes / TYPICAL_CHUNKS + 1;
    for (int32_t node = 1; node < nodes; node++)
        breaks += deadline[node] != deadline[node - 1] &&
                  done[deadline[node]] / chunk != done[deadline[node - 1]] / chunk;
    return work / departures->count + breaks * tdw_break_ns(choice->dag) / TYPICAL_NODE_NS;
}

static tdw_status choose(struct choice *choice, tdw_departures *departures)
{
    TRY(TDW_NEW(choice->label, choice->dag->nodes));
    TRY(TDW_NEW(choice->latest, choice->readers.neighbours));
    tdw_dag_set_levels(choice->dag, choice->order, choice->label);
    if (!wraps_round(choice, departures))
        return TDW_OK;

    TRY(sort_by_wavefront(choice, departures));
    TRY(TDW_NEW(choice->done, departures->count + 1));
    double plain_delay = delay_of(choice, departures);
    if (delay_of(choice, &choice->by_wavefront) > TIE * plain_delay)
        return TDW_OK;

    /* Sorting by deadline keeps the order topological. */
    for (int32_t k = 0; k < departures->count; k++)
        choice->key[departures->nodes[k]] = (uint64_t)choice->label[departures->nodes[k]];
    return tdw_sort_by_key(departures->nodes, departures->count, choice->key);
}

tdw_status tdw_departures_list(const tdw_dag *dag, const int32_t *order, tdw_readers readers,
                               tdw_departures *departures)
{
    int32_t count = 0;
    *departures = (tdw_departures){0};
    for (int32_t node = 0; node < dag->nodes; node++)
        count += departs(dag, readers.waiting, node);
    TRY(TDW_NEW(departures->nodes, count));
    for (int32_t k = 0; departures->count < count; k++)
        if (departs(dag, readers.waiting, order[k]))
            departures->nodes[departures->count++] = order[k];
    if (count < 2)
        return TDW_OK;

    struct choice choice = {.dag = dag,
                            .order = order,
                            .readers = readers,
                            .by_wavefront.count = count,
                            .row = (uint64_t)sqrt(count) + 1};
    tdw_status status = choose(&choice, departures);
    tdw_free(choice.by_wavefront.nodes);
    tdw_free(choice.latest);
    tdw_free(choice.label);
    tdw_free(choice.done);
    tdw_free(choice.key);
    return status;
}
