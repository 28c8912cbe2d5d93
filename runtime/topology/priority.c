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
    return rank_and_free(keys, reversed->dag.nodes, ranking);
}
