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

/* The same for a large array that the caller will fill, so that it is not written twice. */
#define TDW_NEW_RAW(pointer, count)                                                                \
    (((pointer) = tdw_allocate_raw((size_t)(count), sizeof *(pointer))) ? TDW_OK : TDW_ERROR_MEMORY)

/* Make room for `count` elements in an array that has `capacity`, keeping its contents. */
#define TDW_GROW(pointer, capacity, count)                                                         \
    ((int64_t)(count) <= (capacity)                                                                \
         ? TDW_OK                                                                                  \
         : tdw_grow(&(pointer), &(capacity), (count), sizeof *(pointer)))

/* Zeroed memory, even for a count of zero. On failure, NULL with the thread's message set. */
void *tdw_allocate(size_t count, size_t size, size_t alignment);

void *tdw_allocate_raw(size_t count, size_t size);

/* Have the pages of memory that is about to be written mapped in one call, which takes a third less
 * time than a fault for each. */
void tdw_prefault(void *memory, size_t bytes);

void tdw_free(const void *memory);

/* The bytes behind a result of tdw_allocate(), or zero for NULL. */
int64_t tdw_allocated(const void *memory);

static inline tdw_status tdw_grow(void *pointer, int64_t *capacity, int64_t count, size_t size)
{
    int64_t room = TDW_MAX(count, *capacity + *capacity / 2 + 8);
    void *larger = tdw_allocate_raw((size_t)room, size), *old;
    if (!larger)
        return TDW_ERROR_MEMORY;
    __builtin_memcpy(&old, pointer, sizeof old);
    if (old)
        __builtin_memcpy(larger, old, (size_t)*capacity * size);
    tdw_free(old);
    __builtin_memcpy(pointer, &larger, sizeof larger);
    *capacity = room;
    return TDW_OK;
}

#endif
