/* The runtime, as loops, reductions and graphs see it. */
#ifndef TDW_CORE_RUNTIME_H
#define TDW_CORE_RUNTIME_H

#include "comm/agreement.h"
#include "core/observer.h"
#include "pool/pool.h"

#include <tideway/numeric.h>

/* A reduction between its start and its wait. Its place is here, so that it can report a lack of
 * memory. */
typedef struct tdw_started_reduction {
    bool in_use;
    const void *result;
    struct tdw_started_job *job;
    tdw_agreement agreement;
} tdw_started_reduction;

struct tdw_runtime {
    tdw_comm comm;
    tdw_pool *pool;
    tdw_openmp openmp; /* if the workers are its threads */
    tdw_placement placement;
    tdw_observer observer;
    _Atomic int64_t graphs_alive; /* any thread may abandon one */
    _Atomic int64_t run_sets_alive;
    uint64_t graphs_created;
    tdw_agreement run_agreement; /* here, as it may still be open when a run is abandoned */
    bool run_begun;              /* between tdw_graph_begin() and tdw_graph_end() */

    bool in_row_source;  /* the one callback that may defer a failure */
    tdw_status deferred; /* by tdw_runtime_defer_error(), for the next collective call */
    char deferred_message[TDW_MESSAGE_BYTES];

    int32_t reductions_started;
    tdw_started_reduction started[TDW_MAX_STARTED];

    uint64_t forks; /* tdw_forks() at creation */
    tdw_agreement notices[TDW_MOST_OPEN_AGREEMENTS];
};

/* A number that is different in a forked child, from the first call on. */
uint64_t tdw_forks(void);

/* Whether this process is a forked child of the runtime's, with none of its workers or ranks. */
bool tdw_runtime_is_inherited(const tdw_runtime *runtime);

/* Find the calling thread's worker, or fail: it is neither the creator nor in a callback. */
tdw_status tdw_runtime_worker(tdw_runtime *runtime, const char *function, tdw_worker **worker);

/* Check that this is the creating thread, outside any callback or run. */
tdw_status tdw_runtime_check_creator(tdw_runtime *runtime, const char *function);

/* Keep a failure for the next collective call, unless one is kept already. */
void tdw_runtime_keep_error(tdw_runtime *runtime, tdw_status status, const char *message);

/* Return that failure, if there is one, and forget it. */
tdw_status tdw_runtime_take_deferred(tdw_runtime *runtime);

/* Check that MPI has not been finalised, and that the runtime still reaches every rank. */
tdw_status tdw_runtime_check_mpi(const tdw_runtime *runtime, const char *function);

/* Check that this thread may make a collective call now. If not, it must return without
 * communicating: the other ranks are not in this call on its account. A deferred failure is
 * agreed on here, in place of the call's first agreement, and the caller returns it likewise. */
tdw_status tdw_runtime_check_collective(tdw_runtime *runtime, const char *function);

#endif
