/* Reducing blocks through a job's slots, to its total. */
#ifndef TDW_NUMERIC_SLOTS_H
#define TDW_NUMERIC_SLOTS_H

#include "numeric/job.h"

/* Fold the elements [first, end) into a partial. */
typedef tdw_status tdw_block_fold(void *context, const tdw_scratch *scratch, int64_t first,
                                  int64_t end, char *partial);

/* Reserve the job, fold each block into a slot, and join those to the total in order. Where any
 * order gives the same bits, a slot `by_worker` takes all of one worker's blocks instead. */
tdw_status tdw_reduce_blocks(tdw_job *job, const tdw_blocks *blocks, bool by_worker,
                             tdw_block_fold *fold, void *context);

/* Join the first `count` slots to the total, in order. Any may hold nothing. */
void tdw_join_slots(const tdw_job *job, int64_t count);

#endif
