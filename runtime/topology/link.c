/* Linking ranks: each subscribes to its imports, which become their owners' exports. */
#include "topology/draft.h"

#include "base/memory.h"
#include "base/sort.h"

#include <inttypes.h>

/* The second word has the graph and the port. The third counts the nodes that wait, so it is zero
 * for a lagged value. */
enum { SUBSCRIBED_ID, SUBSCRIBED_WHAT, SUBSCRIBED_WAITING, SUBSCRIPTION_WORDS };

tdw_status tdw_draft_renumber_imports(tdw_draft *draft, const int32_t *old, int32_t count)
{
    tdw_topology *topology = draft->topology;
    int32_t all = tdw_topology_imports(topology), nodes = topology->dag.nodes, *new = NULL;
    tdw_import *imports;
    tdw_status status = TDW_NEW_RAW(imports, all);
    if (status == TDW_OK)
        status = TDW_NEW_RAW(new, all);
    if (status == TDW_OK) {
        for (int32_t k = 0; k < all; k++) {
            int32_t was = k < count ? old[k] : k;
            imports[new[was] = k] = topology->imports[was];
        }
        for (int32_t k = 0; k < draft->foreign_entries; k++) {
            int32_t *slot = &topology->dag.slots[draft->foreign_entry[k]];
            *slot = nodes + new[*slot - nodes];
        }
        tdw_import *replaced = topology->imports;
        topology->imports = imports;
        imports = replaced;
    }
    tdw_free(imports);
    tdw_free(new);
    return status;
}

static tdw_status check_owners(const tdw_topology *topology)
{
    for (int32_t k = 0; k < tdw_topology_imports(topology); k++)
        if (topology->imports[k].owner < 0)
            return tdw_fail(
                TDW_ERROR_ARGUMENT, "node %" PRId64 " runs after %" PRId64 ", which no rank owns",
                tdw_topology_id(topology, topology->imports[k].reader), topology->imports[k].id);
    return TDW_OK;
}

static tdw_status subscribe_to(tdw_draft *draft, int64_t graph, tdw_records *subscriptions)
{
    const tdw_topology *topology = draft->topology;
    int32_t count = tdw_topology_imports(topology), *old = NULL;
    uint64_t *keys;
    TRY(check_owners(topology));
    TRY(TDW_NEW_RAW(keys, count));
    for (int32_t k = 0; k < count; k++)
        keys[k] =
            (uint64_t)(draft->import_waiting[k] == 0) << 31 | (uint64_t)topology->imports[k].owner;
    tdw_status status = tdw_sorted_indices(&old, count, keys);
    for (int32_t k = 0; k < count && status == TDW_OK; k++) {
        const tdw_import *import = &topology->imports[old[k]];
        int64_t *subscription = tdw_records_add(subscriptions, import->owner);
        subscription[SUBSCRIBED_ID] = import->id;
        subscription[SUBSCRIBED_WHAT] = graph << 32 | import->port;
        subscription[SUBSCRIBED_WAITING] = draft->import_waiting[old[k]];
    }
    if (status == TDW_OK)
        status = tdw_draft_renumber_imports(draft, old, count);
    tdw_free(keys);
    tdw_free(old);
    return status;
}

static tdw_status subscribe(tdw_draft *drafts, int32_t count, tdw_records *subscriptions)
{
    int64_t imports = 0;
    for (int32_t k = 0; k < count; k++)
        imports += tdw_topology_imports(drafts[k].topology);
    TRY(tdw_records_create(subscriptions, imports, SUBSCRIPTION_WORDS));
    for (int32_t k = 0; k < count; k++)
        if (tdw_topology_imports(drafts[k].topology) > 0)
            TRY(subscribe_to(&drafts[k], k, subscriptions));
    return TDW_OK;
}

/* One graph's subscriptions: by kind, then by reader, then in the reader's order. */
struct readers {
    const tdw_records *subscriptions;
    const int32_t *sorted;
    int32_t count;
};

/* Merge the ranks that this one reads with those that read it. Once there is room, list them. */
static int32_t merge_neighbours(tdw_topology *topology, const struct readers *readers)
{
    const int32_t last_import[] = {topology->dag.ghosts, tdw_topology_imports(topology)};
    const int32_t last_export[] = {topology->export_count[TDW_DIRECT], readers->count};
    tdw_neighbour next = {.first_import[TDW_LAGGED] = last_import[TDW_DIRECT],
                          .first_export[TDW_LAGGED] = last_export[TDW_DIRECT]};
    const int32_t *reader = readers->subscriptions->rank;
    for (int32_t count = 0;; count++) {
        int32_t *import = next.first_import, *export = next.first_export;
        next.rank = INT32_MAX;
        for (tdw_edge_kind kind = 0; kind < TDW_EDGE_KINDS; kind++) {
            if (import[kind] < last_import[kind])
                next.rank = TDW_MIN(next.rank, topology->imports[import[kind]].owner);
            if (export[kind] < last_export[kind])
                next.rank = TDW_MIN(next.rank, reader[readers->sorted[export[kind]]]);
        }
        if (topology->neighbour)
            topology->neighbour[count] = next;
        if (next.rank == INT32_MAX)
            return count;
        for (tdw_edge_kind kind = 0; kind < TDW_EDGE_KINDS; kind++) {
            while (import[kind] < last_import[kind] &&
                   topology->imports[import[kind]].owner == next.rank)
                import[kind]++;
            while (export[kind] < last_export[kind] &&
                   reader[readers->sorted[export[kind]]] == next.rank)
                export[kind]++;
        }
    }
}

/* They are listed by node and port. */
static tdw_status list_lagged_values(tdw_topology *topology)
{
    int32_t count = topology->export_count[TDW_LAGGED], *sorted = NULL;
    const tdw_export *lagged = topology->exports + topology->export_count[TDW_DIRECT];
    tdw_export *values = topology->exports + tdw_topology_first_lagged_value(topology);
    uint64_t *keys;
    TRY(TDW_NEW_RAW(topology->lagged_value, count));
    TRY(TDW_NEW_RAW(keys, count));
    for (int32_t k = 0; k < count; k++)
        keys[k] = (uint64_t)lagged[k].node << 32 | (uint64_t)lagged[k].port;
    tdw_status status = tdw_sorted_indices(&sorted, count, keys);
    for (int32_t k = 0; k < count && status == TDW_OK; k++) {
        if (k == 0 || keys[sorted[k]] != keys[sorted[k - 1]])
            values[topology->lagged_values++] = lagged[sorted[k]];
        topology->lagged_value[sorted[k]] = topology->lagged_values - 1;
    }
    tdw_free(keys);
    tdw_free(sorted);
    return status;
}

static tdw_status list_exports(const tdw_builder *builder, tdw_topology *topology,
                               const struct readers *readers)
{
    if (readers->count == 0 && tdw_topology_imports(topology) == 0)
        return TDW_OK;
    int32_t *count = topology->export_count;
    for (int32_t k = 0; k < readers->count; k++)
        count[tdw_record_at(readers->subscriptions, readers->sorted[k])[SUBSCRIBED_WAITING] == 0]++;
    TRY(tdw_check_graph_size((int64_t)readers->count + count[TDW_LAGGED], "values to send"));
    TRY(TDW_NEW_RAW(topology->exports, readers->count + count[TDW_LAGGED]));
    TRY(TDW_NEW_RAW(topology->waiting, count[TDW_DIRECT]));
    for (int32_t k = 0; k < readers->count; k++) {
        const int64_t *subscription = tdw_record_at(readers->subscriptions, readers->sorted[k]);
        topology->exports[k] = (tdw_export){tdw_builder_find(builder, subscription[SUBSCRIBED_ID]),
                                            (int32_t)(subscription[SUBSCRIBED_WHAT] & INT32_MAX)};
        if (topology->exports[k].port == INT32_MAX)
            return tdw_fail(TDW_ERROR_LIMIT, "an edge reads port %d, which is too high", INT32_MAX);
        topology->ports = TDW_MAX(topology->ports, topology->exports[k].port + 1);
        if (k < count[TDW_DIRECT])
            topology->waiting[k] = (int32_t)subscription[SUBSCRIBED_WAITING];
    }
    int32_t neighbours = merge_neighbours(topology, readers);
    TRY(TDW_NEW(topology->neighbour, neighbours + 1));
    topology->neighbours = merge_neighbours(topology, readers);
    return count[TDW_LAGGED] > 0 ? list_lagged_values(topology) : TDW_OK;
}

static tdw_status take_subscriptions(const tdw_builder *builder, tdw_draft *drafts, int32_t count,
                                     const tdw_records *subscriptions)
{
    int32_t *sorted = NULL;
    uint64_t *keys;
    TRY(TDW_NEW_RAW(keys, subscriptions->count));
    for (int32_t k = 0; k < subscriptions->count; k++) {
        const int64_t *subscription = tdw_record_at(subscriptions, k);
        keys[k] = (uint64_t)(subscription[SUBSCRIBED_WHAT] >> 32) << 1 |
                  (subscription[SUBSCRIBED_WAITING] == 0);
    }
    tdw_status status = tdw_sorted_indices(&sorted, subscriptions->count, keys);
    for (int32_t graph = 0, first = 0, end = 0; graph < count && status == TDW_OK; graph++) {
        while (end < subscriptions->count && keys[sorted[end]] >> 1 == (uint64_t)graph)
            end++;
        status = list_exports(builder, drafts[graph].topology,
                              &(struct readers){subscriptions, sorted + first, end - first});
        first = end;
    }
    tdw_free(keys);
    tdw_free(sorted);
    return status;
}

tdw_status tdw_drafts_link(const tdw_builder *builder, tdw_draft *drafts, int32_t count)
{
    tdw_records subscriptions = {0};
    tdw_status status =
        tdw_exchange(builder->comm, subscribe(drafts, count, &subscriptions), &subscriptions);
    if (status == TDW_OK)
        status = tdw_comm_agree(builder->comm,
                                take_subscriptions(builder, drafts, count, &subscriptions));
    tdw_records_free(&subscriptions);
    return status;
}
