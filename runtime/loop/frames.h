/* A pool's frames, in which idle workers look for work. */
#ifndef TDW_LOOP_FRAMES_H
#define TDW_LOOP_FRAMES_H

#include "loop/frame.h"
#include "loop/history.h"

/* What one worker has for the loops that it starts. */
typedef struct tdw_loop_owner {
    alignas(TDW_LINE) _Atomic uint32_t open; /* a bit for each nested frame that is in use */
    struct tdw_frame *frame[TDW_MAX_DEPTH];
    alignas(TDW_LINE) tdw_loop_history history[1 << TDW_HISTORY_BITS];
} tdw_loop_owner;

typedef struct tdw_frames {
    tdw_source source;
    int32_t workers;
    struct tdw_frame *outermost;
    tdw_loop_owner owner[];
} tdw_frames;

/* Each is made on first use, and is NULL if there is no memory. */
tdw_frames *tdw_frames_of(tdw_pool *pool);
struct tdw_frame *tdw_frame_for(tdw_frames *all, int32_t owner, int32_t depth);

/* On the owner: work on the loop, and on those inside it, until all its iterations have run. */
void tdw_frame_await(tdw_frames *all, struct tdw_frame *loop, tdw_worker *owner);

#endif
