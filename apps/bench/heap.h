// What glibc's allocator has handed out, as a check on the library's own count.
#ifndef BENCH_HEAP_H
#define BENCH_HEAP_H

#include <cstdint>

namespace bench {

/// Measures from its creation, over all threads. Only one exists at a time.
class HeapWatch {
public:
    HeapWatch();
    HeapWatch(const HeapWatch &) = delete;
    HeapWatch &operator=(const HeapWatch &) = delete;
    ~HeapWatch();

    int64_t growth() const;
    int64_t peak_growth() const;

private:
    int64_t start_;
};

} // namespace bench

#endif
