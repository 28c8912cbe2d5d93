/* Checking a payload, and packing and unpacking its values. */
#include "halo/binding.h"

#include "base/backoff.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

static char *value_at(const tdw_values *values, size_t size, int64_t number)
{
    int64_t element = values->offsets ? values->offsets[number] : number;
    return element > 0 ? values->bytes + (size_t)element * size : values->bytes;
}

static size_t bytes_at(const tdw_values *values, size_t size, int64_t number)
{
    return values->offsets ? (size_t)(values->offsets[number + 1] - values->offsets[number]) * size
                           : size;
}

/* A value in the user's memory, or with a packer the most that it can have. */
struct place {
    char *value;
    size_t bytes;
};

static tdw_status call_locator(const tdw_binding *binding, const tdw_port *port,
                               struct place *place)
{
    const tdw_payload *payload = &binding->carried.payload;
    int64_t length = 1, bytes;
    char *value = payload->locate(payload->context, port, &length);
    *place = (struct place){0};
    if (length < 0 || (length > 0 && !value))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the locator gave %s for port %d of node %" PRId64,
                        length < 0 ? "a negative length" : "NULL", port->port, port->id);
    if (__builtin_mul_overflow(length, payload->size, &bytes) || bytes > TDW_MAX_PAYLOAD)
        return tdw_fail(TDW_ERROR_LIMIT, "port %d of node %" PRId64 " has over %d bytes",
                        port->port, port->id, TDW_MAX_PAYLOAD);
    *place = (struct place){value, (size_t)bytes};
    return TDW_OK;
}

static struct place place_of(const tdw_values *values, size_t size, int64_t number)
{
    return (struct place){value_at(values, size, number), bytes_at(values, size, number)};
}

static struct place in_array(const tdw_binding *binding, char *array, int64_t number)
{
    return binding->packs || binding->size == 0
               ? (struct place){NULL, binding->size}
               : place_of(&(tdw_values){array, NULL}, binding->size, number);
}

static tdw_status find_own(const tdw_binding *binding, int32_t export, struct place *place)
{
    if (binding->carried.payload.locate) {
        tdw_port port = tdw_topology_export_port(binding->topology, export, binding->buffer);
        return call_locator(binding, &port, place);
    }
    tdw_export source = binding->topology->exports[export];
    *place = in_array(binding, binding->own, (int64_t)source.node * binding->ports + source.port);
    return TDW_OK;
}

static tdw_status find_import(const tdw_binding *binding, int32_t import, struct place *place)
{
    if (binding->carried.payload.locate) {
        tdw_port port = tdw_topology_import_port(binding->topology, import);
        return call_locator(binding, &port, place);
    }
    *place = in_array(binding, binding->imports, import);
    return TDW_OK;
}

static tdw_status refuse_changed_length(void)
{
    return tdw_fail(TDW_ERROR_ARGUMENT, "the locator changed a value's length during the run");
}

/* The elements of `count` values. */
static int64_t elements(const int64_t *offsets, int64_t count)
{
    return offsets ? offsets[count] : count;
}

static tdw_status check_length(const char *name, const void *array, int64_t length, int64_t needed)
{
    if (!array && needed > 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload's array of %s is NULL", name);
    if (length < needed)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the payload's array of %s is too short: it has %" PRId64
                        " elements and needs %" PRId64,
                        name, length, needed);
    return TDW_OK;
}

static tdw_status check_fields(const tdw_carried *carried)
{
    const tdw_payload *payload = &carried->payload;
    if (payload->size < 0 || payload->size > TDW_MAX_PAYLOAD)
        return tdw_fail(payload->size < 0 ? TDW_ERROR_ARGUMENT : TDW_ERROR_LIMIT,
                        "the payload's size is %" PRId64 ", and must be 0 to %d bytes",
                        payload->size, TDW_MAX_PAYLOAD);
    if (!payload->pack != !payload->unpack)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload needs both a packer and an unpacker");
    int forms = (payload->values || payload->ghosts) + !!payload->locate + !!payload->pack;
    if (forms > 1)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "give the payload only one of arrays, a locator and a packer");
    if (payload->size == 0 && (payload->pack || payload->locate || payload->values))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload's size is zero");
    if (payload->ports < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload has %d ports", payload->ports);
    if (payload->lagged && !payload->lagged_apart)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload has lagged values, but not lagged_apart");
    TRY(tdw_check_reserved(&(int64_t){payload->reserved_word}, 1, "tdw_payload"));
    return tdw_check_reserved(payload->reserved, TDW_COUNT(payload->reserved), "tdw_payload");
}

static tdw_status bind_arrays(tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    const tdw_payload *payload = &binding->carried.payload;
    if (topology->ports > binding->ports)
        return tdw_fail(TDW_ERROR_ARGUMENT, "an edge reads port %d, but the payload has %d",
                        topology->ports - 1 + topology->base, binding->ports);
    int64_t own = (int64_t)topology->dag.nodes * binding->ports;
    int64_t imported = tdw_topology_imports(topology);
    TRY(check_length("values", payload->values, payload->length,
                     payload->ghosts ? own : own + imported));
    if (payload->ghosts)
        TRY(check_length("ghosts", payload->ghosts, payload->ghosts_length, imported));
    binding->own = payload->values;
    binding->imports =
        payload->ghosts ? payload->ghosts : in_array(binding, binding->own, own).value;
    return TDW_OK;
}

/* Located values are staged end to end. */
static tdw_status list_staged_offsets(tdw_binding *binding, int32_t count)
{
    const tdw_topology *topology = binding->topology;
    TRY(TDW_NEW(binding->staged_offsets, count + 1));
    for (int32_t k = 0; k < count; k++) {
        struct place place;
        TRY(binding->carried.payload.lagged_apart
                ? find_own(binding, tdw_topology_first_lagged_value(topology) + k, &place)
                : find_import(binding, topology->dag.ghosts + k, &place));
        binding->staged_offsets[k + 1] =
            binding->staged_offsets[k] + (int64_t)(place.bytes / binding->size);
    }
    binding->staged.offsets = binding->staged_offsets;
    return TDW_OK;
}

/* Packers get aligned memory, so what is staged for them is padded. */
static size_t staged_size(const tdw_binding *binding)
{
    return binding->packs && !binding->carried.payload.lagged_apart ? tdw_padded(binding->size)
                                                                    : binding->size;
}

static tdw_status make_staging(tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    const tdw_payload *payload = &binding->carried.payload;
    int32_t values = payload->lagged_apart ? topology->lagged_values : topology->lagged_slots;
    if (payload->locate)
        TRY(list_staged_offsets(binding, values));
    int64_t count = elements(binding->staged.offsets, values);
    if (payload->lagged_apart) {
        binding->apart = (tdw_values){payload->lagged, binding->staged.offsets};
        TRY(check_length("lagged values", payload->lagged, payload->lagged_length, count));
    }
    if (binding->packs)
        TRY(payload->lagged_apart ? TDW_NEW_RAW(binding->spare, binding->size)
                                  : TDW_NEW_RAW(binding->staged_bytes, values));
    binding->staged.bytes = tdw_allocate_raw((size_t)count, staged_size(binding));
    return binding->staged.bytes ? TDW_OK : TDW_ERROR_MEMORY;
}

tdw_status tdw_binding_create(tdw_binding *binding, const tdw_topology *topology,
                              const tdw_carried *carried, void *context)
{
    const tdw_payload *payload = &carried->payload;
    *binding = (tdw_binding){.topology = topology,
                             .carried = *carried,
                             .size = (size_t)payload->size,
                             .packs = payload->pack || carried->pack_node,
                             .ports = TDW_MAX(payload->ports, 1)};
    TRY(check_fields(carried));
    if (payload->size == 0)
        return TDW_OK;
    if (!payload->context && !carried->pack_node)
        binding->carried.payload.context = context;
    if (tdw_binding_is_uniform(binding))
        TRY(bind_arrays(binding));
    return topology->lagged_slots > 0 || topology->lagged_values > 0 ? make_staging(binding)
                                                                     : TDW_OK;
}

static tdw_status make_packed_values(const tdw_binding *binding, int32_t count,
                                     tdw_packed_values *packed)
{
    TRY(TDW_NEW_RAW(packed->bytes, count));
    packed->values = tdw_allocate_raw((size_t)count, tdw_padded(binding->size));
    return packed->values ? TDW_OK : TDW_ERROR_MEMORY;
}

tdw_status tdw_binding_make_concurrent(tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    const tdw_payload *payload = &binding->carried.payload;
    if (!payload->pack || !payload->concurrent || !tdw_topology_is_connected(topology))
        return TDW_OK;
    binding->concurrent = true;
    TRY(make_packed_values(binding, topology->export_count[TDW_DIRECT], &binding->outgoing));
    return make_packed_values(binding, topology->dag.ghosts, &binding->incoming);
}

static char *packed_value(const tdw_binding *binding, const tdw_packed_values *packed,
                          int32_t number)
{
    return packed->values + (size_t)number * tdw_padded(binding->size);
}

void tdw_binding_free(tdw_binding *binding)
{
    const void *const packed[] = {binding->outgoing.values, (void *)binding->outgoing.bytes,
                                  binding->incoming.values, (void *)binding->incoming.bytes};
    for (size_t k = 0; k < TDW_COUNT(packed) && binding->concurrent; k++)
        tdw_free(packed[k]);
    tdw_free(binding->staged.bytes);
    tdw_free(binding->staged_offsets);
    tdw_free(binding->staged_bytes);
    tdw_free(binding->spare);
}

void tdw_binding_leave_buffers(tdw_binding *binding)
{
    binding->outgoing.values = binding->staged.bytes = NULL;
}

const void *tdw_binding_lagged_storage(const tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    if (binding->size == 0)
        return NULL;
    if (binding->carried.payload.lagged_apart)
        return topology->lagged_values > 0 ? binding->apart.bytes : NULL;
    if (topology->lagged_slots == 0)
        return NULL;
    return tdw_binding_is_uniform(binding) ? binding->imports : binding->carried.payload.context;
}

static bool is_sent_from_apart(const tdw_binding *binding, int32_t export)
{
    const tdw_topology *topology = binding->topology;
    return binding->carried.payload.lagged_apart && export >= topology->export_count[TDW_DIRECT] &&
           export < tdw_topology_first_lagged_value(topology);
}

static tdw_status find_source(const tdw_binding *binding, int32_t export, struct place *place)
{
    const tdw_topology *topology = binding->topology;
    if (binding->concurrent && export < topology->export_count[TDW_DIRECT]) {
        *place = (struct place){packed_value(binding, &binding->outgoing, export),
                                (size_t)binding->outgoing.bytes[export]};
        return TDW_OK;
    }
    if (!is_sent_from_apart(binding, export))
        return find_own(binding, export, place);
    *place = place_of(&binding->apart, binding->size,
                      topology->lagged_value[export - topology->export_count[TDW_DIRECT]]);
    return TDW_OK;
}

/* A locator's fault leaves the place empty. Packing or unpacking the value then reports it. */
char *tdw_binding_source(const tdw_binding *binding, int32_t export, size_t *bytes)
{
    struct place place;
    (void)find_source(binding, export, &place);
    *bytes = place.bytes;
    return place.value;
}

size_t tdw_binding_import_bytes(const tdw_binding *binding, int32_t import)
{
    struct place place;
    (void)find_import(binding, import, &place);
    return place.bytes;
}

static tdw_status call_packer(const tdw_binding *binding, int32_t export, char *to, size_t *bytes)
{
    const tdw_carried *carried = &binding->carried;
    const tdw_topology *topology = binding->topology;
    int64_t packed = (int64_t)binding->size;
    int cancels;
    if (carried->pack_node) {
        cancels = carried->pack_node(carried->payload.context,
                                     topology->exports[export].node + topology->base, to);
    } else {
        tdw_port port = tdw_topology_export_port(topology, export, binding->buffer);
        cancels = carried->payload.pack(carried->payload.context, &port, to, &packed);
    }
    if (cancels)
        return tdw_fail(TDW_CANCELLED, "a pack callback cancelled the run");
    if (packed < 0 || packed > (int64_t)binding->size)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "a packer gave %" PRId64 " bytes, and the payload's size is %zu", packed,
                        binding->size);
    *bytes = (size_t)packed;
    return TDW_OK;
}

tdw_status tdw_binding_pack(const tdw_binding *binding, int32_t export, char *to, size_t *bytes)
{
    struct place source;
    TRY(find_source(binding, export, &source));
    if (source.bytes != *bytes)
        return refuse_changed_length();
    if (source.value)
        memcpy(to, source.value, source.bytes);
    return source.value || !binding->packs ? TDW_OK : call_packer(binding, export, to, bytes);
}

/* Relaxed: the halo gets the exports through the engine's lock or its stack of ranges. */
tdw_status tdw_binding_pack_ahead(const tdw_binding *binding, int32_t first_export, int32_t count)
{
    for (int32_t export = first_export; export < first_export + count; export ++) {
        size_t bytes;
        TRY(call_packer(binding, export, packed_value(binding, &binding->outgoing, export),
                        &bytes));
        atomic_store_explicit(&binding->outgoing.bytes[export], (int32_t)bytes,
                              memory_order_relaxed);
    }
    return TDW_OK;
}

/* Inlined for a known size, this needs no call per value. */
static inline void gather(const tdw_binding *binding, int32_t first, int32_t count, char *to,
                          size_t size)
{
    const tdw_export *source = &binding->topology->exports[first];
    const char *own = binding->own;
    size_t ports = (size_t)binding->ports;
    for (int32_t k = 0; k < count; k++, to += tdw_padded(size))
        memcpy(to, own + ((size_t)source[k].node * ports + (size_t)source[k].port) * size, size);
}

void tdw_binding_gather(const tdw_binding *binding, int32_t first_export, int32_t count, char *to)
{
    size_t bytes;
    if (binding->size == 0)
        return;
    if (is_sent_from_apart(binding, first_export))
        for (int32_t k = 0; k < count; k++, to += tdw_padded(binding->size))
            memcpy(to, tdw_binding_source(binding, first_export + k, &bytes), binding->size);
    else if (binding->size == sizeof(double))
        gather(binding, first_export, count, to, sizeof(double));
    else
        gather(binding, first_export, count, to, binding->size);
}

static bool is_staged(const tdw_binding *binding, int32_t import)
{
    return import >= binding->topology->dag.ghosts && !binding->carried.payload.lagged_apart;
}

static tdw_status find_destination(const tdw_binding *binding, int32_t import, struct place *place)
{
    if (!is_staged(binding, import))
        return find_import(binding, import, place);
    int32_t lagged = import - binding->topology->dag.ghosts;
    *place = (struct place){value_at(&binding->staged, staged_size(binding), lagged),
                            bytes_at(&binding->staged, binding->size, lagged)};
    return TDW_OK;
}

char *tdw_binding_destination(const tdw_binding *binding, int32_t import, size_t bytes)
{
    struct place place;
    (void)find_destination(binding, import, &place);
    return binding->packs || bytes != place.bytes ? NULL : place.value;
}

static tdw_status call_unpacker(const tdw_binding *binding, int32_t import, size_t bytes,
                                const char *from)
{
    const tdw_carried *carried = &binding->carried;
    const tdw_topology *topology = binding->topology;
    int cancels;
    if (carried->pack_node) {
        cancels = carried->unpack_slot(carried->payload.context,
                                       topology->dag.nodes + import + topology->base, from);
    } else {
        tdw_port port = tdw_topology_import_port(topology, import);
        cancels = carried->payload.unpack(carried->payload.context, &port, from, (int64_t)bytes);
    }
    return cancels ? tdw_fail(TDW_CANCELLED, "an unpack callback cancelled the run") : TDW_OK;
}

enum { UNPACKING = -1, UNPACKED = -2, NOT_UNPACKED = -3 };

tdw_status tdw_binding_unpack_late(const tdw_binding *binding, int32_t ghost, bool *is_first)
{
    _Atomic int32_t *state = &binding->incoming.bytes[ghost];
    int32_t seen = atomic_load(state);
    if ((*is_first = seen >= 0 && atomic_compare_exchange_strong(state, &seen, UNPACKING))) {
        tdw_status status = call_unpacker(binding, ghost, (size_t)seen,
                                          packed_value(binding, &binding->incoming, ghost));
        /* Release: pairs with the loads here, so that other readers see what the unpacker wrote. */
        atomic_store_explicit(state, status == TDW_OK ? UNPACKED : NOT_UNPACKED,
                              memory_order_release);
        return status;
    }
    for (tdw_backoff backoff = {0}; seen == UNPACKING; seen = atomic_load(state))
        tdw_backoff_pause(&backoff, false);
    return seen == UNPACKED ? TDW_OK : TDW_CANCELLED;
}

static tdw_status unpack_one(const tdw_binding *binding, int32_t import, size_t bytes,
                             const char *from)
{
    const tdw_import *origin = &binding->topology->imports[import];
    struct place room;
    TRY(find_destination(binding, import, &room));
    if (binding->carried.payload.pack ? bytes > room.bytes : bytes != room.bytes)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the ranks disagree on the payload size: rank %d sends %zu bytes for node "
                        "%" PRId64 ", and its reader has room for %zu",
                        origin->owner, bytes, origin->id, room.bytes);
    if (binding->concurrent && import < binding->topology->dag.ghosts) {
        memcpy(packed_value(binding, &binding->incoming, import), from, bytes);
        /* Relaxed: the counters of the ghost's readers publish it. */
        atomic_store_explicit(&binding->incoming.bytes[import], (int32_t)bytes,
                              memory_order_relaxed);
        return TDW_OK;
    }
    if (binding->packs && !is_staged(binding, import))
        return call_unpacker(binding, import, bytes, from);
    if (binding->packs)
        binding->staged_bytes[import - binding->topology->dag.ghosts] = (int32_t)bytes;
    if (bytes > 0)
        memcpy(room.value, from, bytes);
    return TDW_OK;
}

tdw_status tdw_binding_unpack(const tdw_binding *binding, int32_t first_import, int32_t count,
                              size_t bytes, const char *from)
{
    if (tdw_binding_is_uniform(binding) && bytes == binding->size && bytes == tdw_padded(bytes)) {
        if (bytes > 0)
            memcpy(tdw_binding_destination(binding, first_import, bytes), from,
                   (size_t)count * bytes);
        return TDW_OK;
    }
    for (int32_t k = 0; k < count; k++, from += tdw_padded(bytes))
        TRY(unpack_one(binding, first_import + k, bytes, from));
    return TDW_OK;
}

tdw_status tdw_binding_load_lagged(const tdw_binding *binding, const tdw_neighbour *self)
{
    int32_t import = self->first_import[TDW_LAGGED];
    for (int32_t export = self->first_export[TDW_LAGGED];
         binding->size > 0 && export < self[1].first_export[TDW_LAGGED]; export ++) {
        size_t bytes;
        const char *value = tdw_binding_source(binding, export, &bytes);
        if (binding->packs)
            value = memcpy(binding->spare, value, bytes);
        TRY(unpack_one(binding, import++, bytes, value));
    }
    return TDW_OK;
}

/* A packer's short value is filled up with zeros. */
static tdw_status stage_values_apart(const tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    for (int32_t k = 0; k < topology->lagged_values; k++) {
        char *staged = value_at(&binding->staged, binding->size, k);
        size_t bytes = bytes_at(&binding->staged, binding->size, k);
        TRY(tdw_binding_pack(binding, tdw_topology_first_lagged_value(topology) + k,
                             binding->packs ? binding->spare : staged, &bytes));
        if (binding->packs)
            memset((char *)memcpy(staged, binding->spare, bytes) + bytes, 0, binding->size - bytes);
    }
    return TDW_OK;
}

tdw_status tdw_binding_stage_lagged(const tdw_binding *binding, const tdw_neighbour *self)
{
    if (binding->size > 0 && binding->carried.payload.lagged_apart)
        return stage_values_apart(binding);
    if (binding->size == 0 || !self)
        return TDW_OK;
    int32_t import = self->first_import[TDW_LAGGED];
    for (int32_t export = self->first_export[TDW_LAGGED]; export < self[1].first_export[TDW_LAGGED];
         export ++, import++) {
        int32_t lagged = import - binding->topology->dag.ghosts;
        struct place own;
        TRY(find_own(binding, export, &own));
        if (!binding->packs) {
            TRY(unpack_one(binding, import, own.bytes, own.value));
            continue;
        }
        TRY(call_packer(binding, export, value_at(&binding->staged, staged_size(binding), lagged),
                        &own.bytes));
        binding->staged_bytes[lagged] = (int32_t)own.bytes;
    }
    return TDW_OK;
}

static tdw_status commit_slot(const tdw_binding *binding, int32_t lagged)
{
    int32_t import = binding->topology->dag.ghosts + lagged;
    struct place staged = place_of(&binding->staged, staged_size(binding), lagged), slot;
    if (binding->packs)
        return call_unpacker(binding, import, (size_t)binding->staged_bytes[lagged], staged.value);
    TRY(find_import(binding, import, &slot));
    if (slot.bytes != staged.bytes)
        return refuse_changed_length();
    if (slot.bytes > 0)
        memcpy(slot.value, staged.value, slot.bytes);
    return TDW_OK;
}

tdw_status tdw_binding_commit_lagged(const tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    bool apart = binding->carried.payload.lagged_apart;
    if (!binding->staged.bytes)
        return TDW_OK;
    if (!apart && !tdw_binding_is_uniform(binding)) {
        for (int32_t k = 0; k < topology->lagged_slots; k++)
            TRY(commit_slot(binding, k));
        return TDW_OK;
    }
    int64_t count =
        elements(binding->staged.offsets, apart ? topology->lagged_values : topology->lagged_slots);
    if (count > 0)
        memcpy(apart ? binding->apart.bytes
                     : binding->imports + (size_t)topology->dag.ghosts * binding->size,
               binding->staged.bytes, (size_t)count * binding->size);
    return TDW_OK;
}
