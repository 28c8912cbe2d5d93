/* A binary heap, and non-blocking sends and receives on MPI_COMM_WORLD. */
#include "simulation/sweep/by_hand.h"

#include "simulation/platform/network.h"

#include <limits.h>
#include <stdlib.h>

void heap_push(struct heap *heap, uint32_t key, int32_t task)
{
    uint64_t item = (uint64_t)key << 32 | (uint32_t)task;
    int32_t at = heap->count++;
    for (; at > 0 && heap->items[(at - 1) / 2] > item; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

int32_t heap_pop(struct heap *heap)
{
    uint64_t *items = heap->items, first = items[0], last = items[--heap->count];
    int32_t at = 0;
    for (int32_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += items[child + 1] < items[child]; /* `last` is still there, so this is in range */
        if (items[child] >= last)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return (int32_t)(uint32_t)first;
}

struct parcel *parcel_create(size_t bytes)
{
    struct parcel *parcel = bytes <= INT_MAX ? malloc(sizeof *parcel + bytes) : NULL;
    if (!parcel)
        simulation_fail("a message is too long");
    *parcel = (struct parcel){.bytes = bytes};
    return parcel;
}

static bool is_complete(struct parcel *parcel)
{
    int done;
    MPI_Test(&parcel->request, &done, MPI_STATUS_IGNORE);
    return done;
}

/* Unlink the first parcel that is complete. */
static struct parcel *take_complete(struct parcel **link)
{
    while (*link && !is_complete(*link))
        link = &(*link)->next;
    struct parcel *parcel = *link;
    if (parcel)
        *link = parcel->next;
    return parcel;
}

void parcel_send(struct parcels *parcels, struct parcel *parcel, int rank, int tag)
{
    MPI_Isend(parcel->data, (int)parcel->bytes, MPI_BYTE, rank, tag, MPI_COMM_WORLD,
              &parcel->request);
    parcel->next = parcels->sending;
    parcels->sending = parcel;
    free(take_complete(&parcels->sending));
}

struct parcel *parcel_receive(struct parcels *parcels, bool waits)
{
    for (;;) {
        int found, bytes;
        MPI_Status from;
        struct parcel *parcel = take_complete(&parcels->receiving);
        if (parcel)
            return parcel;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &from);
        if (found) {
            MPI_Get_count(&from, MPI_BYTE, &bytes);
            parcel = parcel_create((size_t)bytes);
            parcel->tag = from.MPI_TAG;
            parcel->next = parcels->receiving;
            parcels->receiving = parcel;
            MPI_Irecv(parcel->data, bytes, MPI_BYTE, from.MPI_SOURCE, from.MPI_TAG, MPI_COMM_WORLD,
                      &parcel->request);
        } else if (waits) {
            network_idle();
        } else {
            return NULL;
        }
    }
}

void parcels_finish(struct parcels *parcels)
{
    for (struct parcel *parcel; (parcel = parcels->sending); free(parcel)) {
        MPI_Wait(&parcel->request, MPI_STATUS_IGNORE);
        parcels->sending = parcel->next;
    }
}
