/** @file
 * The runtime: a communicator and this rank's pool of workers.
 */
#ifndef TIDEWAY_RUNTIME_H
#define TIDEWAY_RUNTIME_H

#include <mpi.h>
#include <stdint.h>
#include <tideway/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The most workers that a rank can have. */
#define TDW_MAX_THREADS 1024

/** How deep callbacks can nest. A callback's `depth` is below this. */
#define TDW_MAX_DEPTH 16

/** A communicator and a pool of workers. The creating thread is worker 0. */
typedef struct tdw_runtime tdw_runtime;

/** Whether workers are pinned. The creating thread's affinity is never changed. */
typedef enum tdw_bind {
    TDW_BIND_DEFAULT = 0, /**< TIDEWAY_BIND if set, else TDW_BIND_AUTO. */
    TDW_BIND_AUTO = 1,    /**< Pin unless the host has more threads than cores. */
    TDW_BIND_CORES = 2,   /**< Pin each worker to a core of this rank's share. */
    TDW_BIND_NONE = 3     /**< Let workers run anywhere in the launcher's mask. */
} tdw_bind;

/** How notices travel between ranks. */
typedef enum tdw_transport {
    TDW_TRANSPORT_DEFAULT = 0, /**< TIDEWAY_TRANSPORT if set, else TDW_TRANSPORT_AUTO. */
    TDW_TRANSPORT_AUTO = 1,    /**< One-sided, or messages where that fails or is slow. */
    TDW_TRANSPORT_SHARED = 2,  /**< A shared window. All ranks must be on one host. */
    TDW_TRANSPORT_RMA = 3,     /**< MPI_Put into rings. */
    TDW_TRANSPORT_MESSAGE = 4  /**< Two-sided messages. */
} tdw_transport;

/** Options of a runtime. A field that is zero takes its setting from the environment. */
typedef struct tdw_runtime_options {
    int32_t threads;         /**< TIDEWAY_THREADS. Default: this rank's share of the cores. */
    tdw_bind bind;           /**< TIDEWAY_BIND: auto, cores or none. */
    tdw_transport transport; /**< TIDEWAY_TRANSPORT: auto, shared, rma or message. */
    int32_t ring_bytes;      /**< TIDEWAY_RING_BYTES: a power of two from 64 to 2^26. */
    double stall_seconds;    /**< TIDEWAY_STALL_SECONDS: report a wait this long. Default: never. */
    const char *trace;       /**< TIDEWAY_TRACE, on rank 0: a file for the job's timeline. */
    int32_t timing;          /**< Non-zero to time workers for tdw_runtime_statistics(). */
    int32_t print_statistics; /**< TIDEWAY_STATS: 1 to print them when the runtime or MPI ends. */
    int64_t stack_bytes; /**< TIDEWAY_STACK_BYTES: each worker's. Default: the main thread's. */
    /**
     * TIDEWAY_OPENMP: 1 to have the program's OpenMP team as the workers, and start no threads.
     * Worker k is OpenMP's thread k, and there are omp_get_max_threads() of them unless threads is
     * given.
     */
    int32_t openmp;
    int32_t reserved_word; /**< Zero. */
    int64_t reserved[6];   /**< Zero. */
} tdw_runtime_options;

/** What a runtime chose on this rank. Its strings last as long as the runtime. */
typedef struct tdw_runtime_info {
    int32_t hosts;                   /**< Hosts in the job. */
    int32_t host_ranks;              /**< Ranks on this host. */
    int32_t host_cores;              /**< Cores on this host. */
    int32_t cores;                   /**< Cores in this rank's share. */
    int32_t pinned;                  /**< Whether workers are pinned. */
    int32_t oversubscribed;          /**< Whether threads compete for cores. */
    tdw_transport transport_on_host; /**< Towards ranks on this host. */
    tdw_transport transport_between; /**< Towards other hosts. DEFAULT if there are none. */
    const char *transport_reason;    /**< Why those were chosen. */
    const char *processors;          /**< The share's processor numbers, such as "0-3,8". */
    const char *workers_reason;      /**< What limited the workers, such as "a CPU quota". */
    int32_t default_workers;         /**< Workers that the rank gets unless it asks for a number. */
    int32_t quota_cores;             /**< This rank's part of a CPU quota, or 0 if there is none. */
    int64_t stack_bytes;             /**< The stack of each worker that the runtime started. */
    int64_t reserved[5];             /**< Zero. */
} tdw_runtime_info;

/**
 * Start a runtime on a duplicate of @p communicator.
 *
 * Collective over @p communicator. MPI_THREAD_FUNNELED is enough. Under MPI_THREAD_SINGLE the
 * runtime has one worker, and refuses options that ask for more. The communicator may come from an
 * MPI session. @p options may be NULL.
 *
 * Before MPI starts, the runtime has one rank. If MPI then starts with more, collective calls
 * return TDW_ERROR_USAGE, unless @p communicator was MPI_COMM_SELF.
 */
TDW_API tdw_status tdw_runtime_create(MPI_Comm communicator, const tdw_runtime_options *options,
                                      tdw_runtime **runtime);

/**
 * Stop the workers, free the runtime and set the handle to NULL, which it may already be.
 *
 * Collective.
 *
 * @retval TDW_ERROR_USAGE if it still has a graph, solver, run set or started reduction. It is then
 * kept. If MPI was finalised first or another rank has left, it is freed with the same status.
 * @retval TDW_ERROR_SYSTEM if its trace could not be written. It is freed all the same.
 */
TDW_API tdw_status tdw_runtime_destroy(tdw_runtime **runtime);

/**
 * Like tdw_runtime_destroy(), for a rank that cannot count on the others to join it.
 *
 * Local, on any thread, while no call is using the runtime. The other ranks' next collective call
 * returns TDW_ERROR_USAGE, as do all later ones. With several ranks, no trace or statistics are
 * written, and MPI's objects last until the same ranks create another runtime, or MPI ends. In a
 * forked child, this only clears the handle.
 *
 * @retval TDW_ERROR_USAGE if it is still in use, as for tdw_runtime_destroy(). It is then kept.
 */
TDW_API tdw_status tdw_runtime_abandon(tdw_runtime **runtime);

/**
 * Make the runtime's next collective call return @p status and @p message on every rank.
 *
 * Local, on the creating thread, in no callback but a row source. Use it for a check that only some
 * ranks may fail, and then go on to that call, which on this rank reads none of its arguments. The
 * first failure is kept. Calls that destroy something do not report it.
 *
 * @return @p status, which must not be TDW_OK, with @p message as the last error.
 */
TDW_API tdw_status tdw_runtime_defer_error(tdw_runtime *runtime, tdw_status status,
                                           const char *message);

/** This rank's number. Local, on any thread. */
TDW_API int32_t tdw_runtime_rank(const tdw_runtime *runtime);

/** The number of ranks. Local, on any thread. */
TDW_API int32_t tdw_runtime_ranks(const tdw_runtime *runtime);

/** This rank's workers, the creating thread included. Local, on any thread. */
TDW_API int32_t tdw_runtime_workers(const tdw_runtime *runtime);

/** Report placement and transports. Local, on any thread. */
TDW_API tdw_status tdw_runtime_describe(const tdw_runtime *runtime, tdw_runtime_info *info);

/** The name that TIDEWAY_TRANSPORT uses, or "none" for the default. Local, on any thread. */
TDW_API const char *tdw_transport_name(tdw_transport transport);

#ifdef __cplusplus
}
#endif

#endif
