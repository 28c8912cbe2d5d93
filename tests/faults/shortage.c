/* The wrappers. */
#include "faults/shortage.h"

#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

typedef void *allocator(size_t count, size_t size, size_t alignment);
typedef void *raw_allocator(size_t count, size_t size);
typedef void releaser(const void *memory);
typedef int starter(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                    void *argument);

allocator real_allocate __asm__("__real_tdw_allocate"), allocate __asm__("__wrap_tdw_allocate");
raw_allocator real_allocate_raw __asm__("__real_tdw_allocate_raw"), allocate_raw
    __asm__("__wrap_tdw_allocate_raw");
releaser real_release __asm__("__real_tdw_free"), release __asm__("__wrap_tdw_free");
starter real_start __asm__("__real_pthread_create"), start_thread __asm__("__wrap_pthread_create");

struct heap heap;

static _Atomic int64_t allocations_left = INT64_MAX;
static _Atomic bool is_lasting;
static _Atomic int threads_left = -1;

void memory_shortage_begin(int64_t granted, bool lasting)
{
    is_lasting = lasting;
    allocations_left = granted;
}

bool memory_shortage_end(void)
{
    return atomic_exchange(&allocations_left, INT64_MAX) < 0;
}

static bool is_refused(void)
{
    int64_t left = allocations_left--;
    return left == 0 || (left < 0 && is_lasting);
}

static void *counted(void *memory, size_t count, size_t size)
{
    heap.blocks += memory != NULL;
    heap.requested_bytes += (int64_t)(count * size);
    heap.bytes += tdw_allocated(memory);
    int64_t bytes = heap.bytes, peak = heap.peak_bytes;
    while (peak < bytes && !atomic_compare_exchange_weak(&heap.peak_bytes, &peak, bytes))
        continue;
    return memory;
}

/* No heap can grant SIZE_MAX elements, so a failure takes the library's own path. */
void *allocate(size_t count, size_t size, size_t alignment)
{
    return is_refused() ? real_allocate(SIZE_MAX, SIZE_MAX, alignment)
                        : counted(real_allocate(count, size, alignment), count, size);
}

/* Code that reads such memory before it writes it must not get away with that. */
void *allocate_raw(size_t count, size_t size)
{
    if (is_refused())
        return real_allocate_raw(SIZE_MAX, SIZE_MAX);
    void *memory = real_allocate_raw(count, size);
    if (memory)
        memset(memory, 0xa5, TDW_MIN(count * size, 4096));
    return counted(memory, count, size);
}

void release(const void *memory)
{
    heap.blocks -= memory != NULL;
    heap.bytes -= tdw_allocated(memory);
    real_release(memory);
}

void fail_thread_start(int granted)
{
    threads_left = granted;
}

int start_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                 void *argument)
{
    return threads_left-- == 0 ? EAGAIN : real_start(thread, attributes, start, argument);
}
