// The heap only shrinks in free() and realloc(), so looking at it on entry to those finds its peak.
#include "heap.h"

#include <atomic>
#include <malloc.h>

namespace {

std::atomic<bool> watching;
std::atomic<int64_t> peak;

int64_t bytes_in_use()
{
    const struct mallinfo2 heap = mallinfo2();
    return int64_t(heap.uordblks + heap.hblkhd);
}

void note_peak()
{
    // Relaxed: the library's own synchronisation orders its workers after the start of a watch.
    if (!watching.load(std::memory_order_relaxed))
        return;
    const int64_t bytes = bytes_in_use();
    for (int64_t known = peak; known < bytes && !peak.compare_exchange_weak(known, bytes);)
        continue;
}

} // namespace

// A sanitizer brings its own allocator, which must get these calls.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" {
void __libc_free(void *block);
void *__libc_realloc(void *block, size_t bytes);

void free(void *block) noexcept
{
    note_peak();
    __libc_free(block);
}

void *realloc(void *block, size_t bytes) noexcept
{
    note_peak();
    return __libc_realloc(block, bytes);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name)
#endif

namespace bench {

HeapWatch::HeapWatch()
{
    // Merge what the peers freed, or each look would walk millions of free blocks.
    malloc_trim(0);
    peak = start_ = bytes_in_use();
    watching = true;
}

HeapWatch::~HeapWatch()
{
    watching = false;
}

int64_t HeapWatch::growth() const
{
    return bytes_in_use() - start_;
}

int64_t HeapWatch::peak_growth() const
{
    note_peak();
    return peak - start_;
}

} // namespace bench
