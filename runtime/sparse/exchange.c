/* An exchange as a graph. Records travel in packets, each of which is a node with an edge from its
 * destination's inbox. Reversed, that graph carries every packet to its inbox. */
#include "sparse/exchange.h"

#include "base/sort.h"
#include "sparse/agreement.h"

#include <tideway/graph.h>

enum { PACKET_RECORDS = 50, INBOX = 0 };

struct packet {
    int64_t count;
    struct record record[PACKET_RECORDS];
};

struct exchange {
    int32_t *by_rank;                 /* the records' numbers */
    LIST_OF(int64_t) first;           /* per packet, and one more: its offset into by_rank */
    int64_t *row_start, *after, *ids; /* the inbox, and then the packets */
    struct packet *packets;           /* per slot */
    tdw_graph *from_inboxes, *to_inboxes;
};

static tdw_status cut_into_packets(const record_list *records, struct exchange *exchange)
{
    uint64_t *ranks;
    if (records->count > TDW_MAX_GRAPH_SIZE)
        return tdw_fail(TDW_ERROR_LIMIT,
                        "a rank shares more than %d entries with others. Use more ranks",
                        TDW_MAX_GRAPH_SIZE);
    TRY(TDW_NEW(ranks, records->count));
    for (int64_t k = 0; k < records->count; k++)
        ranks[k] = (uint64_t)records->at[k].rank;
    tdw_status status = tdw_sorted_indices(&exchange->by_rank, records->count, ranks);
    for (int64_t k = 0, first = 0; k < records->count && status == TDW_OK; k++)
        if (k == 0 || k - first == PACKET_RECORDS ||
            ranks[exchange->by_rank[k]] != ranks[exchange->by_rank[first]])
            status = LIST_ADD(exchange->first, first = k);
    tdw_free(ranks);
    TRY(status);
    return LIST_ADD(exchange->first, records->count);
}

static tdw_status list_nodes(int32_t rank, const record_list *records, struct exchange *exchange)
{
    TRY(cut_into_packets(records, exchange));
    int64_t nodes = exchange->first.count;
    TRY(TDW_NEW(exchange->row_start, nodes + 1));
    TRY(TDW_NEW(exchange->after, nodes));
    TRY(TDW_NEW(exchange->ids, nodes));
    for (int64_t node = 0; node < nodes; node++) {
        exchange->ids[node] = node_id(rank, node);
        exchange->row_start[node + 1] = node;
    }
    for (int64_t packet = 0; packet < nodes - 1; packet++)
        exchange->after[packet] =
            node_id(records->at[exchange->by_rank[exchange->first.at[packet]]].rank, INBOX);
    return TDW_OK;
}

static tdw_status fill_packets(int32_t rank, const record_list *records, struct exchange *exchange)
{
    TRY(TDW_NEW(exchange->packets, tdw_graph_slot_count(exchange->to_inboxes)));
    for (int64_t node = 1; node < exchange->first.count; node++) {
        struct packet *packet = &exchange->packets[node];
        for (int64_t k = exchange->first.at[node - 1]; k < exchange->first.at[node]; k++) {
            packet->record[packet->count] = records->at[exchange->by_rank[k]];
            packet->record[packet->count++].rank = rank;
        }
    }
    return tdw_graph_carry(exchange->to_inboxes, exchange->packets, sizeof *exchange->packets);
}

static int do_nothing(void *context, const tdw_batch *batch)
{
    (void)context;
    (void)batch;
    return 0;
}

/* A reversed graph's row lists its nodes by id, which here is by sender and then by packet. */
static tdw_status empty_inbox(const struct exchange *exchange, record_list *records)
{
    const int32_t *slots = tdw_graph_slots(exchange->to_inboxes);
    int64_t packets = tdw_graph_row_start(exchange->to_inboxes)[INBOX + 1];
    records->count = 0;
    TRY(LIST_RESERVE(*records, packets * PACKET_RECORDS));
    for (int64_t k = 0; k < packets; k++) {
        const struct packet *packet = &exchange->packets[slots[k]];
        for (int64_t record = 0; record < packet->count; record++)
            records->at[records->count++] = packet->record[record];
    }
    return TDW_OK;
}

static tdw_status deliver(tdw_runtime *runtime, record_list *records, struct exchange *exchange)
{
    tdw_graph_spec spec = {.nodes = exchange->first.count,
                           .row_start = exchange->row_start,
                           .after = exchange->after,
                           .ids = exchange->ids};
    TRY(tdw_graph_create(runtime, &spec, &exchange->from_inboxes));
    TRY(tdw_graph_reverse(exchange->from_inboxes, &exchange->to_inboxes));
    tdw_sparse_defer(runtime, fill_packets(tdw_runtime_rank(runtime), records, exchange));
    TRY(tdw_graph_run(exchange->to_inboxes, do_nothing, NULL));
    return tdw_sparse_agree(runtime, empty_inbox(exchange, records), NULL);
}

tdw_status tdw_sparse_deliver(tdw_runtime *runtime, tdw_status status, record_list *records)
{
    struct exchange exchange = {0};
    struct agreement total = {.sum = {(double)records->count}};
    if (status == TDW_OK)
        status = list_nodes(tdw_runtime_rank(runtime), records, &exchange);
    status = tdw_sparse_agree(runtime, status, &total);
    if (status == TDW_OK && total.sum[0] > 0)
        status = deliver(runtime, records, &exchange);
    tdw_graph_destroy(&exchange.to_inboxes);
    tdw_graph_destroy(&exchange.from_inboxes);
    tdw_free(exchange.by_rank);
    tdw_free(exchange.first.at);
    tdw_free(exchange.row_start);
    tdw_free(exchange.after);
    tdw_free(exchange.ids);
    tdw_free(exchange.packets);
    return status;
}
