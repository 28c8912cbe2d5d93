/* The library's one way to allocate. Release with tdw_free(). */
#ifndef TDW_BASE_MEMORY_H
#define TDW_BASE_MEMORY_H

#include "base/common.h"
#include "base/error.h"

/* Point at `count` zeroed elements, aligned as their type asks, and evaluate to a status. */
#define TDW_NEW(pointer, count)                                                                    \
    (((pointer) = tdw_allocate((size_t)(count), sizeof *(pointer), __alignof__(*(pointer))))       \
         ? TDW_OK                                                                                  \
         : TDW_ERROR_MEMORY)

/* Zeroed memory, even for a count of zero. On failure, NULL with the thread's message set. */
void *tdw_allocate(size_t count, size_t size, size_t alignment);

void tdw_free(const void *memory);

/* The bytes behind a result of tdw_allocate(), or zero for NULL. */
int64_t tdw_allocated(const void *memory);

#endif
