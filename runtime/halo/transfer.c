/* The buffers and requests of large messages. */
#include "halo/notice.h"

#include "base/memory.h"

/* Spare buffers are kept from one wait to the next up to this size in all. */
enum { KEPT_BYTES = 1 << 26 };

static void free_transfer(tdw_transfer *transfer)
{
    tdw_free(transfer->buffer);
    tdw_free(transfer);
}

tdw_status tdw_transfer_take(tdw_router *router, size_t bytes, tdw_transfer **transfer)
{
    tdw_transfer *taken = router->spare_transfers;
    if (taken)
        router->spare_transfers = taken->next;
    else
        TRY(TDW_NEW(taken, 1));
    if (taken->capacity < bytes) {
        tdw_free(taken->buffer);
        taken->capacity = bytes;
        if (TDW_NEW_RAW(taken->buffer, bytes) != TDW_OK) {
            free_transfer(taken);
            return TDW_ERROR_MEMORY;
        }
    }
    *taken = (tdw_transfer){.import = -1, .capacity = taken->capacity, .buffer = taken->buffer};
    *transfer = taken;
    return TDW_OK;
}

void tdw_transfer_list(tdw_router *router, tdw_transfer *transfer)
{
    transfer->next = router->transfers;
    router->transfers = transfer;
    if (transfer->halo)
        transfer->halo->transfers++;
}

void tdw_transfer_return(tdw_router *router, tdw_transfer *transfer)
{
    transfer->next = router->spare_transfers;
    router->spare_transfers = transfer;
}

/* That happens only once another rank has left. MPI may yet use the buffer, so that stays. */
static void give_up(const tdw_router *router, tdw_transfer *transfer)
{
    if (router->may_call_mpi) {
        if (!transfer->sends)
            MPI_Cancel(&transfer->request);
        MPI_Request_free(&transfer->request);
    }
    tdw_free(transfer);
}

void tdw_transfers_trim(tdw_router *router, bool all)
{
    size_t kept = 0;
    for (tdw_transfer **link = &router->spare_transfers, *spare; (spare = *link);)
        if (!all && (kept += spare->capacity) <= KEPT_BYTES) {
            link = &spare->next;
        } else {
            *link = spare->next;
            free_transfer(spare);
        }
    for (tdw_transfer **link = &router->transfers, *transfer; (transfer = *link);)
        if (!all && (!transfer->halo || !transfer->halo->ended)) {
            link = &transfer->next;
        } else {
            *link = transfer->next;
            if (transfer->sends && transfer->import < 0)
                router->peer[transfer->channel->index].packed_sends--;
            give_up(router, transfer);
        }
}
