/* The ready queue: a lock-free priority queue of distinct positions, lowest first.
 *
 * Any thread pushes and pops, and a thread that stalls at any point hides no other's position.
 * Every operation is sequentially consistent, so a pop sees all that came before its push. */
#ifndef TDW_RUN_QUEUE_H
#define TDW_RUN_QUEUE_H

#include "base/common.h"
#include "base/error.h"

typedef struct tdw_queue {
    _Atomic uint64_t *level[6]; /* a bit per position, then summaries of 32 words each */
    int32_t top, words;
} tdw_queue;

/* For positions below `capacity`. Free the queue whatever this returns. */
tdw_status tdw_queue_create(tdw_queue *queue, int32_t capacity);
void tdw_queue_free(tdw_queue *queue);

void tdw_queue_push(const tdw_queue *queue, int32_t position);

/* The lowest position, or -1. */
int32_t tdw_queue_pop(const tdw_queue *queue);

/* If false, all that was pushed before the call has been popped. A pop that finds nothing makes it
 * false. */
bool tdw_queue_may_hold(const tdw_queue *queue);

#endif
