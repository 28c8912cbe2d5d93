/* Which cores a rank's workers use: its share of the mask that the launcher gave. */
#ifndef TDW_POOL_PLACEMENT_H
#define TDW_POOL_PLACEMENT_H

#include "base/common.h"
#include "base/error.h"
#include "pool/quota.h"

#include <hwloc.h>
#include <tideway/runtime.h>

enum { TDW_MAX_PROCESSORS = 8192 };

/* The cores that a rank may use, each named by the number of its first processor, and the
 * quotas on their time. */
typedef struct tdw_core_set {
    uint64_t words[TDW_MAX_PROCESSORS / 64];
    int32_t count;
    tdw_quotas quotas;
} tdw_core_set;

typedef struct tdw_placement {
    hwloc_topology_t topology;
    hwloc_bitmap_t mask;  /* the launcher's */
    hwloc_bitmap_t share; /* the part of it that is this rank's */
    hwloc_obj_t *core;    /* the share's cores, near ones together */
    int32_t cores, host_cores;
    int32_t
        fair_cores; /* those of `cores` that ranks outside the communicator are thought to leave */
    tdw_quotas quotas;
    int32_t quota_cores; /* this rank's part of the tightest quota, or 0 if there is none */
    int32_t default_threads;
    const char *reason;  /* for the number of workers */
    int64_t stack_bytes; /* of each worker but the first */
    bool exclusive;      /* no other rank is thought to use the share */
    bool starved; /* the host has too few cores, or the quota too little, to give this rank one */
    bool pinned;
    char processors[256];
} tdw_placement;

/* Read the machine and the process's mask. Close the placement whatever this returns. */
tdw_status tdw_placement_open(tdw_placement *placement);

/* The same for a topology and a mask that are already in the placement. */
tdw_status tdw_placement_start(tdw_placement *placement);

void tdw_placement_close(tdw_placement *placement);

void tdw_placement_core_set(const tdw_placement *placement, tdw_core_set *set);

/* Narrow the placement to the share of `rank`, given the sets of the communicator's ranks on this
 * host. The launcher started `launched` ranks here, which may be more. */
tdw_status tdw_placement_divide(tdw_placement *placement, const tdw_core_set *sets, int ranks,
                                int rank, int launched);

/* Settle the size of the workers' stacks, and return how many workers there are. */
int32_t tdw_placement_choose_workers(tdw_placement *placement, const tdw_runtime_options *options);

/* Whether `threads` would compete for processors, or for the quota. */
bool tdw_placement_crowded(const tdw_placement *placement, int32_t threads);

/* List the other workers, nearest first, given that worker w runs on core w % cores. */
void tdw_placement_neighbours(const tdw_placement *placement, int32_t worker, int32_t workers,
                              int16_t *neighbours);

/* Keep a thread on one core of the share, or within the mask if `core` is negative. */
tdw_status tdw_placement_bind(const tdw_placement *placement, pthread_t thread, int32_t core);

/* The core of the share that holds a processor, or -1. */
int32_t tdw_placement_core_of(const tdw_placement *placement, int processor);

#endif
