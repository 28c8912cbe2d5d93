/* The CPU quotas of the process's control group and of those above it, as containers, systemd and
 * some batch systems set them. A quota limits time, and leaves the affinity mask whole. */
#ifndef TDW_POOL_QUOTA_H
#define TDW_POOL_QUOTA_H

#include <stdint.h>

enum { TDW_MAX_QUOTAS = 8 };

typedef struct tdw_quota {
    uint64_t group; /* equal for the processes of a host that share the quota */
    int32_t cores;  /* rounded down, as a worker that is throttled holds up the rest; at least 1 */
} tdw_quota;

typedef struct tdw_quotas {
    int32_t count;
    tdw_quota quota[TDW_MAX_QUOTAS];
} tdw_quotas;

/* `process` is a folder like /proc/self. What cannot be read sets no quota. */
void tdw_quotas_read(const char *process, tdw_quotas *quotas);

#endif
