/* A payload bound to one run: where each of its values is, and the copying of them. */
#ifndef TDW_HALO_BINDING_H
#define TDW_HALO_BINDING_H

#include "topology/topology.h"

/* What a graph or a run carries, in any of the forms that a user may give. */
typedef struct tdw_carried {
    tdw_payload payload;
    tdw_packer *pack_node; /* these two are in place of the payload's callbacks */
    tdw_unpacker *unpack_slot;
} tdw_carried;

/* Numbered values in an array. */
typedef struct tdw_values {
    char *bytes;
    const int64_t *offsets; /* NULL if each is one element */
} tdw_values;

/* Values as a packer wrote them, each in a place of the payload's padded size. */
typedef struct tdw_packed_values {
    char *values;
    _Atomic int32_t *bytes; /* of each. A ghost's gives way to a state once it is being unpacked. */
} tdw_packed_values;

typedef struct tdw_binding {
    const tdw_topology *topology;
    tdw_carried carried;
    size_t size; /* of an element */
    bool packs;
    int32_t ports, buffer;
    char *own, *imports; /* the arrays: by node and port, and by import */

    /* If the callbacks run concurrently, direct values wait here between a worker and the halo. */
    bool concurrent;
    tdw_packed_values outgoing, incoming;

    /* Lagged values wait here for a successful wait: the lagged slots', or if they are kept apart
     * then those of this rank's nodes. */
    tdw_values staged;
    tdw_values apart;
    int64_t *staged_offsets;
    int32_t *staged_bytes; /* per lagged slot, where a packer may have sent fewer */
    char *spare;           /* aligned, between a callback and the values kept apart */
} tdw_binding;

/* Check what a run carries, and make room for it. Free the binding whatever this returns. */
tdw_status tdw_binding_create(tdw_binding *binding, const tdw_topology *topology,
                              const tdw_carried *carried, void *context);
void tdw_binding_free(tdw_binding *binding);

/* Never free the buffers that a large message, which has been given up, may yet use. */
void tdw_binding_leave_buffers(tdw_binding *binding);

/* Leave the packing and unpacking of direct values to the next two calls, if the payload allows. */
tdw_status tdw_binding_make_concurrent(tdw_binding *binding);

/* Any worker: pack consecutive exports, before they are queued. */
tdw_status tdw_binding_pack_ahead(const tdw_binding *binding, int32_t first_export, int32_t count);

/* Any worker: unpack a ghost that has come, or wait for the worker that does. If that fails, every
 * caller gets a failure, and the first one also its message. */
tdw_status tdw_binding_unpack_late(const tdw_binding *binding, int32_t ghost, bool *is_first);

/* Where the run keeps its lagged values, as far as that can be told, or NULL if it has none. */
const void *tdw_binding_lagged_storage(const tdw_binding *binding);

/* Whether all values have one size, and are in arrays. */
static inline bool tdw_binding_is_uniform(const tdw_binding *binding)
{
    return !binding->packs && !binding->carried.payload.locate;
}

/* Outside the user's arrays, values are padded to whole words. */
static inline size_t tdw_padded(size_t bytes)
{
    return (bytes + 7) & ~(size_t)7;
}

/* An export's value, or NULL if it must pass through tdw_binding_pack(). Its bytes are then the
 * most that it can have. */
char *tdw_binding_source(const tdw_binding *binding, int32_t export, size_t *bytes);

/* Where an import's value of `bytes` goes, or NULL if it must pass through tdw_binding_unpack(). */
char *tdw_binding_destination(const tdw_binding *binding, int32_t import, size_t bytes);

/* The bytes of an import's value, or the most. */
size_t tdw_binding_import_bytes(const tdw_binding *binding, int32_t import);

/* Copy out one export, of the `bytes` that tdw_binding_source() gave, or consecutive ones of a
 * uniform binding. */
tdw_status tdw_binding_pack(const tdw_binding *binding, int32_t export, char *to, size_t *bytes);
void tdw_binding_gather(const tdw_binding *binding, int32_t first_export, int32_t count, char *to);

/* Copy in consecutive imports of one kind, each of `bytes`. */
tdw_status tdw_binding_unpack(const tdw_binding *binding, int32_t first_import, int32_t count,
                              size_t bytes, const char *from);

/* Before the run's nodes, fill the lagged slots that read this rank from the values kept apart. */
tdw_status tdw_binding_load_lagged(const tdw_binding *binding, const tdw_neighbour *self);

/* After them, stage the lagged values that stay on this rank. `self` may be NULL. */
tdw_status tdw_binding_stage_lagged(const tdw_binding *binding, const tdw_neighbour *self);

/* After a successful wait, move the staged values to their places. */
tdw_status tdw_binding_commit_lagged(const tdw_binding *binding);

#endif
