/* Creating and destroying a runtime. */
#include "core/runtime.h"

#include "base/memory.h"
#include "comm/departure.h"
#include "comm/transport.h"
#include "core/options.h"
#include "pool/launcher.h"

#include <stdio.h>

static tdw_runtime *runtime_of(tdw_comm *comm)
{
    return (tdw_runtime *)((char *)comm - offsetof(tdw_runtime, comm));
}

static tdw_status apply_options(tdw_comm *comm, const tdw_runtime_options *given,
                                tdw_runtime_options *options)
{
    TRY(tdw_options_resolve(given, options));
    comm->requested = options->transport;
    comm->ring_bytes = (size_t)options->ring_bytes;
    comm->stall_ns = (int64_t)(options->stall_seconds * 1e9);
    return TDW_OK;
}

static tdw_status share_cores(tdw_runtime *runtime, const tdw_runtime_options *options)
{
    tdw_comm *comm = &runtime->comm;
    tdw_core_set mine, *sets = NULL;
    tdw_status status =
        options->openmp ? tdw_openmp_open(&runtime->openmp, options->threads) : TDW_OK;
    if (status == TDW_OK)
        status = tdw_placement_open(&runtime->placement);
    status = tdw_comm_agree(comm, status == TDW_OK ? TDW_NEW(sets, comm->host_ranks) : status);
    if (status == TDW_OK) {
        tdw_placement_core_set(&runtime->placement, &mine);
        status = tdw_comm_gather_host(comm, &mine, sizeof mine, sets);
    }
    if (status == TDW_OK)
        status =
            tdw_comm_agree(comm, tdw_placement_divide(&runtime->placement, sets, comm->host_ranks,
                                                      comm->host_rank, tdw_launcher_ranks_here()));
    tdw_free(sets);
    return status;
}

static tdw_status choose_workers(tdw_runtime *runtime, const tdw_runtime_options *options,
                                 int32_t *threads)
{
    tdw_placement *placement = &runtime->placement;
    *threads = tdw_placement_choose_workers(placement, options);
    if (options->openmp && options->threads == 0) {
        *threads = TDW_MIN(runtime->openmp.most_threads(), TDW_MAX_THREADS);
        placement->reason = "OpenMP's number of threads";
    }
    if (runtime->comm.thread_level != MPI_THREAD_SINGLE)
        return TDW_OK;
    if (*threads > 1 && (options->threads > 0 || options->openmp))
        return tdw_fail(TDW_ERROR_UNSUPPORTED,
                        "%d threads were requested, but MPI runs at MPI_THREAD_SINGLE. Start it "
                        "with MPI_Init_thread and MPI_THREAD_FUNNELED",
                        *threads);
    *threads = 1;
    placement->reason = "MPI_THREAD_SINGLE";
    return TDW_OK;
}

static tdw_status start_pool(tdw_runtime *runtime, const tdw_runtime_options *options)
{
    tdw_comm *comm = &runtime->comm;
    tdw_placement *placement = &runtime->placement;
    const tdw_openmp *openmp = options->openmp ? &runtime->openmp : NULL;
    int32_t threads;
    TRY(tdw_comm_agree(comm, choose_workers(runtime, options, &threads)));

    /* One rank with too many threads takes cores from the others. */
    TRY(tdw_comm_any_on_host(comm, tdw_placement_crowded(placement, threads), &comm->crowded));
    /* Fewer threads than cores stay unpinned: another job may have picked the same cores. */
    placement->pinned = !openmp && (options->bind == TDW_BIND_CORES ||
                                    (options->bind == TDW_BIND_AUTO && !comm->crowded &&
                                     placement->exclusive && threads >= placement->cores));
    return tdw_comm_agree(
        comm, tdw_pool_create(placement, threads, comm->crowded, openmp, &runtime->pool));
}

/* The part of freeing a runtime that needs no other rank. */
static void stop_workers(tdw_runtime *runtime)
{
    tdw_observer_free(runtime);
    tdw_pool_destroy(runtime->pool);
    tdw_placement_close(&runtime->placement);
}

/* The rest, which is collective while MPI runs. */
static void close_and_free(tdw_runtime *runtime)
{
    tdw_departure_unlist(&runtime->comm);
    tdw_transport_close(&runtime->comm);
    tdw_comm_close(&runtime->comm);
    tdw_free(runtime);
}

static void release(tdw_runtime *runtime)
{
    stop_workers(runtime);
    close_and_free(runtime);
}

static void release_alone(tdw_runtime *runtime, bool on_creating_thread)
{
    stop_workers(runtime);
    if (runtime->comm.ranks == 1 || tdw_comm_finalised(&runtime->comm))
        close_and_free(runtime);
    else
        tdw_departure_abandon(&runtime->comm, on_creating_thread);
}

/* MPI has room for only so many communicators and windows. */
static tdw_status free_abandoned_runtimes(tdw_comm *comm)
{
    for (tdw_comm *abandoned;;) {
        TRY(tdw_departure_reclaim(comm, &abandoned));
        if (!abandoned)
            return TDW_OK;
        close_and_free(runtime_of(abandoned));
    }
}

/* MPI_Finalize cannot return the failure. */
static void report_at_finalize(tdw_comm *comm)
{
    tdw_runtime *runtime = runtime_of(comm);
    /* Graphs are still there, so workers may be planning. It fails only in the middle of a run. */
    if (runtime->observer.prepare)
        (void)runtime->observer.prepare(runtime);
    if (tdw_observer_finish(runtime) != TDW_OK && comm->rank == 0)
        fprintf(stderr, "tideway: %s\n", tdw_last_error());
}

/* Many programs never destroy what they need until their end. */
static void report_if_never_destroyed(tdw_runtime *runtime)
{
    tdw_comm *comm = &runtime->comm;
    if (comm->model != TDW_MPI_WORLD || !(runtime->observer.prints || runtime->observer.traces))
        return;
    comm->report = report_at_finalize;
    if (comm->ranks == 1)
        tdw_departure_list(comm, runtime->notices);
}

static tdw_status start(tdw_runtime *runtime, const tdw_runtime_options *options)
{
    runtime->forks = tdw_forks();
    if (runtime->comm.ranks > 1) {
        tdw_departure_list(&runtime->comm, runtime->notices);
        TRY(free_abandoned_runtimes(&runtime->comm));
    }
    TRY(share_cores(runtime, options));
    TRY(start_pool(runtime, options));
    TRY(tdw_transport_choose(&runtime->comm));
    TRY(tdw_observer_start(runtime, options));
    report_if_never_destroyed(runtime);
    return TDW_OK;
}

tdw_status tdw_runtime_create(MPI_Comm communicator, const tdw_runtime_options *options,
                              tdw_runtime **runtime)
{
    if (runtime)
        *runtime = NULL;
    TRY(tdw_comm_check(communicator));

    tdw_comm comm = {0};
    tdw_runtime_options resolved = {0};
    tdw_runtime *created = NULL;
    tdw_status checked = runtime ? apply_options(&comm, options, &resolved)
                                 : tdw_fail(TDW_ERROR_ARGUMENT, "%s: the handle is NULL", __func__);
    tdw_status status = tdw_comm_open(&comm, communicator);
    if (status == TDW_OK) {
        status = tdw_comm_agree_on(&comm, checked == TDW_OK ? TDW_NEW(created, 1) : checked,
                                   TDW_CALL_RUNTIME_CREATE, resolved.transport, "the transport");
    }
    if (status != TDW_OK) {
        tdw_comm_close(&comm);
        tdw_free(created);
        return status;
    }

    created->comm = comm;
    status = start(created, &resolved);
    if (status == TDW_OK)
        *runtime = created;
    else
        release(created);
    return status;
}

static tdw_status check_unused(const tdw_runtime *runtime, const char *function)
{
    if (runtime->graphs_alive > 0)
        return tdw_fail(TDW_ERROR_USAGE, "%s: destroy the runtime's graphs first", function);
    if (runtime->run_sets_alive > 0)
        return tdw_fail(TDW_ERROR_USAGE, "%s: destroy the runtime's run sets first", function);
    if (runtime->reductions_started > 0 && !tdw_comm_finalised(&runtime->comm))
        return tdw_fail(TDW_ERROR_USAGE, "%s: wait for the started reductions first", function);
    return TDW_OK;
}

tdw_status tdw_runtime_destroy(tdw_runtime **runtime)
{
    if (!runtime || !*runtime)
        return TDW_OK;
    TRY(tdw_runtime_check_creator(*runtime, __func__));
    tdw_comm *comm = &(*runtime)->comm;
    tdw_status status = TDW_OK;
    if (!tdw_comm_finalised(comm))
        status = tdw_comm_agree_on(comm, check_unused(*runtime, __func__), TDW_CALL_RUNTIME_DESTROY,
                                   0, "");
    if (tdw_comm_finalised(comm) || comm->departure) {
        TRY(check_unused(*runtime, __func__));
        status = tdw_runtime_check_mpi(*runtime, __func__);
        release_alone(*runtime, true);
    } else {
        TRY(status);
        status = tdw_observer_finish(*runtime);
        release(*runtime);
    }
    *runtime = NULL;
    return status;
}

tdw_status tdw_runtime_abandon(tdw_runtime **runtime)
{
    if (!runtime || !*runtime)
        return TDW_OK;
    tdw_status status = TDW_OK;
    if (!tdw_runtime_is_inherited(*runtime)) {
        const tdw_worker *worker = tdw_pool_current((*runtime)->pool);
        if (worker && (worker->index != 0 || worker->depth > 0))
            return tdw_fail(TDW_ERROR_USAGE, "%s was called from a callback", __func__);
        TRY(check_unused(*runtime, __func__));
        if ((*runtime)->comm.ranks == 1)
            status = tdw_observer_finish(*runtime);
        release_alone(*runtime, worker != NULL);
    }
    *runtime = NULL;
    return status;
}

int32_t tdw_runtime_rank(const tdw_runtime *runtime)
{
    return runtime ? runtime->comm.rank : 0;
}

int32_t tdw_runtime_ranks(const tdw_runtime *runtime)
{
    return runtime ? runtime->comm.ranks : 0;
}

int32_t tdw_runtime_workers(const tdw_runtime *runtime)
{
    return runtime ? runtime->pool->workers : 0;
}

tdw_status tdw_runtime_describe(const tdw_runtime *runtime, tdw_runtime_info *info)
{
    if (!runtime || !info)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: an argument is NULL", __func__);
    const tdw_comm *comm = &runtime->comm;
    *info = (tdw_runtime_info){.hosts = comm->hosts,
                               .host_ranks = comm->host_ranks,
                               .host_cores = runtime->placement.host_cores,
                               .cores = runtime->placement.cores,
                               .pinned = runtime->placement.pinned,
                               .oversubscribed = comm->crowded,
                               .transport_on_host = comm->on_host,
                               .transport_between = comm->between,
                               .transport_reason = comm->reason,
                               .processors = runtime->placement.processors,
                               .workers_reason = runtime->placement.reason,
                               .default_workers = runtime->placement.default_threads,
                               .quota_cores = runtime->placement.quota_cores,
                               .stack_bytes = runtime->placement.stack_bytes};
    return TDW_OK;
}
