/* Notices: telling neighbours which nodes have finished, with their payloads.
 *
 * An *export* is a node that one neighbour reads, and the matching *import* is that neighbour's
 * slot for it. Any thread posts finished exports. One thread at a time makes progress. */
#ifndef TDW_GRAPH_NOTICES_H
#define TDW_GRAPH_NOTICES_H

#include "base/recorder.h"
#include "comm/channel.h"
#include "graph/cargo.h"

/* Told of ghosts that have come, `count` slots from `first_slot`. */
typedef void tdw_arrival(void *listener, int32_t first_slot, int32_t count);

/* A payload on its way through a ring. */
typedef struct tdw_transfer {
    char *data;  /* the part still to copy, or NULL to drop it */
    size_t left; /* bytes in the stream, padding included */
    size_t wanted;
} tdw_transfer;

typedef struct tdw_neighbour {
    int32_t first_export, first_import;

    int32_t queued, written; /* positions in the outbox */
    int32_t preamble;        /* words of it that this run has sent */
    tdw_transfer sending, receiving;
    uint64_t incoming_run, incoming_size;
    int32_t next_import, imports_left; /* of the notice that is being read */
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
    int32_t *next_export; /* links the posted exports */
    int32_t *outbox;      /* each neighbour's exports, as they were posted */
    tdw_channels channels;
    bool has_one_thread; /* in this run, so that posting needs no atomics */

    /* The run, for the thread that makes progress. */
    alignas(TDW_LINE) const tdw_cargo *cargo;
    uint64_t run;
    uint8_t runs;
    int32_t sent, received;
    int64_t published;
    tdw_recorder *recorder; /* the thread's */
    tdw_arrival *arrived;
    void *listener;

    alignas(TDW_LINE) _Atomic int32_t posted;
} tdw_notices;

enum { TDW_NO_EXPORT = -1 };

/* Start a run, which must be numbered as on every rank and higher than the last. Whatever a stopped
 * run left in the channels is dropped as it turns up. */
void tdw_notices_begin(tdw_notices *notices, uint64_t run, const tdw_cargo *cargo,
                       tdw_arrival *arrived, void *listener);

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
