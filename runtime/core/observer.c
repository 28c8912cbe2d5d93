/* Switching timing on, adding up statistics, and printing them. */
#include "core/runtime.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/output_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EVENTS_PER_RANK = 1 << 19 };

/* Runtimes must not replace each other's traces. Those on other communicators add the world rank
 * of their first rank to the name. A process's later runtimes, which TIDEWAY_TRACE gives the same
 * name, also add their number. */
static void choose_trace_suffix(const tdw_comm *comm, const char *path, char *suffix, size_t size)
{
    static _Atomic int named_by_setting;
    const char *setting = getenv("TIDEWAY_TRACE");
    int first = comm->world_rank;
    int earlier = setting && strcmp(path, setting) == 0 ? named_by_setting++ : 0;
    if (earlier > 0)
        snprintf(suffix, size, ".%d.%d", first, earlier + 1);
    else if (first > 0)
        snprintf(suffix, size, ".%d", first);
}

/* The file is tried now, not after hours of work. */
static tdw_status choose_trace_path(tdw_runtime *runtime, const char *path)
{
    char folder[PATH_MAX] = "", suffix[32] = "";
    TRY(TDW_NEW(runtime->observer.trace_path, PATH_MAX));
    if (!tdw_output_file_is_stream(path))
        choose_trace_suffix(&runtime->comm, path, suffix, sizeof suffix);
    /* The whole path, as the program may change its folder. */
    bool found = *path == '/' || getcwd(folder, sizeof folder);
    if (found && snprintf(runtime->observer.trace_path, PATH_MAX, "%s%s%s%s", folder,
                          *folder ? "/" : "", path, suffix) >= PATH_MAX)
        errno = ENAMETOOLONG;
    else if (found && tdw_output_file_check(runtime->observer.trace_path))
        return TDW_OK;
    return tdw_fail(TDW_ERROR_ARGUMENT, "cannot write the trace to %s%s (TIDEWAY_TRACE): %s", path,
                    suffix, strerror(errno));
}

static tdw_status hand_out_recorders(tdw_runtime *runtime, const char *trace_path)
{
    tdw_observer *observer = &runtime->observer;
    tdw_pool *pool = runtime->pool;
    TRY(TDW_NEW(observer->recorders, pool->workers));
    for (int32_t k = 0; k < pool->workers; k++) {
        tdw_recorder *recorder = pool->worker[k].recorder = &observer->recorders[k];
        recorder->capacity = observer->traces ? EVENTS_PER_RANK / pool->workers : 0;
        TRY(TDW_NEW(recorder->events, recorder->capacity));
    }
    return trace_path ? choose_trace_path(runtime, trace_path) : TDW_OK;
}

tdw_status tdw_observer_start(tdw_runtime *runtime, const tdw_runtime_options *options)
{
    enum { TIMES, PRINTS, TRACES, WISHES };
    tdw_observer *observer = &runtime->observer;
    tdw_comm *comm = &runtime->comm;
    bool prints = options->print_statistics != 0;
    const char *path = comm->rank == 0 ? options->trace : NULL;
    int64_t wish[WISHES] = {options->timing || prints || path, prints, path != NULL};
    TRY(tdw_comm_combine(comm, wish, WISHES, MPI_MAX));
    if (!wish[TIMES])
        return TDW_OK;
    observer->prints = wish[PRINTS];
    observer->traces = wish[TRACES];
    TRY(tdw_comm_agree(comm, hand_out_recorders(runtime, path)));
    observer->origin = tdw_now();
    return observer->traces ? tdw_comm_synchronise_clocks(comm, &observer->origin) : TDW_OK;
}

void tdw_observer_free(tdw_runtime *runtime)
{
    tdw_observer *observer = &runtime->observer;
    for (int32_t k = 0; observer->recorders && k < runtime->pool->workers; k++)
        tdw_free(observer->recorders[k].events);
    tdw_free(observer->recorders);
    tdw_free(observer->trace_path);
}

enum { BODY, SCHEDULING, WAITING, NODES, CLUSTERS, STEALS, NOTICES, EARLY, BYTES, TOTALS };

static void add_up(const tdw_runtime *runtime, int64_t *total)
{
    const tdw_observer *observer = &runtime->observer;
    total[NODES] = observer->nodes;
    total[CLUSTERS] = observer->clusters;
    total[NOTICES] = observer->notices;
    total[EARLY] = observer->early_notices;
    total[BYTES] = observer->bytes;
    for (int32_t k = 0; k < runtime->pool->workers; k++) {
        total[STEALS] += runtime->pool->worker[k].steals;
        if (!observer->recorders)
            continue;
        const int64_t *ns = observer->recorders[k].ns;
        total[BODY] += ns[TDW_ACCOUNT_BODY];
        total[SCHEDULING] += ns[TDW_ACCOUNT_BUSY] - ns[TDW_ACCOUNT_BODY];
        total[WAITING] +=
            TDW_MAX(observer->recorders[0].ns[TDW_ACCOUNT_CALL] - ns[TDW_ACCOUNT_BUSY], 0);
    }
}

static tdw_statistics summarise(const tdw_observer *observer, const int64_t *total,
                                double parallelism, double imbalance, int64_t most_open)
{
    return (tdw_statistics){.body_seconds = (double)total[BODY] * 1e-9,
                            .scheduling_seconds = (double)total[SCHEDULING] * 1e-9,
                            .waiting_seconds = (double)total[WAITING] * 1e-9,
                            .parallelism = parallelism,
                            .imbalance = imbalance,
                            .runs = observer->runs,
                            .nodes = total[NODES],
                            .clusters = total[CLUSTERS],
                            .steals = total[STEALS],
                            .notices = total[NOTICES],
                            .bytes = total[BYTES],
                            .waits = observer->waits,
                            .most_open_runs = most_open,
                            .early_notices = total[EARLY]};
}

static double ratio(double work, double span)
{
    return span > 0 ? work / span : 0;
}

static tdw_status gather(tdw_runtime *runtime, tdw_statistics *rank, tdw_statistics *job)
{
    const tdw_observer *observer = &runtime->observer;
    int64_t own[TOTALS] = {0}, all[TOTALS];
    add_up(runtime, own);
    memcpy(all, own, sizeof all);
    int64_t most[] = {own[BODY], observer->most_open};
    TRY(tdw_comm_combine(&runtime->comm, all, TOTALS, MPI_SUM));
    TRY(tdw_comm_combine(&runtime->comm, most, TDW_COUNT(most), MPI_MAX));
    double imbalance = ratio((double)most[0] * runtime->comm.ranks, (double)all[BODY]);
    double spanned = (double)(all[NODES] - observer->unspanned_nodes);
    if (rank)
        *rank = summarise(observer, own, ratio((double)own[NODES], observer->span), imbalance,
                          observer->most_open);
    if (job)
        *job = summarise(observer, all, ratio(spanned, (double)observer->global_span), imbalance,
                         most[1]);
    return TDW_OK;
}

tdw_status tdw_runtime_statistics(tdw_runtime *runtime, tdw_statistics *rank, tdw_statistics *job)
{
    TRY(tdw_runtime_check_collective(runtime, __func__));
    tdw_status status = runtime->observer.prepare ? runtime->observer.prepare(runtime) : TDW_OK;
    TRY(tdw_comm_agree_on(&runtime->comm, status, TDW_CALL_STATISTICS, 0, ""));
    return gather(runtime, rank, job);
}

static void print(const tdw_statistics *job, int ranks)
{
    double seconds = job->body_seconds + job->scheduling_seconds + job->waiting_seconds;
    double percent = seconds > 0 ? 100 / seconds : 0;
    fprintf(stderr,
            "tideway: statistics of %d rank%s, with times added up over workers\n"
            "  bodies          %.6f s (%.1f%%)\n"
            "  scheduling      %.6f s (%.1f%%)\n"
            "  waiting         %.6f s (%.1f%%)\n"
            "  graph runs      %" PRId64 " in %" PRId64 " waits, at most %" PRId64 " open at once\n"
            "  nodes           %" PRId64 " in %" PRId64 " clusters\n"
            "  steals          %" PRId64 "\n"
            "  notices         %" PRId64 " with %" PRId64 " bytes, %" PRId64 " of them early\n"
            "  work over span  %.1f\n"
            "  imbalance       %.2f (greatest rank's time in bodies over the mean)\n",
            ranks, ranks == 1 ? "" : "s", job->body_seconds, job->body_seconds * percent,
            job->scheduling_seconds, job->scheduling_seconds * percent, job->waiting_seconds,
            job->waiting_seconds * percent, job->runs, job->waits, job->most_open_runs, job->nodes,
            job->clusters, job->steals, job->notices, job->bytes, job->early_notices,
            job->parallelism, job->imbalance);
}

tdw_status tdw_observer_finish(tdw_runtime *runtime)
{
    if (runtime->observer.has_finished)
        return TDW_OK;
    runtime->observer.has_finished = true;
    if (runtime->observer.prints) {
        tdw_statistics job;
        TRY(gather(runtime, NULL, &job));
        if (runtime->comm.rank == 0)
            print(&job, runtime->comm.ranks);
    }
    return runtime->observer.traces ? tdw_trace_write(runtime) : TDW_OK;
}
