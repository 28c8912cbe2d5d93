/* Stopping a set of runs, and saying why. */
#include "run/run.h"

#include <stdio.h>

/* What this thread last gave tdw_cancel(). */
static _Thread_local struct {
    bool given;
    int32_t node;
    char reason[sizeof((tdw_cancellation *)0)->reason];
} named;

int tdw_cancel(int32_t node, const char *reason)
{
    named.given = true;
    named.node = node;
    snprintf(named.reason, sizeof named.reason, "%s", reason ? reason : "");
    return 1;
}

static void begin_explaining(tdw_run_set *set)
{
    /* Acquire: pairs with the release in end_explaining(). */
    for (tdw_backoff backoff = {0};
         atomic_exchange_explicit(&set->explaining, true, memory_order_acquire);)
        tdw_backoff_pause(&backoff, true);
}

static void end_explaining(tdw_run_set *set)
{
    atomic_store_explicit(&set->explaining, false, memory_order_release);
}

/* The lowest id in the earliest run is kept. */
static void keep_cancellation(tdw_run_set *set, const tdw_run *run)
{
    tdw_cancellation *kept = &set->cancellation;
    int64_t id = tdw_topology_id(&run->graph->topology, named.node - run->graph->topology.base);
    if (kept->named && (kept->run < run->number || (kept->run == run->number && kept->id <= id)))
        return;
    *kept = (tdw_cancellation){.id = id,
                               .named = 1,
                               .rank = set->engine->runtime->comm.rank,
                               .node = named.node,
                               .run = run->number};
    snprintf(kept->reason, sizeof kept->reason, "%s", named.reason);
}

void tdw_set_stop(tdw_run_set *set, const tdw_run *run, tdw_status status)
{
    bool names = named.given && run && status == TDW_CANCELLED;
    named.given = false;
    const tdw_topology *topology = names ? &run->graph->topology : NULL;
    if (names &&
        (named.node < topology->base || named.node - topology->base >= topology->dag.nodes))
        status = tdw_fail(TDW_ERROR_ARGUMENT, "tdw_cancel: this rank has no node %d", named.node);

    begin_explaining(set);
    if (names && status == TDW_CANCELLED)
        keep_cancellation(set, run);
    if (status > set->status) {
        set->status = status;
        snprintf(set->message, sizeof set->message, "%s", tdw_last_error());
    }
    atomic_store(&set->stopped, true);
    atomic_store(&set->engine->has_stop, true);
    end_explaining(set);
}

tdw_status tdw_set_failure(tdw_run_set *set)
{
    if (!tdw_set_stopped(set))
        return TDW_OK;
    begin_explaining(set);
    tdw_status status = set->status == TDW_OK ? TDW_OK : tdw_fail(set->status, "%s", set->message);
    end_explaining(set);
    return status;
}
