/* What the hand-written sweeps share: a heap of ready tasks, and messages in flight. */
#ifndef SIMULATION_BY_HAND_H
#define SIMULATION_BY_HAND_H

#include "simulation/sweep/sweep.h"

/* The task with the least key comes first. */
struct heap {
    uint64_t *items; /* a key in the high half, and a task in the low */
    int32_t count;
};

void heap_push(struct heap *heap, uint32_t key, int32_t task);
int32_t heap_pop(struct heap *heap);

/* A message, with a buffer of its own. */
struct parcel {
    struct parcel *next;
    MPI_Request request;
    int tag;
    size_t bytes;
    _Alignas(8) char data[];
};

struct parcels {
    struct parcel *sending, *receiving;
};

struct parcel *parcel_create(size_t bytes);

/* This takes the parcel over. */
void parcel_send(struct parcels *parcels, struct parcel *parcel, int rank, int tag);

/* A message that has wholly come, for the caller to free. Unless it `waits`, it may be NULL. Each
 * is received as early as if its receive had been posted at the start. */
struct parcel *parcel_receive(struct parcels *parcels, bool waits);

void parcels_finish(struct parcels *parcels);

#endif
