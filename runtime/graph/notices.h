/* Notices: telling neighbours which nodes have finished, with their payloads.
 *
 * An *export* is a node that one neighbour reads, and the matching *import* is that neighbour's
 * slot for it. Any thread posts finished exports. One thread at a time makes progress. */
#ifndef TDW_GRAPH_NOTICES_H
#define TDW_GRAPH_NOTICES_H

#include "comm/channel.h"

#include <tideway/graph.h>

/* What rides with the notices. */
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

/* A payload on its way through a ring. */
typedef struct tdw_transfer {
    char *data;  /* the part still to copy, or NULL to drop it */
    size_t left; /* bytes in the stream, padding included */
    size_t wanted;
} tdw_transfer;

typedef struct tdw_neighbour {
    int32_t first_export, first_import;

    int32_t queued_first, queued_last; /* exports that wait for room in the ring */
    int32_t preamble;                  /* words of it that this run has sent */
    tdw_transfer sending, receiving;
    uint64_t incoming_run, incoming_size;
    int32_t incoming_import;
} tdw_neighbour;

typedef struct tdw_notices {
    /* The pattern. Exports and imports are listed by neighbour, in the same order on both sides. */
    int32_t neighbours, exports, imports;
    int32_t *neighbour_rank;
    tdw_neighbour *neighbour; /* and one more, which marks the ends of the lists */
    int32_t *export_node, *export_neighbour;
    int32_t *export_waiting; /* the neighbour's nodes that wait for it: none if it is lagged */
    int32_t *import_slot;
    uint8_t *import_run; /* when it last came, for reporting a stall */
    int32_t first_lagged_slot;
    int32_t *next_export; /* links the posted exports, and then each neighbour's queue */
    tdw_channels channels;

    /* The run, for the thread that makes progress. */
    alignas(TDW_LINE) const tdw_cargo *cargo;
    uint64_t run;
    uint8_t runs;
    int32_t sent, received;
    int64_t published; /* batches of notices, over all runs */
    void (*arrived)(void *listener, int32_t ghost_slot);
    void *listener;

    alignas(TDW_LINE) _Atomic int32_t posted;
} tdw_notices;

enum { TDW_NO_EXPORT = -1 };

/* Make room for a cargo whose size and callbacks are set. Free it whatever this returns. */
tdw_status tdw_cargo_reserve(tdw_cargo *cargo, const tdw_notices *notices, int32_t lagged_slots);
void tdw_cargo_free(tdw_cargo *cargo);

/* Copy a node's payload out, or a slot's in. */
tdw_status tdw_cargo_pack(const tdw_cargo *cargo, int32_t node, char *payload);
tdw_status tdw_cargo_unpack(const tdw_cargo *cargo, int32_t slot, const char *payload);

static inline size_t tdw_cargo_stride(const tdw_cargo *cargo)
{
    return tdw_round_up(cargo->size, sizeof(uint64_t));
}

/* Start a run, which must be numbered as on every rank and higher than the last. Whatever a stopped
 * run left in the channels is dropped as it turns up. */
void tdw_notices_begin(tdw_notices *notices, uint64_t run, const tdw_cargo *cargo,
                       void (*arrived)(void *listener, int32_t ghost_slot), void *listener);

/* Post the exports among a finished vertex's successors, which are their complements. Lock-free. */
void tdw_notices_post(tdw_notices *notices, const int32_t *complements, int32_t count);

/* Send what is posted, as far as the rings have room. Set `*moved` if anything was. */
tdw_status tdw_notices_send(tdw_notices *notices, bool *moved);

/* Take in what has arrived, and any credit. Set `*moved` if anything had. */
tdw_status tdw_notices_receive(tdw_notices *notices, bool *moved);

static inline bool tdw_notices_finished(const tdw_notices *notices)
{
    return notices->sent == notices->exports && notices->received == notices->imports;
}

void tdw_notices_free(tdw_notices *notices);

#endif
