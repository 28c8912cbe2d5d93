/* How large a worker's stack is. */
#ifndef TDW_POOL_STACK_H
#define TDW_POOL_STACK_H

#include <stddef.h>
#include <stdint.h>

/* Room for a body that fits on the main thread, or on the calling one. Where the main thread's
 * stack is unlimited, as much as each of `workers` can be given without using up the address space.
 */
int64_t tdw_stack_default_bytes(int32_t workers);

/* The size to give pthreads so that `usable` bytes are left for calls. */
size_t tdw_stack_allocation(int64_t usable);

#endif
