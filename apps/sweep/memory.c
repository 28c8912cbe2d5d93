/* Memory for the large arrays. */
#include "sweep/memory.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_BYTES = 2 << 20, CACHE_LINE_BYTES = 64 };

bool require_on_each_rank(const tdw_runtime *runtime, double bytes, const char *what)
{
    tdw_runtime_info info = {0};
    return succeeded(tdw_runtime_describe(runtime, &info)) &&
           require_memory(bytes * info.host_ranks, what);
}

static int clear_pages(void *memory, const tdw_span *span)
{
    memset((char *)memory + span->first * HUGE_PAGE_BYTES, 0,
           (size_t)span->count * HUGE_PAGE_BYTES);
    return 0;
}

void *allocate_aligned(tdw_runtime *runtime, int64_t count, size_t element_size)
{
    size_t size = (size_t)count * element_size;
    size_t unit = size < HUGE_PAGE_BYTES / 2 ? CACHE_LINE_BYTES : HUGE_PAGE_BYTES;
    size_t units = size / unit + 1;
    void *memory = aligned_alloc(unit, units * unit);
    if (!memory) {
        set_failure("out of memory: cannot allocate %.3g MB", 1e-6 * (double)size);
        return NULL;
    }
    if (unit == CACHE_LINE_BYTES)
        return memset(memory, 0, units * unit);
    madvise(memory, units * unit, MADV_HUGEPAGE);
    if (succeeded(
            tdw_loop_run(runtime, (tdw_range){0, (int64_t)units, 1}, NULL, clear_pages, memory)))
        return memory;
    free(memory);
    return NULL;
}
