/* The life of a halo in its router. */
#include "halo/notice.h"

#include "base/memory.h"

#include <string.h>

tdw_status tdw_router_reserve_peers(tdw_router *router, int32_t channels)
{
    int64_t before = router->peer_capacity;
    TRY(TDW_GROW(router->peer, router->peer_capacity, channels));
    if (router->peer_capacity > before)
        memset(router->peer + before, 0,
               (size_t)(router->peer_capacity - before) * sizeof(tdw_peer));
    return TDW_OK;
}

void tdw_router_free(tdw_router *router)
{
    tdw_held_notices_free(&router->early);
    tdw_transfers_trim(router, true);
    tdw_free(router->peer);
    tdw_free(router->halos);
}

void tdw_router_pass(tdw_router *router, uint64_t number)
{
    if (!tdw_number_is_before(router->next_number, number))
        return;
    router->next_number = number;
    if (router->early.first)
        tdw_held_notices_release(router, &router->early, number - 1);
    router->missed &= !tdw_number_is_before(router->latest_missed, number);
}

void tdw_router_refuse(tdw_router *router, uint64_t number)
{
    for (int32_t k = 0; router->channels && k < router->channels->count; k++) {
        router->peer[k].refuses = router->owes_peers = true;
        router->peer[k].refused = number;
    }
}

static int32_t count_of(const int32_t *first, const int32_t *next_first, tdw_edge_kind kind)
{
    return next_first[kind] - first[kind];
}

static tdw_status prepare(const tdw_router *router, tdw_halo *halo)
{
    const tdw_topology *topology = halo->binding.topology;
    TRY(TDW_GROW(halo->outbox, halo->outbox_capacity, topology->neighbours));
    halo->unsent = tdw_topology_first_lagged_value(topology);
    halo->unreceived[TDW_DIRECT] = topology->dag.ghosts;
    halo->unreceived[TDW_LAGGED] = topology->lagged_slots;
    for (int32_t k = 0; k < topology->neighbours; k++) {
        const tdw_neighbour *neighbour = &topology->neighbour[k];
        halo->outbox[k] = (tdw_outbox){.first_range = -1};
        if (halo->channel[k])
            continue;
        halo->self = neighbour;
        int32_t own = count_of(neighbour->first_import, neighbour[1].first_import, TDW_LAGGED);
        halo->unsent -= own;
        halo->unreceived[TDW_LAGGED] -= own;
    }
    if (topology->neighbours > 0 && router->channels && router->channels->comm->stall_ns > 0)
        TRY(TDW_NEW(halo->arrived, tdw_topology_imports(topology)));
    return TDW_OK;
}

tdw_status tdw_router_add(tdw_router *router, tdw_halo *halo)
{
    if (router->missed && !tdw_number_is_before(router->latest_missed, halo->number))
        return tdw_fail(TDW_ERROR_MEMORY, "out of memory for a notice that came before its run");
    TRY(prepare(router, halo));
    TRY(TDW_GROW(router->halos, router->capacity, router->count + 1));
    router->halos[router->count++] = halo;
    tdw_router_pass(router, halo->number + 1);
    return TDW_OK;
}

void tdw_router_remove_ended(tdw_router *router)
{
    int32_t kept = 0;
    for (int32_t k = 0; k < router->count; k++)
        if (!router->halos[k]->ended)
            router->halos[kept++] = router->halos[k];
    router->count = kept;
    router->latest = NULL;

    tdw_halo *halo = router->first_sending;
    router->first_sending = NULL;
    for (tdw_halo *next; halo; halo = next) {
        next = halo->next_sending;
        halo->sending = false;
        if (!halo->ended)
            tdw_halo_list_sending(router, halo);
    }
    if (router->transfers || router->spare_transfers)
        tdw_transfers_trim(router, false);
}

/* A neighbour that will have much to send is granted the run before it asks. */
void tdw_halo_accept(tdw_router *router, tdw_halo *halo)
{
    const tdw_topology *topology = halo->binding.topology;
    halo->accepting = true;
    for (int32_t k = 0; k < topology->neighbours; k++) {
        const int32_t *first = topology->neighbour[k].first_import;
        const int32_t *next = topology->neighbour[k + 1].first_import;
        int32_t values = count_of(first, next, TDW_DIRECT) + count_of(first, next, TDW_LAGGED);
        tdw_outbox *outbox = &halo->outbox[k];
        if (halo->channel[k] && values > 0) {
            tdw_edge_kind kind = count_of(first, next, TDW_DIRECT) > 0 ? TDW_DIRECT : TDW_LAGGED;
            size_t bytes = tdw_binding_import_bytes(&halo->binding, first[kind]);
            outbox->was_asked |= tdw_suits_message(router->channels, values, bytes);
        }
        if (outbox->was_asked)
            tdw_halo_owe(router, halo, k, TDW_NOTICE_GRANT);
    }
    if (halo->held.first)
        tdw_held_notices_release(router, &halo->held, halo->number);
}

void tdw_halo_stop(tdw_router *router, tdw_halo *halo)
{
    if (halo->stopped)
        return;
    halo->stopped = true;
    for (int32_t k = 0; k < halo->binding.topology->neighbours; k++) {
        halo->outbox[k] = (tdw_outbox){.first_range = -1};
        if (halo->channel[k])
            tdw_halo_owe(router, halo, k, TDW_NOTICE_STOP);
    }
    tdw_held_notices_release(router, &halo->held, halo->number);
}

void tdw_halo_question(tdw_router *router, tdw_halo *halo)
{
    for (int32_t k = 0; k < halo->binding.topology->neighbours && !halo->stopped; k++)
        if (halo->channel[k] && !halo->outbox[k].asked) {
            halo->outbox[k].asked = true;
            tdw_halo_owe(router, halo, k, TDW_NOTICE_ASK);
        }
}
