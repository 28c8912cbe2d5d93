/* Runs, their sets, and the engine that a runtime has for them all.
 *
 * A run is *blocked* until those that it follows have finished here. It then accepts values, and
 * waits in its set's list once it has a ready task. A worker with nothing better to do *opens* it,
 * which gives it a buffer and one of the engine's slots. Workers take its tasks without a lock.
 * When they are done and its values have left, it *finishes*, and gives both back.
 *
 * All else happens under the engine's lock, which workers only ever try. */
#ifndef TDW_RUN_RUN_H
#define TDW_RUN_RUN_H

#include "core/runtime.h"
#include "halo/halo.h"
#include "numeric/run_reduction.h"
#include "plan/tuner.h"
#include "run/schedule.h"

#include <tideway/run.h>

typedef struct tdw_engine tdw_engine;
typedef struct tdw_run tdw_run;

/* A graph, as far as running it goes. */
typedef struct tdw_executable {
    tdw_engine *engine;
    tdw_topology topology;
    uint64_t serial;       /* the same on every rank */
    tdw_channel **channel; /* per neighbour */
    bool all_shared;       /* those are */
    bool keeps_order;      /* ready tasks go in their exact order of priority */
    tdw_tuner tuner;
    tdw_schedule *idle; /* a list */

    tdw_run *latest_run;                    /* of those in flight */
    int64_t unspanned_runs;                 /* that succeeded before its levels were known */
    struct tdw_executable *previous, *next; /* among the engine's graphs */

    struct tdw_executable *next_planning;
    bool planning, stepping,
        withheld; /* it is in that list; its planner is at work, or may not be */
} tdw_executable;

typedef enum tdw_run_state {
    TDW_RUN_BLOCKED,
    TDW_RUN_ACCEPTING,
    TDW_RUN_WAITING,
    TDW_RUN_OPEN,
    TDW_RUN_SENDING, /* its tasks are done */
    TDW_RUN_FINISHING,
    TDW_RUN_FINISHED,
    TDW_RUN_COMPLETE /* nothing more comes or goes for it */
} tdw_run_state;

enum { TDW_NO_LINK = -1 };

struct tdw_run {
    tdw_halo halo;

    /* Fixed while workers can see it. */
    alignas(TDW_LINE) tdw_run_set *set;
    tdw_executable *graph;
    tdw_graph_body *body;
    tdw_graph_fold *fold;
    tdw_run_finisher *finish;
    void *context;
    tdw_run_reduction *reduction;
    int32_t number; /* in its set */
    uint64_t key;   /* lower goes first */
    bool driven;    /* by the caller's own threads */
    int32_t slot, buffer, opener;
    tdw_choice choice;
    _Atomic(tdw_schedule *) schedule;

    /* Of a run that started serially. */
    int32_t serial_done;
    tdw_schedule *serial_schedule; /* if it has gone on with another plan, */
    bool *done;                    /* and the nodes that had run by then */

    /* Under the lock. */
    alignas(TDW_LINE) _Atomic tdw_run_state state;
    int32_t follows_left, first_link;
    bool finishes_later, has_ready_task, alone, in_worklist;
    tdw_run *next,
        *previous; /* in its set's list of waiting runs; the first also among finishing */
    tdw_run *next_in_worklist, *earlier_of_graph;
    uint64_t opening; /* the engine's count, when it opened */
    int64_t opened_ns, run_ns;
    int32_t tasks;
    double parallelism;

    /* Written by any worker. */
    alignas(TDW_LINE) _Atomic bool noted; /* it is in the engine's stack */
    tdw_run *next_noted;
    _Atomic int64_t sampled_ns, sampled_nodes;
    _Atomic uint64_t longest; /* of its batches: the time in the high half, and the load */
};

/* A later run that waits for an earlier one to finish. */
typedef struct tdw_link {
    tdw_run *run;
    int32_t next;
    bool to_start; /* otherwise only to finish */
} tdw_link;

struct tdw_run_set {
    tdw_engine *engine;
    int32_t most_open;
    bool concurrent_finishers, never_cancels;

    /* Under the lock. Runs are kept from one wait to the next. */
    tdw_run **runs;
    int32_t count, allocated, oldest; /* the last is the first that has not finished */
    int64_t capacity;
    tdw_link *links;
    int32_t link_count;
    int64_t link_capacity;
    tdw_run *first_waiting, *last_waiting; /* by key */
    int32_t waiting, open;
    uint64_t buffers_taken;
    bool in_finisher;    /* which keeps its others from starting */
    bool active, halted; /* it is in the engine's list; its stop has been dealt with */
    tdw_run_set *next;

    /* The creating thread's. */
    int32_t starts; /* since the last wait, whether they gave a run or not */
    uint64_t argument_hash;
    bool commits_lagged; /* by callbacks that may fail, on some rank */
    tdw_run_reduction *reductions;
    int64_t idle_since;

    alignas(TDW_LINE) _Atomic bool stopped;
    alignas(TDW_LINE) _Atomic int32_t incomplete;

    /* Written by whoever stops it. The status stays TDW_OK if that was another rank. */
    alignas(TDW_LINE) _Atomic bool explaining;
    tdw_status status;
    tdw_cancellation cancellation;
    char message[TDW_MESSAGE_BYTES];
};

/* What the engine keeps for a worker. */
typedef struct tdw_lane {
    /* A bit for each slot whose run may have tasks for this worker. */
    alignas(TDW_LINE) _Atomic uint64_t ready;

    /* The run that it is looking at, whose memory must stay meanwhile. */
    alignas(TDW_LINE) _Atomic(tdw_run *) visiting;

    alignas(TDW_LINE) tdw_worker *worker;
    bool takes_tasks;    /* it is looking for some, or running them */
    int32_t kept;        /* a ready task of that run, which it will continue with */
    int64_t deadline_ns; /* after which worker 0 must return to its caller, or zero */
    bool was_planning;

    /* Its pace. Every so many tasks it reads the clock, times a task and sees to the channels. */
    int32_t countdown, interval;
    int32_t piece; /* the most nodes in a timed batch */
    int64_t tick_ns, served_ns;
    bool holds_values;  /* it last ran gathered nodes, whose values go when it has no task */
    uint64_t paced_run; /* the opening of the run that those are for */

    /* What it has measured of that run, and not yet reported. */
    int64_t sampled_ns, sampled_nodes;
    uint64_t longest;
} tdw_lane;

/* The wait that the creating thread is in, or the driven run. */
typedef struct tdw_waiting {
    tdw_run_set *set; /* or NULL */
    tdw_call call;
    uint64_t argument_hash;
    int64_t agreed_ns; /* when it last started an early agreement */
    int64_t tested_ns; /* when it last tried to agree ahead */
    bool has_failed;   /* such an agreement has found a failure */
    bool has_passed;   /* it has given its own status, with nodes still to run */
    bool concluding;   /* no more of them may start */
    tdw_wait wait;     /* of a driven run */
} tdw_waiting;

#define TDW_NO_KEY UINT64_MAX

struct tdw_engine {
    /* Fixed. */
    tdw_source source;
    tdw_runtime *runtime;
    tdw_pool *pool;
    tdw_lane *lane;
    tdw_run_set *own_set; /* for runs that are waited for at once */
    bool mpi_on_any_thread;

    /* Written under the lock, and read by any worker. */
    alignas(TDW_LINE) _Atomic(tdw_run *) slot[TDW_MAX_OPEN_RUNS];
    _Atomic uint64_t slot_key[TDW_MAX_OPEN_RUNS];
    alignas(TDW_LINE) _Atomic uint64_t openable; /* the key of the best run that could open */
    _Atomic bool listening, has_finisher, has_planner, has_output;
    _Atomic bool steals_at_once; /* some open run's schedule asks for that */

    alignas(
        TDW_LINE) _Atomic(tdw_run *) noted; /* a stack of runs with news for the lock's holder */
    _Atomic bool has_stop;
    alignas(TDW_LINE) _Atomic int32_t listener; /* the idle worker that polls, besides worker 0 */
    alignas(TDW_LINE) _Atomic bool locked;

    /* Under the lock. */
    alignas(TDW_LINE) tdw_router router;
    tdw_lane *holder;  /* or NULL, if it is not a worker that holds it */
    tdw_run_set *sets; /* with runs in flight */
    uint64_t slots_taken, openings;
    int32_t open, stolen_at_once; /* runs */
    int32_t connected;            /* incomplete runs that have neighbours */
    tdw_run *worklist;
    tdw_run *first_finishing, *last_finishing;
    bool driving;
    tdw_executable *graphs, *planning;
    _Atomic uint64_t planner_steps;

    /* The creating thread's. */
    alignas(TDW_LINE) uint64_t numbered_agreements; /* the count when the latest run started */
    uint32_t ordinal;
    uint64_t starts;
    tdw_waiting waiting;
    bool serving;       /* it is running tasks or moving notices */
    bool has_abandoned; /* a set, whose large messages other ranks may still need it to take */
    int64_t planning_credit_ns;
    tdw_cancellation cancellation;
};

/* Relaxed: the flag carries no data, and only hurries the end. */
static inline bool tdw_set_stopped(const tdw_run_set *set)
{
    return atomic_load_explicit(&set->stopped, memory_order_relaxed);
}

/* Acquire: pairs with the release of each run's completion, so all that it wrote is seen. */
static inline bool tdw_set_over(const tdw_run_set *set)
{
    return atomic_load_explicit(&set->incomplete, memory_order_acquire) == 0 ||
           tdw_set_stopped(set);
}

static inline tdw_run_state tdw_run_state_of(const tdw_run *run)
{
    return atomic_load_explicit(&run->state, memory_order_acquire);
}

static inline tdw_schedule *tdw_run_schedule(const tdw_run *run)
{
    /* Acquire: pairs with the release in tdw_run_change_plan(). */
    return atomic_load_explicit(&run->schedule, memory_order_acquire);
}

/* A run's number is the count of agreements at its start, and then its place among the starts
 * since. Ranks that had differed in their starts thus agree again after the next collective call.
 */
enum { TDW_ORDINAL_BITS = 24 };

/* Sequentially consistent, as is the unlocking: a thread that notes a run and then fails to get the
 * lock can count on the holder to see that. */
static inline bool tdw_engine_try_lock(tdw_engine *engine)
{
    return !atomic_load(&engine->locked) && !atomic_exchange(&engine->locked, true);
}

/* stop.c */

/* Stop a set for `status`, with this thread's message and what it gave tdw_cancel() for `run`,
 * which may be NULL. Any thread. */
void tdw_set_stop(tdw_run_set *set, const tdw_run *run, tdw_status status);

/* The status that it was stopped for here, with its message. */
tdw_status tdw_set_failure(tdw_run_set *set);

/* release.c */

/* Note that a run has news, and wake a worker for it. Any thread; lock-free. */
void tdw_run_note(tdw_run *run);

/* Queue a ready task. `lane` is the calling worker's, or NULL. */
void tdw_run_queue(tdw_run *run, const tdw_schedule *schedule, int32_t task, tdw_lane *lane);

/* Release the successors of consecutive tasks or ghosts. Return how many ranges of exports a task
 * has finished, and point `ranges` at their complements. */
int32_t tdw_run_release(tdw_run *run, const tdw_schedule *schedule, int32_t first, int32_t count,
                        tdw_lane *lane, const int32_t **ranges);

/* Leave ranges for the lock's holder to send. Lock-free. */
void tdw_run_post(tdw_run *run, tdw_schedule *schedule, const int32_t *ranges, int32_t count);

/* Count tasks that have no successor here. Lock-free. */
void tdw_run_count_sinks(tdw_run *run, tdw_schedule *schedule, int32_t sinks);

/* lifecycle.c, all under the lock */

extern const tdw_halo_events tdw_run_events;

/* Have the run looked at by the next tdw_engine_advance(). */
void tdw_run_review(tdw_run *run);

/* Deal with stops and noted runs, and move runs on as far as they can go unopened. */
void tdw_engine_advance(tdw_engine *engine);

/* Open the best run that can be, for this worker. */
void tdw_engine_open(tdw_engine *engine, tdw_lane *lane);

/* Its finisher has returned. */
void tdw_run_finish(tdw_run *run);

/* Finish a serial run with another plan, unless there is no memory for that. Say whether it will.
 */
bool tdw_run_change_plan(tdw_run *run, tdw_plan *plan, tdw_lane *lane);

/* Call this after any use of a graph's tuner that may have started a planner. */
void tdw_executable_list_planner(tdw_executable *graph);

/* Free the idle schedules whose plans the tuner has dropped, or `all`, unless workers see them. */
void tdw_executable_trim(tdw_executable *graph, bool all);

/* progress.c */

/* Take the lock, as a worker if `lane` is not NULL. */
void tdw_engine_lock(tdw_engine *engine, tdw_lane *lane);
void tdw_engine_unlock(tdw_engine *engine);

/* What a round of progress does besides advancing runs and sending, or that it does not send. */
enum { TDW_POLL = 1, TDW_DRAIN = 2, TDW_OPEN = 4, TDW_HOLD = 8 };

/* Make progress, unless another thread is at it. Say whether anything moved. */
bool tdw_engine_progress(tdw_engine *engine, tdw_lane *lane, unsigned steps);

/* The same after a task, with its ranges. They wait for a later round unless `at_once`. */
void tdw_engine_send(tdw_run *run, tdw_schedule *schedule, tdw_lane *lane, const int32_t *ranges,
                     int32_t count, bool at_once);

/* A busy worker does this about once in this long. */
enum { TDW_TICK_NS = 20000 };

/* How long a worker idles before it takes a cluster from its home, where its data is. */
enum { TDW_PATIENCE_NS = 1500 };

/* A rank takes first the runs whose wavefronts reach it earliest, as those have furthest to go. */
static inline uint64_t tdw_run_key(int32_t run_order, uint64_t earlier_starts)
{
    enum { ORDER_SHIFT = 44 };
    return (uint64_t)TDW_MIN(run_order, TDW_LAST_RUN_ORDER) << ORDER_SHIFT |
           earlier_starts % (UINT64_C(1) << ORDER_SHIFT);
}
void tdw_engine_tick(tdw_engine *engine, tdw_lane *lane);

/* On worker 0, with an agreement open: refuse the runs before it that this rank has not started. */
void tdw_engine_pass_unstarted(tdw_engine *engine);

/* On worker 0: ask the neighbours whether they have the oldest run that still waits for them. */
void tdw_set_question(tdw_run_set *set);

/* On worker 0, now and then: test an early agreement, or start one if it is time. */
void tdw_engine_tend_agreement(tdw_engine *engine, int64_t idle_ns);

/* Worker 0, between the tasks of a set that never cancels. */
void tdw_set_agree_ahead(tdw_run_set *set, tdw_lane *lane);

/* On worker 0: flush puts. */
void tdw_engine_flush(tdw_engine *engine);

/* On worker 0, in a wait: do that after a while, and report a stall. */
void tdw_engine_idle(tdw_engine *engine, tdw_wait *wait);

/* Run one finisher, or one step of a planner. Say whether there was one. */
bool tdw_engine_run_finisher(tdw_engine *engine, tdw_lane *lane);
bool tdw_engine_step_planner(tdw_engine *engine, tdw_lane *lane);

/* batch.c */

/* Call the body on a task's nodes, under the clock if it is a `tick`. False if the task is not
 * done: its run has stopped, or it was serial and has been queued again or replaced. */
bool tdw_run_task(tdw_run *run, const tdw_schedule *schedule, int32_t task, tdw_lane *lane,
                  bool tick);

/* The same for single nodes, in this order and always under the clock. */
bool tdw_run_timed_nodes(tdw_run *run, tdw_lane *lane, const int32_t *nodes, int32_t count);

/* gather.c */

/* For how long a busy worker should hold a run's values before it sends them. */
int64_t tdw_run_holding_ns(const tdw_run *run);

/* Run a ready node and more that are or become ready, for about `ns`. Post their ranges, and
 * return how many were sinks. */
int32_t tdw_run_gathered(tdw_run *run, tdw_schedule *schedule, int32_t node, int64_t ns,
                         tdw_lane *lane);

/* packing.c, for a concurrent binding. False if the run is stopping. */

bool tdw_run_unpack_for(tdw_run *run, const tdw_schedule *schedule, int32_t task);
bool tdw_run_pack_for(tdw_run *run, const tdw_plan *plan, int32_t task);

/* execute.c */

/* The pool's source of work. */
bool tdw_engine_work(tdw_source *source, tdw_worker *worker, int64_t idle_ns);
bool tdw_engine_has_work(tdw_source *source);

/* Whether there may be a task or a finisher to run. */
bool tdw_engine_has_tasks(tdw_engine *engine, tdw_lane *lane);

#endif
