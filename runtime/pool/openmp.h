/* The host program's OpenMP runtime, which the library does not link. */
#ifndef TDW_POOL_OPENMP_H
#define TDW_POOL_OPENMP_H

#include "base/error.h"

typedef struct tdw_openmp {
    /* Run `member` on each thread of a parallel region. The team may be smaller than was asked. */
    void (*parallel)(void (*member)(void *), void *argument, unsigned threads, unsigned flags);
    int (*thread_number)(void);
    int (*most_threads)(void);
} tdw_openmp;

/* Find the runtime that the program has loaded, and start its threads, so that the process's
 * affinity mask covers their cores. */
tdw_status tdw_openmp_open(tdw_openmp *openmp, int32_t threads);

#endif
