/* Checking a payload, and packing and unpacking its values. */
#include "halo/binding.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

static char *value_at(const tdw_values *values, size_t size, int64_t number)
{
    int64_t element = values->offsets ? values->offsets[number] - values->offsets[0] : number;
    return values->bytes + (size_t)element * size;
}

static size_t bytes_at(const tdw_values *values, size_t size, int64_t number)
{
    return values->offsets ? (size_t)(values->offsets[number + 1] - values->offsets[number]) * size
                           : size;
}

static int64_t own_values(const tdw_binding *binding)
{
    return (int64_t)binding->topology->dag.nodes * binding->ports;
}

static int64_t own_number(const tdw_binding *binding, int32_t export)
{
    tdw_export source = binding->topology->exports[export];
    return (int64_t)source.node * binding->ports + source.port;
}

/* The elements of `count` values. */
static int64_t elements(const int64_t *offsets, int64_t count)
{
    return offsets ? offsets[count] - offsets[0] : count;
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
    if (payload->pack && (payload->values || payload->ghosts || payload->offsets))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload has both arrays and callbacks: give one");
    if (payload->size == 0 && (payload->pack || payload->values))
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload's size is zero");
    if (payload->ports < 0)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload has %d ports", payload->ports);
    if (payload->lagged && !payload->lagged_apart)
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload has lagged values, but not lagged_apart");
    TRY(tdw_check_reserved(&(int64_t){payload->reserved_word}, 1, "tdw_payload"));
    return tdw_check_reserved(payload->reserved, TDW_COUNT(payload->reserved), "tdw_payload");
}

/* Only values that travel are looked at, so that a run's start does not cost a pass over all. */
static tdw_status check_extent(const tdw_binding *binding, int64_t first, int64_t end,
                               int64_t number)
{
    const int64_t *offsets = binding->own.offsets;
    if (offsets[first] < 0 || offsets[number] < offsets[first] ||
        offsets[number + 1] < offsets[number] || offsets[end] < offsets[number + 1])
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload's offsets do not ascend at value %" PRId64,
                        number + binding->topology->base);
    if (offsets[number + 1] - offsets[number] > TDW_MAX_PAYLOAD / (int64_t)binding->size)
        return tdw_fail(TDW_ERROR_LIMIT, "value %" PRId64 " of the payload has over %d bytes",
                        number + binding->topology->base, TDW_MAX_PAYLOAD);
    return TDW_OK;
}

static tdw_status check_offsets(const tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    const tdw_payload *payload = &binding->carried.payload;
    int64_t own = own_values(binding), all = own + tdw_topology_imports(topology);
    TRY(check_length("offsets", payload->offsets, payload->offsets_length, all + 1));
    if (payload->offsets[0] != binding->topology->base ||
        payload->offsets[own] < payload->offsets[0])
        return tdw_fail(TDW_ERROR_ARGUMENT, "the payload's offsets do not ascend from %d",
                        binding->topology->base);
    for (int32_t k = 0; k < tdw_topology_first_lagged_value(topology); k++)
        TRY(check_extent(binding, 0, own, own_number(binding, k)));
    for (int64_t number = own; number < all; number++)
        TRY(check_extent(binding, own, all, number));
    return TDW_OK;
}

static tdw_status bind_arrays(tdw_binding *binding, int32_t buffers)
{
    const tdw_topology *topology = binding->topology;
    const tdw_payload *payload = &binding->carried.payload;
    const int64_t *offsets = payload->offsets;
    binding->own = (tdw_values){payload->values, offsets};
    if (topology->ports > binding->ports)
        return tdw_fail(TDW_ERROR_ARGUMENT, "an edge reads port %d, but the payload has %d",
                        topology->ports - 1 + topology->base, binding->ports);
    if (offsets)
        TRY(check_offsets(binding));
    binding->imports.offsets = offsets ? offsets + own_values(binding) : NULL;
    int64_t own = elements(offsets, own_values(binding));
    int64_t imported = elements(binding->imports.offsets, tdw_topology_imports(topology));
    bool apart = payload->ghosts || payload->buffered;
    int64_t needed;
    if (__builtin_mul_overflow(own, payload->buffered ? buffers : 1, &needed))
        needed = INT64_MAX;
    TRY(check_length("values", payload->values, payload->length, apart ? needed : own + imported));
    if (apart)
        TRY(check_length("ghosts", payload->ghosts, payload->ghosts_length, imported));
    binding->imports.bytes = apart || imported == 0
                                 ? payload->ghosts
                                 : (char *)payload->values + (size_t)own * binding->size;
    return TDW_OK;
}

static tdw_status stage_apart(tdw_binding *binding, int64_t *count)
{
    const tdw_topology *topology = binding->topology;
    const tdw_payload *payload = &binding->carried.payload;
    if (binding->own.offsets) {
        TRY(TDW_NEW(binding->staged_offsets, topology->lagged_values + 1));
        for (int32_t k = 0; k < topology->lagged_values; k++) {
            int64_t number = own_number(binding, tdw_topology_first_lagged_value(topology) + k);
            binding->staged_offsets[k + 1] =
                binding->staged_offsets[k] + (int64_t)bytes_at(&binding->own, 1, number);
        }
    }
    binding->apart = (tdw_values){payload->lagged, binding->staged_offsets};
    binding->staged.offsets = binding->staged_offsets;
    *count = elements(binding->staged_offsets, topology->lagged_values);
    return check_length("lagged values", payload->lagged, payload->lagged_length, *count);
}

/* Callbacks get aligned memory, so what is staged for them is padded. */
static size_t staged_size(const tdw_binding *binding)
{
    return binding->calls_back && !binding->carried.payload.lagged_apart ? tdw_padded(binding->size)
                                                                         : binding->size;
}

static tdw_status make_staging(tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    int64_t count = 0;
    if (binding->carried.payload.lagged_apart) {
        TRY(stage_apart(binding, &count));
        if (binding->calls_back)
            TRY(TDW_NEW_RAW(binding->spare, binding->size));
    } else {
        const int64_t *offsets = binding->imports.offsets;
        binding->staged.offsets = offsets ? offsets + topology->dag.ghosts : NULL;
        count = elements(binding->staged.offsets, topology->lagged_slots);
        if (binding->calls_back)
            TRY(TDW_NEW_RAW(binding->staged_bytes, topology->lagged_slots));
    }
    binding->staged.bytes = tdw_allocate_raw((size_t)count, staged_size(binding));
    return binding->staged.bytes ? TDW_OK : TDW_ERROR_MEMORY;
}

tdw_status tdw_binding_create(tdw_binding *binding, const tdw_topology *topology,
                              const tdw_carried *carried, void *context, int32_t buffers)
{
    const tdw_payload *payload = &carried->payload;
    *binding = (tdw_binding){.topology = topology,
                             .carried = *carried,
                             .size = (size_t)payload->size,
                             .calls_back = payload->pack || carried->pack_node,
                             .ports = TDW_MAX(payload->ports, 1)};
    TRY(check_fields(carried));
    if (payload->size == 0)
        return TDW_OK;
    if (!payload->context && !carried->pack_node)
        binding->carried.payload.context = context;
    if (!binding->calls_back)
        TRY(bind_arrays(binding, buffers));
    return topology->lagged_slots > 0 || topology->lagged_values > 0 ? make_staging(binding)
                                                                     : TDW_OK;
}

void tdw_binding_free(tdw_binding *binding)
{
    tdw_free(binding->staged.bytes);
    tdw_free(binding->staged_offsets);
    tdw_free(binding->staged_bytes);
    tdw_free(binding->spare);
}

void tdw_binding_use_buffer(tdw_binding *binding, int32_t buffer)
{
    binding->buffer = buffer;
    if (binding->carried.payload.buffered && binding->own.bytes)
        binding->own.bytes += (size_t)buffer * binding->size *
                              (size_t)elements(binding->own.offsets, own_values(binding));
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
    return binding->calls_back ? binding->carried.payload.context : binding->imports.bytes;
}

static bool is_sent_from_apart(const tdw_binding *binding, int32_t export)
{
    const tdw_topology *topology = binding->topology;
    return binding->carried.payload.lagged_apart && export >= topology->export_count[TDW_DIRECT] &&
           export < tdw_topology_first_lagged_value(topology);
}

char *tdw_binding_source(const tdw_binding *binding, int32_t export, size_t *bytes)
{
    const tdw_topology *topology = binding->topology;
    bool apart = is_sent_from_apart(binding, export);
    const tdw_values *values = apart ? &binding->apart : &binding->own;
    int64_t number = apart ? topology->lagged_value[export - topology->export_count[TDW_DIRECT]]
                           : own_number(binding, export);
    *bytes = bytes_at(values, binding->size, number);
    return values->bytes ? value_at(values, binding->size, number) : NULL;
}

size_t tdw_binding_typical_bytes(const tdw_binding *binding)
{
    int64_t count = own_values(binding);
    if (!binding->own.offsets || count == 0)
        return binding->size;
    return (size_t)(elements(binding->own.offsets, count) / count + 1) * binding->size;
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
        tdw_port port = tdw_topology_export_port(topology, export);
        port.buffer = binding->buffer;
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
    const char *source = tdw_binding_source(binding, export, bytes);
    if (source)
        memcpy(to, source, *bytes);
    return source || !binding->calls_back ? TDW_OK : call_packer(binding, export, to, bytes);
}

/* Inlined for a known size, this needs no call per value. */
static inline void gather(const tdw_binding *binding, int32_t first, int32_t count, char *to,
                          size_t size)
{
    const tdw_export *source = &binding->topology->exports[first];
    const char *own = binding->own.bytes;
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

char *tdw_binding_destination(const tdw_binding *binding, int32_t import, size_t bytes)
{
    if (binding->calls_back || bytes != bytes_at(&binding->imports, binding->size, import))
        return NULL;
    return is_staged(binding, import)
               ? value_at(&binding->staged, binding->size, import - binding->topology->dag.ghosts)
               : value_at(&binding->imports, binding->size, import);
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

static tdw_status unpack_one(const tdw_binding *binding, int32_t import, size_t bytes,
                             const char *from)
{
    const tdw_import *origin = &binding->topology->imports[import];
    size_t room = bytes_at(&binding->imports, binding->size, import);
    if (binding->carried.payload.pack ? bytes > room : bytes != room)
        return tdw_fail(TDW_ERROR_ARGUMENT,
                        "the ranks disagree on the payload size: rank %d sends %zu bytes for node "
                        "%" PRId64 ", and its reader has room for %zu",
                        origin->owner, bytes, origin->id, room);
    if (binding->calls_back && !is_staged(binding, import))
        return call_unpacker(binding, import, bytes, from);
    int32_t lagged = import - binding->topology->dag.ghosts;
    if (binding->calls_back)
        binding->staged_bytes[lagged] = (int32_t)bytes;
    if (bytes > 0)
        memcpy(binding->calls_back ? value_at(&binding->staged, staged_size(binding), lagged)
                                   : tdw_binding_destination(binding, import, bytes),
               from, bytes);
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
        if (binding->calls_back)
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
        size_t bytes;
        TRY(tdw_binding_pack(binding, tdw_topology_first_lagged_value(topology) + k,
                             binding->calls_back ? binding->spare : staged, &bytes));
        if (binding->calls_back)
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
        size_t bytes;
        const char *value = tdw_binding_source(binding, export, &bytes);
        if (!binding->calls_back) {
            TRY(unpack_one(binding, import, bytes, value));
            continue;
        }
        TRY(call_packer(binding, export, value_at(&binding->staged, staged_size(binding), lagged),
                        &bytes));
        binding->staged_bytes[lagged] = (int32_t)bytes;
    }
    return TDW_OK;
}

tdw_status tdw_binding_commit_lagged(const tdw_binding *binding)
{
    const tdw_topology *topology = binding->topology;
    bool apart = binding->carried.payload.lagged_apart;
    if (!binding->staged.bytes)
        return TDW_OK;
    if (binding->calls_back && !apart) {
        for (int32_t k = 0; k < topology->lagged_slots; k++)
            TRY(call_unpacker(binding, topology->dag.ghosts + k, (size_t)binding->staged_bytes[k],
                              value_at(&binding->staged, staged_size(binding), k)));
        return TDW_OK;
    }
    int64_t count =
        elements(binding->staged.offsets, apart ? topology->lagged_values : topology->lagged_slots);
    if (count > 0)
        memcpy(apart ? binding->apart.bytes
                     : value_at(&binding->imports, binding->size, topology->dag.ghosts),
               binding->staged.bytes, (size_t)count * binding->size);
    return TDW_OK;
}
