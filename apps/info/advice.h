/* Judging where a job's ranks were placed, and saying how to place them better. No MPI. */
#ifndef INFO_ADVICE_H
#define INFO_ADVICE_H

#include <stdbool.h>
#include <stdint.h>

/* What one rank was given. It travels to rank 0 as bytes. */
struct rank_place {
    char host[256], processors[256], workers_reason[64];
    int32_t host_ranks, host_cores, cores, workers;
    int32_t default_workers, quota_cores;
    int64_t stack_bytes;
    bool pinned, oversubscribed;
};

enum { MOST_ADVICE = 4 };

struct advice {
    int count;
    char text[MOST_ADVICE][1024]; /* Each may have several lines. */
};

/* One piece of advice for each kind of fault, about the first rank that shows it. */
void advise(const struct rank_place *places, int ranks, struct advice *advice);

#endif
