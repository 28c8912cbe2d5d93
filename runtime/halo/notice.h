/* The form of a notice, and what sending and receiving them share.
 *
 * A notice is for one run. A frame has one notice, or several that all have values. Values follow
 * the header as records, or come in a message of their own. A record names consecutive values of
 * the neighbour's, direct ones before lagged. They follow it, each padded to whole words. */
#ifndef TDW_HALO_NOTICE_H
#define TDW_HALO_NOTICE_H

#include "halo/halo.h"

typedef enum tdw_notice_kind {
    TDW_NOTICE_ASK, /* whether the run accepts values */
    TDW_NOTICE_GRANT,
    TDW_NOTICE_STOP,
    TDW_NOTICE_CREDIT, /* for no run */
    TDW_NOTICE_VALUES,
    TDW_NOTICE_PACKED_MESSAGE, /* of records */
    TDW_NOTICE_DIRECT_MESSAGE  /* of one value, straight from the user's array */
} tdw_notice_kind;

enum { TDW_CREDIT_MASK = (1 << 13) - 1, TDW_WORDS_MASK = (1 << 15) - 1 };

typedef struct tdw_notice {
    uint64_t number;
    uint32_t signature;
    uint32_t kind : 3, may_be_held : 1;
    uint32_t credit : 13; /* in lines */
    uint32_t words : 15;  /* its length with this header if another notice follows, or else zero */
} tdw_notice;

/* A record with this in place of its first value gives the bytes of each of those that follow. */
enum { TDW_SIZE_RECORD = -1 };

typedef struct tdw_value_record {
    int32_t first, count;
} tdw_value_record;

/* What follows the header of a notice that announces a message. */
typedef struct tdw_announcement {
    int32_t value; /* of a direct message */
    int32_t bytes;
} tdw_announcement;

enum { TDW_LINE_BYTES = 64, TDW_HELD_LINES = 4096 };

_Static_assert((int)TDW_HELD_LINES <= TDW_CREDIT_MASK && TDW_USUAL_FRAME / 8 <= TDW_WORDS_MASK,
               "they fit the header");

static inline int32_t tdw_lines_of(size_t bytes)
{
    return (int32_t)((bytes + TDW_LINE_BYTES - 1) / TDW_LINE_BYTES);
}

/* The length of a notice with one value. */
static inline size_t tdw_notice_least_bytes(size_t bytes)
{
    return sizeof(tdw_notice) + 2 * sizeof(tdw_value_record) + tdw_padded(bytes);
}

/* The room for a notice whose first value has `bytes`: a usual frame's, unless that is too small.
 */
static inline size_t tdw_notice_room(const tdw_channels *channels, size_t bytes)
{
    return TDW_MAX(tdw_notice_least_bytes(bytes), channels->frame_bytes);
}

/* Whether a value would not fit a usual frame, or so many would be slow to pass through a ring. */
static inline bool tdw_suits_message(const tdw_channels *channels, int32_t count, size_t bytes_each)
{
    return tdw_notice_room(channels, bytes_each) > channels->frame_bytes ||
           (size_t)count * bytes_each > 2 * channels->frame_bytes;
}

/* Make sure that the router looks at a halo's outboxes. */
static inline void tdw_halo_list_sending(tdw_router *router, tdw_halo *halo)
{
    if (halo->sending)
        return;
    halo->sending = true;
    halo->next_sending = NULL;
    *(router->first_sending ? &router->last_sending->next_sending : &router->first_sending) = halo;
    router->last_sending = halo;
}

static inline void tdw_halo_owe(tdw_router *router, tdw_halo *halo, int32_t neighbour,
                                tdw_notice_kind kind)
{
    halo->outbox[neighbour].owed |= (uint8_t)(1U << kind);
    tdw_halo_list_sending(router, halo);
}

/* Sender and receiver give a frame the same arrow in a trace. */
static inline uint64_t tdw_arrow(int from, int to, uint64_t frame)
{
    return tdw_mix((uint64_t)from << 32 | (uint64_t)to) + frame;
}

/* Take a transfer with a buffer of at least `bytes`, and put it on the router's list or give it
 * back.
 */
tdw_status tdw_transfer_take(tdw_router *router, size_t bytes, tdw_transfer **transfer);
void tdw_transfer_list(tdw_router *router, tdw_transfer *transfer);
void tdw_transfer_return(tdw_router *router, tdw_transfer *transfer);

/* Free the spare transfers, and give up those of ended halos, or `all`. */
void tdw_transfers_trim(tdw_router *router, bool all);

/* Take a notice that has come, or that was held, without looking at its credit. False if this
 * thread cannot. */
bool tdw_notice_dispatch(tdw_router *router, tdw_channel *channel, const tdw_notice *notice,
                         size_t bytes);

/* Dispatch again, and free, held notices: those of runs up to `last`. */
void tdw_held_notices_release(tdw_router *router, tdw_held_notices *list, uint64_t last);
void tdw_held_notices_free(tdw_held_notices *list);

#endif
