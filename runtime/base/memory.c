/* Allocation with overflow checks and a message. */
#include "base/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *allocate(size_t count, size_t size, size_t alignment, bool zeroed)
{
    size_t bytes = 0;
    void *memory = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX) {
        bytes = TDW_MAX(bytes, 1);
        if (alignment <= alignof(max_align_t))
            memory = zeroed ? calloc(1, bytes) : malloc(bytes);
        else if ((memory = aligned_alloc(alignment, tdw_round_up(bytes, alignment))))
            memset(memory, 0, bytes);
    }
    if (!memory)
        tdw_set_message("out of memory for %zu elements of %zu bytes", count, size);
    return memory;
}

void *tdw_allocate(size_t count, size_t size, size_t alignment)
{
    return allocate(count, size, alignment, true);
}

void *tdw_allocate_raw(size_t count, size_t size)
{
    return allocate(count, size, 1, false);
}

/* Only a hint: older kernels refuse it. Small arrays mostly reuse pages that are mapped already. */
void tdw_prefault(void *memory, size_t bytes)
{
#ifdef MADV_POPULATE_WRITE
    enum { FEWEST_PAGES = 4 };
    size_t page = (size_t)getpagesize(), before = (uintptr_t)memory % page;
    if (bytes >= FEWEST_PAGES * page)
        (void)madvise((char *)memory - before, before + bytes, MADV_POPULATE_WRITE);
#else
    (void)memory, (void)bytes;
#endif
}

void tdw_free(const void *memory)
{
    free((void *)memory);
}

int64_t tdw_allocated(const void *memory)
{
    return (int64_t)malloc_usable_size((void *)memory);
}
