/* Naming a cycle. Every blocked node has a blocked predecessor, so following those leads to one. */
#include "graph/create.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LISTED_NODES = 32 };

/* It passes from rank to rank. Its first lap ends at a node seen before, which is on a cycle, and
 * its second lap lists that cycle. */
struct token {
    int32_t rank, node;
    int32_t lap;
    int64_t length;
    int64_t ids[LISTED_NODES];
};

static int32_t blocked_predecessor(const tdw_dag *dag, const bool *blocked, int32_t node)
{
    for (int32_t edge = dag->row_start[node];; edge++)
        if (dag->slots[edge] < dag->nodes + dag->ghosts && blocked[dag->slots[edge]])
            return dag->slots[edge];
}

static void carry_token(const tdw_graph *graph, const bool *blocked, uint8_t *laps,
                        struct token *token)
{
    const tdw_dag *dag = &graph->dag;
    int32_t slot = token->node;
    for (; slot < dag->nodes; slot = blocked_predecessor(dag, blocked, slot)) {
        if (laps[slot] == token->lap && ++token->lap > 2)
            return;
        laps[slot] = (uint8_t)token->lap;
        if (token->lap == 2 && token->length++ < LISTED_NODES)
            token->ids[token->length - 1] = tdw_graph_id_of(graph, slot);
    }
    token->rank = graph->origin[slot - dag->nodes].rank;
    token->node = graph->origin[slot - dag->nodes].node;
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

static tdw_status follow(tdw_graph *graph, const bool *blocked, uint8_t *laps)
{
    tdw_comm *comm = &graph->runtime->comm;
    struct token token = {.lap = 1};
    while (token.node < graph->dag.nodes && !blocked[token.node])
        token.node++;
    int64_t first = token.node < graph->dag.nodes ? comm->rank : comm->ranks;
    TRY(tdw_comm_combine(comm, &first, 1, MPI_MIN));
    for (token.rank = (int32_t)first; token.lap <= 2;) {
        int32_t holder = token.rank;
        if (holder == comm->rank)
            carry_token(graph, blocked, laps, &token);
        TRY(tdw_comm_broadcast(comm, &token, sizeof token, holder));
    }
    return describe(&token);
}

tdw_status tdw_graph_report_cycle(tdw_graph *graph, const bool *blocked)
{
    uint8_t *laps;
    tdw_status status = tdw_comm_agree(&graph->runtime->comm, TDW_NEW(laps, graph->dag.nodes));
    if (status == TDW_OK)
        status = follow(graph, blocked, laps);
    tdw_free(laps);
    return status;
}
