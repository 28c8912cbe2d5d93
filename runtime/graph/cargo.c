/* Packing and unpacking payloads. */
#include "graph/cargo.h"

#include "base/memory.h"

#include <string.h>

tdw_status tdw_cargo_reserve(tdw_cargo *cargo, int32_t neighbours, int32_t lagged_slots)
{
    size_t stride = tdw_cargo_stride(cargo), spares = cargo->array ? 0 : 2 * (size_t)neighbours;
    cargo->lagged = tdw_allocate((size_t)lagged_slots, stride, sizeof(uint64_t));
    cargo->spare = tdw_allocate(spares, stride, sizeof(uint64_t));
    return cargo->lagged && cargo->spare ? TDW_OK : TDW_ERROR_MEMORY;
}

void tdw_cargo_free(tdw_cargo *cargo)
{
    tdw_free(cargo->lagged);
    tdw_free(cargo->spare);
}

/* Inlined for a known size, this needs no call per payload. */
static inline void gather(char *payloads, const char *array, const int32_t *nodes, int32_t count,
                          size_t size)
{
    size_t stride = tdw_round_up(size, sizeof(uint64_t));
    for (int32_t k = 0; k < count; k++, payloads += stride)
        memcpy(payloads, array + (size_t)nodes[k] * size, size);
}

tdw_status tdw_cargo_pack(const tdw_cargo *cargo, const int32_t *nodes, int32_t count,
                          char *payloads)
{
    if (cargo->array && cargo->size == sizeof(double))
        gather(payloads, cargo->array, nodes, count, sizeof(double));
    else if (cargo->array)
        gather(payloads, cargo->array, nodes, count, cargo->size);
    for (int32_t k = 0; cargo->pack && k < count; k++, payloads += tdw_cargo_stride(cargo))
        if (cargo->pack(cargo->context, nodes[k] + cargo->base, payloads) != 0)
            return tdw_fail(TDW_CANCELLED, "a pack callback cancelled the run");
    return TDW_OK;
}

tdw_status tdw_cargo_unpack(const tdw_cargo *cargo, int32_t first_slot, int32_t count,
                            const char *payloads)
{
    size_t stride = tdw_cargo_stride(cargo);
    if (cargo->array && stride == cargo->size) {
        memcpy(tdw_cargo_element(cargo, first_slot), payloads, (size_t)count * stride);
        return TDW_OK;
    }
    for (int32_t slot = first_slot; stride > 0 && slot < first_slot + count;
         slot++, payloads += stride)
        if (cargo->array)
            memcpy(tdw_cargo_element(cargo, slot), payloads, cargo->size);
        else if (cargo->unpack(cargo->context, slot + cargo->base, payloads) != 0)
            return tdw_fail(TDW_CANCELLED, "an unpack callback cancelled the run");
    return TDW_OK;
}
