/* Naming a cycle. Every node without a level has such a predecessor, so those lead to one. */
#include "topology/draft.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LISTED_NODES = 32 };

/* It passes from rank to rank. Its first lap ends at a node seen before, which is on a cycle, and
 * its second lap lists that cycle. */
struct token {
    int32_t rank;
    int32_t from, import; /* the rank that passed it on, and that rank's ghost among this one's */
    int32_t lap;
    int64_t length;
    int64_t ids[LISTED_NODES];
};

static int32_t blocked_predecessor(const tdw_dag *dag, const uint32_t *level, int32_t node)
{
    for (int32_t edge = dag->row_start[node];; edge++)
        if (tdw_dag_orders(dag, dag->slots[edge]) && level[dag->slots[edge]] == 0)
            return dag->slots[edge];
}

static void carry_token(const tdw_draft *draft, int32_t slot, uint8_t *laps, struct token *token)
{
    const tdw_topology *topology = draft->topology;
    const tdw_dag *dag = &topology->dag;
    if (token->from >= 0) {
        const tdw_neighbour *reader =
            &topology->neighbour[tdw_topology_find_neighbour(topology, token->from)];
        slot = topology->exports[reader->first_export[TDW_DIRECT] + token->import].node;
    }
    for (; slot < dag->nodes; slot = blocked_predecessor(dag, draft->level, slot)) {
        if (laps[slot] == token->lap && ++token->lap > 2)
            return;
        laps[slot] = (uint8_t)token->lap;
        if (token->lap == 2 && token->length++ < LISTED_NODES)
            token->ids[token->length - 1] = tdw_topology_id(topology, slot);
    }
    token->from = token->rank;
    token->rank = topology->imports[slot - dag->nodes].owner;
    const tdw_neighbour *owner =
        &topology->neighbour[tdw_topology_find_neighbour(topology, token->rank)];
    token->import = slot - dag->nodes - owner->first_import[TDW_DIRECT];
}

static tdw_status describe(const struct token *token)
{
    if (token->length == 1)
        return tdw_fail(TDW_ERROR_CYCLE,
                        "the graph has a cycle: node %" PRId64 " runs after itself", token->ids[0]);
    char list[TDW_MESSAGE_BYTES] = "";
    for (int64_t k = 0; k < TDW_MIN(token->length, LISTED_NODES); k++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%" PRId64 ", ", token->ids[k]);
    return tdw_fail(TDW_ERROR_CYCLE,
                    "the graph has a cycle of %" PRId64 " nodes, each of which runs after the "
                    "next: %s%s%" PRId64 ". Remove one of its edges, or ask for TDW_CYCLES_LAG",
                    token->length, list, token->length > LISTED_NODES ? "..., " : "",
                    token->ids[0]);
}

static tdw_status follow(tdw_comm *comm, const tdw_draft *draft, uint8_t *laps)
{
    struct token token = {.from = -1, .lap = 1};
    int32_t start = 0, nodes = draft->topology->dag.nodes;
    while (start < nodes && draft->level[start] != 0)
        start++;
    int64_t first = start < nodes ? comm->rank : comm->ranks;
    TRY(tdw_comm_combine(comm, &first, 1, MPI_MIN));
    for (token.rank = (int32_t)first; token.lap <= 2;) {
        int32_t holder = token.rank;
        if (holder == comm->rank)
            carry_token(draft, start, laps, &token);
        TRY(tdw_comm_broadcast(comm, &token, sizeof token, holder));
    }
    return describe(&token);
}

tdw_status tdw_draft_report_cycle(tdw_comm *comm, const tdw_draft *draft)
{
    uint8_t *laps;
    tdw_status status = tdw_comm_agree(comm, TDW_NEW(laps, draft->topology->dag.nodes));
    if (status == TDW_OK)
        status = follow(comm, draft, laps);
    tdw_free(laps);
    return status;
}
