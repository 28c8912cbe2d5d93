/* Checking that a call is made by the right thread, at the right time, with no error pending. */
#include "core/runtime.h"

#include <stdio.h>

static uint64_t forks; /* written only in a new child, which has one thread */

static void count_fork(void)
{
    forks++;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

uint64_t tdw_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return forks;
}

bool tdw_runtime_is_inherited(const tdw_runtime *runtime)
{
    return runtime->forks != forks;
}

tdw_status tdw_runtime_worker(tdw_runtime *runtime, const char *function, tdw_worker **worker)
{
    if (!runtime)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s: the runtime is NULL", function);
    if (tdw_runtime_is_inherited(runtime))
        return tdw_fail(TDW_ERROR_USAGE, "%s was called in a forked child of the runtime's process",
                        function);
    if (!(*worker = tdw_pool_current(runtime->pool)))
        return tdw_fail(TDW_ERROR_USAGE,
                        "%s was called on a thread that neither created the runtime nor is one of "
                        "its workers",
                        function);
    return TDW_OK;
}

tdw_status tdw_runtime_check_creator(tdw_runtime *runtime, const char *function)
{
    tdw_worker *worker;
    TRY(tdw_runtime_worker(runtime, function, &worker));
    if (worker->index != 0 || worker->depth > 0)
        return tdw_fail(TDW_ERROR_USAGE, "%s was called from a callback", function);
    if (runtime->run_begun)
        return tdw_fail(TDW_ERROR_USAGE, "%s was called between tdw_graph_begin and tdw_graph_end",
                        function);
    return TDW_OK;
}

tdw_status tdw_runtime_check_mpi(const tdw_runtime *runtime, const char *function)
{
    return tdw_comm_check_usable(&runtime->comm, function);
}

tdw_status tdw_runtime_check_collective(tdw_runtime *runtime, const char *function)
{
    TRY(tdw_runtime_check_creator(runtime, function));
    TRY(tdw_runtime_check_mpi(runtime, function));
    if (runtime->deferred == TDW_OK)
        return TDW_OK;
    return tdw_comm_agree_on(&runtime->comm, tdw_runtime_take_deferred(runtime), TDW_CALL_DEFERRED,
                             0, "");
}

tdw_status tdw_runtime_take_deferred(tdw_runtime *runtime)
{
    tdw_status status = runtime->deferred;
    runtime->deferred = TDW_OK;
    return status == TDW_OK ? TDW_OK : tdw_fail(status, "%s", runtime->deferred_message);
}

void tdw_runtime_keep_error(tdw_runtime *runtime, tdw_status status, const char *message)
{
    if (runtime->deferred != TDW_OK)
        return;
    runtime->deferred = status;
    snprintf(runtime->deferred_message, sizeof runtime->deferred_message, "%s", message);
}

tdw_status tdw_runtime_defer_error(tdw_runtime *runtime, tdw_status status, const char *message)
{
    if (!runtime || !runtime->in_row_source ||
        tdw_pool_current(runtime->pool) != runtime->pool->worker)
        TRY(tdw_runtime_check_creator(runtime, __func__));
    if (status == TDW_OK || (unsigned)status > TDW_ERROR_PIVOT || !message)
        return tdw_fail(TDW_ERROR_ARGUMENT, "%s takes the status of a failure, and a message",
                        __func__);
    tdw_set_message("%s", message);
    tdw_runtime_keep_error(runtime, status, tdw_last_error());
    return status;
}
