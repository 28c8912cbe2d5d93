/* Cargo: what rides with the notices, in the user's array or through the user's callbacks. */
#ifndef TDW_GRAPH_CARGO_H
#define TDW_GRAPH_CARGO_H

#include "base/common.h"
#include "base/error.h"

#include <tideway/graph.h>

typedef struct tdw_cargo {
    size_t size;
    char *array; /* or else the callbacks */
    tdw_packer *pack;
    tdw_unpacker *unpack;
    void *context;
    int32_t base;
    char *lagged; /* the next run's payloads, for each lagged slot */
    char *spare;  /* for callbacks: a payload each way per neighbour, where a ring splits one */
} tdw_cargo;

/* Make room for a cargo whose size and callbacks are set. Free it whatever this returns. */
tdw_status tdw_cargo_reserve(tdw_cargo *cargo, int32_t neighbours, int32_t lagged_slots);
void tdw_cargo_free(tdw_cargo *cargo);

/* Outside the user's array, payloads are padded to whole words. */
static inline size_t tdw_cargo_stride(const tdw_cargo *cargo)
{
    return tdw_round_up(cargo->size, sizeof(uint64_t));
}

static inline char *tdw_cargo_element(const tdw_cargo *cargo, int32_t slot)
{
    return cargo->array + (size_t)slot * cargo->size;
}

static inline char *tdw_cargo_lagged(const tdw_cargo *cargo, int32_t number)
{
    return cargo->lagged + (size_t)number * tdw_cargo_stride(cargo);
}

static inline char *tdw_cargo_spare(const tdw_cargo *cargo, int32_t neighbour, bool incoming)
{
    return cargo->spare + (2 * (size_t)neighbour + incoming) * tdw_cargo_stride(cargo);
}

/* Copy out the payloads of listed nodes, or copy in those of consecutive slots. */
tdw_status tdw_cargo_pack(const tdw_cargo *cargo, const int32_t *nodes, int32_t count,
                          char *payloads);
tdw_status tdw_cargo_unpack(const tdw_cargo *cargo, int32_t first_slot, int32_t count,
                            const char *payloads);

#endif
