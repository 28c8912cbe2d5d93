/* Writing the workers' events in Chrome's trace format. A rank is a process, a worker a thread. */
#include "core/runtime.h"

#include "comm/ordered_writer.h"

#include <inttypes.h>

/* Microseconds, from integers so that no locale puts a comma in them. */
#define TIME "%" PRId64 ".%03d"
#define MICROSECONDS(ns) (ns) / 1000, (int)((ns) % 1000)

/* Perfetto reads ids as Linux gives them: a thread's is unique among all processes, and one that is
 * 0 or its process's means the main thread. So workers are numbered on from the last rank. */
static int thread_id(const tdw_comm *comm, int32_t worker)
{
    return comm->ranks * (worker + 1) + comm->rank;
}

static void write_event(tdw_writer *writer, int32_t worker, const tdw_event *event, int64_t origin)
{
    static const char *const words[][2] = {
        [TDW_ACTIVITY_BATCH] = {"batch", "nodes"},     [TDW_ACTIVITY_SPAN] = {"span", "iterations"},
        [TDW_ACTIVITY_PLAN] = {"plan", "nodes"},       [TDW_ACTIVITY_SEND] = {"send", "bytes"},
        [TDW_ACTIVITY_RECEIVE] = {"receive", "bytes"}, [TDW_ACTIVITY_RUN] = {"graph run", "nodes"},
        [TDW_ACTIVITY_LOOP] = {"loop", "iterations"},
    };
    int rank = writer->comm->rank, thread = thread_id(writer->comm, worker);
    int64_t start = TDW_MAX(event->start - origin, 0);
    tdw_writer_print(writer,
                     ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":" TIME
                     ",\"dur\":" TIME ",\"args\":{\"%s\":%" PRId64 "}}",
                     words[event->activity][0], rank, thread, MICROSECONDS(start),
                     MICROSECONDS(event->end - event->start), words[event->activity][1],
                     event->amount);
    if (event->activity == TDW_ACTIVITY_SEND || event->activity == TDW_ACTIVITY_RECEIVE)
        tdw_writer_print(writer,
                         ",\n{\"ph\":%s,\"name\":\"notice\",\"cat\":\"notice\",\"id\":\"0x%" PRIx64
                         "\",\"pid\":%d,\"tid\":%d,\"ts\":" TIME "}",
                         event->activity == TDW_ACTIVITY_SEND ? "\"s\"" : "\"f\",\"bp\":\"e\"",
                         event->arrow, rank, thread, MICROSECONDS(start));
}

static void write_worker(tdw_writer *writer, int32_t worker, const tdw_observer *observer)
{
    const tdw_recorder *recorder = &observer->recorders[worker];
    int64_t kept = TDW_MIN(recorder->count, recorder->capacity);
    tdw_writer_print(writer,
                     ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,"
                     "\"args\":{\"name\":\"worker %d",
                     writer->comm->rank, thread_id(writer->comm, worker), worker);
    if (kept < recorder->count)
        tdw_writer_print(writer, " (%" PRId64 " later events dropped)", recorder->count - kept);
    tdw_writer_print(writer, "\"}}");
    for (int64_t k = 0; k < kept; k++)
        write_event(writer, worker, &recorder->events[k], observer->origin);
}

tdw_status tdw_trace_write(tdw_runtime *runtime)
{
    int rank = runtime->comm.rank;
    tdw_writer writer;
    TRY(tdw_writer_open(&writer, &runtime->comm, runtime->observer.trace_path));
    tdw_writer_print(&writer,
                     "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,"
                     "\"args\":{\"name\":\"rank %d\"}}",
                     rank == 0 ? "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" : ",", rank, rank);
    for (int32_t worker = 0; worker < runtime->pool->workers; worker++)
        write_worker(&writer, worker, &runtime->observer);
    return tdw_writer_close(&writer, "\n]}\n");
}
