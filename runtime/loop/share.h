/* Sharing a loop's iterations among the workers. */
#ifndef TDW_LOOP_SHARE_H
#define TDW_LOOP_SHARE_H

#include "core/runtime.h"

#include <tideway/loop.h>

typedef struct tdw_loop {
    int64_t start, stride;
    uint64_t count;
    tdw_split split;
    uint32_t joining_ns; /* what the body adds to the cost of a worker joining in */
    uint64_t site;       /* from tdw_loop_site(), or zero to learn nothing from earlier runs */
    tdw_loop_body *body;
    void *context;
} tdw_loop;

/* Loops with one body and a length within a factor of two are expected to take a like time. */
static inline uint64_t tdw_loop_site(uintptr_t body, uint64_t iterations)
{
    return (uint64_t)body << 6 | (uint64_t)__builtin_clzll(iterations | 1);
}

/* Run a loop from the calling thread's worker, and return when no worker is in it any more.
 * Fails only with TDW_CANCELLED, or TDW_ERROR_LIMIT if loops nest too deep. */
tdw_status tdw_loop_share(tdw_worker *worker, const tdw_loop *loop);

tdw_status tdw_check_ranges(const char *function, int32_t axes, const tdw_range *ranges);

/* Check the arguments that all loops have, and find the calling thread's worker. */
tdw_status tdw_loop_check(tdw_runtime *runtime, const char *function, int32_t axes,
                          const tdw_range *ranges, const tdw_loop_options *options, bool has_body,
                          tdw_worker **worker);

#endif
