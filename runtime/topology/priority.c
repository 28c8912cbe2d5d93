/* Keys for each kind of priority. They ascend, so the highest priority needs the lowest. */
#include "topology/priority.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>
#include <string.h>

static tdw_status rank_and_free(uint64_t *keys, int32_t count, tdw_ranking *ranking)
{
    tdw_status status = tdw_ranking_create(ranking, keys, count);
    tdw_free(keys);
    return status;
}

tdw_status tdw_rank_by_numbers(const tdw_topology *topology, const double *priorities,
                               tdw_ranking *ranking)
{
    uint64_t *keys;
    for (int32_t node = 0; node < topology->dag.nodes; node++)
        if (isnan(priorities[node]))
            return tdw_fail(TDW_ERROR_ARGUMENT, "the priority of row %d is NaN",
                            node + topology->base);
    TRY(TDW_NEW_RAW(keys, topology->dag.nodes));
    for (int32_t node = 0; node < topology->dag.nodes; node++) {
        double priority = priorities[node] == 0 ? 0 : priorities[node]; /* one zero, not two */
        int64_t bits;
        memcpy(&bits, &priority, sizeof bits);
        keys[node] = ~tdw_signed_key(bits < 0 ? bits ^ INT64_MAX : bits);
    }
    return rank_and_free(keys, topology->dag.nodes, ranking);
}

tdw_status tdw_rank_by_waiting(const tdw_topology *topology, const tdw_successors *successors,
                               tdw_ranking *ranking)
{
    uint64_t *keys;
    TRY(TDW_NEW_RAW(keys, topology->dag.nodes));
    for (int32_t node = 0; node < topology->dag.nodes; node++) {
        int32_t previous = -1;
        keys[node] = UINT64_MAX;
        TDW_FOR_EACH_EDGE(edge, successors->start, node) {
            int32_t successor = successors->list[edge];
            keys[node] -=
                (uint64_t)(successor < 0 ? topology->waiting[~successor] : successor != previous);
            previous = successor;
        }
    }
    return rank_and_free(keys, topology->dag.nodes, ranking);
}

/* Pautz's depth-first descendant seeking. A node that feeds another rank gets the b-level of its
 * deepest successor there, plus more than any b-level. A node further back gets one less than its
 * best successor, and one that leads to no other rank gets zero. */
static int64_t seeking(const tdw_topology *reversed, const uint32_t *b_level, const uint64_t *keys,
                       int32_t node)
{
    const tdw_dag *dag = &reversed->dag;
    int64_t best = 0;
    TDW_FOR_EACH_EDGE(edge, dag->row_start, node) {
        int32_t slot = dag->slots[edge];
        if (tdw_dag_is_node(dag, slot))
            best = TDW_MAX(best, (int64_t)~keys[slot] - 1);
        else if (tdw_dag_orders(dag, slot))
            best = TDW_MAX(best, b_level[slot] + reversed->levels);
    }
    return best;
}

static int32_t leader_of(int32_t *leader, int32_t node)
{
    for (; leader[node] != node; node = leader[node])
        leader[node] = leader[leader[node]];
    return node;
}

/* Give each node the first of those that a rank's own edges connect it with. */
static void find_leaders(const tdw_dag *dag, int32_t *leader)
{
    for (int32_t node = 0; node < dag->nodes; node++)
        leader[node] = node;
    for (int32_t node = 0; node < dag->nodes; node++)
        TDW_FOR_EACH_EDGE(edge, dag->row_start, node)
            if (tdw_dag_is_node(dag, dag->slots[edge])) {
                int32_t one = leader_of(leader, node), other = leader_of(leader, dag->slots[edge]);
                leader[TDW_MAX(one, other)] = TDW_MIN(one, other);
            }
    for (int32_t node = 0; node < dag->nodes; node++)
        leader[node] = leader[leader[node]];
}

/* Parts with no edge between them, such as a sweep's directions, would advance in step, and all
 * reach the next rank late. So they go one after another, in the order of their best keys. */
static tdw_status separate_parts(const tdw_dag *dag, uint64_t *keys)
{
    enum { SEEKING_BITS = 33 };
    const uint64_t leads_nowhere = UINT64_MAX;
    int32_t *leader = NULL;
    uint64_t *best;
    tdw_ranking parts = {0};
    TRY(TDW_NEW_RAW(best, dag->nodes));
    tdw_status status = TDW_NEW_RAW(leader, dag->nodes);
    if (status == TDW_OK) {
        find_leaders(dag, leader);
        for (int32_t node = 0; node < dag->nodes; node++) {
            best[node] = keys[node];
            best[leader[node]] = TDW_MIN(best[leader[node]], keys[node]);
        }
        status = tdw_ranking_create(&parts, best, dag->nodes);
    }
    for (int32_t node = 0; node < dag->nodes && status == TDW_OK; node++)
        if (keys[node] != leads_nowhere)
            keys[node] = (uint64_t)tdw_ranking_position(&parts, leader[node]) << SEEKING_BITS |
                         keys[node] % (UINT64_C(1) << SEEKING_BITS);
    tdw_ranking_free(&parts);
    tdw_free(leader);
    tdw_free(best);
    return status;
}

tdw_status tdw_rank_by_rule(tdw_priority rule, const tdw_topology *reversed,
                            const uint32_t *b_level, tdw_ranking *ranking)
{
    uint64_t *keys;
    TRY(TDW_NEW_RAW(keys, reversed->dag.nodes));
    for (int32_t k = 0; k < reversed->dag.nodes; k++) {
        int32_t node = reversed->order[k];
        keys[node] = ~(uint64_t)(rule == TDW_PRIORITY_CRITICAL_PATH
                                     ? b_level[node]
                                     : seeking(reversed, b_level, keys, node));
    }
    tdw_status status =
        rule == TDW_PRIORITY_SEEK_RANKS ? separate_parts(&reversed->dag, keys) : TDW_OK;
    if (status == TDW_OK)
        status = tdw_ranking_create(ranking, keys, reversed->dag.nodes);
    tdw_free(keys);
    return status;
}
