/* Dividing a host's cores among its ranks, and placing workers on them. */
#include "pool/placement.h"

#include "base/memory.h"
#include "pool/stack.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static tdw_status hwloc_failure(const char *action)
{
    return tdw_fail(TDW_ERROR_SYSTEM, "hwloc could not %s: %s", action, strerror(errno));
}

/* Sites set HWLOC_XMLFILE to save each rank the discovery. hwloc then reports no mask and binds
 * nothing, unless a flag says that this machine is meant, and it heeds that flag only for a
 * description that the program passed. One that it cannot read is ignored, as hwloc itself does. */
static int load_topology(hwloc_topology_t topology)
{
    const char *synthetic = getenv("HWLOC_SYNTHETIC"), *file = getenv("HWLOC_XMLFILE");
    if (synthetic)
        hwloc_topology_set_synthetic(topology, synthetic);
    else if (file)
        hwloc_topology_set_xml(topology, file);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                           HWLOC_TOPOLOGY_FLAG_THISSYSTEM_ALLOWED_RESOURCES);
    return hwloc_topology_load(topology);
}

tdw_status tdw_placement_open(tdw_placement *placement)
{
    if (hwloc_topology_init(&placement->topology) != 0)
        return hwloc_failure("start");
    if (load_topology(placement->topology) != 0)
        return hwloc_failure("read the machine's topology");
    /* The whole process's mask, as OpenMP may have pinned the calling thread. */
    if (!(placement->mask = hwloc_bitmap_alloc()) ||
        hwloc_get_cpubind(placement->topology, placement->mask, HWLOC_CPUBIND_PROCESS) != 0)
        return hwloc_failure("read the process's affinity");
    tdw_quotas_read("/proc/self", &placement->quotas);
    return tdw_placement_start(placement);
}

static int core_name(hwloc_obj_t core)
{
    return hwloc_bitmap_first(core->complete_cpuset);
}

tdw_status tdw_placement_start(tdw_placement *placement)
{
    int depth = hwloc_get_type_or_below_depth(placement->topology, HWLOC_OBJ_CORE);
    placement->host_cores = (int32_t)hwloc_get_nbobjs_by_depth(placement->topology, depth);
    TRY(TDW_NEW(placement->core, placement->host_cores));
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_depth(placement->topology, depth, core));)
        if (hwloc_bitmap_intersects(core->cpuset, placement->mask) &&
            core_name(core) < TDW_MAX_PROCESSORS)
            placement->core[placement->cores++] = core;
    if (placement->cores == 0)
        return tdw_fail(TDW_ERROR_SYSTEM,
                        "hwloc finds no core inside the process's affinity mask. If HWLOC_XMLFILE "
                        "or HWLOC_SYNTHETIC describes another machine, unset it");
    return (placement->share = hwloc_bitmap_alloc()) ? TDW_OK : hwloc_failure("allocate a bitmap");
}

void tdw_placement_close(tdw_placement *placement)
{
    tdw_free(placement->core);
    hwloc_bitmap_free(placement->share);
    hwloc_bitmap_free(placement->mask);
    if (placement->topology)
        hwloc_topology_destroy(placement->topology);
}

void tdw_placement_core_set(const tdw_placement *placement, tdw_core_set *set)
{
    memset(set, 0, sizeof *set);
    set->count = placement->cores;
    set->quotas = placement->quotas;
    for (int32_t k = 0; k < placement->cores; k++) {
        int name = core_name(placement->core[k]);
        set->words[name / 64] |= UINT64_C(1) << name % 64;
    }
}

/* The ranks that may use one core. */
struct sharers {
    uint64_t digest; /* equal for cores with the same ranks */
    int32_t count;
    int32_t position; /* this rank's. The narrowest masks come last, and so get any odd cores. */
};

static struct sharers find_sharers(hwloc_obj_t core, const tdw_core_set *sets, int ranks, int rank)
{
    struct sharers sharers = {0};
    int name = core_name(core);
    for (int other = 0; other < ranks; other++) {
        if (!(sets[other].words[name / 64] >> name % 64 & 1))
            continue;
        sharers.digest = tdw_mix(sharers.digest + (uint64_t)other + 1);
        sharers.count++;
        sharers.position += sets[other].count > sets[rank].count ||
                            (sets[other].count == sets[rank].count && other < rank);
    }
    return sharers;
}

/* Cores that have the same sharers are dealt to them in contiguous blocks. */
static bool is_mine(const struct sharers *sharers, int32_t cores, int32_t core)
{
    int32_t alike = 0, before = 0;
    for (int32_t k = 0; k < cores; k++)
        if (sharers[k].digest == sharers[core].digest) {
            alike++;
            before += k < core;
        }
    struct sharers own = sharers[core];
    return before >= own.position * alike / own.count &&
           before < (own.position + 1) * alike / own.count;
}

static bool is_under(const tdw_quotas *quotas, uint64_t group)
{
    for (int32_t k = 0; k < quotas->count; k++)
        if (quotas->quota[k].group == group)
            return true;
    return false;
}

/* A quota is dealt evenly to the ranks under it. Ranks outside the communicator are assumed to be
 * under it as often as those inside, and may be dealing too, so odd cores then go to none. */
static int32_t part_of_quota(tdw_quota quota, const tdw_core_set *sets, int ranks, int rank,
                             int launched)
{
    int64_t sharers = 1, position = 0;
    for (int other = 0; other < ranks; other++)
        if (other != rank && is_under(&sets[other].quotas, quota.group)) {
            sharers++;
            position += other < rank;
        }
    if (launched > ranks)
        return (int32_t)((int64_t)quota.cores * ranks / (sharers * launched));
    return (int32_t)(quota.cores / sharers + (position < quota.cores % sharers));
}

static void apply_quotas(tdw_placement *placement, const tdw_core_set *sets, int ranks, int rank,
                         int launched)
{
    if (placement->quotas.count == 0)
        return;
    int32_t part = INT32_MAX;
    for (int32_t k = 0; k < placement->quotas.count; k++) {
        int32_t of_this = part_of_quota(placement->quotas.quota[k], sets, ranks, rank, launched);
        part = TDW_MIN(part, of_this);
    }
    placement->starved |= part == 0;
    placement->quota_cores = TDW_MAX(part, 1);
}

static void limit_default(tdw_placement *placement, int32_t most, const char *reason)
{
    if (most < placement->default_threads) {
        placement->default_threads = most;
        placement->reason = reason;
    }
}

static void choose_default(tdw_placement *placement, int32_t allowed, int32_t kept)
{
    placement->default_threads = INT32_MAX;
    limit_default(placement, placement->host_cores, "the host's cores");
    limit_default(placement, allowed, "the affinity mask");
    limit_default(placement, TDW_MAX(kept, 1), "other ranks on the host");
    limit_default(placement, placement->fair_cores, "ranks outside the communicator");
    if (placement->quota_cores > 0)
        limit_default(placement, placement->quota_cores, "a CPU quota");
    limit_default(placement, TDW_MAX_THREADS, "TDW_MAX_THREADS");
}

tdw_status tdw_placement_divide(tdw_placement *placement, const tdw_core_set *sets, int ranks,
                                int rank, int launched)
{
    int32_t allowed = placement->cores, kept = 0;
    struct sharers *sharers;
    TRY(TDW_NEW(sharers, allowed));
    for (int32_t k = 0; k < allowed; k++)
        sharers[k] = find_sharers(placement->core[k], sets, ranks, rank);
    for (int32_t k = 0; k < allowed; k++)
        if (is_mine(sharers, allowed, k))
            placement->core[kept++] = placement->core[k];
    tdw_free(sharers);
    placement->cores = kept ? kept : allowed;

    /* The masks of ranks outside the communicator are unknown: assume an even spread. */
    int32_t fair = launched > ranks ? placement->host_cores / launched : kept;
    placement->fair_cores = TDW_MAX(TDW_MIN(kept, fair), 1);
    placement->starved = kept == 0 || fair == 0;
    placement->exclusive = !placement->starved && fair >= kept;
    apply_quotas(placement, sets, ranks, rank, launched);
    choose_default(placement, allowed, kept);

    int failed = 0;
    for (int32_t k = 0; k < placement->cores; k++)
        failed |= hwloc_bitmap_or(placement->share, placement->share, placement->core[k]->cpuset);
    if (failed || hwloc_bitmap_and(placement->share, placement->share, placement->mask) != 0)
        return hwloc_failure("allocate a bitmap");
    hwloc_bitmap_list_snprintf(placement->processors, sizeof placement->processors,
                               placement->share);
    return TDW_OK;
}

int32_t tdw_placement_choose_workers(tdw_placement *placement, const tdw_runtime_options *options)
{
    int32_t workers = options->threads ? options->threads : placement->default_threads;
    if (options->threads)
        placement->reason = "the threads requested";
    placement->stack_bytes =
        options->stack_bytes ? options->stack_bytes : tdw_stack_default_bytes(workers);
    return workers;
}

bool tdw_placement_crowded(const tdw_placement *placement, int32_t threads)
{
    int processors = hwloc_bitmap_weight(placement->share);
    if (!placement->exclusive)
        processors = processors * placement->fair_cores / placement->cores;
    if (placement->quota_cores > 0)
        processors = TDW_MIN(processors, placement->quota_cores);
    return placement->starved || threads > processors;
}

void tdw_placement_neighbours(const tdw_placement *placement, int32_t worker, int32_t workers,
                              int16_t *neighbours)
{
    hwloc_obj_t own = placement->core[worker % placement->cores], listed = NULL;
    for (hwloc_obj_t around = own; around; listed = around, around = around->parent)
        for (int32_t step = 1; step < workers; step++) {
            int32_t other = (worker + step) % workers;
            hwloc_const_cpuset_t place = placement->core[other % placement->cores]->cpuset;
            if (hwloc_bitmap_isincluded(place, around->cpuset) &&
                !(listed && hwloc_bitmap_isincluded(place, listed->cpuset)))
                *neighbours++ = (int16_t)other;
        }
}

tdw_status tdw_placement_bind(const tdw_placement *placement, pthread_t thread, int32_t core)
{
    hwloc_bitmap_t place = hwloc_bitmap_dup(placement->mask);
    bool bound = place &&
                 (core < 0 || hwloc_bitmap_and(place, place, placement->core[core]->cpuset) == 0) &&
                 hwloc_set_thread_cpubind(placement->topology, thread, place, 0) == 0;
    tdw_status status = bound ? TDW_OK : hwloc_failure("set a worker's affinity");
    hwloc_bitmap_free(place);
    return status;
}

int32_t tdw_placement_core_of(const tdw_placement *placement, int processor)
{
    for (int32_t k = 0; k < placement->cores && processor >= 0; k++)
        if (hwloc_bitmap_isset(placement->core[k]->cpuset, (unsigned)processor))
            return k;
    return -1;
}
