/* Counting the library's allocations, and failing them or its threads, through ld's --wrap. */
#ifndef TESTS_SHORTAGE_H
#define TESTS_SHORTAGE_H

#include <stdbool.h>
#include <stdint.h>

struct heap {
    _Atomic int64_t blocks, bytes; /* held now */
    _Atomic int64_t peak_bytes;
    _Atomic int64_t requested_bytes; /* freed or not */
};

extern struct heap heap;

/* Let `granted` allocations succeed. Then fail one, or if `lasting` all that follow. */
void memory_shortage_begin(int64_t granted, bool lasting);

/* Say whether any allocation failed. */
bool memory_shortage_end(void);

/* Let `granted` threads start, and fail the next. */
void fail_thread_start(int granted);

#endif
